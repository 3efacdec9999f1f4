// Line tables as `.file` and `.loc`. An object has a table for each unit that was linked into it, and the assembler
// makes just one, so the files of the later units get new numbers.
#pragma once

#include <map>

#include "disassembler/recover/recover.hpp"
#include "dwarf/address_fields.hpp"

namespace wavesmith::core {

struct LineDirectives {
  std::string files;
  std::vector<std::pair<SectionPlace, std::string>> rows;       // in order
  std::map<std::uint64_t, std::vector<std::uint32_t>> numbers;  // of each table's files, by the table's offset
};

/// With `standalone`, no unit will name the compilation's directory, and any row may be dropped.
LineDirectives write_line_directives(const RecoveredObject& object, std::span<const LineUnit> tables,
                                     std::span<const CompileUnit> units, bool standalone);

}  // namespace wavesmith::core
