// The rules that concern several operands at once. A pattern names those that it must meet.
#pragma once

#include "codec/values.hpp"

namespace wavesmith::core {

struct Violation {
  const char* message = nullptr;  // null if every rule is met
  const Slot* slot = nullptr;     // the operand to blame
  bool in_second_half = false;
};

inline constexpr std::uint32_t bus_rules = mask_of(Rule::constant_bus, Rule::narrow_bus, Rule::lane_select_bus);

/// `rules` are the pattern's, less any that the caller knows to be met.
Violation check_rules(const Instruction& instruction, std::uint32_t rules, const Target& target);

}  // namespace wavesmith::core
