// The numbers that a lane packs into a run of registers, and their values as f32.
#pragma once

#include "emulator/numbers.hpp"
#include "emulator/step.hpp"

namespace wavesmith::core::emulator {

struct Packing {
  enum class Kind : std::uint8_t { f32, xf32, f16, bf16, narrow, natural, integer };

  Kind kind = Kind::f32;
  std::uint8_t bits = 32;
  std::uint8_t stride = 32;  // in bits, from one item to the next
  std::uint8_t first_bit = 0;
  std::uint8_t items = 1;
  FloatFormat format{};  // of a float of 16 bits or fewer

  [[nodiscard]] unsigned registers() const { return (first_bit + (items - 1U) * stride + bits + 31) / 32; }
};

/// So many numbers side by side. `iu` counts as unsigned.
Packing packing_of(Element element, unsigned bits, unsigned items, const Target& target);

/// Fills `values[item * max_lanes + lane]`. Integers must have at most 24 bits.
using ItemReader = void (*)(const Lanes* registers, const Packing& packing, unsigned lanes, float* values);
ItemReader item_reader();

/// Puts a code in an item's place, and keeps the other bits.
inline void write_item(Lanes* registers, const Packing& packing, unsigned item, unsigned lane, std::uint32_t code) {
  const unsigned bit = packing.first_bit + item * packing.stride, shift = bit % 32;
  const std::uint32_t mask = low_bits(packing.bits);
  std::uint32_t& low = registers[bit / 32].lane[lane];
  low = (low & ~(mask << shift)) | code << shift;
  if (shift + packing.bits <= 32) return;
  std::uint32_t& high = registers[bit / 32 + 1].lane[lane];
  high = (high & ~(mask >> (32 - shift))) | code >> (32 - shift);
}

/// An operand's registers. A scalar or a constant is first spread over the lanes of `room`, and repeated to fill it.
const Lanes* registers_of(const Wave& wave, const Operand& operand, const Packing& packing, Lanes* room);

/// The value of an E8M0 scale.
constexpr double power_of_scale(std::uint32_t code) {
  return std::bit_cast<double>((code & 0xff) == 0xff ? 0x7ff8ULL << 48
                                                     : (std::uint64_t{code & 0xff} + 1023 - 127) << 52);
}

/// A number below `least` becomes a zero of its sign.
template <typename Number>
Number flushed(Number value, float least) {
  return value < least && value > -least ? value * 0 : value;
}

/// The scaled conversions.
Step make_conversion_step(const Decoded& decoded);

}  // namespace wavesmith::core::emulator
