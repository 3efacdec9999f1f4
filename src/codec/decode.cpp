// An instruction is its bytes and the number of its form, so decoding only has to find the form and the length.
// For the word 0x020002ff on gfx900:
//
//   1. Its top nine bits say where the opcode lies, and the opcode leads to a short list of forms: here v_add_f32_e32,
//      and its SDWA and DPP forms.
//   2. A form fits if the bits that it fixes agree. Those of SDWA and DPP include src0, which is 0xff here, so only the
//      first is left.
//   3. Each operand must exist on the target. src1 is v1 and dst is v0, and 0xff in src0 says that a literal follows,
//      which makes the instruction eight bytes long.
//
// For most forms the generator has turned step 3 into a few table look-ups (quick_decode.hpp). decode_slowly goes slot
// by slot instead, takes every form, and is what the short path is tested against.
#include "codec/decode.hpp"

#include <algorithm>

#include "codec/constants.hpp"
#include "codec/controls.hpp"
#include "codec/image.hpp"
#include "codec/quick_decode.hpp"

namespace wavesmith::core {
namespace {

constexpr int refused = -1;

bool scalar_tuple_exists(Value value, const InstructionSet& set) {
  if (set.special[1][value.code] != 0)
    return value.dwords == 2 || set.value_class[value.code] == mask_of(ValueClass::null);
  if (set.special[0][value.code] != 0) return false;
  // LLVM ignores the low bits of a tuple's first register, and knows of 106 SGPRs and 16 trap registers everywhere.
  const bool trap = value.code >= set.first_trap_register;
  if (trap && !std::has_single_bit(value.dwords)) return false;
  const unsigned first = (value.code - (trap ? set.first_trap_register : 0)) & -scalar_alignment(value.dwords);
  return first + value.dwords <= (trap ? 16 : vcc_code);
}

// The size of the literal that the operand asks for, or `refused`.
int check_value(const Instruction& instruction, const Slot& slot, const Target& target, const InstructionSet& set) {
  const Value value = read_value(instruction, slot, target);
  if (value.dwords == 0) return 0;
  const unsigned value_class = class_of(value.code, set) & slot.decodes;
  if (value_class == 0) return refused;
  if (is_vector(value.code))
    return value.dwords != invalid_width && check_vector(slot, value) == Misfit::none ? 0 : refused;
  if ((value_class & literal_classes) != 0) return value.code == literal_code ? 4 : 8;
  if (runs_into_vcc(value) && slot.is(SlotFlag::into_vcc) && has(target, Quirk::loads_into_vcc))
    return set.sgpr_count == vcc_code && (value.code & -4U) + value.dwords <= vcc_code + 2 ? 0 : refused;
  return value.dwords == 1 || (value_class & constant_classes) != 0 || scalar_tuple_exists(value, set) ? 0 : refused;
}

bool addresses_exist(const Instruction& instruction, const Slot& slot, const Target& target) {
  const AddressList list = address_list(instruction, slot, target);
  // Where a list has no length of its own, the entries that it cannot have are zero.
  for (unsigned i = most_address_entries(instruction, target);
       !slot.is(SlotFlag::strict) && address_field(slot, i).length != 0; ++i) {
    if (read_field(instruction, address_field(slot, i)) != 0) return false;
  }
  return list.entries != 0 &&
         read_field(instruction, address_field(slot, list.entries - 1)) + list.last_dwords <= registers_per_file;
}

int check_slot(const Instruction& instruction, const Slot& slot, const Target& target, const InstructionSet& set) {
  if (slot.kind == SlotKind::value) [[likely]]
    return check_value(instruction, slot, target, set);
  if (slot.kind == SlotKind::literal) return 4 * slot.dwords;
  if (slot.kind == SlotKind::addresses) return addresses_exist(instruction, slot, target) ? 0 : refused;
  if (!slot.is(SlotFlag::checked)) return 0;
  const std::int64_t value = read_number(instruction, slot);
  if (slot.kind == SlotKind::choice) return find_value(names_of(slot), value, target) != nullptr ? 0 : refused;
  if (slot.kind == SlotKind::dpp_control) return is_dpp_control(slot, unsigned(value), target) ? 0 : refused;
  return in_range(slot, value) ? 0 : refused;
}

int check_slots(const Instruction& instruction, const Pattern& pattern, const Target& target,
                const InstructionSet& set) {
  int literal = 0;
  for (unsigned i = 0; i < (pattern.checks_modifiers ? pattern.slot_count : pattern.operand_count); ++i) {
    const int wanted = check_slot(instruction, slot_of(pattern, i), target, set);
    if (wanted == 0) continue;
    if (wanted == refused || (literal != 0 && literal != wanted)) return refused;
    literal = wanted;
  }
  return literal;
}

int check_second_half(Instruction& instruction, const Target& target, const InstructionSet& set) {
  for (const std::uint16_t* form = form_lists + set.lists + set.second_halves; *form != 0; ++form) {
    const Pattern& pattern = pattern_of(*form);
    if (!has_bits_of(leading_bits(instruction), form_table[*form], pattern) || !available(pattern, target)) continue;
    instruction.second = *form;
    return check_slots(instruction, pattern, target, set);
  }
  return refused;
}

void clear_past_end(Instruction& instruction) {
  const std::uint8_t* mask = leading_mask(instruction.size);
  for (std::size_t i = 0; i < instruction.bytes.size(); ++i) instruction.bytes[i] &= mask[i];
}

// Writes an operand again from its meaning, which drops what the meaning does not need.
void rewrite_operand(Instruction& result, const Instruction& instruction, const Slot& slot, const Target& target) {
  const InstructionSet& set = instruction_set(target);
  if (slot.kind == SlotKind::addresses) {
    for (unsigned i = address_list(instruction, slot, target).entries; address_field(slot, i).length != 0; ++i) {
      write_field(result, address_field(slot, i), 0);
    }
    if (slot.is(SlotFlag::strict)) {  // it takes no more words than it needs
      const unsigned words = (address_list(instruction, slot, target).entries + 2) / 4;
      write_pieces(result, slot.by, words);
      result.size = std::uint8_t(8 + 4 * words);
    }
  }
  if (slot.kind != SlotKind::value || slot.is(SlotFlag::echo)) return;
  Value value = read_value(instruction, slot, target);
  const unsigned value_class = class_of(value.code, set);
  ConstantOptions options{target};
  if (value.dwords == 0) {
    if (slot.width != Width::fixed) write_field(result, slot.pieces[0], 0);
  } else if ((value_class & literal_classes) != 0) {
    Constant constant{literal_bits(instruction, llvm_type(slot)), llvm_type(slot) == DataType::f64,
                      decoded_spelling(instruction, llvm_type(slot), target)};
    if (llvm_type(slot) == DataType::f16 || llvm_type(slot) == DataType::bf16) constant.bits &= 0xffff;
    if (literal_size(result) != 0 || place_constant(result, slot, constant, value, set, options) != Misfit::none) {
      place_literal(result, read_literal(instruction), literal_size(instruction));
    }
  } else if (value_class == mask_of(ValueClass::constant)) {
    // LLVM reads a real constant in a 16-bit integer operand as its half-precision bits.
    if (llvm_type(slot) == DataType::b16 && value.code >= first_real_code && has(target, Quirk::hex_inline_halves)) {
      write_field(result, slot.pieces[0], literal_code);
      if (slot.takes(ValueClass::literal)) place_literal(result, inline_bits(value.code, DataType::f16), 4);
    }
  } else if (value_class == mask_of(ValueClass::sgpr) && set.special[1][value.code] == 0 && value.dwords > 1) {
    value.code &= -scalar_alignment(value.dwords);
    write_value(result, slot, value);
  }
}

}  // namespace

bool decode(Bytes code, const Target& target, Instruction& instruction) {
  const InstructionSet& set = instruction_set(target);
  if (decode_quickly(code, set, instruction)) return true;
  if (code.size() < sizeof(Bits128)) return decode_slowly(code, target, instruction);
  const auto bits = load<Bits128>(code.data());
  for (const std::uint16_t* form = candidates(std::uint32_t(bits[0]), set); *form != 0; ++form) {
    const Pattern& pattern = pattern_of(*form);
    if (!has_bits_of(bits, form_table[*form], pattern)) continue;
    if (take_form(code.data(), *form, quick_patterns[pattern.quick], instruction)) return true;
    break;
  }
  return decode_slowly(code, target, instruction);
}

bool decode_slowly(Bytes code, const Target& target, Instruction& instruction) {
  instruction = {};
  if (code.size() >= max_instruction_size) [[likely]] {
    std::memcpy(instruction.bytes.data(), code.data(), max_instruction_size);
  } else {
    std::copy(code.begin(), code.end(), instruction.bytes.begin());
  }
  const InstructionSet& set = instruction_set(target);
  const Bits128 bits = leading_bits(instruction);
  for (const std::uint16_t* form = candidates(std::uint32_t(bits[0]), set); *form != 0; ++form) {
    const Pattern& pattern = pattern_of(*form);
    if (!has_bits_of(bits, form_table[*form], pattern) || !available(pattern, target)) continue;
    instruction.form = *form;
    int literal = check_slots(instruction, pattern, target, set);
    if (pattern.pairing == Pairing::first && literal != refused) {
      const int second = check_second_half(instruction, target, set);
      literal = second == refused ? refused : std::max(literal, second);
    }
    if (literal == refused || std::size_t(pattern.size + literal) > code.size()) continue;
    instruction.size = std::uint8_t(pattern.size + literal);
    clear_past_end(instruction);
    return true;
  }
  instruction = {};
  if (!target.true16) return false;
  // The other spelling reads some bits that this one wants clear.
  Target other = target;
  other.true16 = false;
  return decode_slowly(code, other, instruction);
}

std::size_t refused_size(Bytes code, const Target& target) {
  Instruction instruction;
  std::copy_n(code.begin(), std::min<std::size_t>(code.size(), max_instruction_size), instruction.bytes.begin());
  const Bits128 bits = leading_bits(instruction);
  const InstructionSet& set = instruction_set(target);
  const Extent* extent = extent_table + first_extents[&set - instruction_sets];
  while ((bits[0] & extent->mask) != extent->bits) ++extent;
  // A known opcode may ask for more: a literal that always follows, or a second instruction that is part of it.
  std::size_t size = extent->size;
  for (const std::uint16_t* form = candidates(std::uint32_t(bits[0]), set); *form != 0; ++form) {
    const Pattern& pattern = pattern_of(*form);
    if (!has_bits_of(bits, form_table[*form], pattern)) continue;
    std::size_t literal = 0;
    for (unsigned i = 0; i < pattern.operand_count; ++i) {
      if (slot_of(pattern, i).kind == SlotKind::literal) literal = std::size_t{4} * slot_of(pattern, i).dwords;
    }
    size = std::max(size, pattern.size + literal);
  }
  return std::min(size, code.size() / 4 * 4);
}

bool is_doubtful(const Instruction& instruction, const Target& target) {
  return has_trait(instruction.form, Trait::exec_in_result) && instruction.bytes[0] != exec_code &&
         has(target, Quirk::doubtful_cmpx);
}

std::optional<bool> has_filled_fields(const Instruction& instruction) {
  const Pattern& pattern = pattern_of(instruction.form);
  const std::uint64_t spare = (leading_bits(instruction)[0] ^ form_table[instruction.form].bits[0]) & ~pattern.used[0];
  const bool is_some_dialects = spare == 0 || spare == std::uint64_t{pattern.fill} << 32;
  return pattern.fill != 0 && is_some_dialects ? std::optional(spare != 0) : std::nullopt;
}

Instruction refilled(Instruction instruction, const Target& target) {
  if (has_filled_fields(instruction) == !has(target, Quirk::fill_unused_sources))
    store(&instruction.bytes[4], load<std::uint32_t>(&instruction.bytes[4]) ^ pattern_of(instruction.form).fill);
  return instruction;
}

Instruction canonical(const Instruction& instruction, const Target& target) {
  Instruction result = instruction;
  result.size = pattern_of(instruction.form).size;
  Bits128 bits{};
  for (const unsigned form : {instruction.form, instruction.second}) {
    for (unsigned i = 0; form != 0 && i < bits.size(); ++i) {
      const std::uint64_t used = pattern_of(form).used[i];
      bits[i] |= (leading_bits(instruction)[i] & used) | (form_table[form].bits[i] & ~used);
    }
  }
  store(result.bytes.data(), bits);
  clear_past_end(result);
  for (const unsigned form : {instruction.form, instruction.second}) {
    for (unsigned i = 0; form != 0 && i < pattern_of(form).operand_count; ++i) {
      if (slot_of(pattern_of(form), i).kind == SlotKind::literal)
        place_literal(result, read_literal(instruction), literal_size(instruction));
    }
  }
  for (const unsigned form : {instruction.form, instruction.second}) {
    for (unsigned i = 0; form != 0 && i < pattern_of(form).operand_count; ++i) {
      rewrite_operand(result, instruction, slot_of(pattern_of(form), i), target);
    }
  }
  fill_unused_fields(result, pattern_of(instruction.form), target);
  return result;
}

}  // namespace wavesmith::core
