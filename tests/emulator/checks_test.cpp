// What `run` finds, and the correct code that looks like it.
#include <gmock/gmock.h>

#include "emulator/launched.hpp"

namespace wavesmith::test {
namespace {

using testing::HasSubstr;

// Lines are separated by `|`.
std::string found_in(std::string_view mcpu, std::string lines, const RunOptions& options = {}) {
  for (std::size_t at = 0; (at = lines.find(" | ", at)) != std::string::npos;) lines.replace(at, 3, "\n");
  return Launched(mcpu, lines, options).findings();
}

std::string on_cdna(const std::string& lines) { return found_in("gfx942", lines); }

TEST(RunWaits, FollowTheCountsOnThePathTaken) {
  const std::string loads = "global_load_dword v2, v1, s[6:7] | global_load_dword v3, v1, s[6:7] | ";
  EXPECT_EQ(on_cdna(loads + "s_waitcnt vmcnt(1)"), "");
  EXPECT_EQ(on_cdna(loads + "s_waitcnt vmcnt(1) | v_mov_b32 v2, v3"), "missing-wait@4<2");
  EXPECT_EQ(on_cdna(loads + "s_waitcnt vmcnt(1) | v_mov_b32 v3, 0"), "missing-wait@4<2");
  EXPECT_EQ(on_cdna(loads + "s_cmp_eq_u32 0, 1 | s_cbranch_scc1 1 | s_waitcnt vmcnt(0)"), "");
  EXPECT_EQ(on_cdna(loads + "s_cmp_eq_u32 1, 1 | s_cbranch_scc1 1 | s_waitcnt vmcnt(0)"), "missing-wait@6<1");
  EXPECT_EQ(on_cdna(loads + "global_load_dword v2, v1, s[6:7] | s_waitcnt vmcnt(0)"), "");
  EXPECT_EQ(on_cdna("global_load_dword v2, v1, s[6:7] | .rept 63 | global_load_dword v3, v1, s[6:7] | .endr"), "");
  EXPECT_EQ(
      Launched("gfx1200", "global_load_b32 v2, v1, s[6:7]\nglobal_load_b32 v3, v1, s[6:7]").report.findings.at(0).fix,
      "s_wait_loadcnt 0x1");
}

TEST(RunWaits, ScalarLoadsFinishInAnyOrder) {
  const std::string loads = "s_load_dword s8, s[6:7], 0 | s_load_dword s9, s[6:7], 4 | ";
  EXPECT_EQ(on_cdna(loads + "s_waitcnt lgkmcnt(1) | v_mov_b32 v2, s8"), "missing-wait@4<1");
  EXPECT_EQ(on_cdna(loads + "s_waitcnt lgkmcnt(0) | v_mov_b32 v2, s8"), "");
}

TEST(RunWaits, OtherLanesAndOtherHalvesAreFree) {
  EXPECT_EQ(on_cdna("s_mov_b64 exec, 15 | global_load_dword v2, v1, s[6:7] | s_not_b64 exec, exec | v_mov_b32 v2, 0"),
            "");
  EXPECT_EQ(found_in("gfx1100", "global_load_d16_b16 v2, v1, s[6:7] | v_mov_b16 v2.h, 0 | s_waitcnt vmcnt(0)"), "");
}

TEST(RunWaits, AFlatLoadNeedsTheCounterOfWhereItWent) {
  const std::string load = "flat_load_dword v2, v[4:5] | s_waitcnt vmcnt(0)";
  EXPECT_EQ(on_cdna("v_mov_b64 v[4:5], s[6:7] | " + load), "");
  EXPECT_EQ(on_cdna("s_mov_b64 s[8:9], src_shared_base | v_mov_b32 v4, v1 | v_mov_b32 v5, s9 | ds_write_b32 v1, v0 | " +
                    load),
            "missing-wait@7<5");
}

TEST(RunWaits, ACopyIntoLdsIsDoneOnlyAfterItsWavesWait) {
  const std::string copy = "v_readfirstlane_b32 s8, v1 | s_mov_b32 m0, s8 | global_load_lds_dword v1, s[6:7] | ";
  const std::string other = "v_xor_b32 v3, 0x100, v1 | ds_read_b32 v2, v3 | s_waitcnt lgkmcnt(0)";
  EXPECT_EQ(on_cdna(copy + "ds_read_b32 v2, v1 | s_waitcnt 0"), "lds-load@4<3");
  EXPECT_EQ(on_cdna(copy + "s_waitcnt vmcnt(0) | s_barrier | " + other), "");
  EXPECT_THAT(on_cdna(copy + "s_barrier | s_waitcnt vmcnt(0) | " + other), HasSubstr("@7<3"));
  const std::string async = "global_load_async_to_lds_b32 v1, v1, s[6:7] | ";
  EXPECT_EQ(found_in("gfx1250", async + "s_wait_asynccnt 0 | ds_load_b32 v2, v1 | s_wait_dscnt 0"), "");
  EXPECT_EQ(found_in("gfx1250", async + "s_wait_loadcnt 0 | ds_load_b32 v2, v1 | s_wait_dscnt 0"), "lds-load@3<1");
}

TEST(RunRaces, AreFoundByteByByte) {
  // Both waves write to the same dwords.
  const std::string place = "v_and_b32 v3, 0xfc, v1 | v_lshrrev_b32 v2, 6, v0 | ";
  EXPECT_EQ(on_cdna(place + "v_add_u32 v3, v3, v2 | ds_write_b8 v3, v0"), "");
  EXPECT_EQ(on_cdna(place + "v_add_u32 v3, v3, v2 | ds_write_b16 v3, v0"), "lds-race@4<4");
  EXPECT_EQ(on_cdna(place + "ds_write_b32 v3, v0"), "lds-race@3<3");
}

TEST(RunRaces, WavesMayStoreTheSameValueAndUpdateAtomically) {
  const std::string same = "v_and_b32 v3, 0xfc, v1 | ds_write_b32 v3, v3 | ";
  EXPECT_EQ(on_cdna(same + "ds_read_b32 v2, v3 | s_waitcnt 0"), "");
  const std::string sum = same + "s_waitcnt 0 | s_barrier | ds_add_u32 v3, v0 | s_waitcnt 0 | ";
  EXPECT_EQ(on_cdna(sum + "s_barrier | ds_read_b32 v2, v3 | s_waitcnt 0"), "");
  EXPECT_THAT(on_cdna(sum + "ds_read_b32 v2, v3 | s_waitcnt 0"), HasSubstr("lds-race@7<5"));
}

TEST(RunRaces, ALoopOfCompareAndSwapMayStartWithALoad) {
  const std::string start = "v_and_b32 v3, 0xfc, v1 | ds_write_b32 v3, v3 | s_waitcnt 0 | s_barrier | ";
  const std::string load = "ds_read_b32 v2, v3 | s_waitcnt 0 | ",
                    swap = "ds_cmpst_rtn_b32 v4, v3, v3, v0 | s_waitcnt 0 | ";
  EXPECT_EQ(on_cdna(start + load + swap), "");
  EXPECT_THAT(on_cdna(start + swap + load), HasSubstr("lds-race"));
}

TEST(RunRaces, OnlyWhatComesBeforeTheSignalIsOrdered) {
  const std::string write = "ds_store_b32 v1, v0 | s_wait_dscnt 0 | ", signal = "s_barrier_signal -1 | ";
  const std::string read = "s_barrier_wait -1 | v_xor_b32 v3, 0x1fc, v1 | ds_load_b32 v2, v3 | s_wait_dscnt 0";
  EXPECT_EQ(found_in("gfx1200", write + signal + read), "");
  EXPECT_EQ(found_in("gfx1200", signal + write + read), "lds-race@6<2");
  EXPECT_EQ(found_in("gfx1200", "ds_store_b32 v1, v0 | " + signal + read), "barrier?@2<1");
}

TEST(RunRaces, ALockOrdersWhatItGuards) {
  const std::string start =
      "v_mov_b32 v2, 0 | v_mov_b32 v3, 1 | ds_write_b64 v2, v[2:3] | s_waitcnt 0 | s_barrier | "
      "s_mov_b64 exec, 1 | ";
  const std::string lock =
      "1: ds_wrxchg_rtn_b32 v4, v2, v3 | s_waitcnt 0 | v_cmp_ne_u32 vcc, 0, v4 | s_cbranch_vccnz 1b | ";
  const std::string work = "ds_write_b32 v2, v0 offset:4 | ds_wrxchg_rtn_b32 v4, v2, v2";
  EXPECT_EQ(on_cdna(start + lock + work), "");
  EXPECT_EQ(on_cdna(start + work), "lds-race@7<7");
}

TEST(RunBounds, LdsEndsWhereTheLaunchSays) {
  const std::string last = "v_mov_b32 v2, 0 | ds_write_b32 v1, v0 offset:516";
  EXPECT_EQ(found_in("gfx950", last), "out-of-bounds@2");
  EXPECT_EQ(found_in("gfx950", last, {.lds = 4}), "");
  EXPECT_EQ(found_in("gfx950", last, {.unchecked = true}), "");
  EXPECT_EQ(found_in("gfx1250", "v_mov_b32 v2, 0x7fffffff | global_load_async_to_lds_b32 v2, v1, s[6:7] offset:4096"),
            "");
  EXPECT_EQ(on_cdna("v_mov_b32 v2, -4 | ds_write_b32 v2, v0"), "out-of-bounds@2");
  EXPECT_EQ(on_cdna("v_mov_b32 v2, 0 | scratch_store_dword off, v0, s0 offset:32"), "out-of-bounds@2");
}

TEST(RunUnset, MattersOnlyWhereItHasAnEffect) {
  EXPECT_EQ(on_cdna("v_mov_b32 v4, v3 | v_add_u32 v5, v4, v0 | v_mov_b32 v2, 0"), "");
  EXPECT_EQ(on_cdna("v_mov_b32 v4, v3 | v_add_u32 v2, v4, v0"), "unset-value@3<1");
  EXPECT_EQ(on_cdna("v_mov_b32 v2, 0 | v_and_b32 v4, 4, v3 | global_load_dword v5, v4, s[6:7]"), "unset-value@3<2");
  EXPECT_EQ(on_cdna("v_mov_b32 v2, 0 | s_cmp_eq_u32 s9, 12345 | s_cbranch_scc1 0"), "unset-value@3<2");
  EXPECT_EQ(on_cdna("v_mov_b32 v2, 0 | v_cmpx_ne_u32 vcc, 12345, v3"), "unset-value@2");
  EXPECT_EQ(found_in("gfx942", "v_mov_b32 v2, v3", {.unchecked = true}), "");
}

TEST(RunUnset, IsFollowedBitByBitAndLaneByLane) {
  EXPECT_EQ(on_cdna("v_xor_b32 v2, v3, v3"), "");
  EXPECT_EQ(on_cdna("v_lshlrev_b32 v3, 16, v3 | v_and_b32 v2, 0xffff, v3"), "");
  EXPECT_EQ(on_cdna("v_lshlrev_b32 v3, 15, v3 | v_and_b32 v2, 0xffff, v3"), "unset-value@3<1");
  EXPECT_EQ(on_cdna("v_mov_b32 v4, 1 | v_mad_u64_u32 v[2:3], s[8:9], v0, v0, v[4:5]"), "");
  EXPECT_EQ(on_cdna("s_mov_b64 vcc, 0 | v_cndmask_b32 v2, v0, v3, vcc"), "");
  EXPECT_EQ(on_cdna("v_writelane_b32 v3, 7, 5 | v_readlane_b32 s8, v3, 5 | v_mov_b32 v2, s8"), "");
  EXPECT_EQ(on_cdna("v_writelane_b32 v3, 7, 5 | v_readlane_b32 s8, v3, 6 | v_mov_b32 v2, s8"), "unset-value@4<2");
  const Launched shifted("gfx942", "v_mov_b32 v2, v0 row_shr:1");
  EXPECT_EQ(shifted.findings(), "unset-value@2");
  EXPECT_EQ(shifted.report.findings.at(0).lane, 0);
}

TEST(RunUnset, PassesThroughLdsAndScratch) {
  EXPECT_EQ(on_cdna("scratch_store_dword v3, v4, off"), "unset-value@1 unset-value@2");
  const std::string spill = "v_mov_b32 v6, 0 | v_mov_b32 v4, 1 | scratch_store_dwordx2 v6, v[4:5], off | ";
  EXPECT_EQ(on_cdna(spill + "scratch_load_dword v2, v6, off | s_waitcnt 0"), "");
  EXPECT_EQ(on_cdna(spill + "scratch_load_dword v2, v6, off offset:4 | s_waitcnt 0"), "unset-value@6<4");
  EXPECT_EQ(on_cdna(spill + "scratch_load_dword v2, v6, off offset:8 | s_waitcnt 0"), "unset-value@6<4");
  EXPECT_EQ(on_cdna("ds_write_b16 v1, v0 | ds_read_u16 v2, v1 | s_waitcnt 0"), "");
  EXPECT_EQ(on_cdna("ds_write_b32 v1, v3 | ds_read_b32 v2, v1 | s_waitcnt 0"), "unset-value@4<2");
  EXPECT_EQ(on_cdna("ds_add_u32 v1, v0 | ds_read_b32 v2, v1 | s_waitcnt 0"), "unset-value@4<2");
}

TEST(RunBarriers, OneThatCannotCompleteEndsTheRun) { EXPECT_EQ(found_in("gfx1200", "s_barrier_wait -1"), "barrier@1"); }

TEST(RunFindings, AreTheSameForAnyNumberOfThreads) {
  const auto summary = [](unsigned threads) {
    const Launched launched(
        "gfx1100", "s_mov_b32 exec_lo, 0\nv_mov_b32 v2, 0\ns_mov_b32 exec_lo, -1\nds_store_b32 v2, v0\ns_endpgm",
        {.grid = {40 * Launched::items}, .threads = threads});
    std::string text = std::to_string(launched.report.instructions);
    for (const RunFinding& each : launched.report.findings) text += render(each.diagnostic);
    return text;
  };
  EXPECT_THAT(summary(1), HasSubstr("in workgroup (0, 0, 0), wave 0, lane 0; 160 times in all"));
  EXPECT_EQ(summary(1), summary(4));
}

TEST(RunViews, ATraceHasWhatOneWaveWrites) {
  const Launched launched("gfx1100", "v_add_nc_u32 v2, 5, v0", {.trace = true, .chosen_wave = 2});
  const auto added = std::ranges::find(launched.report.trace, "v_add_nc_u32_e32 v2, 5, v0", &WaveState::text);
  ASSERT_NE(added, launched.report.trace.end());
  EXPECT_EQ(added->registers.at(0).name, "v2");
  EXPECT_EQ(added->registers[0].lanes.at(3), 2 * 32 + 3 + 5);
  EXPECT_EQ(launched.report.trace.size() * 4, launched.report.instructions);
  EXPECT_THROW(Launched("gfx1100", "", {.trace = true, .chosen_wave = 4}), Error);
}

TEST(RunViews, RegistersAreShownEachTimeAtALine) {
  const std::string loop = "s_mov_b32 s8, 3\n1: v_mov_b32 v2, s8\ns_sub_u32 s8, s8, 1\ns_cbranch_scc0 1b";
  const Launched launched("gfx942", loop, {.registers_at = std::to_string(Launched::lines_before + 2)});
  std::vector<std::uint32_t> counts;
  counts.reserve(launched.report.snapshots.size());
  for (const WaveState& each : launched.report.snapshots) counts.push_back(each.registers.at(8).lanes.at(0));
  EXPECT_THAT(counts, testing::ElementsAre(3, 2, 1, 0));
  EXPECT_EQ(std::ranges::find(launched.report.snapshots[0].registers, "v2", &RegisterValue::name)->unset, ~0ULL);
  EXPECT_THROW(Launched("gfx942", loop, {.registers_at = "999"}), Error);
}

TEST(RunViews, AProfileCountsBankConflicts) {
  const auto conflicts = [](const std::string& address) {
    const Launched launched("gfx942", address + "\nds_read_b32 v4, v3\nv_mov_b32 v2, 0", {.profile = true});
    const auto read = std::ranges::find(launched.report.profile, "ds_read_b32 v4, v3", &InstructionCount::text);
    EXPECT_EQ(read->executions, 2);
    return read->bank_conflicts;
  };
  EXPECT_EQ(conflicts("v_mov_b32 v3, v1"), 0);
  EXPECT_EQ(conflicts("v_mov_b32 v3, 8"), 0);
  EXPECT_EQ(conflicts("v_lshlrev_b32 v3, 1, v1"), 4);  // one more cycle for each 32 lanes
}

}  // namespace
}  // namespace wavesmith::test
