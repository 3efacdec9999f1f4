// A wave's unfinished memory operations. Each has in truth been done at once, but the wave may count on it only after a
// wait that proves it finished. isa/counters.isa says which do, for `check` and `run` alike.
#pragma once

#include "emulator/checks/lds_watch.hpp"
#include "emulator/checks/unset.hpp"

namespace wavesmith::core::emulator {

struct Unfinished {
  const Notes* notes;
  const CountRow* row;
  std::uint64_t ticket;  // what its queue had counted, with it
  LaneMask lanes;
  Footprint footprint;
};

class Outstanding {
 public:
  Outstanding(unsigned wave, UnsetBits& registers, LdsWatch& lds) : wave_(wave), registers_(registers), lds_(lds) {}

  void start();
  /// After the step has run. `limit` is the most that the row's counter can hold.
  void issue(const Notes& notes, const CountRow& row, unsigned limit, LaneMask lanes, Footprint footprint);
  /// One that keeps nothing busy.
  void count(const CountRow& row, unsigned limit);
  void wait(Counter counter, unsigned count);
  /// Takes the copies into LDS for finished, as a barrier that they arrive at will.
  void finish_copies();

  /// The count to wait for.
  [[nodiscard]] unsigned younger(const Unfinished& each) const {
    return each.row->queue == 0 ? 0 : unsigned(issued_[unsigned(each.row->counter)][each.row->queue] - each.ticket);
  }

  std::array<std::vector<Unfinished>, counter_count> lists;

 private:
  template <typename Test>
  void retire(Counter counter, Test is_finished);
  void occupy(const Unfinished& each, int change);

  unsigned wave_;
  UnsetBits& registers_;
  LdsWatch& lds_;
  std::array<std::array<std::uint64_t, queue_count>, counter_count> issued_{};
};

}  // namespace wavesmith::core::emulator
