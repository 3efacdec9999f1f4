// Which bits of a wave's registers hold no value that anything has set.
//
// No instruction has a rule of its own for passing those on. One that meets an unset bit is run again with other values
// in its place, and whichever bits of its results then change are unset. So `v_and_b32 v1, 0xffff, v0` gives a set
// value if only the high half of v0 is unset, and no result is called unset unless it really depends on such a bit.
#pragma once

#include <vector>

#include "emulator/checks/notes.hpp"
#include "emulator/memory/transfer.hpp"

namespace wavesmith::core::emulator {

/// What most steps need to know of a register.
struct RegisterState {
  LaneMask unset = 0;      // the lanes with an unset bit. A scalar has all or none
  std::uint64_t busy = 0;  // how many unfinished operations have yet to write or read it
};

/// Where an unset value was first read.
struct Origin {
  enum class Kind : std::uint8_t { in_register, in_lds, in_scratch, past_buffer };

  std::uint64_t address = 0;  // 0 if the register itself was never set
  std::uint16_t number = 0;   // of the register
  Kind kind = Kind::in_register;
};

class UnsetBits {
 public:
  explicit UnsetBits(unsigned vectors);

  /// All is unset but the spare registers, and the scalars from `vccz_index` on.
  void start(const Wave& wave);

  [[nodiscard]] std::uint32_t bits(unsigned number, unsigned lane) const;
  /// The first register of the touch that is unset in one of the lanes.
  [[nodiscard]] std::optional<unsigned> first_unset(const Touch& touch, LaneMask lanes) const;
  [[nodiscard]] const Origin& origin(unsigned number) const { return origins_[number]; }

  void set(unsigned number, LaneMask lanes = ~LaneMask{0}) {
    states[number].unset &= number < first_vector ? 0 : ~lanes;
  }
  void set(const Touch& touch, LaneMask lanes);
  void unset_scalar(unsigned number, std::uint32_t bits, const Origin& origin);

  /// Runs a step that only computes, and works out the state of its results.
  void compute(Wave& wave, const Step& step, const Notes& notes, LaneMask lanes);

  /// Has `move` do to the unset bits of some vector registers what a step does to their values.
  template <typename Move>
  void mirror(unsigned index, unsigned dwords, const Origin& origin, Move move) {
    for (unsigned i = 0; i < dwords; ++i) expand(first_vector + index + i);
    move(shadow_);
    for (unsigned i = 0; i < dwords; ++i) summarize(first_vector + index + i, origin);
  }
  [[nodiscard]] bool any(unsigned index, unsigned dwords, LaneMask lanes) const {
    LaneMask unset = 0;
    for (unsigned i = 0; i < dwords; ++i) unset |= states[first_vector + index + i].unset;
    return (unset & lanes) != 0;
  }

  std::vector<RegisterState> states;

 private:
  struct Probed {
    std::uint16_t number;
    bool written;
    Lanes before, after, changed;
  };

  void expand(unsigned number);
  void summarize(unsigned number, const Origin& origin);
  void probe(Wave& wave, const Step& step);
  void spoil_flags(const Notes& notes, LaneMask lanes);

  // Its registers are the unset bits. They count only in the lanes that `states` has.
  Wave shadow_;
  std::vector<Lanes> vectors_;
  std::vector<bool> is_fresh_;  // all bits of those lanes are unset, whatever `shadow_` has
  std::vector<Origin> origins_;
  std::vector<Probed> probed_;
};

}  // namespace wavesmith::core::emulator
