// LLVM 24 beside LLVM 22. Unless a comment says otherwise, the bytes here are those that LLVM 24's assembler gives.
#include <gmock/gmock.h>

#include "base/format.hpp"
#include "support/face.hpp"
#include "support/scratch.hpp"
#include "wavesmith/instruction.hpp"

namespace wavesmith::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

enum Face : std::uint8_t { native, stand_in };

std::string hex(std::span<const std::uint8_t> bytes) {
  std::string text;
  for (const std::uint8_t byte : bytes) text += core::format("{:02x}", byte);
  return text;
}

// The code in hexadecimal, or else the first message.
std::string code_of(const std::string& source, const TargetOptions& target, Face face = native) {
  FaceOptions options{{.target = target, .output = Output::raw}, {.exact = face == stand_in}};
  const Assembly result = assemble_with(source, options);
  return result.ok ? hex(result.bytes) : "error: " + result.diagnostics.at(0).message;
}

std::string in_version(unsigned version, const char* mcpu, const std::string& source, Face face = native) {
  return code_of(source, {.mcpu = mcpu, .llvm_version = version}, face);
}

struct Line {
  const char* mcpu;
  const char* text;
  const char* bytes;
};

constexpr Line filled_lines[] = {
    {"gfx1100", "v_sqrt_f32_e64 v7, -v9", "0700b3d509010122"},
    {"gfx1100", "v_pk_mul_f16 v7, v8, v9", "074010cc0813021a"},
    {"gfx1100", "v_cmpx_lt_f32_e64_dpp v8, v9 row_shl:2 row_mask:0xf bank_mask:0xf", "7e0091d4fa120202080201ff"},
    {"gfx1030", "v_interp_p1_f32_e64 v7, v8, attr2.y", "070000d642100202"},
    {"gfx1250", "v_wmma_ld_scale_paired_b32 v7, v8", "000035cc07110202"},
};

TEST(Dialects, UnusedSourcesFollowTheVersionOnBothFaces) {
  for (const auto& [mcpu, text, bytes] : filled_lines) {
    EXPECT_EQ(in_version(24, mcpu, text), bytes) << text;
    EXPECT_EQ(in_version(24, mcpu, text, stand_in), bytes) << text;
    EXPECT_NE(in_version(22, mcpu, text), bytes) << text;
    EXPECT_EQ(in_version(22, mcpu, text), in_version(22, mcpu, text, stand_in)) << text;
  }
  // Beside DPP, and before gfx10, they stay 0.
  EXPECT_EQ(in_version(24, "gfx1100", "v_add_f32_e64_dpp v7, v8, v9 row_shl:2"), "070003d5fa120200080201ff");
  EXPECT_EQ(in_version(24, "gfx942", "v_mul_lo_u32 v7, v8, v9"), in_version(22, "gfx942", "v_mul_lo_u32 v7, v8, v9"));
}

TEST(Dialects, TheLibraryReadsEitherVersionsBytes) {
  for (const auto& [mcpu, text, bytes] : filled_lines) {
    const Target older(mcpu), newer = older.with({.llvm_version = 24});
    const Instruction made = Instruction::parse(newer, text), old = Instruction::parse(older, text);
    EXPECT_EQ(hex(made.bytes()), bytes);
    EXPECT_EQ(decode(made.bytes(), older).text(), text);
    EXPECT_EQ(decode(old.bytes(), newer).text(), text);
  }
  const Instruction built = Instruction::build(Target({.mcpu = "gfx1100", .llvm_version = 24}), "v_pk_mul_f16",
                                               {Register::named("v7"), Register::named("v8"), Register::named("v9")});
  EXPECT_EQ(hex(built.bytes()), filled_lines[1].bytes);
}

TEST(Dialects, NewTextIsForLlvm24AndTheNativeCommands) {
  constexpr Line lines[] = {
      {"gfx1030", "buffer_load_dword v7, off, s[4:7], 0 nolds", "000030e000070180"},
      {"gfx1030", "exp pos1, v1, v2, v3, v4 nodone novm", "df0000f801020304"},
      {"gfx1100", "s_wait_event { dont_wait_export_ready: 1 }", "01008bbf"},
      {"gfx1200", "s_wait_event { export_ready: 1 }", "02008bbf"},  // by AMD's guide
      {"gfx1100", "s_load_b128 [s104,s105,vcc_lo,vcc_hi], s[2:3], 0", "011a08f4000000f8"},
      {"gfx1250", "v_exp_bf16_e64 v7.l, v8.l mul:2", "0700fdd50801010a"},
      {"gfx1250", "v_ashr_pk_u8_i32 v7.h, v1, v2, v3", "074091d601050e04"},
      {"gfx1250", "s_prefetch_data s[4:5], 8, s9, 3 scope:SCOPE_SE", "c2c024f408000012"},
      {"gfx1250", "tensor_load_to_lds s[4:7], s[8:15], null, null", "010071d00000007c04087c7c"},
      {"gfx908", ".byte occupancy(10, 4, 256, 10, 800, 16, 0, 90, 0), min(5, -2, 3), instprefsize(129)", "08fe03"},
  };
  for (const auto& [mcpu, text, bytes] : lines) {
    EXPECT_EQ(in_version(24, mcpu, text, stand_in), bytes) << text;
    EXPECT_EQ(in_version(24, mcpu, text), bytes) << text;
    EXPECT_THAT(in_version(22, mcpu, text), Not(StartsWith("error"))) << text;
    EXPECT_THAT(in_version(22, mcpu, text, stand_in), StartsWith("error")) << text;
  }
  EXPECT_THAT(in_version(22, "gfx1030", lines[0].text, stand_in), HasSubstr("valid with --llvm-version 24"));
  EXPECT_THAT(in_version(24, "gfx942", "v_cubeid_f32 v0, v1, v2, v3", stand_in),
              HasSubstr("only with --llvm-version 22"));
  EXPECT_THAT(in_version(24, "gfx1030", "buffer_load_dword off, s[4:7], 0 lds nolds"), StartsWith("error"));
  EXPECT_THAT(in_version(24, "gfx1100", "s_load_b32 s0, [s104,s105,vcc_lo,vcc_hi], 0"), StartsWith("error"));
  EXPECT_THAT(in_version(24, "gfx1100", "s_buffer_load_b32 s0, [s104,s105,vcc_lo,vcc_hi], 0"), StartsWith("error"));
}

TEST(Dialects, ALoadThatRunsIntoVccWritesIt) {
  const Instruction load = Instruction::parse(Target("gfx1100"), "s_load_b128 [s104,s105,vcc_lo,vcc_hi], s[2:3], 0");
  EXPECT_THAT(load.writes(), testing::ElementsAre(Register::named("s[104:105]"), Register::named("vcc")));
}

TEST(Dialects, Llvm24WantsHalvesInMostInstructions) {
  const std::string whole = "v_add_f16 v0, v1, v2";
  EXPECT_THAT(in_version(24, "gfx1200", whole, stand_in), StartsWith("error"));
  EXPECT_EQ(in_version(24, "gfx1200", whole), in_version(22, "gfx1200", whole, stand_in));
  EXPECT_EQ(code_of(whole, {.mcpu = "gfx1200", .attributes = "-real-true16", .llvm_version = 24}, stand_in),
            in_version(22, "gfx1200", whole));
  EXPECT_EQ(in_version(24, "gfx1100", "v_mad_u16 v1, v2, v3, v4", stand_in), "010041d602071204");
}

TEST(Dialects, IllegalScaleFormatsAreRefused) {
  const std::string wmma = "v_wmma_scale_f32_16x16x128_f8f6f4 v[0:7], ";
  const std::string wide = wmma + "v[8:23], v[24:39], v[0:7], v50, v51 matrix_b_scale_fmt:MATRIX_SCALE_FMT_E5M3";
  const std::string narrow = wmma +
                             "v[8:15], v[24:31], v[0:7], v50, v51 matrix_a_fmt:MATRIX_FMT_FP4 "
                             "matrix_b_fmt:MATRIX_FMT_FP4 matrix_a_scale_fmt:MATRIX_SCALE_FMT_E4M3";
  EXPECT_THAT(in_version(22, "gfx1250", wide), HasSubstr("takes only scales of MATRIX_SCALE_FMT_E8"));
  EXPECT_THAT(in_version(24, "gfx1250", narrow, stand_in), HasSubstr("the same format"));
  EXPECT_THAT(in_version(22, "gfx1250", narrow + " matrix_b_scale_fmt:MATRIX_SCALE_FMT_E4M3"),
              Not(StartsWith("error")));
  const std::string accepted = in_version(22, "gfx1250", wide, stand_in);
  EXPECT_THAT(accepted, Not(StartsWith("error")));
  EXPECT_EQ(in_version(22, "gfx1250", "// llvm-mc -mcpu=gfx1250\n// wavesmith as\n" + wide), accepted);
}

TEST(Dialects, TheTargetChoosesTheVersion) {
  const auto& [mcpu, text, filled] = filled_lines[0];
  const auto named = [&](std::string_view name) {
    return core::format(".amdgcn_target \"{}\"\n{}", name, filled_lines[0].text);
  };
  const std::string plain = in_version(22, mcpu, text);
  EXPECT_EQ(code_of(named("amdgcn-amd-amdhsa--gfx1100"), {}), plain);
  for (const char* name : {"amdgcn-amd-amdhsa-unknown-gfx1100", "amdgpu11.00-amd-amdhsa-unknown-",
                           "amdgpu11-amd-amdhsa-unknown-gfx1100", "amdgpu-amd-amdhsa--gfx1100"}) {
    EXPECT_EQ(code_of(named(name), {}), filled) << name;
    EXPECT_EQ(code_of(named(name), {.mcpu = mcpu}, stand_in), filled) << name;
    EXPECT_EQ(code_of(named(name), {.llvm_version = 22}), plain) << name;
    EXPECT_THAT(in_version(22, mcpu, named(name), stand_in), HasSubstr("the source is for")) << name;
  }
  EXPECT_EQ(code_of(text, {.triple = "amdgpu11.00-amd-amdhsa"}), filled);
  EXPECT_EQ(code_of(text, {.mcpu = "gfx1170"}), filled);
  EXPECT_THAT(code_of(named("amdgpu11.00-amd-amdhsa-unknown-gfx1101"), {}), HasSubstr("is not for gfx1101"));
  EXPECT_THAT(code_of(named("amdgpu99.00-amd-amdhsa-unknown-"), {}), HasSubstr("no processor has the subarch"));
}

TEST(Dialects, ATargetKeepsItsVersion) {
  const std::pair<const char*, const char*> implied[] = {{"amdgpu9.0a", "gfx90a"},
                                                         {"amdgpu9.4", "gfx9-4-generic"},
                                                         {"amdgpu12", "gfx12-generic"},
                                                         {"amdgpu12.50s", "gfx1250-strict"}};
  for (const auto& [triple, processor] : implied) {
    const Target target({.triple = triple});
    EXPECT_EQ(target.processor(), processor);
    EXPECT_EQ(target.llvm_version(), 24);
    EXPECT_EQ(Target(target.options()), target);
  }
  EXPECT_EQ(Target("gfx1250").with({.llvm_version = 24}).with({.llvm_version = 22}), Target("gfx1250"));
  EXPECT_THROW(Target({.mcpu = "gfx942", .llvm_version = 23}), Error);
  EXPECT_THROW(Target({.mcpu = "gfx90a", .triple = "amdgpu9"}), Error);
}

// The cache starts after a thousand lines.
TEST(Dialects, RememberedLinesDoNotOutliveTheirDialect) {
  const auto& [mcpu, text, filled] = filled_lines[0];
  const std::string lines = core::format(".rept 1500\n{}\n.endr\n", text);
  const std::string code =
      code_of(lines + ".amdgcn_target \"amdgcn-amd-amdhsa-unknown-gfx1100\"\n" + lines, {.mcpu = mcpu});
  ASSERT_EQ(code.size(), 3000 * 16);
  EXPECT_EQ(code.substr(1499 * 16, 32), in_version(22, mcpu, text) + filled);
}

class DialectCommands : public testing::Test, protected Scratch {
 protected:
  std::string section(const std::string& name) {
    return run("llvm-objcopy-22 --dump-section " + name + "=part k.o copy.o && od -An -v -tx1 part | tr -d ' \\n'").out;
  }
  std::string header_flags() { return run("od -An -tx4 -j48 -N4 k.o").out; }
};

TEST_F(DialectCommands, EveryCommandTakesTheVersion) {
  write("k.s", filled_lines[0].text);
  ASSERT_EQ(status_of("for name in llvm-mc-24 clang-24; do ln -s \"$(command -v wavesmith)\" $name; done"), 0);
  for (const std::string command : {"wavesmith as -c --mcpu gfx1100 --llvm-version 24",
                                    "wavesmith mc -filetype=obj -mcpu=gfx1100 --llvm-version 24",
                                    "wavesmith cc -c -mcpu=gfx1100 -Wa,--llvm-version=24",
                                    "./llvm-mc-24 -filetype=obj -mcpu=gfx1100", "./clang-24 -c -mcpu=gfx1100"}) {
    ASSERT_EQ(status_of("rm -f k.o; " + command + " k.s -o k.o"), 0) << command;
    EXPECT_EQ(section(".text"), filled_lines[0].bytes) << command;
  }
  EXPECT_THAT(run("wavesmith objdump -d --llvm-version 24 k.o").out,
              HasSubstr("\t.amdgcn_target \"amdgcn-amd-amdhsa-unknown-gfx1100\"\n"));
  EXPECT_THAT(run("wavesmith objdump -d k.o").out, Not(HasSubstr(".amdgcn_target")));
  EXPECT_EQ(run("wavesmith as --llvm-version 23 k.s").status, 2);
}

TEST_F(DialectCommands, ASourceStatesItsVersionOnceAndDiffIgnoresIt) {
  for (const std::string mcpu : {"gfx1030", "gfx1250"}) {
    write("k.s", ".globl f\n.type f,@function\nf: v_sqrt_f32_e64 v7, -v9\nv_mul_lo_u32 v1, v2, v3\ns_endpgm\n");
    for (const std::string version : {"22", "24"}) {
      const Outcome outcome = run(
          core::format("wavesmith as -c --mcpu {0} --llvm-version {1} k.s -o {1}.o && wavesmith dis --source {1}.o | "
                       "tee again.s && wavesmith as -c again.s && cmp {1}.o again.o && wavesmith dis {1}.o",
                       mcpu, version));
      EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
      EXPECT_THAT(outcome.out, Not(testing::ContainsRegex("spare_bits|wavesmith_elf_header|\\.long")));
      EXPECT_EQ(outcome.out.find("-unknown-") != std::string::npos, version == "24");
    }
    EXPECT_EQ(status_of("cmp -s 22.o 24.o"), 1);
    EXPECT_EQ(run("wavesmith diff 22.o 24.o").status, 0);
    EXPECT_THAT(run("wavesmith dis --source --llvm-version 22 24.o").out, HasSubstr("spare_bits"));
    EXPECT_EQ(status_of("echo s_endpgm | wavesmith as - --mcpu " + mcpu + " 24.o -o both.hsaco"), 0);
  }
}

TEST_F(DialectCommands, TheTargetDirectiveSetsTheHeader) {
  const std::string mc = "wavesmith mc --llvm-version 24 -triple=amdgcn-amd-amdhsa -filetype=obj k.s -o k.o ";
  write("k.s", ".amdgcn_target \"amdgcn-amd-amdhsa--gfx90a:xnack-\"\n");
  EXPECT_THAT(run(mc + "-mcpu=gfx90a -mattr=+xnack").err, HasSubstr("warning: the options have the other xnack"));
  EXPECT_EQ(header_flags(), " 0000063f\n");
  write("k.s", "");
  ASSERT_EQ(status_of(mc + "-mcpu=gfx1250"), 0);
  EXPECT_EQ(header_flags(), " 00000449\n");
  write("k.s", ".amdgcn_target \"amdgcn-amd-amdhsa--gfx1250:xnack+\"\n");
  EXPECT_THAT(run(mc + "-mcpu=gfx1250").err, HasSubstr("gfx1250 has no xnack setting in LLVM 24"));
  write("k.s",
        "k:\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 20\n"
        ".amdhsa_user_sgpr_count 17\n.end_amdhsa_kernel\n");
  EXPECT_THAT(run(mc + "-mcpu=gfx1200").err, HasSubstr("at most 16 user SGPRs"));
  EXPECT_EQ(status_of(mc + "-mcpu=gfx1250"), 0);
}

TEST_F(DialectCommands, SavedRegistersBecomeExpressions) {
  write("k.s",
        ".cfi_startproc\n.cfi_llvm_vector_register_mask v41, a1, 32, exec, 64\n.cfi_llvm_vector_registers 40, 2570, 3, "
        "32\n"
        ".cfi_llvm_register_pair 16, 1, 12, 63, 32\n.cfi_llvm_vector_offset 2570, 32, 1, 32, 384\n.cfi_endproc\n");
  ASSERT_EQ(status_of("wavesmith as -c --mcpu gfx908 k.s"), 0);
  EXPECT_THAT(section(".eh_frame"), HasSubstr("10a9140f90a914908118e907119408e90c2040"
                                              "102806908a14e9050c"
                                              "101008519d0c00903f9304"
                                              "108a1411908a1416e9058003e907019404e90c2020"));
  EXPECT_THAT(run("wavesmith mc -mcpu=gfx908 k.s").err, HasSubstr("pass --llvm-version 24"));
  write("k.s", ".cfi_startproc\n.cfi_llvm_vector_offset 2570, 32, 1, 32, -4\n.cfi_endproc\n");
  EXPECT_THAT(run("wavesmith as -c --mcpu gfx908 k.s").err, HasSubstr("the offset must be from 0 to"));
}

TEST_F(DialectCommands, InfoBlocksAreJoinedAndOrdered) {
  write("k.s",
        ".globl f, g, u\n.amdgpu_info f\n.amdgpu_typeid \"v\"\n.amdgpu_call g\n.amdgpu_indirect_call "
        "\"iv\"\n.amdgpu_use u\n"
        ".end_amdgpu_info\n.amdgpu_info g\n.amdgpu_num_vgpr 9\n.end_amdgpu_info\n"
        ".amdgpu_info f\n.amdgpu_indirect_call \"v\"\n.end_amdgpu_info\n.amdgpu_info e\n.end_amdgpu_info\n");
  ASSERT_EQ(status_of("wavesmith as -c --mcpu gfx908 k.s"), 0);
  const std::string address(16, '0');
  EXPECT_EQ(section(".amdgpu.info"), "0108" + address + "020400000000030400000000040409000000060400000000" + "0108" +
                                         address + "0708" + address + "0808" + address +
                                         "0904010000000904040000000a0404000000");
  EXPECT_EQ(section(".amdgpu.strtab"), "006976007600");
  EXPECT_EQ(run("llvm-readelf-22 -r k.o | awk '/ABS64/ { printf $5 }'").out, "gfug");
  write("k.s", ".amdgpu_info f\n.amdgpu_num_vgprs 1\n.end_amdgpu_info\n");
  EXPECT_THAT(run("wavesmith as -c --mcpu gfx908 k.s").err, HasSubstr("did you mean '.amdgpu_num_vgpr'?"));
}

// Each side becomes a list of names and cells.
TEST_F(DialectCommands, TheManualHasEveryQuirkAsTheTableHasIt) {
  const std::string table =
      run(R"(awk '/^[a-z]/ { rows = /quirks$/ } { sub(/#.*/, "") } rows && /^ +[a-z]/ { $1 = $1; print }' )"
          "$PROJECT/isa/dialects.isa")
          .out;
  const std::string manual =
      run(R"(sed -n '/^## All quirks/,$p' $PROJECT/docs/dialects.md | awk -F ' *[|] *' '/^[|] `/ { print $2, $3, $4, $5 }' |)"
          "tr -d '`'")
          .out;
  EXPECT_THAT(table, HasSubstr("\nspare_bits no no yes\n"));
  EXPECT_EQ(manual, table);
}

}  // namespace
}  // namespace wavesmith::test
