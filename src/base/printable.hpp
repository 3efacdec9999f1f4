// Names from a file, made safe to show.
#pragma once

#include <string>

#include "base/format.hpp"

namespace wavesmith::core {

/// Control characters and bytes that are not UTF-8 become escapes such as `\x1b`.
inline std::string printable(std::string text) {
  unsigned unusual = 0;  // no early exit, so that the loop is vectorised
  for (const char byte : text) unusual |= unsigned(static_cast<unsigned char>(byte - ' ') > '~' - ' ');
  if (unusual == 0) return text;
  const std::string quoted = format("{:?}", text);
  return quoted.substr(1, quoted.size() - 2);
}

}  // namespace wavesmith::core
