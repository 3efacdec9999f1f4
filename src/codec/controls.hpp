// Operands whose bits have a structure of their own: counters and DPP controls.
#pragma once

#include <bit>

#include "isa/tables.hpp"

namespace wavesmith::core {

/// The bits of `value` that `mask` selects, moved together.
constexpr unsigned gather_bits(unsigned value, unsigned mask) {
  unsigned result = 0;
  for (unsigned filled = 0; mask != 0;) {
    const int start = std::countr_zero(mask);
    const int length = std::countr_one(mask >> start);
    const unsigned run = (1U << length) - 1;
    result |= (value >> start & run) << filled;
    filled += length;
    mask &= ~(run << start);
  }
  return result;
}

/// The inverse.
constexpr unsigned scatter_bits(unsigned value, unsigned mask) {
  unsigned result = 0;
  while (mask != 0) {
    const int start = std::countr_zero(mask);
    const int length = std::countr_one(mask >> start);
    const unsigned run = (1U << length) - 1;
    result |= (value & run) << start;
    value >>= length;
    mask &= ~(run << start);
  }
  return result;
}

/// A row of the names `dpp_controls`.
struct DppControl {
  unsigned code, lowest, highest;
};

inline DppControl unpack_dpp_control(const NamedValue& entry) {
  return {entry.value & 0xfff, entry.value >> 12 & 0xff, entry.value >> 20};
}

inline const NamedValue* find_dpp_control(const Slot& slot, unsigned code, const Target& target) {
  for (const NamedValue* entry = names_of(slot); entry->name.size != 0; ++entry) {
    const DppControl control = unpack_dpp_control(*entry);
    if (code - control.code <= control.highest - control.lowest && available(*entry, target)) return entry;
  }
  return nullptr;
}

inline constexpr unsigned quad_permutations = 0x100;  // the codes below this

inline bool takes_quad_permutations(const Slot& slot) { return names_of(slot) == names_of(NameTable::dpp_controls); }

inline bool is_dpp_control(const Slot& slot, unsigned code, const Target& target) {
  return code < quad_permutations ? takes_quad_permutations(slot) : find_dpp_control(slot, code, target) != nullptr;
}

}  // namespace wavesmith::core
