// Writing text on the hot paths. The caller has reserved the room; each function returns the new end.
// They may write up to `put_slack` bytes past the end that they return.
#pragma once

#include <array>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace wavesmith::core {

inline constexpr std::size_t put_slack = 32;

inline char* put(char* out, char byte) {
  *out = byte;
  return out + 1;
}

inline char* put(char* out, std::string_view text) {
  std::memcpy(out, text.data(), text.size());
  return out + text.size();
}

/// The digits of 0 to 1023, with their count in the last byte of each entry.
struct SmallNumbers {
  std::array<std::array<char, 8>, 1024> digits{};
  constexpr SmallNumbers() {
    for (int value = 0; value < 1024; ++value) {
      const int count = 1 + int(value > 9) + int(value > 99) + int(value > 999);
      for (int rest = value, i = count; i-- > 0; rest /= 10) digits[value][i] = char('0' + rest % 10);
      digits[value][7] = char(count);
    }
  }
};
inline constexpr SmallNumbers small_numbers;

inline char* put_decimal(char* out, std::int64_t value) {
  if (std::uint64_t(value) >= small_numbers.digits.size()) return std::to_chars(out, out + 20, value).ptr;
  std::memcpy(out, small_numbers.digits[value].data(), 8);
  return out + small_numbers.digits[value][7];
}

/// Eight hexadecimal digits, in the order in which they are stored.
constexpr std::uint64_t hex_digits(std::uint32_t value, char ten) {
  std::uint64_t nibbles = value;
  nibbles = (nibbles | nibbles << 16) & 0x0000ffff0000ffff;
  nibbles = (nibbles | nibbles << 8) & 0x00ff00ff00ff00ff;
  nibbles = (nibbles | nibbles << 4) & 0x0f0f0f0f0f0f0f0f;
  const std::uint64_t bytes = (nibbles + 0x0606060606060606) >> 4 & 0x0101010101010101;
  return __builtin_bswap64(nibbles + 0x3030303030303030 + bytes * std::uint64_t(ten - '9' - 1));
}

/// The last `count` (1 to 16) hexadecimal digits of a value. `ten` is 'a' or 'A'.
inline char* put_hex_digits(char* out, std::uint64_t value, unsigned count, char ten = 'a') {
  if (count > 8) {
    const std::uint64_t high = hex_digits(std::uint32_t(value >> 32), ten) >> 8 * (16 - count);
    std::memcpy(out, &high, 8);
    out += count - 8;
    count = 8;
  }
  const std::uint64_t low = hex_digits(std::uint32_t(value), ten) >> 8 * (8 - count);
  std::memcpy(out, &low, 8);
  return out + count;
}

/// `0x` and as few digits as the value needs.
inline char* put_hex(char* out, std::uint64_t value) {
  return put_hex_digits(put(out, "0x"), value, (unsigned(std::bit_width(value | 1)) + 3) / 4);
}

}  // namespace wavesmith::core
