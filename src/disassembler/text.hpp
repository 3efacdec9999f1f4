// A whole object as a listing or as a source.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "disassembler/recover/recover.hpp"

namespace wavesmith::core {

/// Lists the kernels with these names, or with none all the code.
void write_listing(const std::shared_ptr<const RecoveredObject>& object, std::span<const std::string> kernels,
                   Pipeline& pipeline);

void write_source(const std::shared_ptr<const RecoveredObject>& object, Pipeline& pipeline, const Warn& warn);

/// `gfx90a:xnack-, code object v5`
std::string describe_target(const Target& target);

/// The spans from a kernel's start to its end.
std::span<const Span> spans_of(const RecoveredObject& object, const RecoveredKernel& kernel);

}  // namespace wavesmith::core
