// What the writers of DWARF sections share. They run after layout, when every address within a section is a number, so
// they emit plain bytes, and relocations only against the starts of sections.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assembler/directives/directives.hpp"
#include "assembler/state.hpp"

namespace wavesmith::core {

/// Addresses advance in these units, and stack offsets are multiples of them.
inline constexpr unsigned dwarf_unit = 4;

/// A point after layout. Its section is never a subsection.
struct Address {
  SectionId section = 0;
  std::uint64_t offset = 0;
};

Address address_of(const Assembler& as, Place place);
std::uint64_t section_size(const Assembler& as, SectionId id);

/// The version being written: the options', or 5 once `.file 0` was seen.
unsigned dwarf_version(Assembler& as);
inline unsigned offset_size(const Assembler& as) { return as.options.debug.dwarf64 ? 8 : 4; }

/// Goes to the end of a section that is not loaded, and returns that point.
Address open_debug_section(Assembler& as, std::string_view name);
Address current_address(Assembler& as);

void emit_address(Assembler& as, Address address, unsigned size = 8);
void emit_c_string(Assembler& as, std::string_view text);
void emit_uleb(Assembler& as, std::uint64_t value);
void emit_byte_list(Assembler& as, std::initializer_list<std::uint8_t> bytes);

/// A length that counts the bytes after it, filled in by `end_length`.
struct Length {
  Place place;
  unsigned size = 4;
};
Length begin_length(Assembler& as, unsigned size);
/// The length that opens a unit, with DWARF64's mark before it.
Length begin_unit(Assembler& as);
void end_length(Assembler& as, Length length);

// For -g: the unit that describes the assembly source itself.

struct SourceLabel {
  std::string_view name;
  std::uint32_t file = 0;
  std::uint32_t line = 0;
  Place place;
};

struct SourceUnit {
  std::string name;
  std::string directory;
  Address line_table;
  std::vector<SectionId> sections;  // those with instructions
  std::vector<SourceLabel> labels;
};

void write_source_unit(Assembler& as, const SourceUnit& unit);

// The directives, by file.

void file_directive(Assembler& as);
void loc_directive(Assembler& as);

}  // namespace wavesmith::core
