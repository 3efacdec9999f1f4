// Conditions: names joined by `!`, `&`, `|` and parentheses. What a name means is up to the caller.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "source.hpp"

namespace isagen {

/// One truth value for each processor, so that a condition is judged for all of them at once.
using ProcessorSet = std::uint64_t;
inline constexpr ProcessorSet everywhere = ~ProcessorSet{0};

using NameLookup = std::function<ProcessorSet(const std::string&)>;

/// Where a condition holds. An empty one holds everywhere.
ProcessorSet evaluate(const Line& line, std::string_view condition, const NameLookup& lookup);

}  // namespace isagen
