// Every form of the ALUs, and the rows that have no operation.
#include <gmock/gmock.h>

#include <cstring>
#include <fstream>
#include <set>
#include <sstream>

#include "alu_wave.hpp"
#include "codec/facts.hpp"
#include "support/samples.hpp"

namespace wavesmith::test {
namespace {

using core::emulator::HostVectors;
using core::emulator::Lanes;

// Dwords that are special as one float or another, among random ones.
std::uint32_t draw(std::mt19937& random) {
  constexpr std::array<std::uint32_t, 16> special{
      0,          1,          0x80000000, 0xffffffff, 0x7f800000, 0xff800000, 0x7fc00001, 0x7f800001,
      0x3f800000, 0xbf000000, 0x4f000000, 0x7c00fc00, 0x7d007e01, 0x7ff00000, 0x3ff00000, 0x80010001};
  const std::uint32_t any = random();
  return random() % 3 == 0 ? special[any % special.size()] : random() % 2 == 0 ? any : (any & 0x83ffffff) | 0x40000000;
}

// Each width starts from the same registers. Afterwards they must agree, and only the declared results may have
// changed.
void check_sample(const core::Sample& sample, const core::Target& target, std::array<AluWave, 3>& waves,
                  std::mt19937& random) {
  AluWave& first = waves[0];
  const core::Accesses accesses = accesses_of(sample.instruction, target);
  const auto index_of = [](unsigned code) {
    return code >= core::first_agpr_code ? code - core::first_agpr_code + AluWave::vgprs : code - core::first_vgpr_code;
  };
  std::vector<std::pair<unsigned, Lanes>> touched;
  std::set<unsigned> written;
  for (const core::Access& access : accesses) {
    for (unsigned i = 0; i < access.dwords && access.code < core::scc_code; ++i) {
      if (!core::is_vector(access.code)) {
        if (access.code < core::first_constant_code) first.wave.scalar[access.code + i] = draw(random);
        continue;
      }
      Lanes lanes{};
      for (std::uint32_t& lane : lanes.lane) lane = draw(random);
      touched.emplace_back(index_of(access.code) + i, lanes);
      if (access.written) written.insert(touched.back().first);
    }
  }
  if (random() % 2 == 0) first.wave.set_mask(core::exec_code, first.wave.all_lanes);
  const std::uint32_t mode = random() % 2 == 0 ? usual_mode : random() & 0x8003ff;
  const core::emulator::Wave before = first.wave;
  for (unsigned width = 0; width <= unsigned(core::emulator::host_vectors()); ++width) {
    AluWave& alu = waves[width];
    alu.vectors = HostVectors(width);
    alu.wave.scalar = before.scalar;
    alu.wave.mode = mode;
    for (const auto& [index, lanes] : touched) alu.registers[index] = lanes;
    const std::vector<Lanes> old = alu.registers;
    alu.run(alu.prepare(sample.instruction));
    ASSERT_EQ(alu.wave.scalar, first.wave.scalar) << sample.text << " at width " << width;
    std::vector<Lanes> expected = old;
    for (const unsigned index : written) {
      for (unsigned lane = 0; lane < before.lanes; ++lane) {
        if ((before.exec() >> lane & 1) != 0) expected[index].lane[lane] = first.registers[index].lane[lane];
        ASSERT_EQ(alu.registers[index].lane[lane], expected[index].lane[lane])
            << sample.text << " at width " << width << ", lane " << lane << ", mode " << mode;
      }
    }
    ASSERT_EQ(std::memcmp(expected.data(), alu.registers.data(), sizeof(Lanes) * expected.size()), 0) << sample.text;
  }
}

TEST(Alu, EachFormGivesTheSameBitsAtEveryWidth) {
  std::mt19937 random(5);
  std::set<unsigned> seen;
  for (const char* mcpu :
       {"gfx700", "gfx803", "gfx900", "gfx950", "gfx1030", "gfx1100", "gfx1200", "gfx1251", "gfx1310"}) {
    const core::Target target = with_halves(to_core(Target(TargetOptions{.mcpu = mcpu})));
    std::array<AluWave, 3> waves{AluWave(target), AluWave(target), AluWave(target)};
    for (const unsigned form : leading_forms(target)) {
      const core::Operation& operation = operation_of(target, form);
      // Each operation once in each encoding.
      if (operation.unit != core::ExecutionUnit::alu ||
          !seen.insert(operation.formula << 16 | core::pattern_of(form).layout).second)
        continue;
      const auto sample = sample_form(form, target, random);
      if (!sample) continue;
      try {
        check_sample(*sample, target, waves, random);
      } catch (const core::emulator::Stop& stop) {
        EXPECT_THAT(stop.message, testing::ContainsRegex("graphics|lane mask is no register")) << sample->text;
      }
    }
  }
  EXPECT_GT(seen.size(), 2000);
}

}  // namespace
}  // namespace wavesmith::test
