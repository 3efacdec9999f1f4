// The lines of objdump's disassembly that hold an instruction's text, address and encoding, and nothing else.
#pragma once

#include "base/text_buffer.hpp"
#include "disassembler/text_cache.hpp"
#include "syntax/print.hpp"

namespace wavesmith::core {

/// The room that a line needs, apart from the names in it.
inline constexpr std::size_t longest_objdump_line = max_instruction_text + 128;

/// Pads a line that has `length` bytes so far, and adds the address.
char* put_address_comment(char* out, std::size_t length, std::uint64_t address);

/// Prints the start of `code`, up to `size` bytes or the end of the instruction there, and returns how much that was.
/// It stops sooner at whatever needs more thought: a branch, a change of mode, zeros, or an encoding that the tables
/// alone cannot judge.
std::size_t print_plain_lines(TextBuffer& out, Bytes code, std::size_t size, std::uint64_t address,
                              const Target& target, TextCache& cache);

}  // namespace wavesmith::core
