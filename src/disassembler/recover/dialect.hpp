// Which version of LLVM a recovered source should follow.
#pragma once

#include "disassembler/recover/recover.hpp"

namespace wavesmith::core {

/// Gives the object's target the version that fills unused fields as most of its code does, so that the source need say
/// nothing about them. If the code does not tell, the version stays.
void adopt_dialect_of_code(RecoveredObject& object);

}  // namespace wavesmith::core
