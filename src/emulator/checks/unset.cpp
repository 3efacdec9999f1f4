#include "emulator/checks/unset.hpp"

#include <algorithm>

#include "emulator/control/workgroup.hpp"
#include "program/uses.hpp"

namespace wavesmith::core::emulator {
namespace {

constexpr Lanes noise = [] {
  Lanes bits{};
  std::uint64_t state = 1;
  for (std::uint32_t& each : bits.lane) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    each = std::uint32_t(state >> 32) | 1;
  }
  return bits;
}();

std::span<std::uint32_t> register_in(Wave& wave, unsigned number) {
  if (number < first_vector) return {&wave.scalar[number], 1};
  return {wave.vector[number - first_vector].lane, wave.lanes};
}

}  // namespace

UnsetBits::UnsetBits(unsigned vectors)
    : states(first_vector + vectors), vectors_(vectors), is_fresh_(states.size()), origins_(states.size()) {}

void UnsetBits::start(const Wave& wave) {
  shadow_.vector = vectors_.data();
  shadow_.lanes = wave.lanes;
  shadow_.all_lanes = wave.all_lanes;
  std::ranges::fill(states, RegisterState{wave.all_lanes});
  std::fill(&states[scc_index + 1], &states[first_vector], RegisterState{});
  std::fill(states.end() - spare_vectors, states.end(), RegisterState{});
  std::fill(is_fresh_.begin(), is_fresh_.end(), true);
  std::ranges::fill(origins_, Origin{});
}

std::uint32_t UnsetBits::bits(unsigned number, unsigned lane) const {
  if ((states[number].unset >> lane & 1) == 0) return 0;
  if (is_fresh_[number]) return number == scc_index ? 1 : ~0U;
  return number < first_vector ? shadow_.scalar[number] : vectors_[number - first_vector].lane[lane];
}

std::optional<unsigned> UnsetBits::first_unset(const Touch& touch, LaneMask lanes) const {
  for (unsigned number = touch.first; number < touch.end(); ++number) {
    if ((states[number].unset & lanes) != 0) return number;
  }
  return std::nullopt;
}

void UnsetBits::set(const Touch& touch, LaneMask lanes) {
  for (unsigned number = touch.first; number < touch.end(); ++number) {
    if (touch.halves == both_halves) {
      set(number, lanes);
    } else if ((states[number].unset & lanes) != 0) {
      const std::uint32_t kept = touch.halves == low_half ? 0xffff'0000 : 0xffff;
      mirror(number - first_vector, 1, origins_[number], [&](Wave& shadow) {
        for_each_lane(lanes, [&](unsigned lane) { shadow.vector[number - first_vector].lane[lane] &= kept; });
      });
    }
  }
}

void UnsetBits::unset_scalar(unsigned number, std::uint32_t bits, const Origin& origin) {
  expand(number);
  shadow_.scalar[number] = bits;
  summarize(number, origin);
}

// Makes the shadow right in every lane.
void UnsetBits::expand(unsigned number) {
  const std::span<std::uint32_t> shadow = register_in(shadow_, number);
  if (is_fresh_[number]) std::ranges::fill(shadow, number == scc_index ? 1 : ~0U);
  is_fresh_[number] = false;
  const LaneMask unset = states[number].unset;
  for (unsigned lane = 0; lane < shadow.size(); ++lane) shadow[lane] &= -std::uint32_t(unset >> lane & 1);
}

void UnsetBits::summarize(unsigned number, const Origin& origin) {
  const std::span<const std::uint32_t> shadow = register_in(shadow_, number);
  LaneMask unset = 0;
  for (unsigned lane = 0; lane < shadow.size(); ++lane) unset |= LaneMask{shadow[lane] != 0} << lane;
  states[number].unset = number < first_vector && unset != 0 ? shadow_.all_lanes : unset;
  if (origin.address != 0) origins_[number] = origin;
}

// The trials flip all unset bits, then about half of them, and then the other half.
void UnsetBits::probe(Wave& wave, const Step& step) {
  for (Probed& each : probed_) std::ranges::copy(register_in(wave, each.number), each.before.lane);
  step.run(wave, step);
  for (Probed& each : probed_) {
    std::ranges::copy(register_in(wave, each.number), each.after.lane);
    each.changed = {};
  }
  for (unsigned trial = 0; trial < 3; ++trial) {
    for (const Probed& each : probed_) {
      const std::span<std::uint32_t> values = register_in(wave, each.number), unset = register_in(shadow_, each.number);
      const std::uint32_t factor = trial == 0 ? 0 : (2 * each.number + 1) * 0x9e37'79b9, all = trial == 1 ? 0 : ~0U;
      for (unsigned lane = 0; lane < values.size(); ++lane)
        values[lane] = each.before.lane[lane] ^ (unset[lane] & (std::rotl(noise.lane[lane] * factor, 9) ^ all));
    }
    step.run(wave, step);
    for (Probed& each : probed_) {
      const std::span<const std::uint32_t> values = register_in(wave, each.number);
      for (unsigned lane = 0; each.written && lane < values.size(); ++lane)
        each.changed.lane[lane] |= values[lane] ^ each.after.lane[lane];
    }
  }
  for (const Probed& each : probed_) {
    const std::span<std::uint32_t> values = register_in(wave, each.number);
    std::copy_n(each.after.lane, values.size(), values.begin());
  }
}

// Three trials seldom hit the one value that makes a comparison true.
void UnsetBits::spoil_flags(const Notes& notes, LaneMask lanes) {
  constexpr int most_of_a_dword = 17;
  LaneMask spoiled = 0;
  for (const Touch& touch : notes.touches) {
    for (unsigned number = touch.first; touch.is(Role::named) && number < touch.end(); ++number) {
      for_each_lane(states[number].unset & lanes, [&](unsigned lane) {
        if (std::popcount(bits(number, lane)) >= most_of_a_dword) spoiled |= lane_bit(lane);
      });
    }
  }
  for (Probed& each : probed_) {
    if (!each.written) continue;
    const bool is_high = shadow_.lanes == max_lanes && each.number % 2 != 0;
    each.changed.lane[0] |= each.number == scc_index ? spoiled & 1 : std::uint32_t(spoiled >> (is_high ? 32 : 0));
  }
}

void UnsetBits::compute(Wave& wave, const Step& step, const Notes& notes, LaneMask lanes) {
  std::optional<unsigned> source;
  bool keeps_unset = false;
  for (const Touch& touch : notes.touches) {
    // What a result keeps of its old value is only passed over.
    if (touch.is(Role::read) && !source && (notes.overwrites || !touch.is(Role::written)))
      source = first_unset(touch, lanes);
    if (touch.is(Role::written) && !notes.overwrites) keeps_unset |= first_unset(touch, wave.all_lanes).has_value();
  }
  if (!source && !keeps_unset) {
    step.run(wave, step);
    for (const Touch& touch : notes.touches) {
      if (touch.is(Role::written)) set(touch, lanes);
    }
    return;
  }

  probed_.clear();
  for (const Touch& touch : notes.touches) {
    for (unsigned number = touch.first; number < touch.end(); ++number) {
      auto known = std::ranges::find(probed_, number, &Probed::number);
      if (known == probed_.end()) known = probed_.emplace(known, number, false);
      known->written |= touch.is(Role::written);
      expand(number);
    }
  }
  probe(wave, step);
  if (notes.compares) spoil_flags(notes, lanes);
  Origin origin;
  if (source)
    origin = origins_[*source].address != 0 ? origins_[*source] : Origin{notes.address, std::uint16_t(*source)};
  for (const Probed& each : probed_) {
    if (!each.written) continue;
    const std::span<std::uint32_t> shadow = register_in(shadow_, each.number);
    std::copy_n(each.changed.lane, shadow.size(), shadow.begin());
    summarize(each.number, origin);
  }
}

}  // namespace wavesmith::core::emulator
