// Commands on hostile input, on files as people save them, and with output that fails.
#include <gmock/gmock.h>

#include "support/scratch.hpp"

namespace wavesmith {
namespace {

using testing::HasSubstr;

class Safety : public testing::Test, protected test::Scratch {
 protected:
  Safety() { write("large.s", ".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n.rept 50000\ns_nop 0\ns_nop 1\n.endr\n"); }

  // Runs a command that is to write `folder/out`, where there is an older file.
  test::Outcome run_and_expect_no_change(const std::string& command) {
    const test::Outcome outcome = run("mkdir -p folder && printf old >folder/out && " + command);
    EXPECT_EQ(run("ls -A folder && cat folder/out").out, "out\nold") << command;
    return outcome;
  }

  std::string errors_of(std::string_view source) {
    write("a.s", source);
    const test::Outcome outcome = run("wavesmith as --mcpu gfx900 a.s");
    EXPECT_EQ(outcome.status, 1) << source;
    return outcome.err;
  }
};

std::size_t count(std::string_view text, std::string_view word) {
  std::size_t found = 0;
  for (std::size_t at = text.find(word); at != text.npos; at = text.find(word, at + 1)) ++found;
  return found;
}

TEST_F(Safety, WhatBreaksLlvmGetsOneShortMessageAtTheDefaultLimits) {
  const std::pair<std::string, std::string_view> cases[] = {
      {".include \"a.s\"\n", "'include_depth'"},
      {".rept 1000000000\ns_nop 0\n.endr\n", "'expanded_statements'"},
      {".fill 1 << 40\n", "'section_size'"},
      {".macro m\nm\nm\n.endm\nm\n", "'macro_depth'"},
      {".long " + std::string(100'000, '(') + "\n", "'expression_depth'"},
      {".amdgpu_metadata\n" + std::string(1'000, '[') + "\n.end_amdgpu_metadata\n", "'metadata_depth'"},
      {"a = b\nb = c\nc = a\n.long a\n", "b -> c -> a -> b"},
  };
  for (const auto& [source, cause] : cases) {
    const std::string messages = errors_of(source);
    EXPECT_THAT(messages, testing::AllOf(testing::ContainsRegex("^a.s:[0-9]+:[0-9]+: error"), HasSubstr(cause)));
    EXPECT_EQ(count(messages, "error:"), 1) << messages;
    EXPECT_LT(messages.size(), 2'000) << messages;
  }
}

TEST_F(Safety, ErrorsStopAfterAScreenful) {
  const std::string messages = errors_of(".rept 1000\nv_mov_b32 v0\n.endr\n");
  EXPECT_EQ(count(messages, "error:"), 21);
  EXPECT_THAT(messages, HasSubstr("'errors'"));
}

TEST_F(Safety, EachReaderOfBinariesTakesALimit) {
  ASSERT_EQ(run("wavesmith as large.s && clang-offload-bundler-22 -type=o -compress -output=bundle -input=/dev/null "
                "-input=large.hsaco -targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx900")
                .status,
            0);
  for (const std::string command : {"ls", "dis", "objdump -h", "extract -o found", "diff bundle", "check", "analyze"}) {
    const test::Outcome outcome = run("wavesmith " + command + " bundle --limit decompressed_size=1000");
    EXPECT_EQ(outcome.status, 1) << command;
    EXPECT_THAT(outcome.err, HasSubstr("more than 1000 (the limit 'decompressed_size')")) << command;
  }
  EXPECT_EQ(run("wavesmith ls bundle --limit decompressed_size=1000000").status, 0);
}

TEST_F(Safety, PathsMayHaveSpacesAndAccents) {
  ASSERT_EQ(run("mkdir 'mes noyaux'").status, 0);
  write("mes noyaux/d\u00e9but.inc", "s_nop 1\n");
  write("mes noyaux/\u00e9t\u00e9 1.s", ".include \"d\u00e9but.inc\"\n");
  EXPECT_EQ(run("wavesmith as --mcpu gfx900 --raw -I 'mes noyaux' mes\\ noyaux/*.s").err, "");
  EXPECT_EQ(read("\u00e9t\u00e9 1.bin"), std::string("\x01\x00\x80\xbf", 4));
}

// A bound on the size of files makes a write fail part of the way, as a full disk does.
TEST_F(Safety, AFullDiskLeavesTheOlderFile) {
  ASSERT_EQ(run("wavesmith as large.s").status, 0);
  for (const std::string command : {"as large.s", "as -E large.s", "mc -triple=amdgcn-amd-amdhsa -mcpu=gfx900 large.s",
                                    "dis large.hsaco", "dis --source large.hsaco"}) {
    const test::Outcome outcome = run_and_expect_no_change("(ulimit -f 8; wavesmith " + command + " -o folder/out)");
    EXPECT_EQ(outcome.status, 1) << command;
    EXPECT_THAT(outcome.err, HasSubstr("cannot write 'folder/out'")) << command;
  }
  EXPECT_THAT(run("wavesmith as large.s -o /dev/full").err, HasSubstr("No space left"));
}

// Opening the pipe returns only once the command reads it, and by then its output has been started.
TEST_F(Safety, AnInterruptLeavesTheOlderFile) {
  for (const std::string signal : {"INT", "TERM", "KILL"}) {
    const test::Outcome outcome = run_and_expect_no_change(
        "rm -f pipe && mkfifo pipe && { env --default-signal wavesmith dis --raw --mcpu gfx900 pipe -o folder/out & "
        "exec 3>pipe; kill -" +
        signal + " $!; wait $!; kill -l $?; }");
    EXPECT_EQ(outcome.out, signal + "\n");
  }
}

TEST_F(Safety, APipeWorksAndAClosedOneEndsTheCommandQuietly) {
  EXPECT_EQ(run("wavesmith as large.s -o /dev/null && wavesmith as large.s --raw -o - | wc -c").out, "400000\n");
  const test::Outcome outcome = run("wavesmith as large.s -o /dev/stdout | wavesmith dis - | head -c 10 | wc -c");
  EXPECT_EQ(outcome.out, "10\n");
  EXPECT_EQ(outcome.err, "");
}

}  // namespace
}  // namespace wavesmith
