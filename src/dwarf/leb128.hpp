// LEB128: seven bits of a number in each byte, lowest first, and the top bit set in all but the last. 300 is ac 02.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "base/byte_cursor.hpp"

namespace wavesmith::core {

inline constexpr unsigned longest_leb128 = 10;

constexpr unsigned leb128_size(std::int64_t value, bool is_signed) {
  const auto bits =
      is_signed ? std::bit_width(std::uint64_t(value ^ value >> 63)) + 1 : std::bit_width(std::uint64_t(value) | 1);
  return (unsigned(bits) + 6) / 7;
}

/// `size` may be more than the number needs.
inline void put_leb128(std::uint8_t* out, std::int64_t value, bool is_signed, std::uint64_t size) {
  for (std::uint64_t i = 1; i <= size; ++i) {
    *out++ = std::uint8_t((value & 0x7f) | (i < size ? 0x80 : 0));
    value = is_signed ? value >> 7 : std::int64_t(std::uint64_t(value) >> 7);
  }
}

/// Bits past the 64th are dropped.
inline std::uint64_t read_leb128(ByteCursor& in, bool is_signed = false) {
  std::uint64_t value = 0;
  for (unsigned shift = 0;; shift = std::min(shift + 7, 64U)) {
    const std::uint8_t byte = in.take(1)[0];
    if (shift < 64) value |= std::uint64_t(byte & 0x7f) << shift;
    if (byte < 0x80) return is_signed && shift + 7 < 64 ? sign_extend(value, shift + 7) : value;
  }
}

}  // namespace wavesmith::core
