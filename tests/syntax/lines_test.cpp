// Single lines: the places where LLVM is wrong, and what a refusal says.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/format.hpp"
#include "codec/decode.hpp"
#include "syntax/cursor.hpp"
#include "syntax/parse.hpp"
#include "syntax/print.hpp"

namespace wavesmith::core {
namespace {

using testing::HasSubstr;

struct Result {
  std::string bytes;
  std::string marked;
  std::string message;
};

Result assemble(std::string_view mcpu, std::string line, bool native = true) {
  line += '\n' + std::string(text_padding, '\0');
  const std::string_view mnemonic = word_at(line.data());
  const char* at = line.data() + mnemonic.size();
  ParsedInstruction parsed;
  SyntaxError error;
  const Target target = parse_target_id(mcpu);
  if (!parse_instruction(mnemonic, at, native ? target : standing_in(target), {}, nullptr, parsed, error)) {
    return {"", std::string(error.where), error.message};
  }
  Result result{"", std::string(parsed.warning_place), parsed.warning != nullptr ? parsed.warning : ""};
  for (const std::uint8_t byte : parsed.instruction.encoding()) result.bytes += format("{:02x}", byte);
  return result;
}

// As `dis` prints it, or nothing.
std::string disassemble(std::string_view mcpu, const std::string& hex) {
  std::vector<std::uint8_t> code;
  for (std::size_t i = 0; i < hex.size(); i += 2)
    code.push_back(std::uint8_t(std::stoul(hex.substr(i, 2), nullptr, 16)));
  Target target = parse_target_id(mcpu);
  target.true16 = has(target, Feature::true16);
  Instruction instruction;
  std::array<char, max_instruction_text> text{};
  char* end = decode(code, target, instruction) ? print_exactly(text.data(), instruction, target) : nullptr;
  return end == nullptr ? "" : std::string(text.data(), end);
}

TEST(Lines, BytesThatAreNoInstructionAreRefused) {
  EXPECT_EQ(disassemble("gfx803", "010001d1ff04020000002041"), "");  // a literal in VOP3
  EXPECT_EQ(disassemble("gfx1100", "ff0080be"), "");                 // the literal is cut off
  EXPECT_EQ(disassemble("gfx1250", "fe0180be01000000"), "");         // so is half of it
  EXPECT_EQ(disassemble("gfx900", "f902007e01060700"), "");          // SDWA selector 7
  EXPECT_EQ(disassemble("gfx900", "00005cdc020000fe"), "");          // flat_load_dwordx4 into v[254:257]
  EXPECT_EQ(disassemble("gfx1200", "fc0080be"), "");                 // execz
}

TEST(Lines, WhatLlvmPrintsLossilyIsPrintedExactly) {
  EXPECT_EQ(disassemble("gfx1030", "ff02006434127856"), "v_add_f16_e32 v0, lit(0x56781234), v1");
  EXPECT_EQ(disassemble("gfx900", "f002004c"), "v_add_u16_e32 v0, inline(0.5), v1");
  EXPECT_EQ(disassemble("gfx900", "ff0080be01000000"), "s_mov_b32 s0, lit(0x1)");
  EXPECT_EQ(disassemble("gfx900", "ff30007e0000f03f"), "v_ceil_f64_e32 v[0:1], lit(0x3ff00000)");
  EXPECT_EQ(disassemble("gfx900", "80008cbf"), "s_waitcnt 0x80");
  EXPECT_EQ(disassemble("gfx900", "ff7f7ad801000000"), "ds_swizzle_b32 v0, v1 offset:32767");
  EXPECT_EQ(disassemble("gfx1200", "000080d500000000"), "v_nop_e64");
  EXPECT_EQ(disassemble("gfx1200", "81050064"), "v_add_f16_e32 v0.l, v1.h, v2.l");
  EXPECT_EQ(disassemble("gfx600", "0105000a"), "v_subrev_f32_e32 v0, v1, v2");
}

TEST(Lines, NativeAssemblyTakesWhatTheHardwareDoes) {
  const std::string shared_source = "v_dual_add_f32 v0, v4, v2 :: v_dual_mul_f32 v1, v4, v3";
  EXPECT_EQ(assemble("gfx1200", shared_source).bytes, "040506c904070000");
  EXPECT_THAT(assemble("gfx1200", shared_source, false).message, HasSubstr("same bank"));
  EXPECT_THAT(assemble("gfx1100", shared_source).message, HasSubstr("same bank"));
  EXPECT_EQ(assemble("gfx1200", "v_add_f16 v0.l, v1.h, v2.l").bytes, "81050064");
  EXPECT_EQ(assemble("gfx1200", "v_add_f16 v0, v1, v2").bytes, "01050064");
}

TEST(Lines, NoBitIsDroppedInSilence) {
  EXPECT_EQ(assemble("gfx900", "buffer_load_dword v0, off, s[0:3], 0 offset:4096", false).marked, "4096");
  EXPECT_EQ(assemble("gfx900", "buffer_load_dword v0, off, s[0:3], 0 offset:4096").message,
            "this value must be from 0 to 4095");
  EXPECT_THAT(assemble("gfx900", "v_ceil_f64 v[0:1], 1.1").message, HasSubstr("would lose its low 32 bits"));
  for (const bool native : {false, true}) {
    EXPECT_THAT(assemble("gfx1250", "v_mov_b64 v[0:1], lit(0x100000001)", native).message, HasSubstr("32-bit literal"));
    EXPECT_THAT(assemble("gfx1250", "v_fma_f64 v[0:1], lit64(1), v[2:3], v[4:5]", native).message,
                HasSubstr("64-bit literal"));
    EXPECT_EQ(assemble("gfx900", "s_mov_b32 scc, s0", native).marked, "scc");
  }
}

struct Refusal {
  const char* mcpu;
  const char* line;
  const char* marked;
  const char* message;
};

TEST(Lines, ARefusalMarksTheOperandAndNamesTheRule) {
  const std::vector<Refusal> refusals = {
      {"gfx900", "v_add_f32 v0, s1, s2", "s2", "constant bus"},
      {"gfx1030", "v_fma_f32 v0, s1, s2, s3", "s3", "only two scalar registers"},
      {"gfx1030", "v_fma_f32 v0, 1.5, 2.5, v3", "2.5", "one literal"},
      {"gfx90a", "global_load_dwordx2 v[3:4], v[0:1], off", "v[3:4]",
       "v[3:4] must start at an even register on gfx90a"},
      {"gfx900", "s_mov_b64 s[1:2], 0", "s[1:2]", "even"},
      {"gfx900", "global_load_dword v0, v1, off", "v1", "must be 2 registers"},
      {"gfx900", "buffer_load_dword v0, v1, s[0:3], 0", "v1", "must be 'off'"},
      {"gfx900", "buffer_load_dword v0, v1, s[0:3], 0 offset:4 offen", "offen", "out of place"},
      {"gfx900", "global_atomic_add v0, v[2:3], v1, off", "", "needs 'glc'"},
      {"gfx900", "v_add_f32 v0, v1", "", "too few operands"},
      {"gfx900", "s_mov_b32 s0, s1, s2", "s2", "too many operands"},
      {"gfx900", "s_mov_b32 s102, 0", "s102", "the last of these registers is number 101"},
      {"gfx900", "s_waitcnt vmcnt(64)", "64", "from 0 to 63"},
      {"gfx1100", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v2, v3", "v2", "even VGPR and the other odd"},
      {"gfx1030", "v_cmp_eq_u32_e32 vcc, v0, v1", "vcc", "valid in wave64 mode"},
      {"gfx1030", "v_cmp_lt_f64 vcc, 0.5, v[2:3]", "vcc", "valid in wave64 mode"},
      {"gfx900", "v_cmp_lt_f32_e32 vcc_lo, v0, v1", "vcc_lo", "this operand takes 2 registers"},
      // What another processor has.
      {"gfx1100", "v_mov_b32 v0, v1 wave_shl:1", "wave_shl", "gfx1100 has no DPP control 'wave_shl'; it exists on"},
      {"gfx900", "v_fma_f32 v0, 1.5, v1, v2", "1.5", "valid on gfx10 to gfx13, but not on gfx900"},
      {"gfx900", "s_mov_b32 null, 0", "null", "gfx900 has no register 'null'; it exists on gfx10 to gfx13"},
      {"gfx1200", "s_getreg_b32 s0, hwreg(HW_REG_TRAPSTS)", "HW_REG_TRAPSTS", "it exists on gfx6 to gfx11"},
      {"gfx1100", "v_mov_b32_sdwa v0, v1", "v_mov_b32_sdwa",
       "has no _sdwa form on gfx1100; it exists on gfx8 to gfx10"},
      // Renamed and misspelt.
      {"gfx900", "global_load_b32 v0, v[0:1], off", "global_load_b32", "did you mean 'global_load_dword'?"},
      {"gfx1030", "v_addc_u32 v0, vcc, v1, v2, vcc", "v_addc_u32", "did you mean 'v_add_co_ci_u32'?"},
      {"gfx900", "v_mvo_b32_e32 v0, v1", "v_mvo_b32_e32", "did you mean 'v_mov_b32_e32'?"},
      {"gfx900", "ds_read_b32 v0, v1 ofset:4", "ofset", "did you mean 'offset'?"},
      {"gfx900", "s_waitcnt lkgmcnt(0)", "lkgmcnt", "did you mean 'lgkmcnt'?"},
  };
  for (const Refusal& refusal : refusals) {
    const Result result = assemble(refusal.mcpu, refusal.line);
    EXPECT_EQ(result.bytes, "") << refusal.line;
    EXPECT_EQ(result.marked, refusal.marked) << refusal.line;
    EXPECT_THAT(result.message, HasSubstr(refusal.message)) << refusal.line;
  }
}

TEST(Lines, AnUnknownProcessorGetsASuggestion) {
  EXPECT_THAT([] { parse_target_id("gfx11000"); }, testing::ThrowsMessage<Error>(HasSubstr("did you mean 'gfx1100'?")));
  EXPECT_THAT([] { parse_target_id("gfx1100:xnack+"); }, testing::ThrowsMessage<Error>(HasSubstr("no xnack setting")));
}

}  // namespace
}  // namespace wavesmith::core
