// What commands do to the files that are already there, and depfiles as Make and Ninja read them.
#include <gmock/gmock.h>

#include <filesystem>

#include "base/format.hpp"
#include "support/scratch.hpp"

namespace wavesmith {
namespace {

using core::format;
using testing::HasSubstr;

class Outputs : public testing::Test, protected test::Scratch {
 protected:
  void SetUp() override {
    write("k.s", ".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n.include \"k.inc\"\n.type k,@function\nk: s_endpgm\n");
    write("k.inc", ".data\n.incbin \"table.o\"\n.text\n");
    write("table.o", "data");
    write("table.s", "s_endpgm\n");
    write("bytes", "0 0 0x81 0xbf\n");
    write("flags", "--mcpu=gfx900");
    ASSERT_EQ(
        run("wavesmith as k.s -o k.co && wavesmith as -c k.s && ln -s k.s soft && ln k.s hard && ln -s new dangling")
            .err,
        "");
  }

  [[nodiscard]] std::string snapshot() const { return run("ls -Ri; cksum *").out; }

  void expect_refused(std::initializer_list<const char*> commands, const std::string& cause) const {
    const std::string before = snapshot();
    for (const char* command : commands) {
      const test::Outcome outcome = run(format("wavesmith {}", command));
      EXPECT_EQ(outcome.status, 2) << command;
      EXPECT_THAT(outcome.err, HasSubstr(cause)) << command;
      ASSERT_EQ(snapshot(), before) << command;
    }
  }
};

TEST_F(Outputs, NoneReplacesAnythingThatWasRead) {
  expect_refused({"as k.s -o soft",
                  "as k.s -o hard",
                  "as - -o k.s <k.s",
                  "as k.s -o k.inc",
                  "as k.s -o table.o",
                  "as k.s -MF k.s",
                  "as k.s -MF k.inc",
                  "as -E k.s -o k.inc",
                  "as -E k.s >>k.s",
                  "as k.o -o k.o",
                  "as k.s @flags -o flags",
                  "as -E k.s table.s",
                  "as -c k.s table.s -MD -j2 @flags",
                  "cc -c -mcpu=gfx900 table.s k.s",
                  "cc -mcpu=gfx900 k.s -MF k.inc",
                  "mc -o k.inc <k.inc",
                  "mc @flags --disassemble bytes -o bytes",
                  "dis k.co -o ./k.co",
                  "dis --json - -o k.co <k.co",
                  "dis --raw @flags k.co -o flags",
                  "objdump -d k.co >>k.co",
                  "analyze k.s --svg k.inc",
                  "analyze k.co --dot k.co",
                  "ls k.co 1<>k.co",
                  "check --json k.s >>k.inc"},
                 "would replace");
}

TEST_F(Outputs, NoTwoAreOneFile) {
  expect_refused({"as k.s -o new -MF ./new", "as k.s -o new -MF dangling", "as k.s -o k.co -MF ./k.co",
                  "as k.s --out-dir a/b -MF a/b/../b/k.hsaco"},
                 "are one file");
  expect_refused({"cc -mcpu=gfx900 k.s -o k.d -MD", "cc -c -mcpu=gfx900 k.s ./k.s"}, "written twice");
  EXPECT_EQ(run("wavesmith as k.s -o /dev/null -MF /dev/null").status, 0);
}

TEST_F(Outputs, ADepfileThatFailsTakesItsOutputWithIt) {
  EXPECT_EQ(run("wavesmith as k.s -o new -MF missing/k.d").status, 1);
  EXPECT_THAT(run("cp k.s 'a(b)' && wavesmith as 'a(b)' -o new -MD").err, HasSubstr("a depfile cannot name 'a(b)'"));
  EXPECT_FALSE(std::filesystem::exists(path("new")));
}

TEST_F(Outputs, AReplacedFileKeepsItsMode) {
  for (const std::string mode : {"600", "444", "664", "750"}) {
    for (const char* command : {"as k.s -o", "as k.s -MF", "dis k.co -o", "analyze k.s --svg"}) {
      EXPECT_EQ(
          run(format("umask 022; install -m {} /dev/null old && wavesmith {} old && test -s old && stat -c %a old",
                     mode, command))
              .out,
          mode + "\n")
          << command;
    }
  }
}

TEST_F(Outputs, ExtractKeepsOtherContents) {
  ASSERT_EQ(run("ar rc both.a k.co k.o && wavesmith extract both.a -o out && wavesmith extract both.a -o out").status,
            0);
  ASSERT_EQ(run("rm out/*.hsaco && echo other >out/both-1-gfx900.o").status, 0);
  const test::Outcome outcome = run("wavesmith extract both.a -o out");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("other contents"));
  EXPECT_EQ(run("cat out/*").out, "other\n");
}

class Depfiles : public testing::TestWithParam<const char*>, protected test::Scratch {
 protected:
  // The source, its output and its include all have the awkward name in theirs.
  void SetUp() override {
    write("name", GetParam());
    write("a1.i", "");  // what a wildcard could take for the include
    write(format("{}.s", GetParam()), format(".include \"{}\"\n", quoted(format("{}.i", GetParam()))));
    write(format("{}.i", GetParam()), "s_endpgm\n");
  }

  static std::string quoted(std::string_view name) {
    std::string text;
    for (const char letter : name) text += format("\\{:03o}", std::uint8_t(letter));
    return text;
  }

  [[nodiscard]] test::Outcome with_name(const std::string& command) const { return run("N=$(cat name); " + command); }

  static constexpr std::string_view compile = R"(wavesmith cc -c -mcpu=gfx900 -MF k.d -o k.o -- "$(cat name).s")";
};
using MakeDepfiles = Depfiles;

void expect_statuses(const test::Outcome& outcome) { EXPECT_EQ(outcome.out + outcome.err, "0\n1\n1\n"); }

TEST_P(MakeDepfiles, NameTheOutputAndWhatItNeeds) {
  expect_statuses(with_name(R"(wavesmith cc -c -mcpu=gfx900 -MP -MF k.d -o "$N.o" -- "$N.s"
    printf '%%.o:\n\t@:\ninclude k.d\n' >Makefile; touch -d '2 hours ago' ./*; touch -d '1 hour ago' ./*.o
    ask() { case $N in *%*) make -rq "$N.o" ;; *) make -rq ;; esac; echo $?; }
    ask; touch "./$N.i"; ask; rm "./$N.i"; ask)"));
}

INSTANTIATE_TEST_SUITE_P(Any, MakeDepfiles,
                         testing::Values("a b", "a#b", "a$b", "gfx90a:xnack-", "a\\b", "a\\ b", "a\\#b", "a%b", "a*",
                                         "a?", "a[1]", "a[2]", "a=b", "=b", "a := b", "a;b", "a(b)", "~", "a&",
                                         "a'\"b"));

TEST_P(Depfiles, ServeNinja) {
  write("build.ninja", "rule cc\n command = sh compile\n depfile = k.d\nbuild k.o: cc\n");
  write("compile", compile);
  expect_statuses(with_name(R"sh(touch -d '2 hours ago' ./*; ninja >/dev/null; ask() { ninja -n | grep -c compile; }
    ask; touch -d '1 hour' "./$N.i"; ask; rm "./$N.i"; ask)sh"));
}

INSTANTIATE_TEST_SUITE_P(Any, Depfiles,
                         testing::Values("a b", "a#b", "a$b", "gfx90a:xnack-", "a\\b", "a\\ b", "a%b", "a[2]", "a=b",
                                         "a(b)", "\u00e9t\u00e9"));

}  // namespace
}  // namespace wavesmith
