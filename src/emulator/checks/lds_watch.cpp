#include "emulator/checks/lds_watch.hpp"

#include <algorithm>

#include "emulator/control/workgroup.hpp"

namespace wavesmith::core::emulator {
namespace {

constexpr std::uint64_t unfinished = ~std::uint64_t{0} >> 4;  // a time
constexpr unsigned all_bytes = 15, chunk = 256, longest_log = 256;

std::uint32_t bits_of_bytes(unsigned bytes) { return (bytes * 0x0020'4081 & 0x0101'0101) * 0xff; }

// Calls `visit(dword, bytes)`, with a bit for each of the dword's bytes that is among them.
template <typename Visit>
void for_each_dword(std::uint32_t start, unsigned count, Visit visit) {
  for (std::uint32_t at = start, end = start + count; at < end; at = (at | 3) + 1)
    visit(at / 4, low_bits(std::min(end, (at | 3) + 1) - at) << at % 4);
}

// One byte of what a lane stores.
std::uint8_t stored_byte(const Wave& wave, const Transfer& transfer, unsigned lane, unsigned byte) {
  return std::uint8_t(wave.vector[transfer.index + byte / 4].lane[lane] >> (byte % 4 * 8 + transfer.shift));
}

}  // namespace

// One instruction's work.
struct LdsWatch::Visit {
  const Notes& notes;
  const Transfer& transfer;
  unsigned wave;
  const Clock& clock;
  Footprint* footprint;
  unsigned lane = 0;
  Outcome outcome;

  [[nodiscard]] bool is_after(unsigned other, const Stamp& stamp) const {
    return stamp.time() < clock[other] + (other == wave ? 1 : 0);
  }
  void race(unsigned other, bool wrote, const Stamp& stamp, std::uint32_t dword, unsigned bytes) {
    if (bytes == 0 || outcome.race) return;
    const auto byte = unsigned(std::countr_zero(bytes));
    outcome.race = {stamp.numbers[byte], other, wrote, stamp.time() == unfinished, lane, 4 * dword + byte};
  }
};

LdsWatch::LdsWatch(std::uint32_t size, unsigned waves)
    : size_(size),
      waves_(waves),
      unset_(align_up(size, chunk)),
      is_set_(unset_.size() / chunk),
      recent_(waves),
      cells_(unset_.size() / 4),
      stamps_(sparse_block((std::size_t{2} * waves * cells_.size() + 1) * sizeof(Stamp))),
      clocks_(waves),
      pending_(waves) {}

// Time goes on from the last workgroup, so its stamps need no clearing.
void LdsWatch::start(unsigned waves) {
  live_ = low_bits(waves);
  std::fill_n(unset_.begin(), size_, 0xff);
  std::ranges::fill(is_set_, 0);
  for (Recent& each : recent_) {
    each.log.clear();
    each = {.log = std::move(each.log)};
  }
  std::ranges::fill(cells_, Cell{});
  locks_.clear();
  for (unsigned wave = 0; wave < waves_; ++wave) ++clocks_[wave][wave];
}

LdsWatch::Stamp& LdsWatch::stamp(unsigned wave, bool wrote, std::uint32_t dword) const {
  return reinterpret_cast<Stamp*>(stamps_.get())[(2 * wave + (wrote ? 1 : 0)) * cells_.size() + dword];
}

void LdsWatch::release(unsigned wave, Clock& to) {
  ++clocks_[wave][wave];
  for (unsigned i = 0; i < waves_; ++i) to[i] = std::max(to[i], clocks_[wave][i]);
}

void LdsWatch::acquire(unsigned wave, const Clock& from) {
  for (unsigned i = 0; i < waves_; ++i) clocks_[wave][i] = std::max(clocks_[wave][i], from[i]);
}

Window LdsWatch::unset_bits(bool stores) {
  if (stores) std::ranges::fill(is_set_, 0);
  return {unset_.data(), 0, size_};
}

void LdsWatch::leave_stamp(unsigned wave, bool wrote, std::uint32_t dword, unsigned bytes, std::uint64_t time,
                           std::uint32_t number) {
  Stamp& own = stamp(wave, wrote, dword);
  std::uint32_t& waves = wrote ? cells_[dword].writers : cells_[dword].readers;
  const bool is_there = (waves >> wave & 1) != 0;
  if (is_there && !wrote && own.time() > time) return;
  own.key = time << 4 | (is_there && own.time() == time ? own.bytes() : 0) | bytes;
  const auto short_number = std::uint16_t(number <= UINT16_MAX ? number : 0);
  if (bytes == all_bytes) {
    own.numbers.fill(short_number);
  } else {
    for_each_lane(bytes, [&](unsigned byte) { own.numbers[byte] = short_number; });
  }
  waves |= 1U << wave;
}

void LdsWatch::leave_stamp(Visit& visit, bool wrote, std::uint32_t dword, unsigned bytes) {
  const std::uint64_t time = visit.footprint != nullptr ? unfinished : visit.clock[visit.wave];
  leave_stamp(visit.wave, wrote, dword, bytes, time, visit.notes.number);
  if (visit.footprint == nullptr) return;
  visit.footprint->push_back(2 * dword + (wrote ? 1 : 0));
  ++recent_[visit.wave].unfinished_dwords;
}

// If several waves have stored the same value, it is enough to be after one of them.
void LdsWatch::read(Visit& visit, std::uint32_t dword, unsigned bytes) {
  const Cell& cell = cells_[dword];
  visit.outcome.read_unset |= (load<std::uint32_t>(&unset_[std::size_t{4} * dword]) & bits_of_bytes(bytes)) != 0;
  if (cell.is_barrier) return acquire(visit.wave, locks_[dword & ~1U]);
  unsigned safe = 0, unsafe = 0;
  for_each_lane(cell.writers, [&](unsigned other) {
    const Stamp& its = stamp(other, true, dword);
    (visit.is_after(other, its) ? safe : unsafe) |= its.bytes();
  });
  if (const unsigned racing = unsafe & bytes & ~(cell.is_atomic ? 0 : safe)) {
    for_each_lane(cell.writers, [&](unsigned other) {
      const Stamp& its = stamp(other, true, dword);
      if (!visit.is_after(other, its)) visit.race(other, true, its, dword, its.bytes() & racing);
    });
  }
  leave_stamp(visit, false, dword, bytes);
}

// `unchanged` are the bytes that hold this value already. Those are no race with whoever put it there.
void LdsWatch::write(Visit& visit, std::uint32_t dword, unsigned bytes, unsigned unchanged) {
  Cell& cell = cells_[dword];
  const Atomic* atomic = visit.transfer.kind == Transfer::Kind::atomic ? visit.transfer.atomic : nullptr;
  const unsigned harmless = atomic != nullptr ? (cell.is_atomic ? bytes : 0) : cell.is_atomic ? 0 : unchanged;
  const auto meet = [&](std::uint32_t& waves, bool wrote, unsigned other, unsigned excused) {
    Stamp& its = stamp(other, wrote, dword);
    const bool is_after = visit.is_after(other, its);
    // A wave's copies into LDS arrive in order.
    if (!is_after && !(wrote && other == visit.wave && visit.footprint != nullptr))
      visit.race(other, wrote, its, dword, its.bytes() & bytes & ~excused);
    its.key &= ~std::uint64_t{bytes & (is_after ? all_bytes : ~excused)};
    if (its.bytes() == 0) waves &= ~(1U << other);
  };
  for_each_lane(cell.readers, [&](unsigned other) {
    const Stamp& written = stamp(other, true, dword);
    const bool shares = (cell.writers >> other & 1) != 0 && !visit.is_after(other, written);
    meet(cell.readers, false, other, shares ? harmless & written.bytes() : 0);
  });
  for_each_lane(cell.writers, [&](unsigned other) { meet(cell.writers, true, other, harmless); });
  cell.is_atomic = atomic != nullptr;
  cell.is_barrier = atomic != nullptr && atomic->is_barrier;
  leave_stamp(visit, true, dword, bytes);
  if (atomic == nullptr || atomic->exchanges) {
    std::uint8_t* bits = &unset_[std::size_t{4} * dword];
    store(bits, load<std::uint32_t>(bits) & ~bits_of_bytes(bytes));
  }
}

// An atomic of a single lane may be a lock or a flag. Those of many lanes are data, and order nothing.
void LdsWatch::synchronize(const Visit& visit, LaneMask lanes, const Addresses& addresses) {
  const bool is_barrier = visit.transfer.atomic->is_barrier;
  if (!is_barrier && !std::has_single_bit(lanes)) return;
  const bool returns =
      std::ranges::any_of(visit.notes.touches, [](const Touch& each) { return each.is(Role::written); });
  for_each_lane(lanes, [&](unsigned lane) {
    const std::uint32_t dword = std::uint32_t(addresses[lane]) / 4;
    if (dword >= cells_.size()) return;
    Clock& lock = locks_[dword];
    if (returns) acquire(visit.wave, lock);
    release(visit.wave, lock);
  });
}

bool LdsWatch::all_have_heard(unsigned wave, std::uint64_t time) const {
  bool all = true;
  for_each_lane(live_ & ~(1U << wave), [&](unsigned other) { all &= time < clocks_[other][wave]; });
  return all;
}

bool LdsWatch::may_be_unset(Extent extent) {
  for (std::size_t i = extent.first / chunk; i * chunk < extent.end; ++i) {
    if (is_set_[i] != 0) continue;
    std::uint64_t bits = 0;
    for (std::size_t at = 0; at < chunk; at += 8) bits |= load<std::uint64_t>(&unset_[i * chunk + at]);
    if (bits != 0) return true;
    is_set_[i] = 1;
  }
  return false;
}

void LdsWatch::stamp_log(unsigned wave) {
  Recent& recent = recent_[wave];
  for (const LoggedRead& each : recent.log) {
    if (all_have_heard(wave, each.time)) continue;
    const Stamp* own = &stamp(wave, false, 0);
    for_each_lane(each.lanes, [&](unsigned lane) {
      const std::uint32_t start = each.addresses.lane[lane] + each.base;
      for_each_dword(start, each.bytes, [&](std::uint32_t dword, unsigned bytes) {
        if (own[dword].key != (each.time << 4 | all_bytes))
          leave_stamp(wave, false, dword, bytes, each.time, each.number);
      });
    });
  }
  recent.log.clear();
  recent.logged = {};
}

// False if the read may race with a write.
bool LdsWatch::log_read(Visit& visit, LaneMask lanes, const Addresses& addresses, Extent extent) {
  for (unsigned other = 0; other < waves_; ++other) {
    const Recent& its = recent_[other];
    const bool is_unheard = other != visit.wave && its.write_time >= visit.clock[other];
    if ((is_unheard || its.unfinished_dwords != 0) && its.written.overlaps(extent)) return false;
  }
  const unsigned bytes = visit.transfer.bytes;
  const auto base = std::uint32_t(addresses.base);
  if (may_be_unset(extent)) {
    std::uint8_t bits = 0;
    for_each_lane(lanes, [&](unsigned lane) {
      for (const std::uint8_t each : std::span(&unset_[addresses.low->lane[lane] + base], bytes)) bits |= each;
    });
    visit.outcome.read_unset = bits != 0;
  }
  Recent& own = recent_[visit.wave];
  const std::uint64_t time = visit.clock[visit.wave];
  if (own.log.size() == longest_log ||
      (!own.log.empty() && own.log[0].time != time && all_have_heard(visit.wave, own.log[0].time)))
    stamp_log(visit.wave);
  if ((live_ & ~(1U << visit.wave)) == 0) return true;
  own.log.emplace_back(time, lanes, visit.notes.number, base, bytes, extent, *addresses.low);
  own.logged.add(extent);
  return true;
}

void LdsWatch::prepare_write(const Visit& visit, Extent extent) {
  for (unsigned other = 0; other < waves_; ++other) {
    const Recent& its = recent_[other];
    if (other != visit.wave && its.logged.overlaps(extent) && its.log.back().time >= visit.clock[other])
      stamp_log(other);
  }
  Recent& own = recent_[visit.wave];
  if (own.unfinished_dwords == 0 && all_have_heard(visit.wave, own.write_time)) own.written = {};
  own.written.add(extent);
  own.write_time = visit.clock[visit.wave];
}

// Whole dwords that no other wave has a stamp on. Returns the lanes that are left.
LaneMask LdsWatch::write_own_dwords(const Visit& visit, LaneMask lanes, const Addresses& addresses) {
  const unsigned dwords = visit.transfer.bytes / 4, own_bit = 1U << visit.wave;
  if (dwords == 0 || visit.footprint != nullptr || recent_[visit.wave].unfinished_dwords != 0 ||
      visit.notes.number > UINT16_MAX)
    return lanes;
  Stamp fresh{visit.clock[visit.wave] << 4 | all_bytes};
  fresh.numbers.fill(std::uint16_t(visit.notes.number));
  Stamp* const own = &stamp(visit.wave, true, 0);
  LaneMask left = 0;
  for_each_lane(lanes, [&](unsigned lane) {
    const auto start = std::uint32_t(addresses[lane]);
    std::uint32_t others = start % 4;
    for (const Cell& cell : std::span(&cells_[start / 4], dwords)) others |= cell.readers | (cell.writers & ~own_bit);
    if (others != 0) return void(left |= lane_bit(lane));
    for (std::size_t dword = start / 4; dword < start / 4 + dwords; ++dword) {
      cells_[dword] = {.writers = own_bit};
      own[dword] = fresh;
      store(&unset_[4 * dword], std::uint32_t{0});
    }
  });
  return left;
}

void LdsWatch::visit_lane(Visit& visit, const Wave& wave, std::uint32_t start, const std::uint8_t* contents) {
  const Transfer& transfer = visit.transfer;
  for_each_dword(start, transfer.bytes, [&](std::uint32_t dword, unsigned bytes) {
    if (transfer.kind == Transfer::Kind::load) return read(visit, dword, bytes);
    // Only another wave's value matters.
    const bool is_shared = transfer.kind == Transfer::Kind::store && (cells_[dword].writers & ~(1U << visit.wave)) != 0;
    unsigned unchanged = 0;
    for_each_lane(is_shared ? bytes : 0, [&](unsigned byte) {
      const std::uint32_t at = 4 * dword + byte;
      if (contents[at] == stored_byte(wave, transfer, visit.lane, at - start)) unchanged |= 1U << byte;
    });
    if (transfer.kind == Transfer::Kind::atomic && !transfer.atomic->exchanges)
      visit.outcome.read_unset |= load<std::uint32_t>(&unset_[std::size_t{4} * dword]) != 0;
    write(visit, dword, bytes, unchanged);
  });
}

LdsWatch::Outcome LdsWatch::access(const Wave& wave, const Notes& notes, const Transfer& transfer, LaneMask lanes,
                                   const Addresses& addresses, const std::uint8_t* contents, Footprint* footprint) {
  using enum Transfer::Kind;
  const unsigned number = wave.control->number;
  Visit visit{notes, transfer, number, clocks_[number], footprint};
  const auto base = std::uint32_t(addresses.base);
  Bounds starts = bounds_of(*addresses.low, base, lanes);
  if (std::uint64_t{starts.most} + transfer.bytes > size_) {
    for_each_lane(lanes, [&](unsigned lane) {
      if (std::uint64_t{addresses.low->lane[lane] + base} + transfer.bytes > size_)
        visit.outcome.outside |= lane_bit(lane);
    });
    starts = bounds_of(*addresses.low, base, lanes &= ~visit.outcome.outside);
  }
  if (lanes == 0) return visit.outcome;
  const Extent extent{starts.least, starts.most + transfer.bytes};
  if (transfer.kind == load && footprint == nullptr && log_read(visit, lanes, addresses, extent)) return visit.outcome;
  if (transfer.kind == atomic) synchronize(visit, lanes, addresses);
  if (transfer.kind != load) prepare_write(visit, extent);
  if (transfer.kind == store) lanes = write_own_dwords(visit, lanes, addresses);
  for_each_lane(lanes, [&](unsigned lane) {
    visit.lane = lane;
    visit_lane(visit, wave, std::uint32_t(addresses[lane]), contents);
  });
  if (transfer.kind == atomic && transfer.atomic->is_barrier) visit.outcome.race.reset();
  return visit.outcome;
}

void LdsWatch::finish(unsigned wave, const Footprint& footprint) {
  for (const std::uint32_t entry : footprint) {
    Stamp& own = stamp(wave, entry % 2 != 0, entry / 2);
    if (own.time() == unfinished) own.key = clocks_[wave][wave] << 4 | own.bytes();
  }
  recent_[wave].unfinished_dwords -= footprint.size();
  recent_[wave].write_time = clocks_[wave][wave];
}

}  // namespace wavesmith::core::emulator
