// The functions on integers that isa/operations/ declares. They avoid branches and tables, so that loops over lanes
// vectorise.
#pragma once

#include <cstdint>

#include "emulator/numbers.hpp"

namespace wavesmith::core::emulator {

// The types in which generated code computes.
using I32 = std::int32_t;
using U32 = std::uint32_t;
using I64 = std::int64_t;
using U64 = std::uint64_t;
using I128 = __int128;
using U128 = unsigned __int128;

// A formula's `mode` is MODE, with these in place of fields that no operation reads.
inline constexpr unsigned table_position = 12;  // eight bits: bitop3, or which factors of a dot product are signed
inline constexpr U32 fnuz_mode = 1U << 24;

namespace fn {

using emulator::next_random;

inline U32 table_of(U32 mode) { return mode >> table_position & 0xff; }

/// The lower half of each group of `2 * run` bits.
template <typename Word>
constexpr Word stripes(unsigned run) {
  return ~Word{0} / ((Word{1} << run) + 1);
}

template <typename Word>
U32 count_ones(Word x) {
  x -= x >> 1 & stripes<Word>(1);
  x = (x & stripes<Word>(2)) + (x >> 2 & stripes<Word>(2));
  x = (x + (x >> 4)) & stripes<Word>(4);
  return U32(x * (~Word{0} / 0xff) >> (8 * sizeof x - 8));
}

inline U32 leading_zeros(U32 x) {
  x |= x >> 1;
  x |= x >> 2;
  x |= x >> 4;
  x |= x >> 8;
  return count_ones(~(x | x >> 16));
}
inline U32 leading_zeros(U64 x) { return U32(std::countl_zero(x)); }

inline U32 reverse(U32 x) {
  const auto swap = [&](unsigned run) { x = (x >> run & stripes<U32>(run)) | (x & stripes<U32>(run)) << run; };
  swap(1);
  swap(2);
  swap(4);
  swap(8);
  return x >> 16 | x << 16;
}
inline U64 reverse(U64 x) { return U64{reverse(U32(x))} << 32 | reverse(U32(x >> 32)); }

inline U64 double_bits(U64 x) {
  for (unsigned run = 16; run != 0; run /= 2) x = (x | x << run) & stripes<U64>(run);
  return x * 3;
}

inline U64 whole_quads(U64 x) { return ((x | x >> 1 | x >> 2 | x >> 3) & 0x1111111111111111) * 15; }

inline U32 quad_mask(U64 x) {
  U32 mask = 0;
  for (unsigned quad = 0; quad < 16; ++quad) mask |= U32((x >> 4 * quad & 15) != 0) << quad;
  return mask;
}

inline U32 truth_table(U32 a, U32 b, U32 c, U32 table) {
  const auto either = [](U32 which, U32 if_clear, U32 if_set) { return if_clear ^ (which & (if_clear ^ if_set)); };
  const auto by_c = [&](unsigned first) { return either(c, 0 - (table >> first & 1), 0 - (table >> (first + 1) & 1)); };
  return either(a, either(b, by_c(0), by_c(2)), either(b, by_c(4), by_c(6)));
}

inline U32 pick_byte(U32 high, U32 low, U32 selector) {
  const U32 index = selector < 8 ? selector : 2 * selector + 1;
  const U32 byte = ((index & 4) == 0 ? low : high) >> 8 * (index & 3) & 0xff;
  const U32 filler = selector < 12 ? byte >> 7 : (selector == 12 ? 0 : 1);
  return selector < 8 ? byte : (0 - filler) & 0xff;
}

[[gnu::noinline]] inline U32 look_up(U64 high, U64 low, U32 index, U32 bits) {
  return U32((U128{high} << (bits == 4 ? 32 : 64) | low) >> index * bits) & ((1U << bits) - 1);
}

}  // namespace fn
}  // namespace wavesmith::core::emulator
