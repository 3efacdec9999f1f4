// A check's report, for people and for scripts.
#pragma once

#include <string>

#include "report/json.hpp"
#include "wavesmith/check.hpp"

namespace wavesmith::core {

/// Fills the members of an open object.
void add_report(Json& json, const CheckReport& report);

/// Unless `all` is asked for, repeats are grouped so that every kind of finding fits on one screen. It ends with how
/// much was checked.
std::string report_text(const CheckReport& report, bool all, bool colour);

}  // namespace wavesmith::core
