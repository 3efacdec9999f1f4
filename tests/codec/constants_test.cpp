// What an operand reads from a constant. The expected words follow from AMD's guides, not from the encoder's tables.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>

#include "api/cpp/assemble.hpp"
#include "base/format.hpp"
#include "wavesmith/instruction.hpp"

namespace wavesmith {
namespace {

using core::format;
using testing::HasSubstr;

Assembly assemble_raw(const std::string& mcpu, const std::string& source, bool as_llvm = false) {
  const AssembleOptions options{.target = {.mcpu = mcpu}, .output = as_llvm ? Output::object : Output::raw};
  return assemble(source + '\n', options, {.exact = as_llvm});
}

// "0x00003e00" for a literal, "inline 1.0", or else the error. Text and operands must give the same bytes back.
std::string constant_in(const std::string& mcpu, const std::string& source) {
  const Assembly result = assemble_raw(mcpu, source);
  if (!result.ok) return result.diagnostics.at(0).message;
  const Instruction instruction = decode(result.bytes, Target(mcpu));
  EXPECT_EQ(assemble_raw(mcpu, instruction.text()).bytes, result.bytes) << instruction.text();
  const Instruction built =
      Instruction::build(Target(mcpu), instruction.mnemonic(), instruction.operands(), instruction.modifiers());
  EXPECT_EQ(built.text(), instruction.text().substr(0, instruction.text().find(" spare_bits")));
  for (const Operand& operand : instruction.operands()) {
    if (operand.kind != OperandKind::integer && operand.kind != OperandKind::real) continue;
    std::uint64_t literal = 0;
    for (unsigned i = 0; i < operand.literal_size; ++i) literal = literal << 8 | result.bytes.rbegin()[i];
    if (operand.literal_size != 0) return format("{:#0{}x}", literal, 2 + 2 * operand.literal_size);
    return operand.kind == OperandKind::real ? format("inline {:.1f}", operand.real)
                                             : format("inline {}", operand.integer);
  }
  return "no constant";
}

struct Case {
  const char* mcpu;
  const char* source;
  const char* expected;
};

void expect_constants(std::initializer_list<Case> cases) {
  for (const auto& [mcpu, source, expected] : cases) EXPECT_EQ(constant_in(mcpu, source), expected) << source;
}

void expect_refusals(std::initializer_list<Case> cases) {
  for (const auto& [mcpu, source, expected] : cases)
    EXPECT_THAT(constant_in(mcpu, source), HasSubstr(expected)) << source;
}

TEST(Constants, IntegersOf64BitsKeepTheirHighHalf) {
  expect_constants({
      {"gfx90a", "s_and_b64 exec, exec, 0xffffff00", "0xffffff00"},
      {"gfx90a", "s_and_b64 exec, exec, -16", "inline -16"},
      {"gfx90a", "s_ashr_i64 s[0:1], -100, s2", "0xffffff9c"},
      {"gfx600", "v_cmp_lt_i64 vcc, -100, v[0:1]", "0xffffff9c"},
      {"gfx900", "v_cmp_lt_i64 vcc, lit(0xffffff9c), v[0:1]", "0xffffff9c"},
      {"gfx1030", "v_mad_i64_i32 v[0:1], s0, v2, v3, -17", "0xffffffef"},
      {"gfx1250", "s_mov_b64 s[0:1], ~0xff", "0xffffffffffffff00"},
      {"gfx1250", "s_ashr_i64 s[0:1], 0x80000000, s2", "0x0000000080000000"},
  });
  expect_refusals({
      {"gfx90a", "s_and_b64 exec, exec, ~0xff", "extends with zeros"},
      {"gfx90a", "s_mov_b64 exec, lit(-1)", "extends with zeros"},
      {"gfx900", "v_cmp_eq_u64 vcc, -17, v[0:1]", "extends with zeros"},
      {"gfx1200", "s_add_nc_u64 s[0:1], s[0:1], -100", "extends with zeros"},
      {"gfx1250", "v_lshrrev_b64 v[0:1], v2, -100", "extends with zeros"},
      {"gfx900", "v_cmp_lt_i64 vcc, 0x80000000, v[0:1]", "negative number"},
      {"gfx1100", "s_bfe_i64 s[0:1], 0xffefffff, s3", "negative number"},
  });
}

TEST(Constants, DoublesKeepTheirLowHalf) {
  expect_constants({
      {"gfx90a", "v_rcp_f64 v[0:1], 0.375", "0x3fd80000"},
      {"gfx90a", "v_rcp_f64 v[0:1], 0x3fb99999", "0x3fb99999"},
      {"gfx1250", "v_fmaak_f64 v[0:1], v[2:3], v[4:5], 0x1", "0x0000000100000000"},
      {"gfx1250", "v_rcp_f64 v[0:1], 0.1", "0x3fb999999999999a"},
  });
  expect_refusals({
      {"gfx90a", "v_rcp_f64 v[0:1], 0.1", "low 32 bits"},
      {"gfx700", "v_rcp_f64 v[0:1], 0.15915494309189532", "low 32 bits"},
      {"gfx1250", "v_rcp_f64 v[0:1], lit(0.1)", "low 32 bits"},
      {"gfx1250", "v_fma_f64 v[0:1], 0.1, v[2:3], v[4:5]", "low 32 bits"},
  });
}

TEST(Constants, OperandsOf16BitsGetTheHalfThatTheyRead) {
  expect_constants({
      {"gfx900", "v_add_u16 v0, 1.0, v1", "0x00003c00"},
      {"gfx900", "v_add_u16 v0, 1.5, v1", "0x00003e00"},
      {"gfx900", "v_add_u16 v0, inline(1.0), v1", "inline 1.0"},
      {"gfx1030", "v_add_nc_u16 v0, inline(1.0), v1 spare_bits:[0,0x40000]", "inline 1.0"},
      {"gfx700", "v_cvt_f32_f16 v0, 1.0", "0x00003c00"},
      {"gfx900", "v_add_f16 v0, 0x3c00, v1", "inline 1.0"},
      {"gfx1200", "s_floor_f16 s0, 1.5", "0x00003e00"},
      {"gfx1200", "s_cmp_lt_f16 s0, 1.5", "0x00003e00"},
      {"gfx1200", "s_cmp_lt_f16 s0, 0x3c00", "0x00003c00"},
      {"gfx1200", "s_cmp_lt_f16 s0, 1.0", "inline 1.0"},
      {"gfx1200", "s_cvt_hi_f32_f16 s0, 1.0", "0x3c000000"},
      {"gfx1030", "v_fma_f16 v0, v1, 1.0, v2 op_sel:[0,1,0,0]", "0x3c000000"},
      {"gfx1030", "v_fma_f16 v0, v1, 1.0, v2 op_sel:[1,0,1,0]", "inline 1.0"},
      {"gfx1100", "v_mad_u16 v0, v1, v2, 5 op_sel:[0,0,1,0]", "0x00050000"},
      {"gfx900", "v_mad_u16 v0, -1, v1, v2 op_sel:[1,0,0,0]", "inline -1"},
      {"gfx1100", "v_wmma_f16_16x16x16_f16 v[0:7], v[8:15], v[16:23], 0x3c00 op_sel:[0,0,1]", "inline 1.0"},
  });
  expect_refusals({
      {"gfx900", "v_mad_u16 v0, 1.0, v1, v2", "another value"},
      {"gfx900", "v_mad_u16 v0, 5, v1, v2 op_sel:[1,0,0,0]", "another value"},
      {"gfx900", "v_add_f16_sdwa v0, 1.0, v1 src0_sel:WORD_1", "another value"},
      {"gfx1200", "s_floor_f16 s0, 0x3f800000", "does not fit in this f16"},
      {"gfx1200", "s_floor_f16 s0, 70000.0", "does not fit in this f16"},
      {"gfx942", "v_cvt_f32_fp8 v0, 1.0", "as an integer"},
      {"gfx900", "v_add_u16 v0, inline(3.0), v1", "names no inline constant"},
  });
}

TEST(Constants, PairsAreWordsOrOneRealNumber) {
  expect_constants({
      {"gfx1030", "v_pk_add_f16 v0, 1.0, v1", "inline 1.0"},
      {"gfx1030", "v_pk_add_f16 v0, 1.5, v1 op_sel_hi:[0,1]", "0x00003e00"},
      {"gfx1030", "v_pk_add_f16 v0, 1.0, v1 op_sel:[1,0]", "0x3c000000"},
      {"gfx900", "v_pk_add_u16 v0, v1, 2.0 op_sel:[0,1]", "inline 2.0"},
      {"gfx1100", "v_pk_fmac_f16 v0, 1.0, v1", "inline 1.0"},
      {"gfx1100", "v_pk_fmac_f16 v0, 1.5, v1", "0x3e003e00"},
      {"gfx1100", "v_dot2_f16_f16 v0, 0x3c00, v1, v2", "0x00003c00"},
      {"gfx1100", "v_dot2acc_f32_f16 v0, inline(1), v1", "inline 1"},
      {"gfx1100", "v_dot2_f16_f16 v0, 1, v1, v2", "0x00000001"},
  });
  expect_refusals({{"gfx908", "v_pk_add_f16 v0, 1.0, v1 op_sel:[1,0]", "another value"}});
}

TEST(Constants, MixedSourcesHaveTheTypeThatOpSelHiChooses) {
  expect_constants({
      {"gfx1030", "v_fma_mix_f32 v9, v2, 1.5, v6", "0x3fc00000"},
      {"gfx1030", "v_fma_mix_f32 v9, v2, 1.5, v6 op_sel_hi:[0,1,0]", "0x00003e00"},
      {"gfx1030", "v_fma_mix_f32 v9, v2, 1.5, v6 op_sel:[0,1,0] op_sel_hi:[0,1,0]", "0x3e000000"},
      {"gfx1030", "v_fma_mixlo_f16 v9, v2, 0x3c00, v6", "0x00003c00"},
      {"gfx1030", "v_fma_mix_f32 v9, v2, 100000.0, v6", "0x47c35000"},
      {"gfx900", "v_mad_mix_f32 v9, v2, 0x3f800000, v6", "inline 1.0"},
      {"gfx1250", "v_fma_mix_f32_bf16 v9, v2, 2.0, v6", "inline 2.0"},
      {"gfx1250", "v_fma_mix_f32_bf16 v9, v2, 2.0, v6 op_sel_hi:[0,1,0]", "0x00004000"},
  });
}

TEST(Constants, Gfx1250HasInlineBf16InTheHighHalf) {
  expect_constants({
      {"gfx1250", "v_rcp_bf16 v7, 2.0", "0x00004000"},
      {"gfx1250", "v_cvt_f32_bf16_e64 v7, 2.0 op_sel:[1,0]", "inline 2.0"},
      {"gfx1250", "v_pk_mul_bf16 v0, v1, 2.0 op_sel_hi:[1,0]", "0x00004000"},
      {"gfx1250", "v_pk_mul_bf16 v0, v1, 2.0 op_sel:[0,1]", "inline 2.0"},
      {"gfx1100", "v_dot2_f32_bf16 v0, 2.0, v1, v2", "inline 2.0"},
  });
}

TEST(Constants, LateValuesMeanWhatEarlyOnesDo) {
  expect_constants({
      {"gfx90a", "s_mov_b64 exec, x\nx = 0xffffff00", "0xffffff00"},
      {"gfx90a", "s_ashr_i64 s[0:1], x, 1\nx = -100", "0xffffff9c"},
      {"gfx90a", "v_rcp_f64 v[0:1], x\nx = 0x40080000", "0x40080000"},
      {"gfx1250", "v_rcp_f64 v[0:1], x\nx = 0x40080000", "0x4008000000000000"},
      {"gfx1250", "s_mov_b64 s[0:1], x\nx = -1", "0xffffffffffffffff"},
  });
  expect_refusals({
      {"gfx90a", "s_mov_b64 exec, x\nx = -1", "would read 0xffffffff "},
      {"gfx90a", "s_ashr_i64 s[0:1], x, 1\nx = 1 << 31", "would read 0xffffffff80000000"},
      {"gfx90a", "v_rcp_f64 v[0:1], x\nx = 1", "would read 0x100000000"},
      {"gfx1200", "back: s_nop 0\ns_add_nc_u64 s[0:1], s[0:1], back", "would read 0xfffffff8"},
      {"gfx1200", "s_floor_f16 s0, x\nx = 0x10000", "known here"},
  });
}

TEST(Constants, TheStandInsConvertAsLlvmDoes) {
  for (const char* line : {"s_and_b64 exec, exec, ~0xff", "v_rcp_f64 v[0:1], 0.1", "v_mad_u16 v0, 1.0, v1, v2"}) {
    EXPECT_TRUE(assemble_raw("gfx90a", line, true).ok) << line;
    EXPECT_FALSE(assemble_raw("gfx90a", line).ok) << line;
  }
  EXPECT_FALSE(assemble_raw("gfx90a", "v_add_u16 v0, inline(1.0), v1", true).ok);
}

TEST(Constants, BuildingFollowsTheSameRules) {
  const Target target("gfx1030");
  EXPECT_THROW(Instruction::build(target, "s_mov_b64", {sgpr(0, 2), -256}), Error);
  const Instruction mix = Instruction::build(target, "v_fma_mix_f32", {vgpr(0), vgpr(1), 1.5, vgpr(2)});
  EXPECT_EQ(mix.operand(2).integer, std::bit_cast<std::uint32_t>(1.5F));
  EXPECT_EQ(mix.operand(2).real, 1.5);
  const Instruction shift = Instruction::build(target, "s_ashr_i64", {sgpr(0, 2), -100, sgpr(2)});
  EXPECT_EQ(shift.operand(1).integer, -100);
  EXPECT_EQ(shift.text(), "s_ashr_i64 s[0:1], -0x64, s2");
  EXPECT_EQ(Instruction::parse(target, "v_add_nc_u16 v0, inline(1.0), v1").operand_text(1), "inline(1.0)");
}

TEST(Constants, OperandsHaveTheirTrueTypes) {
  const auto types = [](const char* mcpu, const char* line) {
    std::string text;
    for (const Operand& operand : Instruction::parse(Target(mcpu), line).operands()) text.append(operand.type) += ' ';
    return text;
  };
  EXPECT_EQ(types("gfx1200", "s_floor_f16 s0, s1"), "f16 f16 ");
  EXPECT_EQ(types("gfx900", "v_sad_u16 v0, v1, v2, v3"), "u32 u16x2 u16x2 u32 ");
  EXPECT_EQ(types("gfx900", "v_cmp_lt_i64 vcc, v[0:1], v[2:3]"), "mask i64 i64 ");
  EXPECT_EQ(types("gfx908", "v_mfma_i32_4x4x4i8 a[0:3], v0, v1, a[0:3]"), "i32x4 i8x4 i8x4 i32x4 ");
  EXPECT_EQ(types("gfx1100", "v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], 0"), "f32x8 f16x16 f16x16 f32x8 ");
  EXPECT_EQ(types("gfx1100", "v_dot4_i32_iu8 v0, v1, v2, v3"), "i32 iu8x4 iu8x4 i32 ");
}

}  // namespace
}  // namespace wavesmith
