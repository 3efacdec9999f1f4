// The lists of `wavesmith info`: the instructions whose names have some words, and how two processors' differ.
#pragma once

#include <span>
#include <string_view>

#include "wavesmith/target.hpp"

namespace wavesmith::cli {

/// Returns false, and prints nothing, if no name has all of the words.
bool show_matches(std::string_view words, std::span<const Target> targets, bool as_json);

void show_comparison(const Target& from, const Target& to, std::string_view words, bool as_json);

}  // namespace wavesmith::cli
