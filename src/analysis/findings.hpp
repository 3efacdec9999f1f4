// Turns the checks' problems into findings, which name lines or addresses, and drops those that the user allows.
#pragma once

#include "analysis/check.hpp"
#include "assembler/driver.hpp"
#include "object/elf/source_lines.hpp"
#include "program/load.hpp"
#include "wavesmith/check.hpp"

namespace wavesmith::core {

/// Throws if one of the rules does not exist.
void require_rules(std::span<const std::string> rules);

/// Whether the options or a comment silence a problem.
bool is_allowed(const LoadedProgram& loaded, const CheckOptions& options, const Problem& problem);

/// The findings are not counted yet.
CheckReport check_object(const LoadedProgram& loaded, const CheckOptions& options, unsigned threads);

/// Checks each program of an input, and adds all findings to the report, without counting them. Throws if the options
/// allow a rule that does not exist.
InputVisitor checker(const CheckOptions& options, CheckReport& report);

/// Drops the findings that the old report has too. Neither may have been counted yet.
void subtract_baseline(CheckReport& report, const CheckReport& old);

/// Fills in the counts, and drops the findings past the limit.
void count_findings(CheckReport& report, std::uint64_t limit);

void append(CheckReport& report, CheckReport part);

/// Counts the findings, and puts them among the assembler's own messages.
void add_findings(Assembler& as, CheckReport report);

/// `assemble_unit`, and then that.
Unit assemble_checked(const AssemblyInput& input, std::string_view text, const AssembleOptions& options);

/// A binary's line table. A damaged one only costs the findings their source lines.
LineTable lines_for_findings(const LoadedProgram& loaded, const Limits& limits);

/// By its line in a source, or by its address and `lines`.
CodePlace place_of(const LoadedProgram& loaded, Site site, const LineTable& lines);

/// Names the problem's places by their lines, through macros, or by their addresses and `lines`.
Finding finding_of(const LoadedProgram& loaded, const Problem& problem, const LineTable& lines, Severity severity);

/// The place in a source that a problem is best blamed on.
Position position_of(const SourceMap& source, const Problem& problem);

}  // namespace wavesmith::core
