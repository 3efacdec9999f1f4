// The functions that the hardware only approximates, and the steps that make an exact division from its reciprocal.
//
// The approximations are series in f64, good to about 2^-38 before they are rounded to f32. They call no library, so
// every host gives the same bits.
#pragma once

#include <algorithm>
#include <array>
#include <numbers>

#include "emulator/alu/float_functions.hpp"

namespace wavesmith::core::emulator::fn {

/// Horner's rule for the sum of `coefficient(k) * x^k`, for k from `first` to `last`, divided by `x^first`.
template <auto coefficient, int last, int first = 0>
double series(double x) {
  constexpr double own = coefficient(first);
  if constexpr (first == last) {
    return own;
  } else {
    return own + x * series<coefficient, last, first + 1>(x);
  }
}

constexpr double exp_term(int k) { return k == 0 ? 1 : exp_term(k - 1) / k; }
constexpr double sin_term(int k) { return (k % 2 == 0 ? 1 : -1) * exp_term(2 * k + 1); }
constexpr double atanh_term(int k) { return 1.0 / (2 * k + 1); }

/// A NaN gives a number.
inline double wide_exp2(float x) {
  const float limited = x > -200 ? (x < 200 ? x : 200) : -200;
  const float n = std::floor(limited + 0.5F);
  return series<exp_term, 10>((double(limited) - n) * std::numbers::ln2) * power_of_two<double>(I32(n));
}

inline float exp2(float x) {
  const auto result = float(wide_exp2(x));
  return std::isnan(x) ? quiet(x) : abs_of(x) == infinity<float> ? (x > 0 ? x : 0) : result;
}

/// With m from 1/sqrt(2) to sqrt(2), ln(m) is 2 atanh((m - 1) / (m + 1)).
inline float log2(float x) {
  const float fraction = significand(x);
  const bool small = fraction < float(std::numbers::sqrt2 / 2);
  const double m = small ? 2 * fraction : fraction;
  const double s = (m - 1) / (m + 1);
  const auto result =
      float((exponent(x) - (small ? 1 : 0)) + 2 * std::numbers::log2e * s * series<atanh_term, 7>(s * s));
  return x < 0 ? invalid<float> : x == 0 ? -infinity<float> : x == 1 ? 0 : x < infinity<float> ? result : quiet(x);
}

/// `turns` is from -1/4 to 1/4, and comes from the source `x`.
inline float sine_of(double turns, float x) {
  const double angle = 2 * std::numbers::pi * turns;
  const auto sine = float(angle * series<sin_term, 8>(angle * angle));
  const float result = turns == 0 ? 0 : abs_of(turns) == 0.25 ? float(4 * turns) : sine > 1 ? 1 : sine < -1 ? -1 : sine;
  return abs_of(x) < infinity<float> ? result : std::isnan(x) ? quiet(x) : invalid<float>;
}

inline float sin(float x) {
  const float rest = x - nearest(x);
  const float result = sine_of(abs_of(rest) > 0.25F ? std::copysign(0.5F, rest) - rest : rest, x);
  return x == 0 ? x : result;
}

inline float cos(float x) { return sine_of(0.25 - abs_of(x - nearest(x)), x); }

inline float tanh(float x) {
  const double size = abs_of(x) < 20 ? abs_of(x) : 20;
  // e^(2x) - 1, from that of a 64th of the argument, which keeps small values accurate.
  double grown = size / 32 * series<exp_term, 13, 1>(size / 32);
  for (int i = 0; i < 6; ++i) grown *= grown + 2;
  return std::isnan(x) ? quiet(x) : std::copysign(float(grown / (grown + 2)), x);
}

// Division. A compiler refines a reciprocal by Newton's method, which fails if a term is denormal or overflows. So the
// operands are first moved by `step` binades, both or only one, and the last multiply-add moves the quotient back.
template <typename Real>
struct Division {
  static constexpr bool wide = sizeof(Real) == 8;
  static constexpr Real step = power_of_two<Real>(wide ? 128 : 64);
  static constexpr Real least = std::numeric_limits<Real>::min();

  Real denominator, numerator;

  [[nodiscard]] I32 gap() const { return exponent_field(numerator) - exponent_field(denominator); }
  [[nodiscard]] bool has_zero() const {
    return std::min(to_bits(abs_of(numerator)), to_bits(abs_of(denominator))) == 0;
  }
  [[nodiscard]] bool is_huge() const { return gap() >= (wide ? 768 : 96); }
  [[nodiscard]] bool is_tiny() const { return abs_of(numerator) < abs_of(denominator) * least; }
};

template <typename Format, typename Real>
bool scales_quotient(Real denominator, Real numerator) {
  const Division<Real> division{denominator, numerator};
  return !division.has_zero() && (division.is_huge() || division.is_tiny());
}

template <typename Format, typename Real>
Real scale_operand(Real x, Real denominator, Real numerator) {
  const Division<Real> division{denominator, numerator};
  const Real up = division.step;
  const Real down = 1 / up;
  const Real size = abs_of(denominator);
  // Each line overrules those above it.
  Real factor = exponent_field(numerator) <= (division.wide ? 53 : 23) ? up : 1;
  factor = division.is_tiny() ? (x == numerator ? up : 1) : factor;
  factor = size > 1 / division.least ? (division.is_tiny() ? (x == denominator ? down : 1) : down) : factor;
  factor = size < division.least ? up : factor;
  factor = division.is_huge() ? (x == denominator ? up : 1) : factor;
  return division.has_zero() ? invalid<Real> : x * factor;
}

/// The addend is nearly the quotient, so its size tells which way that was moved.
template <typename Format, typename Real>
Real unscale_fma(Real a, Real b, Real c, bool scaled, U32 mode) {
  constexpr Real step = Division<Real>::step;
  constexpr Real half_unit = std::numeric_limits<Real>::denorm_min() * step / 2;
  const Real sum = fma<Format>(a, b, c);
  // A denormal quotient is rounded again. If the first rounding ended on a tie, what it lost must break that.
  const Real lost = std::fma(a, b, c - sum);
  const Real tie = rounding_of(mode, 8 * sizeof(Real)) == Rounding::nearest_even ? half_unit : -1;
  const Real nudged = abs_of(lost) > 0 ? sum + std::copysign(half_unit, lost) : sum;
  const Real lowered = (abs_of(sum * (1 / step) * step - sum) == tie ? nudged : sum) * (1 / step);
  const Real moved = abs_of(c) >= 2 ? sum * step : std::copysign(lowered, sum);
  return scaled ? moved : sum;
}

template <typename Format, typename Real>
Real fix_quotient(Real quotient, Real denominator, Real numerator, U32 mode) {
  using Limits = std::numeric_limits<Real>;
  const Real sign = from_bits(to_bits(denominator) ^ to_bits(numerator));
  const Real below = abs_of(denominator);
  const Real above = abs_of(numerator);
  // Each line overrules those above it.
  Real size = abs_of(quotient);
  if constexpr (!std::is_same_v<Format, F16>) {
    const Rounding rounding = rounding_of(mode, 8 * sizeof(Real));
    const Real outward = rounding == Rounding::up ? 1 : rounding == Rounding::down ? -1 : 0;
    const Real overflow = rounding == Rounding::nearest_even ? infinity<Real> : Limits::max();
    const bool away = std::copysign(Real{1}, sign) == outward;
    size = size < infinity<Real> ? size : away ? infinity<Real> : overflow;
    const Real underflow = away ? Limits::denorm_min() : 0;
    size = Division<Real>{denominator, numerator}.gap() < -bias<Real> - fraction_bits<Real> ? underflow : size;
  }
  size = below == infinity<Real> ? 0 : above == 0 ? 0 : size;
  size = below == 0 ? infinity<Real> : above == infinity<Real> ? above : size;
  const Real result = (below == above ? !is_ordinary(below) : false) ? invalid<Real> : std::copysign(size, sign);
  return quiet(unless_nan(numerator, unless_nan(denominator, result)));
}

[[gnu::noinline]] inline double two_over_pi(double x, U32 segment) {
  // The first 1201 bits after the point, from the highest down.
  static constexpr std::array<U64, 19> words{
      0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
      0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
      0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
      0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};
  const auto word = [&](unsigned index) { return index < words.size() ? words[index] : 0; };
  const I32 field = exponent_field(x);
  const unsigned first = 53 * segment + unsigned(std::max(field - 1077, 0));
  const auto run = U64((U128{word(first / 64)} << 64 | word(first / 64 + 1)) << first % 64 >> (128 - 53));
  const int scale = -53 - int(first) + (field >= 1968 ? 128 : 0);
  const int dropped = std::clamp(-1074 - scale, 0, 63);  // a denormal is truncated
  return std::ldexp(double(run >> dropped), scale + dropped);
}

}  // namespace wavesmith::core::emulator::fn
