// The types of a signature: `u32`, `f16x2`, `fp8x16`, `f32|f16`, `mask`.
#pragma once

#include "description.hpp"
#include "isa/slot.hpp"

namespace isagen {

struct Type {
  wavesmith::core::Element element{};
  unsigned element_bits = 0;
  unsigned count = 1;
  bool mask = false;   // one bit for each lane
  bool mixed = false;  // an f32 unless op_sel_hi chooses the element

  [[nodiscard]] unsigned bits() const { return element_bits * count; }
  /// Of 16 bits or more. The ALU only converts or multiplies the smaller ones, and has no modifiers or modes for them.
  [[nodiscard]] bool floating() const { return element >= wavesmith::core::Element::f && element_bits >= 16; }
};

Type parse_type(const Line& line, const std::string& word, bool wave32);

/// An operand's type, with what its tags say about its constants. The caller fills in the name.
wavesmith::core::OperandType describe_type(const Scope& scope, const std::string& operand, const Type& type);

}  // namespace isagen
