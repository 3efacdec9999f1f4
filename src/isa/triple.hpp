// Triples, and the whole names of targets that start with one.
//
//   amdgcn-amd-amdhsa--gfx90a:xnack-              as LLVM 22 writes it
//   amdgpu9.0a-amd-amdhsa-unknown-gfx90a:xnack-   as LLVM 24 does: the subarch, 9.0a, implies the processor
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "isa/target.hpp"

namespace wavesmith::core {

/// The name of the processor that a triple's subarch implies, or nothing.
std::string_view implied_processor(std::string_view triple);

/// Whether code for this processor can have this triple. Without a subarch, any can.
bool triple_covers(std::string_view triple, const Target& target);

/// The first version of LLVM, of those that have a dialect, that takes this triple.
unsigned first_llvm_of(std::string_view triple);

/// All four parts, with LLVM's word for those that are left out in the middle.
std::string full_triple(std::string_view triple);

/// What `.amdgcn_target` says for a target, in its dialect. `triple` has all four parts.
std::string target_name(std::string_view triple, const Target& target);

/// The triple and the target ID in a target's name. Throws an Error for anything else.
std::pair<std::string_view, std::string_view> split_target(std::string_view name);

/// The target that has this name, in the version of LLVM whose spelling it is. Throws an Error.
Target parse_target_name(std::string_view name);

}  // namespace wavesmith::core
