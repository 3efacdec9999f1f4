// Which banks of VGPRs each instruction uses, by following the paths that lead to it.
#pragma once

#include <span>
#include <vector>

#include "codec/banks.hpp"

namespace wavesmith::core {

/// It holds from its offset until the next one.
struct BankChange {
  std::uint64_t offset = 0;
  Banks banks;
};

/// Appends the changes in a function, which starts and is left with the first banks. `base` is added to their offsets.
/// A bank is unknown where paths disagree about it. Does nothing on processors with one bank.
void trace_banks(Bytes function, std::uint64_t base, const Target& target, std::vector<BankChange>& changes);

Banks banks_at(std::span<const BankChange> changes, std::uint64_t offset);

}  // namespace wavesmith::core
