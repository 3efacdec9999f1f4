// Random valid instructions of any form, made from the description alone.
#pragma once

#include <optional>
#include <random>
#include <string>
#include <vector>

#include "codec/instruction.hpp"
#include "isa/target.hpp"

namespace wavesmith::core {

struct Sample {
  Instruction instruction;
  std::string text;  // which `mc` assembles to the instruction's bytes
};

/// Every form that a line can start with.
std::vector<unsigned> leading_forms(const Target& target);

/// Nothing if many attempts found no line that assembles, which means that the form cannot be written.
std::optional<Sample> sample_form(unsigned form, const Target& target, std::mt19937& random);

/// One target for each distinct instruction set.
std::vector<Target> distinct_targets();

}  // namespace wavesmith::core
