// One wave on which a test runs ALU instructions, with one lane's numbers at hand.
#pragma once

#include <bit>
#include <memory_resource>
#include <vector>

#include "api/cpp/instruction.hpp"
#include "emulator/alu/alu.hpp"

namespace wavesmith::test {

/// MODE as compilers set it for compute kernels: to nearest, with denormals, in IEEE mode, and NaNs clamp to 0.
inline constexpr std::uint32_t usual_mode = 0x3f0;

class AluWave {
 public:
  static constexpr unsigned vgprs = 264;  // a tuple may start at v255

  core::emulator::Wave wave;
  std::vector<core::emulator::Lanes> registers{2 * vgprs};
  core::emulator::HostVectors vectors = core::emulator::host_vectors();

  explicit AluWave(const core::Target& target) : target_(target) {
    wave.vector = registers.data();
    wave.lanes = target.wave32 ? 32 : 64;
    wave.all_lanes = ~std::uint64_t{0} >> (64 - wave.lanes);
    wave.mode = usual_mode;
    wave.set_mask(core::exec_code, wave.all_lanes);
  }
  explicit AluWave(const std::string& mcpu) : AluWave(with_halves(to_core(Target(TargetOptions{.mcpu = mcpu})))) {}

  /// A number in one register or two.
  template <typename Number>
  void set(unsigned first, unsigned lane, Number number) {
    const auto words = std::bit_cast<std::array<std::uint32_t, sizeof(Number) / 4>>(number);
    for (unsigned i = 0; i < words.size(); ++i) registers[first + i].lane[lane] = words[i];
  }

  template <typename Number = std::uint32_t>
  [[nodiscard]] Number get(unsigned first, unsigned lane) const {
    std::array<std::uint32_t, sizeof(Number) / 4> words{};
    for (unsigned i = 0; i < words.size(); ++i) words[i] = registers[first + i].lane[lane];
    return std::bit_cast<Number>(words);
  }

  core::emulator::Step prepare(const core::Instruction& instruction) {
    return make_alu_step(
        {.instruction = instruction, .target = target_, .mode = wave.mode, .room = {vgprs, vgprs}, .arena = &arena_},
        vectors);
  }
  core::emulator::Step prepare(std::string_view line) {
    return prepare(state_of(Instruction::parse(to_public(target_), line)).code);
  }

  void run(const core::emulator::Step& step) { step.run(wave, step); }
  void run(std::string_view line) { run(prepare(line)); }

 private:
  core::Target target_;
  std::pmr::monotonic_buffer_resource arena_;
};

}  // namespace wavesmith::test
