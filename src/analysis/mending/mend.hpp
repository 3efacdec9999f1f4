// Inserting the waits and wait states that the checks find missing.
#pragma once

#include "assembler/driver.hpp"
#include "wavesmith/fix.hpp"

namespace wavesmith::core {

/// `assemble_unit`, with each instruction's own waits in front of it. What can't be mended is among the messages.
Unit assemble_with_waits(const AssemblyInput& input, std::string_view text, const AssembleOptions& options,
                         TextBuffer* listing);

/// The source with the waits as further lines.
FixedSource fix_source(const AssemblyInput& input, const FixOptions& options);

}  // namespace wavesmith::core
