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

/// An object that starts with a list. `fill` adds and prints its items, and returns whether all went well; `finish`
/// adds the other members. Nothing is printed if it fails before the first item. Returns the exit status.
template <typename Fill, typename Finish>
int print_json_list(std::string_view name, Fill fill, Finish finish) {
  Json json;
  bool ok = false;
  json.object([&] {
    json.array(name, [&] { ok = fill(json); });
    finish(json);
  });
  const std::string rest = json.take();
  if (ok || !rest.starts_with('{')) print(rest + '\n');
  return ok ? 0 : 1;
}

}  // namespace wavesmith::cli
