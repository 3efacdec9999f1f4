// The decoder's short path, which most instructions take. It is inline, for callers that decode in a loop.
#pragma once

#include "base/leading_mask.hpp"
#include "codec/fields.hpp"

namespace wavesmith::core {

[[gnu::always_inline]] inline const OpcodeEntry& opcode_entry(std::uint32_t first_word, const InstructionSet& set) {
  const OpcodeWindow window = set.windows[first_word >> prefix_position];
  return opcode_entries[set.by_opcode + window.first + (first_word >> window.position & window.mask)];
}

/// The forms that an encoding with this first word may have, in the order to try them. The list ends with 0.
inline const std::uint16_t* candidates(std::uint32_t first_word, const InstructionSet& set) {
  return form_lists + set.lists + opcode_entry(first_word, set).candidates;
}

/// For 16 bytes that have the form's opcode. False if they lack its other bits, or if tables alone cannot tell that its
/// operands exist.
[[gnu::always_inline]] inline bool take_form(const std::uint8_t* code, std::uint16_t form, const QuickPattern& quick,
                                             Instruction& instruction) {
  const auto low = load<std::uint64_t>(code), high = load<std::uint64_t>(code + 4);
  if ((((low ^ quick.bits[0]) & quick.care[0]) | ((high ^ quick.bits[1]) & quick.care[1])) != 0) return false;
  const auto verdict = [&](unsigned i, std::uint64_t words) {
    return verdict_tables[quick.verdicts[i] + (words * quick.multipliers[i] >> (64 - verdict_bits))];
  };
  const std::uint8_t literal = verdict(0, low) | verdict(1, low) | verdict(2, low) | verdict(3, high);
  // As a branch, this lets the processor start on the next instruction before the verdicts are in.
  std::uint8_t size = quick.size;
  if (literal != 0) [[unlikely]] {
    if (literal >= needs_full_check) return false;
    size += literal;
  }
  instruction = {.form = form, .size = size};
  store(instruction.bytes.data(), load<SixteenBytes>(code) & load<SixteenBytes>(leading_mask(size)));
  return true;
}

/// Tries the first candidate alone, so what it accepts, it would accept whatever followed. False says nothing.
[[gnu::always_inline]] inline bool decode_quickly(Bytes code, const InstructionSet& set, Instruction& instruction) {
  if (code.size() < sizeof(SixteenBytes)) [[unlikely]]
    return false;
  const OpcodeEntry& entry = opcode_entry(load<std::uint32_t>(code.data()), set);
  return take_form(code.data(), form_lists[set.lists + entry.candidates], quick_patterns[entry.quick], instruction);
}

}  // namespace wavesmith::core
