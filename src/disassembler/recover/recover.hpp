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
// 3. References are found, which are the fields whose value is some other place. Relocations give some, debug.hpp those
//    of DWARF, and addresses.hpp those of code. A place that no symbol names gets a label, which is one more mark. A
//    distance that no reference can follow gets a *pin*, which makes the assembler refuse to change it.
// 4. A span that no directive would give back exactly becomes data.
//
// All three lists are in order, so any run of spans can be printed by any thread.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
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
  bool kept = true;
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
  enum class Kind : std::uint8_t {
    symbol_end,
    debug_end,
    frame_end,
    alignment,
    wave32,
    wave64,
    debug_label,
    frame_start,
    symbol,
    label,
    pc_label,
    directive,
    pin,
  };

  std::uint64_t offset = 0;
  Kind kind = Kind::label;
  std::uint32_t index = 0;  // of a symbol, a text, a pin or a debug label's section; a label's number; a power of two
  std::uint32_t function = 0;  // labels in code are numbered afresh in each

  /// Whether it belongs to the bytes before it.
  [[nodiscard]] bool ends() const { return kind <= Kind::frame_end; }
};

/// The bounds of `to - from`. One group has one name and one reason, which its first pin gives.
struct Pin {
  std::uint32_t group = 0;
  SectionPlace at, from;
  bool from_pc = false;
  SectionPlace to;  // or else `at`
  std::int64_t least = 0, most = 0;
  std::string why;
};

struct Reference {
  enum class Form : std::uint8_t {
    specifier,   // x@rel32@lo and its kin
    difference,  // from the base to a place in the same section; the type says which bits
    negated,     // the same the other way round
    directive,   // .reloc, beside bytes that are kept as they are
    text,        // a line that is ready
  };

  std::uint64_t offset = 0;  // of the field
  RelocationType type = RelocationType::none;
  Form form = Form::specifier;
  SymbolIndex symbol = no_symbol;  // what it refers to, or else the label at `place`, or nothing
  SectionPlace place;
  std::int64_t addend = 0;
  std::uint64_t base = no_offset;                 // the place that the value is added to
  SectionIndex base_section = undefined_section;  // if that is not the field's
  bool base_is_pc = true;
  bool is_inline = false;  // the field is the byte of an inline constant, which is an instruction's last operand
  std::uint8_t width = 0;  // of a text, or of a difference in data
  std::uint32_t text = 0;  // in RecoveredObject::texts

  [[nodiscard]] unsigned size() const {
    return form == Form::directive || is_inline ? 0 : width != 0 ? width : relocation_size(type);
  }
};

struct RecoveredSection {
  ElfSection header;
  bool kept = false;  // a source has it; the assembler or the linker makes the others again
  std::vector<Span> spans;
  std::vector<Mark> marks;
  std::vector<Reference> references;
  std::vector<BankChange> banks;
  bool remade = false;  // a source has only its start, and the assembler fills it

  [[nodiscard]] bool is_code() const { return (header.flags & SHF_EXECINSTR) != 0 && header.type != SHT_NOBITS; }
};

struct RecoveredObject {
  std::shared_ptr<const InputObject> input;  // null for bare code
  Style style = Style::listing;
  bool colour = false;
  bool linked = false;
  bool alone = false;  // only some kernels are wanted
  Target target;
  std::vector<RecoveredSection> sections;  // by the file's indices
  std::vector<RecoveredSymbol> symbols;
  std::vector<SymbolIndex> symbol_indices;  // by the file's, if some symbols were not read
  std::vector<RecoveredKernel> kernels;
  std::vector<std::string> metadata;
  std::vector<Pin> pins;
  std::vector<std::string> texts;  // whole lines
  std::string preamble;            // directives that come before the sections
  LineTable lines;
};

/// Both use the pipeline's threads, and finish what it held. Warnings say what a source can't keep. If `alone` names
/// kernels, a source has only what they need.
RecoveredObject recover_object(std::shared_ptr<const InputObject> input, Style style, Pipeline& pipeline,
                               const Warn& warn, std::span<const std::string> alone = {});
RecoveredObject recover_bare_code(Bytes code, const Target& target, Style style, Pipeline& pipeline, const Warn& warn);

/// The first mark or reference at or after an offset.
template <typename Entry>
const Entry* first_from(const std::vector<Entry>& entries, std::uint64_t offset) {
  return std::partition_point(entries.data(), entries.data() + entries.size(),
                              [&](const Entry& each) { return each.offset < offset; });
}

/// Of an object that is not linked, with indices into `object.symbols`.
std::vector<Relocation> relocations_in(const RecoveredObject& object, const ElfSection& table);

void sort_marks(RecoveredSection& section);

/// Null beyond the last.
const Span* span_at(const RecoveredSection& section, std::uint64_t offset);

bool starts_function(const RecoveredObject& object, const Span& span);

/// The spans of a section of code, cut wherever a function starts.
std::vector<std::span<const Span>> split_functions(const RecoveredObject& object, const RecoveredSection& section);

/// Whether a word only fills space.
bool is_padding(std::uint32_t word, const Target& target);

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
