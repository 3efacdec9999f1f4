// Floats of 16 bits and fewer. An f32 holds each of their values exactly, so the emulator computes in f32 and
// converts at the edges: `encode(f16_format, decode(f16_format, a) + decode(f16_format, b))`.
//
// The conversions use integer arithmetic and have no branches, so the host's modes do not affect them, and a loop over
// lanes with a constant format vectorises.
#pragma once

#include <bit>
#include <cstdint>

namespace wavesmith::core::emulator {

/// In the order of MODE's fields.
enum class Rounding : std::uint8_t { nearest_even, up, down, toward_zero };

struct FloatFormat {
  /// Which codes are no finite numbers.
  enum class Specials : std::uint8_t {
    ieee,         // those with the largest exponent
    top_is_nan,   // only the largest magnitude
    sign_is_nan,  // only the code of -0 (FNUZ)
    none,
  };

  std::uint8_t exponent_bits, fraction_bits, bias;
  Specials specials;
  bool has_sign = true;

  [[nodiscard]] constexpr unsigned magnitude_bits() const { return exponent_bits + fraction_bits; }
  [[nodiscard]] constexpr unsigned bits() const { return magnitude_bits() + (has_sign ? 1 : 0); }
  [[nodiscard]] constexpr std::uint32_t top() const { return (1U << magnitude_bits()) - 1; }
  /// The code of the largest finite number.
  [[nodiscard]] constexpr std::uint32_t largest() const {
    return top() - (specials == Specials::ieee ? 1U << fraction_bits : specials == Specials::top_is_nan ? 1 : 0);
  }
};

inline constexpr FloatFormat f16_format{5, 10, 15, FloatFormat::Specials::ieee};
inline constexpr FloatFormat bf16_format{8, 7, 127, FloatFormat::Specials::ieee};
inline constexpr FloatFormat fp8_format{4, 3, 7, FloatFormat::Specials::top_is_nan};
inline constexpr FloatFormat bf8_format{5, 2, 15, FloatFormat::Specials::ieee};
inline constexpr FloatFormat fp8_fnuz_format{4, 3, 8, FloatFormat::Specials::sign_is_nan};
inline constexpr FloatFormat bf8_fnuz_format{5, 2, 16, FloatFormat::Specials::sign_is_nan};
inline constexpr FloatFormat e5m3_format{5, 3, 15, FloatFormat::Specials::top_is_nan, false};
inline constexpr FloatFormat fp6_format{2, 3, 1, FloatFormat::Specials::none};
inline constexpr FloatFormat bf6_format{3, 2, 3, FloatFormat::Specials::none};
inline constexpr FloatFormat fp4_format{2, 1, 1, FloatFormat::Specials::none};

/// Reads the low bits of `code`. A signalling NaN of 16 bits stays one.
constexpr float decode(FloatFormat format, std::uint32_t code) {
  using enum FloatFormat::Specials;
  if (format.exponent_bits == 8) return std::bit_cast<float>(code << 16);
  const std::uint32_t magnitude = code & format.top();
  const std::uint32_t sign = format.has_sign ? code >> format.magnitude_bits() << 31 : 0;
  const std::uint32_t aligned = magnitude << (23 - format.fraction_bits);
  const auto least = std::bit_cast<float>((128U - format.bias - format.fraction_bits) << 23);
  const auto denormal = std::bit_cast<std::uint32_t>(float(std::int32_t(magnitude)) * least);
  std::uint32_t bits = magnitude >> format.fraction_bits == 0 ? denormal : aligned + ((127U - format.bias) << 23);
  const std::uint32_t quiet = format.bits() == 16 || magnitude == format.largest() + 1 ? 0 : 0x400000;
  bits = magnitude > format.largest() ? (format.specials == ieee ? aligned | 0x7f800000 | quiet : 0x7fc00000) : bits;
  bits |= sign;
  return std::bit_cast<float>(format.specials == sign_is_nan && bits == 0x80000000 ? 0xffc00000 : bits);
}

/// What all ways of rounding share. `increment(significand, dropped)` is added before that many bits are cut off.
template <typename Increment>
constexpr std::uint32_t encode_by(FloatFormat format, float value, bool saturate, Increment increment) {
  using enum FloatFormat::Specials;
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t magnitude = bits & 0x7fffffff;
  const auto field = std::int32_t(magnitude >> 23);
  const std::uint32_t significand = (magnitude & 0x7fffff) | (field == 0 ? 0 : 0x800000);
  const std::int32_t binade = (field == 0 ? 1 : field) - 128 + format.bias;  // 0 for the least normal numbers
  const std::int32_t excess = 23 - format.fraction_bits - (binade < 0 ? binade : 0);
  const auto dropped = std::uint32_t(excess > 31 ? 31 : excess);
  std::uint32_t code = (std::uint32_t(binade < 0 ? 0 : binade) << format.fraction_bits) +
                       ((significand + increment(significand, dropped)) >> dropped);

  const std::uint32_t sign_bit = 1U << format.magnitude_bits();
  const std::uint32_t beyond = format.specials == none ? format.largest() : format.largest() + 1;
  const std::uint32_t overflow = saturate ? format.largest() : beyond;
  code = code > format.largest() ? overflow : code;
  code = magnitude == 0x7f800000 && format.bits() == 16 ? beyond : code;
  const std::uint32_t payload = ((magnitude | 0x400000) & 0x7fffff) >> (23 - format.fraction_bits);
  code = magnitude > 0x7f800000 ? beyond | (format.specials == ieee ? payload : 0) : code;
  if (!format.has_sign) return code;
  return format.specials == sign_is_nan && code == 0 ? 0 : code | (bits >> 31 == 0 ? 0 : sign_bit);
}

/// A number that is too large becomes infinity, or NaN in a format without one. With `saturate` it becomes the largest
/// number, and so does infinity itself in the formats of 8 bits. Those with neither always saturate, NaNs too.
constexpr std::uint32_t encode(FloatFormat format, float value, Rounding rounding = Rounding::nearest_even,
                               bool saturate = false) {
  if (rounding == Rounding::nearest_even) {
    return encode_by(format, value, saturate, [](std::uint32_t significand, std::uint32_t dropped) {
      return (1U << (dropped - 1)) - 1 + (significand >> dropped & 1);
    });
  }
  const bool away = rounding == (std::bit_cast<std::int32_t>(value) < 0 ? Rounding::down : Rounding::up);
  return encode_by(format, value, saturate || !away,
                   [away](std::uint32_t, std::uint32_t dropped) { return away ? (1U << dropped) - 1 : 0; });
}

/// Adds the high bits of `random` to the bits that do not fit, and then cuts those off.
constexpr std::uint32_t encode_stochastic(FloatFormat format, float value, std::uint32_t random,
                                          bool saturate = false) {
  return encode_by(format, value, saturate,
                   [random](std::uint32_t, std::uint32_t dropped) { return random >> (32 - dropped); });
}

/// The step of the generator that `v_prng_b32` runs.
constexpr std::uint32_t next_random(std::uint32_t seed) { return seed << 1 ^ (seed >> 31) * 197; }

// The bits of MODE. The fields for f64 serve 16-bit floats too.
inline constexpr std::uint32_t clamp_nan_mode = 1U << 8, ieee_mode = 1U << 9, saturating_mode = 1U << 23;

constexpr Rounding rounding_of(std::uint32_t mode, unsigned bits) { return Rounding(mode >> (bits == 32 ? 0 : 2) & 3); }
constexpr bool flushes_sources(std::uint32_t mode, unsigned bits) { return (mode >> (bits == 32 ? 4 : 6) & 1) == 0; }
constexpr bool flushes_results(std::uint32_t mode, unsigned bits) { return (mode >> (bits == 32 ? 5 : 7) & 1) == 0; }

}  // namespace wavesmith::core::emulator
