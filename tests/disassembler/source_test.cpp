// Sources give back their bytes, and keep their references through edits.
#include <map>
#include <sstream>

#include "base/io/files.hpp"
#include "disassembler/workbench.hpp"
#include "object/kernel/kernels.hpp"

namespace wavesmith::test {
namespace {

// A listing does not say which version of LLVM filled an instruction's unused sources.
bool differs_only_in_fill(const ByteList& a, const ByteList& b) {
  constexpr std::array<std::uint8_t, 4> fill = {0x80, 0x00, 0x01, 0x06};
  for (std::size_t i = 0; i < a.size() && a.size() == b.size(); ++i) {
    if (((a[i] ^ b[i]) & ~fill[i % 4]) != 0) return false;
  }
  return a.size() == b.size();
}

TEST(AnyBytes, ComeBackOnEveryProcessor) {
  std::mt19937 random(1);
  for (const Target& processor : processors()) {
    const std::string mcpu(processor.processor());
    for (const std::size_t size : {0UL, 1 + random() % 19, 12000 + random() % 4}) {
      const ByteList code = noise(random, size);
      ASSERT_TRUE(build(show_raw(code, mcpu, true), Output::raw) == code) << mcpu << ", " << size << " bytes";
      ASSERT_TRUE(differs_only_in_fill(build(show_raw(code, mcpu, false), Output::raw, mcpu), code))
          << mcpu << ", the listing of " << size;
    }
  }
}

TEST(AnyBytes, ValidCodePrintsAsInstructionsAndTheRestAsData) {
  const std::array<std::string, 3> cases[] = {
      {"gfx900", "020005d104ff010078563412", ".long 0xd1050002, 0x0001ff04\n"},
      {"gfx1030", "ff0082be", ".long 0xbe8200ff"},
      {"gfx950", "f904020a01070606", ".long 0x0a0204f9, 0x06060701"},
      {"gfx950", "00005cdc020000fe", ".long 0xdc5c0000, 0xfe000002"},
      {"gfx1250", "fc0081be", ".long 0xbe8100fc"},
      {"gfx1030", "011020cc04ff1914003d0041", "0x41003d00"},
      {"gfx1100", "054036d501050200", "  v_fmac_f16_e64 v5.h"},
      {"gfx1200", "81050064", "v0.l, v1.h, v2.l"},
      {"gfx600", "0103007e", "  v_mov_b32_e32 v0, v1"},
      {"gfx900", "ff02007e01000000", "  v_mov_b32_e32 v0, lit(0x1)"},
      {"gfx900", "0000000001", "// v_cndmask_b32_e32 v0, s0, v0, vcc\n  .byte 0x01"},
      {"gfx950", "0060acd3cc910300008cadd348110284", "blgp:4 spare_bits:[0x6000"},
  };
  for (const auto& [mcpu, digits, wanted] : cases) {
    const std::string source = show_raw(from_hex(digits), mcpu, true);
    EXPECT_THAT(source, HasSubstr(wanted));
    EXPECT_EQ(build(source, Output::raw), from_hex(digits)) << source;
  }
}

TEST(AnyBytes, SpareBitsCannotChangeAnInstruction) {
  EXPECT_EQ(build("v_nop spare_bits:[0x100]", Output::raw, "gfx1250"), from_hex("0001007e"));
  for (const char* line : {"v_mov_b32 v0, v1 spare_bits:[1]", "v_nop spare_bits:[0x200]", "v_nop spare_bits:[0,1]",
                           "v_nop spare_bits:1"}) {
    EXPECT_THAT([&] { build(line, Output::raw, "gfx1250"); }, testing::ThrowsMessage<Error>(HasSubstr("spare")))
        << line;
  }
}

// Every place that something refers to holds a mark: an instruction or a word with a number of its own. So has the
// instruction before each reference. The test finds them by their bytes, and so needs no help from the disassembler.
class Edits : public testing::TestWithParam<const char*> {
 protected:
  enum class Kind : std::uint8_t { branch, call, data, got, long_branch, backwards, computed, count };
  struct Use {
    Kind kind;
    std::uint32_t target;
  };
  static constexpr std::uint32_t marked = 0x5eed0000, functions = 4, places = 6, first_data = 500, first_use = 1000;

  static std::string mark(std::uint32_t number) { return format("s_mov_b32 s9, {:#x}\n", marked + number); }

  [[nodiscard]] bool wide() const { return std::string_view(GetParam()) == "gfx1250"; }

  [[nodiscard]] std::string sum(const std::string& symbol, std::string_view kind, std::string_view wide_kind) const {
    if (wide()) return format("s_getpc_b64 s[4:5]\ns_add_nc_u64 s[4:5], s[4:5], {}@{}+4\n", symbol, wide_kind);
    return format("s_getpc_b64 s[4:5]\ns_add_u32 s4, s4, {0}@{1}@lo+4\ns_addc_u32 s5, s5, {0}@{1}@hi+12\n", symbol,
                  kind);
  }

  std::string use(std::uint32_t function) {
    const auto kind = Kind(random_() % unsigned(Kind::count));
    const bool to_data = kind == Kind::data || kind == Kind::got;
    const std::uint32_t place = to_data              ? first_data + random_() % places
                                : kind == Kind::call ? random_() % (functions * places)
                                                     : function * places + random_() % places;
    const std::string label = format(".Lplace{}", place), here = format(".Luse{}", uses_.size());
    const std::string text = mark(first_use + uses_.size());
    uses_.push_back({kind, place});
    switch (kind) {
      case Kind::branch: return text + format("s_cbranch_scc0 {}\n", label);
      case Kind::got: return text + sum(format("global{}", place), "gotpcrel32", "gotpcrel");
      case Kind::long_branch:
        return text + format(
                          "s_getpc_b64 s[4:5]\n{1}:\ns_add_u32 s4, s4, ({0}-{1})&0xffffffff\ns_addc_u32 s5, s5, "
                          "({0}-{1})>>32\n",
                          label, here);
      case Kind::backwards:
        return text + format(
                          "s_getpc_b64 s[4:5]\n{1}:\ns_sub_u32 s4, s4, ({1}-{0})&0xffffffff\ns_subb_u32 s5, s5, "
                          "({1}-{0})>>32\n",
                          label, here);
      case Kind::computed:
        return text +
               format("s_getpc_b64 s[4:5]\n{1}:\ns_add_i32 s6, {0}-{1}-4, 4\ns_add_u32 s4, s4, s6\n", label, here);
      default: return text + sum(label, "rel32", "rel64");
    }
  }

  std::string program() {
    std::string source = target(GetParam());
    for (std::uint32_t function = 0; function < functions; ++function) {
      std::string body;
      for (std::uint32_t place = function * places; place < (function + 1) * places; ++place) {
        body += format(".Lplace{}:\n{}v_mov_b32 v1, v2\n", place, mark(place));
        body += use(function) + "v_mov_b32 v1, v2\ns_mov_b64 s[4:5], 0\n";
      }
      source += kernel(format("k{}", function), body);
    }
    source += ".data\n";
    for (std::uint32_t place = first_data; place < first_data + places; ++place) {
      source += format(".globl global{0}\n.type global{0},@object\nglobal{0}:\n.Lplace{0}:\n.long 0, {1:#x}\n", place,
                       marked + place);
    }
    return source + ".globl pointer\npointer: .quad .Lplace7\n";
  }

  // Fillers go anywhere in code, but not between a label and its mark, nor between a mark and its reference.
  std::string edited(const std::string& source) {
    std::string result, previous;
    std::istringstream lines(source);
    for (std::string line; std::getline(lines, line); previous = line) {
      const bool is_code = line.starts_with("  s_") || line.starts_with("  v_");
      const bool free = is_code && line.find("0x5eed") == line.npos && previous.find("0x5eed") == previous.npos;
      for (unsigned count = free && random_() % 2 == 0 ? random_() % 40 : 0; count > 0; --count)
        result += "  s_nop 0\n";
      if (!line.starts_with("  v_mov_b32") || random_() % 2 == 0) result += line + '\n';
    }
    return result;
  }

  void check(const ByteList& object) const {
    const core::ElfFile file(object);
    std::map<std::uint64_t, std::uint32_t> words;
    std::map<std::uint32_t, std::uint64_t> marks;
    for (const char* name : {".text", ".data"}) {
      const core::ElfSection& section = *file.find_section(name);
      for (std::size_t at = 0; at < section.size; at += 4) {
        const std::uint32_t word = words[section.address + at] = core::load<std::uint32_t>(&section.data[at]);
        if (word >> 16 == marked >> 16) marks[word - marked] = section.address + at - 4;
      }
    }
    std::map<std::uint64_t, std::uint64_t> loaded;  // what the loader writes where
    const std::vector<core::Symbol> symbols = file.symbols(*file.find_section(".dynsym"));
    for (const core::Relocation& each : file.relocations(*file.find_section(".rela.dyn")))
      loaded[each.offset] = symbols[each.symbol].value + each.addend;

    for (std::size_t i = 0; i < uses_.size(); ++i) {
      const Kind kind = uses_[i].kind;
      const std::uint64_t start = marks.at(first_use + i) + 8;
      std::uint64_t at = start + 4, reached = at + 4 * std::int64_t(std::int16_t(words.at(start)));
      const auto next_literal = [&] {
        while (words.at(at) == 0xbf800000) at += 4;
        return words.at((at += 8) - 4);
      };
      if (kind == Kind::computed) {
        reached = start + 4 + std::int32_t(next_literal()) + 4;
      } else if (kind != Kind::branch) {
        std::uint64_t distance = next_literal();
        distance |= std::uint64_t(wide() && kind <= Kind::got ? words.at(at) : next_literal()) << 32;
        reached = start + 4 + (kind == Kind::backwards ? -distance : distance);
      }
      EXPECT_EQ(kind == Kind::got ? loaded.at(reached) : reached, marks.at(uses_[i].target))
          << "use " << i << " of kind " << int(kind);
    }
    EXPECT_EQ(loaded.at(marks.at(first_data + places - 1) + 8), marks.at(7));
    const std::vector<core::KernelSymbol> kernels = core::find_kernels(file, file.symbols());
    ASSERT_EQ(kernels.size(), functions);
    for (std::uint32_t i = 0; i < functions; ++i) {
      EXPECT_EQ(kernels[i].entry, marks.at(i * places));
      EXPECT_EQ(kernels[i].entry % 256, 0);
      EXPECT_EQ(words.at(kernels[i].entry + kernels[i].size - 4) & 0xffcfffff,
                words.at(kernels[0].entry + kernels[0].size - 4) & 0xffcfffff);
    }
  }

  std::mt19937 random_{3};
  std::vector<Use> uses_;
};

TEST_P(Edits, LeaveEveryReferenceOnItsTarget) {
  for (int round = 0; round < 20; ++round) {
    uses_.clear();
    const Output output = round % 2 == 0 ? Output::code_object : Output::object;
    const std::string original = program();
    check(build(original));
    const Captured source = source_of(build(original, output));
    EXPECT_THAT(source.warnings, IsEmpty());
    EXPECT_EQ(source_of(build(source.text, output)).text, source.text);
    const ByteList patched = build(edited(source.text));
    ASSERT_NE(patched, build(original));
    check(patched);
  }
}

INSTANTIATE_TEST_SUITE_P(, Edits, testing::Values("gfx700", "gfx900", "gfx1100", "gfx1250"));

// All that a loader sees. The order of the other symbols is free.
std::map<std::string, ByteList> image_of(const ByteList& object) {
  std::map<std::string, ByteList> image;
  const core::ElfFile file(object);
  for (const core::ElfSection& section : file.sections()) {
    if ((section.flags & SHF_ALLOC) != 0)
      image[format("{} at {}", section.name, section.address)].assign(section.data.begin(), section.data.end());
  }
  return image;
}

TEST(Source, GivesBackTheExamples) {
  for (const char* path : {"examples/saxpy-gfx1100.s", "examples/gemm-gfx942.s"}) {
    const ByteList object = build(core::InputFile::source(path).text());
    const Captured source = source_of(object);
    EXPECT_THAT(source.text, HasSubstr("\n.amdgpu_metadata\n"));
    EXPECT_THAT(source.warnings, IsEmpty());
    EXPECT_EQ(image_of(build(source.text)), image_of(object)) << path;
  }
}

TEST(Source, KeepsEachKernelsWaveSizeAndOddDescriptorBits) {
  const std::string odd = ".amdhsa_wavefront_size32 1\n.wavesmith_descriptor_bits 48, 0x3c0, 0x80";
  const ByteList object =
      build(target("gfx1100") + kernel("wide", "v_cmp_eq_u32 vcc, v0, v1", ".amdhsa_wavefront_size32 0") +
            kernel("narrow", "v_cmp_eq_u32 vcc_lo, v2, v3", odd));
  const std::string source = source_of(object).text;
  EXPECT_THAT(source, HasSubstr("vcc, v0, v1"));
  EXPECT_THAT(source, HasSubstr("vcc_lo, v2, v3"));
  EXPECT_THAT(source, HasSubstr(".wavesmith_descriptor_bits"));
  for (const char* name : {".text", ".rodata"}) {
    const ByteList again = build(source);
    EXPECT_TRUE(std::ranges::equal(core::ElfFile(again).find_section(name)->data,
                                   core::ElfFile(object).find_section(name)->data))
        << name;
  }
}

TEST(Source, KeepsOlderCodeObjectsAndOtherSystems) {
  const std::string header =
      ".amdgpu_hsa_kernel k\n.globl k\n.p2align 8\nk:\n.amd_kernel_code_t\n.end_amd_kernel_code_t\ns_endpgm\n";
  const std::string sources[] = {
      target("gfx906") + ".wavesmith_elf_header 64, 1, 0x12f\n" + kernel("k", ""),
      ".amdgcn_target \"amdgcn-mesa-mesa3d--gfx803\"\n" + header,
      ".amdgcn_target \"amdgcn-mesa-mesa3d--gfx803\"\n.wavesmith_elf_header 64, 0, 0x2a\n" + header,
      ".amdgcn_target \"amdgcn-amd-amdpal--gfx1030\"\n.globl x\ns_mov_b32 s0, x@abs32@lo+8\ns_endpgm\n"
      ".amdgpu_pal_metadata\n---\namdpal.version: [2, 6]\n...\n.end_amdgpu_pal_metadata\n",
  };
  for (const std::string& text : sources) {
    const ByteList object = build(text, Output::object);
    const Captured source = source_of(object);
    EXPECT_THAT(source.warnings, IsEmpty());
    EXPECT_EQ(build(source.text, Output::object), object) << source.text;
  }
}

TEST(Source, GivesAFunctionTheFirstKernelsWaveSize) {
  const std::string source = source_of(build(target("gfx1100") + kernel("wide", "", ".amdhsa_wavefront_size32 0") +
                                             kernel("narrow", "", ".amdhsa_wavefront_size32 1") +
                                             ".text\n.type f,@function\nf: .long 0x7c940702\n"))
                                 .text;
  EXPECT_THAT(source, HasSubstr("vcc, v2, v3"));
}

TEST(Source, FollowsABranchIntoAnInstruction) {
  const ByteList object = build(target("gfx900") + kernel("k", "s_branch 1\ns_mov_b32 s0, 0xbf810000"));
  const std::string source = source_of(object).text;
  EXPECT_EQ(build(source), object);
  EXPECT_THAT(show(build(replaced(source, ".L0_0 =", "s_nop 0\n.L0_0 ="))).text, HasSubstr("bf820002"));
}

TEST(Names, StayText) {
  for (const std::string name :
       {"a\n.err\nbc", "\x1b[2Jabcde", "a\" .err \"", "a;b /* cd", ".L0_00000", "123456789", "a\\bcdefgh"}) {
    ByteList object =
        build(target("gfx900") + ".type harmless_,@function\nharmless_: s_branch harmless_\n.data\n.quad harmless_\n");
    const std::string_view old = "harmless_";
    std::ranges::copy(name, std::ranges::search(object, old).begin());
    Captured dump;
    objdump(Binary::view(object), {.syms = true, .disassemble = true}, dump.output());
    const Captured source = source_of(object);
    for (const std::string& text : {dump.text, show(object).text, source.text, source.warnings}) {
      EXPECT_THAT(text, Not(HasSubstr("\x1b")));
      EXPECT_THAT(text, Not(HasSubstr("\n.err")));
    }
    const ByteList again = build(source.text);
    EXPECT_TRUE(again == object || source.warnings.find("renamed") != std::string::npos) << source.text;
  }
}

TEST(Names, MayLookLikeRegisters) {
  const ByteList object = build(target("gfx900") + "\"v0\": s_branch \"vcc\"\n\"vcc\": s_branch \"v0\"\n");
  EXPECT_EQ(build(source_of(object).text), object);
}

TEST(Damage, GivesAnErrorOrText) {
  std::mt19937 random(4);
  const std::string body = ".file 1 \"a.cl\"\n.loc 1 2\ns_getpc_b64 s[0:1]\ns_add_u32 s0, s0, t@rel32@lo+4\ns_branch 0";
  const std::string text = target("gfx1030") + kernel("k", body) + ".data\nt: .quad t\n";
  int shown = 0;
  for (const Output output : {Output::code_object, Output::object}) {
    const ByteList whole = build(text, output);
    for (int round = 0; round < 1500; ++round) {
      ByteList object = whole;
      for (int i = 0; i < 3; ++i) object[random() % object.size()] = random() % 2 == 0 ? random() : random() % 16;
      try {
        Captured rest;
        source_of(object);
        show(object);
        objdump(Binary::view(object), {.syms = true, .reloc = true, .disassemble_all = true, .line_numbers = true},
                rest.output());
        diff(Binary::view(whole), Binary::view(object), {}, rest.output());
        ++shown;
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), testing::StartsWith("<bytes>"));
      }
    }
  }
  EXPECT_GT(shown, 1000);
}

}  // namespace
}  // namespace wavesmith::test
