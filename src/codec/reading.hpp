// How an operand of a whole instruction reads a constant. Its type says most of that, but modifiers may choose the
// half of the dword that it reads, and even its type: see docs/constants.md.
#pragma once

#include "codec/values.hpp"

namespace wavesmith::core {

struct Reading {
  DataType type{};
  InlineWord inline_word{};
  bool is_signed = false;    // so that 64 bits get the sign of a 32-bit literal
  bool small_float = false;  // fp8 and the like, for which there are no real constants
  bool has_op_sel = false;
  bool high_only = false;  // nothing reads the low half of the dword
  bool low_only = false;   // ... or the high half
};

/// The instruction must have its modifiers already.
Reading reading_of(const Instruction& instruction, const Slot& slot);

/// The dword that an inline constant supplies, or both for an operand of 64 bits.
std::uint64_t supplied_inline(unsigned code, const Reading& reading);

/// The same for a literal of `size` bytes.
std::uint64_t supplied_literal(std::uint64_t literal, unsigned size, const Reading& reading);

}  // namespace wavesmith::core
