// The report of a check or a run, for people and for scripts.
#pragma once

#include <string>

#include "report/json.hpp"
#include "wavesmith/check.hpp"
#include "wavesmith/run.hpp"

namespace wavesmith::core {

void add_place(Json& json, const CodePlace& place);

/// Fills the members of an open object.
void add_report(Json& json, const CheckReport& report);
void add_report(Json& json, const RunReport& report);

/// Unless `all` is asked for, repeats are grouped so that every kind of finding fits on one screen. It ends with how
/// much was checked.
std::string report_text(const CheckReport& report, bool all, bool colour);
std::string report_text(const RunReport& report, bool colour);

}  // namespace wavesmith::core
