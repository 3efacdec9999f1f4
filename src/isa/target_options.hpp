// Targets that are made from others.
#pragma once

#include "isa/target.hpp"
#include "wavesmith/target.hpp"

namespace wavesmith::core {

/// A new processor starts from its own defaults, but keeps the dialect, the OS, the code object version and a wave size
/// that was chosen.
Target overridden(Target target, const TargetOptions& options);

/// Instructions are read with 16-bit operands as halves wherever the hardware has them, for only that is the truth.
inline Target with_halves(Target target) {
  target.true16 = has(target, Feature::true16);
  return target;
}

}  // namespace wavesmith::core
