// An instruction is its own encoding plus the form that explains it. Operands are read from the bits and
// written into them, so there is no second representation to keep in step.
#pragma once

#include <array>
#include <cstdint>

#include "base/bytes.hpp"

namespace wavesmith::core {

inline constexpr unsigned max_instruction_size = 20;

struct Instruction {
  /// The encoding, with any literal. The rest is zero, and leaves room to read any field with one load.
  alignas(4) std::array<std::uint8_t, 24> bytes{};
  std::uint16_t form = 0;    // 0 means no instruction
  std::uint16_t second = 0;  // the form of the other half of a dual-issue pair, or 0
  std::uint8_t size = 0;

  [[nodiscard]] Bytes encoding() const { return {bytes.data(), size}; }
};

}  // namespace wavesmith::core
