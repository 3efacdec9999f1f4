// The operands that are registers or constants, and how they lie in a slot.
#pragma once

#include "codec/fields.hpp"

namespace wavesmith::core {

enum class Half : std::uint8_t { whole, low, high };

struct Value {
  std::uint16_t code = 0;   // in slot.hpp's numbering
  std::uint8_t dwords = 0;  // 0 is `off`
  Half half = Half::whole;
  bool neg = false, abs = false, sext = false;
};

inline constexpr unsigned registers_per_file = 256;
inline constexpr unsigned invalid_width = 255;

inline bool is_vector(unsigned code) { return code >= first_vgpr_code; }

/// One bit of ValueClass, or none for a reserved code.
inline unsigned class_of(unsigned code, const InstructionSet& set) {
  if (!is_vector(code)) return set.value_class[code];
  return code < first_agpr_code ? mask_of(ValueClass::vgpr) : mask_of(ValueClass::agpr);
}

inline constexpr unsigned literal_classes = mask_of(ValueClass::literal, ValueClass::literal64);
inline constexpr unsigned constant_classes = literal_classes | mask_of(ValueClass::constant);
inline constexpr unsigned scalar_register_classes =
    mask_of(ValueClass::sgpr, ValueClass::m0, ValueClass::exec, ValueClass::exec_hi, ValueClass::status);

/// A tuple of SGPRs starts at a multiple of this.
inline unsigned scalar_alignment(unsigned dwords) { return dwords > 2 ? 4 : dwords; }

/// Whether a tuple starts among the SGPRs and ends in VCC, which follows them.
inline bool runs_into_vcc(Value value) {
  return value.dwords > 2 && value.code < vcc_code && (value.code & -4U) + value.dwords > vcc_code;
}

/// The size that the instruction's other fields give an operand, or `invalid_width`.
unsigned varying_dwords(const Instruction& instruction, const Slot& slot, const Target& target);

/// Does what `read_value` leaves out for all but the common slots.
void refine_value(const Instruction& instruction, const Slot& slot, const Target& target, Value& value);

inline Value read_value(const Instruction& instruction, const Slot& slot, const Target& target) {
  Value value{std::uint16_t(read_code(instruction, slot)), slot.dwords};
  if (slot.is(SlotFlag::intricate)) refine_value(instruction, slot, target, value);
  if (slot.is(SlotFlag::modifiable)) {
    value.neg = read_bit(instruction, slot.neg);
    value.abs = read_bit(instruction, slot.abs);
    value.sext = read_bit(instruction, slot.sext);
  }
  return value;
}

/// Why a value cannot stand in a slot.
enum class Misfit : std::uint8_t {
  none,
  value_class,
  width,
  beyond_file,
  odd_vgpr,
  high_vgpr,
  needs_half,
  refuses_half,
  modifier,
  other_register,  // the slot is always one register, such as vcc
  parity,
  mixed_files,  // AGPRs and VGPRs where one bit chooses for both
  too_large,    // a constant
  real_number,
  second_literal,
  literal32_only,
  zero_extended,   // a 32-bit literal would give a 64-bit operand another value
  sign_extended,   // likewise
  low_half_lost,   // of a double
  small_float,     // a real number for fp8 and the like
  needs_literal,   // the inline constant that seems to fit gives the operand another value
  no_such_inline,  // in `inline()`
  not_absolute,
  double_minus,
};

/// Writes a value that fits.
void write_value(Instruction& instruction, const Slot& slot, Value value);

/// Checks all but a width that other fields decide, and writes the value if it fits.
Misfit place_value(Instruction& instruction, const Slot& slot, Value value, const InstructionSet& set);

inline Misfit check_vector(const Slot& slot, Value value) {
  const unsigned index = value.code % registers_per_file;
  if (index + value.dwords > registers_per_file && !slot.is(SlotFlag::overruns)) return Misfit::beyond_file;
  if (index % 2 != 0 && (slot.is(SlotFlag::aligned) || (value.dwords > 1 && slot.is(SlotFlag::aligned_tuple))))
    return Misfit::odd_vgpr;
  return index >= registers_per_file / 2 && slot.is(SlotFlag::low_vgprs) ? Misfit::high_vgpr : Misfit::none;
}

}  // namespace wavesmith::core
