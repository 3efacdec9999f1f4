#include "emulator/alu/plan.hpp"

#include <algorithm>
#include <cfenv>

namespace wavesmith::core::emulator {
namespace {

using enum Place::Space;

// Two halves with three sources each, every modifier and every flush need fewer.
constexpr unsigned max_temporaries = 64;

struct PlannedStep {
  std::span<const Pass> passes;
  const Lanes* constants;
  const Dpp* dpp;
  Loop select;
  Destination destination;
  std::uint16_t fetched;  // the register that DPP reads, into the first temporaries
  std::uint8_t fetched_dwords;
  bool in_place;  // no pass reads what an earlier one gives to the result
  int host_rounding;
};

void run_planned(Wave& wave, const PlannedStep& step) {
  const Destination& destination = step.destination;
  const bool to_lanes = destination.kind == Destination::Kind::lanes;
  const std::uint32_t lanes = to_lanes ? wave.lanes : 1;
  std::array<Lanes, max_temporaries> temporaries;  // NOLINT(cppcoreguidelines-pro-type-member-init): passes write them
  std::array<Lanes, max_result_dwords> staged;     // NOLINT(cppcoreguidelines-pro-type-member-init): likewise
  const LaneMask active =
      step.dpp == nullptr ? wave.exec()
                          : fetch(*step.dpp, wave, wave.vector + step.fetched, step.fetched_dwords, temporaries.data());
  const bool in_place = step.in_place && active == wave.all_lanes;
  Lanes* const output = in_place ? wave.vector + destination.index : staged.data();
  const std::array<const Lanes*, 3> spaces{temporaries.data(), wave.vector, step.constants};

  if (step.host_rounding != FE_TONEAREST) std::fesetround(step.host_rounding);
  LaneMask flags = 0;
  for (const Pass& pass : step.passes) {
    const auto source = [&](unsigned i) { return spaces[unsigned(pass.sources[i].space)] + pass.sources[i].index; };
    flags |= pass.loop((pass.result.space == result ? output : temporaries.data()) + pass.result.index, source(0),
                       source(1), source(2), pass.word | wave.pair(pass.scalar), {lanes, pass.value});
  }
  if (step.host_rounding != FE_TONEAREST) std::fesetround(FE_TONEAREST);

  if (destination.kind == Destination::Kind::scc) return wave.set_scc((flags & 1) != 0);
  if (destination.kind == Destination::Kind::scalar) {
    wave.scalar[destination.index] = staged[0].lane[0];
    return;
  }
  for (unsigned i = 0; !in_place && i < destination.dwords; ++i) {
    Lanes* const target = wave.vector + destination.index + i;
    step.select(target, &staged[i], target, nullptr, active, {lanes, 0});
  }
  for (const unsigned index : destination.masks) wave.set_mask(index, flags & active);
}

std::uint64_t join(std::uint32_t low, std::uint32_t high) { return std::uint64_t{high} << 32 | low; }

// Only a packed instruction delivers twice, and the first half of its result may be a source of the second.
bool can_write_in_place(std::span<const Pass> passes, const Destination& destination) {
  const auto first = std::ranges::find(passes, result, [](const Pass& pass) { return pass.result.space; });
  if (destination.kind != Destination::Kind::lanes || first == passes.end()) return false;
  return std::none_of(first + 1, passes.end(), [&](const Pass& pass) {
    return std::ranges::any_of(pass.sources, [&](Place place) {
      return place.space == registers && unsigned(place.index - destination.index) < destination.dwords / 2U;
    });
  });
}

}  // namespace

Place Plan::reserve(Place::Space space, unsigned dwords) {
  if (space == constant) constants_.resize(constants_.size() + dwords);
  if (space == temporary) temporaries_ += dwords;
  if (temporaries_ > max_temporaries) refuse(decoded_, "it has too many modifiers");
  return {std::uint16_t((space == constant ? constants_.size() : temporaries_) - dwords), space};
}

void Plan::add(const Pass& pass) {
  if (pass.result.space != constant) return passes_.push_back(pass);
  const auto source = [&](unsigned i) {
    return &constants_[pass.sources[i].space == constant ? pass.sources[i].index : 0];
  };
  pass.loop(&constants_[pass.result.index], source(0), source(1), nullptr, pass.word, {max_lanes, pass.value});
}

Place Plan::load(const Operand& operand, bool repeats) {
  if (operand.is(Operand::Kind::vector)) return {operand.index, registers};
  const bool is_constant = operand.is(Operand::Kind::constant);
  const Place place = reserve(is_constant ? constant : temporary, operand.dwords);
  for (unsigned i = 0; i < operand.dwords; ++i) {
    const unsigned from = repeats ? i % (operand.dwords / 2U) : i;
    add({loops_.helper(Helper::broadcast), from < 2 ? operand.bits >> 32 * from : 0, 0,
         std::uint16_t(is_constant ? zero_index : operand.index + from), place.plus(i)});
  }
  return place;
}

Place Plan::fetch(const Operand& operand, const Dpp& dpp) {
  dpp_ = dpp;
  fetched_ = operand;
  return reserve(temporary, operand.dwords);
}

Place Plan::apply(Helper helper, Place a, std::uint32_t low, std::uint32_t high, std::uint32_t value, Place b) {
  const bool wide = helper == Helper::flush_f64 || helper == Helper::scale_f64 || helper == Helper::clamp_f64;
  const bool is_constant = a.space == constant && (helper != Helper::merge || b.space == constant);
  const Place place = reserve(is_constant ? constant : temporary, wide ? 2 : 1);
  add({loops_.helper(helper), join(low, high), value, zero_index, place, {a, b}});
  return place;
}

Place Plan::mask_pair(Place a, std::uint32_t kept, std::uint32_t flipped) {
  const Place place = apply(Helper::mask, a, ~0U, 0);
  apply(Helper::mask, a.plus(1), kept, flipped);
  return place;
}

void Plan::copy(Place a) {
  add({loops_.helper(Helper::mask), join(~0U, 0), 0, zero_index, reserve(temporary, 1), {a}});
}

Place Plan::compute(unsigned body, const std::array<Place, 3>& sources, unsigned dwords, std::uint32_t mode,
                    unsigned flags) {
  const Place place = reserve(temporary, dwords);
  add({loops_.formula(body), 0, mode, std::uint16_t(flags), place, sources});
  return place;
}

std::optional<Step> Plan::as_plain_step(const Destination& destination, const Lanes* constants) const {
  const std::size_t scalars = passes_.size() - 1;
  const Pass& last = passes_.back();
  if (dpp_ || destination.kind != Destination::Kind::lanes || scalars > 2 || last.word != 0) return std::nullopt;
  for (std::size_t i = 0; i < scalars; ++i) {
    const Pass& pass = passes_[i];
    if (pass.loop != loops_.helper(Helper::broadcast) || pass.scalar != passes_[0].scalar + i) return std::nullopt;
  }
  const bool has_flags = last.scalar != zero_index || destination.masks != Destination().masks;
  return make_step(decoded_, loops_.plain(unsigned(scalars), destination.dwords != 0, has_flags),
                   PlainStep{last.loop, constants, last.sources, last.value, passes_[0].scalar, last.scalar,
                             destination.masks, destination.index, destination.dwords});
}

Step Plan::finish(const Destination& destination, Rounding rounding) {
  const Lanes* constants = keep<Lanes>(*decoded_.arena, constants_).data();
  if (rounding == Rounding::nearest_even) {
    if (const auto step = as_plain_step(destination, constants)) return *step;
  }
  constexpr std::array host_roundings{FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  return make_step<run_planned>(
      decoded_, PlannedStep{keep<Pass>(*decoded_.arena, passes_), constants,
                            dpp_ ? keep<Dpp>(*decoded_.arena, {&*dpp_, 1}).data() : nullptr,
                            loops_.helper(Helper::select), destination, fetched_.index, fetched_.dwords,
                            can_write_in_place(passes_, destination), host_roundings[unsigned(rounding)]});
}

}  // namespace wavesmith::core::emulator
