// What a run shows of its inside: a trace, registers and a profile.
#pragma once

#include <string>

#include "report/json.hpp"
#include "wavesmith/run.hpp"

namespace wavesmith::core {

/// Adds the members that are not empty.
void add_views(Json& json, const RunReport& report);

std::string views_text(const RunReport& report);

}  // namespace wavesmith::core
