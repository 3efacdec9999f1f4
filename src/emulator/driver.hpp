// From a caller's arguments and options to a launch, and from its problems to findings.
#pragma once

#include <optional>
#include <span>

#include "program/load.hpp"
#include "wavesmith/run.hpp"

namespace wavesmith::core::emulator {

inline constexpr std::uint64_t largest_buffer = std::uint64_t{1} << 35;

/// A float of 2, 4 or 8 bytes, rounded to nearest. Nothing for another size, or if a finite number is too large for it.
std::optional<std::uint64_t> float_bits(double number, std::uint64_t size);

/// Adds the count of instructions and the findings to the report.
void run_program(const LoadedProgram& loaded, std::span<const RunArgument> arguments, const RunOptions& options,
                 RunReport& report);

}  // namespace wavesmith::core::emulator
