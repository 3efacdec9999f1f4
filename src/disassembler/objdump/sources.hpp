// The source text that `objdump -S` shows above the code that came from it.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "disassembler/input_object.hpp"
#include "disassembler/objdump/options.hpp"
#include "dwarf/line_table.hpp"

namespace wavesmith::core {

class SourceTexts {
 public:
  /// Reads each file of the table, and warns of those that are missing or too short.
  void load(const LineTable& table, const ObjdumpOptions& options, const Warn& warn);

  /// With its comment sign and line end, or empty if there is no such line.
  [[nodiscard]] std::string shown(const LineRow& row) const;

 private:
  std::deque<std::string> texts_;                    // of the files that were read
  std::deque<std::vector<std::string_view>> lines_;  // of each different text
  std::vector<const std::vector<std::string_view>*> by_file_;
};

}  // namespace wavesmith::core
