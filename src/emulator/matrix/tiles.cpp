#include "emulator/matrix/tiles.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "emulator/host.hpp"

namespace wavesmith::core::emulator {
namespace {

// The loops have fixed lengths and are unrolled, so that `sums` becomes vector registers.
template <typename Number, unsigned columns, bool is_sparse>
[[gnu::always_inline]] inline void multiply(const Tiling& tiling, const Factors<Number>& factors, const void* c,
                                            void* d) {
  const std::array d_rows = tiling.d_rows;
  for (unsigned t = 0; t < tiling.tile_count; ++t) {
    const Tiling::Places tile = tiling.tiles[t];
    const auto offset_of = [&](unsigned row, std::size_t column) {
      return sizeof(Number) * (column + tile.d + d_rows[row]);
    };
    Number sums[Tiling::rows][columns];
#pragma GCC unroll 4
    for (unsigned row = 0; row < Tiling::rows; ++row) {
      for (unsigned column = 0; column < columns; ++column)
        sums[row][column] = load<Number>(static_cast<const char*>(c) + offset_of(row, column));
    }
    for (unsigned k = 0; k < tiling.depth; ++k) {
      const std::size_t a_place = tile.a + tiling.turns[k].a;
#pragma GCC unroll 4
      for (unsigned row = 0; row < Tiling::rows; ++row) {
        const unsigned b_row = is_sparse ? k / 2 * 4 + unsigned(factors.picks[a_place + row]) : k;
        const Number a = factors.a[a_place + row];
        const Number* b = factors.b + tile.b + tiling.turns[b_row].b;
        for (unsigned column = 0; column < columns; ++column)
          sums[row][column] = std::fma(a, b[column], sums[row][column]);
      }
    }
#pragma GCC unroll 4
    for (unsigned row = 0; row < Tiling::rows; ++row) {
      for (unsigned column = 0; column < columns; ++column) {
        const Number sum = sums[row][column];
        store(static_cast<char*>(d) + offset_of(row, column),
              std::isnan(sum) ? std::numeric_limits<Number>::quiet_NaN() : sum);
      }
    }
  }
}

template <typename Number, unsigned columns, bool is_sparse>
void multiply_portably(const Tiling& tiling, const Factors<Number>& factors, const void* c, void* d) {
  multiply<Number, columns, is_sparse>(tiling, factors, c, d);
}

template <typename Number, unsigned columns, bool is_sparse>
WAVESMITH_AVX2 void multiply_with_avx2(const Tiling& tiling, const Factors<Number>& factors, const void* c, void* d) {
  multiply<Number, columns, is_sparse>(tiling, factors, c, d);
}

template <typename Number, unsigned columns, bool is_sparse>
Multiplier<Number> for_host() {
  return host_vectors() == HostVectors::portable ? multiply_portably<Number, columns, is_sparse>
                                                 : multiply_with_avx2<Number, columns, is_sparse>;
}

}  // namespace

Tiling tile(const ProductLayout& layout) {
  const auto [blocks, rows, columns] = layout.d.size;
  const auto place = [](const Layout& matrix, Coordinates where) { return std::uint16_t(matrix.place(where)); };
  Tiling tiling{.columns = std::uint8_t(std::min(columns, 16U)), .depth = std::uint8_t(layout.a.count(Axis::column))};
  for (unsigned row = 0; row < Tiling::rows; ++row) tiling.d_rows[row] = place(layout.d, {0, row, 0});
  for (unsigned k = 0; k < layout.b.count(Axis::row); ++k)
    tiling.turns[k] = {place(layout.a, {0, 0, k}), place(layout.b, {0, k, 0})};
  for (unsigned block = 0; block < blocks; ++block) {
    for (unsigned column = 0; column < columns; column += tiling.columns) {
      for (unsigned row = 0; row < rows; row += Tiling::rows) {
        tiling.tiles.at(tiling.tile_count++) = {place(layout.a, {block, row, 0}), place(layout.b, {block, 0, column}),
                                                place(layout.d, {block, row, column})};
      }
    }
  }
  return tiling;
}

template <typename Number>
Multiplier<Number> multiplier_for(const Tiling& tiling, bool is_sparse) {
  if (is_sparse) return for_host<Number, 16, true>();
  return tiling.columns == 16 ? for_host<Number, 16, false>() : for_host<Number, 4, false>();
}

template Multiplier<float> multiplier_for<float>(const Tiling&, bool);
template Multiplier<double> multiplier_for<double>(const Tiling&, bool);

}  // namespace wavesmith::core::emulator
