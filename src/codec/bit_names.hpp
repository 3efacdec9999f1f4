// What each bit of an instruction is for.
#pragma once

#include <string>
#include <vector>

#include "codec/instruction.hpp"

namespace wavesmith::core {

struct NamedBits {
  std::string name;  // an operand's or a modifier's, or `op`, `src0.neg`, `encoding`, `literal`, `unused`
  unsigned position = 0, length = 0;
  std::uint32_t value = 0;
};

/// All bits in order, in runs that stay within a word.
std::vector<NamedBits> name_bits(const Instruction& instruction);

}  // namespace wavesmith::core
