// Two programs compared, a kernel, function or object at a time.
#pragma once

#include <span>
#include <string>

#include "disassembler/recover/recover.hpp"

namespace wavesmith::core {

struct DiffSide {
  const RecoveredObject& program;  // in the comparable style
  std::span<const std::string> kernels;
};

struct DiffStyle {
  bool only_kernels = false;  // those that the sides name
  unsigned context = 3;
  bool colour = false;
};

/// A unified diff, which is empty if there is no difference.
std::string diff_programs(const DiffSide& before, const DiffSide& after, const DiffStyle& style);

}  // namespace wavesmith::core
