// What `analyze --baseline` has found, as a table.
#pragma once

#include <span>
#include <string>

#include "wavesmith/check.hpp"

namespace wavesmith::core {

std::string changes_text(std::span<const KernelChange> changes);

}  // namespace wavesmith::core
