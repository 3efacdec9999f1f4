// A set of processors. The generator's count of them gives its size.
#pragma once

#include <array>
#include <cstdint>

#include "isa/features.hpp"

namespace wavesmith::core {

/// One bit for each index in processor_table. Unlike std::bitset, it can stand in a constant table at any size.
struct ProcessorSet {
  std::array<std::uint64_t, (processor_count + 63) / 64> words{};

  [[nodiscard]] bool contains(unsigned processor) const { return (words[processor / 64] >> processor % 64 & 1) != 0; }
  [[nodiscard]] bool empty() const { return words == decltype(words){}; }

  void insert(unsigned processor) { words[processor / 64] |= std::uint64_t{1} << processor % 64; }
  void insert(const ProcessorSet& other) {
    for (std::size_t i = 0; i < words.size(); ++i) words[i] |= other.words[i];
  }
};

}  // namespace wavesmith::core
