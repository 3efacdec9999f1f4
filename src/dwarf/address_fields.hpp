// Finds the fields of DWARF 2 to 5 that change when code moves. A linked file has no relocations to mark them, and the
// length of a range never has one, so the units are read through, and each list that they name.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "dwarf/section.hpp"

namespace wavesmith::core {

enum class DebugSection : std::uint8_t {
  info,
  abbrev,
  str,
  line_str,
  line,
  addr,
  aranges,
  ranges,
  loc,
  rnglists,
  loclists
};

inline constexpr std::array<std::string_view, 11> debug_section_names = {
    ".debug_info",    ".debug_abbrev", ".debug_str", ".debug_line_str", ".debug_line",    ".debug_addr",
    ".debug_aranges", ".debug_ranges", ".debug_loc", ".debug_rnglists", ".debug_loclists"};

using DwarfSections = std::array<DwarfSection, debug_section_names.size()>;

struct DebugField {
  enum class Kind : std::uint8_t {
    address,   // `to`
    distance,  // from the address `from` to the address `to`
    offset,    // `to`, in the section `into`, which may change its size
    length,    // from the offset `from` to the offset `to`, in that section
    file,      // the number `to` in the line table at the offset `from`
  };

  Kind kind = Kind::address;
  DebugSection section = DebugSection::info;
  std::uint64_t offset = 0;
  std::uint8_t size = 0;
  bool is_leb128 = false;
  std::uint64_t to = 0, from = 0;
  bool ends = false;  // `to` is the end of a range that is not empty
  DebugSection into = DebugSection::info;
};

struct CompileUnit {
  std::uint64_t line_table = 0;  // its offset
  std::string_view directory;    // only before DWARF 5, whose line tables have it themselves
};

struct DebugFields {
  std::vector<DebugField> fields;
  std::vector<CompileUnit> units;
  bool has_line_strings = false;  // a unit refers to .debug_line_str
};

/// Throws an Error for what it can't read.
DebugFields find_address_fields(const DwarfSections& sections);

}  // namespace wavesmith::core
