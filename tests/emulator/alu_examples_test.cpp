// Single instructions with answers from AMD's guides, or worked out from their rules.
#include <gtest/gtest.h>

#include <functional>
#include <sstream>

#include "alu_wave.hpp"

namespace wavesmith::test {
namespace {

// Visits each word `v1=HEX`, `s2=HEX`, `vcc=`, `exec=`, `scc=` or `mode=`. A VGPR is lane 0, or as in `v1.5=` another.
// With `v1.*=` lane N has the number plus N.
void for_each_word(AluWave& alu, const std::string& words,
                   const std::function<void(std::uint32_t&, std::uint32_t, const std::string&)>& visit) {
  std::istringstream stream(words);
  for (std::string word; stream >> word;) {
    const std::string name = word.substr(0, word.find('='));
    const std::uint64_t value = std::stoull(word.substr(name.size() + 1), nullptr, 16);
    const auto visit_at = [&](std::uint32_t& place, std::uint64_t bits) { visit(place, std::uint32_t(bits), word); };
    if (name == "vcc" || name == "exec") {
      for (unsigned i = 0; i < 2; ++i)
        visit_at(alu.wave.scalar[(name == "vcc" ? core::vcc_code : core::exec_code) + i], value >> 32 * i);
    } else if (name == "scc" || name == "mode") {
      visit_at(name == "scc" ? alu.wave.scalar[core::emulator::scc_index] : alu.wave.mode, value);
    } else if (const int number = std::stoi(name.substr(1)); name[0] == 's') {
      visit_at(alu.wave.scalar[number], value);
    } else if (name.ends_with('*')) {
      for (unsigned lane = 0; lane < alu.wave.lanes; ++lane) visit_at(alu.registers[number].lane[lane], value + lane);
    } else {
      const std::size_t dot = name.find('.');
      visit_at(alu.registers[number].lane[dot == std::string::npos ? 0 : std::stoi(name.substr(dot + 1))], value);
    }
  }
}

struct Example {
  const char *before, *line, *after;
};

void expect(const std::string& mcpu, std::initializer_list<Example> examples) {
  for (const auto& [before, line, after] : examples) {
    AluWave alu(mcpu);
    for_each_word(alu, before, [](std::uint32_t& place, std::uint32_t value, const std::string&) { place = value; });
    EXPECT_NO_THROW(alu.run(line)) << line;
    for_each_word(alu, after,
                  [&, text = line, start = before](std::uint32_t place, std::uint32_t value, const std::string& word) {
                    EXPECT_EQ(place, value) << text << " on " << mcpu << " after " << start << ": not " << word
                                            << " but " << std::hex << place;
                  });
  }
}

TEST(Alu, ScalarResultsAndScc) {
  expect("gfx942",
         {
             {"s1=ffffffff", "s_add_u32 s0, s1, 2", "s0=1 scc=1"},
             {"s1=ffffffff scc=1", "s_add_i32 s0, s1, 2", "s0=1 scc=0"},
             {"s1=80000000", "s_sub_i32 s0, s1, 1", "s0=7fffffff scc=1"},
             {"s1=ffffffff scc=1", "s_addc_u32 s0, s1, 0", "s0=0 scc=1"},
             {"s1=5 scc=1", "s_subb_u32 s0, s1, 5", "s0=ffffffff scc=1"},
             {"s0=7fffffff", "s_addk_i32 s0, 0xffff", "s0=7ffffffe scc=0"},
             {"s0=3", "s_mulk_i32 s0, 0xfffe", "s0=fffffffa"},
             {"s1=80000000", "s_absdiff_i32 s0, s1, 1", "s0=7fffffff scc=1"},
             {"s1=80000000", "s_abs_i32 s0, s1", "s0=80000000 scc=1"},
             {"s1=40000000", "s_lshl2_add_u32 s0, s1, 7", "s0=7 scc=1"},
             {"s1=fffffffe", "s_min_i32 s0, s1, 1", "s0=fffffffe scc=1"},
             {"s1=fffffffe", "s_mul_hi_i32 s0, s1, 3", "s0=ffffffff"},
             {"s1=80000000 scc=1", "s_lshl_b32 s0, s1, 33", "s0=0 scc=0"},
             {"s3=80000000", "s_ashr_i64 s[0:1], s[2:3], 33", "s0=c0000000 s1=ffffffff scc=1"},
             {"s1=f00", "s_bfe_i32 s0, s1, 0x40008", "s0=ffffffff scc=1"},
             {"s1=87654321", "s_bfe_u32 s0, s1, 0x400004", "s0=8765432"},
             {"s3=80000000", "s_bfe_i64 s[0:1], s[2:3], 0x400000", "s0=0 s1=80000000"},
             {"", "s_bfm_b64 s[0:1], 8, 28", "s0=f0000000 s1=f"},
             {"s1=cccccccc", "s_bcnt0_i32_b32 s0, s1", "s0=10 scc=1"},
             {"s2=ffffffff s3=1", "s_ff0_i32_b64 s0, s[2:3]", "s0=21"},
             {"", "s_ff0_i32_b32 s0, -1", "s0=ffffffff"},
             {"s1=ffff3333", "s_flbit_i32 s0, s1", "s0=10"},
             {"s2=1", "s_flbit_i32_b64 s0, s[2:3]", "s0=3f"},
             {"s0=1", "s_bitset1_b64 s[0:1], 33", "s0=1 s1=2"},
             {"s3=2", "s_bitcmp1_b64 s[2:3], 33", "scc=1"},
             {"s0=ffff8000", "s_cmpk_eq_i32 s0, 0x8000", "scc=1"},
             {"s0=ffff8000 scc=1", "s_cmpk_eq_u32 s0, 0x8000", "scc=0"},
             {"s0=7", "s_cmov_b32 s0, 1", "s0=7"},
             {"scc=1", "s_cselect_b64 s[0:1], -1, 0", "s0=ffffffff s1=ffffffff"},
             {"s1=11112222 s2=33334444", "s_pack_lh_b32_b16 s0, s1, s2", "s0=33332222"},
             {"exec=ff000000ff s0=f s1=f0", "s_and_saveexec_b64 s[0:1], s[0:1]", "exec=f00000000f s0=ff s1=ff scc=1"},
             {"exec=ff s2=f", "s_andn1_wrexec_b64 s[0:1], s[2:3]", "exec=f0 s0=f0 s1=0 scc=1"},
         });
  expect("gfx1200", {
                        {"s1=3f800000 s0=40000000 exec=0", "s_fmac_f32 s0, s1, 4.0", "s0=40c00000"},
                        {"s1=ffff3c00 s0=ffffffff", "s_add_f16 s0, s1, 1.0", "s0=4000"},
                        {"s1=7fc00000", "s_cmp_nlt_f32 s1, 1.0", "scc=1"},
                        {"s1=c0003c00", "s_cvt_hi_f32_f16 s0, s1", "s0=c0000000"},
                        {"s1=40800000 exec=0", "v_s_sqrt_f32 s0, s1", "s0=40000000"},
                    });
}

TEST(Alu, SpecialValuesOfTheApproximations) {
  expect("gfx1200", {
                        {"v1=ff800000 v1.1=80000000 v1.2=7f800000 v1.3=c3000000", "v_exp_f32 v0, v1",
                         "v0=0 v0.1=3f800000 v0.2=7f800000 v0.3=0"},
                        {"v1=bf800000 v1.1=80000000 v1.2=3f800000 v1.3=7f800000 v1.4=1", "v_log_f32 v0, v1",
                         "v0=ffc00000 v0.1=ff800000 v0.2=0 v0.3=7f800000 v0.4=ff800000"},
                        {"v1=ff800000 v1.1=c0000000 v1.2=80000000 v1.3=7f000000", "v_rcp_f32 v0, v1",
                         "v0=80000000 v0.1=bf000000 v0.2=ff800000 v0.3=0"},
                        {"v1=ff800000 v1.1=80000000 v1.2=40800000 v1.3=7f800000", "v_rsq_f32 v0, v1",
                         "v0=ffc00000 v0.1=ff800000 v0.2=3f000000 v0.3=0"},
                        {"v1=ff800000 v1.1=80000000 v1.2=40800000", "v_sqrt_f32 v0, v1",
                         "v0=ffc00000 v0.1=80000000 v0.2=40000000"},
                        {"v1=ff800000 v1.1=ff7fffff v1.2=80000000 v1.3=3e800000", "v_sin_f32 v0, v1",
                         "v0=ffc00000 v0.1=0 v0.2=80000000 v0.3=3f800000"},
                        {"v1=7f800000 v1.1=ff7fffff v1.2=80000000 v1.3=3e800000", "v_cos_f32 v0, v1",
                         "v0=ffc00000 v0.1=3f800000 v0.2=3f800000 v0.3=0"},
                        {"v1=fc00 v1.1=c000 v1.2=8000", "v_rcp_f16 v0.l, v1.l", "v0=8000 v0.1=b800 v0.2=fc00"},
                    });
  expect("gfx700", {
                       {"v1=80000000", "v_rcp_clamp_f32 v0, v1", "v0=ff7fffff"},
                       {"v1=0", "v_rsq_legacy_f32 v0, v1", "v0=0"},
                   });
}

TEST(Alu, CarriesAndClampedIntegers) {
  expect(
      "gfx942",
      {
          {"v1.*=fffffffe exec=7", "v_add_co_u32 v0, vcc, 1, v1", "v0=ffffffff v0.1=0 v0.3=0 vcc=2"},
          {"v1.*=ffffffff vcc=3", "v_addc_co_u32 v0, vcc, 0, v1, vcc", "v0=0 v0.1=1 v0.2=1 vcc=1"},
          {"v1.*=0 s2=2", "v_subbrev_co_u32 v0, s[0:1], 1, v1, s[2:3]", "v0=ffffffff v0.1=ffffffff v0.2=1 s0=3 s1=0"},
          {"v1=ffffffff v2=ffffffff v3=ffffffff", "v_mad_u64_u32 v[2:3], vcc, v1, v1, v[2:3]",
           "v2=0 v3=fffffffe vcc=1"},
          {"v1=fffffffe", "v_mad_i64_i32 v[2:3], vcc, v1, 3, 1", "v2=fffffffb v3=ffffffff vcc=1"},
          {"v1=fffffff0", "v_add_u32 v0, v1, 64 clamp", "v0=ffffffff"},
          {"v1=80000001", "v_sub_i32 v0, v1, 64 clamp", "v0=80000000"},
          {"v1=7fff0001", "v_pk_add_i16 v0, v1, 2 op_sel_hi:[1,0] clamp", "v0=7fff0003"},
          {"v1=7f800000", "v_mul_hi_i32_i24 v0, 2, v1", "v0=ffffffff"},
          {"v2=80000000 v4=1", "v_lshl_add_u64 v[0:1], v[2:3], 4, v[4:5]", "v0=1 v1=8"},
          {"v1=ff01807f v2=01ff8002", "v_dot4_i32_i8 v0, v1, v2, 1", "v0=40fd"},
          {"v1=01020304 v2=04000001", "v_msad_u8 v0, v1, v2, 1", "v0=7"},
          {"v2=03020100 v3=07060504 v4=01010101", "v_qsad_pk_u16_u8 v[0:1], v[2:3], v4, 0", "v0=60004 v1=e000a"},
          {"", "v_mbcnt_lo_u32_b32 v0, -1, 1", "v0=1 v0.31=20 v0.63=21"},
          {"", "v_mbcnt_hi_u32_b32 v0, -1, 0", "v0.32=0 v0.63=1f"},
          {"v1.*=0 exec=fd", "v_cmpx_gt_u32 vcc, 3, v1", "vcc=5 exec=5"},
      });
  expect("gfx1250", {
                        {"v1=ff v2=ff", "v_dot4_i32_iu8 v0, v1, v2, 0 neg_lo:[1,0,0]", "v0=ffffff01"},
                        {"v1=f0 v2=cc v3=aa", "v_bitop3_b32 v0, v1, v2, v3 bitop3:0x6a", "v0=6a"},
                        {"v1=7fffffff", "v_add_min_i32 v0, v1, 9, -5 clamp", "v0=0"},
                        {"v1=fedcba98 v2=76543210 v4=0123f00f v5=89abcdef", "v_perm_pk16_b4_u4 v[6:7], v1, v2, v[4:5]",
                         "v6=0123f00f v7=89abcdef"},
                        {"v1.*=0 vcc=55 exec=fd", "v_cmpx_gt_u32 3, v1", "vcc=55 exec=5"},
                    });
}

TEST(Alu, FloatModifiersAndModes) {
  expect("gfx942",
         {
             {"v1=c0000000 s2=3f800000", "v_add_f32 v0, -|v1|, -s2", "v0=c0400000"},
             {"v3=c0000000", "v_mul_f64 v[0:1], |v[2:3]|, -4.0", "v0=0 v1=c0200000"},
             {"v1=40000000 v1.1=bf800000 v1.2=7fc00000", "v_mul_f32 v0, v1, 1.0 clamp", "v0=3f800000 v0.1=0 v0.2=0"},
             {"v1=7fc00000 mode=2f0", "v_mul_f32 v0, v1, 1.0 clamp", "v0=7fc00000"},
             {"v1=3f800000", "v_add_f32 v0, v1, v1 mul:4", "v0=40000000"},
             {"v1=3f800000 v1.1=80000000 mode=c0", "v_add_f32 v0, v1, v1 mul:4", "v0=41000000 v0.1=0"},
             {"v1=80000001 mode=3e0", "v_mul_f32 v0, 4.0, v1", "v0=80000000"},
             {"v1=800000 mode=3d0", "v_mul_f32 v0, 0.5, v1", "v0=0"},
             {"v1=800000", "v_mul_f32 v0, 0.5, v1", "v0=400000"},
             {"v2=1 mode=330", "v_add_f64 v[0:1], v[2:3], v[2:3]", "v0=0 v1=0"},
             {"v1=1 mode=330", "v_add_f16 v0, v1, v1", "v0=0"},
             {"v1=1 v2=80 mode=300", "v_cmp_class_f32 vcc, v1, v2", "vcc=1"},
             {"v1=7bff v1.1=7c00 mode=8003f0", "v_add_f16 v0, v1, v1", "v0=7bff v0.1=7c00"},
             {"v1=7f800001 v1.1=7fc00000", "v_max_f32 v0, 1.0, v1", "v0=7fc00001 v0.1=3f800000"},
             {"v1=7f800001 mode=1f0", "v_max_f32 v0, 1.0, v1", "v0=3f800000"},
             {"v1=80000000", "v_min_f32 v0, 0, v1", "v0=80000000"},
             {"v1=b0000000", "v_fract_f32 v0, v1", "v0=3f7fffff"},
             {"v1=7fc00000 v1.1=4f800000 v1.2=c0200000", "v_cvt_i32_f32 v0, v1", "v0=0 v0.1=7fffffff v0.2=fffffffe"},
             {"v1=4f7fffff v1.1=4f800000 v1.2=c0200000", "v_cvt_u32_f32 v0, v1", "v0=ffffff00 v0.1=ffffffff v0.2=0"},
             {"v1=bf000000 v1.1=3effffff", "v_cvt_rpi_i32_f32 v0, v1", "v0=0 v0.1=0"},
             {"v1=9", "v_cvt_off_f32_i4 v0, v1", "v0=bee00000"},
             {"v1=c0000000", "v_cvt_pknorm_i16_f32 v0, v1, 0.5", "v0=40008001"},
             {"v1=3f800000 v2=40000000 vcc=2", "v_cndmask_b32 v0, -v1, v2, vcc", "v0=bf800000 v0.1=0"},
         });
  expect("gfx1200", {
                        {"v1=3f800000", "v_add_f32 v0, v1, v1 div:2", "v0=3f800000"},
                        {"v1=7f800001", "v_max_num_f32 v0, 1.0, v1", "v0=3f800000"},
                        {"v1=7fc00001", "v_maximum_f32 v0, 1.0, v1", "v0=7fc00001"},
                    });
  expect("gfx803", {{"v1=3f800001 v2=bf800002", "v_mad_f32 v0, v1, v1, v2", "v0=0"},
                    {"v1=3f800001 v2=bf800002", "v_fma_f32 v0, v1, v1, v2", "v0=28800000"}});
}

TEST(Alu, HalvesAndBytes) {
  expect(
      "gfx900",
      {
          {"v0=ffffffff v1=ffff3c00", "v_add_f16 v0, v1, v1", "v0=4000"},
          {"v0=11112222 v1=40003c00", "v_fma_f16 v0, v1, v1, v1 op_sel:[1,1,0,1]", "v0=45002222"},
          {"v0=11112222 v1=3", "v_mad_u16 v0, v1, v1, 1", "v0=1111000a"},
          {"v0=11112222 v1=3", "v_mad_legacy_u16 v0, v1, v1, 1", "v0=a"},
          {"v0=11223344 v1=80ff00 v2=10000",
           "v_add_u32_sdwa v0, sext(v1), v2 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_2 src1_sel:WORD_1",
           "v0=11228144"},
          {"v0=11223344 v1=80", "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT", "v0=ffff8000"},
          {"v0=11223344 v1=c0000000",
           "v_mul_f16_sdwa v0, |v1|, -v1 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:WORD_1 src1_sel:WORD_1",
           "v0=44000000"},
          {"v1=500", "v_cmp_eq_u32_sdwa s[0:1], v1, 5 src0_sel:BYTE_1 src1_sel:DWORD", "s0=1 s1=0"},
          {"v1=40003c00", "v_pk_fma_f16 v0, v1, v1, 1.0 op_sel:[1,0,0] op_sel_hi:[1,1,0] neg_hi:[0,0,1]",
           "v0=42004200"},
          {"v0=1234 v1=40000000 v2=c2000000", "v_mad_mixhi_f16 v0, v1, |v2|, 1.0 op_sel:[0,1,0] op_sel_hi:[0,1,0]",
           "v0=47001234"},
          {"v1=7d00 v2=3c00", "v_pack_b32_f16 v0, v1, -v2", "v0=bc007d00"},
      });
  expect("gfx1100", {
                        {"v0=11112222 v1=40003c00", "v_add_f16 v0.h, v1.h, v1.l", "v0=42002222"},
                        {"v0=3c002222 v1=40004200", "v_fmac_f16 v0.h, v1.h, v1.l", "v0=47002222"},
                        {"v0=11112222 v200=50000", "v_add_nc_u16 v0.l, v200.h, 1", "v0=11110006"},
                        {"v1=40003c00", "v_dot2_f32_f16 v0, v1, v1, 0.5 neg_lo:[1,0,0]", "v0=40600000"},
                        {"v0=3c003c00 v1=40004200", "v_pk_fmac_f16 v0, 2.0, v1", "v0=45004700"},
                    });
  expect("gfx942",
         {
             {"v0=3f800000 v1=40000000", "v_pk_add_f32 v[0:1], v[0:1], 1.0 op_sel:[1,0] op_sel_hi:[0,0]",
              "v0=40400000 v1=40000000"},
             {"v0=1 v1=2 s2=3 s3=4", "v_pk_mov_b32 v[0:1], s[2:3], v[0:1] op_sel:[1,0]", "v0=4 v1=1"},
             {"v0=1234 v1=c4000000", "v_cvt_pk_fp8_f32 v0, 1.0, v1 op_sel:[0,0,1]", "v0=80401234"},
             {"v0=12340000 v1=c4000000 mode=8003f0", "v_cvt_pk_fp8_f32 v0, 1.0, v1", "v0=1234ff40"},
             {"v1=400000", "v_cvt_f32_fp8_sdwa v0, v1 src0_sel:BYTE_2", "v0=3f800000"},
             {"v0=11223344 v1=3f880000 v2=80000000", "v_cvt_sr_fp8_f32 v0, v1, v2 op_sel:[0,0,1,0]", "v0=11224144"},
         });
  expect("gfx950", {
                       {"v1=b8380000", "v_cvt_pk_f32_fp8_sdwa v[2:3], v1 src0_sel:WORD_1", "v2=3f800000 v3=bf800000"},
                       {"v1=3f808000 v2=3f818000", "v_cvt_pk_bf16_f32 v0, v1, v2", "v0=3f823f80"},
                       {"v0=12340000 v1=fffff000 v2=70", "v_ashr_pk_i8_i32 v0, v1, v2, 4", "v0=12340780"},
                   });
  expect("gfx1250",
         {
             {"v1=3800", "v_cvt_f32_fp8 v0, v1 byte_sel:1", "v0=3f800000"},
             {"v1=fe", "v_cvt_f32_fp8 v0, v1 clamp", "v0=47e00000"},
             {"v0=11223344 v1=3f800000", "v_cvt_sr_bf8_f32 v0, v1, v2 byte_sel:3", "v0=3c223344"},
             {"v1=40003f80", "v_pk_fma_bf16 v0, v1, v1, v1", "v0=40c04000"},
             {"s0=3f800000 s1=7f800000 v3=3f800000", "v_pk_add_f32 v[0:1], s[0:1], v[2:3]", "v0=3f800000 v1=40000000"},
         });
}

TEST(Alu, DppAndDualIssue) {
  expect("gfx942",
         {
             {"v1.*=100", "v_mov_b32 v0, v1 quad_perm:[3,0,0,1]", "v0=103 v0.5=104 v0.63=13d"},
             {"v0.*=0 v1.*=100", "v_mov_b32 v0, v1 row_shr:2", "v0.17=11 v0.18=110"},
             {"v0.*=0 v1.*=100", "v_mov_b32 v0, v1 row_shl:2 bound_ctrl:1", "v0.13=10f v0.14=0"},
             {"v1.*=100", "v_mov_b32 v1, v1 row_ror:1", "v1=10f v1.17=110"},
             {"v1.*=100", "v_mov_b32 v0, v1 wave_shr:1", "v0=0 v0.16=10f"},
             {"v1.*=100", "v_mov_b32 v0, v1 wave_rol:1", "v0=101 v0.63=100"},
             {"v1.*=100", "v_mov_b32 v0, v1 row_half_mirror bank_mask:0x2", "v0=0 v0.4=103 v0.21=112"},
             {"v1.*=100", "v_add_u32 v1, v1, v1 row_bcast:15 row_mask:0xa", "v1.15=10f v1.16=21f v1.32=120 v1.48=25f"},
             {"v1.*=100", "v_mov_b32 v0, v1 row_bcast:31", "v0.31=0 v0.63=11f"},
             {"v0.*=0 v1.*=100 exec=fffd", "v_mov_b32 v0, v1 row_mirror", "v0=10f v0.1=1 v0.14=e"},
             {"v2.*=100 v3.*=200", "v_mov_b64 v[0:1], v[2:3] row_newbcast:3", "v0.20=113 v1.20=213"},
         });
  expect("gfx1100",
         {
             {"v1.*=100 exec=1", "v_mov_b32 v0, v1 row_xmask:5 fi:1", "v0=105 v0.5=0"},
             {"v0.*=1 v1.*=100 exec=ff7f", "v_mov_b32 v0, v1 dpp8:[7,6,5,4,3,2,1,0]", "v0=0 v0.1=106 v0.8=10f"},
             {"v1.*=100 exec=1", "v_mov_b32 v0, v1 dpp8:[7,6,5,4,3,2,1,0] fi:1", "v0=107"},
             {"v1.*=100", "v_cmp_lt_u32 vcc_lo, v1, v1 row_shr:1", "vcc=fffefffe"},
             {"v0=1 v1=2", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v0", "v0=2 v1=1"},
             {"v0=1 v2=5 vcc=1", "v_dual_mov_b32 v0, 7 :: v_dual_cndmask_b32 v1, v2, v0", "v0=7 v1=1"},
             {"v0=40000000 v3=3f800000", "v_dual_fmamk_f32 v1, v0, 3.0, v3 :: v_dual_fmac_f32 v0, v3, v0",
              "v1=40e00000 v0=40800000"},
         });
  expect("gfx1250",
         {{"v3=40000000 v4=c v9=a",
           "v_dual_mul_f64 v[0:1], -v[2:3], v[2:3] :: v_dual_bitop2_b32 v7, v4, v9 bitop3:0x14", "v1=c0100000 v7=6"}});
}

}  // namespace
}  // namespace wavesmith::test
