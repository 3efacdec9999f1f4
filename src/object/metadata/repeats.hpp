// Kernels have most of their arguments in common, so two thirds of a compiler's metadata are list entries that stood
// before, byte for byte. Each is parsed once.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wavesmith::core {

struct FoldedYaml {
  /// An entry of a list that is a map of scalars, with one pair on each line.
  struct Entry {
    std::uint32_t line;    // from 0
    std::uint32_t number;  // the same for the same text, and counted from 0 as each first appears
  };

  /// With one scalar in place of each entry that is a repeat. All else keeps its line and column.
  std::string text;
  std::vector<Entry> entries;
};

FoldedYaml fold_repeats(std::string_view yaml);

}  // namespace wavesmith::core
