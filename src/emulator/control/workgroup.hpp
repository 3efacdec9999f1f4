// A workgroup: its waves, its LDS and its barriers. One thread runs it, a wave at a time and always in the same order.
// A wave keeps its turn until it ends, waits or sleeps, or has been round a loop for some thousands of instructions.
#pragma once

#include <cstdlib>
#include <memory>

#include "emulator/control/code.hpp"
#include "emulator/control/inspector.hpp"

namespace wavesmith::core::emulator {

/// After a wave's own vector registers come a few in which a step can put data on its way.
inline constexpr unsigned spare_vectors = 4;

/// A wave's scratch. The hardware interleaves the lanes' dwords, but nothing that a kernel may do shows it.
struct Scratch {
  std::unique_ptr<std::uint8_t, decltype(&std::free)> bytes{nullptr, &std::free};
  std::uint32_t stride = 0;  // from one lane to the next
  std::uint32_t used = 0;    // all that follows in each lane is still 0

  void allocate(std::uint32_t size, unsigned lanes);
  void clear(unsigned lanes);
};

/// What only control and memory steps see of a wave.
struct WaveControl {
  enum class State : std::uint8_t { running, yielding, at_barrier, ended };

  Workgroup* group = nullptr;
  std::uint64_t pc = 0;    // while a block runs, its end. A branch changes that
  Block* block = nullptr;  // the last one, for its links
  State state = State::running;
  unsigned number = 0;

  unsigned joined = 0;                // the named barrier that it listens to, or 0
  unsigned awaited = 0;               // while `at_barrier`
  bool has_signalled = false;         // the workgroup's barrier
  std::array<bool, 2> is_released{};  // by the workgroup's barrier, and by the named one, since it last waited
  std::optional<std::uint32_t> global_releases;  // while it waits for a GlobalSync: how many that had made before

  std::uint64_t flat_scratch = 0;            // where that has no scalar code
  std::array<std::uint32_t, 64> hardware{};  // the hardware registers that only keep what is written
};

struct ResidentWave {
  Wave wave;
  WaveControl control;
  std::vector<Lanes> vectors;
  Scratch scratch;
};

struct Barrier {
  unsigned members = 0, signals = 0;
};

class Workgroup {
 public:
  Workgroup(Dispatch& of, Code& code);
  Workgroup(const Workgroup&) = delete;
  Workgroup& operator=(const Workgroup&) = delete;
  ~Workgroup();

  /// Becomes this workgroup of the grid.
  void start(std::uint64_t in_grid);
  /// Runs for a while, and returns whether it is over. `advances` changes whenever some workgroup gets further.
  bool run(std::uint64_t advances);
  /// Whether it only seems to wait for another one: it slept, or its registers were the same before.
  [[nodiscard]] bool is_waiting() const { return is_waiting_; }

  // For steps.

  /// Counts a finding at the present instruction. Unless it is a repeat, it is returned, to be given its message.
  Sighting* report(std::string_view rule, std::optional<unsigned> lane = {});
  /// What the clocks show: the instructions so far.
  [[nodiscard]] std::uint64_t time() const { return tally.instructions + 1; }
  /// Gives the other waves a turn, and perhaps other workgroups.
  void sleep(WaveControl& wave);

  /// Returns whether the wave is the first.
  bool signal(WaveControl& wave, unsigned barrier);
  void wait(WaveControl& wave, unsigned barrier);
  void leave(unsigned barrier);
  void end(WaveControl& wave);

  Dispatch& dispatch;
  std::uint64_t number = 0;
  Extent3 id{};
  std::span<ResidentWave> waves;
  std::vector<std::uint8_t> lds;
  std::array<Barrier, barrier_count> barriers{};
  Tally tally;
  std::optional<Checker> checker;
  std::optional<Inspector> inspector;

 private:
  void start_wave(ResidentWave& resident, const Extent3& size);
  void run_wave(ResidentWave& resident);
  void run_steps(Wave& wave, const Block& block);
  void inspect_steps(Wave& wave, const Block& block);
  Block* follow(ResidentWave& resident);
  bool run_round();
  void complete_if_full(unsigned barrier);
  [[noreturn]] void stop_at_barrier();
  [[nodiscard]] bool repeats_itself();

  Code& code_;
  std::vector<ResidentWave> storage_;
  std::array<bool, 3> has_id_sgpr_{};
  unsigned first_system_sgpr_, item_ids_;
  bool has_info_sgpr_, has_offset_sgpr_;

  // Where it is.
  ResidentWave* wave_ = nullptr;
  const Block* block_ = nullptr;
  const Step* step_ = nullptr;

  std::uint64_t cost_ = 0;  // toward the limit
  bool has_slept_ = false, is_waiting_ = false;
  std::uint64_t waiting_cost_ = 0;  // the part of `cost_` in which it only waited
  std::uint64_t instructions_before_waiting_ = 0;
  std::uint64_t advances_ = 0;
  std::array<std::array<std::uint64_t, 2>, 8>
      states_{};  // hashes of the scalar and the vector registers, at recent pauses
  unsigned pauses_ = 0;
};

}  // namespace wavesmith::core::emulator
