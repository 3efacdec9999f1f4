// Saying where an error comes from.
#pragma once

#include <string_view>

#include "base/format.hpp"

namespace wavesmith::core {

/// A sound file has no GPU code, or none of what was asked for.
struct NoMatch : Error {
  using Error::Error;
};

/// Runs `work`, putting a name in front of the message of any Error.
template <typename Work>
auto naming_errors(std::string_view name, Work work) {
  try {
    return work();
  } catch (const NoMatch& error) {
    throw NoMatch(format("{}: {}", name, error.what()));
  } catch (const Error& error) {
    throw_error("{}: {}", name, error.what());
  }
}

}  // namespace wavesmith::core
