// Finds where code depends on its own addresses: branches, and constants that are added to the program counter.
#pragma once

#include <cstdint>
#include <vector>

#include "disassembler/recover/recover.hpp"
#include "program/pc_values.hpp"

namespace wavesmith::core {

/// All are offsets in the section.
struct Findings {
  std::vector<std::uint64_t> branch_targets;
  std::vector<Distance> distances;
  std::vector<std::uint64_t> cuts;            // starts of instructions, about a job apart
  std::vector<std::uint64_t> stray_branches;  // those that leave the section
  std::vector<std::uint64_t> stray_pcs;       // instructions whose program counter goes to a use that is not followed
};

void scan_code(const RecoveredSection& section, const Span& span, Target target, TextCache& cache, Findings& findings);

}  // namespace wavesmith::core
