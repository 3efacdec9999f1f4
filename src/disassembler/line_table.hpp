// Reads .debug_line, of DWARF 2 to 5: which source line each address comes from.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "disassembler/subject.hpp"

namespace wavesmith::core {

struct LineRow {
  SectionIndex section = 0;
  std::uint64_t offset = 0;
  std::uint32_t file = 0;
  std::uint32_t line = 0;  // 0 where the code has none, as after the end of a sequence
};

struct LineTable {
  std::vector<std::string> files;  // safe to print
  std::vector<LineRow> rows;       // in order of place
};

/// Finds rows in one section, and fastest for places in rising order.
class LineFinder {
 public:
  LineFinder(const LineTable& table, SectionIndex section);

  /// The row that covers a place, or null.
  const LineRow* find(std::uint64_t offset);

 private:
  std::span<const LineRow> rows_;
  std::size_t after_ = 0;  // the first row past the last place
};

/// Damage gets a warning, and leaves the rows that came before it.
LineTable read_line_table(const ElfFile& file, const Warn& warn);

}  // namespace wavesmith::core
