// The stored format of recovered sources. Version 0.1.0 wrote the files in format1/.
#include <fstream>
#include <sstream>

#include "disassembler/workbench.hpp"

namespace wavesmith::test {
namespace {

std::string old_source(const std::string& name) {
  std::ostringstream text;
  text << std::ifstream("tests/disassembler/format1/" + name).rdbuf();
  return text.str();
}

std::string hex(const ByteList& bytes) {
  std::string text;
  for (const std::uint8_t byte : bytes) text += format("{:02x}", byte);
  return text;
}

std::string complaint(const std::string& source) {
  const Assembly result = assemble(source, {.output = Output::raw});
  return result.ok ? "" : result.diagnostics.at(0).message;
}

constexpr std::string_view gfx900_code =
    "ff00c27d9cfffffff002004c000804d285020a04f902003ef2168506ff4a007e0000d83ffeff00b0000004d2f2020a04";

TEST(Format, Version1GivesTheSameBytes) {
  EXPECT_EQ(hex(build(old_source("gfx900.s"), Output::raw)), gfx900_code);
  EXPECT_EQ(hex(build(old_source("gfx1250.s"), Output::raw)),
            "f4f20e7e00402acc01e90108090020cc02ff1904003e0000004016cc01050e1c81020078ff6c80be0000c03ff2d8007e"
            "00003ed702ff01009cffffff02090048ffffffffffffffff");
  EXPECT_THAT(hex(build(old_source("kernel.s"))), HasSubstr("00104bd701e50904ff0280919cfffffffdff85bf000081bf"));
}

TEST(Format, Version1IsKnownAfterAnEditorHasSavedIt) {
  std::string saved = "\xef\xbb\xbf";
  for (const char letter : old_source("gfx900.s")) saved += letter == '\n' ? "\r\n" : std::string(1, letter);
  EXPECT_EQ(hex(build(saved, Output::raw)), gfx900_code);
}

TEST(Format, OnlyVersion1SpellsBitsAsPlainNumbers) {
  const std::string old = old_source("gfx900.s");
  EXPECT_THAT(complaint(old.substr(old.find('\n'))), HasSubstr("negative number"));
  EXPECT_THAT(complaint(replaced(old, "\n\n", "\n// wavesmith source format 2\n")), HasSubstr("negative number"));
}

TEST(Format, Version2IsStatedAndGivesTheSameBytes) {
  for (const std::string mcpu : {"gfx900", "gfx1250"}) {
    const ByteList code = build(old_source(mcpu + ".s"), Output::raw);
    const std::string source = show_raw(code, mcpu, true);
    EXPECT_THAT(source, HasSubstr("// wavesmith as --raw\n// wavesmith source format 2\n"));
    EXPECT_THAT(source, Not(HasSubstr(".long")));
    EXPECT_EQ(build(source, Output::raw), code);
  }
}

TEST(Format, ALaterVersionIsRefusedByName) {
  const std::string source = show_raw({0, 0, 0x81, 0xbf}, "gfx900", true);
  EXPECT_THAT(complaint(replaced(source, "format 2", "format 3")), HasSubstr("has format 3"));
  EXPECT_THAT(complaint("// A licence\n\n" + replaced(source, "format 2", "format 2.1")), HasSubstr("has format 2.1"));
}

}  // namespace
}  // namespace wavesmith::test
