// From one word of a syntax to a slot.
#pragma once

#include "language/layout.hpp"
#include "pool.hpp"

namespace isagen {

struct BuiltSlot {
  std::string name;
  unsigned index = 0;  // in the table of slots
  Bits used;
  Bits presets;
  wavesmith::core::Slot slot;
};

/// Nothing if the word names an operand that the signature lacks.
std::optional<BuiltSlot> build_slot(const Scope& scope, const Layout& layout, const Line& line, const std::string& word,
                                    bool modifier, Pools& pools);

}  // namespace isagen
