// Reads .debug_line, of DWARF 2 to 5: which source line each address comes from.
//
// The section holds a program for a small machine with an address, a file and a line. Most of its opcodes move the
// address and the line at once, and then add a row. A row lasts until the next one, or until its sequence ends.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"

namespace wavesmith::core {

struct LineRow {
  std::uint32_t section = 0;
  std::uint64_t offset = 0;
  std::uint32_t file = 0;
  std::uint32_t line = 0;  // 0 where the code has none, as after the end of a sequence
};

struct LineTable {
  std::vector<std::string> files;          // safe to print
  std::vector<std::string_view> embedded;  // for each file, its text up to a zero byte, if the object holds it
  std::shared_ptr<const void> owner;       // of those texts, if they had to be decompressed
  std::vector<LineRow> rows;               // in order of place
  std::string damage;                      // why the rest of the section is missing, if it is
};

/// Finds rows in one section, and fastest for places in rising order.
class LineFinder {
 public:
  LineFinder(const LineTable& table, std::uint32_t section);

  /// The row that covers a place, or null.
  const LineRow* find(std::uint64_t offset);
  /// Where the row after the last that was looked for starts.
  [[nodiscard]] std::uint64_t next_offset() const { return after_ < rows_.size() ? rows_[after_].offset : ~0ULL; }

 private:
  std::span<const LineRow> rows_;
  std::size_t after_ = 0;  // the first row past the last place
};

struct SectionOffset {
  static constexpr std::uint32_t nowhere = ~0U;

  std::uint32_t section = nowhere;
  std::uint64_t offset = 0;
};

/// What the reader needs of an object.
struct LineSections {
  Bytes lines, strings, line_strings;                          // .debug_line, .debug_str and .debug_line_str
  std::map<std::uint64_t, SectionOffset> relocated;            // in a relocatable object, by offset in `lines`
  std::function<SectionOffset(std::uint64_t address)> locate;  // in a linked one
  std::function<std::map<std::uint64_t, std::string_view>()> directories;  // see units.hpp; called only if needed
};

LineTable read_line_table(const LineSections& sections);

// All that the tables say, for making them again.

struct LineUnitFile {
  std::string_view name, directory;  // an empty directory is the compilation's
  Bytes md5;
  std::string_view source;
};

struct LineUnitRow {
  SectionOffset place;
  std::uint32_t file = 1, line = 1, column = 0, discriminator = 0;
  std::uint8_t isa = 0;
  bool is_statement = true, basic_block = false, prologue_end = false, epilogue_begin = false;
  bool ends = false;  // its sequence
};

struct LineUnit {
  std::uint64_t offset = 0;
  unsigned version = 0;
  std::string_view directory;  // the compilation's, from DWARF 5 on
  std::vector<LineUnitFile> files;
  std::vector<LineUnitRow> rows;
};

/// Throws an Error for damage.
std::vector<LineUnit> read_line_units(const LineSections& sections);

}  // namespace wavesmith::core
