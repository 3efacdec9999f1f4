// What the same bytes came to last time. Compiled code repeats itself: seven instructions in eight have been seen
// shortly before, and copying their text is many times cheaper than decoding and printing them.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "base/put.hpp"
#include "codec/instruction.hpp"
#include "isa/target.hpp"

namespace wavesmith::core {

/// It belongs to one thread, and to one way of printing. A hit gives exactly what decoding would have led to.
class TextCache {
 public:
  static constexpr std::size_t longest_text = 127;

  struct Entry {
    std::uint64_t first_words;
    std::uint32_t third_word;
    std::uint32_t words : 2;  // 0 if it is empty
    std::uint32_t is_branch : 1;
    std::uint32_t length : 7;
    std::uint32_t offset : 22;
  };

  /// Forgets everything if the target is another one.
  void start(const Target& target, std::size_t code_size);

  /// For the instruction at the start of some code; null if it is not known.
  [[nodiscard]] const Entry* find(Bytes code) const {
    if (code.size() < max_instruction_size) [[unlikely]]
      return nullptr;
    const auto words = load<std::uint64_t>(code.data());
    const Entry* single = &entries_[index_of(std::uint32_t(words))];
    const Entry* longer = &entries_[index_of(words)];
    // Sizes follow no pattern, so choosing by a branch would be slow.
    const unsigned is_single = unsigned(single->first_words == std::uint32_t(words)) & unsigned(single->words == 1);
    const unsigned has_tail =
        unsigned(longer->words == 2) |
        (unsigned(longer->words == 3) & unsigned(longer->third_word == load<std::uint32_t>(&code[8])));
    const unsigned is_longer = unsigned(longer->first_words == words) & has_tail;
    const std::array<const Entry*, 2> choices = {longer, single};
    return (is_single | is_longer) != 0 ? choices[is_single] : nullptr;
  }

  /// `code` is what the instruction was decoded from. Not every instruction can be remembered.
  void remember(Bytes code, const Instruction& instruction, std::string_view text);

  /// Writes up to `longest_text` + 1 bytes.
  char* put_text(char* out, const Entry& entry) const {
    constexpr std::size_t half = (longest_text + 1) / 2;
    std::memcpy(out, &texts_[entry.offset], half);
    if (entry.length > half) [[unlikely]]
      std::memcpy(out + half, &texts_[entry.offset + half], half);
    return out + entry.length;
  }

  /// A branch has one word, and its third holds the distance from its start to its target.
  static std::int32_t distance_of(const Entry& entry) { return std::int32_t(entry.third_word); }

 private:
  [[nodiscard]] std::size_t index_of(std::uint64_t words) const {
    return words * 0x9e3779b97f4a7c15 >> (64 - index_bits_);
  }
  void clear();

  Target target_;
  unsigned index_bits_ = 0;
  std::unique_ptr<Entry[]> entries_;
  std::unique_ptr<char[]> texts_;
  std::size_t used_ = 0;
};

/// The first `size` bytes of some code as words, each after a space. `ten` is 'a' or 'A'.
inline char* put_encoding(char* out, Bytes code, std::size_t size, char ten) {
  const auto put_word = [&](std::size_t at) {
    put_hex_digits(put(out + at / 4 * 9, ' '), load<std::uint32_t>(&code[at]), 8, ten);
  };
  put_word(0);
  // Writing a second word that may not count is cheaper than guessing whether it does.
  if (code.size() >= 8) put_word(4);
  for (std::size_t at = 8; at < size; at += 4) put_word(at);
  return out + size / 4 * 9;
}

/// Where a branch's last operand starts, which is its target.
inline char* branch_operand(char* end) {
  while (end[-1] != ' ') --end;
  return end;
}

}  // namespace wavesmith::core
