// Constants. The hardware has codes for the commonest; any other is a literal, which follows the instruction.
// Which bits a number stands for depends on the operand's type.
//
// LLVM's conversion does not always give the operand the number: `~0xff` in a 64-bit mask becomes a 32-bit literal,
// which the hardware extends with zeros. So an exact conversion first works out the bits that the operand must read,
// and keeps LLVM's encoding if that supplies them, as it does for what compilers write. Otherwise it takes an inline
// constant or a literal that does, or refuses. docs/constants.md has the rules.
#pragma once

#include <optional>

#include "codec/values.hpp"

namespace wavesmith::core {

inline constexpr unsigned zero_code = 128;
inline constexpr unsigned first_negative_code = 193;
inline constexpr unsigned first_real_code = 240;

struct Constant {
  std::uint64_t bits = 0;  // of an integer, or of a double
  bool real = false;
  LiteralSpelling spelling = LiteralSpelling::plain;
};

inline bool is_wide(DataType type) { return type == DataType::b64 || type == DataType::f64; }
inline bool is_short(DataType type) { return type == DataType::b16 || type == DataType::f16 || type == DataType::bf16; }

inline bool is_inline_integer(std::int64_t number) { return number >= -16 && number <= 64; }

/// The integer that a code below `first_real_code` stands for.
inline int inline_integer(unsigned code) {
  return code < first_negative_code ? int(code - zero_code) : int(first_negative_code - 1) - int(code);
}

/// The bits that an inline constant gives an operand of a type.
std::uint64_t inline_bits(unsigned code, DataType type);

/// The code of the inline constant that gives an operand these bits, or 0.
unsigned inline_code(std::uint64_t bits, DataType type, const InstructionSet& set);

/// The bits that the instruction's literal gives an operand of a type.
std::uint64_t literal_bits(const Instruction& instruction, DataType type);

/// How LLVM spells a literal that it has decoded: with `lit` where it would otherwise assemble to something shorter.
LiteralSpelling decoded_spelling(const Instruction& instruction, DataType type, const Target& target);

struct ConstantOptions {
  const Target& target;  // whose dialect decides. An exact conversion needs the instruction's modifiers in place
  bool inexact = false;  // a result: a double lost its low half

  [[nodiscard]] bool has(Quirk quirk) const { return core::has(target, quirk); }
};

/// Encodes a constant in a slot of kind `value` or `literal`. `modifiers` carries neg, abs and sext; where the slot
/// has no bits for the first two, they change the number itself.
Misfit place_constant(Instruction& instruction, const Slot& slot, Constant constant, Value modifiers,
                      const InstructionSet& set, ConstantOptions& options);

/// Whether an exact conversion of the number that names this inline constant gives the constant back.
bool inline_means_its_name(const Instruction& instruction, const Slot& slot, unsigned code, const Target& target);

/// The real number that names a code from `first_real_code` on.
double inline_real(unsigned code, DataType type);

/// Appends a literal, unless the instruction has the same one already.
Misfit place_literal(Instruction& instruction, std::uint64_t literal, unsigned size);

}  // namespace wavesmith::core
