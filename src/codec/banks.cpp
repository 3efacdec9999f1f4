#include "codec/banks.hpp"

#include <bit>

#include "codec/facts.hpp"

namespace wavesmith::core {
namespace {

constexpr unsigned place_in_mode = 12;

// MODE has the result's bank first.
std::uint8_t from_mode(std::uint64_t mode) { return std::rotr(std::uint8_t(mode >> place_in_mode), 2); }

}  // namespace

BankField bank_field(const Instruction& instruction, const Slot& slot) {
  using enum SlotName;
  const SlotName name = slot.name;
  const bool in_second = instruction.second != 0 && find_slot(pattern_of(instruction.second), name) == &slot;
  const unsigned form = in_second ? instruction.second : instruction.form;
  if (has_trait(form, Trait::ignores_banks)) return BankField::none;
  if (name == src0 || name == address) return BankField::src0;
  if (name == src1) return find_slot(pattern_of(form), km) != nullptr ? BankField::src2 : BankField::src1;
  if (name == data) return has_trait(form, Trait::buffer) ? BankField::result : BankField::src1;
  if (name == data0) return BankField::src1;
  if (name == src2 || name == data1) return BankField::src2;
  return name == dst || name == lds_address ? BankField::result : BankField::none;
}

BankUpdate bank_update(const Instruction& instruction, const Target& target) {
  if (!has_trait(instruction.form, Trait::writes_mode) || !has(target, Feature::high_vgprs)) return {};
  if (has_trait(instruction.form, Trait::sets_banks)) return {0xff, {std::uint8_t(immediate_of(instruction))}};
  const HardwareField field = hardware_field(instruction);
  if (!has_trait(instruction.form, Trait::register_set) || !field.is_in("HW_REG_MODE", target)) return {};
  const bool constant = literal_size(instruction) != 0;
  if (constant && has(target, Feature::mode_clobbers_banks)) return {0xff, {from_mode(read_literal(instruction))}};
  const std::uint8_t written = from_mode(((std::uint64_t{1} << field.bits) - 1) << field.first_bit);
  if (!constant) return {written, {0, written}};
  return {written, {std::uint8_t(from_mode(read_literal(instruction) << field.first_bit) & written)}};
}

}  // namespace wavesmith::core
