#include "syntax/sure_text.hpp"

#include "codec/constants.hpp"
#include "codec/rules.hpp"
#include "syntax/print_plain.hpp"

namespace wavesmith::core {
namespace {

struct Reading {
  const Instruction& instruction;
  const Target& target;
  const InstructionSet& set;
  unsigned scalar_reads = 0;
};

bool is_sure_constant(const Reading& reading, const Slot& slot, Value value) {
  const OperandType& type = type_of(slot);
  if (value.neg || value.abs || value.sext || type.constants != type.llvm_constants || slot.is(SlotFlag::reads_halves))
    return false;
  const bool is_dword = type.constants == DataType::b32 || type.constants == DataType::f32;
  if (value.code == literal_code)
    return is_dword && inline_code(read_literal(reading.instruction), type.constants, reading.set) == 0;
  if (value.code == literal64_code || (!is_dword && !is_wide(type.constants))) return false;
  return value.code < first_real_code || inline_means_its_name(reading.instruction, slot, value.code, reading.target);
}

[[gnu::always_inline]] inline bool is_sure_value(Reading& reading, const Slot& slot) {
  const Value value = read_value(reading.instruction, slot, reading.target);
  if (value.dwords == 0) return !is_vector(value.code) || value.code == first_vgpr_code;
  const unsigned value_class = class_of(value.code, reading.set);
  if ((value_class & slot.accepts) == 0) return false;
  if (is_vector(value.code)) return check_vector(slot, value) == Misfit::none;
  reading.scalar_reads += slot.is(SlotFlag::read) ? 1 : 0;
  if (slot.is(SlotFlag::halves) && read_bit(reading.instruction, slot.half)) return false;
  if (value.code < reading.set.sgpr_count)
    return value.code % scalar_alignment(value.dwords) == 0 && value.code + value.dwords <= reading.set.sgpr_count;
  if (value.code == vcc_code || value.code == exec_code) return value.dwords <= 2;
  if (value.code < first_constant_code) {
    return value.dwords == 1 && value_class != mask_of(ValueClass::sgpr) &&
           available(special_registers[reading.set.special[0][value.code]], reading.target);
  }
  return (value_class & constant_classes) != 0 && is_sure_constant(reading, slot, value);
}

bool is_sure_number(const Instruction& instruction, const Slot& slot) {
  return (slot.kind == SlotKind::number || slot.kind == SlotKind::flag) && !slot.is(SlotFlag::one_always) &&
         (!slot.is(SlotFlag::extends) || slot.is(SlotFlag::hex)) && in_range(slot, read_number(instruction, slot));
}

[[gnu::always_inline]] inline bool is_sure_half(Reading& reading, const Pattern& pattern) {
  const Instruction& instruction = reading.instruction;
  for (unsigned i = 0; i < pattern.operand_count; ++i) {
    const Slot& slot = slot_of(pattern, i);
    if (slot.kind == SlotKind::value && !is_sure_value(reading, slot)) return false;
    if (slot.kind == SlotKind::number && !is_sure_number(instruction, slot)) return false;
  }
  if (is_plain(instruction, pattern)) return true;
  for (unsigned i = pattern.operand_count; i < pattern.slot_count; ++i) {
    const Slot& slot = slot_of(pattern, i);
    if (is_printed(instruction, slot) && !is_sure_number(instruction, slot)) return false;
  }
  return true;
}

}  // namespace

bool has_sure_text(const Instruction& instruction, const Target& target) {
  const Pattern& pattern = pattern_of(instruction.form);
  if (pattern.spelled == 0 || !available(pattern, target)) return false;
  std::uint64_t usual = form_table[instruction.form].bits[0], spelled = pattern.spelled;
  if (has(target, Quirk::fill_unused_sources)) usual ^= std::uint64_t{pattern.fill} << 32;
  if (instruction.second != 0) {
    if (pattern_of(instruction.second).spelled == 0) return false;
    usual |= form_table[instruction.second].bits[0];
    spelled |= pattern_of(instruction.second).spelled;
  }
  if (((leading_bits(instruction)[0] ^ usual) & ~spelled) << (64 - 8 * pattern.size) != 0) return false;

  Reading reading{instruction, target, instruction_set(target)};
  if (!is_sure_half(reading, pattern) ||
      (instruction.second != 0 && !is_sure_half(reading, pattern_of(instruction.second))))
    return false;
  const bool has_room = reading.scalar_reads == 0 || (reading.scalar_reads == 1 && instruction.second == 0 &&
                                                      !has_trait(instruction.form, Trait::reads_vcc) &&
                                                      !has_trait(instruction.form, Trait::reads_m0));
  const std::uint32_t rules = has_room ? pattern.rules & ~bus_rules : pattern.rules;
  return rules == 0 || check_rules(instruction, rules, target).message == nullptr;
}

}  // namespace wavesmith::core
