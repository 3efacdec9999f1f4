// The ALU against the host's arithmetic and its library.
#include <gtest/gtest.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <random>

#include "alu_wave.hpp"
#include "base/format.hpp"
#include "emulator/numbers.hpp"

namespace wavesmith::test {
namespace {

using core::emulator::FloatFormat;
using core::emulator::Rounding;

constexpr std::array roundings{Rounding::nearest_even, Rounding::up, Rounding::down, Rounding::toward_zero};

// A format as the sorted list of its positive numbers, from the definition. One more follows the largest.
struct Numbers {
  FloatFormat format;
  std::vector<long double> list;

  explicit Numbers(FloatFormat of) : format(of) {
    const unsigned unit = 1U << format.fraction_bits;
    for (unsigned code = 0; code <= format.largest() + 1; ++code) {
      const int field = int(code / unit);
      list.push_back(std::ldexp(static_cast<long double>(code % unit + (field == 0 ? 0 : unit)),
                                std::max(field, 1) - format.bias - format.fraction_bits));
    }
  }

  [[nodiscard]] long double value(unsigned code) const {
    return (code > format.top() ? -1 : 1) * list[code & format.top()];
  }

  // The code of the magnitude, by searching.
  [[nodiscard]] unsigned round(long double x, Rounding rounding) const {
    const long double size = std::fabs(x);
    const auto below = unsigned(std::upper_bound(list.begin(), list.end() - 1, size) - list.begin() - 1);
    if (rounding != Rounding::nearest_even)
      return below + unsigned(size != list[below] && rounding == (x < 0 ? Rounding::down : Rounding::up));
    const long double middle = (list[below] + list[below + 1]) / 2;
    return below + unsigned(size > middle || (size == middle && below % 2 == 1));
  }
};

TEST(Numbers, EachFormatRoundsToItsNeighbours) {
  using namespace core::emulator;  // NOLINT(google-build-using-namespace): all the formats
  for (const FloatFormat format : {f16_format, bf16_format, fp8_format, bf8_format, fp8_fnuz_format, bf8_fnuz_format,
                                   e5m3_format, fp6_format, bf6_format, fp4_format}) {
    const Numbers numbers(format);
    for (unsigned code = 0; code < format.largest(); code += format.bits() == 16 ? 13 : 1) {
      const auto exact = float(numbers.list[code]);
      ASSERT_EQ(decode(format, code), exact);
      const auto middle = float((numbers.list[code] + numbers.list[code + 1]) / 2);
      for (const float x : {exact, std::nextafter(middle, 0.0F), middle, -std::nextafter(middle, 2 * middle)}) {
        for (const Rounding rounding : roundings)
          ASSERT_EQ(encode(format, x, rounding) & format.top(), numbers.round(x, rounding)) << x;
      }
      ASSERT_EQ(encode_stochastic(format, middle, 0x7fffffff), code);
      ASSERT_EQ(encode_stochastic(format, middle, 0x80000000), code + 1);
    }
  }
}

// The sums are exact in a long double, since the exponents of bf16 are kept close together.
void check_short_floats(const char* mcpu, FloatFormat format, const char* line, Rounding rounding) {
  const Numbers numbers(format);
  std::mt19937 random(1);
  AluWave alu(mcpu);
  alu.wave.mode |= unsigned(rounding) << 2;
  const auto step = alu.prepare(line);
  const auto draw = [&] {
    return (random() & 0x8000) | (format.exponent_bits == 5 ? random() % 0x7c00 : 0x3800 + random() % 0x1000);
  };
  for (int round = 0; round < 100; ++round) {
    for (unsigned i = 0; i < 3 * alu.wave.lanes; ++i) alu.set(1 + i % 3, i / 3, std::uint32_t(draw() << 16));
    alu.run(step);
    for (unsigned lane = 0; lane < alu.wave.lanes; ++lane) {
      const auto source = [&](unsigned number) { return numbers.value(alu.get(number, lane) >> 16); };
      const long double exact = source(1) * source(2) + source(3);
      ASSERT_EQ(alu.get(0, lane) >> 16, numbers.round(exact, rounding) | (exact < 0 ? 0x8000 : 0))
          << line << ' ' << exact;
    }
  }
}

TEST(Alu, ShortFloatsAreRoundedOnce) {
  for (const Rounding rounding : roundings)
    check_short_floats("gfx942", core::emulator::f16_format, "v_pk_fma_f16 v0, v1, v2, v3", rounding);
  check_short_floats("gfx1250", core::emulator::bf16_format, "v_pk_fma_bf16 v0, v1, v2, v3", Rounding::nearest_even);
}

// Any bits, but often few in the fraction, and an exponent at either end of the range.
template <typename Real>
Real draw_real(std::mt19937_64& random) {
  using Limits = std::numeric_limits<Real>;
  const int span = Limits::max_exponent - Limits::min_exponent + Limits::digits;
  const int offset = int(random() % (random() % 2 == 0 ? span : 2 * Limits::digits));
  const int exponent = random() % 2 == 0 ? Limits::max_exponent - offset : Limits::max_exponent - span + offset;
  const int bits = random() % 4 == 0 ? 3 : Limits::digits;
  if (random() % 32 == 0)
    return std::array<Real, 4>{0, -Real{0}, Limits::infinity(), Limits::quiet_NaN()}[random() % 4];
  return (random() % 2 == 0 ? 1 : -1) *
         std::ldexp(Real(random() >> (64 - bits)), (random() % 3 == 0 ? int(random() % 8) : exponent) - bits);
}

// The sources are v2, v4 and v6, and the result is v0.
template <typename Real, typename Answer>
void check_reals(const std::vector<std::string>& lines, Answer answer, Rounding rounding = Rounding::nearest_even,
                 int rounds = 40) {
  std::mt19937_64 random(2);
  AluWave alu("gfx942");
  alu.wave.mode |= unsigned(rounding) * 5;
  std::vector<core::emulator::Step> steps;
  for (std::string line : lines) {
    for (std::size_t at = 0; (at = line.find('$')) != std::string::npos;) {
      const int number = std::stoi(line.substr(at + 1, 2), nullptr, 16) * 2;
      line.replace(at, 2,
                   sizeof(Real) == 4 ? core::format("v{}", number) : core::format("v[{}:{}]", number, number + 1));
    }
    steps.push_back(alu.prepare(line.replace(line.find('#'), 1, std::to_string(8 * sizeof(Real)))));
  }
  for (int round = 0; round < rounds; ++round) {
    for (unsigned i = 0; i < 3 * 64; ++i) alu.set(2 + 2 * (i % 3), i / 3, draw_real<Real>(random));
    for (const auto& step : steps) alu.run(step);
    for (unsigned lane = 0; lane < 64; ++lane) {
      std::fesetround(std::array{FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}[unsigned(rounding)]);
      const volatile Real a = alu.get<Real>(2, lane);
      const volatile Real expected = answer(a, alu.get<Real>(4, lane), alu.get<Real>(6, lane));
      std::fesetround(FE_TONEAREST);
      const Real got = alu.get<Real>(0, lane);
      ASSERT_TRUE(std::isnan(got) ? std::isnan(expected)
                                  : got == expected && std::signbit(got) == std::signbit(expected))
          << lines.back() << std::hexfloat << " of " << a << ", " << alu.get<Real>(4, lane) << " is " << got << ", not "
          << expected;
    }
  }
}

template <typename Real>
void check_arithmetic() {
  for (const Rounding rounding : roundings) {
    check_reals<Real>({"v_add_f# $0, $1, $2"}, [](Real a, Real b, Real) { return a + b; }, rounding);
    check_reals<Real>({"v_mul_f# $0, $1, $2"}, [](Real a, Real b, Real) { return a * b; }, rounding);
    check_reals<Real>(
        {"v_fma_f# $0, $1, $2, -$3"}, [](Real a, Real b, Real c) { return std::fma(a, b, -c); }, rounding);
    check_reals<Real>(
        {"v_rndne_f# $0, $1"},
        [](Real a, Real, Real) { return std::isinf(a) ? a : std::copysign(a - std::remainder(a, Real{1}), a); },
        rounding);
    check_reals<Real>(
        {"v_frexp_exp_i32_f# v8, $2", "v_ldexp_f# $0, $1, v8"},
        [](Real a, Real b, Real) {
          int exponent = 0;
          if (std::isfinite(b)) std::frexp(b, &exponent);
          return Real(std::ldexp(static_cast<long double>(a), exponent));
        },
        rounding);
  }
  // What compilers write for a / b.
  check_reals<Real>(
      {"v_div_scale_f# $4, s[0:1], $2, $2, $1", "v_div_scale_f# $5, vcc, $1, $2, $1", "v_rcp_f# $6, $4",
       "v_fma_f# $7, -$4, $6, 1.0", "v_fma_f# $6, $7, $6, $6", "v_mul_f# $8, $5, $6", "v_fma_f# $7, -$4, $8, $5",
       "v_fma_f# $8, $7, $6, $8", "v_fma_f# $7, -$4, $8, $5", "v_div_fmas_f# $7, $7, $6, $8",
       "v_div_fixup_f# $0, $7, $2, $1"},
      [](Real a, Real b, Real) { return a / b; }, Rounding::nearest_even, 1000);
}

TEST(Alu, SinglesMatchTheHost) { check_arithmetic<float>(); }
TEST(Alu, DoublesMatchTheHost) { check_arithmetic<double>(); }

TEST(Alu, ApproximationsAreWithinTheirStatedError) {
  constexpr long double turn = 2 * 3.14159265358979323846264338327950288L;
  const std::pair<const char*, long double (*)(long double)> functions[] = {
      {"v_exp_f32", [](long double x) { return std::exp2(x); }},
      {"v_log_f32", [](long double x) { return std::log2(x); }},
      {"v_rsq_f32", [](long double x) { return 1 / std::sqrt(x); }},
      {"v_tanh_f32", [](long double x) { return std::tanh(x); }},
      {"v_sin_f32", [](long double x) { return std::sin(turn * std::remainder(x, 1.0L)); }},
      {"v_cos_f32", [](long double x) { return std::sin(turn * (0.25L - std::fabs(std::remainder(x, 1.0L)))); }}};
  std::mt19937 random(3);
  AluWave alu("gfx1250");
  for (const auto& [mnemonic, function] : functions) {
    const auto step = alu.prepare(mnemonic + std::string(" v0, v1"));
    for (int round = 0; round < 500; ++round) {
      for (unsigned lane = 0; lane < 32; ++lane)
        alu.set(1, lane, std::ldexp(float(std::int32_t(random())), -25 - int(random() % (lane + 1))));
      alu.run(step);
      for (unsigned lane = 0; lane < 32; ++lane) {
        const long double exact = function(alu.get<float>(1, lane));
        const auto got = alu.get<float>(0, lane);
        ASSERT_TRUE(std::isnan(exact) ? std::isnan(got)
                                      : std::fabs(got - exact) <=
                                            std::ldexp(0.501L, std::ilogb(exact + 1e-30L) - 23) + 1e-19L * (got == 0))
            << mnemonic << " of " << std::hexfloat << alu.get<float>(1, lane) << " is " << got << ", not " << exact;
      }
    }
  }
}

}  // namespace
}  // namespace wavesmith::test
