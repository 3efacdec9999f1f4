// Debug information in a source, in a form that follows an edit.
#pragma once

#include "disassembler/recover/recover.hpp"

namespace wavesmith::core {

bool is_debug(const ElfSection& header);

/// Needs the spans. Adds marks, and references to the debug sections. What can't be read is dropped, with a warning.
void keep_debug_info(RecoveredObject& object, const Warn& warn);

}  // namespace wavesmith::core
