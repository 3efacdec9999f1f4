// The line table as data: `.file`, `.loc` and -g fill it, and dwarf_line_program.cpp encodes it.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "assembler/debug/dwarf.hpp"

namespace wavesmith::core {

struct LineFile {
  std::string name;
  std::uint32_t directory = 0;  // 0 is the compilation's
  std::optional<std::array<std::uint8_t, 16>> md5;
  std::optional<std::string> source;
};

struct PendingLineRow {
  Place place;
  std::uint32_t file = 1;
  std::uint32_t line = 1;
  std::uint32_t discriminator = 0;
  std::uint32_t column = 0;
  std::uint8_t isa = 0;
  bool is_statement = true;
  bool basic_block = false;
  bool prologue_end = false;
  bool epilogue_begin = false;
};

struct PendingLineTable {
  std::string directory;                    // the compilation's
  std::vector<std::string> directories;     // numbered from 1
  std::optional<LineFile> root;             // file 0, which only DWARF 5 has
  std::map<std::uint32_t, LineFile> files;  // numbered from 1
  std::vector<PendingLineRow> rows;
};

/// Appends to .debug_line, and returns where the table starts.
Address write_line_table(Assembler& as, const PendingLineTable& table);

}  // namespace wavesmith::core
