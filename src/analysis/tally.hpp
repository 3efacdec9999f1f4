// Pairs things off with an earlier version's, which are counted by kind.
#pragma once

#include <cstddef>

namespace wavesmith::core {

/// Whether one was left to take.
inline bool take_one(std::size_t& left) {
  if (left == 0) return false;
  --left;
  return true;
}

}  // namespace wavesmith::core
