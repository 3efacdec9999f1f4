#include "codec/banks.hpp"

#include <bit>

#include "codec/facts.hpp"

namespace wavesmith::core {

BankUpdate bank_update(const Instruction& instruction, const Target& target) {
  if (!has_trait(instruction.form, Trait::writes_mode) || !has(target, Feature::high_vgprs)) return {};
  if (has_trait(instruction.form, Trait::sets_banks)) return {0xff, {std::uint8_t(immediate_of(instruction))}};
  const HardwareField field = hardware_field(instruction);
  if (!has_trait(instruction.form, Trait::register_set) || !field.is_in("HW_REG_MODE", target)) return {};
  const unsigned place = find_name(names_of(NameTable::mode_fields), "vgpr_banks", target)->value;
  // MODE has the result's bank first.
  const auto from_mode = [place](std::uint64_t mode) { return std::rotr(std::uint8_t(mode >> place), 2); };
  const bool constant = literal_size(instruction) != 0;
  if (constant && has(target, Feature::mode_clobbers_banks)) return {0xff, {from_mode(read_literal(instruction))}};
  const std::uint8_t written = from_mode(((std::uint64_t{1} << field.bits) - 1) << field.first_bit);
  if (!constant) return {written, {0, written}};
  return {written, {std::uint8_t(from_mode(read_literal(instruction) << field.first_bit) & written)}};
}

}  // namespace wavesmith::core
