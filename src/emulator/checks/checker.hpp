// The checks of one workgroup. They are shadow state beside the steps, and change nothing that a kernel can see.
#pragma once

#include <deque>

#include "emulator/checks/outstanding.hpp"
#include "emulator/launch/tally.hpp"

namespace wavesmith::core::emulator {

class Code;
class Workgroup;
struct Scratch;
struct Transposition;

class Checker {
 public:
  Checker(Workgroup& group, Code& code, unsigned waves);

  /// The hardware has set the user SGPRs, those from `first_system` up to `end`, and the first VGPRs.
  void start_wave(const Wave& wave, unsigned user_sgprs, unsigned first_system, unsigned end, unsigned vgprs);
  /// The wave gets its turn.
  void turn_to(unsigned wave) { own_ = &waves_[wave]; }

  /// Runs a step, and checks it.
  void run(Wave& wave, const Step& step, const Notes& notes) {
    const LaneMask active = notes.is_lanewise ? wave.exec() : wave.all_lanes;
    if (notes.is_brief && active != 0) {
      const RegisterState* states = own_->registers.states.data();
      RegisterState all;
      const auto add = [&](unsigned first) {
        for (unsigned i = first; i < first + 4; ++i) {
          all.unset |= states[notes.brief[i]].unset;
          all.busy |= states[notes.brief[i]].busy;
        }
      };
      add(0);
      if (notes.brief_count > 4) add(4);
      if (((all.unset & active) | all.busy) == 0) return step.run(wave, step);
    }
    run_closely(wave, step, notes, active);
  }

  // For memory steps. The first two come before the data moves.

  void access_lds(Wave& wave, const Transfer& transfer, LaneMask lanes, const Addresses& addresses);
  /// `places` are offsets in the whole wave's scratch.
  void access_scratch(const Transfer& transfer, LaneMask lanes, const Lanes& places, const Scratch& scratch);
  void stored(const Transfer& transfer, LaneMask lanes);
  void transposed(const Transposition& transposition, LaneMask lanes);
  /// A scalar load has filled only some of its bytes.
  void loaded_short(unsigned index, unsigned bytes, unsigned filled);

  [[nodiscard]] const UnsetBits& registers() const { return own_->registers; }

  LdsWatch lds;

 private:
  struct WaveChecks {
    UnsetBits registers;
    Outstanding outstanding;
    MemoryBlock scratch;             // its unset bits
    std::uint32_t scratch_used = 0;  // in each lane, as far as that is up to date

    WaveChecks(unsigned number, unsigned vectors, LdsWatch& lds)
        : registers(vectors), outstanding(number, registers, lds) {}
  };

  void run_closely(Wave& wave, const Step& step, const Notes& notes, LaneMask lanes);
  void check_busy(const Notes& notes, LaneMask lanes);
  bool check_against(const Notes& notes, LaneMask lanes, const Unfinished& earlier);
  void check_barrier();
  void check_operands(const Wave& wave, const Notes& notes, LaneMask lanes);
  void issue(const Notes& notes, LaneMask lanes);
  Problem* report_wait(std::string_view rule, const Unfinished& earlier, std::optional<unsigned> lane = {});
  void report_unset(unsigned number, std::optional<unsigned> lane, std::string_view use);
  void report_race(const Transfer& transfer, const Race& race);
  [[nodiscard]] std::string name(unsigned number) const;

  Workgroup& group_;
  Code& code_;
  std::deque<WaveChecks> waves_;

  // Of the present step.
  WaveChecks* own_ = nullptr;
  const Notes* notes_ = nullptr;
  Footprint footprint_;
  bool has_reached_lds_ = false;
};

}  // namespace wavesmith::core::emulator
