// One wave, on which a test runs single matrix and cross-lane instructions.
#pragma once

#include <memory_resource>
#include <vector>

#include "api/cpp/instruction.hpp"
#include "emulator/operation.hpp"
#include "emulator/step.hpp"

namespace wavesmith::test {

class OneWave {
 public:
  core::emulator::Wave wave;
  Target target;

  explicit OneWave(const std::string& mcpu, unsigned wave_size = 0)
      : target(TargetOptions{.mcpu = mcpu, .wave_size = wave_size}) {
    wave.vector = registers_.data();
    wave.lanes = target.wave_size();
    wave.all_lanes = ~std::uint64_t{0} >> (64 - wave.lanes);
    wave.mode = 0xf0;  // denormals are kept
    wave.set_mask(core::exec_code, wave.all_lanes);
  }

  std::uint32_t& v(unsigned number, unsigned lane) { return registers_[number].lane[lane]; }

  template <typename Value>
  void fill(unsigned number, Value value_of_lane) {
    for (unsigned lane = 0; lane < wave.lanes; ++lane) v(number, lane) = value_of_lane(lane);
  }

  std::vector<std::uint32_t> lanes(unsigned number, unsigned first, unsigned count) {
    return {&v(number, first), &v(number, first) + count};
  }

  void run(const Instruction& instruction) {
    const core::emulator::Decoded decoded{.instruction = state_of(instruction).code,
                                          .target = state_of(instruction).target,
                                          .mode = wave.mode,
                                          .room = {256, 256},
                                          .arena = &arena_};
    const bool is_matrix = operation_of(decoded.target, decoded.instruction.form).unit == core::ExecutionUnit::matrix;
    const core::emulator::Step step = is_matrix ? make_matrix_step(decoded) : make_lane_step(decoded);
    step.run(wave, step);
  }
  void run(std::string_view line) { run(Instruction::parse(target, line)); }

 private:
  std::vector<core::emulator::Lanes> registers_{512};
  std::pmr::monotonic_buffer_resource arena_;
};

}  // namespace wavesmith::test
