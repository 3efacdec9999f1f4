// Which counters of unfinished operations an instruction raises.
#pragma once

#include <string_view>
#include <vector>

#include "codec/instruction.hpp"
#include "isa/target.hpp"

namespace wavesmith::core {

/// Named as in a wait: `vmcnt`, `lgkmcnt`, `loadcnt`. The names are static.
std::vector<std::string_view> counters_of(const Instruction& instruction, const Target& target);

}  // namespace wavesmith::core
