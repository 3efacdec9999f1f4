// What all commands share: dispatch, options, help and exit statuses. Also the public target that the options make.
#include <gmock/gmock.h>

#include "support/scratch.hpp"
#include "wavesmith/target.hpp"

namespace wavesmith {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class Frame : public testing::Test, protected test::Scratch {
 protected:
  Frame() { write("a.s", "s_nop N\n"); }

  std::string usage_error(const std::string& arguments) {
    const test::Outcome outcome = run("wavesmith " + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_EQ(outcome.out, "") << arguments;
    return outcome.err;
  }
};

TEST_F(Frame, VersionAndHelpGoToStandardOutput) {
  EXPECT_THAT(run("wavesmith --version").out, StartsWith("wavesmith 0."));
  EXPECT_THAT(run("wavesmith --help").out, HasSubstr("\n  as "));
  EXPECT_THAT(run("wavesmith as --help").out, HasSubstr("--wave 32|64"));
  EXPECT_EQ(run("wavesmith help as").out, run("wavesmith as -h").out);
}

TEST_F(Frame, TheManualAndCompletionsComeFromTheDeclarations) {
  EXPECT_THAT(run("wavesmith help --manual").out, HasSubstr(".TP\n.B \\-\\-wave 32|64\n"));
  EXPECT_THAT(run("wavesmith help --completions fish").out, HasSubstr(" -l wave -x -a '32 64' "));
  const auto completions = [&](const std::string& words) {
    write("try", "source <(wavesmith help --completions bash); COMP_WORDS=(wavesmith " + words +
                     "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _wavesmith; echo ${COMPREPLY[@]}");
    return run("bash try").out;
  };
  EXPECT_EQ(completions("he"), "help\n");
  EXPECT_EQ(completions("as --wa"), "--wave\n");
  EXPECT_EQ(completions("as --mcpu gfx120"), "gfx1200 gfx1201\n");
  EXPECT_EQ(completions("as --wave = 3"), "32\n");
}

TEST_F(Frame, BadUsageIsNamedAndExitsWithTwo) {
  EXPECT_THAT(usage_error(""), HasSubstr("Usage:"));
  EXPECT_THAT(usage_error("extrcat"), HasSubstr("unknown command 'extrcat'; did you mean 'extract'?"));
  EXPECT_THAT(usage_error("as a.s --mcp gfx900"), HasSubstr("unsupported option '--mcp'; did you mean '--mcpu'?"));
  EXPECT_THAT(usage_error("as a.s --mcpu"), HasSubstr("--mcpu needs a value"));
  EXPECT_THAT(usage_error("as a.s --mcpu gfx9000"), HasSubstr("unknown processor 'gfx9000'"));
  EXPECT_THAT(usage_error("as a.s --wave 16"), HasSubstr("--wave takes 32|64, not '16'"));
  EXPECT_THAT(usage_error("as a.s --raw=1"), HasSubstr("--raw takes no value"));
  EXPECT_THAT(usage_error("as"), HasSubstr("FILE is missing"));
  EXPECT_THAT(usage_error("mc -opt-level=1"), HasSubstr("unsupported option '-opt-level'"));
  EXPECT_THAT(usage_error("as \"--$(printf '\\033')[2J\""), HasSubstr("'--\\x1b[2J'"));
}

TEST_F(Frame, BadInputAndFailedOutputExitWithOne) {
  EXPECT_EQ(run("wavesmith as --mcpu gfx900 missing.s").status, 1);
  const test::Outcome full = run("wavesmith --help >/dev/full");
  EXPECT_EQ(full.status, 1);
  EXPECT_THAT(full.err, HasSubstr("No space left"));
}

TEST_F(Frame, LlvmOptionsTakeEverySpelling) {
  write("flags", "-triple 'amdgcn'\n\"-mcpu=gfx900\" @more");
  write("more", "--defsym N\\=3 -show-encoding");
  for (const char* flags : {"-triple=amdgcn -mcpu=gfx900 -defsym=N=3 -show-encoding",
                            "--triple amdgcn --mcpu gfx900 --defsym N=3 --show-encoding=true -I. --", "@flags"}) {
    EXPECT_THAT(run(std::string("wavesmith mc ") + flags + " a.s").out, HasSubstr("[0x03,0x00,0x80,0xbf]")) << flags;
  }
  EXPECT_THAT(run("wavesmith mc @flags -show-encoding=false a.s").out, testing::EndsWith("s_nop 3\n"));
  write("loop", "@loop");
  EXPECT_THAT(usage_error("mc @loop"), HasSubstr("does 'loop' include itself?"));
}

TEST_F(Frame, TheNameOfALinkChoosesTheCommand) {
  const auto help_through = [&](const std::string& link) {
    return run("ln -s \"$(command -v wavesmith)\" " + link + " && ./" + link + " --help").out;
  };
  for (const std::string name : {"mc", "llvm-mc-22", "wavesmith-mc"}) {
    EXPECT_THAT(help_through(name), HasSubstr("Usage: wavesmith mc ")) << name;
  }
  EXPECT_THAT(help_through("amdclang++"), HasSubstr("Usage: wavesmith cc "));
  EXPECT_THAT(help_through("wavesmith-1.0"), HasSubstr("Usage: wavesmith COMMAND "));
}

TEST(PublicTarget, TellsWhatAProcessorHas) {
  const Target target("gfx90a:xnack-");
  EXPECT_EQ(target.processor(), "gfx90a");
  EXPECT_EQ(target.id(), "gfx90a:xnack-");
  EXPECT_EQ(target.agpr_count(), 256U);
  EXPECT_TRUE(target.has("agprs"));
  EXPECT_FALSE(target.has("wave32"));
  EXPECT_THROW(static_cast<void>(target.has("agpr")), Error);
  EXPECT_EQ(Target("fiji"), Target("gfx803"));
  EXPECT_EQ(Target("gfx1250").vgpr_count(), 1024U);
  EXPECT_EQ(processors().front().processor(), "gfx600");
}

TEST(PublicTarget, OptionsOverrideOnlyWhatTheyName) {
  const Target pal({.mcpu = "gfx1100", .triple = "amdgcn--amdpal", .wave_size = 64, .code_object_version = 5});
  const Target moved = pal.with({.mcpu = "gfx1200"});
  EXPECT_EQ(moved.triple(), "amdgcn-amd-amdpal");
  EXPECT_EQ(moved.wave_size(), 64U);
  EXPECT_EQ(moved.code_object_version(), 5U);
  EXPECT_EQ(Target("gfx900").with({.mcpu = "gfx1100"}).wave_size(), 32U);
  EXPECT_EQ(Target("gfx942:xnack+").with({.mcpu = "gfx942"}).id(), "gfx942:xnack+");
  EXPECT_THROW(Target({.mcpu = "gfx900", .wave_size = 32}), Error);
  EXPECT_THROW(Target({.mcpu = "gfx900", .triple = "x86_64-linux-gnu"}), Error);
}

}  // namespace
}  // namespace wavesmith
