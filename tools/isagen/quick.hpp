// The decoder's short path. For most forms, whether the operands exist and whether a literal follows can be read
// from a few tables that are indexed by the fields' bits.
#pragma once

#include "family.hpp"
#include "names.hpp"

namespace isagen {

/// Adds the table that passes everything and the quick pattern that passes nothing, which come first.
void start_quick_patterns(Pools& pools);

/// The index of a shape's quick pattern. That may send any bits to the full check, but passes only valid ones.
unsigned add_quick_pattern(const Shape& shape, unsigned size, const std::vector<BuiltSlot>& slots,
                           const ScalarCodes& codes, Pools& pools);

}  // namespace isagen
