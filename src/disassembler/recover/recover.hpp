// A code object taken apart, so that it can be written as text in which nothing depends on an address.
//
//   the binary has                          the source says
//   0x1000  s_getpc_b64 s[0:1]              s_getpc_b64 s[0:1]
//   0x1004  s_add_u32 s0, s0, 0x1ffc        s_add_u32 s0, s0, table@rel32@lo+4       a reference
//   0x100c  s_cbranch_scc1 3                s_cbranch_scc1 .LBB0_0                   to a mark
//
// Symbols, kernels and wave sizes come from program/program.hpp. Then, in turn:
// 1. Marks are set. They are what a source says between bytes: symbols, alignment, a change of wave size.
// 2. Each section is cut at its marks into spans of one kind: code, padding, data, a descriptor or metadata.
// 3. References are found, which are the fields whose value is some other place. Relocations give some, and a scan of
//    all the code the rest. A place that no symbol names gets a label, which is one more mark.
// 4. A span that no directive would give back exactly becomes data.
//
// All three lists are in order, so any run of spans can be printed by any thread.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "disassembler/input_object.hpp"
#include "disassembler/pipeline.hpp"
#include "object/elf/source_lines.hpp"
#include "program/bank_flow.hpp"
#include "program/program.hpp"

namespace wavesmith::core {

enum class Style : std::uint8_t {
  listing,     // code only, with addresses, encodings and source lines
  source,      // all that the assembler needs
  comparable,  // code and data, with nothing that moves
};

inline constexpr std::uint64_t no_offset = ~std::uint64_t(0);
inline constexpr std::uint32_t no_kernel = ~0U;
inline constexpr std::uint64_t kernel_alignment = 256;

struct SectionPlace {
  SectionIndex section = undefined_section;
  std::uint64_t offset = 0;
};

/// Its value is an offset in its section, even in a linked file.
struct RecoveredSymbol : Symbol {
  std::string spelling;              // safe in a source; empty if the symbol is left out
  std::uint32_t kernel = no_kernel;  // whose code or descriptor it is
  bool size_follows_code = false;    // so it has a mark at its end
};

struct RecoveredKernel : ProgramKernel {
  SymbolIndex code_symbol = no_symbol;
  SymbolIndex descriptor_symbol = no_symbol;
  bool has_block = false;  // `.amdhsa_kernel` gives its descriptor back
};

struct Span {
  enum class Kind : std::uint8_t { code, padding, data, descriptor, kernel_code, metadata };

  std::uint64_t begin = 0, end = 0;
  Kind kind = Kind::data;
  bool wave32 = false;
  SymbolIndex owner = no_symbol;  // the function or object that it is part of
  std::uint32_t index = 0;        // of its kernel, or of its text in RecoveredObject::metadata
};

struct Mark {
  /// At one offset they come in this order.
  enum class Kind : std::uint8_t { symbol_end, alignment, wave32, wave64, symbol, label, pc_label };

  std::uint64_t offset = 0;
  Kind kind = Kind::label;
  std::uint32_t index = 0;     // of a symbol, or a label's number
  std::uint32_t function = 0;  // labels in code are numbered afresh in each
};

struct Reference {
  enum class Form : std::uint8_t {
    specifier,   // x@rel32@lo and its kin
    difference,  // from the base to a place in the same section; the type says which bits
    negated,     // the same the other way round
    directive,   // .reloc, beside bytes that are kept as they are
  };

  std::uint64_t offset = 0;  // of the field
  RelocationType type = RelocationType::none;
  Form form = Form::specifier;
  SymbolIndex symbol = no_symbol;  // what it refers to, or else the label at `place`, or nothing
  SectionPlace place;
  std::int64_t addend = 0;
  std::uint64_t base = no_offset;  // where the program counter that the value is added to points

  [[nodiscard]] unsigned size() const { return form == Form::directive ? 0 : relocation_size(type); }
};

struct RecoveredSection {
  ElfSection header;
  bool kept = false;  // a source has it; the linker makes the others again, or they can't follow an edit
  std::vector<Span> spans;
  std::vector<Mark> marks;
  std::vector<Reference> references;
  std::vector<BankChange> banks;

  [[nodiscard]] bool is_code() const { return (header.flags & SHF_EXECINSTR) != 0 && header.type != SHT_NOBITS; }
};

struct RecoveredObject {
  std::shared_ptr<const InputObject> input;  // null for bare code
  Style style = Style::listing;
  bool colour = false;
  bool linked = false;
  Target target;
  std::vector<RecoveredSection> sections;  // by the file's indices
  std::vector<RecoveredSymbol> symbols;
  std::vector<RecoveredKernel> kernels;
  std::vector<std::string> metadata;
  LineTable lines;
};

/// Both use the pipeline's threads, and finish what it held. Warnings say what a source can't keep.
RecoveredObject recover_object(std::shared_ptr<const InputObject> input, Style style, Pipeline& pipeline,
                               const Warn& warn);
RecoveredObject recover_bare_code(Bytes code, const Target& target, Style style, Pipeline& pipeline, const Warn& warn);

/// The first mark or reference at or after an offset.
template <typename Entry>
const Entry* first_from(const std::vector<Entry>& entries, std::uint64_t offset) {
  return std::partition_point(entries.data(), entries.data() + entries.size(),
                              [&](const Entry& each) { return each.offset < offset; });
}

/// A label that code may use for a symbol's place, with no relocation and whoever else defines the name.
inline bool is_local_label(const RecoveredSymbol& symbol) {
  return symbol.binding == STB_LOCAL && !symbol.spelling.empty();
}

/// What stands for a place in code: a local symbol, or else a label. Null if there is neither.
const Mark* find_label(const RecoveredObject& object, const RecoveredSection& section, std::uint64_t offset);

/// `name+0x10`, for messages.
std::string describe_place(const RecoveredObject& object, const RecoveredSection& section, std::uint64_t offset);

/// Counts one kind of loss, to give one warning for all of it.
struct Losses {
  std::size_t count = 0;
  std::string first;

  template <typename Describe>
  void add(Describe describe) {
    if (count++ == 0) first = describe();
  }
  void report(const Warn& warn, std::string_view what) const;
};

}  // namespace wavesmith::core
