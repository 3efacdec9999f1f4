#include "disassembler/text_cache.hpp"

#include <algorithm>

#include "codec/facts.hpp"

namespace wavesmith::core {
namespace {

constexpr unsigned fewest_index_bits = 6, most_index_bits = 14;
constexpr std::size_t text_room = 1 << 19;

// An instruction's reading can depend on what follows it: the decoder first tries any longer form that starts alike.
bool stands_alone(const Instruction& instruction, const Target& target) {
  const InstructionSet& set = instruction_set(target);
  const Bits128 bits = leading_bits(instruction);
  const OpcodeWindow window = set.windows[std::uint32_t(bits[0]) >> 23];
  if (window.position + window.length > 8 * instruction.size) return false;
  const unsigned opcode = bits[0] >> window.position & low_bits(window.length);
  const std::uint64_t known = instruction.size == 4 ? 0xffffffff : ~std::uint64_t(0);
  for (const std::uint16_t* form = form_lists + set.lists + form_index[set.by_opcode + window.first + opcode];
       *form != 0; ++form) {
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
  const unsigned bits = std::clamp<unsigned>(std::bit_width(code_size / 32), fewest_index_bits, most_index_bits);
  if (bits <= index_bits_ && target == target_) return;
  if (bits > index_bits_) {
    index_bits_ = bits;
    entries_ = std::make_unique_for_overwrite<Entry[]>(std::size_t(1) << bits);
  }
  if (!texts_) texts_ = std::make_unique_for_overwrite<char[]>(text_room + 2 * (longest_text + 1));
  target_ = target;
  clear();
}

void TextCache::remember(Bytes code, const Instruction& instruction, std::string_view text) {
  const auto distance = branch_distance(instruction);
  if (code.size() < max_instruction_size || instruction.size > (distance ? 4 : 12) || text.size() > longest_text ||
      !stands_alone(instruction, target_)) {
    return;
  }
  if (used_ > text_room) clear();
  const auto words = load<std::uint64_t>(instruction.bytes.data());
  entries_[reader().index_of(words)] = {words,
                                        distance ? *distance : load<std::uint32_t>(&instruction.bytes[8]),
                                        instruction.size / 4U,
                                        distance.has_value(),
                                        std::uint32_t(text.size()),
                                        std::uint32_t(used_)};
  std::copy(text.begin(), text.end(), &texts_[used_]);
  used_ += text.size();
}

}  // namespace wavesmith::core
