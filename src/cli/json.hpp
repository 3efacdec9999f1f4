// JSON on standard output.
#pragma once

#include "cli/frame/terminal.hpp"
#include "report/json.hpp"

namespace wavesmith::cli {

using core::Json;

/// Prints one object on a line. `fill` may print what it has so far.
template <typename Fill>
void print_json(Fill fill) {
  Json json;
  json.object([&] { fill(json); });
  print(json.take() + '\n');
}

}  // namespace wavesmith::cli
