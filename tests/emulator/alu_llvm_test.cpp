// The ALU against LLVM's constant folding.
#include <gtest/gtest.h>

#include <iterator>
#include <random>
#include <sstream>

#include "alu_wave.hpp"
#include "base/format.hpp"
#include "support/scratch.hpp"

namespace wavesmith::test {
namespace {

// An instruction reads v2, v4 and v6, or the SGPRs of those numbers, and writes v0 or s0. In the IR, A, B and C are the
// sources, of the three types. The result has the first type.
struct Pairing {
  const char *mcpu, *line, *types, *ir;
};

constexpr Pairing pairings[] = {
    {"gfx942", "v_perm_b32 v0, v2, v4, v6", "i32 i32 i32 sel", "call i32 @llvm.amdgcn.perm(A, B, C)"},
    {"gfx942", "v_alignbit_b32 v0, v2, v4, v6", "i32 i32 i32 i32", "call i32 @llvm.fshr.i32(A, B, C)"},
    {"gfx942", "v_bfe_u32 v0, v2, v4, v6", "i32 i32 count count", "call i32 @llvm.amdgcn.ubfe.i32(A, B, C)"},
    {"gfx942", "v_bfe_i32 v0, v2, v4, v6", "i32 i32 count count", "call i32 @llvm.amdgcn.sbfe.i32(A, B, C)"},
    {"gfx942", "v_bfrev_b32 v0, v2", "i32 i32", "call i32 @llvm.bitreverse.i32(A)"},
    {"gfx942", "v_bcnt_u32_b32 v0, v2, 0", "i32 i32", "call i32 @llvm.ctpop.i32(A)"},
    {"gfx942", "v_add_i32 v0, v2, v4 clamp", "i32 i32 i32", "call i32 @llvm.sadd.sat.i32(A, B)"},
    {"gfx942", "v_sub_u32 v0, v2, v4 clamp", "i32 i32 i32", "call i32 @llvm.usub.sat.i32(A, B)"},
    {"gfx942", "v_pk_sub_i16 v0, v2, v4 clamp", "v2i16 v2i16 v2i16", "call <2 x i16> @llvm.ssub.sat.v2i16(A, B)"},
    {"gfx942", "v_pk_max_i16 v0, v2, v4", "v2i16 v2i16 v2i16", "call <2 x i16> @llvm.smax.v2i16(A, B)"},
    {"gfx942", "s_brev_b64 s[0:1], s[2:3]", "i64 i64", "call i64 @llvm.bitreverse.i64(A)"},
    {"gfx942", "s_wqm_b64 s[0:1], s[2:3]", "i64 i64", "call i64 @llvm.amdgcn.s.wqm.i64(A)"},
    {"gfx942", "s_quadmask_b64 s[0:1], s[2:3]", "i64 i64", "call i64 @llvm.amdgcn.s.quadmask.i64(A)"},
    {"gfx942", "s_bitreplicate_b64_b32 s[0:1], s2", "i64 i32", "call i64 @llvm.amdgcn.s.bitreplicate(A)"},
    {"gfx942", "v_cubeid_f32 v0, v2, v4, v6", "float float float float", "call float @llvm.amdgcn.cubeid(A, B, C)"},
    {"gfx942", "v_cubesc_f32 v0, v2, v4, v6", "float float float float", "call float @llvm.amdgcn.cubesc(A, B, C)"},
    {"gfx942", "v_cubetc_f32 v0, v2, v4, v6", "float float float float", "call float @llvm.amdgcn.cubetc(A, B, C)"},
    {"gfx942", "v_cubema_f32 v0, v2, v4, v6", "float float float float", "call float @llvm.amdgcn.cubema(A, B, C)"},
    {"gfx942", "v_med3_f32 v0, v2, v4, v6", "float float float float", "call float @llvm.amdgcn.fmed3.f32(A, B, C)"},
    {"gfx942", "v_mul_legacy_f32 v0, v2, v4", "float float float", "call float @llvm.amdgcn.fmul.legacy(A, B)"},
    {"gfx942", "v_fract_f32 v0, v2", "float float", "call float @llvm.amdgcn.fract.f32(A)"},
    {"gfx942", "v_fract_f16 v0, v2", "half half", "call half @llvm.amdgcn.fract.f16(A)"},
    {"gfx942", "v_fract_f64 v[0:1], v[2:3]", "double double", "call double @llvm.amdgcn.fract.f64(A)"},
    {"gfx942", "v_frexp_mant_f16 v0, v2", "half half", "call half @llvm.amdgcn.frexp.mant.f16(A)"},
    {"gfx942", "v_frexp_mant_f64 v[0:1], v[2:3]", "double double", "call double @llvm.amdgcn.frexp.mant.f64(A)"},
    {"gfx942", "v_trig_preop_f64 v[0:1], v[2:3], v4", "double double count",
     "call double @llvm.amdgcn.trig.preop.f64(A, B)"},
    {"gfx942", "v_cvt_pkrtz_f16_f32 v0, v2, v4", "v2f16 float float", "call <2 x half> @llvm.amdgcn.cvt.pkrtz(A, B)"},
    {"gfx942", "v_cvt_f16_f32 v0, v2", "half float", "fptrunc A to half"},
    {"gfx942", "v_cvt_f32_f64 v0, v[2:3]", "float double", "fptrunc A to float"},
    {"gfx942", "v_cvt_f32_u32 v0, v2", "float i32", "uitofp A to float"},
    {"gfx942", "v_cvt_u32_f64 v0, v[2:3]", "i32 double", "call i32 @llvm.fptoui.sat.i32.f64(A)"},
    {"gfx942", "v_cvt_i16_f16 v0, v2", "i16 half", "call i16 @llvm.fptosi.sat.i16.f16(A)"},
    {"gfx942", "v_fma_f16 v0, v2, v4, v6", "half half half half", "call half @llvm.fma.f16(A, B, C)"},
    {"gfx942", "v_ldexp_f16 v0, v2, v4", "half half count", "call half @llvm.ldexp.f16.i32(A, B)"},
    {"gfx942", "v_ceil_f64 v[0:1], v[2:3]", "double double", "call double @llvm.ceil.f64(A)"},
    {"gfx1200", "v_minimum_f32 v0, v2, v4", "float float float", "call float @llvm.minimum.f32(A, B)"},
    {"gfx1200", "v_max_num_f64 v[0:1], v[2:3], v[4:5]", "double double double",
     "call double @llvm.maximumnum.f64(A, B)"},
};

constexpr unsigned cases = 32;

unsigned bits_of(const std::string& type) {
  return type == "i64" || type == "double" ? 64 : type == "i16" || type == "half" ? 16 : 32;
}

std::string ir_name(const std::string& type) {
  return type == "v2i16"                    ? "<2 x i16>"
         : type == "v2f16"                  ? "<2 x half>"
         : type == "sel" || type == "count" ? "i32"
                                            : type;
}

// Floats are finite, and mostly near 1.
std::uint64_t draw(const std::string& type, std::mt19937_64& random) {
  const unsigned bits = bits_of(type);
  const std::uint64_t mask = random();
  const std::uint64_t any = random() >> (64 - bits) & (random() % 4 == 0 ? random() & mask : ~0ULL);
  if (type == "count" || type == "sel") return any & (type == "sel" ? 0x0f0f0f0f : 15);
  if (type != "half" && type != "float" && type != "double") return any;
  const std::uint64_t one = bits == 16 ? 0x3c00 : bits == 32 ? 0x3f800000 : 0x3ff0000000000000;
  const std::uint64_t unit = one & (0 - one);
  const std::uint64_t sign = random() % 2 << (bits - 1);
  if (random() % 8 == 0) return sign | (random() % 2 == 0 ? 0 : any % unit);
  return sign | (random() % 3 == 0 ? any % (2 * one) : one - 8 * unit + any % (20 * unit));
}

TEST(Alu, AgreesWithLlvmsConstantFolding) {
  std::mt19937_64 random(4);
  std::string module = "target triple = \"amdgcn-amd-amdhsa\"\n";
  std::vector<std::pair<std::string, std::uint64_t>> ours;
  for (const auto& [mcpu, line, types, ir] : pairings) {
    std::istringstream words(types);
    const std::vector<std::string> names(std::istream_iterator<std::string>{words}, {});
    AluWave alu(mcpu);
    const auto step = alu.prepare(line);
    for (unsigned i = 0; i < cases; ++i) {
      std::string text = ir;
      for (unsigned source = 1; source < names.size(); ++source) {
        const std::uint64_t bits = draw(names[source], random);
        alu.set(2 * source, 0, bits);
        alu.wave.set_pair(2 * source, bits);
        text.replace(
            text.find(char('A' + source - 1)), 1,
            core::format("{0} bitcast (i{1} {2} to {0})", ir_name(names[source]), bits_of(names[source]), bits));
      }
      alu.run(step);
      const unsigned bits = bits_of(names[0]);
      module += core::format("define i{0} @f{1}() {{\n%r = {2}\n%b = bitcast {3} %r to i{0}\nret i{0} %b\n}}\n", bits,
                             ours.size(), text, ir_name(names[0]));
      ours.emplace_back(line + (": " + text), line[0] == 's' ? alu.wave.pair(0) : alu.get<std::uint64_t>(0, 0));
    }
  }
  const Scratch scratch;
  scratch.write("cases.ll", module);
  const Outcome folded = scratch.run("opt-22 -mcpu=gfx950 -passes=instcombine -S cases.ll | grep '^  ret '");
  ASSERT_EQ(folded.status, 0) << folded.err;
  std::istringstream answers(folded.out);
  for (const auto& [text, got] : ours) {
    std::string word, type, answer;
    ASSERT_TRUE(answers >> word >> type >> answer);
    ASSERT_NE(answer[0], '%') << "LLVM does not fold " << text;
    const unsigned spare = 64 - std::stoi(type.substr(1));
    EXPECT_EQ(got << spare >> spare, std::uint64_t(std::stoll(answer)) << spare >> spare) << text;
  }
}

}  // namespace
}  // namespace wavesmith::test
