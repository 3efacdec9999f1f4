// An ELF file's line table.
#pragma once

#include <functional>
#include <string>

#include "dwarf/line_table.hpp"
#include "object/elf/reader.hpp"

namespace wavesmith::core {

/// Damage gets a warning, and leaves the rows that came before it.
LineTable read_line_table(const ElfFile& file, std::uint64_t decompressed_limit,
                          const std::function<void(const std::string&)>& warn);

/// The file must have .debug_line, and no compressed section.
std::vector<LineUnit> read_line_units(const ElfFile& file);

}  // namespace wavesmith::core
