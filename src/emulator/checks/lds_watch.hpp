// Who has touched each byte of LDS, and whether anything has set it.
//
// Races are found with vector clocks, as in Flanagan and Freund's FastTrack. A wave's time advances whenever it
// signals, and its clock has the time of each other wave that it has heard of through barriers. Each wave stamps the
// dwords that it reads or writes with its time. An access races with another wave's if its clock has not passed that
// stamp:
//
//   wave 0                       wave 1
//   ds_write_b32   stamp 1
//   s_barrier      time 2        s_barrier     clock {2, 2}
//   ds_write_b32   stamp 2       ds_read_b32   is after stamp 1, and races with stamp 2
//
// A copy between memory and LDS has a stamp that no clock passes, until its wave has waited for it.
//
// Most reads come after a barrier, and are followed by another before anything is written near them. Such a read is
// only logged, and leaves its stamps if an unordered write falls within its extent.
#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "base/pages.hpp"
#include "emulator/checks/notes.hpp"
#include "emulator/memory/transfer.hpp"

namespace wavesmith::core::emulator {

inline constexpr unsigned max_waves = 32;
inline constexpr unsigned barrier_count = 17;  // the workgroup's is 0, and the named ones follow

/// The dwords that a copy has yet to read or write: twice the dword's number, and one more for a write.
using Footprint = std::vector<std::uint32_t>;

/// An earlier access that is not ordered before the present one.
struct Race {
  std::uint32_t number;  // its Notes::number
  unsigned wave;
  bool wrote, is_unfinished;
  unsigned lane;  // of the present one
  std::uint32_t offset;
};

class LdsWatch {
 public:
  LdsWatch(std::uint32_t size, unsigned waves);

  void start(unsigned waves);

  struct Outcome {
    std::optional<Race> race;
    LaneMask outside = 0;  // of the LDS that the launch asked for
    bool read_unset = false;
  };
  /// Before the transfer moves anything. A store sets its bytes. With a footprint the access is a copy's, and is added.
  Outcome access(const Wave& wave, const Notes& notes, const Transfer& transfer, LaneMask lanes,
                 const Addresses& addresses, const std::uint8_t* contents, Footprint* footprint);
  /// The wave has waited for a copy.
  void finish(unsigned wave, const Footprint& footprint);

  void signal(unsigned wave, unsigned barrier) { release(wave, arrivals_[barrier]); }
  void end(unsigned wave) {
    signal(wave, 0);
    live_ &= ~(1U << wave);
  }
  /// The barrier has completed, with the wave among its members.
  void pass(unsigned wave, unsigned barrier) { pending_[wave][barrier == 0 ? 0 : 1] = arrivals_[barrier]; }
  /// The wave is done with waiting for it.
  void resume(unsigned wave, unsigned barrier) { acquire(wave, pending_[wave][barrier == 0 ? 0 : 1]); }

  /// The unset bits of each byte, for a step that loads or stores them.
  Window unset_bits(bool stores);

 private:
  using Clock = std::array<std::uint64_t, max_waves>;

  struct Stamp {
    std::uint64_t key;                     // the time, above four bits for the bytes
    std::array<std::uint16_t, 4> numbers;  // of the instruction for each byte

    [[nodiscard]] std::uint64_t time() const { return key >> 4; }
    [[nodiscard]] unsigned bytes() const { return key & 15; }
  };
  // The waves whose stamps may still matter.
  struct Cell {
    std::uint32_t readers = 0, writers = 0;
    bool is_atomic = false, is_barrier = false;  // the last write
  };
  struct Extent {
    std::uint32_t first = ~0U, end = 0;

    [[nodiscard]] bool overlaps(Extent other) const { return first < other.end && other.first < end; }
    void add(Extent other) { *this = {std::min(first, other.first), std::max(end, other.end)}; }
  };
  struct LoggedRead {
    std::uint64_t time;
    LaneMask lanes;
    std::uint32_t number, base, bytes;
    Extent extent;
    Lanes addresses;
  };
  // What a wave has done that another may not have heard of yet.
  struct Recent {
    Extent written, logged;
    std::uint64_t write_time = 0;
    std::size_t unfinished_dwords = 0;
    std::vector<LoggedRead> log;
  };
  struct Visit;

  [[nodiscard]] Stamp& stamp(unsigned wave, bool wrote, std::uint32_t dword) const;
  void release(unsigned wave, Clock& to);
  void acquire(unsigned wave, const Clock& from);
  void synchronize(const Visit& visit, LaneMask lanes, const Addresses& addresses);
  void read(Visit& visit, std::uint32_t dword, unsigned bytes);
  void write(Visit& visit, std::uint32_t dword, unsigned bytes, unsigned unchanged);
  void leave_stamp(unsigned wave, bool wrote, std::uint32_t dword, unsigned bytes, std::uint64_t time,
                   std::uint32_t number);
  void leave_stamp(Visit& visit, bool wrote, std::uint32_t dword, unsigned bytes);
  [[nodiscard]] bool all_have_heard(unsigned wave, std::uint64_t time) const;
  [[nodiscard]] bool may_be_unset(Extent extent);
  bool log_read(Visit& visit, LaneMask lanes, const Addresses& addresses, Extent extent);
  void stamp_log(unsigned wave);
  void prepare_write(const Visit& visit, Extent extent);
  LaneMask write_own_dwords(const Visit& visit, LaneMask lanes, const Addresses& addresses);
  void visit_lane(Visit& visit, const Wave& wave, std::uint32_t start, const std::uint8_t* contents);

  std::uint32_t size_;
  unsigned waves_;
  std::uint32_t live_ = 0;  // the waves that have not ended
  std::vector<std::uint8_t> unset_;
  std::vector<std::uint8_t> is_set_;  // of each chunk of that, if it is known to be
  std::vector<Recent> recent_;
  std::vector<Cell> cells_;
  MemoryBlock stamps_;
  std::vector<Clock> clocks_;
  std::vector<std::array<Clock, 2>> pending_;
  std::array<Clock, barrier_count> arrivals_{};
  std::map<std::uint32_t, Clock> locks_;  // by dword: what atomics have released there
};

}  // namespace wavesmith::core::emulator
