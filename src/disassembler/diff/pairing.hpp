// Which object of one file is compared with which of another: those with the same target, in order.
#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "object/container/container.hpp"

namespace wavesmith::core {

struct ChosenObjects {
  const Container& file;
  std::span<const std::size_t> indices;
};

/// The indices before and after.
using ObjectPair = std::pair<std::size_t, std::size_t>;
inline constexpr std::size_t no_partner = ~std::size_t(0);

struct ObjectPairing {
  std::vector<ObjectPair> pairs;
  bool unclear = false;  // one file is a bare object, for whose target the other has no object or several
};

ObjectPairing pair_objects(const ChosenObjects& before, const ChosenObjects& after);

}  // namespace wavesmith::core
