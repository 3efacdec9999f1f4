// The VGPRs past v255. An encoding holds the low eight bits of a register's number, and the wave's mode the bank.
#pragma once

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

/// The bank of one operand, in the low two bits.
Banks bank_of(const Instruction& instruction, const Slot& slot, Banks banks);

/// What the hardware has once the instruction has run.
Banks banks_after(const Instruction& instruction, Banks banks, const Target& target);

}  // namespace wavesmith::core
