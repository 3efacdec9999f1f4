// A listing names the registers that the hardware uses: banks of VGPRs, lane masks and images' addresses.
#include "support/scratch.hpp"
#include "workbench.hpp"

namespace wavesmith::test {
namespace {

std::string listing(const std::string& mcpu, const std::string& source) {
  const ByteList code = build(source, Output::raw, mcpu);
  EXPECT_EQ(build(show_raw(code, mcpu, true), Output::raw), code);
  return show_raw(code, mcpu, false);
}

TEST(Banks, FollowEveryPath) {
  const std::string text = listing("gfx1250", R"(
    s_set_vgpr_msb 0x41
 1: v_add_f32 v1, -|v2|, v3
    s_cbranch_scc0 1b
    v_mov_b32 v4, v5
    s_cbranch_scc1 2f
    s_set_vgpr_msb 0x42
 2: v_mov_b32 v6, v7
    s_set_vgpr_msb 0x24
    s_branch 4f
 3: v_dual_add_f32 v8, v9, v10 :: v_dual_fmamk_f32 v11, v12, 0x1234, v13
    s_set_vgpr_msb 0
    v_mov_b32 v4, v5
    s_endpgm
 4: s_branch 3b)");
  for (const char* line : {"v1 /*v257*/, -|v2 /*v258*/|, v3 ", "v4 /*v260*/, v5 /*v261*/", "v6 /*v262*/, v7 /*?*/",
                           "v8, v9, v10 /*v266*/ :: v_dual_fmamk_f32 v11, v12, 0x1234, v13 /*v525*/", "v4, v5  "})
    EXPECT_THAT(text, HasSubstr(line));
}

TEST(Banks, FollowWritesOfTheMode) {
  const std::string source = R"(
    s_setreg_imm32_b32 hwreg(HW_REG_MODE), 0x9000
    v_mov_b32 v1, v2
    s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4), 1
    v_mov_b32 v3, v4
    s_setreg_b32 hwreg(HW_REG_MODE, 12, 2), s0
    v_mov_b32 v5, v6)";
  const std::string first = listing("gfx1250", source), second = listing("gfx1251", source);
  for (const char* line : {"v1 /*v257*/, v2 /*v514*/", "v3, v4  ", "v5 /*?*/, v6  "})
    EXPECT_THAT(first, HasSubstr(line));
  for (const char* line : {"v3 /*v259*/, v4 /*v516*/", "v5 /*?*/, v6 /*v518*/"}) EXPECT_THAT(second, HasSubstr(line));
}

TEST(Banks, AreInEveryCommand) {
  const Scratch scratch;
  scratch.write("a.s", R"(f:
    .rept 3000
      v_mov_b32 v1, v2
      s_set_vgpr_msb (\+ * 37 + BANK) % 256
      v_mov_b32 v1, v2
      v_fmac_f64 v[254:255], v[2:3], v[4:5]
      v_dual_add_f32 v8, v9, v10 :: v_dual_fmamk_f32 v11, v12, 0x1234, v13
      ds_store_2addr_b32 v1, v2, v3
      global_store_b32 v[2:3], v1, off
      buffer_store_b32 v1, v2, s[0:3], s4 offen
      v_wmma_ld_scale_paired_b32 v1, v2
      .if \+ % 7 == 6
        s_cbranch_scc0 0
      .endif
    .endr)");
  ASSERT_EQ(scratch.run("for n in 1 2; do wavesmith as -c --mcpu gfx1250 --defsym BANK=$n a.s -o $n.o; done").err, "");
  EXPECT_TRUE(scratch.run("wavesmith objdump -d -j .text 1.o").out == scratch.run("llvm-objdump-22 -d 1.o").out);
  const std::string bytes = scratch.read("1.o");
  const ByteList object(bytes.begin(), bytes.end());
  Captured alone, together;
  objdump(Binary::view(object), {.disassemble = true}, alone.output(1));
  objdump(Binary::view(object), {.disassemble = true}, together.output(3));
  EXPECT_TRUE(alone.text == together.text);
  EXPECT_TRUE(show(object, {}, 1).text == show(object, {}, 3).text);
  EXPECT_THAT(scratch.run("wavesmith diff 1.o 2.o | head -40").out, HasSubstr("+  v_mov_b32_e32 v1, v2 /*v514*/"));
  const std::string json = scratch.run("wavesmith dis --json 1.o | head -c 9000 | tr -d ' \n'").out;
  for (const char* part : {R"("text":"v_mov_b32_e32v1,v2/*v258*/")", R"("value":"v258")", R"("reads":["v258")"})
    EXPECT_THAT(json, HasSubstr(part));
}

struct Pipeline {
  const char* metadata;
  unsigned pixel, vertex;
};

TEST(Pal, EachShaderHasItsStagesWaveSize) {
  const std::vector<Pipeline> pipelines = {
      {".hardware_stages: {.ps: {.wavefront_size: 64}, .vs: {.wavefront_size: 32}}", 64, 32},
      {".hardware_stages: {.cs: {.entry_point_symbol: _amdgpu_vs_main, .wavefront_size: 64}}", 64, 64},
      {".registers: {0x2c0a: 0, 0x2c4a: 0, 0xa1b6: 0x8000}", 32, 64},
      {".registers: {0x2c0a: 0, 0x2c4a: 0, 0xa2d5: 0x800000}", 64, 32},
      {"0x2c0a, 0, 0x2c4a, 0, 0xa1b6, 0x8000", 32, 64},
      {"0x2c0a, 0, 0x2c4a, 0", 64, 64},
  };
  for (const auto& [metadata, pixel, vertex] : pipelines) {
    SCOPED_TRACE(metadata);
    std::string source = ".amdgcn_target \"amdgcn-amd-amdpal--gfx1030\"\n";
    for (const char* stage : {"ps", "vs"}) {
      source += format(".globl _amdgpu_{0}_main\n.type _amdgpu_{0}_main,@function\n_amdgpu_{0}_main:\n", stage);
      source += ".long 0x7d820089\ns_endpgm\n";  // v_cmp_lt_u32
    }
    source += metadata[0] == '.'
                  ? format(".amdgpu_pal_metadata\namdpal.pipelines:\n  - {}\n.end_amdgpu_pal_metadata\n", metadata)
                  : format(".amd_amdgpu_pal_metadata {}\n", metadata);
    const ByteList object = build(source, Output::object);
    const CodeObject shaders = Binary::view(object).object(0);
    EXPECT_EQ(shaders.kernels().at(0).wave_size, pixel);
    EXPECT_EQ(shaders.kernels().at(1).wave_size, vertex);
    const std::string text = show(object).text;
    const std::size_t second = text.find("_amdgpu_vs_main:");
    EXPECT_THAT(text.substr(0, second), HasSubstr(pixel == 32 ? " vcc_lo," : " vcc,"));
    EXPECT_THAT(text.substr(second), HasSubstr(vertex == 32 ? " vcc_lo," : " vcc,"));
    EXPECT_EQ(show(build(source_of(object).text, Output::object)).text, text);
  }
}

TEST(Images, AnAddressHasWhatTheHardwareReads) {
  const auto address = [](const std::string& mcpu, const std::string& mnemonic, unsigned given, const char* more = "") {
    const char* sampler = mnemonic.starts_with("image_load") ? "" : ", s[8:11]";
    const char* data = mnemonic.starts_with("image_gather") ? "v[0:3]" : "v0";
    const std::string text =
        listing(mcpu, format("{} {}, v[10:{}], s[0:7]{} dmask:1 {}", mnemonic, data, 9 + given, sampler, more));
    const std::size_t begin = text.find(", v") + 2;
    return text.substr(begin, text.find(',', begin) - begin);
  };
  EXPECT_EQ(address("gfx803", "image_sample", 3), "v10");
  EXPECT_EQ(address("gfx803", "image_sample", 3, "da"), "v[10:11]");
  EXPECT_EQ(address("gfx803", "image_get_lod", 3, "da"), "v10");
  EXPECT_EQ(address("gfx600", "image_load_mip", 1), "v[10:11]");
  EXPECT_EQ(address("gfx803", "image_sample_d", 4), "v[10:12]");
  EXPECT_EQ(address("gfx803", "image_gather4", 1), "v[10:11]");
  EXPECT_EQ(address("gfx900", "image_gather4", 1, "a16"), "v10");
  EXPECT_EQ(address("gfx900", "image_gather4_c_b_cl_o", 4, "da"), "v[10:16]");
}

TEST(Guides, KnowMoreThanLlvm) {
  const std::string line = "v_interp_p2_f16 v3, v4, attr0.x, v7 op_sel:[0,0,0,1]";
  EXPECT_EQ(build(line, Output::raw, "gfx1010"), (ByteList{0x03, 0x40, 0x5a, 0xd7, 0x00, 0x08, 0x1e, 0x04}));
  EXPECT_THAT(listing("gfx1030", line), HasSubstr(line));
  for (const char* mcpu : {"gfx1100", "gfx1200", "gfx1250"}) {
    EXPECT_THAT(listing(mcpu, "v_dot4_i32_i8 v4, v1, v2, v3"), HasSubstr("_iu8 v4, v1, v2, v3 neg_lo:[1,1,0]"));
    EXPECT_THAT(listing(mcpu, "v_dot8_i32_i4 v4, v1, v2, v3 clamp"),
                HasSubstr("_iu4 v4, v1, v2, v3 neg_lo:[1,1,0] clamp"));
    EXPECT_THROW(build("v_dot4_i32_i8 v4, v1, v2, v3 neg_lo:[0,1,0]", Output::raw, mcpu), Error);
  }
}

}  // namespace
}  // namespace wavesmith::test
