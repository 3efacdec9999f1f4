#include "isa/mnemonics.hpp"

#include <algorithm>

#include "base/bytes.hpp"

namespace wavesmith::core {
namespace {

// Sets bit 5 of each capital. Of the other bytes of an identifier, only `_` has bit 6 without bit 5.
constexpr std::uint64_t lower_case(std::uint64_t characters) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  const std::uint64_t from_a = characters + (0x80 - 'A') * ones;
  const std::uint64_t after_z = characters + (0x80 - 'Z' - 1) * ones;
  return characters | (from_a & ~after_z & 0x80 * ones) >> 2;
}

consteval std::uint64_t packed(std::string_view text) {
  std::uint64_t characters = 0;
  for (std::size_t i = text.size(); i-- > 0;) characters = characters << 8 | std::uint8_t(text[i]);
  return characters;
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

// Words of eight characters, the last of which may overlap the one before it, so that nothing needs masking.
template <bool any_case>
unsigned find_index(std::string_view word) {
  const auto characters = [&](std::size_t at) {
    const auto eight = load<std::uint64_t>(word.data() + at);
    return any_case ? lower_case(eight) : eight;
  };
  const std::size_t size = word.size();
  const std::uint64_t mask = size >= 8 ? ~std::uint64_t{0} : (std::uint64_t{1} << 8 * size) - 1;
  const std::size_t last = size - std::min<std::size_t>(size, 8);
  const std::uint64_t head = characters(0) & mask;
  const std::uint64_t tail = characters(last) & mask;
  for (unsigned at = hash_mnemonic(head, characters(last / 2) & mask, tail, size);;
       at = (at + 1) % std::size(mnemonic_hash)) {
    const unsigned index = mnemonic_hash[at];
    if (index == 0) return 0;
    if (mnemonic_table[index].size != size) continue;
    const char* name = string_pool + mnemonic_table[index].offset;
    std::uint64_t difference = ((load<std::uint64_t>(name) ^ head) | (load<std::uint64_t>(name + last) ^ tail)) & mask;
    for (std::size_t i = 8; i < last; i += 8) difference |= load<std::uint64_t>(name + i) ^ characters(i);
    if (difference == 0) return index;
  }
}

}  // namespace

Mnemonic find_mnemonic(std::string_view word) {
  const Suffix suffix = take_suffix(word);
  const unsigned index = find_index<false>(word);
  return {index != 0 ? index : find_index<true>(word), suffix};
}

}  // namespace wavesmith::core
