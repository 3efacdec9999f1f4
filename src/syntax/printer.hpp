// Printing one operand or modifier, for those who take an instruction apart.
#pragma once

#include "syntax/operands/symbolic.hpp"

namespace wavesmith::core {

struct Printer : Printing {
  const InstructionSet& set;
  std::string_view symbolic;
};

/// An operand, or a modifier's value.
char* put_slot(char* out, const Slot& slot, const Printer& printer);

/// A modifier with its name.
char* put_modifier(char* out, const Slot& slot, const Printer& printer);

inline bool is_printed(const Instruction& instruction, const Slot& modifier) {
  if (modifier.is(SlotFlag::as_written) && instruction.spelling != LiteralSpelling::decoded && instruction.shown == 0)
    return false;
  return (modifier.flags & mask_of(SlotFlag::always, SlotFlag::required)) != 0 ||
         read_number(instruction, modifier) != modifier.preset ||
         (instruction.shown != 0 && instruction.shown_slot == modifier.name);
}

}  // namespace wavesmith::core
