// The printer's short path, for an instruction without modifiers. It is inline, for callers that print in a loop.
#pragma once

#include "syntax/printer.hpp"

namespace wavesmith::core {

/// An operand's text and the ", " after it. Its length is 0 if processors read the code differently.
struct alignas(16) OperandText {
  std::array<char, 15> bytes;
  std::uint8_t length;
};

/// By code, for one dword and then for two.
using OperandTexts = std::array<OperandText, std::size_t{2} * first_agpr_code>;
extern const OperandTexts operand_texts;

inline const OperandText& operand_text(unsigned code, unsigned dwords) {
  return operand_texts[(dwords - 1) * first_agpr_code + code];
}

[[gnu::always_inline]] inline bool is_plain(const Instruction& instruction, const Pattern& pattern) {
  const Bits128 bits = leading_bits(instruction);
  const std::uint64_t marks =
      ((bits[0] ^ pattern.presets[0]) & pattern.marks[0]) | ((bits[1] ^ pattern.presets[1]) & pattern.marks[1]);
  return marks == 0 && !pattern.always_marked;
}

/// Writes an instruction, or half a dual one, that `is_plain`.
[[gnu::always_inline]] inline char* put_plain_half(char* out, const Form& form, const Printer& printer) {
  const Pattern& pattern = pattern_table[form.pattern];
  const std::span slots(slot_lists + pattern.first_slot, pattern.operand_count);
  const Instruction& instruction = printer.instruction;
  out = put(out, form.spelling);
  if (slots.empty()) return out;
  out = put(out, ' ');
  for (const std::uint16_t index : slots) {
    const Slot& slot = slot_table[index];
    if (slot.is(SlotFlag::common)) [[likely]] {
      const OperandText& text = operand_text(read_code(instruction, slot), slot.dwords);
      const std::size_t length = text.length;
      store(out, text);
      out += length;
      if (length != 0) [[likely]]
        continue;
    }
    out = put(put_slot(out, slot, printer), ", ");
  }
  return out - 2;
}

}  // namespace wavesmith::core
