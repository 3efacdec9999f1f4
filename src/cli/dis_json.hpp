// `dis --json`: each instruction with its parts and facts.
#pragma once

#include "wavesmith/disassemble.hpp"

namespace wavesmith::cli {

/// They take and return what `disassemble` and `disassemble_raw` do.
bool write_json(const Binary& binary, const DisassemblyOptions& options, const TextOutput& output);
void write_raw_json(std::span<const std::uint8_t> code, const DisassemblyOptions& options, const TextOutput& output);

}  // namespace wavesmith::cli
