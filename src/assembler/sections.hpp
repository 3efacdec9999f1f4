// Sections and what goes into them. Bytes are written at once. A value that is not known yet leaves a Fixup, and a
// run of bytes whose length is not known yet leaves a Fragment, which layout opens.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "assembler/expression/expression.hpp"
#include "base/byte_buffer.hpp"
#include "base/bytes.hpp"
#include "syntax/parse.hpp"

namespace wavesmith::core {

/// The part of a section whose size layout decides.
struct Fragment {
  enum class Kind : std::uint8_t { align, fill, org, uleb128, sleb128, branch_padding };
  Kind kind = Kind::align;
  bool code = false;      // pad with instructions that do nothing
  std::uint8_t unit = 1;  // bytes in the pattern
  std::uint32_t index = 0;
  std::uint64_t offset = 0;
  Expression amount;  // the alignment, the count, the place to reach or the number
  std::uint64_t pattern = 0;
  std::uint64_t most = 0;  // the longest padding that an alignment may add, or 0
  Position position;
  std::uint64_t size = 0;
  std::uint64_t shift = 0;  // the size of this fragment and all before it
};

struct Fixup {
  enum class Kind : std::uint8_t { data, branch, literal, inline_integer, relocation };
  Place place;
  Position position;
  std::uint32_t node = 0;
  Kind kind = Kind::data;
  std::uint8_t size = 0;  // or the RelocationType that `.reloc` names
  OperandFixup::Widening widening{};
};

/// One past the highest register of each file that some code names, or 0.
struct RegisterEnds {
  std::uint16_t sgprs = 0, vgprs = 0, agprs = 0;

  bool operator==(const RegisterEnds&) const = default;
};

/// For code that may name any.
inline constexpr RegisterEnds any_registers{INT16_MAX, INT16_MAX, INT16_MAX};

inline RegisterEnds highest_of(RegisterEnds a, RegisterEnds b) {
  return {std::max(a.sgprs, b.sgprs), std::max(a.vgprs, b.vgprs), std::max(a.agprs, b.agprs)};
}

/// What came before a function's label or a kernel block's end, back to the last one. See register_bounds.hpp.
struct EndedStretch {
  SymbolId next_function = 0;
  RegisterEnds registers;
  bool has_data = false;
};

struct OpenSection {
  std::string_view name;
  std::uint32_t type = 0;   // SHT_*
  std::uint64_t flags = 0;  // SHF_*
  std::uint64_t entry_size = 0;
  std::uint64_t alignment = 1;
  ByteBuffer bytes;
  std::uint64_t zeros = 0;  // the length of a section without contents
  std::vector<Fragment> fragments;
  std::uint32_t fragment_count = 0;
  SymbolId start = 0;  // the section's own symbol
  SymbolId group = 0;
  SymbolId linked_to = 0;
  std::uint32_t unique = ~0U;
  bool comdat = false;
  bool has_instructions = false;
  RegisterEnds registers;  // since the last stretch ended
  bool has_data = false;   // likewise: bytes that were not written as instructions
  std::vector<EndedStretch> stretches;
  SectionId parent = 0;  // of a subsection
  std::uint32_t subsection = 0;
  Place base;  // where layout put a subsection in its parent

  [[nodiscard]] std::uint64_t size() const { return bytes.size() + zeros; }
};

/// What tells sections apart.
struct SectionKey {
  std::string_view name;
  SymbolId group = 0;
  SymbolId linked_to = 0;
  std::uint32_t unique = ~0U;

  auto operator<=>(const SectionKey&) const = default;
};

SectionId section_with_key(Assembler& as, SectionKey key, std::uint32_t type, std::uint64_t flags,
                           std::uint64_t entry_size);
SectionId subsection_of(Assembler& as, SectionId section, std::uint32_t number);

/// The section that a subsection is part of, or else the section itself.
SectionId whole_section(const Assembler& as, SectionId id);

/// Finds the section, or makes it with the given type and flags. References into Assembler::sections do not
/// survive this.
SectionId section_named(Assembler& as, std::string_view name, std::uint32_t type, std::uint64_t flags,
                        std::uint64_t entry_size = 0);

/// Sets where output goes, without changing what `.previous` returns to.
void switch_section(Assembler& as, SectionId id);

Place here(Assembler& as);

/// Starts the count of registers again, at a label that was just defined.
void end_stretch(Assembler& as, SymbolId label);

/// After layout: the offset in its section.
std::uint64_t offset_of(const Assembler& as, Place place);

void emit_bytes(Assembler& as, Bytes bytes);
void emit_text(Assembler& as, std::string_view text);
void emit_integer(Assembler& as, std::uint64_t value, unsigned size);
void emit_zeros(Assembler& as, std::uint64_t count);
void emit_leb128(Assembler& as, std::int64_t value, bool is_signed);

/// Emits 1, 2, 4 or 8 bytes. What is not constant is worked out after layout, or becomes a relocation:
/// `a - b` with `b` in the current section gives a PC-relative one.
void emit_value(Assembler& as, Expression value, unsigned size, Position position);

/// Pads with zeros, and raises the section's alignment.
void emit_alignment(Assembler& as, std::uint64_t alignment);

/// Emits the low `unit` bytes of `pattern`, `count` times.
void emit_fill(Assembler& as, std::uint64_t count, std::uint64_t pattern, unsigned unit);

/// Emits a fragment's bytes at once if their number is known, and otherwise leaves it to layout.
void emit_fragment(Assembler& as, Fragment fragment);

/// Counts output against the limit.
void charge_output(Assembler& as, std::uint64_t size, Position position = {});

/// The padding that an alignment needs at `offset`.
std::uint64_t padding_at(const Fragment& fragment, std::uint64_t offset);

/// Writes the `fragment.size` bytes of a fragment. `amount` is the value of its expression.
void fill_fragment(Assembler& as, const Fragment& fragment, std::int64_t amount, std::uint8_t* out);

/// Joins subsections, sizes and opens the fragments, and gives each label its final offset.
void lay_out(Assembler& as);

/// After layout: replaces bytes that were emitted earlier.
void overwrite(Assembler& as, Place place, Bytes bytes);

}  // namespace wavesmith::core
