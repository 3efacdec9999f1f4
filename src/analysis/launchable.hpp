// Refuses a linked code object that can't be launched, and finds the source line to blame.
#pragma once

#include <span>

#include "assembler/driver.hpp"

namespace wavesmith::core {

/// Fails the result, and drops its bytes, if what was linked from the parts can't be launched.
void require_launchable(std::span<AssemblyPart> parts, const AssembleOptions& options, Assembly& result);

}  // namespace wavesmith::core
