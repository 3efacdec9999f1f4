// The ABI and DWARF directives, through the program and against llvm-mc.
#include <gmock/gmock.h>

#include <map>
#include <random>

#include "base/format.hpp"
#include "object/elf/reader.hpp"
#include "object/kernel/descriptor.hpp"
#include "support/scratch.hpp"

namespace wavesmith::core {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr std::string_view gfx900 = "-triple=amdgcn-amd-amdhsa -mcpu=gfx900";

// What a linker sees of an object, in no order.
std::map<std::string, std::string> facts_of(std::string_view file) {
  const Object object = read_object(bytes_of(file), "object");
  const auto home = [&](const Symbol& symbol) {
    return is_real_section(symbol.section) ? std::string(object.sections[symbol.section].name) : "none";
  };
  std::map<std::string, std::string> facts;
  for (const Section& section : object.sections) {
    facts[format("section {}", section.name)] = format("{} {} {}", section.type, section.flags, section.alignment);
    for (std::size_t i = 0; i < section.data.size(); ++i) {
      facts[format("{}+{:06x}", section.name, i & ~15U)] += format("{:02x} ", section.data[i]);
    }
    for (const Relocation& entry : section.relocations) {
      const Symbol& symbol = object.symbols[entry.symbol];
      facts[format("relocation {}+{:06x}", section.name, entry.offset)] =
          format("{} {} {} {}", unsigned(entry.type), home(symbol), symbol.name, entry.addend);
    }
  }
  for (const Symbol& symbol : object.symbols) {
    if (symbol.type == STT_SECTION) continue;
    facts[format("symbol {}", symbol.name)] =
        format("{} {} {} {} {} {}", home(symbol), symbol.value, symbol.size, symbol.binding, symbol.type, symbol.other);
  }
  return facts;
}

class AbiDirectives : public testing::Test, protected test::Scratch {
 protected:
  void expect_same_object(std::string_view source, std::string_view flags) {
    SCOPED_TRACE(flags);
    write("a.s", source);
    const auto theirs = run(format("DEBUG_PRODUCER=Wavesmith llvm-mc-22 {} -filetype=obj a.s -o want.o", flags));
    const auto ours = run(format("wavesmith mc {} -filetype=obj a.s -o got.o", flags));
    ASSERT_EQ(theirs.status, 0) << theirs.err;
    ASSERT_EQ(ours.status, 0) << ours.err;
    auto got = facts_of(read("got.o"));
    const auto want = facts_of(read("want.o"));
    for (const auto& [name, fact] : want) ASSERT_EQ(got[name], fact) << name;
    EXPECT_EQ(got.size(), want.size());
  }

  // The lines that hold an error, from assembling natively.
  std::string errors(std::string_view source, std::string_view flags = "--mcpu gfx942") {
    write("a.s", source);
    return run(format("wavesmith as -c {} a.s -o a.o 2>&1 | grep error:", flags)).out;
  }
};

std::string random_kernel(const Target& target, int number, std::mt19937& random) {
  for (;;) {
    KernelSettings settings = default_settings(target);
    std::string lines;
    std::string definitions;
    for (unsigned i = 0; i < kernel_field_count; ++i) {
      const auto field = KernelField(i);
      const bool is_count = field >= KernelField::next_free_vgpr && field <= KernelField::accum_offset;
      if (!has_field(target, field) || (!is_count && random() % 2 == 0)) continue;
      std::int64_t value = -1;
      while (!check_field(target, field, value).empty()) value = random() % (2U << random() % 10);
      settings.set(field, value);
      const bool late = !is_needed_at_once(field) && field != KernelField::reserve_xnack_mask && random() % 16 == 0;
      lines +=
          format(".amdhsa_{} {}\n", field_name(field), late ? format("late{}_{}", number, i) : std::to_string(value));
      if (late) definitions += format("late{}_{} = {}\n", number, i, value);
    }
    if (check_settings(target, settings)) continue;
    return format(".text\nk{0}:\n.rodata\n.amdhsa_kernel k{0}\n{1}.end_amdhsa_kernel\n{2}", number, lines, definitions);
  }
}

TEST_F(AbiDirectives, RandomDescriptorsMatchOnEveryProcessor) {
  std::mt19937 random(3);
  for (unsigned processor = 0; processor < processor_count; ++processor) {
    Target target = default_target(processor);
    const std::string_view name = processor_name(target);
    if (name == "gfx940" || name == "gfx941") continue;  // LLVM 22 has dropped them
    if (value_of(target, Property::first_llvm) > 22) continue;
    constexpr std::string_view attributes[] = {"", "-xnack", "+cumode,+xnack"};
    const std::string_view chosen = has(target, Feature::xnack) ? attributes[random() % 3] : "";
    apply_attributes(target, chosen);
    std::string source = ".globl k1\n.weak k2\n.hidden k2\n";
    for (int i = 0; i < 40; ++i) source += random_kernel(target, i, random);
    expect_same_object(source, format("-triple=amdgcn-amd-amdhsa -mcpu={} -mattr={}", name, chosen));
  }
}

TEST_F(AbiDirectives, OneBadDescriptorLineGivesOneError) {
  const auto with = [&](std::string_view line) {
    return errors(
        format("k: s_endpgm\n.rodata\n.amdhsa_kernel k\n{}\n.amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 8\n"
               ".end_amdhsa_kernel\n.quad k.kd\nlate = 9\n",
               line));
  };
  EXPECT_EQ(with(".amdhsa_accum_offset 4"), "");
  EXPECT_EQ(with(""), "a.s:3:16: error: the kernel needs .amdhsa_accum_offset\n");
  EXPECT_EQ(with(".amdhsa_accum_offset 5"),
            "a.s:4:22: error: .amdhsa_accum_offset must be a multiple of 4 from 4 to 256, not 5\n");
  EXPECT_EQ(with(".amdhsa_accum_offset late"),
            "a.s:4:22: error: .amdhsa_accum_offset must be a multiple of 4 from 4 to 256, not 9\n");
  EXPECT_EQ(with(".amdhsa_acum_offset 4"),
            "a.s:4:1: error: the kernel descriptor has no .amdhsa_acum_offset; did you mean '.amdhsa_accum_offset'?\n");
  EXPECT_EQ(with(".amdhsa_memory_ordered 1"),
            "a.s:4:1: error: .amdhsa_memory_ordered is for gfx10 to gfx13, not gfx942\n");
  EXPECT_THAT(with(".amdhsa_accum_offset 12"), HasSubstr("a.s:4:1: error: the AGPRs start at 12"));
  EXPECT_THAT(with(".amdhsa_accum_offset nowhere"), HasSubstr("nowhere"));
  EXPECT_THAT(errors(".amdhsa_kernel k\n"), HasSubstr("a.s:1:1: error: this block lacks its .end_amdhsa_kernel"));
}

TEST_F(AbiDirectives, ForcedBitsAreOnlyNative) {
  const std::string source =
      "k:\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr 16\n.amdhsa_next_free_sgpr 0\n"
      ".wavesmith_descriptor_bits 48, 0x3c0, 0x80\n.end_amdhsa_kernel\n";
  ASSERT_EQ(errors(source, "--mcpu gfx1030"), "");
  EXPECT_THAT(facts_of(read("a.o"))[".text+000030"], testing::StartsWith("81 00 ac e0"));
  EXPECT_EQ(run("wavesmith mc -triple=amdgcn-amd-amdhsa -mcpu=gfx1030 a.s").status, 1);
}

TEST_F(AbiDirectives, MetadataMatchesInsideMacrosAndWithComments) {
  expect_same_object(R"(.macro note n
	.amdgpu_metadata
---
amdhsa.version: [ 1, 0 ]  ; it's the assembler's comment
// and so is this
amdhsa.kernels:
amdhsa.printf: ["1:%d;//\\t", 'a''b']  # and YAML's
custom:
	- {z: \n, 7: [], -1: {}, true: 1e3, a: !str 5, b: 4294967296, c: -129, d: , e: 1e300}
...
	.end_amdgpu_metadata
.endm
note 300
note 0x10
)",
                     gfx900);
  EXPECT_EQ(errors(".macro note v\n.amdgpu_metadata\namdhsa.kernels: []\namdhsa.version: [1, \\v]\n"
                   ".end_amdgpu_metadata\n.endm\nnote x\n"),
            "a.s:4:21: error: amdhsa.version must be an integer, not 'x'\n");
}

TEST_F(AbiDirectives, MesaAndPalMatch) {
  expect_same_object(R"(.amd_amdgpu_isa "amdgcn-mesa-mesa3d--gfx803"
.amdgpu_hsa_kernel k
k: .amd_kernel_code_t
  compute_pgm_rsrc1_float_mode = 0xc0
  granulated_lds_size = 300
  kernarg_segment_byte_size = 1 << 40
  workitem_vgpr_count = later
  is_ptr64 = 1
.end_amd_kernel_code_t
later = 12
)",
                     "-triple=amdgcn-mesa-mesa3d -mcpu=gfx803");
  const std::string_view pal = "-triple=amdgcn-amd-amdpal -mcpu=gfx1010";
  expect_same_object(".amd_amdgpu_pal_metadata 5,1, 2,3\n.amd_amdgpu_pal_metadata 5,2\n", pal);
  expect_same_object(".amdgpu_pal_metadata\na: 1\n.end_amdgpu_pal_metadata\n", pal);
  expect_same_object(
      ".amdgpu_pal_metadata\namdpal.pipelines: [{.registers: {'0x2e12 (X)': 3, 7: 7}}, {}]\n"
      ".end_amdgpu_pal_metadata\n",
      pal);
}

TEST_F(AbiDirectives, RetiredOnesSayWhatToWrite) {
  EXPECT_THAT(errors(".hsa_code_object_version 2,1\n"), HasSubstr("write .amdhsa_code_object_version"));
  EXPECT_THAT(errors(".hsa_code_object_isa\n"), HasSubstr(".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\""));
  const std::string block = errors(".amd_kernel_code_t\nis_ptr64 = 1\n.end_amd_kernel_code_t\n");
  EXPECT_THAT(block, HasSubstr("a.s:1:1: error: .amd_kernel_code_t is only for"));
  EXPECT_THAT(block, Not(HasSubstr("\na.s")));
}

TEST_F(AbiDirectives, AssemblyOutputOfTheExamplesIsLlvms) {
  for (const std::string_view example : {"saxpy-gfx1100", "gemm-gfx942"}) {
    const std::string flags = format("-triple=amdgcn-amd-amdhsa -mcpu={}", example.substr(example.find('-') + 1));
    const std::string rest = format("{} $PROJECT/examples/{}.s | sed -n '/amdhsa_kernel/,$p' | grep .", flags, example);
    const std::string want = run("llvm-mc-22 " + rest).out;
    ASSERT_THAT(want, HasSubstr(".end_amdgpu_metadata"));
    EXPECT_EQ(run("wavesmith mc " + rest).out, want);
    expect_same_object(run(format("cat $PROJECT/examples/{}.s", example)).out, flags);
  }
}

TEST_F(AbiDirectives, RandomLineTablesMatchInEveryVersion) {
  std::mt19937 random(4);
  const std::string_view options[] = {
      "", "", "is_stmt 0", "is_stmt 1 prologue_end", "basic_block epilogue_begin", "isa 2", "discriminator 300"};
  const std::string_view between[] = {"s_nop 0",          "s_nop 0\n.p2align 6", ".p2align 5\ns_nop 0",
                                      ".long 1\ns_nop 0", "s_nop 0\n.text",      "s_nop 0\n.section .other,\"ax\""};
  std::string source =
      ".file \"x.c\"\n.file 1 \"dir/a.c\"\n.file 2 \"/inc\" \"b.h\"\n.file 3 \"c.h\"\n.file 4 \"/inc/d.h\"\n";
  for (int i = 0; i < 1000; ++i) {
    source += format(".loc {} {} {} {}\n{}\n.fill {}, 4, 0\n", 1 + random() % 4, random() % (i % 3 == 0 ? 1000 : 16),
                     random() % 3, options[random() % std::size(options)], between[random() % std::size(between)],
                     random() % 40);
    if (i % 7 == 0) source += ".loc 1 1\n";
  }
  for (const std::string_view flags :
       {"-dwarf-version=2", "-dwarf-version=3", "", "-dwarf-version=5", "-dwarf-version=5 -dwarf64", "-g"}) {
    expect_same_object(source, format("{} {}", gfx900, flags));
  }
  expect_same_object(source, "-triple=amdgcn-amd-amdpal -mcpu=gfx900");
  expect_same_object(R"(.file 0 "/work" "a.c" md5 0x00112233445566778899aabbccddeeff source "int a;\n"
.file 1 "/work" "c.c" md5 0x00112233445566778899aabbccddeeff
.file 2 "sub" "b.h" md5 0x1f source "b"
.loc 0 3
s_nop 0
.loc 2 4 5
s_nop 0
.loc 1 9
.long 0
)",
                     gfx900);
}

TEST_F(AbiDirectives, CallFramesMatch) {
  const std::string_view source = R"(.cfi_sections .debug_frame, .eh_frame
.cfi_startproc simple
.cfi_personality 0x1b, routine
.cfi_lsda 0, table
.cfi_signal_frame
s_nop 0
.cfi_endproc
.cfi_startproc
.cfi_def_cfa s32, 16
s_nop 0
.cfi_adjust_cfa_offset 8
.cfi_rel_offset v3, 4
.cfi_offset 5, 8
.cfi_offset s70, 400
.fill 100, 4, 0
.cfi_remember_state
.cfi_def_cfa_offset 64
.cfi_register pc, exec
.cfi_restore 5
.cfi_restore v3
.fill 1000, 4, 0
.cfi_restore_state
.cfi_adjust_cfa_offset 4
.cfi_val_offset 1, -4
.cfi_val_offset 1, 4
.cfi_undefined exec_lo
.cfi_same_value 40
.cfi_def_cfa_register s33
.cfi_llvm_def_aspace_cfa 64, 0, 6
.cfi_escape 0x0f, 1, 0x30
.cfi_endproc
)";
  for (const std::string_view flags : {"-dwarf-version=2", "-dwarf-version=3", "", "-dwarf-version=5 -dwarf64"}) {
    expect_same_object(source, format("{} {}", gfx900, flags));
  }
  EXPECT_THAT(errors(".cfi_startproc\n"), HasSubstr("a.s:1:1: error: this frame lacks its .cfi_endproc"));
  EXPECT_THAT(errors(".cfi_undefined 1\n"), HasSubstr("needs a .cfi_startproc"));
}

TEST_F(AbiDirectives, DebugInfoForTheSourceMatchesAndVerifies) {
  const std::string one_section =
      ".macro two\ns_nop 0\ns_nop 0\n.endm\n_k:\ntwo\n.Lx:\nnext: s_endpgm\n.data\nd: .long 1\n";
  for (const std::string& source : {one_section, one_section + ".section .more,\"ax\"\nf: s_endpgm\n"}) {
    for (const std::string_view flags : {"-dwarf-version=3", "", "-dwarf-version=5", "-dwarf-version=5 -dwarf64",
                                         "-fdebug-prefix-map=/tmp=/src -main-file-name=b.s"}) {
      expect_same_object(source, format("{} -g {}", gfx900, flags));
      EXPECT_EQ(run("llvm-dwarfdump-22 --verify got.o").status, 0);
    }
  }
}

TEST_F(AbiDirectives, LinkedDebugInfoNamesTheIncludedFile) {
  write("part.inc", "\n\ns_nop 0\n");
  write("a.s", ".globl k\nk: s_nop 0\n.include \"part.inc\"\ns_endpgm\n");
  ASSERT_EQ(run("wavesmith as -g --mcpu gfx1200 a.s -o a.hsaco").err, "");
  EXPECT_EQ(run("llvm-dwarfdump-22 --verify a.hsaco").status, 0);
  EXPECT_THAT(run("llvm-objdump-22 -d -l a.hsaco").out,
              testing::ContainsRegex("a.s:2\n\ts_nop 0.*part.inc:3\n\ts_nop 0.*a.s:4\n\ts_endpgm"));
}

}  // namespace
}  // namespace wavesmith::core
