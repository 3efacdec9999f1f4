// The language, its errors and its limits, through the library.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "base/format.hpp"
#include "object/elf/reader.hpp"
#include "wavesmith/assemble.hpp"

namespace wavesmith {
namespace {

using core::format;
using testing::HasSubstr;

AssembleOptions raw(const std::string& mcpu = "gfx900") { return {.target = {.mcpu = mcpu}, .output = Output::raw}; }

// The code in hexadecimal, or the messages.
std::string outcome(std::string_view source, const AssembleOptions& options = raw()) {
  const Assembly result = assemble(source, options);
  std::string text;
  for (const std::uint8_t byte : result.bytes) text += format("{:02x}", byte);
  if (result.ok) return text;
  for (const Diagnostic& diagnostic : result.diagnostics) text += render(diagnostic);
  return text;
}

std::string times(int count, std::string_view text) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

struct Case {
  std::string source;
  std::string expected;
};

void expect_bytes(std::initializer_list<Case> cases) {
  for (const Case& one : cases) EXPECT_EQ(outcome(one.source), one.expected) << one.source;
}

void expect_one_error(std::initializer_list<Case> cases, const AssembleOptions& options = raw()) {
  for (const Case& one : cases) {
    const Assembly result = assemble(one.source, options);
    EXPECT_FALSE(result.ok);
    ASSERT_EQ(result.diagnostics.size(), 1) << one.source.substr(0, 200);
    EXPECT_THAT(render(result.diagnostics[0]), HasSubstr(one.expected));
  }
}

TEST(Expressions, HaveTheGnuAssemblersPrecedence) {
  expect_bytes({
      {".byte 1 + 2 & 3, 2 * 3 + 4 << 1, 1 < 2, 1 && 2, !0, 5 ! 2, -7 % 2", "030eff0101fdff"},
      {".byte 0b101, 017, 0x1fULL, 'a', '\\n', -1 >> 60", "050f1f610a0f"},
      {".byte max(1, later, 3), or(1, 4), alignto(5, 4), totalnumvgprs(3, 5)\nlater = 7", "07050805"},
      {".byte extrasgprs(1, 0, 0), extrasgprs(0, 1, 0), occupancy(10, 4, 256, 8, 10, 0, 85)", "020602"},
  });
  EXPECT_EQ(outcome(".byte totalnumvgprs(3, 5), extrasgprs(0, 0, 0)", raw("gfx942")), "0b06");
}

TEST(Symbols, MeanWhatTheyMeantWhereTheyAreUsed) {
  expect_bytes({
      {".byte x\nx = 1\n.byte x\nx = y\n.byte x\ny = 5\nx = 7\ny = 6", "010105"},
      {"a:\nx = a\n.rept 5000\nx = x + 1\n.endr\n.short x - a", "8813"},
      {"1: s_branch 1f\n1: s_branch 1b", "000082bfffff82bf"},
      {"v_mov_b32 v7, s3\n.byte .amdgcn.next_free_vgpr, .amdgcn.next_free_sgpr", "03020e7e0804"},
      {"s_mov_b32 s0, later\nlater = 9", "ff0080be09000000"},
  });
}

TEST(Macros, SubstituteTheirArguments) {
  expect_bytes({
      {".macro m a, b=7\n.byte \\a, \\b\n.endm\nm 1\nm 1 + 1 3\nm b=4, a=5", "010702030504"},
      {".macro m all:vararg\n.byte \\all, \\@, \\+\n.endm\nm 8, 9\nm 7", "08090000070101"},
      {".macro .down n\n.if \\n == 0\n.exitm\n.endif\n.byte \\n\n.down (\\n-1)\n.endm\n.down 3", "030201"},
      {".macro outer n\n.macro inner\n.byte \\n\\()0\n.endm\n.endm\nouter 1\ninner\n.purgem inner\nouter 2\ninner",
       "0a14"},
      {".irp i, 1, 2\n.irpc j, 34\n.byte \\i\\j\n.endr\n.endr\n.rept 2\n.byte \\+\n.endr", "0d0e17180001"},
      {".altmacro\n.macro m a, b\n.ascii \"a&b\"\n.endm\nm %1+2, <!>>", "333e"},
      {".ifc a b, a b\n.byte 1\n.elseif missing\n.else\n.byte 2\n.endif\n.ifndef x\n.byte 3\n.endif", "0103"},
  });
}

TEST(Macros, CanKeepBareNamesAsOlderLlvmDid) {
  const std::string source = "a = 1\n.altmacro\n.macro m a\n.byte a, \\a\n.endm\nm 2";
  EXPECT_EQ(outcome(source), "0202");
  AssembleOptions options = raw();
  options.old_altmacro = true;
  EXPECT_EQ(outcome(source, options), "0102");
}

TEST(RepeatedLines, FollowTheSymbolsThatTheyName) {
  std::string expected;
  for (int i = 0; i < 3000; ++i) expected += format("{:02x}0080bf", i % 7);
  EXPECT_EQ(outcome(".rept 3000\nn = \\+ % 7\ns_nop n ; the same text\n.endr"), expected);

  // The symbol gets a successor, and then stops being a constant.
  const std::string line = "s_mov_b32 s0, n\n";
  EXPECT_THAT(outcome("n = 1\n" + times(2000, line) + ".long n@abs32@lo\nn = 2\n" + line + "n = m\n" + line + "m = 3"),
              testing::EndsWith("810080be01000000820080beff0080be03000000"));
  const std::string compare = "v_cmp_eq_u32_e32 vcc_lo, 0, v0\n";
  EXPECT_THAT(outcome(times(2000, compare) + ".Lwavesmith.wave_size = 64\n" + compare, raw("gfx1030")),
              HasSubstr(":2002:"));
}

TEST(RepeatedLines, GiveWhatEachGivesAlone) {
  std::vector<std::pair<std::string, std::string>> lines;
  for (const int gap : {1, 17, 33, 48, 49, 50, 51, 80, 300}) {
    for (const std::string_view last : {"1", "2", "v1", "v11", "4/2", "0x12345"}) {
      for (const std::string_view end : {"\n", "\r\n", " \n", " ; 1\n", "// 2\n", " /* ; */\n", "\rs_nop 1\n"}) {
        const std::string line = format("v_mov_b32 v0,{:{}}{}{}", "", gap, last, end);
        lines.emplace_back(line, outcome(line));
      }
    }
  }
  std::mt19937 random(7);
  std::string source, expected;
  for (int i = 0; i < 6000; ++i) {
    const auto& [line, bytes] = lines[random() % lines.size()];
    source += std::array{"\t", "", "    ", "1: ", "\n; note\n\t"}[random() % 5] + line;
    expected += bytes;
  }
  EXPECT_TRUE(outcome(source) == expected);
}

TEST(RepeatedLines, GiveWayToAMacroAndKeepTheirOtherEffects) {
  const std::string start = times(1200, "s_nop 0\nv_mov_b32 v9, 0\n");
  const auto after_start = [&](const std::string& more) { return outcome(start + more).substr(1200 * 16); };
  const std::string macro = ".macro s_nop n\n.long 7\n.endm\n";
  EXPECT_EQ(after_start(macro + "s_nop 0\n.purgem s_nop\ns_nop 0\n"), "07000000000080bf");
  EXPECT_EQ(after_start(macro + ".macros_off\ns_nop 0\n.macros_on\ns_nop 0\n"), "000080bf07000000");
  EXPECT_EQ(after_start(".amdgcn.next_free_vgpr = 0\nv_mov_b32 v9, 0\n.long .amdgcn.next_free_vgpr\n"),
            "8002127e0a000000");
  AssembleOptions tight = raw();
  tight.limits.section_size = 512 + 1200 * 8 - 1;  // the section itself counts too
  EXPECT_THAT(outcome(start, tight), testing::ContainsRegex(":2400:.*'section_size'"));
}

TEST(RepeatedLines, BranchesToNewLabelsGiveWhatTheyGiveAlone) {
  const std::string start = times(1200, "s_nop 0\n") + "s_branch .Lfirst\ns_cbranch_vccz .Lfirst\n.Lfirst:\n";
  for (const char* mcpu : {"gfx900", "gfx1010"}) {
    for (const std::string more :
         {".La: s_branch .La\n", "s_cbranch_vccz .La\n.fill 63, 4, 1\n.La:", "s_cbranch_vccz .La ; note\r\n.La:",
          ".La = 5\ns_branch .La\n", ".La = .Lb + 4\ns_branch .La\n.Lb: s_nop 0",
          "s_branch .La + 4\n.La:", "s_branch .\n", ".macro s_branch to\n.long 7\n.endm\ns_branch .La\n"}) {
      EXPECT_EQ(outcome(start + more, raw(mcpu)).substr(1202 * 8), outcome(more, raw(mcpu))) << more;
    }
  }
  expect_one_error({{start + "s_branch .Lfrist\n", ":1204:10: error: '.Lfrist' is not defined"}});
}

TEST(Layout, SizesWhatDependsOnLaterLines) {
  expect_bytes({
      {".uleb128 b - a\na: .fill 128\nb:", "8001" + times(128, "00")},
      {".fill n, 2, 5\n.org 6, 7\n.p2align 3, 1\nn = 2", "0500050007070101"},
      {".byte 1\n.subsection 2\nb: .byte 2\n.subsection 1\na: .byte 3\n.text\n.byte b - a", "01010302"},
      {".short 1\n.p2align 3", "01000000000080bf"},
      {".float 1.5, -inf\n.base64 \"YWI=\"", "0000c03f000080ff6162"},
  });
}

TEST(Layout, AvoidsTheBranchDistanceThatHangs) {
  const std::string source = "s_branch a\n.fill 63, 4, 1\na:";
  EXPECT_EQ(outcome(source, raw("gfx1010")).substr(0, 24), "400082bf000080bf01000000");
  EXPECT_EQ(outcome(source, raw("gfx1030")).substr(0, 16), "3f0082bf01000000");
}

TEST(Relocations, NameALocalLabelByItsSection) {
  const Assembly result = assemble(".globl far\n.long far + 1, far - ., near@rel32@hi\n.data\n.long 0\nnear:",
                                   {.target = {.mcpu = "gfx900"}, .output = Output::object});
  const core::Object object = core::read_object(result.bytes, "a.o");
  std::string found;
  for (const core::Relocation& one : object.sections[0].relocations) {
    found += format("{} {} {};", relocation_name(one.type), object.symbols[one.symbol].name, one.addend);
  }
  EXPECT_EQ(found, "R_AMDGPU_ABS32 far 1;R_AMDGPU_REL32 far 0;R_AMDGPU_REL32_HI  4;");
}

TEST(Errors, PointIntoTheMacroAndThenAtTheCall) {
  EXPECT_EQ(outcome(".macro put n\n  .byte 1, \\n+1\n.endm\n\n put 255"),
            "<source>:2:12: error: 256 does not fit in 8 bits, which hold from -128 to 255\n"
            "    2 |   .byte 1, \\n+1\n"
            "      |            ^~~~\n"
            "<source>:5:2: note: in macro 'put', with n = 255\n");
  EXPECT_THAT(outcome(".macro a x\n.macro b\n\ns_branch \\x\n.endm\n.endm\na nowhere\nb"),
              HasSubstr("<source>:4:10: error"));
}

TEST(Errors, NameTheCause) {
  expect_one_error({
      {".if TILE\nbad\n.endif", "--defsym TILE="},
      {"v_mov_b32 v0, V1", "'v1'"},
      {"a = b\nb = a", "b -> a -> b"},
      {".long 1 / 0", "division by zero"},
      {".bite 1", "'.byte'"},
      {".macro m a:req\n.endm\nm", "needs a value for 'a'"},
      {".rept 2\ns_nop 0", "no .endr"},
      {"s_nop 0 /* open", "no closing '*/'"},
      {"s_branch a\n.fill 40000, 4\na:", "40000 words"},
      {".long 0\n.org 2", "cannot move back"},
      {"a: .fill b - a + 1\nb:", "does not settle"},
      {"# 40 \"k.S\"\n.err", "k.S:40:1"},
      {".error \"\033[2J\"", "error: \\x1b[2J"},
  });
  expect_one_error({{"s_endpgm", "no processor"}, {".amdgcn_target \"amdgcn-amd-amdhsa--gfx9000\"", "gfx900"}}, {});
}

TEST(Files, GiveTheSameBytesHoweverTheyWereSaved) {
  for (const char* source : {".macro m a\r\n.byte \\a ; x\r\n.endm\r\nm 1\r\ns_endpgm\r\n", "\ufeff.byte 1\ns_endpgm",
                             "\t.BYTE\t1 // \xe9\xff\nS_ENDPGM\n", ".byte 1 ; x\rs_endpgm\r"}) {
    EXPECT_EQ(outcome(source), "01000081bf") << source;
  }
  expect_one_error({
      {std::string("\xff\xfes\0_\0", 6), "UTF-16"},
      {"\177ELF\2\1", "binary"},
      {"s_nop\u00a00", "U+00A0"},
      {"\x1b[32ms_nop 0", "colour code"},
      {"s_mov_b32 s0, \u22121", "U+2212"},
  });
}

TEST(Limits, AreNamedInOneMessage) {
  AssembleOptions options = raw();
  options.read_include = [](std::string_view) { return ".include \"self\""; };
  options.limits.line_length = 100'000;
  options.limits.expanded_statements = 100'000;
  options.limits.expanded_bytes = 1 << 22;
  expect_one_error(
      {
          {".include \"self\"", "'include_depth'"},
          {".macro m\nm\nm\n.endm\nm", "'macro_depth'"},
          {".rept 1000000000\n.endr\n.rept 1000000000\n\n.endr", "'expanded_statements'"},
          {".macro m a\nm \\a\\a\n.endm\nm x", "'expanded_bytes'"},
          {".fill 1 << 40", "'section_size'"},
          {".fill n\nn = 1 << 40", "'section_size'"},
          {".long " + times(50'000, "("), "'expression_depth'"},
          {".long a" + times(5'000, "+a"), "'expression_depth'"},
          {".byte 0" + times(60'000, ",0"), "'line_length'"},
          {"x = max(a" + times(2'000, ",1") + ", b)\na = 0\n.rept 1000\n.long x\n.endr", "'expanded_statements'"},
          {".rept 100\nx = 1" + times(4'000, "+1") + "\n.endr", "'expanded_bytes'"},
          {".rept 2000\n.amdgpu_pal_metadata\na: 1\n.end_amdgpu_pal_metadata\n.endr", "'expanded_bytes'"},
      },
      options);
  options.limits.errors = 3;
  EXPECT_EQ(assemble(".rept 100\n.err\n.endr", options).diagnostics.size(), 4);
}

TEST(Limits, OnlyTheFirstErrorsGiveAdvice) {
  for (const std::string_view line : {"v_mov_b33 v0, v1\n", ".p2aling 2\n", "m frist=1\n"}) {
    const Assembly result = assemble(".macro m first\n.endm\n" + times(101, line), raw());
    ASSERT_EQ(result.diagnostics.size(), 101);
    EXPECT_THAT(result.diagnostics[99].message, HasSubstr("did you mean"));
    EXPECT_THAT(result.diagnostics[100].message, testing::Not(HasSubstr("did you mean")));
  }
}

TEST(Limits, FileAccessCanBeTurnedOff) {
  AssembleOptions options = raw();
  options.include_directories = {"."};
  EXPECT_EQ(outcome(".incbin \"CMakeLists.txt\", 1, 4", options), "6d616b65");
  options.file_access = false;
  expect_one_error({{".incbin \"CMakeLists.txt\"", "turned off"}, {".include \"CMakeLists.txt\"", "turned off"}},
                   options);
}

TEST(Targets, ComeFromTheSource) {
  const AssembleOptions options{.output = Output::raw};
  const std::string target =
      ".byte .amdgcn.gfx_generation_number, 0, 0, 0\n.amdgcn_target \"amdgcn-amd-amdhsa--gfx1030\"\n";
  const std::string wave64 = "v_cmp_eq_u32_e32 vcc, 0, v0\n";
  EXPECT_EQ(outcome(target + ".Lwavesmith.wave_size = 64\n" + wave64, options), "0a0000008000847d");

  const auto kernel = [](std::string_view name, const std::string& code, int wave32) {
    return format(
        ".text\n.globl {0}\n.p2align 8\n{0}:\n{1}.rodata\n.p2align 6\n.amdhsa_kernel {0}\n.amdhsa_next_free_vgpr "
        "1\n.amdhsa_next_free_sgpr 1\n"
        ".amdhsa_wavefront_size32 {2}\n.end_amdhsa_kernel\n",
        name, code, wave32);
  };
  EXPECT_TRUE(assemble(target + kernel("a", times(2000, wave64), 0)).ok);
  EXPECT_TRUE(assemble(target + kernel("a", wave64, 0) + kernel("b", "v_cmp_eq_u32_e32 vcc_lo, 0, v0\n", 1)).ok);
}

}  // namespace
}  // namespace wavesmith
