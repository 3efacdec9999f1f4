// `check` on small sources. A line that should get a finding says so in a comment: `; error RULE: FIX`.
#include "wavesmith/check.hpp"

#include <gmock/gmock.h>

#include <fstream>
#include <random>
#include <sstream>

#include "analysis/counters.hpp"
#include "base/format.hpp"
#include "codec/decode.hpp"
#include "support/lines.hpp"

namespace wavesmith {
namespace {

using core::format;
using test::lines_of;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::string joined(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  return text;
}

std::string file_text(const std::string& path) { return (std::ostringstream() << std::ifstream(path).rdbuf()).str(); }

CheckReport check_text(const std::string& source, const std::string& mcpu = "", bool pedantic = false) {
  CheckReport report = check({"test.s", source}, {.input = {.target = {.mcpu = mcpu}}, .pedantic = pedantic});
  for (const Diagnostic& diagnostic : report.diagnostics) ADD_FAILURE() << render(diagnostic);
  return report;
}

// The findings are those in the comments, and inserting their fixes leaves none.
void expect_findings(const std::string& mcpu, const std::string& source) {
  SCOPED_TRACE(mcpu + "\n" + source);
  std::vector<std::string> lines = lines_of(source);
  std::vector<std::string> expected;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    for (const char* marker : {"; error ", "; warning ", "; pedantic "}) {
      if (const std::size_t at = lines[i].find(marker); at != std::string::npos)
        expected.push_back(format("{} {}", i + 1, lines[i].substr(at + 2)));
    }
  }
  std::vector<std::string> found;
  bool fixable = true;
  for (const Finding& finding : check_text(source, mcpu, true).findings) {
    std::string fix = finding.fix;
    std::ranges::replace(fix, '\n', ',');
    found.push_back(format("{} {}{} {}{}{}", finding.place.line, finding.pedantic ? "pedantic " : "",
                           finding.diagnostic.severity == Severity::error ? "error" : "warning", finding.rule,
                           fix.empty() ? "" : ": ", fix));
    fixable = fixable && !fix.empty();
    if (fixable) lines.at(finding.fix_place.line - 1).insert(0, finding.fix + '\n');
  }
  EXPECT_EQ(found, expected);
  if (!fixable) return;
  EXPECT_EQ(check_text(joined(lines), mcpu, true).findings.size(), 0U);
}

// Each case of a file starts with `; on PROCESSOR...`.
void run_cases(const std::string& path) {
  const std::string text = file_text(path);
  constexpr std::string_view marker = "\n; on ";
  unsigned cases = 0;
  for (std::size_t at = text.find(marker); at != std::string::npos; ++cases) {
    const std::size_t start = at + marker.size();
    const std::size_t body = text.find('\n', start);
    at = text.find(marker, body);
    std::istringstream processors(text.substr(start, body - start));
    for (std::string mcpu; processors >> mcpu && !mcpu.starts_with('(');)
      expect_findings(mcpu, text.substr(body + 1, at - body - 1));
  }
  EXPECT_GT(cases, 5U);
}

TEST(Check, Waits) { run_cases("tests/analysis/waits.s"); }
TEST(Check, WaitStates) { run_cases("tests/analysis/hazards.s"); }
TEST(Check, ControlFlow) { run_cases("tests/analysis/flow.s"); }
TEST(Check, Declarations) { run_cases("tests/analysis/declarations.s"); }

constexpr const char* macro_source = R"(.macro fetch to
  global_load_dword \to, v[0:1], off
.endm
.macro use from
  v_mov_b32 v9, \from
.endm
  fetch v2
  use v2
  s_endpgm
)";

TEST(Check, NamesBothInstructionsThroughMacros) {
  const CheckReport report = check_text(macro_source, "gfx906");
  ASSERT_EQ(report.findings.size(), 1U);
  const Finding& finding = report.findings[0];
  EXPECT_FALSE(report.ok);
  EXPECT_EQ(finding.place.line, 5U);
  EXPECT_EQ(finding.cause.value_or(CodePlace{}).line, 2U);
  EXPECT_THAT(finding.diagnostic.message, HasSubstr("global_load_dword at line 2, from line 7"));
  std::vector<unsigned> lines;
  lines.reserve(finding.diagnostic.notes.size());
  for (const Note& note : finding.diagnostic.notes) lines.push_back(note.location.line);
  EXPECT_THAT(lines, ElementsAre(8, 2, 7));
}

TEST(Check, NamesAddressesInABinary) {
  const Assembly built = assemble(macro_source, {.target = {.mcpu = "gfx906"}, .output = Output::object});
  const CheckReport report = check(Binary::from_bytes(built.bytes).object(0));
  ASSERT_EQ(report.findings.size(), 1U);
  EXPECT_EQ(report.findings[0].place.address, 8U);
  EXPECT_EQ(report.findings[0].cause.value_or(CodePlace{}).address, 0U);
  EXPECT_EQ(check({"bytes", std::string(built.bytes.begin(), built.bytes.end())}).errors, 1U);
}

TEST(Check, CommentsAndOptionsSilenceRules) {
  const auto with = [](const std::string& line, const std::string& comment) {
    std::string source = macro_source;
    return check_text(source.insert(source.find(line) + line.size(), comment), "gfx906").errors;
  };
  EXPECT_EQ(with("  use v2", " ; wavesmith: allow"), 0U);
  EXPECT_EQ(with("v9, \\from", " // wavesmith: allow dpp, missing-wait"), 0U);
  EXPECT_EQ(with("  use v2", " ; wavesmith: allow dpp"), 1U);
  EXPECT_EQ(with("  fetch v2", " ; wavesmith: allow"), 1U);
  CheckOptions options{.input = {.target = {.mcpu = "gfx906"}}, .allowed_rules = {"missing-wait"}};
  EXPECT_TRUE(check({"a.s", macro_source}, options).ok);
  options.allowed_rules = {"missing-wiat"};
  EXPECT_THROW(check({"a.s", macro_source}, options), Error);
}

TEST(Check, StopsTheAssemblerIfAsked) {
  const Assembly built = assemble(macro_source, {.target = {.mcpu = "gfx906"}, .check = true});
  EXPECT_FALSE(built.ok);
  EXPECT_THAT(built.bytes, IsEmpty());
  ASSERT_EQ(built.diagnostics.size(), 1U);
  EXPECT_THAT(built.diagnostics[0].message, HasSubstr("s_waitcnt vmcnt(0)"));
  const std::string clean = file_text("examples/gemm-gfx942.s");
  EXPECT_EQ(assemble(clean, {.check = true}).bytes, assemble(clean).bytes);
}

// A random program is repaired, first finding first. Then the loss of any one of those waits must be found.
TEST(Check, RepairsRandomProgramsWithWaitsThatAreAllNeeded) {
  std::mt19937 chance(1);
  for (int round = 0; round < 20; ++round) {
    std::vector<std::string> lines;
    for (int i = 0; i < 24; ++i) {
      const unsigned to = 2 * (chance() % 4);
      const unsigned from = 2 * (chance() % 4);
      const std::array choices{format("global_load_dword v{}, v{}, s[0:1]", to, from),
                               format("ds_read_b32 v{}, v{}", to, from),
                               format("v_exp_f32 v{}, v{}", to, from),
                               format("v_mov_b32 v{}, v{} row_shr:1", to, from),
                               format("v_readfirstlane_b32 s0, v{}", from),
                               format("v_mfma_f32_4x4x1f32 a[0:3], v{}, v{}, a[0:3]", to, from),
                               format("v_accvgpr_read_b32 v{}, a1", to)};
      lines.push_back(choices[chance() % choices.size()]);
    }
    lines.emplace_back("s_endpgm");
    const auto findings = [&] { return check_text(joined(lines), "gfx942:xnack-", true).findings; };
    std::vector<std::size_t> inserted;
    for (auto left = findings(); !left.empty(); left = findings()) {
      ASSERT_LT(inserted.size(), 100U);
      inserted.push_back(left[0].place.line - 1);
      lines.insert(lines.begin() + std::ptrdiff_t(inserted.back()), left[0].fix);
    }
    ASSERT_THAT(inserted, Not(IsEmpty()));
    for (const std::size_t at : inserted) {
      if (!lines[at].starts_with("s_waitcnt")) continue;
      const std::string wait = std::exchange(lines[at], "s_nop 0");
      EXPECT_THAT(findings(), Not(IsEmpty())) << joined(lines);
      lines[at] = wait;
    }
  }
}

TEST(Check, FindsEachWaitThatIsDeletedFromTheExamples) {
  for (const char* path : {"examples/gemm-gfx942.s", "examples/saxpy-gfx1100.s"}) {
    std::vector<std::string> lines = lines_of(file_text(path));
    EXPECT_EQ(check_text(joined(lines)).findings.size(), 0U) << path;
    unsigned deleted = 0;
    for (std::string& line : lines) {
      if (line.find(" s_waitcnt ") == std::string::npos && line.find(" s_nop ") == std::string::npos) continue;
      const std::string wait = std::exchange(line, "");
      EXPECT_NE(check_text(joined(lines)).findings.size(), 0U) << path << ": " << wait;
      line = wait;
      ++deleted;
    }
    EXPECT_GT(deleted, 1U);
  }
}

TEST(Check, EndsOnRandomCode) {
  std::mt19937 chance(2);
  for (const Target& target : processors()) {
    std::string source;
    for (int i = 0; i < 200; ++i) {
      // Short branches keep some of it reachable.
      source += i % 4 == 0 ? format("s_cbranch_scc0 {}\n", int(chance() % 24) - 8) : format(".long {}\n", chance());
    }
    const CheckOptions options{{.target = {.mcpu = target.id()}}};
    EXPECT_GT(check({"a.s", source}, options).instructions, 0U) << target.id();
    EXPECT_EQ(analyze({"a.s", source}, options).kernels.size(), 1U);
  }
}

TEST(Check, FindsAHazardBehindAnyNumberOfBranches) {
  const CheckReport report = check_text(
      ".rept 2000\ns_cbranch_vccz 1f\n.endr\nv_mov_b32 v1, 0\n1: v_mov_b32 v0, v1 row_shr:1\ns_endpgm\n", "gfx90a");
  ASSERT_EQ(report.findings.size(), 1U);
  EXPECT_EQ(report.findings[0].rule, "dpp");
  EXPECT_EQ(
      check_text("v_cmpx_eq_u32 0, v0\n.rept 2000\ns_nop 0\n.endr\nv_permlane64_b32 v1, v1\ns_endpgm\n", "gfx1100")
          .errors,
      1U);
}

TEST(Check, CountsWhatItCannotDecode) {
  const CheckReport report = check_text("s_nop 0\n.long 0xffffffff\ns_mov_b32 s0, 0\ns_endpgm\n", "gfx942");
  EXPECT_FALSE(report.ok);
  EXPECT_EQ(report.instructions, 4U);
  EXPECT_EQ(report.checked, 3U);
}

TEST(Check, PutsAWaitBeforeItsClause) {
  const CheckReport report = check_text(R"(global_load_b32 v2, v[0:1], off
    s_clause 1
    global_load_b32 v3, v[0:1], off
    global_load_b32 v4, v2, s[0:1]
    s_endpgm)",
                                        "gfx1100");
  ASSERT_EQ(report.findings.size(), 1U);
  EXPECT_EQ(report.findings[0].place.line, 4U);
  EXPECT_EQ(report.findings[0].fix_place.line, 2U);
  EXPECT_EQ(report.findings[0].fix, "s_waitcnt vmcnt(0)");
}

TEST(Counters, FollowTheGenerationAndTheModifiers) {
  const auto counters = [](const std::string& mcpu, const std::string& text) {
    const Assembly built = assemble(text, {.target = {.mcpu = mcpu}, .output = Output::raw});
    const core::Target target = core::parse_target_id(mcpu);
    core::Instruction instruction;
    EXPECT_TRUE(core::decode(built.bytes, target, instruction)) << text;
    return core::counters_of(instruction, target);
  };
  EXPECT_THAT(counters("gfx900", "flat_load_dword v0, v[0:1]"), ElementsAre("vmcnt", "lgkmcnt"));
  EXPECT_THAT(counters("gfx600", "buffer_store_dword v0, off, s[0:3], 0"), ElementsAre("vmcnt", "expcnt"));
  EXPECT_THAT(counters("gfx1030", "buffer_atomic_add v0, off, s[0:3], 0"), ElementsAre("vscnt"));
  EXPECT_THAT(counters("gfx1030", "buffer_atomic_add v0, off, s[0:3], 0 glc"), ElementsAre("vmcnt"));
  EXPECT_THAT(counters("gfx1200", "s_load_b32 s0, s[0:1], 0"), ElementsAre("kmcnt"));
  EXPECT_THAT(counters("gfx1200", "v_mov_b32 v0, v1"), IsEmpty());
}

KernelAnalysis analysis_of(const std::string& mcpu, const std::string& code, const std::string& fields) {
  const std::string source =
      format("k:\n{}\ns_endpgm\n.rodata\n.amdhsa_kernel k\n{}\n.end_amdhsa_kernel\n", code, fields);
  const Analysis analysis = analyze({"a.s", source}, {{.target = {.mcpu = mcpu}}});
  for (const Diagnostic& diagnostic : analysis.diagnostics) ADD_FAILURE() << render(diagnostic);
  return analysis.kernels.at(0);
}

KernelAnalysis looping_kernel() {
  return analysis_of("gfx908", R"(v_mov_b32 v4, 0
    v_mov_b32 v5, v0
  1: v_add_u32 v6, v5, v5
    v_add_u32 v4, v4, v6
    s_cbranch_scc0 1b
    v_accvgpr_write_b32 a3, v4
    v_writelane_b32 v7, 0, 0)",
                     ".amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 8");
}

TEST(Analyze, KeepsRegistersLiveAroundALoop) {
  const KernelAnalysis kernel = looping_kernel();
  std::vector<unsigned> live;
  live.reserve(kernel.instructions.size());
  for (const AnalyzedInstruction& each : kernel.instructions) live.push_back(each.live.vgprs);
  EXPECT_THAT(live, ElementsAre(2, 2, 3, 3, 2, 1, 1, 0));
  EXPECT_EQ(kernel.peak.vgprs, 3U);
  EXPECT_EQ(kernel.instructions[kernel.peak_at.vgprs].line, 4U);
  EXPECT_EQ(kernel.peak.agprs, 1U);
  EXPECT_EQ(kernel.used.agprs, 4U);
  ASSERT_EQ(kernel.blocks.size(), 3U);
  EXPECT_THAT(kernel.blocks[1].successors, ElementsAre(2, 1));
  EXPECT_EQ(kernel.mix.at(0).name, "valu");
  EXPECT_EQ(kernel.mix.at(0).count, 6U);
}

TEST(Analyze, NamesWhatLimitsOccupancy) {
  const auto occupancy = [](const std::string& mcpu, int vgprs, int sgprs, const std::string& more = "") {
    const KernelAnalysis kernel =
        analysis_of(mcpu, "", format(".amdhsa_next_free_vgpr {}\n.amdhsa_next_free_sgpr {}\n{}", vgprs, sgprs, more));
    return format("{} {}", kernel.occupancy, kernel.limited_by);
  };
  EXPECT_EQ(occupancy("gfx900", 24, 8), "10 hardware");
  EXPECT_EQ(occupancy("gfx900", 25, 8), "9 vgprs");
  EXPECT_EQ(occupancy("gfx900", 8, 100), "7 sgprs");
  EXPECT_EQ(occupancy("gfx900", 8, 8, ".amdhsa_group_segment_fixed_size 65536"), "4 lds");
  EXPECT_EQ(occupancy("gfx942", 257, 8, ".amdhsa_accum_offset 4"), "1 vgprs");
  EXPECT_EQ(occupancy("gfx1100", 128, 8, ".amdhsa_wavefront_size32 1"), "10 vgprs");
  EXPECT_EQ(occupancy("gfx1102", 128, 8, ".amdhsa_wavefront_size32 1"), "8 vgprs");
  EXPECT_EQ(occupancy("gfx1100", 128, 8, ".amdhsa_wavefront_size32 0"), "5 vgprs");
}

TEST(Analyze, CountsLdsInBlocks) {
  const auto waves = [](const std::string& mcpu, unsigned bytes) {
    const std::string fields =
        format(".amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 8\n.amdhsa_group_segment_fixed_size {}\n{}", bytes,
               mcpu == "gfx950" ? ".amdhsa_accum_offset 4" : "");
    const std::string source = format(
        "k: s_endpgm\n.rodata\n.amdhsa_kernel k\n{}\n.end_amdhsa_kernel\n.amdgpu_metadata\n"
        "amdhsa.version: [1, 2]\namdhsa.kernels: [{{.name: k, .symbol: k.kd, .max_flat_workgroup_size: 128, "
        ".kernarg_segment_size: 0,"
        " .kernarg_segment_align: 4, .group_segment_fixed_size: {}, .private_segment_fixed_size: 0, .wavefront_size: "
        "64,"
        " .sgpr_count: 8, .vgpr_count: 8}}]\n.end_amdgpu_metadata\n",
        fields, bytes);
    return analyze({"a.s", source}, {{.target = {.mcpu = mcpu}}}).kernels.at(0).occupancy;
  };
  // One byte more takes another block, and then fewer workgroups fit, though their bytes would.
  const std::pair<const char*, unsigned> edges[] = {{"gfx600", 10752},  {"gfx900", 21504},  {"gfx950", 32000},
                                                    {"gfx1030", 43008}, {"gfx1200", 25600}, {"gfx1250", 108544}};
  for (const auto& [mcpu, bytes] : edges) {
    EXPECT_EQ(waves(mcpu, bytes - 200), waves(mcpu, bytes)) << mcpu;
    EXPECT_GT(waves(mcpu, bytes), waves(mcpu, bytes + 1)) << mcpu;
  }
}

TEST(Analyze, NamesTheRegistersThatMayBeOverwritten) {
  const auto free_at = [](const std::string& code, unsigned index) {
    const std::string free =
        analysis_of("gfx900", code, ".amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 8").instructions.at(index).free;
    return free.substr(0, free.find(" s"));
  };
  EXPECT_EQ(free_at("v_mov_b32 v4, 0\nv_mov_b32 v6, 1\nv_add_u32 v1, v4, v4", 2), "v[0:3] v[5:7]");
  const std::string twice = "v_mov_b32 v4, 0\ns_nop 0\n{}\nv_mov_b32 v4, 1\nv_mov_b32 v5, v4";
  EXPECT_EQ(free_at(format(fmt::runtime(twice), ""), 1), "v[0:7]");
  EXPECT_EQ(free_at(format(fmt::runtime(twice), "s_mov_b64 exec, 1"), 1), "v[0:3] v[5:7]");
  EXPECT_THAT(free_at(format(fmt::runtime(twice), "s_swappc_b64 s[0:1], s[2:3]"), 1), testing::EndsWith("3] v[5:7]"));
}

TEST(Analyze, DrawsNamesAsText) {
  KernelAnalysis kernel = looping_kernel();
  kernel.name = "</text>\"];\x1b";
  for (const std::string& picture : {pressure_svg({&kernel, 1}), flow_dot({&kernel, 1})}) {
    EXPECT_THAT(picture, HasSubstr("&#60;/text&#62;"));
    EXPECT_THAT(picture, Not(HasSubstr("\x1b")));
  }
  EXPECT_THAT(pressure_svg({&kernel, 1}), HasSubstr("VGPRs: peak 3 at line 4"));
  EXPECT_THAT(flow_dot({&kernel, 1}), HasSubstr("k0b1 -> k0b1"));
}

}  // namespace
}  // namespace wavesmith
