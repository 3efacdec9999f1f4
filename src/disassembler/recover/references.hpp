// Turns relocations and the distances in code into references, and gives each place that one needs a name.
#pragma once

#include "disassembler/recover/scan.hpp"

namespace wavesmith::core {

/// Needs the spans, and the marks of the symbols in order. Adds the labels, and cuts long spans of code.
/// It waits for the pipeline's earlier tasks too.
std::vector<Findings> find_references(RecoveredObject& object, Pipeline& pipeline, const Warn& warn);

}  // namespace wavesmith::core
