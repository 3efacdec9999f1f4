// What a source from `dis --source` asks of the assembler, so that an edit gives the right code or an error.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "assembler/state.hpp"

namespace wavesmith::core {

/// `.wavesmith_pin NAME, DISTANCE, LEAST[, MOST][, "WHY"]` and `.wavesmith_unpin NAME`.
void pin_directive(Assembler& as);
void unpin_directive(Assembler& as);

/// Moves a label such as `.Lpc0`, which was just defined, back to the instruction that read the program counter.
void bind_pc_label(Assembler& as, std::string_view name);

/// The errors of the pins between two sections. `image` is the code object, if the source was first in its link.
std::vector<Diagnostic> check_linked_pins(Assembler& as, Bytes image);

/// The digest of the contents that the source's build ID belongs to, if it states one.
std::optional<std::uint64_t> stated_digest(const Assembler& as);

}  // namespace wavesmith::core
