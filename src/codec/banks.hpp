// The VGPRs past v255. An encoding holds the low eight bits of a register's number, and the wave's mode the bank.
#pragma once

#include <bit>

#include "codec/instruction.hpp"
#include "isa/slot.hpp"
#include "isa/target.hpp"

namespace wavesmith::core {

/// Two bits each for src0, src1, src2 and the result, as `s_set_vgpr_msb` has them.
struct Banks {
  std::uint8_t bits = 0;
  std::uint8_t unknown = 0;  // a mask; those bits are 0

  [[nodiscard]] bool any() const { return (bits | unknown) != 0; }
  bool operator==(const Banks&) const = default;
};

/// Which two of those bits extend an operand.
enum class BankField : std::uint8_t { src0, src1, src2, result, none };

inline BankField bank_field(const Slot& slot) {
  return BankField(std::countr_zero((slot.flags >> unsigned(SlotFlag::bank0)) | mask_of(BankField::none)));
}

/// The bank of one operand, in the low two bits.
inline Banks bank_of(BankField field, Banks banks) {
  const unsigned shift = 2 * unsigned(field);
  return {std::uint8_t(banks.bits >> shift & 3), std::uint8_t(banks.unknown >> shift & 3)};
}
inline Banks bank_of(const Slot& slot, Banks banks) { return bank_of(bank_field(slot), banks); }

/// What one instruction, or a run of them, does to the banks.
struct BankUpdate {
  std::uint8_t written = 0;  // a mask
  Banks value;               // of those bits

  [[nodiscard]] Banks applied_to(Banks banks) const {
    return {std::uint8_t((banks.bits & ~written) | value.bits),
            std::uint8_t((banks.unknown & ~written) | value.unknown)};
  }
  [[nodiscard]] BankUpdate then(BankUpdate later) const {
    return {std::uint8_t(written | later.written), later.applied_to(value)};
  }
};

BankUpdate bank_update(const Instruction& instruction, const Target& target);

/// What the hardware has once the instruction has run.
inline Banks banks_after(const Instruction& instruction, Banks banks, const Target& target) {
  return bank_update(instruction, target).applied_to(banks);
}

}  // namespace wavesmith::core
