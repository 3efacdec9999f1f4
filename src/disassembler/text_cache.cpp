#include "disassembler/text_cache.hpp"

#include <algorithm>

#include "codec/facts.hpp"
#include "codec/quick_decode.hpp"

namespace wavesmith::core {
namespace {

constexpr unsigned fewest_index_bits = 6, most_index_bits = 14;

// An instruction's reading can depend on what follows it: the decoder first tries any longer form that starts alike.
bool stands_alone(const Instruction& instruction, const Target& target) {
  const Bits128 bits = leading_bits(instruction);
  const std::uint64_t known = instruction.size == 4 ? 0xffffffff : ~std::uint64_t(0);
  for (const std::uint16_t* form = candidates(std::uint32_t(bits[0]), instruction_set(target)); *form != 0; ++form) {
    if (*form == instruction.form) return true;
    const Pattern& pattern = pattern_of(*form);
    if (pattern.size > instruction.size && ((bits[0] ^ form_table[*form].bits[0]) & pattern.care[0] & known) == 0)
      break;
  }
  return false;
}

}  // namespace

void TextCache::clear() {
  std::fill_n(entries_.get(), std::size_t(1) << index_bits_, Entry{});
  used_ = 0;
}

void TextCache::start(const Target& target, std::size_t code_size) {
  // A larger cache would hit a little more often, but fresh pages cost more than that saves.
  const unsigned bits = std::clamp<unsigned>(std::bit_width(code_size / 128), fewest_index_bits, most_index_bits);
  if (bits <= index_bits_ && target == target_) return;
  if (bits > index_bits_) {
    index_bits_ = bits;
    entries_ = std::make_unique_for_overwrite<Entry[]>(std::size_t(1) << bits);
    room_ = std::size_t{4} << bits;
    texts_ = std::make_unique_for_overwrite<char[]>(room_ * granule + longest_text + 1);
  }
  target_ = target;
  clear();
}

void TextCache::remember(Bytes code, const Instruction& instruction, std::string_view text) {
  const auto distance = branch_distance(instruction);
  if (code.size() < max_instruction_size || !has_room_for(instruction.size, text.size()) ||
      (distance && instruction.size != 4) || has_trait(instruction.form, Trait::writes_mode) ||
      !stands_alone(instruction, target_)) {
    return;
  }
  std::array<char, longest_text + 1> padded;
  enter(instruction, padded.data(), text.copy(padded.data(), longest_text), distance);
}

}  // namespace wavesmith::core
