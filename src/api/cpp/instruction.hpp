// What the files that implement the public instruction share.
#pragma once

#include <new>

#include "api/cpp/target.hpp"
#include "codec/banks.hpp"
#include "codec/values.hpp"
#include "syntax/forms.hpp"
#include "syntax/operands/registers.hpp"
#include "wavesmith/instruction.hpp"

namespace wavesmith {

struct InstructionState {
  core::Instruction code;  // without a form, its bytes are data
  core::Target target;     // as the caller gave it
  std::uint64_t address;
  core::Banks banks{};  // which only a listing knows
};

struct InstructionAccess {
  static_assert(sizeof(InstructionState) <= sizeof(Instruction::state_));

  static Instruction blank() {
    Instruction instruction;
    return instruction;
  }
  static InstructionState& state(Instruction& instruction) {
    return *std::launder(reinterpret_cast<InstructionState*>(instruction.state_.data()));
  }
  static Instruction make(const InstructionState& contents) {
    Instruction instruction{};
    state(instruction) = contents;
    return instruction;
  }
};

inline InstructionState& state_of(Instruction& instruction) { return InstructionAccess::state(instruction); }
inline const InstructionState& state_of(const Instruction& instruction) {
  return InstructionAccess::state(const_cast<Instruction&>(instruction));
}

using core::encoding_of;
using core::mnemonic_of;

std::vector<Trait> traits_of(unsigned form, unsigned second = 0);

/// The register that an operand is, where that is past v255.
Register in_bank(Register reg, const core::Slot* slot, const InstructionState& state);

}  // namespace wavesmith
