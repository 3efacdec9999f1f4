// Keeping the first bytes of a block without a branch on how many they are.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace wavesmith::core {

using SixteenBytes = std::uint8_t __attribute__((vector_size(16)));

inline constexpr std::size_t mask_size = 64;

inline constexpr auto ones_then_zeros = [] {
  std::array<std::uint8_t, 2 * mask_size> bytes{};
  std::fill_n(bytes.begin(), mask_size, 0xff);
  return bytes;
}();

/// `mask_size` bytes, of which the first `count` are all ones and the others zero.
inline const std::uint8_t* leading_mask(std::size_t count) { return ones_then_zeros.data() + mask_size - count; }

}  // namespace wavesmith::core
