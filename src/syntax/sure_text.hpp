// Which instructions need no parsing to know that their text gives back their bytes.
//
// A text loses something only for a few reasons: a bit that no slot explains, an operand that the decoder takes and the
// assembler does not, a constant that has a shorter encoding, or a broken rule. The usual operands and modifiers can be
// cleared of all those by their classes. tests/syntax holds this against the parser, for every form.
#pragma once

#include "codec/instruction.hpp"
#include "isa/target.hpp"

namespace wavesmith::core {

/// For a decoded instruction and `print_instruction`. False says nothing.
bool has_sure_text(const Instruction& instruction, const Target& target);

}  // namespace wavesmith::core
