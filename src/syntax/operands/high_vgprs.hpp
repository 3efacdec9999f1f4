// Comments that say which register an operand really is: `v1 /*v257*/`, or `v1 /*?*/` where its bank is not known.
#pragma once

#include "codec/banks.hpp"

namespace wavesmith::core {

/// Adds them to the printed text of an instruction or of one operand's `slot`, and returns its new end.
/// The result fits in `max_instruction_text`.
char* name_high_vgprs(char* text, char* end, const Instruction& instruction, Banks banks, const Target& target,
                      const Slot* only = nullptr);

}  // namespace wavesmith::core
