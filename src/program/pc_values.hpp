// Follows the scalar arithmetic by which code makes an address from the program counter.
//
//   0x100  s_getpc_b64 s[0:1]          s0 = 0x104
//   0x104  s_add_i32 s2, 0x7c, 4       s2 = 0x80, which is the literal at 0x108 plus 4
//   0x10c  s_add_u32 s0, s0, s2        s0 = 0x184
//   0x110  s_addc_u32 s1, s1, 0
//   0x114  s_setpc_b64 s[0:1]
//
// ScalarValues propagates constants along one path, and keeps two things about each SGPR: its value, which gives the
// CFG builder the target of that jump, and the literal that it came from, which source recovery must make symbolic.
#pragma once

#include <array>
#include <bitset>
#include <optional>
#include <vector>

#include "codec/facts.hpp"
#include "program/program.hpp"

namespace wavesmith::core {

/// A constant of one instruction, and what has been done to it since. All zeros is the inline constant 0.
struct ConstantOrigin {
  std::int64_t value;
  std::uint64_t field;  // the offset of its literal
  std::int64_t extra;   // added since
  std::uint8_t size;    // of the literal; 0 for an inline constant
  bool negated;         // since, by taking its magnitude
};

/// What is known of an operand. All zeros is nothing.
struct ScalarValue {
  std::uint32_t low;  // sections are small enough for this word to decide; an address is an offset in the section
  bool known;
  bool from_pc;   // even if a relocation or a load hides its value
  bool foreseen;  // it is known only if linking changes no symbol's definition
  bool has_origin;
  ConstantOrigin origin;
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

/// A literal that holds a distance from the program counter, or half of one.
struct Distance {
  std::uint64_t field = 0;
  RelocationType bits = RelocationType::rel32_lo;  // or rel32_hi, or rel64
  std::uint64_t base = 0;
  std::int64_t value = 0;  // the whole distance
  bool negated = false;    // the literal is subtracted
  std::int64_t extra = 0;  // what the code adds to the literal first
};

/// Appends the literals that are added to what an instruction that `reads_pc` gets, on the straight path after it.
/// Returns whether every use that was seen is understood.
bool find_distances(Bytes section, const PlacedInstruction& start, const Target& target,
                    std::vector<Distance>& distances);

}  // namespace wavesmith::core
