// Everything that one run of the assembler knows. The functions that work on it are in the headers below.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <memory_resource>
#include <string>
#include <vector>

#include "assembler/directives/directives.hpp"
#include "assembler/expression/expression.hpp"
#include "assembler/input/frames.hpp"
#include "assembler/input/input.hpp"
#include "assembler/options.hpp"
#include "assembler/sections.hpp"
#include "assembler/statement.hpp"
#include "assembler/symbols.hpp"
#include "base/io/files.hpp"
#include "base/name_table.hpp"
#include "base/table.hpp"
#include "base/text_buffer.hpp"
#include "isa/target.hpp"
#include "object/elf/elf.hpp"
#include "syntax/cursor.hpp"

namespace wavesmith::core {

/// The state of a family of directives, made when the source first uses one.
class Extension {
 public:
  virtual ~Extension() = default;

  /// Before each instruction's bytes, while this is Assembler::instruction_hook.
  virtual void at_instruction(Assembler& /*as*/, std::string_view /*mnemonic*/) {}

  /// After each label that the source names, while this is Assembler::label_hook.
  virtual void at_label(Assembler& /*as*/, SymbolId /*label*/, std::string_view /*where*/) {}

  /// At the end of the source. It may emit anything.
  virtual void before_layout(Assembler& /*as*/) {}

  /// Every label has its offset. It may add sections and labels, and emit or overwrite bytes, but leave no Fragment.
  virtual void after_layout(Assembler& /*as*/) {}
};

struct Conditional {
  Position position;
  bool taken = false;  // one of its branches has been chosen, or none may be
  bool in_else = false;
  bool outer_skipping = false;
};

/// The symbols that instructions raise to the number of registers in use. Those that the target lacks are 0.
struct RegisterCounts {
  SymbolId sgprs = 0, vgprs = 0, agprs = 0;
  std::int64_t plain_vgprs = 0;  // where the symbol for VGPRs counts the AGPRs too
};

/// Where a symbol got a value or a size that only the end can check.
struct Definition {
  SymbolId symbol = 0;
  bool of_size = false;
  Position position;
};

struct Assembler {
  explicit Assembler(AssemblerOptions given) : options(std::move(given)), target(options.target) {}

  const AssemblerOptions options;
  Target target;

  // Input.
  const char* at = nullptr;        // the cursor
  const char* end = nullptr;       // of the text being read
  std::string_view directive;      // the name of the one being carried out
  std::deque<SourceText> sources;  // the first is the main file
  std::vector<Call> calls;
  const char* statement = nullptr;  // the start of the one being read
  std::vector<InputFile> files;
  std::map<std::string, std::size_t, std::less<>> included;  // index into `sources`, by the name as written
  std::map<std::string, std::string_view> included_bytes;
  std::map<const char*, std::size_t> source_starts;
  std::vector<std::string> dependencies;       // the paths of the files that were read
  std::vector<std::unique_ptr<Frame>> frames;  // those from `depth` on wait to be used again
  std::uint32_t depth = 0;
  std::uint32_t expansion_depth = 0;  // the frames that are no files
  std::uint64_t expanded_statements = 0, expanded_bytes = 0;
  bool stopped = false;

  // Macros and conditionals.
  std::deque<Macro> macros;
  NameIndex macro_names;  // to one more than the index
  std::uint64_t macro_calls = 0;
  std::uint32_t hidden_mnemonics = 0;  // grows whenever a macro may have taken an instruction's name
  bool altmacro = false;
  bool used_bare_names = false;  // so that Layer::old_altmacro may give another result
  bool macros_enabled = true;
  std::vector<Conditional> conditionals;
  bool skipping = false;
  bool in_kernel_head = false;  // between `.kernel` and its code

  // Names.
  std::pmr::monotonic_buffer_resource arena{4096};
  NameIndex symbol_names{1};
  NameIndex directive_names{512};  // to one more than the index
  std::vector<KnownDirective> directives;
  std::map<std::uint64_t, std::pair<SymbolId, SymbolId>> numbered_labels;  // the last and the next of each number
  std::uint32_t temporaries = 0;
  SymbolId dot = 0;  // the label for `.` in this statement, if it has one yet
  RegisterCounts register_counts;
  std::array<SymbolId, 32> symbols_read{};  // a ring of the last that expressions named
  std::size_t symbols_read_count = 0;

  // The target.
  std::string named_target;
  SymbolId wave_size_symbol = 0;
  bool wave_size_stated = false;
  std::optional<ElfIdentity> elf_header;  // if the source spells it out
  WaveSizes declared_waves;

  // Output.
  Table<SourceSymbol> symbols;
  Table<Node> nodes;
  std::vector<OpenSection> sections;
  Table<Fixup> fixups;
  std::vector<Definition> definitions;
  SectionId section = 0;
  SectionId previous_section = 0;
  std::vector<std::pair<SectionId, SectionId>> section_stack;
  std::map<SectionKey, SectionId> section_names;
  std::map<std::pair<SectionId, std::uint32_t>, SectionId> subsections;
  std::uint64_t output_size = 0;
  bool sets_vgpr_banks = false;  // so an instruction may mean higher VGPRs than it names
  bool is_laying_out = false;
  bool is_laid_out = false;
  bool lists_significant_addresses = false;  // `.addrsig`
  std::vector<SymbolId> significant_addresses;
  std::string printed;            // by `.print`
  TextBuffer* listing = nullptr;  // for assembly output
  bool directive_listed = false;
  bool section_listed = false;
  std::vector<Diagnostic> diagnostics;
  std::uint32_t error_count = 0;
  std::optional<Diagnostic> first_stray;  // which may be what hides the target

  std::vector<std::pair<const void*, std::unique_ptr<Extension>>> extensions;
  Extension* instruction_hook = nullptr;
  Extension* label_hook = nullptr;
};

inline bool has(const Assembler& as, Quirk quirk) { return has(as.target, quirk); }

/// Only the first errors are worth a search for what was meant; nobody reads on, and a flood would take minutes.
inline bool gives_advice(const Assembler& as) { return as.error_count < 100; }

/// The first byte of the next token.
inline char peek(Assembler& as) { return *(as.at = skip_space(as.at)); }
inline bool at_end(Assembler& as) { return at_statement_end(as.at = skip_space(as.at)); }

inline bool accept(Assembler& as, char byte) {
  if (peek(as) != byte) return false;
  ++as.at;
  return true;
}

/// 0 if nothing has named it yet.
inline SymbolId find_symbol(const Assembler& as, std::string_view name) {
  return as.symbol_names.find(name, [&as](SymbolId id) { return as.symbols[id].name; });
}

/// The assembler's one T, which derives from Extension. Their hooks run in the order in which they were made.
template <typename T>
T& extension(Assembler& as) {
  static constexpr char key = 0;
  for (const auto& [owner, state] : as.extensions) {
    if (owner == &key) return static_cast<T&>(*state);
  }
  return static_cast<T&>(*as.extensions.emplace_back(&key, std::make_unique<T>()).second);
}

/// Starts the register counts of a kernel again, as `.amdgpu_hsa_kernel` does.
void start_kernel_scope(Assembler& as);

/// Raises the register counts to those of an instruction.
void count_registers(Assembler& as, RegisterEnds ends, std::string_view where);

/// Follows an assignment to Assembler::wave_size_symbol.
void state_wave_size(Assembler& as, Operand size);

/// In the native dialect, takes the wave size for the code at `kernel` from its descriptor.
void declare_wave_size(Assembler& as, SymbolId kernel, bool wave32);

}  // namespace wavesmith::core
