// One line as one instruction. A plain line needs only the matcher; one with expressions or labels is assembled.
#pragma once

#include <string_view>

#include "codec/instruction.hpp"
#include "isa/target.hpp"

namespace wavesmith::core {

bool is_one_instruction(std::string_view line, const Target& target);

/// Throws the first message, even if that is a warning.
Instruction assemble_line(std::string_view line, const Target& target);

}  // namespace wavesmith::core
