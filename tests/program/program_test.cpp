#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "base/format.hpp"
#include "program/bank_flow.hpp"
#include "program/cfg.hpp"
#include "program/pc_flow.hpp"
#include "wavesmith/assemble.hpp"

namespace wavesmith::core {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;

std::vector<std::uint8_t> object_of(const std::string& mcpu, std::string_view source) {
  Assembly result = assemble(source, {.target = {.mcpu = mcpu}, .output = Output::object});
  if (!result.ok) throw Error(render(result.diagnostics.at(0)));
  return std::move(result.bytes);
}

struct Built {
  Built(const std::string& mcpu, std::string_view source) : bytes(object_of(mcpu, source)) {}

  std::vector<std::uint8_t> bytes;
  ElfFile file{bytes};
  Program program = read_program(file, file.target());
  CfgBuilder builder{program};
  const Cfg& cfg = builder.build(program.functions.at(0));
};

// The program starts by reading the program counter, at the address 0.
PcFacts facts_of(const Built& built) {
  const Bytes code = built.cfg.section->bytes;
  const AddressMap map{{{.size = code.size(), .bytes = code, .is_code = true}}, {0}};
  const std::uint64_t reader = 0;
  return follow_program_counter(map, {map.sections[0], 0, code.size(), built.cfg.target(), {&reader, 1}},
                                Effort::as_needed);
}

auto is_distance(std::uint64_t field, Distance::Part part, std::uint64_t target, std::int64_t addend) {
  return FieldsAre(field, part, Origin{4, true}, target, false, addend);
}

TEST(Program, KernelsHaveTheirOwnWaveSizesAndOtherFunctionsTheFirst) {
  const auto kernel = [](std::string_view name, int wave32) {
    return format(
        ".text\n.p2align 8\n.type {0},@function\n{0}: s_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel {0}\n"
        ".amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1\n.amdhsa_wavefront_size32 {1}\n.end_amdhsa_kernel\n",
        name, wave32);
  };
  const Built built("gfx1100", ".Lwavesmith.wave_size = 64\n" + kernel("wide", 0) + ".Lwavesmith.wave_size = 32\n" +
                                   kernel("narrow", 1) + ".text\n.type f,@function\nf: s_setpc_b64 s[30:31]\n");
  std::vector<std::string> found;
  found.reserve(built.program.functions.size());
  for (const Function& each : built.program.functions)
    found.push_back(format("{} {}", each.name, each.target.wave32 ? 32 : 64));
  EXPECT_THAT(found, ElementsAre("wide 64", "narrow 32", "f 64"));
  EXPECT_EQ(built.program.kernels.at(1).entry_offset, 256U);

  const Program fixed = read_declarations(built.file, built.program.target, built.file.symbols(), true);
  EXPECT_FALSE(fixed.kernels.at(1).wave32);
}

TEST(Program, DataAmongTheCodeIsInNoBlock) {
  const Built built("gfx900", "s_cbranch_scc1 1f\ns_endpgm\n.long 0xffffffff\n1: s_setpc_b64 s[4:5]\n");
  EXPECT_EQ(built.cfg.steps.size(), 3U);
  EXPECT_THAT(built.cfg.blocks.at(0).successors, ElementsAre(1, 2));
  EXPECT_THAT(built.cfg.dead_ends, ElementsAre(FieldsAre(DeadEnd::Why::unknown_address, 12, 0)));
}

TEST(Program, ALongJumpGivesItsTargetAndItsLiteral) {
  const Built built("gfx900", R"(
    s_getpc_b64 s[0:1]
    s_add_i32 s2, 0x7c, 4
    s_add_u32 s0, s0, s2
    s_addc_u32 s1, s1, 0
    s_setpc_b64 s[0:1]
    .org 0x84
    s_endpgm)");
  EXPECT_THAT(built.cfg.dead_ends, IsEmpty());
  EXPECT_EQ(built.cfg.steps.back().offset, 0x84U);
  EXPECT_THAT(facts_of(built).distances, ElementsAre(is_distance(8, Distance::Part::low, 0x84, -4),
                                                     is_distance(17, Distance::Part::inline_high, 0x84, 0)));
}

TEST(Program, BothHalvesOfADistanceMayWaitInRegisters) {
  const Built built("gfx900", R"(
    s_getpc_b64 s[0:1]
    s_mov_b32 s2, 0x100
    s_mov_b32 s3, lit(0)
    s_add_u32 s0, s0, s2
    s_addc_u32 s1, s1, s3
    .org 0x104
    s_endpgm)");
  EXPECT_THAT(facts_of(built).distances, ElementsAre(is_distance(8, Distance::Part::low, 0x104, 0),
                                                     is_distance(16, Distance::Part::high, 0x104, 0)));
}

TEST(Program, AnOverwrittenDistanceIsForgotten) {
  const Built built("gfx900", R"(
    s_getpc_b64 s[0:1]
    s_mov_b32 s3, 0x100
    s_load_dwordx2 s[2:3], s[4:5], 0
    s_add_u32 s0, s0, s3
    s_addc_u32 s1, s1, 0
    s_setpc_b64 s[0:1])");
  EXPECT_THAT(facts_of(built).distances, IsEmpty());
  EXPECT_THAT(facts_of(built).lost, ElementsAre(FieldsAre(28, 4, testing::_)));
  EXPECT_EQ(built.cfg.steps.back().exit, Exit::lost);
}

TEST(Program, BanksFollowThePaths) {
  const Built built("gfx1250", R"(
    s_cbranch_scc1 1f
    s_set_vgpr_msb 0x41
    v_mov_b32 v0, v1
    s_branch 2f
1:  v_mov_b32 v2, v3
    s_set_vgpr_msb 0x01
2:  v_mov_b32 v4, v5
    s_endpgm)");
  std::vector<std::string> names;
  for (const Step& step : built.cfg.steps) {
    for (const Use& use : built.cfg.uses_of(step)) {
      if (is_vector(use.code)) names.push_back(name_of(use, built.cfg.target()));
    }
  }
  EXPECT_THAT(names, ElementsAre("v256", "v257", "v2", "v3", "v4", "v261"));

  std::vector<BankChange> changes;
  trace_banks(built.cfg.section->bytes, 0, built.cfg.target(), changes);
  EXPECT_EQ(banks_at(changes, 8), Banks{0x41});
  EXPECT_EQ(banks_at(changes, 16), Banks{});
  EXPECT_EQ(banks_at(changes, 24), (Banks{0x01, 0x40}));
}

}  // namespace
}  // namespace wavesmith::core
