// Cross-lane operations, against the examples in AMD's guides. Lane L starts with 100 + L in v0.
#include <gmock/gmock.h>

#include "emulator/one_wave.hpp"

namespace wavesmith::test {
namespace {

using testing::ElementsAre;

struct Numbered : OneWave {
  explicit Numbered(const std::string& mcpu, unsigned wave_size = 0) : OneWave(mcpu, wave_size) {
    fill(0, [](unsigned lane) { return 100 + lane; });
    fill(1, [](unsigned) { return 7; });
  }

  // Four lanes of v1 after the instruction.
  std::vector<std::uint32_t> after(std::string_view line, unsigned first) {
    run(line);
    return lanes(1, first, 4);
  }
};

TEST(Lanes, OneLaneIsReachedWhetherActiveOrNot) {
  Numbered gpu("gfx942");
  gpu.wave.set_mask(core::exec_code, 3ULL << 40);
  gpu.wave.scalar[5] = 64 + 9;
  gpu.run("v_readfirstlane_b32 s0, v0");
  gpu.run("v_readlane_b32 s1, v0, s5");
  gpu.wave.set_mask(core::exec_code, 0);
  gpu.run("v_readfirstlane_b32 s2, v0");
  EXPECT_THAT(std::span(gpu.wave.scalar).first(3), ElementsAre(140, 109, 100));
  EXPECT_THAT(gpu.after("v_writelane_b32 v1, s0, 2", 0), ElementsAre(7, 7, 140, 7));
}

TEST(Lanes, Swizzles) {
  Numbered gpu("gfx900");
  EXPECT_THAT(gpu.after("ds_swizzle_b32 v1, v0 offset:swizzle(SWAP,16)", 32), ElementsAre(148, 149, 150, 151));
  EXPECT_THAT(gpu.after("ds_swizzle_b32 v1, v0 offset:swizzle(BROADCAST,2,1)", 0), ElementsAre(101, 101, 103, 103));
  EXPECT_THAT(gpu.after("ds_swizzle_b32 v1, v0 offset:swizzle(QUAD_PERM,3,0,0,1)", 60),
              ElementsAre(163, 160, 160, 161));
  EXPECT_THAT(gpu.after("ds_swizzle_b32 v1, v0 offset:swizzle(FFT,0)", 0), ElementsAre(100, 116, 108, 124));
  EXPECT_THAT(gpu.after("ds_swizzle_b32 v1, v0 offset:swizzle(FFT,16)", 16), ElementsAre(116, 124, 120, 128));
  EXPECT_THAT(gpu.after("ds_swizzle_b32 v1, v0 offset:swizzle(ROTATE,0,1)", 30), ElementsAre(131, 100, 133, 134));
  EXPECT_THAT(gpu.after("ds_swizzle_b32 v1, v0 offset:0xc421", 0), ElementsAre(130, 101, 100, 103));
  gpu.wave.set_mask(core::exec_code, 0b0111);
  EXPECT_THAT(gpu.after("ds_swizzle_b32 v1, v0 offset:swizzle(SWAP,1)", 0), ElementsAre(101, 100, 0, 103));
}

TEST(Lanes, PermutesByAddress) {
  Numbered gpu("gfx1200");
  gpu.fill(2, [](unsigned lane) { return std::array{0, 0, 12, 4}[lane % 4]; });
  gpu.wave.set_mask(core::exec_code, 0xf);
  EXPECT_THAT(gpu.after("ds_permute_b32 v1, v2, v0", 0), ElementsAre(101, 103, 0, 102));
  EXPECT_THAT(gpu.after("ds_bpermute_b32 v1, v2, v0", 0), ElementsAre(100, 100, 103, 101));
  gpu.wave.set_mask(core::exec_code, 0xa);
  EXPECT_THAT(gpu.after("ds_bpermute_b32 v1, v2, v0", 0), ElementsAre(100, 0, 103, 101));
  EXPECT_THAT(gpu.after("ds_bpermute_fi_b32 v1, v2, v0 offset:4", 0), ElementsAre(100, 101, 103, 102));
}

TEST(Lanes, OnlyRdna1To3KeepAPermuteInItsHalfOfTheWave) {
  for (const auto& [mcpu, first] : {std::pair{"gfx803", 140}, {"gfx1030", 108}, {"gfx1100", 108}, {"gfx1200", 140}}) {
    Numbered gpu(mcpu, 64);
    EXPECT_THAT(gpu.after("ds_bpermute_b32 v1, v2, v0 offset:160", 30), ElementsAre(first, first, 140, 140)) << mcpu;
  }
}

TEST(Lanes, PermutesRows) {
  Numbered gpu("gfx1200", 64);
  gpu.wave.set_pair(0, 0x0fedcba987654321);
  EXPECT_THAT(gpu.after("v_permlane16_b32 v1, v0, s0, s1", 14), ElementsAre(115, 100, 117, 118));
  EXPECT_THAT(gpu.after("v_permlanex16_b32 v1, v0, s0, s1", 46), ElementsAre(163, 148, 133, 134));
  EXPECT_THAT(gpu.after("v_permlanex16_var_b32 v1, v0, v0", 0), ElementsAre(120, 121, 122, 123));
  EXPECT_THAT(gpu.after("v_permlane64_b32 v1, v0", 30), ElementsAre(162, 163, 100, 101));
  gpu.wave.set_mask(core::exec_code, 0b0011);
  EXPECT_THAT(gpu.after("v_permlane16_b32 v1, v0, s0, s1", 0), ElementsAre(101, 133, 134, 135));
  EXPECT_THAT(gpu.after("v_permlane16_b32 v1, v0, s0, s1 op_sel:[0,1]", 0), ElementsAre(101, 0, 134, 135));
  EXPECT_THAT(gpu.after("v_permlane16_b32 v1, v0, s0, s1 op_sel:[1,0]", 0), ElementsAre(101, 102, 134, 135));
}

TEST(Lanes, PermutesGroups) {
  Numbered gpu("gfx1250");
  EXPECT_THAT(gpu.after("v_permlane_bcast_b32 v1, v0, 5, 4", 2), ElementsAre(101, 101, 105, 105));
  EXPECT_THAT(gpu.after("v_permlane_up_b32 v1, v0, 1, 4", 2), ElementsAre(101, 102, 104, 104));
  EXPECT_THAT(gpu.after("v_permlane_down_b32 v1, v0, 1, 4", 2), ElementsAre(103, 103, 105, 106));
  EXPECT_THAT(gpu.after("v_permlane_xor_b32 v1, v0, 4, 4", 2), ElementsAre(102, 103, 100, 101));
  EXPECT_THAT(gpu.after("v_permlane_idx_gen_b32 v1, v2, 4", 2), ElementsAre(0, 0, 16, 16));
}

TEST(Lanes, Swaps) {
  Numbered gpu("gfx950");
  EXPECT_THAT(gpu.after("v_permlane16_swap_b32 v1, v0", 46), ElementsAre(7, 7, 132, 133));
  EXPECT_THAT(gpu.lanes(0, 46, 4), ElementsAre(7, 7, 148, 149));
  EXPECT_THAT(gpu.after("v_permlane32_swap_b32 v1, v0", 46), ElementsAre(7, 7, 116, 117));
  EXPECT_THAT(gpu.after("v_swap_b32 v1, v0", 15), ElementsAre(7, 132, 133, 134));
  Numbered halves("gfx1100");
  halves.run("v_swap_b16 v1.h, v0.l");
  EXPECT_EQ(halves.v(1, 3), 103U << 16 | 7);
  EXPECT_EQ(halves.v(0, 3), 0U);
}

}  // namespace
}  // namespace wavesmith::test
