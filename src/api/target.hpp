// Conversions between the public target and the engine's.
#pragma once

#include "base/bytes.hpp"
#include "isa/target.hpp"
#include "wavesmith/target.hpp"

namespace wavesmith {

struct TargetAccess {
  static_assert(sizeof(core::Target) <= sizeof(Target::state_));

  static core::Target unpack(const Target& target) { return core::load<core::Target>(target.state_.data()); }

  static Target pack(const core::Target& target) {
    Target packed;
    core::store(packed.state_.data(), target);
    return packed;
  }
};

inline core::Target to_core(const Target& target) { return TargetAccess::unpack(target); }
inline Target to_public(const core::Target& target) { return TargetAccess::pack(target); }

/// A new processor starts from its own defaults, but keeps the OS, the code object version and a wave size that was
/// chosen.
core::Target overridden(core::Target target, const TargetOptions& options);

}  // namespace wavesmith
