// dis, diff and objdump as people use them. llvm-objdump judges the last.
#include "disassembler/diff/line_match.hpp"
#include "disassembler/workbench.hpp"
#include "support/scratch.hpp"

namespace wavesmith::test {
namespace {

constexpr std::string_view oddities = R"(
  .file 1 "/src/a.cl"
  s_nop 1
alias:
  s_branch plain
  s_cbranch_scc0 .Lnext
  s_call_b64 s[0:1], _Z1fi
.Lnext:
  .loc 1 7
  s_getpc_b64 s[0:1]
  s_add_u32 s0, s0, table@rel32@lo+4
  s_addc_u32 s1, s1, table@rel32@hi+12
  .long 0xffffffff
plain:
  s_branch .Lnext
  s_branch 1000
  .long 0, 0, 0, 0, 0
.type inline,@object
inline: .long 1, 2, 0x41424344
.size inline, 12
.type _Z1fi,@function
_Z1fi:
)";

constexpr std::string_view data =
    ".type table,@object\ntable: .long 7\n.size table, 4\n.data\n.weak other\n.quad other+4\n.bss\n.zero 8\n";

class Commands : public testing::Test, public Scratch {
 protected:
  void SetUp() override {
    write("a.s", target("gfx900") + kernel("k", oddities) + std::string(data) + kernel("second", "s_nop 5"));
    ASSERT_EQ(run("wavesmith as -c a.s -o a.o && wavesmith as a.s -o a.hsaco").err, "");
  }
};

TEST_F(Commands, ObjdumpPrintsWhatLlvmPrints) {
  for (const char* file : {"a.o", "a.hsaco"}) {
    for (const char* flags :
         {"-d", "-dr", "-dz", "-f -h -t -r -C", "-s -j .rodata -j .bss", "-D -j .rodata", "-d --symbolize-operands",
          "-drC --no-leading-addr --no-show-raw-insn", "--disassemble-symbols=plain,second", "-d --mcpu=gfx906",
          "-d --start-address=8 --stop-address=0x20"}) {
      const std::string arguments = format(" {} {}", flags, file);
      EXPECT_EQ(run("wavesmith objdump" + arguments).out, run("llvm-objdump-22" + arguments).out) << arguments;
    }
  }
  EXPECT_EQ(run("wavesmith objdump -TR a.hsaco").out, run("llvm-objdump-22 -TR a.hsaco").out);
  EXPECT_THAT(run("wavesmith objdump --disassemble-symbols=none a.o").err, HasSubstr("missing symbol none"));
  EXPECT_EQ(run("wavesmith objdump a.o").status, 2);
}

TEST_F(Commands, ObjdumpPrintsLongCodeAtAnyAddressAsLlvmDoes) {
  write("b.s", target("gfx1100") + R"(
    .rept 600
      v_mov_b32 v[\+ % 200], s[\+ % 7]
      v_fma_f32 v1, -v2, |v3|, 0x1234 + \+ % 3
      v_dual_mul_f32 v100, 0x47800000, v142 :: v_dual_add_f32 v145, v131, v200
      s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_1) | instid1(VALU_DEP_2)
      s_load_b128 s[4:7], s[2:3], \+
      .if \+ % 50 == 0
        s_branch 2
        .long 0, 0, 0
      .endif
    .endr)");
  ASSERT_EQ(run("wavesmith as -c b.s -o b.o").err, "");
  for (const std::uint64_t address : {0x1234ULL, 0xffffff02ULL, 0xffffffffe000ULL, 0x1234567890abcdecULL}) {
    ASSERT_EQ(run(format("llvm-objcopy-22 --change-section-address .text={} b.o c.o", address)).status, 0);
    EXPECT_TRUE(run("wavesmith objdump -d c.o").out == run("llvm-objdump-22 -d c.o").out) << address;
  }
}

TEST_F(Commands, ObjdumpShowsDescriptorsAsLlvmDoes) {
  for (const char* mcpu : {"gfx803", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200", "gfx1250"}) {
    const bool unified = std::string_view(mcpu) == "gfx90a" || std::string_view(mcpu) == "gfx942";
    write("b.s", target(mcpu) + kernel("k", "", unified ? ".amdhsa_accum_offset 8" : ".amdhsa_kernarg_size 24"));
    const std::string ours = run("wavesmith as b.s -o b.hsaco && wavesmith objdump -D -j .rodata b.hsaco").out;
    EXPECT_THAT(ours, HasSubstr(".amdhsa_kernel k"));
    EXPECT_EQ(ours, run("llvm-objdump-22 -D -j .rodata b.hsaco").out) << mcpu;
  }
}

TEST_F(Commands, AListingShowsDescriptorsLabelsReferencesAndLines) {
  for (const std::string file : {"a.o", "a.hsaco"}) {
    const std::string listing = run("wavesmith dis " + file).out;
    for (const char* part : {".amdhsa_next_free_vgpr 16", "s_cbranch_scc0 .L0_0", "s_branch plain", "table@rel32@lo+4",
                             "// /src/a.cl:7\n  s_getpc_b64", "// f(int)\n"}) {
      EXPECT_THAT(listing, HasSubstr(part));
    }
    EXPECT_THAT(run("wavesmith dis --kernel second " + file).out,
                testing::AllOf(HasSubstr("s_nop 5"), Not(HasSubstr("s_nop 1"))));
  }
}

TEST_F(Commands, LlvmTakesASource) {
  const Outcome outcome =
      run("wavesmith dis --source a.hsaco -o b.s && llvm-mc-22 $(sed -n '1s|// llvm-mc||p' b.s) b.s -o b.o &&"
          "wavesmith as b.o -o b.hsaco && wavesmith diff a.hsaco b.hsaco");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

TEST_F(Commands, BadInputIsNamedAndLeavesTheOutputAlone) {
  write("out", "old");
  const Outcome outcome = run("wavesmith dis a.s -o out");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("source"));
  EXPECT_EQ(read("out"), "old");
  EXPECT_EQ(run("wavesmith dis --raw a.o").status, 2);
  EXPECT_THAT(run("wavesmith dis --kernel secnd a.o").err, HasSubstr("second"));
}

TEST_F(Commands, ABundleIsChosenFromAndOneBadObjectHidesNoOther) {
  write("b.s", target("gfx1100") + kernel("other", ""));
  ASSERT_EQ(
      run("wavesmith as b.s -o b.hsaco && head -c 900 b.hsaco > c.hsaco && clang-offload-bundler-22 --type=o "
          "--output=all "
          "--targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx1030,hipv4-amdgcn-amd-amdhsa--gfx900,"
          "hipv4-amdgcn-amd-amdhsa--gfx1100 --input=/dev/null --input=c.hsaco --input=a.hsaco --input=b.hsaco")
          .err,
      "");
  const Outcome all = run("wavesmith dis all");
  EXPECT_EQ(all.status, 1);
  EXPECT_THAT(all.err, HasSubstr("gfx1030"));
  EXPECT_THAT(all.out, testing::AllOf(HasSubstr("\nsecond:"), HasSubstr("\nother:")));
  EXPECT_THAT(run("wavesmith dis --source all").err, HasSubstr("--mcpu"));
  EXPECT_EQ(run("wavesmith dis --source all --mcpu gfx1100").out, run("wavesmith dis --source b.hsaco").out);
  EXPECT_EQ(run("wavesmith diff all a.hsaco").status, 0);
  EXPECT_EQ(run("wavesmith objdump --offloading all && cmp a.hsaco all.0.*gfx900 && test -e all.0.host-*").status, 0);
}

std::string difference(const std::string& before, const std::string& after,
                       const DiffOptions& options = {.context = 0}) {
  Captured captured;
  const bool differs =
      diff(Binary::from_bytes(build(before), "a"), Binary::from_bytes(build(after), "b"), options, captured.output());
  EXPECT_EQ(differs, !captured.text.empty());
  return captured.text;
}

TEST(Diff, ShowsOnlyWhatChanged) {
  const std::string body =
      "s_nop 1\n1: s_nop 2\ns_cbranch_scc0 1b\n2: s_nop 3\ns_cbranch_scc1 2b\ns_cbranch_vccz 1b\n"
      "s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, table@rel32@lo+4";
  const std::string before = target("gfx900") + kernel("k", body) + kernel("later", body) + std::string(data);
  EXPECT_EQ(difference(before, replaced(before, "s_nop 1\n", "0: s_nop 1\ns_branch 0b\n")),
            "--- a\n+++ b\n@@ -4,0 +5,1 @@ k\n+.L0_0:\n@@ -5,0 +7,1 @@ k\n+  s_branch .L0_0\n");
  EXPECT_THAT(difference(before, replaced(before, "vccz 1b", "vccz 2b")),
              testing::EndsWith("@@ k\n-  s_cbranch_vccz .L0_0\n+  s_cbranch_vccz .L0_1\n"));
  EXPECT_THAT(difference(before, replaced(before, "vgpr 16", "vgpr 32")),
              testing::EndsWith("+  .amdhsa_next_free_vgpr 32\n"));
  EXPECT_THAT(difference(before, replaced(before, ".long 7", ".long 8")),
              testing::EndsWith("@@ table\n-  .long 0x00000007\n+  .long 0x00000008\n"));
  EXPECT_THAT(difference(before, before + kernel("new", "")), HasSubstr("+new:\n"));
  EXPECT_EQ(difference(before, replaced(before, "s_nop 1\n", ".fill 100, 4, 0xbf800000\n"), {.kernel = "later"}), "");
}

TEST(Diff, ShowsMetadataWithItsKernel) {
  const std::string before(core::InputFile::source("examples/saxpy-gfx1100.s").text());
  EXPECT_THAT(difference(before, replaced(before, ".sgpr_count:", ".sgpr_spill_count: 9\n    .sgpr_count:")),
              testing::ContainsRegex("@@ saxpy\n\\+ +.sgpr_spill_count: 9\n$"));
}

TEST(Diff, MatchesAsManyLinesAsCanBe) {
  std::mt19937 random(5);
  for (int round = 0; round < 300; ++round) {
    const std::size_t most = round == 0 ? 2000 : 30;
    std::vector<std::uint32_t> a(round == 0 ? most : random() % most), b(random() % most);
    for (auto* list : {&a, &b}) std::ranges::generate(*list, [&] { return random() % 4; });
    std::size_t matched = 0, next = 0;
    const std::vector<std::uint32_t> partners = core::match_lines(a, b);
    std::vector<std::size_t> longest(b.size() + 1);
    for (std::size_t i = 0; i < a.size(); ++i) {
      for (std::size_t j = 0, corner = 0; j < b.size(); ++j) {
        corner = std::exchange(longest[j + 1], a[i] == b[j] ? corner + 1 : std::max(longest[j], longest[j + 1]));
      }
      if (partners[i] == core::unmatched) continue;
      ASSERT_TRUE(partners[i] >= next && a[i] == b.at(partners[i]));
      next = partners[i] + 1;
      ++matched;
    }
    EXPECT_GE(matched, round == 0 ? longest.back() * 8 / 10 : longest.back());
  }
}

}  // namespace
}  // namespace wavesmith::test
