// What each kernel is made of, how many registers it keeps live, and how many of its waves fit on a SIMD.
#pragma once

#include "program/load.hpp"
#include "wavesmith/check.hpp"

namespace wavesmith::core {

/// Gives `options.take` the functions that are chosen. Without a choice those are the kernels, if there are any.
void summarize(const LoadedProgram& loaded, const AnalyzeOptions& options, const Limits& limits);

}  // namespace wavesmith::core
