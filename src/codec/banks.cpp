#include "codec/banks.hpp"

#include <bit>
#include <optional>

#include "codec/fields.hpp"

namespace wavesmith::core {
namespace {

constexpr unsigned place_in_mode = 12;

std::optional<unsigned> bank_field(unsigned form, SlotName name) {
  using enum SlotName;
  if (has_trait(form, Trait::ignores_banks)) return std::nullopt;
  if (name == src0 || name == address) return 0;
  if (name == src1) return find_slot(pattern_of(form), km) != nullptr ? 2 : 1;
  if (name == data) return has_trait(form, Trait::buffer) ? 3 : 1;
  if (name == data0) return 1;
  if (name == src2 || name == data1) return 2;
  if (name == dst || name == lds_address) return 3;
  return std::nullopt;
}

// MODE has the result's bank first.
std::uint8_t from_mode(std::uint64_t mode) { return std::rotr(std::uint8_t(mode >> place_in_mode), 2); }

}  // namespace

Banks bank_of(const Instruction& instruction, const Slot& slot, Banks banks) {
  const bool in_second = instruction.second != 0 && find_slot(pattern_of(instruction.second), slot.name) == &slot;
  const unsigned form = in_second ? instruction.second : instruction.form;
  const std::optional<unsigned> field = bank_field(form, slot.name);
  if (!field) return {};
  return {std::uint8_t(banks.bits >> 2 * *field & 3), std::uint8_t(banks.unknown >> 2 * *field & 3)};
}

Banks banks_after(const Instruction& instruction, Banks banks, const Target& target) {
  if (!has_trait(instruction.form, Trait::writes_mode) || !has(target, Feature::high_vgprs)) return banks;
  const unsigned operand = load<std::uint16_t>(instruction.bytes.data());
  if (has_trait(instruction.form, Trait::sets_banks)) return {std::uint8_t(operand)};
  const unsigned id = operand % 64, first_bit = operand >> 6 & 31, size = (operand >> 11) + 1;
  if (!has_trait(instruction.form, Trait::register_set) ||
      id != find_name(names_of(NameTable::hardware_registers), "HW_REG_MODE", target)->value)
    return banks;
  const bool constant = instruction.size > pattern_of(instruction.form).size;
  if (constant && has(target, Feature::mode_clobbers_banks)) return {from_mode(read_literal(instruction))};
  const std::uint8_t written = from_mode(((std::uint64_t{1} << size) - 1) << first_bit);
  banks.bits &= ~written;
  if (!constant) return {banks.bits, std::uint8_t(banks.unknown | written)};
  return {std::uint8_t(banks.bits | (from_mode(read_literal(instruction) << first_bit) & written)),
          std::uint8_t(banks.unknown & ~written)};
}

}  // namespace wavesmith::core
