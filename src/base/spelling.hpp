// Help for messages about names.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace wavesmith::core {

/// The candidate that `word` most likely misspells, or nothing if none is close. Case is ignored.
std::string_view closest_spelling(std::string_view word, std::span<const std::string_view> candidates);

/// "; did you mean 'x'?", or nothing if no candidate is close.
std::string suggestion(std::string_view word, std::span<const std::string_view> candidates);

/// One on each line, for a message. A long list is cut.
std::string list_candidates(std::span<const std::string> names);

}  // namespace wavesmith::core
