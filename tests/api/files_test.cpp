// What the library reads, and what it does when a file changes under it.
#include <gmock/gmock.h>

#include "base/format.hpp"
#include "support/scratch.hpp"
#include "wavesmith/wavesmith.h"
#include "wavesmith/wavesmith.hpp"

namespace wavesmith {
namespace {

using core::format;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Reading : public testing::Test, protected test::Scratch {
 protected:
  // Too large to be read when it is opened.
  std::string write_large_object() {
    const std::string source(core::InputFile::source("examples/saxpy-gfx1100.s").text());
    const std::string bytes(core::text_of(assemble(source + ".section .rodata\n.fill 5 << 20, 1, 7\n").bytes));
    write("large", bytes);
    return bytes;
  }
};

TEST_F(Reading, TextInMemoryReachesOnlyWhatItIsOffered) {
  ASSERT_EQ(
      run("mkdir -p offered/sub offered-not && ln -s ../secret offered/out && ln -s .. offered/up && "
          "ln -s sub/b offered/in && ln -s offered alias && echo s_nop 1 | tee secret offered-not/c >offered/sub/b")
          .status,
      0);
  write("offered/sub/a", ".include \"b\"");
  write("offered/leak", ".include \"../secret\"");
  const AssembleOptions options{.target = {"gfx900"}, .include_directories = {"", path("alias")}};
  for (const std::string& name :
       {std::string("sub/a"), std::string("in"), std::string("sub/../in"), path("offered/in")})
    EXPECT_TRUE(assemble(format(".include \"{}\"", name), options).ok) << name;
  for (const std::string& name : std::vector<std::string>{"../secret", "out", "up/secret", "../offered-not/c", "secret",
                                                          path("secret"), "CMakeLists.txt", "missing"}) {
    for (const char* directive : {".include", ".incbin"}) {
      const std::string text = format("{} \"{}\"", directive, name);
      const AssemblyInput input{path("named-like-a-file.s"), text};
      for (const auto& messages : {assemble({&input, 1}, options).diagnostics, check(input, {options}).diagnostics,
                                   analyze(input, {options}).diagnostics}) {
        EXPECT_THAT(messages.at(0).message, HasSubstr("text in memory reaches only")) << text;
      }
    }
  }
  EXPECT_FALSE(assemble(".include \"leak\"", options).ok);
  const AssemblyInput by_path{path("offered/leak")};
  EXPECT_TRUE(assemble({&by_path, 1}, options).ok);
  EXPECT_EQ(run("echo '.include \"secret\"' | wavesmith cc -mcpu=gfx900 -x assembler-with-cpp -").err, "");
}

TEST_F(Reading, OnlyTheWantedPartOfAHugeFileIsIncluded) {
  ASSERT_EQ(run("truncate -s 20G huge && printf tail >>huge").status, 0);
  const AssembleOptions options{.target = {"gfx900"}, .output = Output::raw, .include_directories = {path("")}};
  EXPECT_EQ(core::text_of(assemble(".incbin \"huge\", (20 << 30) + 1, 2", options).bytes), "ai");
  EXPECT_THAT(assemble(".incbin \"huge\"", options).diagnostics.at(0).message, HasSubstr("'section_size'"));
  EXPECT_THAT(assemble(".include \"huge\"", options).diagnostics.at(0).message, HasSubstr("'expanded_bytes'"));
  EXPECT_THAT(run("wavesmith as huge").err, HasSubstr("more than the limit"));
}

TEST_F(Reading, AFileThatChangesGivesItsOldBytesOrAnError) {
  for (const char* change : {": >large", "printf x >>large", "printf x | dd of=large bs=1 seek=99999 conv=notrunc",
                             "cp -p large copy && printf x | dd of=large conv=notrunc && touch -r copy large"}) {
    const std::string bytes = write_large_object();
    ASSERT_EQ(run("sleep 0.02").status, 0);  // longer than a tick of the clock that stamps files
    const Binary binary = Binary::open(path("large"));
    const CodeObject taken = binary.object(0);
    ASSERT_EQ(run(change).status, 0);
    EXPECT_TRUE(core::text_of(taken.bytes()) == bytes) << change;
    EXPECT_THAT([&] { (void)binary.object(0); }, ThrowsMessage<Error>(HasSubstr("has changed"))) << change;
  }
}

TEST_F(Reading, AFileThatIsReplacedGivesItsOldBytes) {
  const std::string bytes = write_large_object();
  const Binary binary = Binary::open(path("large"));
  write("large", "another");
  EXPECT_TRUE(core::text_of(binary.object(0).bytes()) == bytes);
}

TEST_F(Reading, WarningsAboutASourceReachCallersWithoutACallback) {
  const Assembly assembly =
      assemble(".section .eh_frame,\"a\"\n.long 99", {.target = {"gfx900"}, .output = Output::object});
  const Disassembly result = disassemble(Binary::view(assembly.bytes), {.source = true}, {[](std::string_view) {}});
  EXPECT_THAT(result.warnings, testing::ElementsAre(HasSubstr(".eh_frame is kept as data")));

  wavesmith_binary* binary =
      wavesmith_binary_from_bytes(assembly.bytes.data(), assembly.bytes.size(), nullptr, 0, nullptr);
  wavesmith_object* object = wavesmith_binary_object(binary, 0, nullptr);
  wavesmith_disassembly* text = wavesmith_disassemble(object, nullptr, true, nullptr);
  wavesmith_object_free(object);
  wavesmith_binary_free(binary);
  ASSERT_EQ(text->warning_count, 1U);
  EXPECT_EQ(text->warnings[0], result.warnings.at(0));
  EXPECT_THAT(std::string(text->text, text->size), HasSubstr(".amdgcn_target"));
  wavesmith_disassembly_free(text);
}

}  // namespace
}  // namespace wavesmith
