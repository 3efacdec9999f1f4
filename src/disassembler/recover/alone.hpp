// One kernel without the others of its object.
#pragma once

#include "disassembler/recover/scan.hpp"

namespace wavesmith::core {

/// Drops whatever these kernels can't reach. Needs the references, with their labels.
void keep_only(RecoveredObject& object, std::span<const std::string> kernels, std::span<const Findings> findings,
               std::span<const ElfNote> notes);

}  // namespace wavesmith::core
