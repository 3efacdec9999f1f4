// Bytes to an instruction.
#pragma once

#include <optional>

#include "codec/instruction.hpp"
#include "isa/target.hpp"

namespace wavesmith::core {

/// Decodes the instruction at the start of `code`, or returns false if there is none.
/// The instruction keeps its bytes as they are, even bits that nothing reads.
bool decode(Bytes code, const Target& target, Instruction& instruction);

/// The same without the tables that let most instructions skip the check of each operand. Tests compare the two.
bool decode_slowly(Bytes code, const Target& target, Instruction& instruction);

/// For code that does not decode: the size that its family gives it, so that its later words are not taken for
/// instructions. Without a family, one word. It is never more than the whole words that there are.
std::size_t refused_size(Bytes code, const Target& target);

/// Whether llvm-mc warns that the encoding may be undefined, though it prints the instruction.
bool is_doubtful(const Instruction& instruction, const Target& target);

/// Whether its unused fields are as under Quirk::fill_unused_sources, or as without it. Nothing if they don't tell.
std::optional<bool> has_filled_fields(const Instruction& instruction);

/// The same instruction with this dialect's unused fields, if it had another dialect's.
Instruction refilled(Instruction instruction, const Target& target);

/// Clears the bits that no operand explains, which gives the encoding that LLVM shows for decoded bytes.
Instruction canonical(const Instruction& instruction, const Target& target);

}  // namespace wavesmith::core
