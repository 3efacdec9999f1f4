// Conversions between the public target and the engine's.
#pragma once

#include "isa/target.hpp"
#include "wavesmith/target.hpp"

namespace wavesmith {

core::Target to_core(const Target& target);
Target to_public(const core::Target& target);

/// A new processor starts from its own defaults, but keeps the OS, the code object version and a wave size that was
/// chosen.
core::Target overridden(core::Target target, const TargetOptions& options);

}  // namespace wavesmith
