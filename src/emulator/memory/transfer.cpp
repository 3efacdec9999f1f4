#include "emulator/memory/transfer.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "base/format.hpp"
#include "codec/facts.hpp"
#include "emulator/alu/alu.hpp"
#include "emulator/control/workgroup.hpp"
#include "emulator/host.hpp"
#include "emulator/numbers.hpp"
#include "emulator/operation.hpp"

namespace wavesmith::core::emulator {
namespace {

using Kind = Transfer::Kind;

template <unsigned count>
[[gnu::always_inline]] inline Bounds bounds_of_all(const Lanes& values, std::uint32_t base) {
  std::uint32_t least = ~0U, most = 0;
  for (unsigned lane = 0; lane < count; ++lane) {
    least = std::min(least, values.lane[lane] + base);
    most = std::max(most, values.lane[lane] + base);
  }
  return {least, most};
}

template <unsigned count>
WAVESMITH_AVX2 Bounds bounds_with_avx2(const Lanes& values, std::uint32_t base) {
  return bounds_of_all<count>(values, base);
}

// Calls `act(lane, host address)` for the lanes in the window, and returns the others.
template <typename Act>
[[gnu::always_inline]] inline LaneMask each_inside(const Wave& wave, LaneMask lanes, const Window& window,
                                                   const Addresses& addresses, unsigned bytes, Act act) {
  if (window.size < bytes) return lanes;
  const std::uint64_t last = window.size - bytes, base = addresses.base - window.address;
  const std::uint32_t *low = addresses.low->lane,
                      *high = (addresses.high != nullptr ? addresses.high : &zero_lanes)->lane;
  std::uint8_t* const host = window.host;
  LaneMask missed = 0;
  const auto serve = [&](unsigned lane, std::uint64_t offset) {
    if (offset <= last) [[likely]] {
      act(lane, host + offset);
    } else {
      missed |= lane_bit(lane);
    }
  };
  // Mostly the two ends of a full wave prove all of it inside.
  if (lanes == wave.all_lanes) {
    const Bounds highs = addresses.high == nullptr ? Bounds{} : bounds_of(*addresses.high, 0, lanes);
    const Bounds lows = bounds_of(*addresses.low, 0, lanes);
    const std::uint64_t start = base + (std::uint64_t{highs.least} << 32);
    if (highs.least == highs.most && start + lows.least <= last && start + lows.most <= last &&
        start + lows.least <= start + lows.most) {
      for (std::size_t first = 0, count = wave.lanes; first < count; first += 8) {
#pragma GCC unroll 8
        for (std::size_t i = 0; i < 8; ++i) act(first + i, host + (start + low[first + i]));
      }
      return 0;
    }
  }
  for_each_lane(lanes, [&](unsigned lane) { serve(lane, base + (std::uint64_t{high[lane]} << 32 | low[lane])); });
  return missed;
}

template <unsigned dwords>
LaneMask load_dwords(Wave& wave, const Transfer& transfer, LaneMask lanes, const Window& window,
                     const Addresses& addresses) {
  Lanes* data = wave.vector + transfer.index;
  return each_inside(wave, lanes, window, addresses, 4 * dwords, [data](std::size_t lane, const std::uint8_t* host) {
    const auto words = load<std::array<std::uint32_t, dwords>>(host);
#pragma GCC unroll 4
    for (unsigned i = 0; i < dwords; ++i) data[i].lane[lane] = words[i];
  });
}

template <unsigned dwords>
LaneMask store_dwords(Wave& wave, const Transfer& transfer, LaneMask lanes, const Window& window,
                      const Addresses& addresses) {
  const Lanes* data = wave.vector + transfer.index;
  return each_inside(wave, lanes, window, addresses, 4 * dwords, [data](std::size_t lane, std::uint8_t* host) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < dwords; ++i) store(host + 4 * i, data[i].lane[lane]);
  });
}

template <typename Part>
LaneMask load_part(Wave& wave, const Transfer& transfer, LaneMask lanes, const Window& window,
                   const Addresses& addresses) {
  std::uint32_t* data = wave.vector[transfer.index].lane;
  const std::uint32_t sign = transfer.is_signed ? 1U << (8 * sizeof(Part) - 1) : 0, shift = transfer.shift;
  const std::uint32_t filled = (transfer.fills_half ? 0xffffU : ~0U) << shift, kept = transfer.keeps_half ? ~filled : 0;
  return each_inside(wave, lanes, window, addresses, sizeof(Part), [=](std::size_t lane, const std::uint8_t* host) {
    data[lane] = (((load<Part>(host) ^ sign) - sign) << shift & filled) | (data[lane] & kept);
  });
}

template <typename Part>
LaneMask store_part(Wave& wave, const Transfer& transfer, LaneMask lanes, const Window& window,
                    const Addresses& addresses) {
  const std::uint32_t* data = wave.vector[transfer.index].lane;
  return each_inside(
      wave, lanes, window, addresses, sizeof(Part),
      [data, shift = transfer.shift](std::size_t lane, std::uint8_t* host) { store(host, Part(data[lane] >> shift)); });
}

std::string describe(Kind kind, std::uint64_t bytes) {
  return format("this {} {} byte{}",
                kind == Kind::load    ? "loads"
                : kind == Kind::store ? "stores"
                                      : "updates",
                bytes, bytes == 1 ? "" : "s");
}

LaneMask update_lanes(Wave& wave, const Transfer& transfer, LaneMask lanes, const Window& window,
                      const Addresses& addresses) {
  const Atomic& atomic = *transfer.atomic;
  const bool is_wide = transfer.bytes == 8;
  return each_inside(
      wave, lanes, window, addresses, transfer.bytes, [&](unsigned lane, std::uint8_t* host) __attribute__((noinline)) {
        const auto read = [&](unsigned index) {
          return Addresses{&wave.vector[index], is_wide ? &wave.vector[index + 1] : nullptr}[lane];
        };
        std::uint64_t old = 0;
        if (addresses[lane] % transfer.bytes == 0) {
          old = update_atomically(wave, atomic, host, transfer.bytes, read(atomic.data), read(atomic.second));
        } else if (Sighting* sighting = wave.control->group->report("misaligned", lane)) {
          sighting->found.problem.message = format("{} at {:#x}, but an atomic must be aligned to its size",
                                                   describe(Kind::atomic, transfer.bytes), addresses[lane]);
        }
        wave.vector[transfer.index].lane[lane] = std::uint32_t(old);
        if (is_wide) wave.vector[transfer.index + 1].lane[lane] = std::uint32_t(old >> 32);
      });
}

template <typename Word, typename Update>
Word exchange_word(std::uint8_t* host, Update update) {
  const std::atomic_ref<Word> word(*reinterpret_cast<Word*>(host));
  Word old = word.load();
  while (!word.compare_exchange_weak(old, Word(update(old)))) {
  }
  return old;
}

std::uint64_t apply_formula(const Atomic& atomic, std::uint64_t old, std::uint64_t data, std::uint64_t second) {
  const auto flush = [bits = atomic.flushed_bits](std::uint64_t value) {
    if (bits == 32 && (value & 0x7f80'0000) == 0) value &= 0x8000'0000;
    if (bits == 16 && (value & 0x7c00) == 0) value &= 0xffff'8000;
    if (bits == 16 && (value & 0x7c00'0000) == 0) value &= 0x8000'ffff;
    return value;
  };
  return flush(atomic.formula(flush(old), flush(data), flush(second), 0));
}

// The pair is a ticket and a sum. Only the holder of the present ticket adds.
std::uint64_t add_in_order(const Atomic& /*atomic*/, std::uint64_t old, std::uint64_t data, std::uint64_t /*second*/) {
  constexpr std::uint32_t last_ticket = 0xfff;
  if (std::uint32_t(old) != std::uint32_t(data)) return old;
  return ((old >> 32) + (data >> 32)) << 32 | ((old + 1) & last_ticket);
}

std::uint64_t exchange_marked(const Atomic& /*atomic*/, std::uint64_t old, std::uint64_t data,
                              std::uint64_t /*second*/) {
  constexpr std::uint64_t marks = 0x8000'0000'8000'0000;
  const std::uint64_t chosen = ((data & marks) >> 31) * 0xffff'ffff;
  return (old & ~chosen) | (data & chosen & ~marks);
}

// The lanes of LDS or scratch that an instruction missed, which may still have some dwords inside.
template <typename Retry>
void miss_private(Wave& wave, const Transfer& transfer, LaneMask lanes, const Addresses& addresses, Retry retry) {
  if (transfer.bytes <= 4 || transfer.kind == Kind::atomic) return give_zeros(wave, transfer, lanes);
  const Lanes kept = *addresses.low;
  for (unsigned i = 0; i < transfer.dwords(); ++i)
    retry(transfer.dword(i), Addresses{&kept, nullptr, addresses.base + std::uint64_t{4} * i});
}

// `owners` says whose scratch each lane reaches, if not its own.
void move_in_scratch(Wave& wave, const Transfer& transfer, LaneMask lanes, const Addresses& offsets,
                     const Lanes* owners) {
  Workgroup& group = *wave.control->group;
  Scratch& scratch = group.waves[wave.control->number].scratch;
  const std::uint32_t size = group.dispatch.scratch_size;
  Lanes places;
  LaneMask missed = 0;
  std::uint32_t used = scratch.used;
  for_each_lane(lanes, [&](unsigned lane) {
    const std::uint32_t offset = offsets.low->lane[lane] + std::uint32_t(offsets.base);
    if (std::uint64_t{offset} + transfer.bytes > size) {
      if (missed == 0) report_outside(wave, transfer, lane, offset, "the work-item's scratch", size);
      missed |= lane_bit(lane);
      return;
    }
    used = std::max(used, offset + transfer.bytes);
    places.lane[lane] = (owners != nullptr ? owners->lane[lane] : lane) * scratch.stride + offset;
  });
  scratch.used = used;
  if (group.checker) group.checker->access_scratch(transfer, lanes & ~missed, places, scratch);
  transfer.move(wave, transfer, lanes & ~missed, {scratch.bytes.get(), 0, std::uint64_t{scratch.stride} * wave.lanes},
                {&places});
  if (missed != 0) give_zeros(wave, transfer, missed);
}

// Serves the lanes that lie in the same aperture as the first, if that is in one, and returns them.
LaneMask access_aperture(Wave& wave, const Transfer& transfer, LaneMask lanes, const Addresses& addresses) {
  const bool names_lanes = has(wave.control->group->dispatch.target, Feature::lanes_in_scratch_addresses);
  const unsigned lane_shift = wave.lanes == max_lanes ? 51 : 52;
  const std::uint64_t owner_bits = names_lanes ? std::uint64_t{wave.lanes - 1} << lane_shift : 0;
  const auto aperture_of = [&](unsigned lane) {
    const std::uint64_t start = addresses[lane] & -aperture_size;
    return (start & ~owner_bits) == private_aperture ? private_aperture : start;
  };
  const std::uint64_t aperture = aperture_of(std::countr_zero(lanes));
  if (aperture != shared_aperture && aperture != private_aperture) return 0;
  LaneMask inside = 0;
  Lanes owners;
  for_each_lane(lanes, [&](unsigned lane) {
    if (aperture_of(lane) == aperture) inside |= lane_bit(lane);
    owners.lane[lane] = std::uint32_t((addresses[lane] & owner_bits) >> lane_shift);
  });
  if (aperture == shared_aperture) {
    access_lds(wave, transfer, inside, addresses);
  } else {
    move_in_scratch(wave, transfer, inside, addresses.plus(flat_scratch_offset(wave)), names_lanes ? &owners : nullptr);
  }
  return inside;
}

void access_memory(Wave& wave, const Transfer& transfer, LaneMask lanes, const Addresses& addresses, bool is_flat) {
  for (bool is_reported = false; lanes != 0;) {
    const auto lane = unsigned(std::countr_zero(lanes));
    const std::uint64_t address = addresses[lane];
    const Region* region = transfer.region;
    if (region == nullptr || !region->holds(address, transfer.bytes)) {
      if (const LaneMask served =
              is_flat && address >= shared_aperture ? access_aperture(wave, transfer, lanes, addresses) : 0) {
        lanes &= ~served;
        continue;
      }
      region = wave.control->group->dispatch.space.find(address, transfer.bytes);
      if (region == nullptr || (transfer.kind != Kind::load && !region->writable)) {
        if (!std::exchange(is_reported, true)) reach(wave, transfer.kind, address, transfer.bytes, lane);
        give_zeros(wave, transfer, lane_bit(lane));
        lanes &= lanes - 1;
        continue;
      }
      transfer.region = region;
    }
    const LaneMask left = transfer.move(wave, transfer, lanes, *region, addresses);
    if (std::optional<Checker>& checker = wave.control->group->checker; transfer.kind == Kind::store && checker)
      checker->stored(transfer, lanes & ~left);
    lanes = left;
  }
}

unsigned operand_bytes(const Slot& slot) {
  return type_of(slot).element_bits * std::max<unsigned>(type_of(slot).count, 1) / 8;
}

}  // namespace

Bounds bounds_of(const Lanes& values, std::uint32_t base, LaneMask lanes) {
  const bool is_wide = host_vectors() != HostVectors::portable;
  if (lanes == ~LaneMask{0}) return is_wide ? bounds_with_avx2<64>(values, base) : bounds_of_all<64>(values, base);
  if (lanes == 0xffff'ffff) return is_wide ? bounds_with_avx2<32>(values, base) : bounds_of_all<32>(values, base);
  Bounds bounds{~0U, 0};
  for_each_lane(lanes, [&](unsigned lane) {
    bounds = {std::min(bounds.least, values.lane[lane] + base), std::max(bounds.most, values.lane[lane] + base)};
  });
  return bounds;
}

void report_outside(Wave& wave, const Transfer& transfer, unsigned lane, std::uint32_t offset, std::string_view name,
                    std::uint32_t size) {
  if (Sighting* sighting = wave.control->group->report("out-of-bounds", lane)) {
    sighting->found.problem.message =
        format("{} at offset {}, {}", describe(transfer.kind, transfer.bytes), std::int32_t(offset),
               describe_miss(std::int32_t(offset), transfer.bytes, name, size));
  }
}

void move_in_lds(Wave& wave, const Transfer& transfer, LaneMask lanes, const Addresses& addresses,
                 const Window& window) {
  lanes = transfer.move(wave, transfer, lanes, window, {addresses.low, nullptr, std::uint32_t(addresses.base)});
  // The sum wraps at 32 bits.
  if (lanes != 0)
    lanes = transfer.move(wave, transfer, lanes, window,
                          {addresses.low, nullptr, std::uint32_t(addresses.base) - aperture_size});
  if (lanes != 0)
    miss_private(wave, transfer, lanes, addresses,
                 [&](const Transfer& part, const Addresses& its) { move_in_lds(wave, part, lanes, its, window); });
}

Transfer make_transfer(Kind kind, unsigned index, unsigned bytes) {
  constexpr std::array<Transfer::Mover, 6> loads = {load_part<std::uint8_t>, load_part<std::uint16_t>, load_dwords<1>,
                                                    load_dwords<2>,          load_dwords<3>,           load_dwords<4>};
  constexpr std::array<Transfer::Mover, 6> stores = {store_part<std::uint8_t>, store_part<std::uint16_t>,
                                                     store_dwords<1>,          store_dwords<2>,
                                                     store_dwords<3>,          store_dwords<4>};
  const unsigned size = bytes < 4 ? bytes - 1 : bytes / 4 + 1;
  return {.move = kind == Kind::atomic ? update_lanes : (kind == Kind::load ? loads : stores).at(size),
          .index = std::uint16_t(index),
          .kind = kind,
          .bytes = std::uint8_t(bytes)};
}

Transfer Transfer::dword(unsigned number) const {
  Transfer part = make_transfer(kind, index + number, 4);
  part.region = region;
  return part;
}

unsigned first_spare(const Decoded& decoded) { return decoded.room.vgprs + decoded.room.agprs; }

std::uint64_t arrived(std::uint64_t state, std::uint32_t count) {
  constexpr unsigned count_bits = 29;  // below the phase; a setting of the chip
  constexpr std::uint32_t pending = low_bits(count_bits);
  std::uint32_t low = std::uint32_t(state) - count;
  if ((low >> (count_bits - 1) & 1) != 0) low = (low & ~pending) | (state >> 32 & 0xffff);
  return state >> 32 << 32 | low;
}

Atomic atomic_of(const Decoded& decoded) {
  const Operation& operation = operation_of(decoded.target, decoded.instruction.form);
  const auto native = operation.as<MemoryNative>();
  Atomic atomic{.exchanges = native == MemoryNative::exchange, .is_barrier = native == MemoryNative::arrive};
  const Slot* data = decoded.slot(decoded.is(Trait::data_share) ? SlotName::data0 : SlotName::data);
  const unsigned bits = data == nullptr ? 0 : type_of(*data).element_bits;
  // LDS follows MODE. In memory, only the older chips' additions of f32 flush.
  const bool flushes = decoded.is(Trait::data_share) ? bits != 64 && flushes_sources(decoded.mode, bits)
                                                     : bits == 32 && has(decoded.target, Feature::flushing_atomics) &&
                                                           !decoded.is(Trait::float_extremum);
  if (flushes && data != nullptr && type_of(*data).element == Element::f) atomic.flushed_bits = std::uint8_t(bits);
  using Word = std::uint64_t;
  switch (native) {
    case MemoryNative::exchange: atomic.update = [](const Atomic&, Word, Word value, Word) { return value; }; break;
    case MemoryNative::ordered_add: atomic.update = add_in_order; break;
    case MemoryNative::exchange_marked: atomic.update = exchange_marked; break;
    case MemoryNative::append:
      atomic.update = [](const Atomic&, Word old, Word value, Word) { return old + value; };
      break;
    case MemoryNative::arrive:
      atomic.update = [](const Atomic&, Word old, Word value, Word) { return arrived(old, std::uint32_t(value)); };
      break;
    default: atomic.formula = update_of(operation); atomic.update = apply_formula;
  }
  return atomic;
}

Transfer transfer_of(const Decoded& decoded) {
  const Operation& operation = operation_of(decoded.target, decoded.instruction.form);
  const Slot* data = decoded.slot(decoded.is(Trait::data_share) ? SlotName::data0 : SlotName::data);
  const Slot* result = decoded.slot(SlotName::dst);
  const auto index = [&](const Slot* slot) {
    return slot == nullptr ? first_spare(decoded) : decoded.operand(*slot).index;
  };
  if (!decoded.is(Trait::atomic)) {
    const bool loads = !decoded.is(Trait::store);
    Transfer transfer =
        make_transfer(loads ? Kind::load : Kind::store, index(loads ? result : data), operation.arguments[0]);
    transfer.is_signed = loads && operation.arguments[1] != 0;
    transfer.shift = (loads ? decoded.is(Trait::loads_high_half) : operation.arguments[1] != 0) ? 16 : 0;
    transfer.fills_half = loads && result != nullptr && result->is(SlotFlag::partial);
    transfer.keeps_half = transfer.fills_half && keeps_halves(decoded.target);
    return transfer;
  }
  // A comparison's two values are one operand, except in LDS.
  const bool has_pair = data != nullptr && type_of(*data).count == 2 && type_of(*data).element_bits >= 32 &&
                        operation.as<MemoryNative>() == MemoryNative::atomic;
  const unsigned bytes = data == nullptr ? operation.arguments[0] : operand_bytes(*data) / (has_pair ? 2 : 1);
  if (result == nullptr && data != nullptr && writes_operand(decoded.instruction, *data)) result = data;
  Atomic atomic = atomic_of(decoded);
  atomic.data = std::uint16_t(index(data));
  const Slot* second = decoded.slot(SlotName::data1);
  atomic.second = std::uint16_t(second != nullptr ? index(second) : atomic.data + (has_pair ? bytes / 4 : 0));
  Transfer transfer = make_transfer(Kind::atomic, result != nullptr ? index(result) : first_spare(decoded) + 2, bytes);
  transfer.atomic = std::pmr::polymorphic_allocator<>(decoded.arena).new_object<Atomic>(atomic);
  return transfer;
}

std::uint64_t update_atomically(Wave& wave, const Atomic& atomic, std::uint8_t* host, unsigned bytes,
                                std::uint64_t data, std::uint64_t second) {
  const auto update = [&](std::uint64_t old) { return atomic.update(atomic, old, data, second); };
  if (std::uintptr_t(host) % bytes == 0)
    return bytes == 8 ? exchange_word<std::uint64_t>(host, update) : exchange_word<std::uint32_t>(host, update);
  const std::scoped_lock lock(wave.control->group->dispatch.mutex);
  std::uint64_t old = 0;
  std::memcpy(&old, host, bytes);
  if (const std::uint64_t updated = update(old); updated != old) std::memcpy(host, &updated, bytes);
  return old;
}

std::uint8_t* reach(Wave& wave, Kind kind, std::uint64_t address, std::uint64_t bytes, std::optional<unsigned> lane) {
  const AddressSpace& space = wave.control->group->dispatch.space;
  const Region* region = space.find(address, bytes);
  if (region != nullptr && (kind == Kind::load || region->writable)) return region->at(address);
  if (Sighting* sighting = wave.control->group->report(region == nullptr ? "out-of-bounds" : "read-only", lane)) {
    sighting->found.problem.message = format(
        "{} at {:#x}, {}", describe(kind, bytes), address,
        region == nullptr ? space.describe_miss(address, bytes) : format("in {}, which is read-only", region->name));
  }
  return nullptr;
}

void give_zeros(Wave& wave, const Transfer& transfer, LaneMask lanes) {
  if (transfer.kind == Kind::store || lanes == 0) return;
  std::array<std::uint8_t, 16> zeros{};
  const Transfer::Mover move =
      transfer.kind == Kind::load ? transfer.move : make_transfer(Kind::load, 0, transfer.bytes).move;
  move(wave, transfer, lanes, {zeros.data(), 0, zeros.size()}, {});
}

void access_global(Wave& wave, const Transfer& transfer, LaneMask lanes, const Addresses& addresses) {
  access_memory(wave, transfer, lanes, addresses, false);
}

void access_flat(Wave& wave, const Transfer& transfer, LaneMask lanes, const Addresses& addresses) {
  access_memory(wave, transfer, lanes, addresses, true);
}

void access_lds(Wave& wave, const Transfer& transfer, LaneMask lanes, const Addresses& addresses, std::uint32_t limit) {
  Workgroup& group = *wave.control->group;
  if (group.checker) group.checker->access_lds(wave, transfer, lanes, addresses);
  if (group.inspector) group.inspector->access_lds(wave, transfer, lanes, addresses);
  move_in_lds(wave, transfer, lanes, addresses, {group.lds.data(), 0, std::min(group.dispatch.lds_granted, limit)});
}

void access_scratch(Wave& wave, const Transfer& transfer, LaneMask lanes, const Addresses& offsets) {
  move_in_scratch(wave, transfer, lanes, offsets, nullptr);
}

std::uint32_t flat_scratch_offset(const Wave& wave) {
  constexpr unsigned old_unit = 256;
  const Dispatch& dispatch = wave.control->group->dispatch;
  const std::uint64_t value =
      dispatch.flat_scratch != 0 ? wave.pair(dispatch.flat_scratch) : wave.control->flat_scratch;
  const std::uint64_t distance =
      has(dispatch.target, Feature::flat_scratch_pointer) ? value - scratch_address : (value >> 32) * old_unit;
  if (distance >= aperture_size)
    throw Stop{"out-of-bounds", format("FLAT_SCRATCH is {:#x}, which does not point to the wave's scratch", value)};
  return std::uint32_t(distance / wave.lanes);
}

}  // namespace wavesmith::core::emulator
