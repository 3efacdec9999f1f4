// Saying where an error comes from.
#pragma once

#include <string_view>

#include "base/format.hpp"

namespace wavesmith::core {

/// Runs `work`, putting a name in front of the message of any Error.
template <typename Work>
auto naming_errors(std::string_view name, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    throw_error("{}: {}", name, error.what());
  }
}

}  // namespace wavesmith::core
