// Follows the scalar arithmetic by which code makes an address from the program counter.
//
//   0x100  s_getpc_b64 s[0:1]          s0 = 0x104
//   0x104  s_add_i32 s2, 0x7c, 4       s2 = 0x80
//   0x10c  s_add_u32 s0, s0, s2        s0 = 0x184
//   0x110  s_addc_u32 s1, s1, 0
//   0x114  s_setpc_b64 s[0:1]
//
// ScalarValues propagates constants along one path, which gives the CFG builder the target of that jump as it decodes.
// Which literals an address is made of, on all paths, is the dearer question that pc_flow.hpp answers.
#pragma once

#include <array>
#include <bitset>

#include "codec/facts.hpp"
#include "program/program.hpp"

namespace wavesmith::core {

/// What is known of an operand. All zeros is nothing.
struct ScalarValue {
  std::uint32_t low;  // sections are small enough for this word to decide; an address is an offset in the section
  bool known;
  bool from_pc;   // even if a relocation or a load hides its value
  bool foreseen;  // it is known only if linking changes no symbol's definition
};

/// An instruction in its section.
struct PlacedInstruction {
  const Instruction& code;
  std::uint64_t offset;
  const RelocatedField* relocated = nullptr;  // its literal, if a linker has yet to fill that
};

class ScalarValues {
 public:
  /// Nothing is known at first.
  explicit ScalarValues(const Target& target) : target_(target) {}

  [[nodiscard]] ScalarValue operand(const PlacedInstruction& instruction, SlotName name) const;
  [[nodiscard]] ScalarValue held(unsigned code) const {
    return code < held_.size() && held_[code] ? registers_[code] : ScalarValue{};
  }
  /// Where an indirect jump or call goes.
  [[nodiscard]] ScalarValue destination(const PlacedInstruction& jump) const;
  void execute(const PlacedInstruction& instruction, const Accesses& accesses);

 private:
  [[nodiscard]] ScalarValue result_of(const PlacedInstruction& instruction) const;

  const Target& target_;
  std::bitset<first_constant_code> held_;
  std::array<ScalarValue, first_constant_code> registers_;  // only those that are held are initialized
};

inline bool reads_pc(const Instruction& instruction) {
  return has_trait(instruction.form, Trait::gets_pc) || has_trait(instruction.form, Trait::adds_to_pc);
}

}  // namespace wavesmith::core
