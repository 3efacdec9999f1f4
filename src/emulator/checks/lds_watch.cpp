#include "emulator/checks/lds_watch.hpp"

#include <algorithm>

#include "emulator/control/workgroup.hpp"

namespace wavesmith::core::emulator {
namespace {

constexpr std::uint64_t unfinished = ~std::uint64_t{0} >> 4;  // a time
constexpr unsigned all_bytes = 15;

std::uint32_t bits_of_bytes(unsigned bytes) { return (bytes * 0x0020'4081 & 0x0101'0101) * 0xff; }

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
    : unset(align_up(size, 4)),
      size_(size),
      waves_(waves),
      cells_(unset.size() / 4),
      stamps_(sparse_block((std::size_t{2} * waves * cells_.size() + 1) * sizeof(Stamp))),
      clocks_(waves),
      pending_(waves) {}

// Time goes on from the last workgroup, so its stamps need no clearing.
void LdsWatch::start() {
  std::ranges::fill(unset, 0xff);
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

void LdsWatch::leave_stamp(Visit& visit, bool wrote, std::uint32_t dword, unsigned bytes) {
  Stamp& own = stamp(visit.wave, wrote, dword);
  std::uint32_t& waves = wrote ? cells_[dword].writers : cells_[dword].readers;
  const std::uint64_t time = visit.footprint != nullptr ? unfinished : visit.clock[visit.wave];
  const bool adds = own.time() == time && (waves >> visit.wave & 1) != 0;
  own.key = time << 4 | (adds ? own.bytes() : 0) | bytes;
  const auto number = std::uint16_t(visit.notes.number <= UINT16_MAX ? visit.notes.number : 0);
  for (unsigned byte = 0; byte < 4; ++byte) own.numbers[byte] = (bytes >> byte & 1) != 0 ? number : own.numbers[byte];
  waves |= 1U << visit.wave;
  if (visit.footprint != nullptr) visit.footprint->push_back(2 * dword + (wrote ? 1 : 0));
}

// If several waves have stored the same value, it is enough to be after one of them.
void LdsWatch::read(Visit& visit, std::uint32_t dword, unsigned bytes) {
  const Cell& cell = cells_[dword];
  visit.outcome.read_unset |= (load<std::uint32_t>(&unset[std::size_t{4} * dword]) & bits_of_bytes(bytes)) != 0;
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
    std::uint8_t* bits = &unset[std::size_t{4} * dword];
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

// Whoever has written since the wave's last look, in the same time, has met that stamp. Returns the lanes that are
// left.
LaneMask LdsWatch::skip_known_reads(Visit& visit, LaneMask lanes, const Addresses& addresses) const {
  const unsigned bytes = visit.transfer.bytes;
  if (bytes % 4 != 0 || bytes > size_ || visit.footprint != nullptr) return lanes;
  const Stamp* own = &stamp(visit.wave, false, 0);
  const std::uint64_t key = visit.clock[visit.wave] << 4 | all_bytes;
  LaneMask left = 0;
  std::uint32_t last = 1, bits = 0;
  for_each_lane(lanes, [&](unsigned lane) {
    const std::uint32_t start = addresses.low->lane[lane] + std::uint32_t(addresses.base);
    if (start == last && start % 4 == 0) return;
    last = start;
    bool is_known = start % 4 == 0 && start <= size_ - bytes;
    for (unsigned at = start; is_known && at < start + bytes; at += 4) {
      is_known = own[at / 4].key == key;
      bits |= load<std::uint32_t>(&unset[at]);
    }
    if (!is_known) left |= lane_bit(lane);
  });
  visit.outcome.read_unset = bits != 0;
  return left;
}

LdsWatch::Outcome LdsWatch::access(const Wave& wave, const Notes& notes, const Transfer& transfer, LaneMask lanes,
                                   const Addresses& addresses, const std::uint8_t* contents, Footprint* footprint) {
  using enum Transfer::Kind;
  const unsigned number = wave.control->number;
  Visit visit{notes, transfer, number, clocks_[number], footprint};
  if (transfer.kind == atomic) synchronize(visit, lanes, addresses);
  const bool arrives = transfer.kind == atomic && transfer.atomic->is_barrier;
  for_each_lane(transfer.kind == load ? skip_known_reads(visit, lanes, addresses) : lanes, [&](unsigned lane) {
    visit.lane = lane;
    const auto start = std::uint32_t(addresses[lane]);
    const std::uint64_t end = std::uint64_t{start} + transfer.bytes;
    if (end > size_) return void(visit.outcome.outside |= lane_bit(lane));
    for (std::uint32_t at = start; at < end; at = (at | 3) + 1) {
      const auto count = unsigned(std::min<std::uint64_t>(end, (at | 3) + 1) - at);
      const unsigned bytes = low_bits(count) << at % 4;
      if (transfer.kind == load) {
        read(visit, at / 4, bytes);
        continue;
      }
      unsigned unchanged = 0;
      // Only another wave's value matters.
      const bool is_shared = transfer.kind == store && (cells_[at / 4].writers & ~(1U << number)) != 0;
      for (unsigned i = 0; is_shared && i < count; ++i) {
        if (contents[at + i] == stored_byte(wave, transfer, lane, at - start + i)) unchanged |= 1U << (at + i) % 4;
      }
      if (transfer.kind == atomic)
        visit.outcome.read_unset |= core::load<std::uint32_t>(&unset[at & ~3U]) != 0 && !transfer.atomic->exchanges;
      write(visit, at / 4, bytes, unchanged);
    }
  });
  if (arrives) visit.outcome.race.reset();
  return visit.outcome;
}

void LdsWatch::finish(unsigned wave, const Footprint& footprint) {
  for (const std::uint32_t entry : footprint) {
    Stamp& own = stamp(wave, entry % 2 != 0, entry / 2);
    if (own.time() == unfinished) own.key = clocks_[wave][wave] << 4 | own.bytes();
  }
}

}  // namespace wavesmith::core::emulator
