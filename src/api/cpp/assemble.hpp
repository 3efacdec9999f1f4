// Assembling for the stand-ins, which the public interface leaves out.
#pragma once

#include "assembler/driver.hpp"
#include "wavesmith/assemble.hpp"

namespace wavesmith {

using core::LlvmOptions;

Assembly assemble(std::span<const AssemblyInput> inputs, const AssembleOptions& options, const LlvmOptions& llvm);
Assembly assemble(std::string_view source, const AssembleOptions& options, const LlvmOptions& llvm);

}  // namespace wavesmith
