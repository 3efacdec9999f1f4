#include "codec/values.hpp"

#include "codec/image.hpp"

namespace wavesmith::core {
namespace {

constexpr unsigned half_bit = 128;
constexpr unsigned first_off_code = 124;  // every processor's code for "no base" is this or higher

bool has_enable_bits(const Slot& slot) {
  return slot.takes(ValueClass::off) && slot.width == Width::fixed && slot.by[0].length != 0;
}

}  // namespace

unsigned varying_dwords(const Instruction& instruction, const Slot& slot, const Target& target) {
  const std::uint32_t choice = read_pieces(instruction, slot.by);
  switch (slot.width) {
    case Width::fixed: break;
    case Width::plus: return slot.dwords + choice;
    case Width::unless_off: return choice >= first_off_code ? slot.dwords : 1;
    case Width::image_data: return image_data_dwords(instruction, target);
    case Width::image_address: return image_address_dwords(instruction, target);
    case Width::table:
      for (unsigned i = 0; names_of(slot)[i].name.size != 0; ++i) {
        if (i == choice) return names_of(slot)[i].value;
      }
      return invalid_width;
  }
  return slot.dwords;
}

void refine_value(const Instruction& instruction, const Slot& slot, const Target& target, Value& value) {
  if (read_bit(instruction, slot.scalar)) value.code -= first_vgpr_code;
  if (slot.width != Width::fixed) value.dwords = std::uint8_t(varying_dwords(instruction, slot, target));
  if (!is_vector(value.code)) {
    if (slot.takes(ValueClass::off) && value.code == slot.preset) value.dwords = 0;
    return;
  }
  if (has_enable_bits(slot) && read_field(instruction, slot.by[0]) == 0) value.dwords = 0;
  if (slot.is(SlotFlag::halves)) value.half = read_bit(instruction, slot.half) ? Half::high : Half::low;
  if (slot.is(SlotFlag::half_in_field)) value.code &= ~half_bit;
  if (slot.is(SlotFlag::opposite_parity)) value.code |= ~read_field(instruction, slot.by[0]) & 1;
  if (slot.is(SlotFlag::only_agprs) || read_bit(instruction, slot.acc)) value.code += registers_per_file;
}

void write_value(Instruction& instruction, const Slot& slot, Value value) {
  if (slot.is(SlotFlag::echo)) {
    if (value.dwords == 0) write_field(instruction, slot.by[0], 0);
    return;
  }
  const unsigned code = value.code >= first_agpr_code ? value.code - registers_per_file : value.code;
  write_code(instruction, slot, value.dwords == 0 ? slot.preset << slot.scale : code);
  if (slot.is(SlotFlag::intricate)) {
    if (has_enable_bits(slot)) write_pieces(instruction, slot.by, value.dwords == 0 ? 0 : ~0U);
    write_bit(instruction, slot.scalar, !is_vector(code));
    if (is_vector(code)) write_bit(instruction, slot.acc, value.code >= first_agpr_code);
    if (value.half != Half::whole) write_bit(instruction, slot.half, value.half == Half::high);
  }
  if (slot.is(SlotFlag::modifiable)) {
    write_bit(instruction, slot.neg, value.neg);
    write_bit(instruction, slot.abs, value.abs);
    write_bit(instruction, slot.sext, value.sext);
  }
}

Misfit place_value(Instruction& instruction, const Slot& slot, Value value, const InstructionSet& set) {
  const unsigned value_class = value.dwords == 0 ? mask_of(ValueClass::off) : class_of(value.code, set);
  if ((value_class & slot.accepts) == 0) return Misfit::value_class;
  if (value.dwords != slot.dwords && slot.width == Width::fixed && value.dwords != 0) return Misfit::width;
  if (is_vector(value.code)) {
    if (const Misfit misfit = check_vector(slot, value); misfit != Misfit::none) return misfit;
    if (slot.is(SlotFlag::halves) != (value.half != Half::whole)) {
      return value.half == Half::whole ? Misfit::needs_half : Misfit::refuses_half;
    }
    if (slot.is(SlotFlag::opposite_parity) && (read_field(instruction, slot.by[0]) ^ value.code) % 2 == 0)
      return Misfit::parity;
  } else if (value.half != Half::whole) {
    return Misfit::refuses_half;
  } else if (slot.pieces[0].length == 0) {
    if (value.code != slot.bias) return Misfit::other_register;
  } else if (unsigned{value.code} >> slot.scale > low_bits(slot.pieces[0].length) ||
             (value.dwords != 0 && (value.code & low_bits(slot.scale)) != 0)) {
    return Misfit::value_class;  // a field that counts pairs has no place for gfx10's `null`, whose code is odd
  }
  if ((value.neg && slot.neg == nowhere) || (value.abs && slot.abs == nowhere) ||
      (value.sext && slot.sext == nowhere)) {
    return Misfit::modifier;
  }
  if (slot.is(SlotFlag::echo) && value.dwords != 0 &&
      (read_field(instruction, slot.by[0]) == 0 ||
       read_field(instruction, slot.pieces[0]) != value.code % registers_per_file)) {
    return Misfit::other_register;
  }
  write_value(instruction, slot, value);
  return Misfit::none;
}

}  // namespace wavesmith::core
