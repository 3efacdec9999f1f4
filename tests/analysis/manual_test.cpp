// Runs the examples of docs/check-rules.md, and what docs/check.md promises of the command.
#include <gmock/gmock.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "base/format.hpp"
#include "support/lines.hpp"
#include "support/scratch.hpp"
#include "wavesmith/check.hpp"
#include "wavesmith/wavesmith.h"

namespace wavesmith {
namespace {

using core::format;
using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

// What follows `start`, up to the end of its block of code.
std::string block_after(const std::string& text, const std::string& start, std::size_t from = 0) {
  const std::size_t at = text.find(start, from) + start.size();
  return text.substr(at, text.find("```", at) - at);
}

// The lines of a diff that have one of these marks.
std::string lines_marked(const std::string& diff, std::string_view marks) {
  std::string text;
  for (const std::string& line : test::lines_of(diff)) {
    if (marks.find(line.at(0)) != std::string_view::npos) text += line.substr(1) + '\n';
  }
  return text;
}

std::vector<std::string> rules_in(const std::string& input, const TargetOptions& target = {}) {
  const CheckReport report = check({"example", input}, {.input = {.target = target}, .pedantic = true});
  for (const Diagnostic& diagnostic : report.diagnostics) ADD_FAILURE() << render(diagnostic);
  std::vector<std::string> rules;
  rules.reserve(report.findings.size());
  for (const Finding& finding : report.findings) rules.push_back(finding.rule);
  return rules;
}

std::vector<std::string> rules_in_example(const std::string& diff, const char* marks, std::string kernel) {
  const std::string heading = diff.substr(0, diff.find('\n'));
  const std::string body = diff.substr(heading.size() + 1);
  const std::string text = lines_marked(body, marks);
  if (heading == "the kernel above") {
    const std::string right = lines_marked(body, "+");
    return rules_in(kernel.replace(kernel.find(right), right.size(), text));
  }
  if (heading == "linking the kernel above") {
    const test::Scratch folder;
    folder.write("k.s", kernel);
    EXPECT_EQ(folder.status_of("wavesmith as -c k.s -o k.o && ld.lld-22" + text.substr(text.find(' '))), 0);
    return rules_in(folder.read("k.hsaco"));
  }
  const bool has_end = body.find("s_endpgm") != std::string::npos || body.find("s_setpc") != std::string::npos;
  return rules_in(text + (has_end ? "" : "s_endpgm\n"),
                  {.mcpu = heading.substr(0, heading.find(' ')), .wave_size = heading.ends_with("wave64") ? 64U : 0U});
}

TEST(Manual, EachRuleHasABadExampleAndItsFix) {
  const std::string manual = (std::ostringstream() << std::ifstream("docs/check-rules.md").rdbuf()).str();
  const std::string kernel = block_after(manual, "```asm\n");
  for (const std::string_view rule : check_rules()) {
    SCOPED_TRACE(rule);
    const std::size_t section = manual.find(format("### `{}`\n", rule));
    ASSERT_NE(section, std::string::npos);
    const std::string diff = block_after(manual, "```diff\n ; ", section);
    EXPECT_THAT(rules_in_example(diff, " -", kernel), Contains(rule));
    EXPECT_THAT(rules_in_example(diff, " +", kernel), IsEmpty());
  }
}

constexpr std::string_view early_read = "ds_read_b32 v2, v0\nv_add_f32 v3, v2, v2\n";

class CheckCommand : public testing::Test, protected test::Scratch {};

TEST_F(CheckCommand, GroupsRepeatsAndShowsEveryKind) {
  write("k.s", format(".rept 200\nv_mov_b32 v1, 0\nv_mov_b32 v4, v1 row_shr:1\n.endr\n{}s_endpgm\n", early_read));
  const test::Outcome outcome = run("wavesmith check --mcpu gfx900 k.s");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_LE(std::ranges::count(outcome.err, '\n'), 40);
  EXPECT_THAT(outcome.err, HasSubstr("more errors [dpp]"));
  EXPECT_THAT(outcome.err, HasSubstr("k.s:6:"));
  EXPECT_THAT(outcome.err, HasSubstr("201 errors and 0 warnings; checked 403 of 403 instructions"));
  EXPECT_EQ(run("wavesmith check --mcpu gfx900 --all k.s 2>&1 | grep -c 'error:'").out, "201\n");
}

TEST_F(CheckCommand, CountsPedanticFindingsUnlessAskedForThem) {
  write("k.s", "v_cmp_lt_i32 vcc, v4, v5\nv_cndmask_b32 v5, 0, v5, vcc\ns_endpgm\n");
  const test::Outcome plain = run("wavesmith check --mcpu gfx942 k.s");
  EXPECT_EQ(plain.status, 0);
  EXPECT_THAT(plain.err, HasSubstr("--pedantic shows 1 more finding\n"));
  EXPECT_EQ(run("wavesmith check --mcpu gfx942 --pedantic k.s").status, 1);
}

TEST_F(CheckCommand, ABaselineExcusesEachOfItsFindingsOnce) {
  write("old.s", format("{}s_endpgm\n", early_read));
  write("moved.s", format("s_nop 0\n{}s_endpgm\n", early_read));
  write("twice.s", format("{0}{0}s_endpgm\n", early_read));
  write("broken.s", "v_nope\n");
  EXPECT_EQ(run("wavesmith check --mcpu gfx942 moved.s --baseline old.s").status, 0);
  EXPECT_THAT(run("wavesmith check --mcpu gfx942 twice.s --baseline old.s --json").out, HasSubstr(R"("errors":1,)"));
  EXPECT_THAT(run("wavesmith check --mcpu gfx942 old.s --baseline broken.s").err, HasSubstr("broken.s:1"));
  EXPECT_EQ(run("wavesmith check --mcpu gfx942 old.s moved.s --baseline old.s").status, 2);
}

TEST_F(CheckCommand, ChecksEveryFileThatCanBeRead) {
  write("a b.s", format("{}s_endpgm\n", early_read));
  write("good.s", "s_endpgm\n");
  const test::Outcome outcome = run("wavesmith check --mcpu gfx942 good.s missing.s 'a b.s' --sarif");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("missing.s"));
  EXPECT_THAT(outcome.out, HasSubstr(R"("ruleId":"missing-wait","level":"error")"));
  EXPECT_THAT(outcome.out, HasSubstr(R"({"uri":"a%20b.s"},"region":{"startLine":2})"));
  EXPECT_EQ(run("wavesmith check --mcpu gfx942 good.s missing.s").status, 1);
}

TEST_F(CheckCommand, GivesTheSameOnAnyNumberOfThreads) {
  write("k.s",
        format(".macro f\n.type f\\@, @function\nf\\@:\n{}s_endpgm\n.fill 8000, 4, 0\n.endm\n.rept 12\nf\n.endr\n",
               early_read));
  const std::string one = run("wavesmith check --mcpu gfx942 --json -j 1 k.s").out;
  EXPECT_THAT(one, HasSubstr(R"("errors":12,)"));
  EXPECT_EQ(run("wavesmith check --mcpu gfx942 --json -j 5 k.s").out, one);
}

TEST_F(CheckCommand, NamesTheSourceLineOfABinary) {
  write("k.s", format("{}s_endpgm\n", early_read));
  EXPECT_THAT(run("wavesmith as --mcpu gfx942 -g -c k.s -o k.o && wavesmith check k.o").err, HasSubstr("k.s:2\n"));
}

TEST_F(CheckCommand, TheToolsThatMeasureItStillRun) {
  const test::Outcome outcome =
      run("$PROJECT/tools/check/compile_kernels.py matrix . gfx1200 && "
          "$PROJECT/tools/check/delete_waits.py --program wavesmith --rounds 2 --only s_wait_loadcnt --need 100 "
          "matrix-gfx1200.s");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("(100.0%)"));
}

TEST(CheckInC, ReportsFindingsWithTheirFixes) {
  wavesmith_target target;
  ASSERT_TRUE(wavesmith_target_parse(&target, "gfx942", nullptr));
  const wavesmith_assemble_options input = {.size = sizeof input, .target = &target, .name = "k.s"};
  wavesmith_check_options options = {.size = sizeof options, .input = &input};
  const std::string source = format("{}s_endpgm\n", early_read);
  wavesmith_check_report* report = wavesmith_check(source.data(), source.size(), &options, nullptr);
  ASSERT_TRUE(report != nullptr && !report->ok && report->finding_count == 1);
  const wavesmith_finding& finding = *report->findings[0];
  EXPECT_STREQ(finding.fix, "s_waitcnt lgkmcnt(0)");
  EXPECT_EQ(finding.fix_place->line, 2U);
  EXPECT_EQ(finding.cause->line, 1U);
  EXPECT_THAT(finding.diagnostic->rendered, HasSubstr("k.s:2:1: error"));
  std::string log(wavesmith_sarif(report, nullptr, 0), ' ');
  wavesmith_sarif(report, log.data(), log.size() + 1);
  EXPECT_THAT(log, HasSubstr(R"("startLine":2)"));
  wavesmith_check_report_free(report);

  options.baseline = source.data();
  options.baseline_size = source.size();
  report = wavesmith_check(source.data(), source.size(), &options, nullptr);
  EXPECT_TRUE(report != nullptr && report->ok && report->known == 1);
  wavesmith_check_report_free(report);
  options.size = 0;
  EXPECT_EQ(wavesmith_check("", 0, &options, nullptr), nullptr);
  EXPECT_EQ(wavesmith_check_rules(nullptr, 0), check_rules().size());
}

}  // namespace
}  // namespace wavesmith
