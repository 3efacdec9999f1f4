// A whole program as a listing or as a source.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "disassembler/recover/program.hpp"

namespace wavesmith::core {

/// Lists the kernels with these names, or with none all the code.
void write_listing(const std::shared_ptr<const Program>& program, std::span<const std::string> kernels,
                   Pipeline& pipeline);

void write_source(const std::shared_ptr<const Program>& program, Pipeline& pipeline, const Warn& warn);

/// `gfx90a:xnack-, code object v5`
std::string describe_target(const Target& target);

/// The spans from a kernel's start to its end.
std::span<const Span> spans_of(const Program& program, const ProgramKernel& kernel);

}  // namespace wavesmith::core
