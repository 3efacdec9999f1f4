// A kernel's code as blocks of steps. A block is made when a wave first gets there, and ends at the first instruction
// that may branch, stop the wave or change MODE:
//
//   v_mov_b32 v0, 0        block 0x00
//   s_denorm_mode 3
//   v_add_f32 v0, v0, v1   block 0x08, made for the new MODE
//   s_cbranch_scc1 -2      whose `next` are the block after it, and itself
//
// Whatever changes the meaning of an instruction is part of a block's key, so no step tests it: MODE, which has the
// VGPR banks too, and M0 where that indexes registers. Data among the code is never decoded.
#pragma once

#include <deque>
#include <map>
#include <memory_resource>
#include <tuple>

#include "emulator/checks/notes.hpp"
#include "emulator/launch/dispatch.hpp"

namespace wavesmith::core::emulator {

// The fields of MODE that steer a wave. Before gfx10 only.
inline constexpr std::uint32_t gpr_index_bit = 1U << 27, skip_bit = 1U << 28;
inline constexpr unsigned branch_stack_shift = 29;

struct Block {
  std::span<const Step> steps;
  const Notes* notes = nullptr;  // of each step; if nothing watches the run, they have only the address
  std::uint64_t address = 0, end = 0;
  std::uint32_t mode = 0;
  std::uint32_t m0 = 0, m0_mask = 0;  // the bits that its steps depend on
  std::uint32_t instructions = 0;     // one that does nothing may have no step
  std::uint32_t cost = 0;             // toward the limit
  std::array<Block*, 2> next{};       // the last that followed it: at `end`, and elsewhere

  [[nodiscard]] bool suits(std::uint64_t pc, std::uint32_t wave_mode, std::uint32_t wave_m0) const {
    return address == pc && mode == wave_mode && m0 == (wave_m0 & m0_mask);
  }
};

/// Each thread has its own.
class Code {
 public:
  explicit Code(const Dispatch& dispatch);

  /// Null if there is no code at that address.
  Block* at(std::uint64_t address, std::uint32_t mode, std::uint32_t m0);

  RuleTable& rules() { return rules_; }
  /// Null for 0.
  [[nodiscard]] const Notes* notes_by_number(std::uint32_t number) const { return numbered_[number]; }

 private:
  [[nodiscard]] std::uint32_t m0_mask(const Instruction& instruction, std::uint32_t mode) const;
  [[nodiscard]] Decoded decoded(const Instruction& instruction, std::uint64_t address, const Block& block);
  Step make(const Decoded& decoded);
  void fill(Block& block);

  const Dispatch& dispatch_;
  std::pmr::monotonic_buffer_resource arena_;
  std::map<std::tuple<std::uint64_t, std::uint32_t, std::uint32_t>, Block> blocks_;
  std::deque<Stop> stops_;  // that makers threw
  std::uint64_t steps_left_;
  RuleTable rules_;
  std::vector<const Notes*> numbered_{nullptr};
};

/// Where MODE has the banks of VGPRs.
unsigned bank_shift(const Target& target);

}  // namespace wavesmith::core::emulator
