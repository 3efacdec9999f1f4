// The tight loop under `dis` and `objdump`, for lines that hold an instruction's text, address and encoding alone.
#pragma once

#include "base/text_buffer.hpp"
#include "disassembler/text_cache.hpp"
#include "syntax/print.hpp"

namespace wavesmith::core {

/// The room that a line needs, apart from the names in it.
inline constexpr std::size_t longest_code_line = max_instruction_text + 256;
inline constexpr std::size_t comment_column = 60;

enum class Columns : std::uint8_t {
  objdump,  // LLVM's text, whether or not it is exact
  listing,
  text_alone,
};

struct LineStyle {
  Columns columns = Columns::objdump;
  unsigned address_digits = 12;
};

/// Pads a line of objdump's that has `length` bytes so far, and adds the address.
char* put_address_comment(char* out, std::size_t length, std::uint64_t address);

/// Prints the start of `code`, up to `size` bytes or, for objdump, the end of the instruction there, and returns how
/// much that was. It stops sooner at whatever needs more thought: a branch, a change of mode, zeros, or an encoding or
/// a text that the tables alone cannot judge.
std::size_t print_plain_lines(TextBuffer& out, Bytes code, std::size_t size, std::uint64_t address,
                              const Target& target, TextCache& cache, LineStyle style = {});

}  // namespace wavesmith::core
