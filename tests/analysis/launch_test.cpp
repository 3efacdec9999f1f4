// What can't be launched: `as` refuses it, `check` reports it, and a recovered source excuses it.
#include <gmock/gmock.h>

#include <random>

#include "analysis/sweep.hpp"
#include "api/cpp/assemble.hpp"
#include "base/format.hpp"
#include "support/scratch.hpp"
#include "wavesmith/check.hpp"
#include "wavesmith/disassemble.hpp"

namespace wavesmith {
namespace {

using core::format;
using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using File = std::vector<std::uint8_t>;

std::string replaced(std::string text, std::string_view old, std::string_view by) {
  return text.replace(text.find(old), old.size(), by);
}

std::string function(std::string_view name, std::string_view code) {
  return format(".text\n.type {0},@function\n{0}:\n{1}\ns_setpc_b64 s[4:5]\n", name, code);
}

std::string call(std::string_view name) {
  return format(
      "s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, {0}@rel32@lo+4\ns_addc_u32 s1, s1, {0}@rel32@hi+12\n"
      "s_swappc_b64 s[4:5], s[0:1]",
      name);
}

std::string kernel(std::string_view code, std::string_view fields = "", unsigned vgprs = 8,
                   std::string_view name = "k") {
  return format(
      ".text\n.globl {0}\n.type {0},@function\n.p2align 8\n{0}:\n{1}\ns_endpgm\n.rodata\n.p2align 6\n"
      ".amdhsa_kernel {0}\n.amdhsa_next_free_vgpr {3}\n.amdhsa_next_free_sgpr 2\n{2}\n.end_amdhsa_kernel\n",
      name, code, fields, vgprs);
}

std::string metadata(std::string_view symbol, std::string_view more = "", unsigned lds = 0) {
  return format(
      ".amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels:\n- {{.name: k, .symbol: {}, .kernarg_segment_size: 0, "
      ".kernarg_segment_align: 8, .group_segment_fixed_size: {}, .private_segment_fixed_size: 0, .wavefront_size: 64, "
      ".sgpr_count: 8, .vgpr_count: 8, .max_flat_workgroup_size: 1024{}}}\n.end_amdgpu_metadata\n",
      symbol, lds, more);
}

Assembly build(const std::string& source, const std::string& mcpu = "") {
  return assemble(source, {.target = {.mcpu = mcpu}});
}

// As llvm-mc and lld would, with no questions asked.
File build_anyway(const std::string& source, const std::string& mcpu, Output output = Output::code_object) {
  const Assembly built = assemble(source, {.target = {.mcpu = mcpu}, .output = output}, {.exact = true});
  EXPECT_TRUE(built.ok);
  return built.bytes;
}

std::string_view text_of(const File& file) { return {reinterpret_cast<const char*>(file.data()), file.size()}; }

Assembly link_object(const File& object) {
  const AssemblyInput input{"k.o", text_of(object)};
  return assemble({&input, 1});
}

std::string recovered(const File& file) {
  std::string text;
  disassemble(Binary::view(file), {.source = true}, {.write = [&](std::string_view piece) { text += piece; }});
  return text;
}

std::vector<std::string> broken_rules(std::string_view contents, const std::string& mcpu = "") {
  std::vector<std::string> rules;
  for (const Finding& finding : check({"k", contents}, {{.target = {.mcpu = mcpu}}}).findings) {
    if (finding.diagnostic.severity == Severity::error) rules.push_back(finding.rule);
  }
  return rules;
}

struct Fault {
  std::string mcpu, source, rule, words, line;
};

std::vector<Fault> faults() {
  const std::string plain = kernel("");
  const std::string table = ".data\n.globl table\ntable: .long 1, 2, 3\n";
  return {
      {"gfx900", replaced(plain, ".p2align 8\n", ".p2align 8\ns_nop 0\n"), "alignment", ".p2align 8", "s_endpgm"},
      {"gfx900", replaced(plain, ".p2align 6\n", ".p2align 6\n.long 0\n"), "alignment", ".p2align 6",
       ".amdhsa_kernel k"},
      {"gfx900", replaced(plain, ".globl k", ""), "export", ".globl k", ".amdhsa_kernel k"},
      {"gfx900", replaced(plain, ".globl k", "") + ".globl k\n", "export", "before its descriptor", ".amdhsa_kernel k"},
      {"gfx900", ".hidden k\n" + plain, "export", "hidden", ".amdhsa_kernel k"},
      {"gfx9-generic", ".amdhsa_code_object_version 5\n" + plain, "target", "v6", ""},
      {"gfx900", kernel("", ".amdhsa_group_segment_fixed_size 65537"), "lds-size", "at most 65536", ".amdhsa_kernel k"},
      {"gfx900", plain + metadata("k.kd", "", 65540), "lds-size", "metadata", ".amdgpu_metadata"},
      {"gfx900", plain + metadata("other.kd"), "metadata", "no such descriptor", ".amdgpu_metadata"},
      {"gfx900", plain + metadata("k"), "metadata", "'k.kd'", ".amdgpu_metadata"},
      {"gfx900", kernel("", "", 65) + metadata("k.kd", ", .reqd_workgroup_size: [32, 32, 1]"), "workgroup-size",
       "at most 768", ".amdgpu_metadata"},
      {"gfx900", plain + table + ".quad table+8\n", "symbol-type", ".type table,@object", ".quad table+8"},
      {"gfx900", kernel("s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, table@gotpcrel32@lo+4") + table, "symbol-type",
       "'table'", "s_add_u32"},
      {"gfx900", kernel("v_mov_b32 v8, 0"), "register-count", "at least 9", "v_mov_b32 v8"},
      {"gfx900", kernel(".long 0x7e100280"), "register-count", "v8 is used", ".long"},
      {"gfx900", kernel("s_mov_b32 s16, 0"), "register-count", "only 16 SGPRs", "s_mov_b32 s16"},
      {"gfx900", kernel("s_mov_b64 vcc, s[14:15]"), "register-count", "14 SGPRs besides VCC", "s_mov_b64"},
      {"gfx908", kernel("v_accvgpr_write_b32 a8, 0"), "register-count", "8 AGPRs", "v_accvgpr"},
      {"gfx942", kernel("v_accvgpr_write_b32 a4, 0", ".amdhsa_accum_offset 4"), "register-count", "at least 9",
       "v_accvgpr"},
      {"gfx1030", kernel("v_mov_b32 v16, 0"), "register-count", "only 16 VGPRs", "v_mov_b32"},
      {"gfx1100", kernel("v_mov_b32 v24, 0"), "register-count", "only 24 VGPRs", "v_mov_b32"},
      {"gfx1250", kernel("s_set_vgpr_msb 0x40\nv_mov_b32 v0, 0", "", 256), "register-count", "v256 is used",
       "v_mov_b32"},
      {"gfx900", function("g", "v_mov_b32 v9, 0") + function("f", call("g")) + kernel(call("f")), "register-count",
       "used in 'g'", "v_mov_b32 v9"},
      {"gfx900", kernel("s_branch far") + function("f", "far: v_mov_b32 v9, 0\ns_endpgm"), "register-count", "v9",
       "v_mov_b32 v9"},
  };
}

TEST(Launch, FaultsAreRefusedAtTheirLines) {
  for (const Fault& fault : faults()) {
    SCOPED_TRACE(fault.source);
    const Assembly built = build(fault.source, fault.mcpu);
    EXPECT_FALSE(built.ok);
    EXPECT_THAT(built.bytes, IsEmpty());
    ASSERT_EQ(built.diagnostics.size(), 1U);
    EXPECT_THAT(built.diagnostics[0].message, HasSubstr(fault.words));
    EXPECT_THAT(built.diagnostics[0].message, testing::EndsWith("[" + fault.rule + "]"));
    EXPECT_THAT(built.diagnostics[0].location.text, HasSubstr(fault.line));
    EXPECT_FALSE(link_object(build_anyway(fault.source, fault.mcpu, Output::object)).ok);
  }
}

TEST(Launch, FaultsAreFindingsInSourcesAndBinaries) {
  for (const Fault& fault : faults()) {
    SCOPED_TRACE(fault.source);
    EXPECT_THAT(broken_rules(fault.source, fault.mcpu), Contains(fault.rule));
    EXPECT_THAT(broken_rules(text_of(build_anyway(fault.source, fault.mcpu))), Contains(fault.rule));
  }
}

TEST(Launch, ARecoveredSourceBuildsWhatItsBinaryHad) {
  for (const Fault& fault : faults()) {
    const std::string source = recovered(build_anyway(fault.source, fault.mcpu));
    SCOPED_TRACE(source);
    const Assembly again = build(source);
    EXPECT_TRUE(again.ok);
    EXPECT_EQ(again.diagnostics.size(), 0U);
    EXPECT_FALSE(build(replaced(source, ".Lwavesmith.allow", ".Lother")).ok);
  }
  EXPECT_THAT(recovered(build(kernel(""), "gfx900").bytes), Not(HasSubstr("allow")));
}

TEST(Launch, AnExcuseCoversNoNewFault) {
  const std::string source =
      recovered(build_anyway(kernel("v_mov_b32 v9, 1") + kernel("v_mov_b32 v1, 2", "", 8, "other"), "gfx900"));
  EXPECT_TRUE(build(replaced(source, "v9, 1", "v8, 1")).ok);
  EXPECT_FALSE(build(replaced(source, "v9, 1", "v10, 1")).ok);
  EXPECT_FALSE(build(replaced(source, "v1, 2", "v8, 2")).ok);
  EXPECT_FALSE(build(replaced(source, "v9, 1", "v9, s40")).ok);
}

TEST(Launch, TheFirstFormatOfRecoveredSourcesGetsWarnings) {
  const std::string source = kernel("v_mov_b32 v9, 1");
  const Assembly built =
      build("// llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj\n// wavesmith as\n" + source, "gfx900");
  EXPECT_EQ(built.bytes, build_anyway(source, "gfx900"));
  ASSERT_EQ(built.diagnostics.size(), 1U);
  EXPECT_EQ(built.diagnostics[0].severity, Severity::warning);
}

TEST(Launch, WhatRunsIsBuilt) {
  const std::pair<std::string, std::string> sources[] = {
      {"gfx900", kernel("v_mov_b32 v7, s15", "", 5)},
      {"gfx900", kernel("s_endpgm\nv_mov_b32 v99, 0")},
      {"gfx900", kernel("") + kernel(call("f"), "", 64, "large") + function("f", "v_mov_b32 v63, 0")},
      {"gfx900", kernel("", ".amdhsa_group_segment_fixed_size 65536")},
      {"gfx900", kernel("", "", 64) + metadata("k.kd", ", .reqd_workgroup_size: [32, 32, 1]")},
      {"gfx900", replaced(kernel(""), ".globl", ".weak")},
      {"gfx900", kernel("") + ".data\n.globl outside, near\n.protected near\nnear: .quad outside, near\n"},
      {"gfx900", kernel("") + ".section .note,\"a\",@note\n.long 99\n"},
      {"gfx90a", kernel("v_mov_b32 v7, 0", ".amdhsa_accum_offset 4")},
      {"gfx950", kernel("", ".amdhsa_accum_offset 4\n.amdhsa_group_segment_fixed_size 163840")},
      {"gfx1030", kernel("v_mov_b32 v15, s105")},
      {"gfx1030", kernel("v_mov_b32 v23, 0", ".amdhsa_wavefront_size32 0\n.amdhsa_shared_vgpr_count 2")},
      {"gfx1100", kernel("v_mov_b32 v23, 0")},
      {"gfx1200", kernel("s_alloc_vgpr 128\nv_mov_b32 v99, 0")},
      {"gfx9-generic", ".amdhsa_code_object_version 6\n" + kernel("")},
  };
  for (const auto& [mcpu, source] : sources) {
    const Assembly built = build(source, mcpu);
    EXPECT_TRUE(built.ok) << source;
    for (const Diagnostic& diagnostic : built.diagnostics) ADD_FAILURE() << render(diagnostic);
  }
}

TEST(Launch, SomeFaultsArePlainOnlyOnceLinked) {
  const auto refusal = [](const Assembly& built) { return built.ok ? "" : built.diagnostics.at(0).message; };
  EXPECT_THAT(refusal(assemble(kernel(""), {.target = {.mcpu = "gfx900"}, .linker = {.strip_all = true}})),
              HasSubstr("stripped"));
  EXPECT_THAT(refusal(build(".data\n.globl x\n.type x,@object\n.quad x\n", "gfx900")),
              HasSubstr("undefined but has a type"));
  EXPECT_THAT(refusal(build(replaced(kernel(""), "s_endpgm", ""), "gfx900")), HasSubstr("points to no code"));
  EXPECT_THAT(refusal(build(kernel("", "", 264), "gfx1030")), HasSubstr("at most 256"));
  EXPECT_THAT(refusal(build(".data\n.globl x.kd\n.type x.kd,@object\nx.kd: .long 0\n", "gfx900")), HasSubstr("x.kd"));

  const std::string caller = kernel(call("f"));
  const std::string callee = ".globl f\n.hidden f\n" + function("f", "v_mov_b32 v9, 0");
  const AssemblyInput inputs[] = {{"caller.s", caller}, {"callee.s", callee}};
  const Assembly built = assemble(inputs, {.target = {.mcpu = "gfx900"}});
  ASSERT_THAT(refusal(built), HasSubstr("used in 'f'"));
  EXPECT_EQ(built.diagnostics[0].location.file, "callee.s");
  EXPECT_EQ(built.diagnostics[0].location.line, 6U);
}

// An object has no bound from the assembler, so linking it reads all the code. The sources are long enough for the
// cache of lines.
TEST(Launch, TheBoundOnRegistersHidesNoFault) {
  std::mt19937 random(7);
  unsigned refused = 0;
  constexpr unsigned rounds = 40;
  for (unsigned round = 0; round < rounds; ++round) {
    const auto code = [&](unsigned callees) {
      std::string text = format("s_nop 0\nv_accvgpr_write_b32 a{}, v0\nv_mov_b32 v{}, s{}\n", random() % 9,
                                random() % 9, random() % 17);
      return callees != 0 && random() % 2 == 0 ? text + call(format("f{}", random() % callees)) : text;
    };
    std::string source = function(
        "warm",
        ".rept 400\ns_nop 0\nv_accvgpr_write_b32 a8, v0\nv_mov_b32 v8, s16\n.endr\n.irp "
        "n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16\n.irp m,0,1,2,3,4,5,6,7,8\nv_mov_b32 v\\m, s\\n\n.endr\n.endr");
    for (unsigned i = 0; i < 3; ++i) source += function(format("f{}", i), code(i));
    source += kernel(code(3)) + kernel(code(3), "", 12, "other");
    const bool ok = build(source, "gfx908").ok;
    EXPECT_EQ(ok, link_object(build_anyway(source, "gfx908", Output::object)).ok) << source;
    refused += ok ? 0 : 1;
  }
  EXPECT_GT(refused, 5U);
  EXPECT_LT(refused, rounds - 5);
}

// Instructions of each length, some of which differ only in their last word, in a table small enough to collide.
TEST(Launch, TheSweepFindsWhatFollowingTheCodeDoes) {
  std::mt19937 random(3);
  core::RegisterSweep sweep(256);
  for (unsigned round = 0; round < 50; ++round) {
    const File file =
        build_anyway(kernel(format("v_mov_b32 v{}, 0\nv_fma_f32 v0, v{}, s{}, v1\nglobal_load_b128 v[0:3], v{}, s[0:1]",
                                   random() % 9, random() % 9, random() % 9, random() % 12)),
                     "gfx1200");
    const core::ElfFile elf(file);
    const core::Program program = core::read_program(elf, elf.target());
    const core::Extents followed = extents_of(core::CfgBuilder(program).build(program.functions.at(0)));
    const core::Extents swept =
        sweep.extents_of(elf.find_section(".text")->data, elf.target()).value_or(core::Extents{});
    EXPECT_EQ(swept.vgprs.used, followed.vgprs.used);
    EXPECT_EQ(swept.sgprs.used, followed.sgprs.used);
  }
}

TEST(Launch, CompactRelocationsAreReadByEveryCommand) {
  const test::Scratch folder;
  folder.write("k.s", kernel(call("f")) + function("f", "") + ".data\n.quad k+4\n.zero 1000\n.quad f-800, k\n");
  const test::Outcome outcome = folder.run(R"(set -e
    mc='llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj k.s'
    mkdir plain compact; $mc -o plain/k.o; $mc --crel -o compact/k.o
    for kind in plain compact; do (cd $kind
      wavesmith as k.o -o k.co; wavesmith dis k.o >listing; wavesmith dis --source k.o >source; wavesmith objdump -dr k.o >dump; rm k.o)
    done
    diff -r plain compact; $mc --crel -o k.o
    wavesmith objdump -r k.o >ours; llvm-objdump-22 -r k.o | diff - ours)");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

TEST(Launch, PackedRelocationsAreRefusedByName) {
  const test::Scratch folder;
  folder.write("k.s", kernel("") + ".data\n.p2align 3\n.quad k\n");
  ASSERT_EQ(folder.run("wavesmith as -c --mcpu gfx900 k.s -o k.o").status, 0);
  for (const auto& [packing, type] : {std::pair{"relr", "SHT_RELR"}, {"android", "SHT_ANDROID_RELA"}}) {
    ASSERT_EQ(
        folder
            .run(format(
                "ld.lld-22 -shared --pack-dyn-relocs={} k.o -o k.co && llvm-objcopy-22 --strip-sections k.co bare.co",
                packing))
            .status,
        0);
    for (const char* file : {"k.co", "bare.co"}) {
      EXPECT_THAT(folder.run(format("wavesmith dis --source {}", file)).err, HasSubstr(type));
      const test::Outcome checked = folder.run(format("wavesmith check {}", file));
      EXPECT_THAT(checked.out + checked.err, HasSubstr("[relocation]"));
    }
  }
  for (const auto& [number, words] :
       {std::pair{"0x60000002", "SHT_ANDROID_RELA"}, {"0x60000077", "unknown type 0x60000077"}}) {
    const test::Outcome outcome = folder.run(
        format("llvm-objcopy-22 --set-section-type .rela.data={} k.o odd.o && wavesmith as odd.o -o odd.co", number));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr(words));
  }
}

}  // namespace
}  // namespace wavesmith
