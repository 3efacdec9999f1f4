// How long an instruction is, whatever its opcode: its family's layout, and the word that a code in it announces.
#pragma once

#include <cstdint>
#include <set>

#include "slots.hpp"

namespace isagen {

/// They are ordered as the decoder must try them: the narrower family first, and within it the longer instruction.
struct Extent {
  int family_bits = 0;  // how many bits name the family
  unsigned size = 0;    // in bytes
  std::uint64_t mask = 0, bits = 0;

  auto operator<=>(const Extent&) const = default;
};

using Extents = std::set<Extent, std::greater<>>;

/// Adds what one form shows of its family.
void add_extents(Extents& extents, const Scope& scope, const Layout& layout, const std::vector<BuiltSlot>& slots);

/// As a run in extent_table. The last one matches any word.
Words extent_rows(const Extents& extents);

}  // namespace isagen
