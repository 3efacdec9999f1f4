// What each kernel is made of, how many registers it keeps live, and how many of its waves fit on a SIMD.
#pragma once

#include <vector>

#include "program/load.hpp"
#include "wavesmith/check.hpp"

namespace wavesmith::core {

/// Appends the functions that are chosen. Without a choice those are the kernels, if there are any.
void add_summaries(const LoadedProgram& loaded, std::vector<KernelAnalysis>& summaries);

}  // namespace wavesmith::core
