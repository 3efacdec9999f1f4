// Disassembling for the stand-ins, which the public interface leaves out.
#pragma once

#include "disassembler/objdump/options.hpp"
#include "wavesmith/disassemble.hpp"

namespace wavesmith {

using core::ObjdumpOptions;

/// Writes what llvm-objdump writes, for each code object.
Disassembly objdump(const Binary& binary, const ObjdumpOptions& options, const TextOutput& output);

}  // namespace wavesmith
