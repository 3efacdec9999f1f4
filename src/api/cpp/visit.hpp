// Turns the public kinds of input into programs, for `check`, `analyze` and `run`.
#pragma once

#include "api/cpp/assemble.hpp"
#include "program/load.hpp"
#include "wavesmith/check.hpp"

namespace wavesmith {

void visit_object(const CodeObject& object, const CheckOptions& options, const core::ProgramVisitor& visit);

enum class Purpose : std::uint8_t { analyzing, checking, running };

/// Visits a source, or each chosen object of a binary. Returns the assembler's messages, and adds what it read to
/// `files`. It is an error if several objects are chosen for running.
std::vector<Diagnostic> visit_input(const AssemblyInput& input, const CheckOptions& options,
                                    const core::InputVisitor& take, std::vector<std::string>& files, Purpose purpose);

bool has_error(std::span<const Diagnostic> diagnostics);
/// Throws if a baseline's diagnostics have one.
void require_baseline(std::span<const Diagnostic> diagnostics);

}  // namespace wavesmith
