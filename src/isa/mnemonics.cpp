#include "isa/mnemonics.hpp"

#include "base/bytes.hpp"

namespace wavesmith::core {
namespace {

// Sets bit 5 of each capital. Of the other bytes of an identifier, only `_` has bit 6 without bit 5.
constexpr std::uint64_t lower_case(std::uint64_t letters) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  const std::uint64_t from_a = letters + (0x80 - 'A') * ones;
  const std::uint64_t after_z = letters + (0x80 - 'Z' - 1) * ones;
  return letters | (from_a & ~after_z & 0x80 * ones) >> 2;
}

constexpr std::uint64_t packed(std::string_view text) {
  std::uint64_t letters = 0;
  for (std::size_t i = text.size(); i-- > 0;) letters = letters << 8 | std::uint8_t(text[i]);
  return letters;
}

Suffix take_suffix(std::string_view& word) {
  if (word.size() < 5) return Suffix::none;
  const std::size_t size = word.size();
  const std::uint64_t tail = lower_case(size < 8 ? load<std::uint64_t>(word.data()) << 8 * (8 - size)
                                                 : load<std::uint64_t>(word.data() + size - 8));
  const auto take = [&](std::size_t count, Suffix suffix) {
    word.remove_suffix(count);
    return suffix;
  };
  if (tail >> 32 == packed("_e32")) return take(4, Suffix::e32);
  if (tail >> 32 == packed("_e64")) return take(4, Suffix::e64);
  if (tail >> 32 == packed("_dpp")) return tail == packed("_e64_dpp") ? take(8, Suffix::e64_dpp) : take(4, Suffix::dpp);
  return tail >> 24 == packed("_sdwa") ? take(5, Suffix::sdwa) : Suffix::none;
}

// Word `index` of a text, with zeros past its end.
std::uint64_t word_of(const char* text, std::size_t size, std::size_t index) {
  const auto letters = load<std::uint64_t>(text + 8 * index);
  const std::size_t left = size - 8 * index;
  return left >= 8 ? letters : letters & ((std::uint64_t{1} << 8 * left) - 1);
}

}  // namespace

Mnemonic find_mnemonic(std::string_view word) {
  if (word.size() > max_mnemonic_size) return {};
  const Suffix suffix = take_suffix(word);
  const std::size_t count = (word.size() + 7) / 8;
  MnemonicWords words{};
  for (std::size_t i = 0; i < count; ++i) words[i] = lower_case(word_of(word.data(), word.size(), i));
  for (unsigned at = hash_mnemonic(words);; at = (at + 1) % std::size(mnemonic_hash)) {
    const unsigned index = mnemonic_hash[at];
    if (index == 0) return {0, suffix};
    const Text name = mnemonic_table[index];
    if (name.size != word.size()) continue;
    std::uint64_t difference = 0;
    for (std::size_t i = 0; i < count; ++i) difference |= words[i] ^ word_of(string_pool + name.offset, name.size, i);
    if (difference == 0) return {index, suffix};
  }
}

}  // namespace wavesmith::core
