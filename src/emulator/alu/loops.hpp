// Every loop over lanes. One file for each width includes this, after it has defined WIDTH as the functions' attribute.
// It then defines `pack_flags`.
#pragma once

#include "emulator/alu/approximations.hpp"
#include "emulator/alu/formula.hpp"

namespace wavesmith::core::emulator {
namespace {  // NOLINT(cert-dcl59-cpp,google-build-namespaces,misc-anonymous-namespace-in-header): one copy for each
             // width

// A wave is one block or two.
constexpr std::size_t block = 32;

struct alignas(64) Block {
  U32 lane[block];
};

constexpr Block lane_bits = [] {
  Block bits{};
  for (unsigned i = 0; i < block; ++i) bits.lane[i] = 1U << i;
  return bits;
}();

/// One bit for each dword, which is all ones or zero.
WIDTH inline U32 pack_flags(const Block& flags);

// Lanes do not depend on each other, even where the result is a source.
#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#pragma clang diagnostic ignored "-Wpass-failed"
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

#define LANE U32(first + i)
#define MODE setting.value
#define SOURCE(name, k) name[k].lane[first + i]
#define SOURCE_PAIR(name, k) (U64{SOURCE(name, (k) + 1)} << 32 | SOURCE(name, k))
#define RESULT(k, value) SOURCE(d, k) = (value)
#define RESULT_PAIR(k, value) (RESULT(k, U32(value)), RESULT((k) + 1, U32((value) >> 32)))
#define FLAG ((U32(word >> first) & lane_bits.lane[i]) != 0)
#define SET_FLAG(value) flags.lane[i] = (value) ? ~0U : 0

#define LOOP(name, has_flags, ...)                                                                                 \
  WIDTH LaneMask name([[maybe_unused]] Lanes* d, [[maybe_unused]] const Lanes* a, [[maybe_unused]] const Lanes* b, \
                      [[maybe_unused]] const Lanes* c, [[maybe_unused]] U64 word, Setting setting) {               \
    LaneMask packed = 0;                                                                                           \
    std::size_t first = 0;                                                                                         \
    do {                                                                                                           \
      [[maybe_unused]] Block flags;                                                                                \
      INDEPENDENT for (std::size_t i = 0; i < block; ++i) { __VA_ARGS__ }                                          \
      if constexpr (has_flags) packed |= LaneMask{pack_flags(flags)} << first;                                     \
    } while ((first += block) < setting.lanes);                                                                    \
    return packed;                                                                                                 \
  }

#define FORMULA(number, has_flags, ...) LOOP(formula##number, has_flags, __VA_ARGS__)
#include "isa/loops.inc"
#undef FORMULA

Loop formula_loop(unsigned body) {
  switch (body) {
#define FORMULA(number, ...) \
  case number: return formula##number;
#include "isa/loops.inc"
#undef FORMULA
    default: return nullptr;
  }
}

template <typename Real>
Real clamp_to_unit(Real x, U32 mode) {
  const Real limited = x > 0 ? (x < 1 ? x : 1) : 0;
  const auto kept = fn::Bits<Real>{0} - ((mode & clamp_nan_mode) == 0 ? 1 : 0);
  return std::isnan(x) ? fn::from_bits(fn::to_bits(x) & kept) : limited;
}

#define A SOURCE(a, 0)
#define PAIR SOURCE_PAIR(a, 0)
#define LOW U32(word)
#define HIGH U32(word >> 32)
#define HELPER(name, value) LOOP(name, false, RESULT(0, value);)
#define WIDE_HELPER(name, value) LOOP(name, false, const U64 pair = value; RESULT_PAIR(0, pair);)
HELPER(broadcast, LOW)
HELPER(shift, A << LOW >> HIGH)
HELPER(shift_signed, U32(I32(A << LOW) >> HIGH))
HELPER(mask, (A & LOW) ^ HIGH)
HELPER(merge, (A << MODE & LOW) | (SOURCE(b, 0) & HIGH))
LOOP(select, false, const U32 chosen = A; const U32 other = SOURCE(b, 0); RESULT(0, FLAG ? chosen : other);)
HELPER(flush, (A & LOW) < HIGH ? A & MODE : A)
LOOP(flush_f64, false, const U32 low = A; const U32 high = SOURCE(a, 1); const bool tiny = (high & LOW) < HIGH;
     RESULT(0, tiny ? 0 : low); RESULT(1, tiny ? high& MODE : high);)
HELPER(widen_f16, fn::to_bits(fn::widen<fn::F16>(A >> MODE)))
HELPER(narrow_f16, fn::narrow<fn::F16>(fn::from_bits(A), MODE))
HELPER(narrow_f16_directed, encode(f16_format, fn::from_bits(A), rounding_of(MODE, 16), fn::saturates(MODE)))
HELPER(narrow_bf16, fn::narrow<fn::Bf16>(fn::from_bits(A), MODE))
HELPER(scale_f32, fn::to_bits(fn::from_bits(A) * fn::power_of_two<float>(I32(MODE))))
WIDE_HELPER(scale_f64, fn::to_bits(fn::from_bits(PAIR) * fn::power_of_two<double>(I32(MODE))))
HELPER(clamp_f32, fn::to_bits(clamp_to_unit(fn::from_bits(A), MODE)))
WIDE_HELPER(clamp_f64, fn::to_bits(clamp_to_unit(fn::from_bits(PAIR), MODE)))

Loop helper_loop(Helper helper) {
  switch (helper) {
    case Helper::broadcast: return broadcast;
    case Helper::shift: return shift;
    case Helper::shift_signed: return shift_signed;
    case Helper::mask: return mask;
    case Helper::merge: return merge;
    case Helper::select: return select;
    case Helper::flush: return flush;
    case Helper::flush_f64: return flush_f64;
    case Helper::widen_f16: return widen_f16;
    case Helper::narrow_f16: return narrow_f16;
    case Helper::narrow_f16_directed: return narrow_f16_directed;
    case Helper::narrow_bf16: return narrow_bf16;
    case Helper::scale_f32: return scale_f32;
    case Helper::scale_f64: return scale_f64;
    case Helper::clamp_f32: return clamp_f32;
    case Helper::clamp_f64: return clamp_f64;
  }
  return nullptr;
}

template <unsigned scalar_dwords, bool has_result, bool has_flags>
WIDTH void run_plain(Wave& wave, const Step& step) {
  const auto& plain = step.get<PlainStep>();
  const Setting setting{wave.lanes, plain.mode};
  std::array<Lanes, 2> scalar;  // NOLINT(cppcoreguidelines-pro-type-member-init): written before it is read
  for (unsigned i = 0; i < scalar_dwords; ++i)
    broadcast(&scalar[i], nullptr, nullptr, nullptr, wave.scalar[plain.scalar + i], setting);
  const std::array<const Lanes*, 3> spaces{scalar.data(), wave.vector, plain.constants};
  const auto source = [&](unsigned i) { return spaces[unsigned(plain.sources[i].space)] + plain.sources[i].index; };

  const LaneMask active = wave.exec();
  const bool in_place = !has_result || active == wave.all_lanes;
  Lanes* result = wave.vector + plain.result;
  std::array<Lanes, max_result_dwords> staged;  // NOLINT(cppcoreguidelines-pro-type-member-init): likewise
  const LaneMask flags = plain.loop(in_place ? result : staged.data(), source(0), source(1), source(2),
                                    has_flags ? wave.mask(plain.flags_in) : 0, setting);
  if (!in_place) {
    for (unsigned i = 0; i < plain.result_dwords; ++i)
      select(result + i, &staged[i], result + i, nullptr, active, setting);
  }
  if constexpr (has_flags) {
    for (const unsigned index : plain.flags_out) wave.set_mask(index, flags & active);
  }
}

// The commonest step of all needs no frame of its own.
void run_simplest(Wave& wave, const Step& step) {
  if (wave.exec() != wave.all_lanes) return run_plain<0, true, false>(wave, step);
  const auto& plain = step.get<PlainStep>();
  const auto source = [&](Place place) {
    return (place.space == Place::Space::constant ? plain.constants : wave.vector) + place.index;
  };
  plain.loop(wave.vector + plain.result, source(plain.sources[0]), source(plain.sources[1]), source(plain.sources[2]),
             0, {wave.lanes, plain.mode});
}

template <unsigned scalar_dwords>
Loops::Run plain_with(bool has_result, bool has_flags) {
  if (!has_result) return run_plain<scalar_dwords, false, true>;
  if (has_flags) return run_plain<scalar_dwords, true, true>;
  return scalar_dwords == 0 ? run_simplest : run_plain<scalar_dwords, true, false>;
}

Loops::Run plain_runner(unsigned scalar_dwords, bool has_result, bool has_flags) {
  return (scalar_dwords == 0   ? plain_with<0>
          : scalar_dwords == 1 ? plain_with<1>
                               : plain_with<2>)(has_result, has_flags);
}

}  // namespace
}  // namespace wavesmith::core::emulator
