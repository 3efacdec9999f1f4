// An instruction is its own encoding plus the form that explains it. Operands are read from the bits and
// written into them, so there is no second representation to keep in step.
#pragma once

#include <array>
#include <cstdint>

#include "base/bytes.hpp"

namespace wavesmith::core {

enum class SlotName : std::uint8_t;

inline constexpr unsigned max_instruction_size = 20;

/// How a source spelled a constant. LLVM prints some of the same bytes differently for each.
enum class LiteralSpelling : std::uint8_t { decoded, plain, lit, lit64, as_inline };

struct Instruction {
  /// The encoding, with any literal. The rest is zero, and leaves room to read any field with one load.
  alignas(4) std::array<std::uint8_t, 28> bytes{};
  std::uint16_t form = 0;    // 0 means no instruction
  std::uint16_t second = 0;  // the form of the other half of a dual-issue pair, or 0
  std::uint8_t size = 0;

  // What a source said that the bits do not keep. Only printing reads these.
  LiteralSpelling spelling = LiteralSpelling::decoded;
  bool negative_literal = false;
  SlotName shown_slot{};  // with `shown`: a number as it was written, or the size of an image's address
  std::int32_t shown = 0;

  [[nodiscard]] Bytes encoding() const { return {bytes.data(), size}; }
};

}  // namespace wavesmith::core
