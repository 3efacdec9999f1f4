// An instruction to text.
#pragma once

#include <string_view>

#include "codec/instruction.hpp"
#include "isa/target.hpp"

namespace wavesmith::core {

/// The room that printing needs, plus twice the size of `symbolic`.
inline constexpr std::size_t max_instruction_text = 512;

/// Writes the dialect's spelling, with no indent or line end, and returns the end.
/// A `symbolic` text stands in for the branch target or the literal.
char* print_instruction(char* out, const Instruction& instruction, const Target& target,
                        std::string_view symbolic = {});

/// The same with every choice of encoding spelled out: the suffix, `lit()` and `inline()`.
char* print_explicitly(char* out, const Instruction& instruction, const Target& target);

/// The same in a spelling that `as` turns into exactly the instruction's bytes, or null if there is none.
char* print_exactly(char* out, const Instruction& instruction, const Target& target, std::string_view symbolic = {});

}  // namespace wavesmith::core
