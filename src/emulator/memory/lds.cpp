// The instructions of the local data share, and the LDS end of copies and transposing loads.
#include <bit>

#include "codec/controls.hpp"
#include "emulator/control/workgroup.hpp"
#include "emulator/memory/makers.hpp"

namespace wavesmith::core::emulator {
namespace {

using Kind = Transfer::Kind;

struct LdsAccess {
  Transfer transfer;
  std::uint32_t offset = 0;
  std::uint16_t address = 0;
  bool is_limited = false;  // by M0
};

std::uint32_t m0_of(const Wave& wave) { return wave.scalar[wave.control->group->dispatch.m0]; }

// As an address, M0 has just the bits for the largest LDS.
std::uint32_t m0_address(const Wave& wave) {
  const auto largest = std::uint32_t(value_of(wave.control->group->dispatch.target, Property::unit_lds));
  return m0_of(wave) & (std::bit_ceil(largest) - 1);
}

void access_below_m0(Wave& wave, const LdsAccess& step, LaneMask lanes, const Lanes& addresses) {
  access_lds(wave, step.transfer, lanes, {&addresses, nullptr, step.offset}, step.is_limited ? m0_of(wave) : ~0U);
}

void run_lds(Wave& wave, const LdsAccess& step) { access_below_m0(wave, step, wave.exec(), wave.vector[step.address]); }

void run_by_lane(Wave& wave, const LdsAccess& step) {
  access_lds(wave, step.transfer, wave.exec(), {&lane_dwords, nullptr, step.offset + m0_address(wave)});
}

struct Pair {
  std::array<LdsAccess, 2> parts;
};

void run_pair(Wave& wave, const Pair& step) {
  for (const LdsAccess& part : step.parts) run_lds(wave, part);
}

// Both results pass through the spare registers, since either may replace what the other needs.
struct ExchangedPair {
  Pair pair;
  std::uint16_t result;
};

void run_exchanged_pair(Wave& wave, const ExchangedPair& step) {
  run_pair(wave, step.pair);
  const Transfer& first = step.pair.parts[0].transfer;
  for (unsigned i = 0; i < 2 * first.dwords(); ++i)
    for_each_lane(wave.exec(), [&](unsigned lane) {
      wave.vector[step.result + i].lane[lane] = wave.vector[first.index + i].lane[lane];
    });
}

Step make_pair(const Decoded& decoded, const Operation& operation, LdsAccess plain) {
  const unsigned bytes = operation.arguments[0], dwords = bytes / 4;
  const Kind kind = decoded.is(Trait::atomic) ? Kind::atomic : decoded.is(Trait::load) ? Kind::load : Kind::store;
  const std::uint16_t result = decoded.operand(SlotName::dst).index;
  Pair pair{plain, plain};
  for (unsigned i = 0; i < 2; ++i) {
    const std::uint16_t data = decoded.operand(i == 0 ? SlotName::data0 : SlotName::data1).index;
    LdsAccess& part = pair.parts[i];
    part.offset = decoded.modifier(i == 0 ? SlotName::offset0 : SlotName::offset1) * bytes * operation.arguments[1];
    part.transfer = make_transfer(
        kind, kind == Kind::store ? data : (kind == Kind::load ? result : first_spare(decoded)) + i * dwords, bytes);
    if (kind != Kind::atomic) continue;
    const Atomic::Update replace = [](const Atomic&, std::uint64_t, std::uint64_t value, std::uint64_t) {
      return value;
    };
    part.transfer.atomic = std::pmr::polymorphic_allocator<>(decoded.arena)
                               .new_object<Atomic>(Atomic{replace, nullptr, data, data, 0, true});
  }
  if (kind == Kind::atomic) return make_step<run_exchanged_pair>(decoded, ExchangedPair{pair, result});
  // A load that replaces the address goes last. Of two stores to one place, only the first happens.
  const bool is_reversed =
      kind == Kind::load ? unsigned(plain.address - result) < dwords : pair.parts[0].offset == pair.parts[1].offset;
  if (is_reversed) std::swap(pair.parts[0], pair.parts[1]);
  return make_step<run_pair>(decoded, pair);
}

// One lane counts for all, and each gets the old value.
struct Appending {
  LdsAccess plain;
  bool counts_down;
};

void run_counter(Wave& wave, const Appending& step) {
  const LaneMask lanes = wave.exec();
  if (lanes == 0) return;
  const Transfer& transfer = step.plain.transfer;
  const auto first = unsigned(std::countr_zero(lanes));
  wave.vector[transfer.atomic->data].lane[first] =
      std::uint32_t(step.counts_down ? -std::popcount(lanes) : std::popcount(lanes));
  access_lds(wave, transfer, lane_bit(first), {&zero_lanes, nullptr, step.plain.offset + (m0_of(wave) & 0xffff)});
  std::uint32_t* result = wave.vector[transfer.index].lane;
  for_each_lane(lanes, [&](unsigned lane) { result[lane] = result[first]; });
}

void run_arrival(Wave& wave, const LdsAccess& step) {
  std::ranges::fill(wave.vector[step.transfer.atomic->data].lane, 1);
  run_lds(wave, step);
}

struct TransposedLds {
  Transposition transposition;
  LdsAccess plain;
};

void run_transposed_lds(Wave& wave, const TransposedLds& step) {
  const LaneMask lanes = step.transposition.loading_lanes(wave);
  access_below_m0(wave, step.plain, lanes, wave.vector[step.plain.address]);
  transpose(wave, step.transposition, lanes);
  if (std::optional<Checker>& checker = wave.control->group->checker) checker->transposed(step.transposition, lanes);
}

}  // namespace

Step make_lds_step(const Decoded& decoded, const Operation& operation) {
  if (decoded.modifier(SlotName::gds) != 0) refuse(decoded, "HSA gives a kernel no global data share");
  const auto native = operation.as<MemoryNative>();
  LdsAccess plain{.offset = decoded.modifier(SlotName::offset),
                  .address = decoded.operand(SlotName::address).index,
                  .is_limited = decoded.is(Trait::reads_m0) && !decoded.is(Trait::lane_addressed)};
  if (native == MemoryNative::two_places) return make_pair(decoded, operation, plain);
  if (native == MemoryNative::load_transposed) {
    const Transposition transposition = transposition_of(decoded, operation);
    plain.transfer = transposition.transfer;
    return make_step<run_transposed_lds>(decoded, TransposedLds{transposition, plain});
  }
  plain.transfer = transfer_of(decoded);
  if (native == MemoryNative::append)
    return make_step<run_counter>(decoded, Appending{plain, operation.arguments[1] != 0});
  if (decoded.is(Trait::asynchronous)) return make_step<run_arrival>(decoded, plain);
  return decoded.is(Trait::lane_addressed) ? make_step<run_by_lane>(decoded, plain)
                                           : make_step<run_lds>(decoded, plain);
}

LdsEnd lds_end_of(const Decoded& decoded, const Transfer& in_memory, std::uint32_t offset) {
  const bool loads = in_memory.kind == Kind::load, has_register = decoded.is(Trait::asynchronous);
  // At the address in M0, less than a dword is extended to one.
  const unsigned bytes = has_register ? in_memory.bytes : 4 * in_memory.dwords();
  return {make_transfer(loads ? Kind::store : Kind::load, in_memory.index, bytes),
          has_register ? decoded.operand(loads ? SlotName::lds_address : SlotName::data) : Operand{}, offset};
}

void access_lds_end(Wave& wave, const LdsEnd& end) {
  if (end.address.is(Operand::Kind::vector))
    return access_lds(wave, end.transfer, wave.exec(), {&wave.vector[end.address.index], nullptr, end.offset});
  Lanes places = lane_dwords;
  for (std::uint32_t& place : places.lane) place *= std::bit_ceil(end.transfer.dwords());
  access_lds(wave, end.transfer, wave.exec(), {&places, nullptr, end.offset + (m0_address(wave) & ~3U)});
}

Transposition transposition_of(const Decoded& decoded, const Operation& operation) {
  const Operand result = decoded.operand(SlotName::dst);
  const std::uint8_t bits = operation.arguments[0], spread = operation.arguments[1];
  return {result.index, result.dwords, bits, spread,
          make_transfer(Kind::load, first_spare(decoded), (bits << std::popcount(spread)) / 8)};
}

void transpose(Wave& wave, const Transposition& transposition, LaneMask loading) {
  const unsigned bits = transposition.element_bits, spread = transposition.spread, count = 1U << std::popcount(spread);
  const Lanes* loaded = wave.vector + transposition.transfer.index;
  Lanes* result = wave.vector + transposition.result;
  const auto lanes = unsigned(std::popcount(loading));
  for (unsigned lane = 0; lane < lanes; ++lane) {
    const unsigned first = scatter_bits(lane / count, ~spread & (max_lanes - 1)), position = lane % count * bits;
    const Addresses element{loaded + position / 32, position % 32 + bits > 32 ? loaded + position / 32 + 1 : nullptr};
    std::uint64_t gathered = 0;
    // `step` runs through the numbers that have only the bits `spread`.
    for (unsigned i = 0, step = 0, filled = 0, dword = 0; i < count; ++i, step = (step - spread) & spread) {
      gathered |= (element[first | step] >> position % 32 & low_bits(bits)) << filled;
      filled += bits;
      if (filled < 32) continue;
      result[dword % transposition.result_dwords].lane[lane + dword / transposition.result_dwords * 32] =
          std::uint32_t(gathered);
      gathered >>= 32;
      filled -= 32;
      ++dword;
    }
  }
}

}  // namespace wavesmith::core::emulator
