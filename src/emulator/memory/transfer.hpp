// Moves data between the lanes' registers and memory. Every vector memory instruction is some arithmetic on addresses
// followed by this:
//
//   global_load_dwordx2 v[2:3], v0, s[4:5] offset:8      Addresses{&v0, nullptr, s[4:5] + 8}, Transfer{v2, 8 bytes}
//
// The first active lane's address picks a region, and one tight loop serves all lanes that fall into it. Those that are
// left pick the next, so the usual instruction needs one lookup, and even that is remembered from the last time.
#pragma once

#include <bit>
#include <optional>

#include "emulator/memory/space.hpp"
#include "emulator/step.hpp"

namespace wavesmith::core::emulator {

inline constexpr Lanes zero_lanes{};

/// A lane's address is `base` plus its part of one register, or of a pair.
struct Addresses {
  const Lanes* low = &zero_lanes;
  const Lanes* high = nullptr;
  std::uint64_t base = 0;

  std::uint64_t operator[](unsigned lane) const {
    return base + low->lane[lane] + (high == nullptr ? 0 : std::uint64_t{high->lane[lane]} << 32);
  }
  [[nodiscard]] Addresses plus(std::uint64_t distance) const { return {low, high, base + distance}; }
};

struct Bounds {
  std::uint32_t least, most;
};

/// Of `base` plus each of those lanes' values, in 32 bits.
Bounds bounds_of(const Lanes& values, std::uint32_t base, LaneMask lanes);

/// Room for addresses that no register holds.
struct OwnAddresses {
  Lanes low, high;

  void set(unsigned lane, std::uint64_t address) {
    low.lane[lane] = std::uint32_t(address);
    high.lane[lane] = std::uint32_t(address >> 32);
  }
  [[nodiscard]] Addresses view() const { return {&low, &high}; }
};

struct Atomic {
  using Update = std::uint64_t (*)(const Atomic&, std::uint64_t old, std::uint64_t data, std::uint64_t second);

  Update update = nullptr;
  std::uint64_t (*formula)(std::uint64_t, std::uint64_t, std::uint64_t, std::uint32_t) = nullptr;  // of its row, if any
  std::uint16_t data = 0, second = 0;                                                              // in Wave::vector
  std::uint8_t flushed_bits = 0;  // the size of its floats, if it flushes denormals
  bool exchanges = false;         // the old value has no part in the new
  bool is_barrier = false;        // waves order their other accesses by it
};

struct Transfer {
  enum class Kind : std::uint8_t { load, store, atomic };
  /// Serves the lanes that lie wholly in the window, and returns the others.
  using Mover = LaneMask (*)(Wave&, const Transfer&, LaneMask, const Window&, const Addresses&);

  Mover move = nullptr;
  const Atomic* atomic = nullptr;
  mutable const Region* region = nullptr;  // the last that it reached
  std::uint16_t index = 0;                 // of the data in Wave::vector; for an atomic, of the result
  Kind kind = Kind::load;
  std::uint8_t bytes = 4;  // 1, 2, 4, 8, 12 or 16

  // For 1 and 2 bytes.
  std::uint8_t shift = 0;  // 16 for the register's high half
  bool is_signed = false;
  bool fills_half = false, keeps_half = false;  // a load writes 16 bits, and leaves the others or clears them

  [[nodiscard]] unsigned dwords() const { return (bytes + 3U) / 4; }
  /// One dword of a longer load or store.
  [[nodiscard]] Transfer dword(unsigned number) const;
};

Transfer make_transfer(Transfer::Kind kind, unsigned index, unsigned bytes);

/// Whether a 16-bit load leaves the register's other half. With error correction only whole registers are written.
inline bool keeps_halves(const Target& target) {
  return has(target, Feature::partial_d16) &&
         (target.sramecc == Setting::unsupported || target.sramecc == Setting::off);
}

/// For a row that loads, stores or is an atomic. Without a register for it, the data is in the spare ones.
Transfer transfer_of(const Decoded& decoded);
unsigned first_spare(const Decoded& decoded);
/// For a row that is an atomic of any kind.
Atomic atomic_of(const Decoded& decoded);
/// Arrives at a barrier that lives in LDS.
std::uint64_t arrived(std::uint64_t state, std::uint32_t count);

// Each reports the lanes that miss, whose loads give 0.
void access_global(Wave& wave, const Transfer& transfer, LaneMask lanes, const Addresses& addresses);
void access_flat(Wave& wave, const Transfer& transfer, LaneMask lanes, const Addresses& addresses);
/// These two take 32 bits of each address. `limit` is what M0 allows of LDS.
void access_lds(Wave& wave, const Transfer& transfer, LaneMask lanes, const Addresses& addresses,
                std::uint32_t limit = ~0U);
void access_scratch(Wave& wave, const Transfer& transfer, LaneMask lanes, const Addresses& offsets);

/// Without a report: the hardware defines what happens beyond the window.
void move_in_lds(Wave& wave, const Transfer& transfer, LaneMask lanes, const Addresses& addresses,
                 const Window& window);
void report_outside(Wave& wave, const Transfer& transfer, unsigned lane, std::uint32_t offset, std::string_view name,
                    std::uint32_t size);

/// What lanes get that reach no memory.
void give_zeros(Wave& wave, const Transfer& transfer, LaneMask lanes);

/// The offset in each lane's scratch at which FLAT_SCRATCH points.
std::uint32_t flat_scratch_offset(const Wave& wave);

/// Host memory for an access by the whole wave, or null after a report.
std::uint8_t* reach(Wave& wave, Transfer::Kind kind, std::uint64_t address, std::uint64_t bytes,
                    std::optional<unsigned> lane = {});

/// Replaces 4 or 8 bytes in one step, as other threads see it, and returns what they were.
std::uint64_t update_atomically(Wave& wave, const Atomic& atomic, std::uint8_t* host, unsigned bytes,
                                std::uint64_t data, std::uint64_t second);

template <typename Visit>
void for_each_lane(LaneMask lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(unsigned(std::countr_zero(lanes)));
}

constexpr LaneMask lane_bit(unsigned lane) { return LaneMask{1} << lane; }

}  // namespace wavesmith::core::emulator
