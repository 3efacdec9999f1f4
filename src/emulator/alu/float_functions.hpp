// The functions on floats that isa/operations/ declares, but for those in approximations.hpp.
//
// They round as the host does, whose mode the step sets. Choices are between values that are both computed, so that
// loops over lanes vectorise. A `float` may stand for a 16-bit format, and `Format` then says which.
#pragma once

#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

#include "emulator/alu/bit_functions.hpp"

namespace wavesmith::core::emulator::fn {

struct F16 {
  static constexpr FloatFormat narrow = f16_format;
  static constexpr float least_normal = 0x1p-14F, epsilon = 0x1p-10F;
  static constexpr int span = 64;  // more binades than the format has
};
struct Bf16 {
  static constexpr FloatFormat narrow = bf16_format;
  static constexpr float least_normal = 0x1p-126F, epsilon = 0x1p-7F;
};
struct F32 {
  static constexpr float least_normal = 0x1p-126F, epsilon = 0x1p-23F;
  static constexpr int span = 300;
};
struct F64 {
  static constexpr double least_normal = 0x1p-1022, epsilon = 0x1p-52;
};

inline U32 to_bits(float x) { return std::bit_cast<U32>(x); }
inline U64 to_bits(double x) { return std::bit_cast<U64>(x); }
inline float from_bits(U32 bits) { return std::bit_cast<float>(bits); }
inline double from_bits(U64 bits) { return std::bit_cast<double>(bits); }

template <typename Real>
using Bits = std::conditional_t<sizeof(Real) == 4, U32, U64>;
template <typename Real>
inline constexpr int fraction_bits = std::numeric_limits<Real>::digits - 1;
template <typename Real>
inline constexpr int bias = std::numeric_limits<Real>::max_exponent - 1;
template <typename Real>
inline constexpr Bits<Real> quiet_bit = Bits<Real>{1} << (fraction_bits<Real> - 1);
template <typename Real>
inline constexpr Real infinity = std::numeric_limits<Real>::infinity();
/// What an invalid operation gives.
template <typename Real>
inline constexpr Real invalid = -std::numeric_limits<Real>::quiet_NaN();

template <typename Real>
Real abs_of(Real x) {
  return std::fabs(x);
}

template <typename Real>
I32 exponent_field(Real x) {
  return I32(to_bits(x) >> fraction_bits<Real>) & (2 * bias<Real> + 1);
}

/// The exponent must be that of a normal number.
template <typename Real>
constexpr Real power_of_two(I32 exponent) {
  return std::bit_cast<Real>(Bits<Real>(U32(exponent + bias<Real>)) << fraction_bits<Real>);
}

template <typename Real>
Real quiet(Real x) {
  return std::isnan(x) ? from_bits(to_bits(x) | quiet_bit<Real>) : x;
}

template <typename Real>
bool is_signalling(Real x) {
  return (to_bits(abs_of(x)) ^ quiet_bit<Real>) > (to_bits(infinity<Real>) | quiet_bit<Real>);
}

/// The host passes on one of several NaNs, and a compiler may swap operands. With this they are the same NaN.
template <typename Real>
Real unless_nan(Real earlier, Real x) {
  return std::isnan(earlier) ? earlier : x;
}

template <typename Real>
Real add(Real a, Real b) {
  return a + unless_nan(a, b);
}
template <typename Real>
Real subtract(Real a, Real b) {
  return a - b;
}
template <typename Real>
Real multiply(Real a, Real b) {
  return a * unless_nan(a, b);
}
template <typename Real>
Real divide(Real a, Real b) {
  return a / b;
}
template <typename Real>
Real root(Real x) {
  return std::sqrt(x);
}

/// Of the two numbers around `sum + error`, the odd one. Rounding that again, to fewer bits, is as good as rounding
/// once.
template <typename Real>
Real round_to_odd(Real sum, Real error) {
  const Bits<Real> bits = to_bits(sum);
  const Bits<Real> truncated = bits - ((bits ^ to_bits(error)) >> (8 * sizeof bits - 1));
  return abs_of(error) > 0 ? from_bits(truncated | 1) : sum;
}

/// Knuth's TwoSum finds what the addition lost.
template <typename Real>
Real add_to_odd(Real a, Real b) {
  const Real sum = add(a, b);
  const Real taken = sum - a;
  return round_to_odd(sum, (a - (sum - taken)) + (b - taken));
}

template <typename Format, typename Real>
Real fma(Real a, Real b, Real c) {
  if constexpr (std::is_same_v<Format, F16>) {
    return add_to_odd(multiply(a, b), c);
  } else if constexpr (std::is_same_v<Format, Bf16>) {
    const double sum = add_to_odd(multiply<double>(a, b), double(c));
    const auto near = float(sum);
    return round_to_odd(near, sum > near ? 1.0F : sum < near ? -1.0F : 0.0F);
  } else {
    const Real second = unless_nan(a, b);
    return std::fma(a, second, unless_nan(second, c));
  }
}

template <typename Format, typename Real>
Real flush(Real x) {
  return abs_of(x) < Format::least_normal ? std::copysign(Real{0}, x) : x;
}

inline bool saturates(U32 mode) { return (mode & saturating_mode) != 0; }

template <typename Format>
float widen(U32 code) {
  return decode(Format::narrow, code);
}
template <typename Format>
U32 narrow(float x, U32 mode) {
  return encode(Format::narrow, x, Rounding::nearest_even, saturates(mode));
}
template <typename Format>
float round(float x, U32 mode) {
  return widen<Format>(encode(Format::narrow, x, rounding_of(mode, 16), saturates(mode)));
}

// Equal numbers differ at most in the sign of zero.
template <typename Real>
Real lesser(Real a, Real b) {
  return a == b ? from_bits(to_bits(a) | to_bits(b)) : a < b ? a : b;
}
template <typename Real>
Real greater(Real a, Real b) {
  return a == b ? from_bits(to_bits(a) & to_bits(b)) : a > b ? a : b;
}

/// `ordered` is the answer for two numbers, and `b` if either is a NaN.
template <typename Real>
Real prefer_number(Real a, Real b, Real ordered, U32 mode) {
  const Real result = quiet(std::isnan(b) ? a : ordered);
  // Outside IEEE mode, no magnitude is above this.
  const Bits<Real> limit = (mode & ieee_mode) != 0 ? to_bits(infinity<Real>) | quiet_bit<Real> : ~Bits<Real>{0};
  const auto signals = [&](Real x) { return (to_bits(abs_of(x)) ^ quiet_bit<Real>) > limit; };
  return signals(a) ? quiet(a) : signals(b) ? quiet(b) : result;
}
template <typename Real>
Real min_number(Real a, Real b, U32 mode) {
  return prefer_number(a, b, lesser(a, b), mode);
}
template <typename Real>
Real max_number(Real a, Real b, U32 mode) {
  return prefer_number(a, b, greater(a, b), mode);
}

template <typename Real>
Real prefer_nan(Real a, Real b, Real ordered) {
  return quiet(is_signalling(a) ? a : is_signalling(b) ? b : unless_nan(a, ordered));
}
template <typename Real>
Real minimum(Real a, Real b) {
  return prefer_nan(a, b, lesser(a, b));
}
template <typename Real>
Real maximum(Real a, Real b) {
  return prefer_nan(a, b, greater(a, b));
}

// The host's vector instructions make a NaN quiet, and its library need not.
template <typename Real>
Real floor(Real x) {
  return quiet(std::copysign(std::floor(x), x));
}
template <typename Real>
Real ceil(Real x) {
  return quiet(std::copysign(std::ceil(x), x));
}
template <typename Real>
Real trunc(Real x) {
  return quiet(std::copysign(std::trunc(x), x));
}
inline float whole(float x) { return std::nearbyint(x); }

/// Every step is exact, so the host's mode does not matter.
template <typename Real>
Real nearest(Real x) {
  const Real below = std::trunc(abs_of(x));
  const Real rest = abs_of(x) - below;
  const Real even = 2 * std::trunc((below + 1) / 2);
  return quiet(std::copysign(rest > Real{0.5} ? below + 1 : rest == Real{0.5} ? even : below, x));
}

template <typename Format, typename Real>
Real below_one(Real x) {
  constexpr Real largest = 1 - Format::epsilon / 2;
  return x > largest ? largest : x;
}

template <typename Real>
bool is_ordinary(Real x) {
  return to_bits(abs_of(x)) - 1 < to_bits(infinity<Real>) - 1;
}

template <typename Real>
I32 exponent(Real x) {
  const bool tiny = abs_of(x) < std::numeric_limits<Real>::min();
  const I32 field = tiny ? exponent_field(x * power_of_two<Real>(64)) - 64 : exponent_field(x);
  return is_ordinary(x) ? field - bias<Real> + 1 : 0;
}

template <typename Real>
Real significand(Real x) {
  const Real normal = abs_of(x) < std::numeric_limits<Real>::min() ? x * power_of_two<Real>(64) : x;
  return is_ordinary(x) ? from_bits((to_bits(normal) & ~to_bits(infinity<Real>)) | to_bits(Real{0.5})) : x;
}

template <typename Format>
float ldexp(float x, I32 n) {
  return float(x * power_of_two<double>(n < -Format::span ? -Format::span : n > Format::span ? Format::span : n));
}

/// In three steps, of which only the last can lose a bit that matters.
template <typename Format>
double ldexp(double x, I32 n) {
  const auto step = [&] {
    const I32 part = n > 1023 ? 1023 : n < -1022 ? -969 : 0;
    x *= power_of_two<double>(part);
    n -= part;
  };
  step();
  step();
  return x * power_of_two<double>(n > 1023 ? 1023 : n < -1022 ? -1022 : n);
}

template <typename Format, typename Real>
U32 kind_of(Real x) {
  const Real size = abs_of(x);
  const U32 rank = size == 0 ? 0 : size < Format::least_normal ? 1 : size < infinity<Real> ? 2 : 3;
  const U32 kind = to_bits(x) != to_bits(size) ? 5 - rank : 6 + rank;
  return is_signalling(x) ? 0 : std::isnan(x) ? 1 : kind;
}

template <typename Real>
I32 to_signed(Real x) {
  const auto inside = I32(abs_of(x) < Real{0x1p31} ? x : 0);
  return x >= Real{0x1p31}    ? std::numeric_limits<I32>::max()
         : x <= Real{-0x1p31} ? std::numeric_limits<I32>::min()
                              : inside;
}

template <typename Real>
U32 to_unsigned(Real x) {
  const Real positive = x > 0 ? x : 0;
  const U32 low = U32(I32(positive < Real{0x1p31} ? positive : positive < Real{0x1p32} ? positive - Real{0x1p31} : 0));
  return x >= Real{0x1p32} ? ~0U : x >= Real{0x1p31} ? low | 0x80000000 : low;
}

inline U32 truncate_f16(float x, U32 mode) {
  const U32 code = encode(f16_format, x, Rounding::toward_zero);
  const U32 least = flushes_results(mode, 16) ? 0x400 : 0;
  return (code & 0x7fff) < least ? code & 0x8000 : code;
}
inline U32 stochastic_f16(float x, U32 random, U32 mode) {
  return encode_stochastic(f16_format, x, random, saturates(mode));
}
inline U32 stochastic_bf16(float x, U32 random, U32 mode) {
  return encode_stochastic(bf16_format, x, random, saturates(mode));
}

inline FloatFormat fp8_in(U32 mode) { return (mode & fnuz_mode) != 0 ? fp8_fnuz_format : fp8_format; }
inline FloatFormat bf8_in(U32 mode) { return (mode & fnuz_mode) != 0 ? bf8_fnuz_format : bf8_format; }

inline float from_fp8(U32 code, U32 mode) { return decode(fp8_in(mode), code); }
inline float from_bf8(U32 code, U32 mode) { return decode(bf8_in(mode), code); }
inline float from_e5m3(U32 code) { return decode(e5m3_format, code); }
inline U32 to_fp8(float x, U32 mode) { return encode(fp8_in(mode), x, Rounding::nearest_even, saturates(mode)); }
inline U32 to_bf8(float x, U32 mode) { return encode(bf8_in(mode), x, Rounding::nearest_even, saturates(mode)); }
inline U32 to_e5m3(float x, U32 mode) { return encode(e5m3_format, x, Rounding::nearest_even, saturates(mode)); }
inline U32 stochastic_fp8(float x, U32 random, U32 mode) {
  return encode_stochastic(fp8_in(mode), x, random, saturates(mode));
}
inline U32 stochastic_bf8(float x, U32 random, U32 mode) {
  return encode_stochastic(bf8_in(mode), x, random, saturates(mode));
}
inline U32 stochastic_e5m3(float x, U32 random, U32 mode) {
  return encode_stochastic(e5m3_format, x, random, saturates(mode));
}

}  // namespace wavesmith::core::emulator::fn
