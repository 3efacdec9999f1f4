// Steps that move values between lanes. Most are a gather: a rule names the lane that each takes its value from, as in
// `lane ^ 32`, and `gather` does the rest.
#include <algorithm>
#include <bit>
#include <utility>

#include "emulator/operation.hpp"
#include "emulator/step.hpp"

namespace wavesmith::core::emulator {
namespace {

constexpr unsigned row_lanes = 16, half_wave = 32;

// What a lane gets if its source is not active.
enum class Inactive : std::uint8_t { read, zero, keep };

struct Move {
  std::uint16_t to = 0, from = 0;  // registers
  std::uint16_t selector = 0;      // the vector register that names lanes
  std::uint16_t number = 0;        // an offset, or bits of a lane's number to flip
  std::uint8_t reach = 0;          // the bits of a lane's number that an address gives
  Inactive inactive = Inactive::read;
  Operand first, second;  // scalars
};

bool is_active(LaneMask mask, unsigned lane) { return (mask >> lane & 1) != 0; }

std::uint32_t value_of(const Wave& wave, const Operand& scalar) {
  return scalar.is(Operand::Kind::scalar) ? wave.scalar[scalar.index] : std::uint32_t(scalar.bits);
}

void commit(Wave& wave, unsigned to, const Lanes& values, LaneMask mask) {
  std::uint32_t* out = wave.vector[to].lane;
  if (mask == wave.all_lanes) return void(std::copy_n(values.lane, wave.lanes, out));
  for (; mask != 0; mask &= mask - 1) out[std::countr_zero(mask)] = values.lane[std::countr_zero(mask)];
}

// The rule's answer is cut to the wave's size, so no operand leads outside the register.
template <typename Rule>
void gather(Wave& wave, const Move& move, Rule source_of) {
  const LaneMask exec = wave.exec();
  const std::uint32_t* in = wave.vector[move.from].lane;
  const unsigned lanes = wave.lanes;
  LaneMask written = exec;
  Lanes values;
  for (unsigned lane = 0; lane < lanes; ++lane) values.lane[lane] = in[source_of(lane) & (lanes - 1)];
  if (exec != wave.all_lanes && move.inactive != Inactive::read) {
    for (unsigned lane = 0; lane < lanes; ++lane) {
      if (is_active(exec, source_of(lane) & (lanes - 1))) continue;
      values.lane[lane] = 0;
      if (move.inactive == Inactive::keep) written &= ~(LaneMask{1} << lane);
    }
  }
  commit(wave, move.to, values, written);
}

void read_first_lane(Wave& wave, const Move& move) {
  wave.scalar[move.to] = wave.vector[move.from].lane[std::countr_zero(wave.exec()) % max_lanes];
}

void read_lane(Wave& wave, const Move& move) {
  wave.scalar[move.to] = wave.vector[move.from].lane[value_of(wave, move.first) & (wave.lanes - 1)];
}

void write_lane(Wave& wave, const Move& move) {
  wave.vector[move.to].lane[value_of(wave, move.first) & (wave.lanes - 1)] = value_of(wave, move.second);
}

struct Swap {
  std::uint16_t first, second;
  std::uint8_t first_shift, second_shift;
  std::uint32_t mask;
};

void swap_registers(Wave& wave, const Swap& swap) {
  for (LaneMask mask = wave.exec(); mask != 0; mask &= mask - 1) {
    std::uint32_t& first = wave.vector[swap.first].lane[std::countr_zero(mask)];
    std::uint32_t& second = wave.vector[swap.second].lane[std::countr_zero(mask)];
    const std::uint32_t difference = (first >> swap.first_shift ^ second >> swap.second_shift) & swap.mask;
    first ^= difference << swap.first_shift;
    second ^= difference << swap.second_shift;
  }
}

void swap_groups(Wave& wave, const Move& move) {
  const LaneMask exec = wave.exec();
  for (unsigned even = 0; even < wave.lanes; ++even) {
    const unsigned odd = even | move.number;
    if (odd == even) continue;
    std::uint32_t& of_source = wave.vector[move.from].lane[even];
    std::uint32_t& of_result = wave.vector[move.to].lane[odd];
    const std::uint32_t old = of_source;
    if (is_active(exec, even)) of_source = of_result;
    if (is_active(exec, odd)) of_result = old;
  }
}

void swap_wave_halves(Wave& wave, const Move& move) {
  if (wave.lanes == max_lanes) gather(wave, move, [](unsigned lane) { return lane ^ half_wave; });
}

void permute_by_scalars(Wave& wave, const Move& move) {
  const std::uint64_t selectors = value_of(wave, move.first) | std::uint64_t{value_of(wave, move.second)} << 32;
  gather(wave, move, [&](unsigned lane) {
    return ((lane & -row_lanes) ^ move.number) | unsigned(selectors >> lane % row_lanes * 4) % row_lanes;
  });
}

void permute_by_vector(Wave& wave, const Move& move) {
  const std::uint32_t* selectors = wave.vector[move.selector].lane;
  gather(wave, move, [&](unsigned lane) { return ((lane & -row_lanes) ^ move.number) | selectors[lane] % row_lanes; });
}

template <LanesNative native>
void permute_in_groups(Wave& wave, const Move& move) {
  const std::uint32_t amount = value_of(wave, move.first), last = value_of(wave, move.second) - 1;
  gather(wave, move, [&](unsigned lane) {
    const unsigned place = lane & last;
    if (native == LanesNative::group_broadcast) return lane - place + (amount & last);
    if (native == LanesNative::group_shift_up) return amount <= place ? lane - amount : lane;
    if (native == LanesNative::group_shift_down) return amount <= last - place ? lane + amount : lane;
    return (lane ^ amount) <= (lane | last) ? lane ^ amount : lane;
  });
}

void group_address(Wave& wave, const Move& move) {
  const std::uint32_t last = value_of(wave, move.first) - 1;
  Lanes values;
  for (unsigned lane = 0; lane < wave.lanes; ++lane)
    values.lane[lane] = 4 * ((wave.vector[move.from].lane[lane] % max_lanes & last) + (lane & ~last));
  commit(wave, move.to, values, wave.exec());
}

unsigned addressed_lane(const Wave& wave, const Move& move, unsigned lane) {
  return (lane & ~unsigned{move.reach}) | ((wave.vector[move.selector].lane[lane] + move.number) / 4 & move.reach);
}

void gather_lanes(Wave& wave, const Move& move) {
  gather(wave, move, [&](unsigned lane) { return addressed_lane(wave, move, lane); });
}

// Of several that send to one lane, the highest wins.
void scatter_lanes(Wave& wave, const Move& move) {
  Lanes values{};
  for (LaneMask mask = wave.exec(); mask != 0; mask &= mask - 1) {
    const auto lane = unsigned(std::countr_zero(mask));
    values.lane[addressed_lane(wave, move, lane)] = wave.vector[move.from].lane[lane];
  }
  commit(wave, move.to, values, wave.exec());
}

struct Swizzle {
  Move move;
  std::array<std::uint8_t, max_lanes> sources;
};

void swizzle(Wave& wave, const Swizzle& pattern) {
  gather(wave, pattern.move, [&](unsigned lane) { return pattern.sources[lane]; });
}

// Within 32 lanes. The top bits of the offset choose the mode, and the rest are fields of five bits.
unsigned swizzled(unsigned lane, unsigned offset, bool can_rotate) {
  const unsigned low = offset % half_wave, middle = (offset >> 5) % half_wave, high = (offset >> 10) % half_wave;
  if (offset < 0x8000) return ((lane & low) | middle) ^ high;
  if (offset < 0xc000 || !can_rotate) return (lane & ~3U) | (offset >> lane % 4 * 2 & 3);
  if (offset < 0xe000) return (lane & low) | ((high % 2 != 0 ? lane - middle : lane + middle) % half_wave & ~low);
  unsigned reversed = 0;
  for (unsigned bit = 0; bit < 5; ++bit) reversed = reversed << 1 | (lane >> bit & 1);
  return reversed >> std::popcount(low) | (lane & low);
}

Step make_swizzle(const Decoded& decoded, Move move, bool can_rotate) {
  move.from = decoded.operand(SlotName::address).index;
  move.inactive = Inactive::zero;
  Swizzle pattern{move};
  const unsigned offset = decoded.modifier(SlotName::offset);
  for (unsigned lane = 0; lane < max_lanes; ++lane)
    pattern.sources[lane] = std::uint8_t((lane & half_wave) | swizzled(lane % half_wave, offset, can_rotate));
  return make_step<swizzle>(decoded, pattern);
}

Move addressed(const Decoded& decoded, Move move, Inactive inactive) {
  move.from = decoded.operand(SlotName::data0).index;
  move.selector = decoded.operand(SlotName::address).index;
  move.number = std::uint16_t(decoded.modifier(SlotName::offset));
  move.reach = std::uint8_t((has(decoded.target, Feature::half_wave_permutes) ? half_wave : decoded.lanes()) - 1);
  move.inactive = inactive;
  return move;
}

// The two bits of op_sel are `fi` and `bound_ctrl`.
Step make_row_permutation(const Decoded& decoded, Move move, bool other_row) {
  const unsigned controls = decoded.modifier(SlotName::op_sel);
  move.inactive = (controls & 1) != 0 ? Inactive::read : (controls & 2) != 0 ? Inactive::zero : Inactive::keep;
  move.number = other_row ? row_lanes : 0;
  move.selector = move.first.index;
  return move.first.is(Operand::Kind::vector) ? make_step<permute_by_vector>(decoded, move)
                                              : make_step<permute_by_scalars>(decoded, move);
}

}  // namespace

Step make_lane_step(const Decoded& decoded) {
  using enum LanesNative;
  const Operation& operation = operation_of(decoded.target, decoded.instruction.form);
  const auto native = operation.as<LanesNative>();
  const Operand result = decoded.operand(SlotName::dst), source = decoded.operand(SlotName::src0);
  Move move{.to = result.index,
            .from = source.index,
            .first = decoded.operand(SlotName::src1),
            .second = decoded.operand(SlotName::src2)};
  if ((native == read_first_lane || native == read_lane) && !source.is(Operand::Kind::vector))
    refuse(decoded, "a source in LDS is not modelled");
  switch (native) {
    case read_first_lane: return make_step<emulator::read_first_lane>(decoded, move);
    case read_lane: return make_step<emulator::read_lane>(decoded, move);
    case write_lane: move.second = source; return make_step<emulator::write_lane>(decoded, move);
    case swap_registers: {
      const auto shift = [](const Operand& operand) { return std::uint8_t(operand.half == Half::high ? 16 : 0); };
      const std::uint32_t mask = low_bits(type_of(*decoded.slot(SlotName::dst)).element_bits);
      return make_step<emulator::swap_registers>(decoded,
                                                 Swap{result.index, source.index, shift(result), shift(source), mask});
    }
    case swap_groups: move.number = operation.arguments[0]; return make_step<emulator::swap_groups>(decoded, move);
    case swap_wave_halves: return make_step<emulator::swap_wave_halves>(decoded, move);
    case permute_row:
    case permute_other_row: return make_row_permutation(decoded, move, native == permute_other_row);
    case group_broadcast: return make_step<permute_in_groups<group_broadcast>>(decoded, move);
    case group_shift_up: return make_step<permute_in_groups<group_shift_up>>(decoded, move);
    case group_shift_down: return make_step<permute_in_groups<group_shift_down>>(decoded, move);
    case group_butterfly: return make_step<permute_in_groups<group_butterfly>>(decoded, move);
    case group_address: return make_step<emulator::group_address>(decoded, move);
    case swizzle: return make_swizzle(decoded, move, operation.arguments[0] != 0);
    case scatter_lanes: return make_step<emulator::scatter_lanes>(decoded, addressed(decoded, move, Inactive::zero));
    case gather_lanes: return make_step<emulator::gather_lanes>(decoded, addressed(decoded, move, Inactive::zero));
    case gather_inactive_lanes:
      return make_step<emulator::gather_lanes>(decoded, addressed(decoded, move, Inactive::read));
  }
  refuse(decoded, "its operation is unknown");
}

}  // namespace wavesmith::core::emulator
