// The formats of typed buffers, such as 8_8_8_8_UNORM, and the conversions between them and registers.
#pragma once

#include <array>
#include <cstdint>

#include "isa/target.hpp"

namespace wavesmith::core::emulator {

struct BufferFormat {
  enum class Number : std::uint8_t { unorm, snorm, uscaled, sscaled, uint, sint, real };

  std::array<std::uint8_t, 4> bits{};  // of x, y, z and w, from the lowest bit on; 0 for those that it lacks
  Number number = Number::uint;

  [[nodiscard]] unsigned bytes() const { return (bits[0] + bits[1] + bits[2] + bits[3]) / 8; }
  [[nodiscard]] bool is_integer() const { return number == Number::uint || number == Number::sint; }

  /// A component as a register holds it: an f32 or an integer, or 16 bits of either if `is_short`.
  [[nodiscard]] std::uint32_t to_register(unsigned component, std::uint32_t stored, bool is_short) const;
  [[nodiscard]] std::uint32_t to_memory(unsigned component, std::uint32_t value, bool is_short) const;
  [[nodiscard]] std::uint32_t one(bool is_short) const { return is_integer() ? 1 : is_short ? 0x3c00 : 0x3f800000; }
};

/// By its number in an instruction. An invalid one has no components.
BufferFormat buffer_format(unsigned code, const Target& target);

}  // namespace wavesmith::core::emulator
