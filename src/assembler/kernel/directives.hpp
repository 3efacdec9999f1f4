// What the rest of the assembler needs of kernel blocks. block.hpp explains them.
#pragma once

#include <string_view>

#include "assembler/directives/directives.hpp"

namespace wavesmith::core {

/// `.kernel`, `.arg`, `.input` and `.end_kernel`.
Directives kernel_block_directives();

/// Carries out a line such as `.amdhsa_ieee_mode 0`, if it is one and a block is open.
bool read_kernel_setting(Assembler& as, std::string_view name);

/// Before each statement while Assembler::in_kernel_head is set. If the statement starts the kernel's code, this ends
/// the head, and returns true: the prologue is then the text being read.
bool start_kernel_code(Assembler& as);

}  // namespace wavesmith::core
