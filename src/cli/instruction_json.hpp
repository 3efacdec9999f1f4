// An instruction in JSON, for `info` and `dis`.
#pragma once

#include "cli/json.hpp"
#include "wavesmith/instruction.hpp"

namespace wavesmith::cli {

/// Adds its text, bytes, parts and facts to the open object.
void add_instruction(Json& json, const Instruction& instruction);

}  // namespace wavesmith::cli
