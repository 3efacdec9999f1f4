#include "codec/reading.hpp"

#include "codec/constants.hpp"

namespace wavesmith::core {
namespace {

// A source's entry in a list such as op_sel. Nothing if the form has no such list.
std::optional<bool> entry_for(const Instruction& instruction, const Slot& source, SlotName list_name) {
  const Slot* list = find_slot(pattern_of(instruction.form), list_name);
  if (list == nullptr) return std::nullopt;
  const unsigned index = source.name == SlotName::src0 ? 0 : source.name == SlotName::src1 ? 1 : 2;
  return (read_number(instruction, *list) >> index & 1) != 0;
}

bool sdwa_takes_high_half(const Instruction& instruction, const Slot& source) {
  constexpr std::int64_t word_1 = 5;
  const Slot* part =
      find_slot(pattern_of(instruction.form), source.name == SlotName::src0 ? SlotName::src0_sel : SlotName::src1_sel);
  return part != nullptr && read_number(instruction, *part) == word_1;
}

}  // namespace

Reading reading_of(const Instruction& instruction, const Slot& slot) {
  const OperandType& type = type_of(slot);
  Reading reading{.type = type.constants,
                  .inline_word = type.inline_word,
                  .is_signed = type.element == Element::i,
                  .small_float = type.element >= Element::bf && type.element_bits < 16};
  if (!slot.is(SlotFlag::reads_halves)) return reading;

  const std::optional<bool> op_sel = entry_for(instruction, slot, SlotName::op_sel);
  const std::optional<bool> op_sel_hi = entry_for(instruction, slot, SlotName::op_sel_hi);
  reading.has_op_sel = op_sel.has_value();
  if (type.mixed && op_sel_hi != true) return {DataType::f32};
  if (is_short(type.constants)) {
    reading.high_only = op_sel == true || sdwa_takes_high_half(instruction, slot);
    reading.low_only = !reading.high_only;
  } else {
    reading.high_only = type.high_half || (op_sel == true && op_sel_hi == true);
    reading.low_only = op_sel == false && op_sel_hi == false;
  }
  return reading;
}

std::uint64_t supplied_inline(unsigned code, const Reading& reading) {
  const bool as_dword = code < first_real_code || reading.inline_word == InlineWord::single;
  const std::uint64_t bits = inline_bits(code, as_dword && !is_wide(reading.type) ? DataType::b32 : reading.type);
  return reading.inline_word == InlineWord::repeated ? (bits & 0xffff) * 0x10001 : bits;
}

std::uint64_t supplied_literal(std::uint64_t literal, unsigned size, const Reading& reading) {
  if (size == 8 || !is_wide(reading.type)) return literal;
  if (reading.type == DataType::f64) return literal << 32;
  return reading.is_signed ? std::uint64_t(sign_extend(literal, 32)) : literal;
}

}  // namespace wavesmith::core
