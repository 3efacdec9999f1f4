// What the files that implement the public instruction share.
#pragma once

#include <new>

#include "api/cpp/target.hpp"
#include "codec/banks.hpp"
#include "codec/values.hpp"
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

/// Whether a slot is an operand of the public interface. A hidden one repeats a modifier.
inline bool is_operand(const core::Slot& slot) { return !slot.is(core::SlotFlag::hidden); }

/// Such a form only lets the text leave `vcc` out; another has the same bits.
bool is_shorthand(const core::Pattern& pattern);

const core::Slot* find_modifier(const core::Instruction& code, std::string_view name);
std::string_view mnemonic_of(unsigned form);
std::string_view encoding_of(unsigned form);
std::string_view type_name(const core::Slot& slot);
std::vector<Trait> traits_of(unsigned form, unsigned second = 0);

/// `value` may also be one of the registers that codec/facts.hpp numbers.
Register to_register(core::Value value, const core::Target& target);
/// The register that an operand is, where that is past v255.
Register in_bank(Register reg, const core::Slot* slot, const InstructionState& state);
/// Throws if the target has no such register, or no operand can name it.
core::Value to_value(const Register& reg, const core::Target& target);

/// A copy that the scanner may read past the end of.
std::string padded(std::string_view text);

}  // namespace wavesmith
