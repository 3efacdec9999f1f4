// Registers by name, which means the same on every processor, and their codes in an operand, which do not.
#pragma once

#include "codec/values.hpp"
#include "wavesmith/instruction.hpp"

namespace wavesmith::core {

/// `value` may also be one of the registers that codec/facts.hpp numbers.
Register to_register(Value value, const Target& target);
/// Throws if the target has no such register, or no operand can name it.
Value to_value(const Register& reg, const Target& target);

}  // namespace wavesmith::core
