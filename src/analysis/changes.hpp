// What has become of each kernel's resources since an earlier build.
#pragma once

#include <array>
#include <span>

#include "wavesmith/check.hpp"

namespace wavesmith::core {

/// All that is kept of a kernel to compare it, so that a library's fit in memory.
struct KernelFigures {
  std::string kernel, target;
  std::array<std::uint64_t, 9> values;
};

KernelFigures figures_of(const KernelAnalysis& kernel);

/// Kernels are matched by name and target. Several with the same are matched in order, after those that are equal.
std::vector<KernelChange> compare_kernels(std::span<const KernelFigures> before, std::span<const KernelFigures> after);

}  // namespace wavesmith::core
