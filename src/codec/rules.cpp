#include "codec/rules.hpp"

#include <algorithm>
#include <utility>

#include "codec/constants.hpp"
#include "codec/facts.hpp"
#include "codec/image.hpp"

namespace wavesmith::core {
namespace {

// Scalar registers and the literal reach a vector instruction over one narrow bus.
struct Bus {
  std::array<unsigned, 12> seen{};
  unsigned count = 0;

  void add(unsigned code, unsigned dwords) {
    const unsigned key = code << 8 | dwords;
    if (std::find(seen.begin(), seen.begin() + count, key) == seen.begin() + count) seen[count++] = key;
  }
};

const Slot* fill_bus(Bus& bus, unsigned limit, const Instruction& instruction, unsigned form, const Target& target) {
  const InstructionSet& set = instruction_set(target);
  const Pattern& pattern = pattern_of(form);
  if (has_trait(form, Trait::reads_vcc)) bus.add(vcc_code, 2);
  if (has_trait(form, Trait::reads_m0)) bus.add(m0_code(target), 1);
  const Slot* culprit = nullptr;
  for (unsigned i = 0; i < pattern.operand_count; ++i) {
    const Slot& slot = slot_of(pattern, i);
    if (slot.kind == SlotKind::literal) {
      bus.add(literal_code, slot.dwords);
    } else if (slot.kind == SlotKind::value && slot.is(SlotFlag::read)) {
      const Value value = read_value(instruction, slot, target);
      const unsigned value_class = class_of(value.code, set);
      if (has_rule(pattern, Rule::lane_select_bus) && value.code == m0_code(target) && slot.name == SlotName::src1)
        continue;
      if ((value_class & literal_classes) != 0) bus.add(literal_code, is_wide(llvm_type(slot)) ? 2 : 1);
      // A name for a status serves for any size.
      if ((value_class & scalar_register_classes) != 0)
        bus.add(value.code, value_class == mask_of(ValueClass::status) ? 1 : value.dwords);
    }
    if (bus.count > limit && culprit == nullptr) culprit = &slot;
  }
  return culprit;
}

Violation check_bus(const Instruction& instruction, const Target& target) {
  const unsigned limit =
      has_rule(pattern_of(instruction.form), Rule::narrow_bus) ? 1 : value_of(target, Property::constant_bus_limit);
  const char* message =
      limit == 1 ? "this instruction can read only one scalar register or literal (the constant bus limit)"
                 : "this instruction can read only two scalar registers or literals (the constant bus limit)";
  Bus bus;
  if (const Slot* culprit = fill_bus(bus, limit, instruction, instruction.form, target)) return {message, culprit};
  if (instruction.second == 0) return {};
  const Slot* culprit = fill_bus(bus, limit, instruction, instruction.second, target);
  return {culprit != nullptr ? message : nullptr, culprit, true};
}

struct Port {
  const Slot* slot = nullptr;
  Value value;
};

// The VGPRs that half a dual instruction writes, and reads through each of its three ports.
std::array<Port, 4> ports_of(const Instruction& instruction, unsigned form, const Target& target) {
  const Pattern& pattern = pattern_of(form);
  std::array<Port, 4> ports{};
  for (unsigned i = 0; i < std::min<unsigned>(pattern.operand_count, ports.size()); ++i) {
    const Slot& slot = slot_of(pattern, i);
    if (slot.kind != SlotKind::value) continue;
    if (const Value value = read_value(instruction, slot, target); is_vector(value.code)) ports[i] = {&slot, value};
  }
  if (ports[0].slot->is(SlotFlag::read)) ports[3] = ports[0];
  return ports;
}

bool overlap(Value a, Value b) { return a.code < b.code + b.dwords && b.code < a.code + a.dwords; }

bool share_bank(Value a, Value b, unsigned banks) {
  for (unsigned i = 0; i < a.dwords; ++i) {
    for (unsigned j = 0; j < b.dwords; ++j) {
      if ((a.code + i) % banks == (b.code + j) % banks) return true;
    }
  }
  return false;
}

Violation check_banks(const Instruction& instruction, const Target& target) {
  const auto first = ports_of(instruction, instruction.form, target);
  const auto second = ports_of(instruction, instruction.second, target);
  if (overlap(first[0].value, second[0].value))
    return {"the two halves must write different VGPRs", second[0].slot, true};
  const bool long_form = pattern_of(instruction.form).size > 8;
  if (has(target, Feature::dual_move_ports) && has_trait(instruction.form, Trait::dual_move) &&
      has_trait(instruction.second, Trait::dual_move))
    return {};
  for (unsigned port = 1; port < first.size(); ++port) {
    const Value a = first[port].value;
    const Value b = second[port].value;
    if (a.code == b.code && a.dwords == b.dwords && has(target, Quirk::dual_shared_vgprs)) continue;
    if (port == 3 && !long_form) {
      if (share_bank(a, b, 2))
        return {"of the two halves' third sources, one must be an even VGPR and the other odd", second[port].slot,
                true};
    } else if (share_bank(a, b, 4)) {
      return {
          "this VGPR is in the same bank as the other half's source in its place: their numbers must differ modulo 4",
          second[port].slot, true};
    }
  }
  return {};
}

Violation check_accumulator(const Instruction& instruction, const Target& target) {
  const Pattern& pattern = pattern_of(instruction.form);
  const Slot& addend = *find_slot(pattern, SlotName::src2);
  const Value result = read_value(instruction, slot_of(pattern, 0), target);
  const Value source = read_value(instruction, addend, target);
  if (result.dwords <= 4 || !is_vector(source.code) || !overlap(result, source) ||
      (result.code == source.code && result.dwords == source.dwords))
    return {};
  return {"the addend must be the result's registers or lie apart from them", &addend};
}

// The hardware reads one SGPR for both halves, so a line must not seem to ask for the second.
Violation check_packed_scalars(const Instruction& instruction, const Target& target) {
  const Pattern& pattern = pattern_of(instruction.form);
  const unsigned high = read_modifier(instruction, SlotName::op_sel) | read_modifier(instruction, SlotName::op_sel_hi);
  for (unsigned i = 1; i < pattern.operand_count; ++i) {
    const unsigned value_class =
        class_of(read_value(instruction, slot_of(pattern, i), target).code, instruction_set(target));
    if ((value_class & scalar_register_classes) != 0 && (high >> (i - 1) & 1) != 0) {
      return {"a scalar source gives both halves its first register, so its op_sel and op_sel_hi must be 0",
              &slot_of(pattern, i)};
    }
  }
  return {};
}

// Only a matrix of FP4 can have scales with a fraction, and two of them must agree.
Violation check_scale_formats(const Instruction& instruction, const Target& target) {
  const Pattern& pattern = pattern_of(instruction.form);
  const auto is = [&](SlotName name, std::string_view word) {
    const NamedValue* named = find_value(names_of(*find_slot(pattern, name)), read_modifier(instruction, name), target);
    return named != nullptr && view(named->name) == word;
  };
  unsigned narrow = 0;
  for (const auto& [matrix, scale] : {std::pair(SlotName::matrix_a_fmt, SlotName::matrix_a_scale_fmt),
                                      std::pair(SlotName::matrix_b_fmt, SlotName::matrix_b_scale_fmt)}) {
    if (is(matrix, "MATRIX_FMT_FP4")) {
      ++narrow;
    } else if (!is(scale, "MATRIX_SCALE_FMT_E8")) {
      return {"a matrix of 8-bit or 6-bit numbers takes only scales of MATRIX_SCALE_FMT_E8", find_slot(pattern, scale)};
    }
  }
  if (narrow < 2 || read_modifier(instruction, SlotName::matrix_a_scale_fmt) ==
                        read_modifier(instruction, SlotName::matrix_b_scale_fmt))
    return {};
  return {"two matrices of FP4 must have the same format of scales", find_slot(pattern, SlotName::matrix_b_scale_fmt)};
}

}  // namespace

Violation check_rules(const Instruction& instruction, std::uint32_t rules, const Target& target) {
  const Pattern& pattern = pattern_of(instruction.form);
  const auto applies = [rules](Rule rule) { return (rules & mask_of(rule)) != 0; };
  Violation violation;
  if (applies(Rule::constant_bus)) violation = check_bus(instruction, target);
  if (violation.message != nullptr) return violation;
  if (applies(Rule::packed_scalars)) return check_packed_scalars(instruction, target);
  if (applies(Rule::plain_halves) &&
      (read_modifier(instruction, SlotName::op_sel) != 0 || read_modifier(instruction, SlotName::op_sel_hi) != 7)) {
    return {"a dot product on this processor takes neither op_sel nor op_sel_hi",
            find_slot(pattern, SlotName::op_sel_hi)};
  }
  if (applies(Rule::scaled_offset) && read_modifier(instruction, SlotName::scale_offset) != 0 &&
      read_value(instruction, *find_slot(pattern, SlotName::base), target).dwords == 0) {
    return {"scale_offset needs a scalar base, to which the VGPR is an offset",
            find_slot(pattern, SlotName::scale_offset)};
  }
  if (applies(Rule::scale_formats)) return check_scale_formats(instruction, target);
  if (applies(Rule::dual_banks)) return check_banks(instruction, target);
  if (applies(Rule::whole_accumulator)) return check_accumulator(instruction, target);
  if (applies(Rule::image)) {
    SlotName culprit{};
    const char* message = check_image(instruction, target, culprit);
    return {message, find_slot(pattern, culprit)};
  }
  return {};
}

}  // namespace wavesmith::core
