// Types the manual's walks as a reader would.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/lines.hpp"
#include "support/scratch.hpp"

namespace wavesmith::test {
namespace {

struct Command {
  std::string text;
  std::vector<std::string> shown;  // parts of its output
};

// Those of the blocks `sh` and `console`.
std::vector<Command> commands_of(const std::string& page) {
  std::vector<Command> commands;
  std::string block;
  for (const std::string& line : lines_of(std::string(core::InputFile::binary(page).text()))) {
    if (line.starts_with("```")) {
      block = line.substr(3);
    } else if (block != "sh" && block != "console") {
      continue;
    } else if (!commands.empty() && commands.back().text.ends_with('\\')) {
      commands.back().text += '\n' + line;
    } else if (block == "sh" || line.starts_with("$ ")) {
      commands.push_back({line.substr(block == "sh" ? 0 : 2)});
    } else if (line != "...") {
      commands.back().shown.push_back(line);
    }
  }
  return commands;
}

void type(const Scratch& scratch, const Command& command) {
  const Outcome outcome = scratch.run(command.text);
  for (const std::string& line : command.shown)
    EXPECT_THAT(outcome.out + outcome.err, testing::HasSubstr(line)) << command.text;
  const bool shows_error = !command.shown.empty() && command.shown[0].find(": error: ") != std::string::npos;
  const bool differs = command.text.starts_with("wavesmith diff ");
  EXPECT_EQ(outcome.status, shows_error || differs ? 1 : 0) << command.text << '\n' << outcome.err;
}

TEST(Manual, Tutorial) {
  const Scratch scratch;
  ASSERT_EQ(scratch.status_of("sed -n '/^```asm/,/^```/{/^```/!p}' $PROJECT/docs/tutorial.md >reverse.s"), 0);
  for (const Command& command : commands_of("docs/tutorial.md")) type(scratch, command);
  EXPECT_EQ(scratch.status_of("wavesmith check reverse.hsaco 2>/dev/null"), 0);
}

TEST(Manual, Patching) {
  const Scratch scratch;
  ASSERT_EQ(scratch.status_of("ln -s $PROJECT/examples ."), 0);
  for (const Command& command : commands_of("docs/patching.md")) {
    if (command.text.starts_with("wavesmith as saxpy.s"))
      type(scratch, {"sed -i 's/  global_store/  v_max_f32 v4, 0, v4\\n&/' saxpy.s"});
    type(scratch, command);
  }
  // -1 * 2 + 0 was stored, and is now 0.
  scratch.write("x", std::string_view("\0\0\0\x40", 4));
  const std::string launch = " --grid 1 --workgroup 256 --arg file:x --arg zeros:4 --arg f32:-1 --arg u32:1 --save 1=y";
  type(scratch, {"wavesmith run libsaxpy.so" + launch + " && od -An -tx4 y", {"c0000000"}});
  type(scratch, {"wavesmith run patched/libsaxpy.so" + launch + " && od -An -tx4 y", {"00000000"}});
}

TEST(Manual, Running) {
  const Scratch scratch;
  ASSERT_EQ(scratch.status_of("ln -s $PROJECT/examples . && head -c 4000 /dev/zero | tee x.bin >y.bin"), 0);
  for (const Command& command : commands_of("docs/run.md")) type(scratch, command);
  EXPECT_EQ(scratch.read("result.bin").size(), 4000U);
}

}  // namespace
}  // namespace wavesmith::test
