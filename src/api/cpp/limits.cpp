#include "wavesmith/limits.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "base/format.hpp"
#include "base/spelling.hpp"

namespace wavesmith {

void Limits::set(std::string_view name, std::uint64_t value) {
  std::vector<std::string_view> names;
  const auto offer = [&]<typename Number>(std::string_view own, Number& limit) {
    names.push_back(own);
    if (own == name) limit = Number(std::min<std::uint64_t>(value, std::numeric_limits<Number>::max() - 1));
  };
  offer("include_depth", include_depth);
  offer("macro_depth", macro_depth);
  offer("expression_depth", expression_depth);
  offer("expanded_statements", expanded_statements);
  offer("expanded_bytes", expanded_bytes);
  offer("line_length", line_length);
  offer("section_size", section_size);
  offer("metadata_depth", metadata_depth);
  offer("metadata_aliases", metadata_aliases);
  offer("decompressed_size", decompressed_size);
  offer("errors", errors);
  offer("instructions", instructions);
  if (std::ranges::find(names, name) == names.end())
    core::throw_error("unknown limit '{}'{}", name, core::suggestion(name, names));
}

}  // namespace wavesmith
