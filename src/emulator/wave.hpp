// The registers of one wave. This is all that an ALU step sees.
#pragma once

#include <array>
#include <cstdint>

#include "base/bytes.hpp"
#include "isa/slot.hpp"

namespace wavesmith::core::emulator {

inline constexpr unsigned max_lanes = 64;

/// One vector register. A wave32 touches only the first 32 lanes.
struct alignas(64) Lanes {
  std::uint32_t lane[max_lanes];
};

/// One bit for each lane.
using LaneMask = std::uint64_t;

// A scalar register's index is its operand code. These have no code, or one that can't serve for a pair.
inline constexpr unsigned scc_index = 256;    // 0 or 1. Each of these three is followed by a dword that stays 0
inline constexpr unsigned vccz_index = 258;   // brought up to date before each step that names it
inline constexpr unsigned execz_index = 260;  // likewise
inline constexpr unsigned zero_index = 262;   // two dwords that stay 0
inline constexpr unsigned sink_index = 264;   // takes up to 16 dwords that are written to `null`
inline constexpr unsigned scalar_count = sink_index + 16;

struct WaveControl;

struct Wave {
  Lanes* vector = nullptr;  // the VGPRs, and then the AGPRs
  LaneMask all_lanes = 0;   // 32 or 64 ones
  unsigned lanes = 0;       // 32 or 64
  std::uint32_t mode = 0;   // the hardware register. Only control steps change it
  WaveControl* control = nullptr;
  std::array<std::uint32_t, scalar_count> scalar{};

  [[nodiscard]] std::uint64_t pair(unsigned index) const { return load<std::uint64_t>(&scalar[index]); }
  void set_pair(unsigned index, std::uint64_t value) { store(&scalar[index], value); }

  /// A lane mask takes one register in wave32, and two in wave64.
  [[nodiscard]] LaneMask mask(unsigned index) const { return lanes == max_lanes ? pair(index) : scalar[index]; }
  void set_mask(unsigned index, LaneMask value) {
    if (lanes == max_lanes) return set_pair(index, value);
    scalar[index] = std::uint32_t(value);
  }

  [[nodiscard]] LaneMask exec() const { return mask(exec_code); }
  [[nodiscard]] bool scc() const { return scalar[scc_index] != 0; }
  void set_scc(bool value) { scalar[scc_index] = value ? 1 : 0; }
};

}  // namespace wavesmith::core::emulator
