// The parts of a line around an instruction's text. As in base/put.hpp, the caller has reserved the room.
#pragma once

#include "base/bytes.hpp"
#include "base/put.hpp"

namespace wavesmith::core {

/// The eight hexadecimal digits of each half of a value, the low half's first. `ten` is 'a' or 'A'.
inline std::array<std::uint64_t, 2> hex_words(std::uint64_t words, char ten) {
  using Letters = std::int8_t __attribute__((vector_size(16)));
  using Halves = std::uint64_t __attribute__((vector_size(16)));
  const Halves bytes = {__builtin_bswap64(words), 0};
  const Letters nibbles = 15 & __builtin_shufflevector(Letters(bytes >> 4), Letters(bytes), 0, 16, 1, 17, 2, 18, 3, 19,
                                                       4, 20, 5, 21, 6, 22, 7, 23);
  const auto digits = Halves(nibbles + '0' + ((nibbles > 9) & std::int8_t(ten - '9' - 1)));
  return {digits[1], digits[0]};
}

/// The first `size` bytes of some code as words, each after a space.
inline char* put_encoding(char* out, Bytes code, std::size_t size, char ten) {
  std::size_t at = 0;
  // Writing a second word that may not count is cheaper than guessing whether it does.
  if (code.size() >= 8) [[likely]] {
    const auto [first, second] = hex_words(load<std::uint64_t>(code.data()), ten);
    store(put(out, ' '), first);
    store(put(out + 9, ' '), second);
    at = 8;
  }
  for (; at < size; at += 4) store(put(out + at / 4 * 9, ' '), hex_words(load<std::uint32_t>(&code[at]), ten)[0]);
  return out + size / 4 * 9;
}

/// Where a branch's last operand starts, which is its target.
inline char* branch_operand(char* end) {
  while (end[-1] != ' ') --end;
  return end;
}

}  // namespace wavesmith::core
