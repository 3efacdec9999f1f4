// Finds where code depends on its own addresses: branches, and constants that are added to the program counter.
#pragma once

#include <cstdint>
#include <vector>

#include "disassembler/recover/program.hpp"

namespace wavesmith::core {

/// A literal that holds a distance from the program counter, or half of one.
struct Distance {
  std::uint64_t field = 0;
  RelocationType bits = RelocationType::rel32_lo;  // or rel32_hi, or rel64
  std::uint64_t base = 0;
  std::int64_t value = 0;  // the whole distance
  bool negated = false;    // the literal is subtracted
  std::int64_t extra = 0;  // what the code adds to the literal first
};

/// All are offsets in the section.
struct Findings {
  std::vector<std::uint64_t> branch_targets;
  std::vector<Distance> distances;
  std::vector<std::uint64_t> cuts;            // starts of instructions, about a job apart
  std::vector<std::uint64_t> stray_branches;  // those that leave the section
  std::vector<std::uint64_t> stray_pcs;       // instructions whose program counter goes to a use that is not followed
};

void scan_code(const Part& part, const Span& span, Target target, TextCache& cache, Findings& findings);

}  // namespace wavesmith::core
