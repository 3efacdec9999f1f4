// The arithmetic of a matrix instruction, on numbers that still lie as they do in the registers.
//
// In every layout, a row of B or D lies in neighbouring lanes, and so does a column of A. So nothing is rearranged. D
// is cut into tiles of four rows, which stay in the host's registers while each row of B, times one element of A, is
// added to them. Each element of D thus gets one fused multiply-add for each k, in order, with any width of vector.
#pragma once

#include <array>
#include <cstdint>

#include "emulator/matrix/layout.hpp"

namespace wavesmith::core::emulator {

/// All places are `item * max_lanes + lane`, and add up.
struct Tiling {
  static constexpr unsigned rows = 4, max_tiles = 32, max_depth = 128;

  struct Places {
    std::uint16_t a, b, d;
  };
  struct Turn {
    std::uint16_t a, b;  // of a column of A, and of a row of B
  };

  std::uint8_t columns = 0, tile_count = 0;
  std::uint8_t depth = 0;  // the columns of A that are stored
  std::array<std::uint16_t, rows> d_rows{};
  std::array<Places, max_tiles> tiles{};
  std::array<Turn, max_depth> turns{};
};

Tiling tile(const ProductLayout& layout);

template <typename Number>
struct Factors {
  const Number *a, *b;
  const float* picks;  // laid out as a sparse A is: which of four rows of B each element meets
};

/// `c` and `d` hold Numbers, and are the same or apart. Every NaN in `d` is the same quiet one.
template <typename Number>
using Multiplier = void (*)(const Tiling& tiling, const Factors<Number>& factors, const void* c, void* d);

template <typename Number>
Multiplier<Number> multiplier_for(const Tiling& tiling, bool is_sparse);

}  // namespace wavesmith::core::emulator
