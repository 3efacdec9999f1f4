// The decoder's short path. For most forms, whether the operands exist and whether a literal follows can be read
// from a few tables that are indexed by the fields' bits.
#pragma once

#include "names.hpp"
#include "slots.hpp"

namespace isagen {

/// The initialiser of a pattern's `quick`. A table may send any bits to the full check, but passes only valid ones.
std::string quick_checks(const std::vector<BuiltSlot>& slots, bool paired, const ScalarCodes& codes, Pools& pools);

}  // namespace isagen
