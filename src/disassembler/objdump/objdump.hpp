// The text of llvm-objdump.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "disassembler/input_object.hpp"
#include "disassembler/objdump/options.hpp"
#include "disassembler/pipeline.hpp"
#include "object/elf/symbol_tables.hpp"

namespace wavesmith::core {

/// The sections and symbols that the options name and that some object had.
struct FoundNames {
  std::set<std::string, std::less<>> sections, symbols;
};

/// `options` must outlive the jobs.
void objdump(const std::shared_ptr<const InputObject>& input, const ObjdumpOptions& options, Pipeline& pipeline,
             FoundNames& found, const Warn& warn);

inline bool disassembles(const ObjdumpOptions& options) {
  return options.disassemble || options.disassemble_all || options.line_numbers || options.read_source ||
         !options.disassemble_symbols.empty();
}

/// `elf64-amdgpu`, or what a host's file is called.
std::string_view format_name(const ElfFile& file);

// Its parts.

void dump_code(const std::shared_ptr<const InputObject>& input, const ObjdumpOptions& options, Pipeline& pipeline,
               FoundNames& found, const Warn& warn);

std::string private_headers(const ElfFile& file);

/// An `.amdhsa_kernel` block in the order and with the comments that llvm-objdump gives it.
std::string dump_descriptor(const Target& target, std::string_view kernel, Bytes descriptor);

bool is_chosen(const ElfSection& section, const ObjdumpOptions& options);
std::string shown_name(std::string_view name, const ObjdumpOptions& options);

struct ShownRelocation {
  std::uint64_t offset = 0;
  std::string type, value;
};
std::vector<ShownRelocation> shown_relocations(const ElfFile& file, const ElfSection& table,
                                               SymbolTables& symbol_tables, const ObjdumpOptions& options);

/// Bytes as ASCII, with dots for the others.
std::string as_ascii(Bytes bytes);

}  // namespace wavesmith::core
