// Memory, atomics and control flow, in whole kernels. Each expected value is worked out on the host.
#include <gmock/gmock.h>

#include "emulator/launched.hpp"

namespace wavesmith::test {
namespace {

template <typename Expected>
void expect_results(std::string_view mcpu, const std::string& lines, Expected expected) {
  const Launched launched(mcpu, lines);
  EXPECT_EQ(launched.findings(), "") << mcpu << '\n' << lines;
  std::vector<std::uint32_t> right;
  right.reserve(Launched::items);
  for (std::uint32_t i = 0; i < Launched::items; ++i) right.push_back(expected(i));
  EXPECT_EQ(launched.out, right) << mcpu << '\n' << lines;
}

TEST(Machine, ABufferGivesZerosBeyondItsRecords) {
  for (const char* mcpu : {"gfx600", "gfx700", "gfx803", "gfx900", "gfx942", "gfx1030", "gfx1100"}) {
    const bool is_rdna = Target(mcpu).has("wave32");
    expect_results(mcpu,
                   core::format("s_mov_b64 s[8:9], s[6:7]\ns_mov_b32 s10, 400\ns_mov_b32 s11, {:#x}\n"
                                "buffer_load_dword v2, v1, s[8:11], 0 offen offset:8\ns_waitcnt 0",
                                is_rdna ? 0x31014000 : 0x27000),
                   [](unsigned i) { return i < 98 ? 1002 + i : 0; });
  }
}

TEST(Machine, ShortLoadsExtend) {
  expect_results("gfx900", "global_load_sbyte v2, v1, s[6:7]\ns_waitcnt 0",
                 [](unsigned i) { return std::uint32_t(std::int8_t(1000 + i)); });
  expect_results("gfx1100", "v_mov_b32 v2, 7\nglobal_load_d16_hi_b16 v2, v1, s[6:7]\ns_waitcnt 0",
                 [](unsigned i) { return (1000 + i) << 16 | 7; });
}

TEST(Machine, HalvesAreHalvesHoweverTheyWereWritten) {
  // v_mov_b16 v2.h, v0.l
  expect_results("gfx1200", "v_mov_b32 v2, 7\n.long 0x7f043900", [](unsigned i) { return i << 16 | 7; });
}

TEST(Machine, AtomicsUpdateAsTheirNamesSay) {
  const auto expect_update = [](const std::string& atomic, auto expected) {
    expect_results(
        "gfx1200",
        "v_mov_b32 v3, 64\nv_mov_b32 v4, 5\nds_store_b32 v1, v0\n" + atomic + "\nds_load_b32 v2, v1\ns_wait_dscnt 0",
        expected);
  };
  expect_update("ds_inc_u32 v1, v3", [](unsigned i) { return i >= 64 ? 0 : i + 1; });
  expect_update("ds_dec_u32 v1, v3", [](unsigned i) { return i == 0 || i > 64 ? 64 : i - 1; });
  expect_update("ds_mskor_b32 v1, v3, v4", [](unsigned i) { return (i & ~64U) | 5; });
  expect_update("ds_cmpstore_b32 v1, v3, v4", [](unsigned i) { return i == 5 ? 64 : i; });
  expect_update("ds_cond_sub_u32 v1, v3", [](unsigned i) { return i >= 64 ? i - 64 : i; });
  expect_update("ds_sub_clamp_u32 v1, v3", [](unsigned i) { return i >= 64 ? i - 64 : 0; });
  expect_update("ds_rsub_u32 v1, v3", [](unsigned i) { return 64 - i; });
  // Before gfx11 the value to compare with comes first.
  expect_results("gfx900",
                 "v_mov_b32 v3, 64\nv_mov_b32 v4, 5\nds_write_b32 v1, v0\nds_cmpst_b32 v1, v3, v4\nds_read_b32 v2, "
                 "v1\ns_waitcnt 0",
                 [](unsigned i) { return i == 64 ? 5 : i; });
}

TEST(Machine, AtomicsOfManyThreadsAllCount) {
  const Launched launched("gfx942", "v_mov_b32 v3, 1\nglobal_atomic_add v1, v3, s[4:5]\ns_endpgm",
                          {.grid = {50 * Launched::items}, .threads = 4});
  EXPECT_THAT(launched.out, testing::Each(50));
}

TEST(Machine, EachWorkItemHasItsOwnScratch) {
  for (const char* mcpu : {"gfx900", "gfx942", "gfx1030", "gfx1100"}) {
    expect_results(mcpu,
                   "v_mov_b32 v3, 8\nscratch_store_dword v3, v1, off\nscratch_load_dword v2, v3, off\ns_waitcnt 0",
                   [](unsigned i) { return 4 * i; });
  }
}

TEST(Machine, CallsReturnAndRegistersCanBeIndexed) {
  expect_results("gfx1030",
                 "v_mov_b32 v2, v0\ns_call_b64 s[8:9], 1f\ns_call_b64 s[8:9], 1f\ns_branch 2f\n"
                 "1: v_mul_u32_u24 v2, 3, v2\ns_setpc_b64 s[8:9]\n2:",
                 [](unsigned i) { return 9 * i; });
  expect_results("gfx1030", "s_mov_b32 m0, 1\nv_movrels_b32 v2, v0", [](unsigned i) { return 4 * i; });
  expect_results("gfx900", "s_set_gpr_idx_on 1, gpr_idx(SRC0)\nv_mov_b32 v2, v0\ns_set_gpr_idx_off",
                 [](unsigned i) { return 4 * i; });
}

TEST(Machine, WhatCannotGoOnEndsTheRunAtItsLine) {
  EXPECT_EQ(Launched("gfx942", "s_setpc_b64 s[6:7]").findings(), "stray-jump@1");
  EXPECT_EQ(Launched("gfx942", "s_nop 0\ns_trap 2").findings(), "trap@2");
  EXPECT_EQ(Launched("gfx900", "image_load v2, v1, s[4:11] dmask:1").findings(), "not-modelled@1");
  EXPECT_EQ(Launched("gfx942", "s_branch -1", {.input = {.limits = {.instructions = 1000}}}).findings(), "limit@1");
}

}  // namespace
}  // namespace wavesmith::test
