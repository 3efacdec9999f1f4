// Puts code objects into a new bundle, or back into the container that they came from.
#pragma once

#include <span>

#include "object/container/draft.hpp"
#include "object/container/selection.hpp"

namespace wavesmith::core {

/// As clang makes one for HIP. Throws if the runtime could not choose among the objects.
Draft pack_bundle(std::span<const LoadedObject* const> objects, bool compress);

/// A copy of the container, in which each object takes the place of the one that has its target and kernels. Throws,
/// listing the candidates, unless there is exactly one. `compress` is for the bundles that change.
Draft pack_into(const Container& container, std::span<const LoadedObject* const> objects, bool compress);

}  // namespace wavesmith::core
