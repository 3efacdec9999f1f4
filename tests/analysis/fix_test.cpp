// `fix` and `as --insert-waits`. In a source here, a line that starts with `+` is one that they must add.
#include "wavesmith/fix.hpp"

#include <gmock/gmock.h>

#include <array>
#include <cstddef>
#include <fstream>
#include <random>
#include <sstream>

#include "base/format.hpp"
#include "support/lines.hpp"
#include "support/scratch.hpp"
#include "wavesmith/check.hpp"
#include "wavesmith/wavesmith.h"

namespace wavesmith {
namespace {

using core::format;
using test::lines_of;
using testing::HasSubstr;
using testing::IsEmpty;

std::string side_of(const std::string& diff, bool with_additions) {
  std::string text;
  for (const std::string& line : lines_of(diff)) {
    if (with_additions || !line.starts_with('+')) text += (line.starts_with('+') ? ' ' + line.substr(1) : line) + '\n';
  }
  return text;
}

std::string messages(const std::vector<Diagnostic>& diagnostics) {
  std::string text;
  for (const Diagnostic& each : diagnostics) text += render(each);
  return text;
}

FixedSource fixed(const std::string& source, const std::string& mcpu) {
  return fix({"k.s", source}, {.input = {.target = {.mcpu = mcpu}}});
}

Assembly built(const std::string& source, const std::string& mcpu, bool insert_waits) {
  return assemble(source, {.target = {.mcpu = mcpu}, .output = Output::object, .insert_waits = insert_waits});
}

void expect_fix(const std::string& mcpu, const std::string& diff) {
  SCOPED_TRACE(mcpu + '\n' + diff);
  const std::string right = side_of(diff, true);
  const FixedSource result = fixed(side_of(diff, false), mcpu);
  EXPECT_EQ(messages(result.diagnostics), "");
  EXPECT_EQ(result.source, right);
  EXPECT_EQ(fixed(right, mcpu).source, right);
}

// Without macros, both ways give the same code.
void expect_waits(const std::string& mcpu, const std::string& diff) {
  expect_fix(mcpu, diff);
  const Assembly inserted = built(side_of(diff, false), mcpu, true);
  EXPECT_TRUE(inserted.ok) << messages(inserted.diagnostics);
  EXPECT_EQ(inserted.bytes, built(side_of(diff, true), mcpu, false).bytes) << diff;
}

void expect_refusal(const std::string& mcpu, const std::string& source, const std::string& words) {
  const FixedSource result = fixed(source, mcpu);
  EXPECT_FALSE(result.ok) << source;
  EXPECT_THAT(result.source, IsEmpty());
  EXPECT_THAT(messages(result.diagnostics), HasSubstr(words));
  EXPECT_FALSE(built(source, mcpu, true).ok) << source;
}

TEST(Fix, TheManualsExamplesAreRight) {
  const std::string manual = (std::ostringstream() << std::ifstream("docs/fix.md").rdbuf()).str();
  constexpr std::string_view marker = "```diff\n ; ";
  unsigned examples = 0;
  for (std::size_t at = 0; (at = manual.find(marker, at)) != std::string::npos; ++examples) {
    at += marker.size();
    const std::size_t body = manual.find('\n', at) + 1;
    expect_fix(manual.substr(at, body - 1 - at), manual.substr(body, manual.find("```", at) - body));
  }
  EXPECT_GE(examples, 2U);
}

TEST(Fix, OneRemedyServesForLaterInstructionsToo) {
  expect_waits("gfx942", R"(
  global_load_dword v8, v[0:1], off
  v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], 0
+ s_waitcnt vmcnt(0)
+ s_nop 5
  v_add_f32 v9, v4, v8
  v_add_f32 v10, v5, v8
  s_endpgm)");
}

TEST(Fix, CountsRoundALoop) {
  expect_waits("gfx906:xnack-", R"(
  global_load_dword v2, v[0:1], off
  global_load_dword v3, v[0:1], off
1:
+ s_waitcnt vmcnt(0)
  v_add_f32 v4, v2, v4
  s_cbranch_vccz 2f
  v_add_f32 v4, v3, v4
2:
  global_load_dword v2, v[0:1], off
  s_cbranch_scc0 1b
  s_endpgm)");
}

TEST(Fix, JoinsWaitsAndStaysOutOfClauses) {
  expect_waits("gfx1200", R"(
  global_load_b32 v2, v[0:1], off
  global_load_b32 v3, v[0:1], off
  ds_load_b32 v4, v0
+ s_wait_loadcnt 0x1
  s_clause 1
  global_load_b32 v5, v0, s[0:1]
  global_load_b32 v6, v2, s[0:1]
+ s_wait_loadcnt_dscnt 0x200
  v_add_f32 v7, v3, v4
  s_endpgm)");
  expect_refusal("gfx1100", "s_clause 1\nglobal_load_b32 v2, v0, s[0:1]\nglobal_load_b32 v3, v2, s[0:1]\ns_endpgm",
                 "its clause must end");
}

TEST(Fix, KeepsTheCallingConvention) {
  expect_waits("gfx906", R"(
.type f, @function
f:
+ s_waitcnt vmcnt(0) lgkmcnt(0) expcnt(0)
  ds_read_b32 v0, v0
+ s_waitcnt lgkmcnt(0)
  s_setpc_b64 s[30:31])");
}

TEST(Fix, WaitsBeforeAJumpThatCannotBeFollowed) {
  expect_waits("gfx906", R"(
  ds_read_b32 v2, v0
+ s_waitcnt lgkmcnt(0)
  s_setpc_b64 s[4:5]
  v_mov_b32 v3, v2
  s_endpgm)");
}

TEST(Fix, EachUseOfAMacroGetsItsOwnWaitOnlyInTheCode) {
  const std::string loads = "ds_read_b32 v2, v0\nds_read_b32 v3, v0\n";
  const std::string source = format(".macro use r\nv_mov_b32 v9, \\r\n.endm\n{}use v2\nuse v3\ns_endpgm\n", loads);
  const std::string exact =
      loads + "s_waitcnt lgkmcnt(1)\nv_mov_b32 v9, v2\ns_waitcnt lgkmcnt(0)\nv_mov_b32 v9, v3\ns_endpgm\n";
  EXPECT_EQ(built(source, "gfx942", true).bytes, built(exact, "gfx942", false).bytes);
  const Assembly text = assemble(source, {.target = {.mcpu = "gfx942"}, .output = Output::text, .insert_waits = true});
  EXPECT_EQ(built({text.bytes.begin(), text.bytes.end()}, "gfx942", false).bytes, built(exact, "gfx942", false).bytes);
}

TEST(Fix, ASharedWaitMakesWeakerOnesNeedless) {
  expect_fix("gfx942", R"(
.macro outer
.macro use a, b
+ s_waitcnt lgkmcnt(0)
  v_mov_b32 v9, \a
  v_mov_b32 v9, \b
.endm
.endm
  outer
  ds_read_b32 v2, v0
  ds_read_b32 v3, v0
  ds_read_b32 v4, v0
  use v2, v3
  use v4, v0
  s_endpgm)");
}

TEST(Fix, KeepsTheFileAsItWasSaved) {
  const FixedSource result = fixed("\ufeffds_read_b32 v2, v0 ; caf\xe9\r\nl:\tv_mov_b32 v3, v2\r\ns_endpgm", "gfx942");
  EXPECT_EQ(result.source,
            "\ufeffds_read_b32 v2, v0 ; caf\xe9\r\nl:\ts_waitcnt lgkmcnt(0)\r\n  \tv_mov_b32 v3, v2\r\ns_endpgm");
  ASSERT_EQ(result.insertions.size(), 1U);
  EXPECT_EQ(result.insertions[0].line, 2U);
}

TEST(Fix, PutsTheWaitOfAnIncludedMacroBeforeItsCall) {
  FixOptions options{.input = {.target = {.mcpu = "gfx942"}}};
  options.input.read_include = [](std::string_view) {
    return ".macro use r\nds_read_b32 v5, v0\nv_mov_b32 v9, \\r\n.endm\n";
  };
  const std::string diff = ".include \"m.s\"\n  ds_read_b32 v2, v0\n+ s_waitcnt lgkmcnt(0)\n  use v2\n  s_endpgm\n";
  EXPECT_EQ(fix({"k.s", side_of(diff, false)}, options).source, side_of(diff, true));
  EXPECT_THAT(messages(fix({"k.s", ".include \"m.s\"\nuse v5\ns_endpgm\n"}, options).diagnostics),
              HasSubstr("m.s:3:1: error: v5 is read"));
}

TEST(Fix, LeavesWhatIsAllowed) {
  expect_waits("gfx942", R"(
  ds_read_b32 v2, v0
  v_mov_b32 v3, v2 ; wavesmith: allow missing-wait
  s_endpgm)");
}

TEST(Fix, RefusesToBreakADistance) {
  const std::string load = "ds_read_b32 v2, v0\n", use = "v_mov_b32 v3, v2\n";
  expect_refusal("gfx942", load + "s_cbranch_scc0 1\n" + use + "s_endpgm",
                 "k.s:2:1: error: a wait must go where this counts bytes");
  expect_refusal("gfx942", load + "s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, 12\ns_addc_u32 s1, s1, 0\n" + use + "s_endpgm",
                 "k.s:3:");
  expect_refusal("gfx942", load + "s_getpc_b64 s[0:1]\n" + use + "s_add_u32 s0, s0, t@rel32@lo+8\ns_endpgm",
                 "whose bytes its addend counts");
  expect_refusal("gfx942", load + "s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, s4\n" + use + "s_endpgm",
                 "by an offset from the program counter");
  expect_refusal("gfx942", "a:\n" + load + use + ".if . - a > 12\ns_nop 0\n.endif\ns_endpgm",
                 "depends on the size of earlier code");
}

TEST(Fix, FollowsDistancesThatStayRight) {
  expect_waits("gfx942", R"(
  ds_read_b32 v2, v0
  s_cbranch_scc0 1
  s_nop 0
  s_getpc_b64 s[0:1]
.Lpc:
  s_add_u32 s2, s0, t@rel32@lo+4
+ s_waitcnt lgkmcnt(0)
  v_mov_b32 v3, v2
  s_add_u32 s0, s0, .Ldata - .Lpc
  s_endpgm
  .p2align 6
.Ldata:
  .long 1)");
}

TEST(Fix, RefusesALineThatWouldMeanSomethingElse) {
  const FixedSource result =
      fixed(".macro s_waitcnt a\n.endm\nds_read_b32 v2, v0\nv_mov_b32 v3, v2\ns_endpgm\n", "gfx942");
  EXPECT_THAT(messages(result.diagnostics), HasSubstr("would have other code here"));
}

std::string random_program(std::mt19937& chance) {
  constexpr std::array shapes{"flat_load_dword v{0}, v[0:1]",   "ds_read_b32 v{0}, v{1}",
                              "ds_write_b32 v{0}, v{1}",        "s_load_dword s{0}, s[0:1], 0",
                              "v_add_f32 v{0}, s{1}, v{1}",     "v_rcp_f32 v{0}, v{1}",
                              "v_readfirstlane_b32 s{0}, v{1}", "s_add_u32 s{0}, s{1}, 1",
                              "v_mov_b32 v{0}, v{1} row_shr:1", "buffer_load_dword v{0}, off, s[8:11], s{1}"};
  std::string text;
  for (unsigned line = 0; line < 32; ++line) {
    if (line % 8 == 0) text += format(".L{}:\n", line / 8);
    if (chance() % 10 == 0) text += format("s_cbranch_vccz .L{}\n", chance() % 4);
    std::string shape = shapes[chance() % shapes.size()];
    for (std::size_t at = 0; (at = shape.find('{')) != std::string::npos;)
      shape.replace(at, 3, std::to_string(2 + chance() % 5));
    text += shape + '\n';
  }
  return text + "s_endpgm\n";
}

TEST(Fix, MendsRandomProgramsOnEachGeneration) {
  std::mt19937 chance(1);
  for (const char* mcpu : {"gfx803", "gfx900", "gfx942", "gfx1010", "gfx1100", "gfx1200", "gfx1250"}) {
    for (unsigned round = 0; round < 4; ++round) {
      const std::string source = random_program(chance);
      const FixedSource result = fixed(source, mcpu);
      ASSERT_EQ(messages(result.diagnostics), "") << mcpu << '\n' << source;
      EXPECT_FALSE(result.insertions.empty());
      EXPECT_EQ(check({"k.s", result.source}, {.input = {.target = {.mcpu = mcpu}}, .pedantic = true}).findings.size(),
                0U)
          << result.source;
    }
  }
}

class FixCommand : public testing::Test, protected test::Scratch {};

TEST_F(FixCommand, ReplacesOnlyItsOwnSource) {
  write("end.s", "s_endpgm\n");
  write("k.s", "ds_read_b32 v2, v0\nv_mov_b32 v3, v2\n.include \"end.s\"\n");
  EXPECT_EQ(status_of("wavesmith fix --mcpu gfx942 k.s"), 2);
  EXPECT_NE(status_of("wavesmith fix --mcpu gfx942 k.s -o end.s"), 0);
  EXPECT_EQ(read("end.s"), "s_endpgm\n");
  EXPECT_EQ(run("wavesmith fix --mcpu gfx942 --allow missing-wait - -o - <k.s").out, read("k.s"));
  EXPECT_EQ(status_of("wavesmith as --mcpu gfx942 --insert-waits -g -c k.s -o k.o && wavesmith check k.o"), 0);
  EXPECT_EQ(status_of("wavesmith fix --mcpu gfx942 k.s -o k.s && wavesmith check --mcpu gfx942 k.s"), 0);
}

TEST_F(FixCommand, WritesNothingAfterAnError) {
  write("k.s", ".type f,@function\nf: ds_read_b32 v2, v0\nv_mov_b32 v3, v2\n");
  write("out.s", "old");
  EXPECT_THAT(run("wavesmith fix --mcpu gfx942 k.s -o out.s").err, HasSubstr("[runs-off-end]"));
  EXPECT_EQ(read("out.s"), "old");
  EXPECT_EQ(status_of("wavesmith as --mcpu gfx942 --insert-waits -c k.s"), 0);
  EXPECT_EQ(status_of("wavesmith as --mcpu gfx942 --insert-waits --check -c k.s"), 1);
}

TEST(FixInC, GivesTheSourceOrTheCode) {
  wavesmith_target target;
  ASSERT_TRUE(wavesmith_target_parse(&target, "gfx942", nullptr));
  wavesmith_assemble_options input = {
      .size = sizeof input, .target = &target, .output = WAVESMITH_OUTPUT_RAW, .insert_waits = true};
  const wavesmith_fix_options options = {.size = sizeof options, .input = &input};
  const std::string source = "ds_read_b32 v2, v0\nv_mov_b32 v3, v2\ns_endpgm\n";
  wavesmith_fixed_source* result = wavesmith_fix(source.data(), source.size(), &options, nullptr);
  ASSERT_TRUE(result != nullptr && result->ok && result->insertion_count == 1);
  EXPECT_STREQ(result->insertions[0]->text, "s_waitcnt lgkmcnt(0)");
  EXPECT_EQ(std::string(result->source, result->size), fixed(source, "gfx942").source);
  wavesmith_fixed_source_free(result);
  for (const std::size_t size : {20, 16}) {
    wavesmith_assembly* code = wavesmith_assemble(source.data(), source.size(), &input, nullptr);
    EXPECT_TRUE(code != nullptr && code->size == size);
    wavesmith_assembly_free(code);
    input.size = offsetof(wavesmith_assemble_options, insert_waits);
  }
}

}  // namespace
}  // namespace wavesmith
