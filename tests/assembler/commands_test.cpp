// `as`, `mc` and `cc`, run as a user would, and held against LLVM's tools.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/scratch.hpp"

namespace wavesmith::test {
namespace {

using testing::HasSubstr;

class Commands : public testing::Test, protected Scratch {
 protected:
  void SetUp() override {
    const std::string target = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n";
    write("a.s", target + ".include \"my part.inc\"\n.globl a\n.protected b\na: s_mov_b32 s0, b@rel32@lo+4\ns_nop N\n");
    write("b.s", target + ".globl b\n.protected b\nb: s_endpgm\n");
    write("my part.inc", "N = 3\n");
  }

  void expect_success(const std::string& command) const {
    const Outcome outcome = run(command);
    EXPECT_EQ(outcome.status, 0) << command << "\n" << outcome.out << outcome.err;
  }
};

TEST_F(Commands, AsLinksSourcesAndObjectsAlike) {
  expect_success(
      "wavesmith as a.s b.s -j2 -o one && wavesmith as -c a.s b.s && wavesmith as a.o b.o -o two && cmp one two");
  expect_success("wavesmith as -c -j2 a.s b.s --out-dir out -MD && cmp a.o out/a.o && cmp b.o out/b.o");
  EXPECT_EQ(read("out/a.o.d"), "out/a.o: a.s my\\ part.inc\n");
}

TEST_F(Commands, AFailureLeavesTheOldOutput) {
  write("bad.s", "s_nop 0\n.err\n");
  write("old", "kept");
  EXPECT_EQ(run("wavesmith as --mcpu gfx900 bad.s -o old").status, 1);
  EXPECT_EQ(run("wavesmith mc -mcpu=gfx900 bad.s -o old").status, 1);
  EXPECT_EQ(read("old"), "kept");
  EXPECT_EQ(run("wavesmith as b.s -o b.s").status, 2);
  EXPECT_THAT(run("wavesmith mc -mcpu=gfx9000 b.s").err, HasSubstr("gfx900"));
}

TEST_F(Commands, CcRefusesUndefinedSymbolsAndUnknownFlags) {
  const std::string cc = "wavesmith cc -x assembler -target amdgcn-amd-amdhsa -mcpu=gfx900 ";
  expect_success(cc + "-fPIC -Wa,-defsym,X=1 -Xlinker --build-id=sha1 a.s b.s -o k");
  EXPECT_THAT(run(cc + "a.s -o k").err, HasSubstr("a.s:5:"));
  EXPECT_THAT(run(cc + "-flto b.s").err, HasSubstr("-flto"));
  EXPECT_THAT(run(cc + "-Wl,--icf=all b.s").err, HasSubstr("icf"));
}

TEST_F(Commands, McPrintsWhatLlvmPrints) {
  write("text.s",
        "f:\n1: s_branch 1b\ns_mov_b32 s0, x@rel32@lo+4\n.globl f\n.type f,@function\n.size f, .-f\n.p2align 4\n"
        ".section .a,\"aMS\",@progbits,1\n.ascii \"a\\n\"\n.long x*(y+1), 3\n.fill 2, 4, 7\n.comm c, 8, 2\n");
  write("bytes.txt", "0x00 0x00 0x81 0xbf # a comment\n[0xff,0xff,0xff,0xff]\n[1,0,0x80,0xbf]\n");
  for (const std::string input : {"text.s", "-disassemble bytes.txt"}) {
    const std::string flags = " -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -show-encoding " + input;
    const Outcome ours = run("wavesmith mc" + flags);
    const Outcome theirs = run("llvm-mc-22" + flags);
    EXPECT_EQ(ours.out, theirs.out);
    EXPECT_EQ(ours.status, theirs.status);
    EXPECT_EQ(ours.err.substr(0, ours.err.find('\n')), theirs.err.substr(0, theirs.err.find('\n')));
  }
}

}  // namespace
}  // namespace wavesmith::test
