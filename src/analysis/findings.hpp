// Turns the checks' problems into findings, which name lines or addresses, and drops those that the user allows.
#pragma once

#include "analysis/check.hpp"
#include "assembler/driver.hpp"
#include "program/load.hpp"
#include "wavesmith/check.hpp"

namespace wavesmith::core {

/// Checks each program that it visits, and adds to the report. Throws if the options allow a rule that does not exist.
ProgramVisitor checker(const CheckOptions& options, CheckReport& report);

/// `assemble_unit`, with the findings among the assembler's own messages.
Unit assemble_checked(const AssemblyInput& input, std::string_view text, const AssembleOptions& options);

/// The place in a source that a problem is best blamed on.
Position position_of(const SourceMap& source, const Problem& problem);

}  // namespace wavesmith::core
