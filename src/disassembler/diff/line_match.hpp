// The longest common subsequence of two lists, by Myers's algorithm.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace wavesmith::core {

inline constexpr std::uint32_t unmatched = ~0U;

/// For each element of `before`, the index of its partner in `after`, or `unmatched`. Partners are equal and in order.
/// Where the lists differ in thousands of places, it settles for fewer partners than there could be.
std::vector<std::uint32_t> match_lines(std::span<const std::uint32_t> before, std::span<const std::uint32_t> after);

}  // namespace wavesmith::core
