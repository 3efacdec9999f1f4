// Reads the one thing from .debug_info that a line table before DWARF 5 lacks: the folder of its compilation.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "base/bytes.hpp"

namespace wavesmith::core {

struct UnitSections {
  Bytes info, abbreviations, strings;                // .debug_info, .debug_abbrev and .debug_str
  std::map<std::uint64_t, std::uint64_t> relocated;  // in a relocatable object, by offset in `info`
};

/// By the offset of each unit's line table. Damage leaves those that came before it.
std::map<std::uint64_t, std::string_view> read_compilation_directories(const UnitSections& sections);

}  // namespace wavesmith::core
