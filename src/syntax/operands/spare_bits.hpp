// Bits that no operand or modifier explains. Other assemblers fill them differently from LLVM, so shipped code is full
// of them. Natively a line may end in `spare_bits:[MASK, ...]`, which flips them, with one mask for each word.
#pragma once

#include "syntax/parse.hpp"

namespace wavesmith::core {

/// Where the modifier stands in the statement at `at`, or null.
const char* find_spare_bits(const char* at);

/// As `parse_instruction`, for a statement that has the modifier. Its operands can't name symbols.
bool parse_with_spare_bits(std::string_view mnemonic, const char*& at, const Target& target, ParseOptions options,
                           ParsedInstruction& parsed, SyntaxError& error);

/// As `print_exactly`, with the modifier. Null if the instruction has no spare bits, or if they are not all it needs.
char* print_with_spare_bits(char* out, const Instruction& instruction, const Target& target);

}  // namespace wavesmith::core
