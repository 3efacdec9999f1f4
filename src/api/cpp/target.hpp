// Conversions between the public target and the engine's.
#pragma once

#include "base/bytes.hpp"
#include "isa/tables.hpp"
#include "isa/target_options.hpp"
#include "wavesmith/target.hpp"

namespace wavesmith {

struct TargetAccess {
  // The engine's target, and after it the number of its instruction set.
  static constexpr std::size_t set_offset = sizeof(core::Target);
  static_assert(set_offset + sizeof(std::uint16_t) <= sizeof(Target::state_));

  static_assert(std::has_unique_object_representations_v<core::Target>);

  static core::Target unpack(const Target& target) { return core::load<core::Target>(target.state_.data()); }

  static Target pack(const core::Target& target) {
    Target packed;
    core::store(packed.state_.data(), target);
    core::store(&packed.state_[set_offset],
                std::uint16_t(&instruction_set(with_halves(target)) - core::instruction_sets));
    return packed;
  }

  /// The one that decoding uses, looked up in advance.
  static const core::InstructionSet& reading_set(const Target& target) {
    return core::instruction_sets[core::load<std::uint16_t>(&target.state_[set_offset])];
  }
};

inline core::Target to_core(const Target& target) { return TargetAccess::unpack(target); }
inline Target to_public(const core::Target& target) { return TargetAccess::pack(target); }

}  // namespace wavesmith
