// Making and changing instructions from operands that are data, where the matcher has text.
//
// It can't just print them for the matcher, since how a number is spelled depends on the form: 0x111 is `row_shr:1`
// only in a DPP control. So operands are written straight into the bits of each form in turn, and the result counts
// only if the matcher makes the same bytes of its text. The rules thus have one home, and a refusal is explained as the
// assembler explains it, in an Error.
#pragma once

#include <string_view>
#include <vector>

#include "codec/instruction.hpp"
#include "isa/target.hpp"
#include "wavesmith/instruction.hpp"

namespace wavesmith::core {

/// In the first form that fits. A dual-issue pair has `::` between its mnemonics.
Instruction build_instruction(const Target& target, std::string_view mnemonic,
                              const std::vector<wavesmith::Operand>& operands, const std::vector<Modifier>& modifiers);

/// In the old form and with its spare bits if that fits, and otherwise in another.
Instruction rebuild(const Instruction& old, const Target& target, const std::vector<wavesmith::Operand>& operands,
                    const std::vector<Modifier>& modifiers);

/// op_sel may repeat which half an operand is. This takes that out of `code`'s modifiers, so that operands decide.
void leave_halves_to_operands(const Instruction& code, const Target& target, std::vector<Modifier>& modifiers);

/// With only a modifier's field changed, or as it was if the form can't hold that.
Instruction with_modifier_bits(const Instruction& code, const Target& target, const Modifier& modifier);

/// As decoding would give it, whichever spelling the text had.
Instruction as_decoded(const Instruction& code, const Target& target);

}  // namespace wavesmith::core
