// Each edit of a recovered source is right or refused. A small interpreter of gfx9's scalar instructions is the judge:
// before and after the edit, a kernel must pass the same marks and load the same constants.

#include "disassembler/workbench.hpp"
#include "object/elf/build_id.hpp"
#include "object/elf/source_lines.hpp"
#include "object/kernel/kernels.hpp"
#include "support/lines.hpp"
#include "support/scratch.hpp"

namespace wavesmith::test {
namespace {

using Trace = std::vector<std::uint32_t>;

constexpr std::uint32_t marked = 0x5eed0000;

// s2 is the kernel's input. Whatever goes into s9 is its trace, and a mark brings its source line with it.
class Interpreter {
 public:
  Interpreter(const ByteList& object, std::uint32_t input)
      : file_(object),
        lines_(core::read_line_table(file_, 0, [](const std::string& text) { ADD_FAILURE() << text; })),
        pc_(core::find_kernels(file_, file_.symbols()).at(0).entry) {
    s_[2] = input;
  }

  Trace run() {
    for (int steps = 0; steps < 10000; ++steps) {
      const std::uint32_t word = fetch();
      if (word == 0xbf810000) return trace_;
      if (word >> 23 == 0x17f) {
        const unsigned op = word >> 16 & 127;
        if (op == 2 || (op == 4 && !scc_) || (op == 5 && scc_)) pc_ += 4 * std::int16_t(word);
      } else if (word >> 26 == 0x30) {
        const std::uint32_t offset = fetch();
        const std::uint64_t address = pair(2 * (word & 63)) + ((word >> 17 & 1) != 0 ? offset : s_[offset]);
        for (unsigned i = 0; i < 1U << (word >> 18 & 7); ++i) set((word >> 6 & 127) + i, read(address + 4 * i));
      } else if (word >> 30 == 2) {
        compute(word);
      }
    }
    throw Error("the kernel does not end");
  }

 private:
  [[nodiscard]] std::uint32_t read(std::uint64_t address) const {
    const core::ElfSection* section = file_.section_at(address);
    if (section == nullptr) throw Error(format("nothing is at {:#x}", address));
    return core::load<std::uint32_t>(&section->data[address - section->address]);
  }
  std::uint32_t fetch() { return read((pc_ += 4) - 4); }
  [[nodiscard]] std::uint64_t pair(unsigned code) const { return std::uint64_t{s_[code + 1]} << 32 | s_[code]; }
  std::uint32_t source(unsigned code) {
    return code < 128 ? s_[code] : code == 255 ? fetch() : code <= 192 ? code - 128 : 192 - code;
  }

  void set(unsigned code, std::uint64_t value, unsigned dwords = 1) {
    for (unsigned i = 0; i < dwords; ++i) s_[code + i] = value >> 32 * i;
    if (code != 9) return;
    trace_.push_back(s_[9]);
    const core::ElfSection* text = file_.section_at(pc_);
    core::LineFinder finder(lines_, text - file_.sections().data());
    const core::LineRow* row = finder.find(pc_ - 8 - text->address);
    if (s_[9] >> 16 == marked >> 16) trace_.push_back(row == nullptr ? 0 : row->line);
  }

  void compute(std::uint32_t word) {
    const unsigned result = word >> 16 & 127, first = word & 255;
    const std::uint64_t a = source(first);
    if (word >> 23 == 0x17d) {
      const unsigned op = word >> 8 & 255;
      if (op == 0 || op == 0x30) return set(result, op == 0 ? a : std::abs(std::int32_t(a)));
      const std::uint64_t value = op == 1 ? pair(first) : op == 0x1c ? pc_ : std::exchange(pc_, pair(first));
      if (op != 0x1d) set(result, value, 2);
      return;
    }
    const std::uint64_t b = source(word >> 8 & 255);
    const unsigned op = word >> 23 & 127;
    if (op == 0x7e) {
      scc_ = result == 6 ? a == b : std::int32_t(a) >= std::int32_t(b);
    } else if (op == 0x0a) {
      set(result, scc_ ? a : b);
    } else if (op == 0x1c || op == 0x20) {
      set(result, op == 0x1c ? a << b : std::int32_t(a) >> b);
    } else {
      const std::uint64_t more = b + (op >= 4 && scc_ ? 1 : 0), sum = op % 2 == 0 ? a + more : a - more;
      set(result, sum);
      scc_ = sum >> 32 != 0;
    }
  }

  core::ElfFile file_;
  core::LineTable lines_;
  std::uint64_t pc_;
  std::array<std::uint32_t, 129> s_{};
  bool scc_ = false;
  Trace trace_;
};

std::vector<Trace> traces_of(const ByteList& object) {
  return {Interpreter(object, 0).run(), Interpreter(object, 1).run()};
}

struct Idiom {
  const char* name;
  bool follows;
  const char* code;  // `|` ends a line, and `@N` is a mark among fillers
  const char* data = "";
};

void PrintTo(const Idiom& idiom, std::ostream* out) { *out << idiom.name; }

#define PC "s_getpc_b64 s[4:5]|1:|"
#define CARRY "s_addc_u32 s5, s5, 0|"
#define JUMP "s_setpc_b64 s[4:5]|"
#define CASES "2:|@2|s_endpgm|3:|@3|s_endpgm|"
#define TABLE "s_getpc_b64 s[4:5]|s_add_u32 s4, s4, t@rel32@lo+4|s_addc_u32 s5, s5, t@rel32@hi+12|"
#define BY_QUAD "s_lshl_b32 s2, s2, 3|s_load_dwordx2 s[6:7], s[4:5], s2|s_add_u32 s4, s4, s6|s_addc_u32 s5, s5, s7|"

constexpr Idiom idioms[] = {
    {"TwoCalls", true,
     PC "s_add_u32 s6, s4, 2f-1b|s_addc_u32 s7, s5, 0|s_swappc_b64 s[30:31], s[6:7]|@1|s_add_u32 s6, s4, 3f-1b|"
        "s_addc_u32 s7, s5, 0|s_swappc_b64 s[30:31], s[6:7]|s_endpgm|2:|@2|s_setpc_b64 s[30:31]|3:|@3|s_setpc_b64 "
        "s[30:31]"},
    {"Steps", true,
     PC "s_add_u32 s4, s4, 2f-1b|" CARRY "s_swappc_b64 s[30:31], s[4:5]|s_add_u32 s4, s4, 3f-2f|" CARRY JUMP
        "2:|@2|s_setpc_b64 s[30:31]|3:|@3|s_endpgm"},
    {"StepsThroughNowhere", true,
     PC "s_add_u32 s4, s4, 0x100000|" CARRY
        "s_sub_u32 s4, s4, 0x100004-(3f-1b)|s_subb_u32 s5, s5, 0|s_add_u32 s4, s4, 4|" CARRY JUMP CASES},
    {"ChosenByABranch", true,
     "s_mov_b32 s6, 2f-1f|s_cmp_eq_u32 s2, 0|s_cbranch_scc1 4f|s_mov_b32 s6, 3f-1f|4:|" PC
     "s_add_u32 s4, s4, s6|" CARRY JUMP CASES},
    {"ChosenBySelect", true,
     PC "s_mov_b32 s6, 2f-1b|s_cmp_eq_u32 s2, 0|s_cselect_b32 s6, s6, 3f-1b|s_add_u32 s4, s4, s6|" CARRY JUMP CASES},
    {"CopiedAndKept", true,
     "s_getpc_b64 s[20:21]|1:|.rept 30|@1|.endr|s_mov_b64 s[4:5], s[20:21]|s_add_u32 s4, s4, 3f-1b|" CARRY JUMP CASES},
    {"EitherWay", true,
     "s_branch 4f|" CASES "4:|" PC "s_add_i32 s6, 3b-1b-4, 4|s_cmp_ge_i32 s6, 0|s_cbranch_scc1 5f|s_abs_i32 s6, s6|"
     "s_sub_u32 s4, s4, s6|s_subb_u32 s5, s5, 0|" JUMP "5:|s_add_u32 s4, s4, s6|" CARRY JUMP},
    {"Constants", true,
     PC "s_add_u32 s4, s4, 2f-1b|" CARRY "s_lshl_b32 s2, s2, 2|s_load_dword s9, s[4:5], s2|s_branch 3f|"
        "2:|.long 0xbf820003, 0xbf89fff8|3:|@3|s_endpgm"},
    {"TableFromItself", true, TABLE BY_QUAD JUMP CASES, "t:|.quad 2b-t, 3b-t"},
    {"TableFromThePc", true,
     "s_getpc_b64 s[10:11]|1:|" TABLE
     "s_lshl_b32 s2, s2, 2|s_load_dword s6, s[4:5], s2|s_add_u32 s4, s10, s6|s_addc_u32 s5, s11, 0|" JUMP CASES,
     "t:|.long 2b-1b, 3b-1b"},
    {"TableInTheCode", true,
     PC "s_add_u32 s4, s4, 4f-1b|" CARRY BY_QUAD JUMP "4:|.quad 2f-4b, 3f-4b|2:|@2|3:|@3|s_endpgm"},
    {"TableWithoutAnEnd", false, TABLE BY_QUAD JUMP CASES, "t:|.quad 2b-t, 3b-t, 7"},
    {"InlineDistance", false, PC "s_add_u32 s4, s4, 28|" CARRY JUMP "@1|3:|@3|s_endpgm"},
    {"LoadsOffset", false, PC "s_load_dword s9, s[4:5], 28|@1|s_endpgm|.long 0x12345678, 0xbf82fffd"},
    {"ComputedJump", false,
     PC "s_lshl_b32 s2, s2, 4|s_add_u32 s2, s2, 20|s_add_u32 s4, s4, s2|" CARRY JUMP "@1|@2|s_endpgm"},
};

std::string expanded(std::string_view text) {
  std::string lines;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '@' && text[i + 1] <= '9') {
      const int number = text[++i] - '0';
      lines +=
          format("v_mov_b32 v1, v2\n.loc 1 {}\ns_mov_b32 s9, {:#x}\nv_mov_b32 v1, v2", 10 + number, marked + number);
    } else {
      lines += text[i] == '|' ? '\n' : text[i];
    }
  }
  return lines + '\n';
}

std::string program_of(const Idiom& idiom) {
  return target("gfx900") + ".file 1 \"a.cl\"\n" +
         replaced(kernel("k", expanded("@0|") + expanded(idiom.code)), "sgpr 16", "sgpr 40") + expanded(idiom.data);
}

// A few lines come and go, anywhere among the code.
std::string edited(const std::string& source, std::mt19937& random) {
  std::string result;
  const unsigned rarity = 2 + random() % 40;
  bool after_code = false;
  for (const std::string& line : test::lines_of(source)) {
    const bool is_code = line.starts_with("  s_") || line.starts_with("  v_");
    if ((std::exchange(after_code, is_code && line != "  s_endpgm" && !line.starts_with("  s_setpc")) || is_code) &&
        random() % rarity == 0)
      result += format(".fill {}, 4, 0xbf800000\n", random() % 2 == 0 ? 1 : random() % 100);
    if (!line.starts_with("  v_mov_b32") || random() % rarity != 0) result += line + '\n';
  }
  return result;
}

class Idioms : public testing::TestWithParam<Idiom> {};

TEST_P(Idioms, EachEditIsRightOrRefused) {
  std::mt19937 random(6);
  const std::string original = program_of(GetParam());
  const std::vector<Trace> wanted = traces_of(build(original));
  ASSERT_GE(wanted[1].size(), 4U);
  ASSERT_EQ(wanted[1][1], 10U);
  for (const Output output : {Output::code_object, Output::object}) {
    const Captured source = source_of(build(original, output));
    EXPECT_THAT(source.warnings, IsEmpty());
    ASSERT_EQ(traces_of(build(source.text)), wanted) << source.text;
    EXPECT_EQ(source_of(build(source.text, output)).text, source.text);
    int refused = 0;
    for (int round = 0; round < 40; ++round) {
      const std::string text = edited(source.text, random);
      const Assembly result = assemble(text, {});
      if (result.ok) {
        ASSERT_EQ(traces_of(result.bytes), wanted) << text;
      }
      if (!result.ok) {
        ASSERT_THAT(result.diagnostics.at(0).message, HasSubstr("pinned")) << text;
      }
      refused += result.ok ? 0 : 1;
    }
    EXPECT_EQ(refused == 0, GetParam().follows) << source.text;
    EXPECT_LT(refused, 40);
  }
}

INSTANTIATE_TEST_SUITE_P(, Idioms, testing::ValuesIn(idioms), testing::PrintToStringParamName());

std::string source_for(const char* code, const char* data = "") {
  return source_of(build(program_of({"", true, code, data}))).text;
}

std::string refusal(const std::string& source, Output output = Output::code_object) {
  const Assembly result = assemble(source, {.output = output});
  return result.ok ? "" : result.diagnostics.at(0).message;
}

// Moves the jump's target to the front of the kernel.
std::string turned_back(const std::string& source) {
  return replaced(replaced(source, "tail:\n", ""), "\nk:\n",
                  "\nk:\ns_branch 9f\ntail: s_mov_b32 s9, 77\ns_endpgm\n9:\n");
}

TEST(LongJump, MayChangeItsDirection) {
  for (const char* code : {PC "s_add_i32 s6, tail-1b-4, 4|s_add_u32 s4, s4, s6|" CARRY JUMP "tail:",
                           PC "s_sub_u32 s4, s4, 1b-tail|s_subb_u32 s5, s5, -1|" JUMP "tail:"}) {
    EXPECT_EQ(traces_of(build(turned_back(source_for(code))))[0].back(), 77U) << code;
  }
  EXPECT_THAT(refusal(turned_back(
                  source_for(PC "s_mov_b32 s7, 0|s_add_u32 s4, s4, tail-1b|s_addc_u32 s5, s5, s7|" JUMP "tail:"))),
              HasSubstr("in only one direction"));
}

TEST(Pins, SayWhyAndCanBeReleased) {
  const std::string source = replaced(source_for("s_branch 100"), "  s_endpgm", "  s_nop 0\n  s_endpgm");
  EXPECT_THAT(refusal(source),
              testing::AllOf(HasSubstr("pinned at 8 bytes, but is now 12"),
                             HasSubstr("at k+0x10 branches out of its section"), HasSubstr(".wavesmith_unpin pin0")));
  EXPECT_EQ(refusal(source + ".wavesmith_unpin pin0\n"), "");
  EXPECT_THAT(refusal(source + ".wavesmith_unpin pin0\n.wavesmith_unpin pin7\n"),
              HasSubstr("no pin has the name 'pin7'"));
}

TEST(Pins, HoldBetweenSections) {
  const std::string source = source_for(TABLE "s_add_u32 s4, s4, s2|" CARRY JUMP, "t: .long 0");
  EXPECT_EQ(refusal(source), "");
  EXPECT_THAT(refusal(replaced(source, "\nt:\n", "\n.zero 4\nt:\n")), HasSubstr("is pinned"));
  EXPECT_THAT(refusal(source, Output::object), HasSubstr("only a link"));
}

// None of these distances can be followed, and each leads out of its function.
TEST(Pins, HoldWhatAnUnknownDistanceMayReach) {
  const std::string function = ".type f,@function\nf:\ns_nop 5\ns_endpgm\n";
  const std::pair<const char*, const char*> others[] = {
      {PC "s_movk_i32 s6, 16|s_add_u32 s4, s4, s6|" CARRY JUMP, "  s_nop 5"},
      {"s_call_b64 s[4:5], 1f|1:|s_add_u32 s4, s4, 12|" CARRY JUMP, "  s_nop 5"},
      {PC "s_setpc_b64 s[30:31]|", "  s_nop 5"},
      {PC "v_mov_b32 v0, s4|v_add_co_u32 v0, vcc, -0x1234, v0|global_load_dword v0, v[0:1], off|s_endpgm|", "\nk:\n"},
  };
  for (const auto& [code, place] : others) {
    const std::string source = source_for((code + function).c_str(), "t: .long 7");
    EXPECT_EQ(refusal(source), "") << code;
    EXPECT_THAT(refusal(replaced(source, place, format("\n.fill 64, 4, 0xbf800000\n{}", place))),
                HasSubstr("is pinned"))
        << code;
  }
}

TEST(Pins, LeaveOtherKernelsFree) {
  const std::string lost = kernel("k", expanded(PC "s_add_u32 s4, s4, s2|" CARRY JUMP));
  const std::string source = source_of(build(target("gfx900") + kernel("before", "s_nop 5") + lost)).text;
  EXPECT_THAT(source, HasSubstr(".wavesmith_pin"));
  EXPECT_EQ(refusal(replaced(source, "  s_nop 5", ".fill 100, 4, 0xbf800000")), "");
}

TEST(PcLabel, IsRefusedIfTwoInstructionsCouldBeMeant) {
  const std::string source = source_for(PC "s_add_u32 s4, s4, 3f-1b|" CARRY JUMP CASES);
  EXPECT_THAT(refusal(replaced(source, ".Lpc0:", "s_getpc_b64 s[0:1]\ns_nop 0\n.Lpc0:")),
              HasSubstr("several come before it"));
}

TEST(BuildId, ChangesWithTheContentsAlone) {
  const auto ids = [](const std::string& source, const std::string& style, Output output = Output::code_object) {
    const Assembly result = assemble(source, {.output = output, .linker = {.build_id = style}});
    std::vector<ByteList> all;
    for (const core::ElfNote& note : core::ElfFile(result.bytes).notes()) {
      if (core::is_build_id(note)) all.emplace_back(note.data.begin(), note.data.end());
    }
    return all;
  };
  const std::string original = target("gfx900") + kernel("k", "s_nop 1");
  const std::string source = source_of(assemble(original, {.linker = {.build_id = "sha1"}}).bytes).text;
  const std::string patched = replaced(source, "s_nop 1", "s_nop 2");
  const auto old = ids(original, "sha1");
  EXPECT_EQ(ids(source + "// a remark\n", "none"), old);
  const auto is_new = testing::ElementsAre(testing::AllOf(testing::SizeIs(20), testing::Ne(old.at(0))));
  EXPECT_THAT(ids(patched, "none"), is_new);
  EXPECT_THAT(ids(patched, "none", Output::object), is_new);
  EXPECT_THAT(ids(patched, "0x0102"), testing::ElementsAre(ByteList{1, 2}));
}

TEST(PalMetadata, KeepsItsOrderAndCanBeEdited) {
  const std::string yaml = "amdpal.version: [2, 6]\namdpal.pipelines: [{.type: Cs, .spill_threshold: 23}]\n";
  const ByteList object = build(
      "// wavesmith source format 2\n.amdgcn_target \"amdgcn-amd-amdpal--gfx1030\"\ns_endpgm\n"
      ".amdgpu_pal_metadata\n" +
          yaml + ".end_amdgpu_pal_metadata\n",
      Output::object);
  const std::string source = source_of(object).text;
  EXPECT_LT(source.find("amdpal.version"), source.find("amdpal.pipelines"));
  EXPECT_THAT(source, Not(HasSubstr(".registers")));
  EXPECT_EQ(build(source, Output::object), object);
  EXPECT_THAT(source_of(build(replaced(source, "0x17", "40"), Output::object)).text,
              HasSubstr(".spill_threshold: 0x28"));
  EXPECT_THAT(refusal(replaced(source, ".spill_threshold", ".type"), Output::object), HasSubstr("stands twice"));
}

class Compiled : public testing::Test, protected Scratch {
 protected:
  Compiled() {
    write("a.cl", R"(
      constant int primes[] = {2, 3, 5, 7, 11, 13}, squares[] = {1, 4, 9, 16, 25, 36};
      __attribute__((noinline)) int prime(int i) { return primes[i]; }
      static int sum(global int* p, int n) { int s = 0; for (int i = 0; i < n; ++i) s += p[i] * i; return s; }
      kernel void wanted(global int* p) { int n = prime(p[1]); p[0] = sum(p, n) + sum(p + 9, p[2]); }
      kernel void other(global int* p) { p[0] = squares[p[1]]; })");
    write("b.cl", "kernel void third(global int* p) {\n  for (int i = 0; i < p[0]; ++i)\n    p[i + 1] = i;\n}");
  }

  static constexpr std::string_view clang = "clang-22 -target amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O2";
};

// With each instruction followed by 15 more, every address in the debug information must name the same instruction.
TEST_F(Compiled, DebugInformationFollowsAnEdit) {
  write("describe", R"sh(
    llvm-objdump-22 -d $1 | sed -En '/s_setprio|s_nop|s_code_end/d; s|.*// ([0-9A-F]{12}):.*|0x\1|p' >at
    llvm-symbolizer-22 --obj=$1 --inlines <at
    llvm-dwarfdump-22 --debug-info $1 | grep -o '\[0x[0-9a-f]*, 0x[0-9a-f]*)' | tr -d '[,)' |
      awk 'NR == FNR { at[n++] = substr($1, 3); next } { for (f = 1; f <= 2; ++f) { c = 0; for (i = 0; i < n; ++i) c += toupper(substr($f, 7)) "" > at[i] ""; print c } }' at -
    llvm-dwarfdump-22 --debug-info $1 | grep decl_file)sh");
  for (const char* flags : {"-gdwarf-5", "-gdwarf-4", "-gdwarf-5 -gz=zlib -gdwarf-aranges"}) {
    const Outcome built =
        run(format("{} {} a.cl b.cl -o old && wavesmith dis --source old -o old.s && "
                   "sed -E '/^  s_(getpc|nop|code_end)/!s/^  [svg][a-z]*_.*/&\\n.fill 15, 4, 0xbf8f0000/' old.s >new.s "
                   "&& wavesmith as new.s -o new",
                   clang, flags));
    ASSERT_EQ(built.err, "") << flags;
    const std::string before = run("sh describe old").out;
    EXPECT_THAT(before, testing::AllOf(HasSubstr("sum\n"), HasSubstr("b.cl:3"))) << flags;
    EXPECT_EQ(run("sh describe new").out, before) << flags;
  }
}

TEST_F(Compiled, OneKernelStandsAlone) {
  for (const char* flag : {"", "-c"}) {
    const Outcome outcome =
        run(format("{} {} a.cl -o all && wavesmith dis --source --kernel wanted --alone all -o one.s && "
                   "wavesmith as one.s -o one && wavesmith check one && llvm-nm-22 one",
                   clang, flag));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.out, testing::AllOf(HasSubstr(" wanted.kd\n"), HasSubstr(" prime\n"), HasSubstr(" primes\n")));
    EXPECT_THAT(read("one.s"),
                testing::AllOf(Not(HasSubstr("other")), Not(HasSubstr("squares")), HasSubstr("amdhsa.kernels")));
  }
  EXPECT_EQ(run("wavesmith dis --source --alone all").status, 2);
}

TEST(Frames, RulesStayWithTheirInstructions) {
  const auto program = [](std::string_view more) {
    return target("gfx900") +
           kernel("k", format(".cfi_startproc\ns_nop 1\n{}s_nop 2\n.cfi_offset s40, 8\ns_nop 3\n.cfi_endproc", more));
  };
  const auto frames = [](const std::string& source) {
    const ByteList object = build(source);
    const core::Bytes bytes = core::ElfFile(object).find_section(".eh_frame")->data;
    return ByteList(bytes.begin(), bytes.end());
  };
  const std::string source = source_of(build(program(""))).text, more = ".fill 100, 4, 0xbf800000\n";
  EXPECT_EQ(frames(source), frames(program("")));
  EXPECT_EQ(frames(replaced(source, "  s_nop 2", more + "  s_nop 2")), frames(program(more)));
}

}  // namespace
}  // namespace wavesmith::test
