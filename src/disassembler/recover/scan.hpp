// Reads code in a straight line, and finds its branches and the instructions that read the program counter.
#pragma once

#include <cstdint>
#include <vector>

#include "disassembler/recover/recover.hpp"

namespace wavesmith::core {

struct Branch {
  std::uint64_t from = 0, to = 0;
};

/// All are offsets in the section.
struct Findings {
  std::vector<std::uint64_t> branch_targets;
  std::vector<Branch> far_branches;      // those that leave their span, even if they leave the section
  std::vector<std::uint64_t> readers;    // of the program counter, in order; direct calls are among them
  std::vector<std::uint64_t> pc_values;  // what those that are no calls read
  std::vector<std::uint64_t> cuts;       // starts of instructions, about a job apart
};

/// By section. It waits for the pipeline's earlier tasks too.
std::vector<Findings> scan_code(const RecoveredObject& object, Pipeline& pipeline);

/// The offset of each instruction in a span of code.
std::vector<std::uint64_t> instruction_starts(const RecoveredSection& section, const Span& span, Target target);

}  // namespace wavesmith::core
