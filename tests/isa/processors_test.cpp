// The processors that LLVM 22 lacks, and code that LLVM did not write. The bytes are LLVM 24's or the guides'.
#include <gtest/gtest.h>

#include "analysis/counters.hpp"
#include "analysis/occupancy.hpp"
#include "codec/decode.hpp"
#include "disassembler/workbench.hpp"

namespace wavesmith::test {
namespace {

using testing::ElementsAre;

TEST(NewProcessors, EncodeAndDecodeTheirOwnInstructions) {
  const std::array<std::string, 3> cases[] = {
      {"gfx1154", "s_add_f32 s1, s2, s3", "020301a0"},
      {"gfx1154", "v_min_f32_e32 v1, v2, v3", "0207021e"},
      {"gfx1170", "v_min_num_f32_e32 v1, v2, v3", "0207021e"},
      {"gfx1170", "v_med3_num_f32 v1, v2, v3, v4", "010031d602071204"},
      {"gfx1170", "v_cvt_f32_bf8_e32 v1, v2", "02db027e"},
      {"gfx1170", "v_dual_mov_b32 v0, v4 :: v_dual_mov_b32 v1, v8", "040110ca08010000"},
      {"gfx1171", "v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[12:15], v[0:7]", "004040cc0819021c"},
      {"gfx1172", "v_swmmac_f32_16x16x32_f16 v[0:7], v[8:11], v[12:19], v20", "004050cc0819521c"},
      {"gfx11-7-generic", "v_minimum3_f32 v1, v2, v3, v4", "01002dd602071204"},
      {"gfx1250-strict", "v_swmmac_f32_16x16x64_f16 v[0:7], v[8:15], v[16:31], v32", "000065cc0821821c"},
      {"gfx12-5-generic", "v_wmma_f32_16x16x4_f32 v[0:7], v[8:9], v[10:11], v[0:7]", "00005dcc0815021c"},
      {"gfx1251", "v_pk_fma_f64 v[0:3], v[4:7], 1.0, v[8:11]", "00403bcc04e5211c"},
      {"gfx1251", "v_pk_lshl_add_u64 v[0:3], 77, v[4:5], v[8:11]", "00407eccff08221c4d000000"},
      {"gfx1251", "v_wmma_f64_16x16x4_f64 v[0:15], v[16:19], v[20:23], 0", "00005bcc1029021a"},
      {"gfx1310", "s_branch 3", "030082bf"},
      {"gfx1310", "s_add_nc_u64 s[2:3], s[4:5], 0x123456789", "04fe82a98967452301000000"},
      {"gfx1310", "s_load_b96 s[4:6], s[0:1], 0x10", "00c101f4100000f8"},
      {"gfx1310", "global_load_b32 v1, v2, s[4:5] offset:8", "040003ee0100000002080000"},
      {"gfx1310", "v_fmac_f64_e32 v[1:2], v[3:4], v[5:6]", "030b023e"},
      {"gfx1310", "v_dual_fma_f32 v0, v1, v2, v3 :: v_dual_add_f32 v5, v6, v7", "01414ccf0601020300070005"},
      {"gfx13-generic", "image_sample v[0:3], [v4, v5], s[0:7], s[8:11] dmask:0xf dim:SQ_RSRC_IMG_2D",
       "0100c8e70000000404050000"},
  };
  for (const auto& [mcpu, text, hex] : cases) {
    EXPECT_EQ(build(text, Output::raw, mcpu), from_hex(hex)) << mcpu << ": " << text;
    const std::string listing = show_raw(from_hex(hex), mcpu, false);
    EXPECT_THAT(listing, HasSubstr(text.substr(0, text.find(' ') + 1))) << mcpu;
    EXPECT_THAT(listing, Not(HasSubstr("spare_bits"))) << mcpu;
  }
}

TEST(NewProcessors, LackWhatOnlyTheirRelativesHave) {
  const std::array<std::string, 2> cases[] = {
      {"gfx1154", "v_minimum3_f32 v1, v2, v3, v4"},
      {"gfx1170", "v_dot2acc_f32_f16 v1, v2, v3"},
      {"gfx1170", "flat_atomic_add_f64 v[0:1], v[2:3]"},
      {"gfx1170", "s_minimum_f32 s0, s1, s2"},
      {"gfx1250", "v_pk_add_f64 v[0:3], v[4:7], v[8:11]"},
      {"gfx1250-strict", "v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], v[0:7]"},
      {"gfx12-5-generic", "v_sad_u8 v1, v2, v3, v4"},
      {"gfx1310", "s_set_vgpr_msb 1"},
      {"gfx1310", "v_movrels_b32 v0, v1"},
  };
  for (const auto& [mcpu, text] : cases) {
    const Assembly result = assemble(text, {.target = {.mcpu = mcpu}, .output = Output::raw});
    ASSERT_FALSE(result.ok) << mcpu << ": " << text;
    EXPECT_THAT(result.diagnostics.at(0).message, HasSubstr(mcpu + " has no instruction"));
  }
}

TEST(NewProcessors, HaveTheirNumbersInTheElfHeader) {
  const std::pair<std::string, std::uint32_t> cases[] = {{"gfx1154", 0x57},
                                                         {"gfx1170", 0x5d},
                                                         {"gfx1171", 0x5e},
                                                         {"gfx1172", 0x5c},
                                                         {"gfx11-7-generic", 0x1000062},
                                                         {"gfx1250-strict", 0x4eb},
                                                         {"gfx1310", 0x50},
                                                         {"gfx12-5-generic", 0x100045b},
                                                         {"gfx13-generic", 0x1000063}};
  for (const auto& [mcpu, flags] : cases) {
    const ByteList object = build(kernel("k", ""), Output::code_object, mcpu);
    EXPECT_EQ(core::load<std::uint32_t>(&object.at(48)), flags) << mcpu;
    EXPECT_EQ(build(source_of(object).text), object) << mcpu;
  }
}

TEST(NewProcessors, HaveTheirOwnDescriptorFields) {
  const auto takes = [](const std::string& mcpu, std::string_view field) {
    return assemble(kernel("k", "", field), {.target = {.mcpu = mcpu}}).ok;
  };
  EXPECT_TRUE(takes("gfx1154", ".amdhsa_ieee_mode 1"));
  EXPECT_FALSE(takes("gfx1170", ".amdhsa_ieee_mode 1"));
  EXPECT_FALSE(takes("gfx1170", ".amdhsa_round_robin_scheduling 1"));
  EXPECT_TRUE(takes("gfx1310", ".amdhsa_named_barrier_count 2\n.amdhsa_workgroup_processor_mode 0"));
  EXPECT_TRUE(takes("gfx1310", ".amdhsa_user_sgpr_count 32"));
  EXPECT_FALSE(takes("gfx1310", ".amdhsa_user_sgpr_kernarg_preload_length 1"));
}

// A SIMD has 1024 or 1536 VGPRs for wave32, in granules of 16 or 24.
TEST(NewProcessors, FitAsManyWavesAsTheirRegistersAllow) {
  const std::pair<std::string, unsigned> cases[] = {
      {"gfx1154", 7}, {"gfx1170", 7}, {"gfx12-5-generic", 7}, {"gfx1310", 10}};
  for (const auto& [mcpu, waves] : cases)
    EXPECT_EQ(core::wave_limits({.vgprs = 130}, core::parse_target_id(mcpu)).vgprs, waves) << mcpu;
}

TEST(NewProcessors, HaveTheirCounters) {
  const auto counters = [](const std::string& mcpu, const std::string& text) {
    const core::Target target = core::parse_target_id(mcpu);
    core::Instruction instruction;
    EXPECT_TRUE(core::decode(build(text, Output::raw, mcpu), target, instruction)) << text;
    return core::counters_of(instruction, target);
  };
  EXPECT_THAT(counters("gfx1170", "global_load_b32 v1, v2, s[4:5]"), ElementsAre("vmcnt"));
  EXPECT_THAT(counters("gfx1310", "global_load_b32 v1, v2, s[4:5]"), ElementsAre("loadcnt"));
  EXPECT_THAT(counters("gfx1310", "export param0 v0, v0, v0, v0"), ElementsAre("expcnt"));
  EXPECT_THAT(counters("gfx1310", "image_sample v0, v4, s[0:7], s[8:11] dmask:1 dim:1D"), ElementsAre("samplecnt"));
  EXPECT_THAT(counters("gfx1310", "global_load_async_to_lds_b32 v1, v2, s[4:5]"), ElementsAre("asynccnt"));
}

TEST(OtherAssemblers, TheirUnusedFieldsAreReadAndKept) {
  const std::array<std::string, 3> cases[] = {
      {"gfx1250", "000031d00000000004087c7c", "tensor_load_to_lds s[4:7], s[8:15] spare_bits:[0x400001,0x7c000000]"},
      {"gfx1250", "004031d00000000004081014", "tensor_store_from_lds s[4:7], s[8:15], s[16:19], s[20:23] spare_bits"},
      {"gfx1250", "000088cc1041021a", "v_wmma_f32_32x16x128_f4 v[0:15], v[16:31], v[32:39], 0 spare_bits:[0x4000]"},
      {"gfx1250", "000060cc08210202", "v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], 0 spare_bits"},
      {"gfx1250", "000035cc28530200000088cc1041021a",
       "v_wmma_scale_f32_32x16x128_f4 v[0:15], v[16:31], v[32:39], 0, v40"},
      {"gfx942", "00006cd801070002", "ds_read_b32 v2, v1 spare_bits:[0x0,0x700]"},
      {"gfx942", "01008abf", "s_barrier spare_bits:[0x1]"},
      {"gfx906", "000328f102004000", "image_gather4h_pck v[0:1], v"},
  };
  for (const auto& [mcpu, hex, text] : cases) {
    const std::string source = show_raw(from_hex(hex), mcpu, true);
    EXPECT_THAT(source, HasSubstr(text));
    EXPECT_EQ(build(source, Output::raw), from_hex(hex)) << text;
  }
}

TEST(UnknownInstructions, HaveTheirFamilysLength) {
  const std::tuple<std::string, std::string, std::size_t> cases[] = {
      {"gfx1250", "00fe80be", 4},           // SOP1
      {"gfx1250", "fffe80be", 8},           // with a literal
      {"gfx1250", "fefe80be", 12},          // of 64 bits
      {"gfx1250", "ffffffbf", 4},           // SOPP, whose immediate is no source
      {"gfx1250", "0000ffd7", 8},           // VOP3
      {"gfx1250", "0000ffd701ff0100", 12},  // with a literal as its second source
      {"gfx1250", "0000ffd7fa", 12},        // with DPP
      {"gfx1250", "0000ffd7ea", 12},        // with DPP8
      {"gfx1250", "0000ffd7eb", 8},         // with src_shared_base, whose code is next to DPP8's
      {"gfx1250", "00c03fd0", 12},          // VIMAGE
      {"gfx1250", "00c03fee", 12},          // VGLOBAL
      {"gfx1250", "00f0ffcf", 12},          // VOPD3
      {"gfx1100", "0000fecbff", 12},        // VOPD, with a literal in its second half
      {"gfx1030", "0500fcf1", 16},          // MIMG, with two more words of addresses
      {"gfx942", "f9fe017e", 8},            // VOP1 with SDWA
      {"gfx942", "0000ffd2ff", 8},          // VOP3, which has no literal there
      {"gfx942", "000000fc", 4},            // no family
  };
  for (const auto& [mcpu, hex, size] : cases) {
    ByteList code = from_hex(hex);
    code.resize(24);
    const core::Target target = core::parse_target_id(mcpu);
    core::Instruction instruction;
    EXPECT_FALSE(core::decode(code, target, instruction)) << hex;
    EXPECT_EQ(core::refused_size(code, target), size) << hex;
    EXPECT_EQ(core::refused_size(std::span(code).first(6), target), 4U) << hex;
  }
}

}  // namespace
}  // namespace wavesmith::test
