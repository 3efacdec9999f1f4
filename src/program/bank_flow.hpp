// Which banks of VGPRs each instruction uses, by following the paths that lead to it.
//
//         s_cbranch_scc1 .Ljoin
//         s_set_vgpr_msb 1
//         v_mov_b32 v0, v1         // reads v257
//   .Ljoin:
//         v_mov_b32 v0, v1         // the paths disagree, so the source's bank is unknown
//
// This is forward data flow over blocks. A bit can only become unknown, so a block is visited at most nine times.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "codec/banks.hpp"

namespace wavesmith::core {

inline constexpr std::uint32_t no_block = ~0U;

struct BankBlock {
  BankUpdate update;
  std::uint32_t next = no_block, target = no_block;
  bool jumps_indirectly = false;

  /// At its start. Under the unknown bits are those of the first path to arrive, falling through where it can.
  std::optional<Banks> banks;
  std::uint32_t root = 0;  // the block that this path began at
};

/// Gives every block its banks. The entry has the first ones. What it does not lead to is dead, or is reached through a
/// register, and so starts with the banks of the indirect jumps.
void solve_banks(std::span<BankBlock> blocks, std::uint32_t entry);

/// It holds from its offset until the next one.
struct BankChange {
  std::uint64_t offset = 0;
  Banks banks;
};

/// For a listing, which also shows the code that no path reaches. Appends the changes in a function, which starts and
/// is left with the first banks. `base` is added to their offsets. Does nothing on processors with one bank.
void trace_banks(Bytes function, std::uint64_t base, const Target& target, std::vector<BankChange>& changes);

Banks banks_at(std::span<const BankChange> changes, std::uint64_t offset);

}  // namespace wavesmith::core
