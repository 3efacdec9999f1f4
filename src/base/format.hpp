// Formatting for messages and other cold paths.
#pragma once

#include <fmt/core.h>

#include <utility>

#include "wavesmith/diagnostic.hpp"

namespace wavesmith::core {

using fmt::format;

template <typename... Args>
[[noreturn]] void throw_error(fmt::format_string<Args...> text, Args&&... args) {
  throw Error(fmt::format(text, std::forward<Args>(args)...));
}

}  // namespace wavesmith::core
