#include "program/pc_values.hpp"

#include "codec/constants.hpp"

namespace wavesmith::core {

ScalarValue ScalarValues::operand(const PlacedInstruction& instruction, SlotName name) const {
  const Pattern& pattern = pattern_of(instruction.code.form);
  const Slot* slot = find_slot(pattern, name);
  if (slot == nullptr || slot->kind != SlotKind::value) return {};
  const unsigned code = read_value(instruction.code, *slot, target_).code;
  if (code < registers_.size()) return held_[code] ? registers_[code] : ScalarValue{};
  const unsigned value_class = class_of(code, instruction_set(target_));
  if (value_class == mask_of(ValueClass::constant)) return {std::uint32_t(inline_bits(code, DataType::b32)), true};
  if ((value_class & literal_classes) == 0) return {};
  const std::uint64_t bits = read_literal(instruction.code);
  const RelocatedField* field = instruction.relocated;
  return {.low = field == nullptr ? std::uint32_t(bits) : field->destination.value_or(0) - field->offset,
          .known = field == nullptr || field->destination.has_value(),
          .foreseen = field != nullptr};
}

ScalarValue ScalarValues::destination(const PlacedInstruction& jump) const {
  ScalarValue where = operand(jump, SlotName::src0);
  if (has_trait(jump.code.form, Trait::adds_to_pc)) {
    where.low += std::uint32_t(jump.offset + jump.code.size);
    where.from_pc = true;
  }
  return where;
}

ScalarValue ScalarValues::result_of(const PlacedInstruction& instruction) const {
  const auto is = [&](Trait trait) { return has_trait(instruction.code.form, trait); };
  if (is(Trait::gets_pc)) return {std::uint32_t(instruction.offset + instruction.code.size), true, true};
  const bool adds = is(Trait::adds);
  const bool copies = is(Trait::copies) && !is(Trait::reads_scc);
  if (!adds && !is(Trait::subtracts) && !copies && !is(Trait::magnitude)) return {};
  ScalarValue result = operand(instruction, SlotName::src0);
  if (is(Trait::magnitude)) {
    if (std::int32_t(result.low) < 0) result.low = 0 - result.low;
    result.from_pc = false;
  } else if (!copies) {
    const ScalarValue other = operand(instruction, SlotName::src1);
    result.low = adds ? result.low + other.low : result.low - other.low;
    result.known &= other.known;
    result.from_pc |= other.from_pc;
    result.foreseen |= other.foreseen;
  }
  return result;
}

void ScalarValues::execute(const PlacedInstruction& instruction, const Accesses& accesses) {
  const bool scalar = has_trait(instruction.code.form, Trait::salu);
  for (const Access& access : accesses) {
    if (!access.written || access.code + access.dwords > registers_.size()) continue;
    const bool is_result = scalar && &access == accesses.begin();
    if (is_result) registers_[access.code] = result_of(instruction);
    for (unsigned i = 0; i < access.dwords; ++i) held_[access.code + i] = is_result && i == 0;
  }
}

}  // namespace wavesmith::core
