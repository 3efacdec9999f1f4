// Text that was pasted or meant for another tool: stray characters, listings, preprocessor lines and LLVM 14's macros.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/format.hpp"
#include "support/face.hpp"
#include "support/scratch.hpp"

namespace wavesmith::test {
namespace {

using core::format;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

FaceOptions native() { return {{.target = {.mcpu = "gfx900"}, .output = Output::object}}; }
FaceOptions like_llvm() { return {native(), {.exact = true}}; }

// The first message's first line, or nothing if the source assembles.
std::string complaint(std::string_view source, const FaceOptions& options = native()) {
  const Assembly result = assemble_with(source, options);
  if (result.ok) return "";
  const std::string text = render(result.diagnostics.at(0));
  return text.substr(0, text.find('\n'));
}

std::string pal(std::string_view yaml) { return format(".amdgpu_pal_metadata\n{}\n.end_amdgpu_pal_metadata\n", yaml); }

constexpr std::string_view kernel = R"(.amdgcn_target "amdgcn-amd-amdhsa--gfx900"
.macro put a, b, c:vararg
  .ifc \a, x
    s_nop \b
  .endif
  .ifnb \c
    .byte \c
  .endif
.endm
.section .text.k
.globl k
n = 1
k: put x, 2, 3, 4
.if 0
.else
.irp r, 1, 2
  v_add_f32 v\r, -1.0, v[n]
.endr
.endif
.rodata
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 4
  .amdhsa_next_free_sgpr 8
.end_amdhsa_kernel
.amdgpu_pal_metadata
amdpal.version: [2, 6]
amdpal.pipelines:
  - .api: Vulkan
    .registers:
      0x2c0a: 1
    .shaders: {.a: 1, .b: true}
.end_amdgpu_pal_metadata
)";

// Puts the character at each place outside quotes that `wanted` picks.
void expect_named_everywhere(std::string_view character, std::string_view name, bool (*wanted)(std::size_t)) {
  ASSERT_EQ(complaint(kernel, {{.output = Output::object}}), "");
  unsigned line = 1;
  bool quoted = false;
  for (std::size_t at = 0; at < kernel.size(); ++at) {
    if (!quoted && wanted(at)) {
      const std::string source = std::string(kernel).insert(at, character);
      EXPECT_THAT(complaint(source, {{.output = Output::object}}),
                  AllOf(StartsWith(format("<source>:{}:", line)), HasSubstr(name)))
          << source.substr(kernel.substr(0, at).rfind('\n') + 1, 40);
    }
    quoted ^= kernel[at] == '"';
    line += kernel[at] == '\n' ? 1 : 0;
  }
}

TEST(StrayCharacters, AreNamedAtTheirLine) {
  expect_named_everywhere("\u00a0", "U+00A0", [](std::size_t) { return true; });
  const auto beside_blank = [](std::size_t at) { return kernel[at] <= ' ' || at == 0 || kernel[at - 1] <= ' '; };
  expect_named_everywhere("\u200b", "U+200B", beside_blank);
  expect_named_everywhere("\f", "U+000C", beside_blank);
  expect_named_everywhere("\uff0c", "U+FF0C", [](std::size_t at) { return kernel[at] == ','; });
  expect_named_everywhere("\xa0", "byte 0xa0: a source must be UTF-8",
                          [](std::size_t at) { return kernel[at] == ','; });
}

TEST(StrayCharacters, AreTracedToTheCallThatPassedThem) {
  EXPECT_THAT(complaint(".macro a x\ns_nop \\x\n.endm\n.macro b y\na \\y\n.endm\nb 2\u00d73"),
              StartsWith("<source>:7:4: error: stray character U+00D7 (\u00d7)"));
}

TEST(StrayCharacters, InTheTargetAreNotTakenForAMissingTarget) {
  EXPECT_THAT(complaint("\n.amdgcn_target \u201camdgcn-amd-amdhsa--gfx942\u201d", {}),
              AllOf(HasSubstr(":2:16:"), HasSubstr("U+201C")));
  EXPECT_THAT(complaint(".amdgcn_target \"amdgcn-amd-amdhsa\u2013gfx942\"", {}), HasSubstr("U+2013"));
  EXPECT_THAT(complaint(".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\u201d", {}), HasSubstr("U+201D"));
  EXPECT_THAT(complaint(".amdgcn_target amdgcn-amd-amdhsa--gfx942", {}), HasSubstr(":1:16: error: expected a string"));
}

TEST(StrayCharacters, InMetadataAreNamed) {
  for (const auto& [yaml, name] :
       std::initializer_list<std::pair<std::string_view, std::string_view>>{{".a: \u2018k.kd\u2019", "U+2018"},
                                                                            {".a: \u22121", "U+2212"},
                                                                            {".a: [1\uff0c 2]", "U+FF0C"},
                                                                            {".a: {.b\uff1a 1}", "U+FF1A"},
                                                                            {"\ufeff.a: 1", "U+FEFF"},
                                                                            {".a:\u2028.b: 1", "U+2028"},
                                                                            {".a: 'k'\u3000", "U+3000"},
                                                                            {".\u0430rgs: 1", "U+0430"},
                                                                            {".a:\u00a01\n.b: 2", "U+00A0"},
                                                                            {"\u2013 .a: 1", "U+2013"},
                                                                            {".a: !int 8\u00e9", "U+00E9"},
                                                                            {".a: 'gr\xf6\xdf'", "must be UTF-8"}}) {
    EXPECT_THAT(complaint(pal(yaml), like_llvm()), AllOf(StartsWith("<source>:2:"), HasSubstr(name))) << yaml;
  }
}

TEST(StrayCharacters, AreNotFoundInTextThatIsMeant) {
  for (const std::string_view text :
       {"gr\u00f6\u00dfe", "\u03b11", "16\u00d716 \u2013 it\u2019s", "\u540d\u3000\u524d"}) {
    for (const std::string& source :
         {pal(format(".a: {} # \u00a0", text)), pal(format("'.\u00a0': \"{}\"", text)),
          pal(format(".a: |\n  \u00a0\n  {}", text)), format(".ascii \"{}\" ; \u00a0", text),
          format(".if 0\n\u00a0prose\n.endif\n.macro m t\n.ifnc \\t, x\n.ascii \"\\t\"\n.endif\n.endm\nm \"{}\"",
                 text)}) {
      const Assembly result = assemble_with(source, native());
      ASSERT_TRUE(result.ok) << source;
      EXPECT_THAT(std::string(result.bytes.begin(), result.bytes.end()), HasSubstr(text));
    }
  }
  EXPECT_EQ(complaint(".macro m t\n.ascii \"\\t\"\n.endm\nm gr\u00f6\u00dfe\n.section gr\u00f6\u00dfe\n" +
                      pal("gr\u00f6\u00dfe: 1")),
            "");
}

TEST(Encodings, GetOneMessage) {
  using namespace std::string_view_literals;
  for (const std::string_view source : {"\xff\xfes\0_\0"sv, "\0s\0_"sv, "s\0\0\0_\0\0\0"sv, "s_nop \xe9"sv}) {
    EXPECT_THAT(complaint(source), HasSubstr("a source must be UTF-8, not UTF-16 or the like"));
  }
}

TEST(Listings, AreCalledWhatTheyAre) {
  const std::string code = "\ts_endpgm  // 000000001000: BF810000\n";
  for (const std::string head : {"\n/tmp/k.o:\tfile format elf64-amdgpu\n\nDisassembly of section .text:\n<k>:\n",
                                 "Disassembly of section .text:\n<k>:\n", "0000000000001000 <k>:\n", "<L0>:\r\n",
                                 "\t\t0000000000000048:  R_AMDGPU_REL32_LO\text\n"}) {
    for (const FaceOptions& options : {native(), FaceOptions{}}) {
      EXPECT_THAT(complaint(head + code, options), AllOf(HasSubstr("llvm-objdump"), HasSubstr("dis --source")));
      EXPECT_EQ(assemble_with(head + head, options).diagnostics.size(), 1);
    }
  }
  EXPECT_EQ(complaint(code), "");
  EXPECT_THAT(complaint("\ts_branch gone  // 000000001000: BF82FFFF\n", {{.target = {.mcpu = "gfx900"}}}),
              AllOf(HasSubstr("'gone'"), HasSubstr("llvm-objdump")));
  EXPECT_THAT(complaint("s_bad // file format elf64-amdgpu"), Not(HasSubstr("llvm-objdump")));
}

TEST(PreprocessorLines, AreRefused) {
  for (const std::string_view lines :
       {"#ifdef A", "#ifndef A // guard", "  #if 0", "#if defined(A) && !defined B", "# if A > 1\n# else\n# endif",
        "#elif A", "#else", "#endif /* A */", "#define tile", "# define X", "# define tile 4", "#\tdefine f(x) s_nop x",
        "#undef X", "#include \"a.inc\"", "# include <a.h>", "#error no tile", "# warning \"w\"", "#pragma once"}) {
    const std::string source = format("s_nop 0\n{}\ns_endpgm", lines);
    EXPECT_THAT(complaint(source), AllOf(StartsWith("<source>:2:"), HasSubstr("cpp -x assembler-with-cpp"))) << lines;
    EXPECT_EQ(complaint(source, like_llvm()), "") << lines;
  }
}

TEST(PreprocessorLines, AreRefusedWhereverTheyWouldCount) {
  FaceOptions options = native();
  options.read_include = [](std::string_view) { return "\n#ifdef A"; };
  EXPECT_THAT(complaint(".include \"a.inc\"", options), AllOf(StartsWith("a.inc:2:1:"), HasSubstr("write .ifdef")));
  for (const std::string& source : {std::string(".macro m\n#if A\n.endm\nm"), std::string(".amdhsa_kernel k\n#if A"),
                                    pal("#if A\n.a: 1\n#endif"), pal("#include \"a.yaml\"")}) {
    EXPECT_THAT(complaint(source), AllOf(StartsWith("<source>:2:1:"), HasSubstr("preprocessor"))) << source;
  }
  EXPECT_THAT(complaint("#include \"target.h\"", {}), HasSubstr("preprocessor"));
}

TEST(PreprocessorLines, AreNotSeenInRemarks) {
  for (const std::string& source : std::initializer_list<std::string>{
           "# if all is well, the wave ends\n# else we go on\n# endif", "# if x > 0\n# else", "#if all is well",
           "# define the tile", "# define registers", "# define LDS layout", "# include the bias", "# error handling",
           "# 12 \"f.S\" 1", "#line 12", "#s_waitcnt vmcnt(14)", "#APP", "#", "a: #else", "; #if 0", "/*\n#if 0\n*/",
           ".if 0\n#if A\n#endif\n.endif", pal("#if needed\n#define it\n#else\n.a: 1 #endif")}) {
    EXPECT_EQ(complaint(source), "") << source;
  }
}

constexpr std::string_view for_llvm_14 =
    ".altmacro\n.macro drain lgkmcnt\ns_waitcnt lgkmcnt(\\lgkmcnt)\n.endm\ndrain 2\n";

TEST(OldAltmacro, IsSuggestedOnlyWhereItCures) {
  EXPECT_THAT(complaint(for_llvm_14), HasSubstr("--old-altmacro"));
  const Assembly mixed = assemble_with(format("s_bad\n{}", for_llvm_14), native());
  ASSERT_EQ(mixed.diagnostics.size(), 2);
  EXPECT_THAT(mixed.diagnostics[0].message, Not(HasSubstr("altmacro")));
  EXPECT_THAT(mixed.diagnostics[1].message, HasSubstr("--old-altmacro"));
  for (const std::string& source : {std::string(".altmacro\n.macro m a\ns_nop a, \\a\n.endm\nm 1"),
                                    format("{}.macro m op\nop 0\n.endm\nm s_nop", for_llvm_14)}) {
    EXPECT_THAT(complaint(source), AllOf(HasSubstr("error"), Not(HasSubstr("altmacro")))) << source;
  }
}

class Cc : public testing::Test, protected Scratch {
 protected:
  [[nodiscard]] Outcome cc(const std::string& words) const { return run("wavesmith cc -mcpu=gfx900 -c " + words); }
};

TEST_F(Cc, SpellsOldAltmacroItsOwnWay) {
  write("k.s", std::string(for_llvm_14));
  EXPECT_THAT(cc("k.s").err, HasSubstr(" -Wa,--old-altmacro "));
  EXPECT_EQ(cc("k.s -Wa,--old-altmacro").status, 0);
}

TEST_F(Cc, TakesWhatThePreprocessorWouldNotChange) {
  write("k.S", "# a remark on N\ns_nop 1 ; N\n.ascii \"N\"\n");
  ASSERT_EQ(cc("k.S -DN=2 -UM -o one").status, 0);
  ASSERT_EQ(cc("-x assembler-with-cpp - -o two <k.S").status, 0);
  ASSERT_EQ(cc("-x assembler k.S -o plain").status, 0);
  EXPECT_EQ(read("one"), read("plain"));
  EXPECT_EQ(read("two"), read("plain"));
}

TEST_F(Cc, RefusesWhatThePreprocessorWouldChange) {
  for (const std::string lines :
       {"#ifdef N\n#endif", "# if N\n# endif", "N = 1", ".ifdef __gfx900__\n.endif", "; joined \\\ns_nop 0"}) {
    write("k.S", "\n" + lines);
    write("k.s", "\n" + lines);
    for (const std::string words : {"k.S -DN=2", "-x assembler-with-cpp k.s -D N"}) {
      const Outcome outcome = cc(words);
      EXPECT_EQ(outcome.status, 1) << lines;
      EXPECT_THAT(outcome.err, AllOf(HasSubstr(":2:"), HasSubstr("preprocessor"))) << lines;
    }
    EXPECT_EQ(cc("k.s -DN=2").status, 0) << lines;
  }
}

}  // namespace
}  // namespace wavesmith::test
