// Conditions: names joined by `!`, `&`, `|` and parentheses. What a name means is up to the caller.
#pragma once

#include <functional>
#include <string>

#include "language/source.hpp"

namespace isagen {

using NameLookup = std::function<bool(const std::string&)>;

/// An empty condition holds. Every name is looked up, so that a wrong one cannot hide behind another.
bool evaluate(const Line& line, std::string_view condition, const NameLookup& lookup);

}  // namespace isagen
