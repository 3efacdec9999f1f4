// Kernel blocks: what they declare, against the plain source in llvm-mc and against clang.
#include <gmock/gmock.h>

#include "base/format.hpp"
#include "object/elf/reader.hpp"
#include "object/kernel/descriptor.hpp"
#include "object/kernel/kernels.hpp"
#include "support/scratch.hpp"
#include "wavesmith/assemble.hpp"
#include "wavesmith/check.hpp"

namespace wavesmith::core {
namespace {

using enum KernelField;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// `|` ends a line.
std::string lines(std::string text) {
  std::ranges::replace(text, '|', '\n');
  return text + '\n';
}

std::string block(std::string_view head, std::string_view code = "s_nop 0") {
  return lines(format(".kernel {}|{}|s_endpgm|.end_kernel", head, code));
}

std::vector<std::uint8_t> built(const std::string& source, const char* mcpu, Output output = Output::code_object) {
  Assembly result = assemble(source, {.target = {.mcpu = mcpu}, .output = output});
  for (const Diagnostic& each : result.diagnostics) ADD_FAILURE() << mcpu << ": " << render(each);
  return std::move(result.bytes);
}

std::string plain(const std::string& source, const char* mcpu) {
  return std::string(text_of(built(source, mcpu, Output::text)));
}

struct Declared {
  KernelSettings settings;
  KernelMetadata metadata;
};

Declared declared_in(Bytes image, std::size_t index = 0) {
  const ElfFile file(image);
  return {decode_descriptor(file.target(), find_kernels(file, file.symbols()).at(index).descriptor),
          read_metadata_notes(file, true).at(index)};
}

Declared declared(const std::string& source, const char* mcpu, std::size_t index = 0) {
  return declared_in(built(source, mcpu), index);
}

TEST(KernelBlock, IsCleanAndEqualsItsPlainSource) {
  const std::string everything = block(
                                     "first, workgroup=[8, 4, 2], lds=512, scratch=16|.arg n, u8|.arg y, ptr|.arg inf, "
                                     "f32[3], align=16|.arg tile, local|"
                                     ".arg groups, hidden_block_count_y|.input s[4:5], dispatch_ptr|.input s2, "
                                     "workgroup_id_z|.input s3, workgroup_id_y|"
                                     ".input v1, workitem_id_z|.input v2, workitem_id_y",
                                     "v_mov_b32 v9, first.groups") +
                                 block("second");
  const test::Scratch folder;
  for (const char* mcpu : {"gfx600", "gfx700", "gfx802", "gfx900", "gfx908", "gfx90a", "gfx942", "gfx1010", "gfx1100",
                           "gfx1200", "gfx1250"}) {
    const std::vector<std::uint8_t> image = built(everything, mcpu);
    EXPECT_THAT(check({"k.s", everything}, {.input = {.target = {.mcpu = mcpu}}, .pedantic = true}).findings, IsEmpty())
        << mcpu;
    const std::string text = plain(everything, mcpu);
    EXPECT_TRUE(built(text, "") == image) << mcpu;
    folder.write("plain.s", text);
    folder.write("ours", text_of(image));
    const test::Outcome outcome = folder.run(format(
        "llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu={} -filetype=obj plain.s -o o && ld.lld-22 -shared o -o theirs && "
        "wavesmith diff ours theirs",
        mcpu));
    EXPECT_THAT(outcome, FieldsAre(0, "", "")) << mcpu;
  }
}

TEST(KernelBlock, DeclaresWhatClangDoes) {
  const test::Scratch folder;
  folder.write("k.cl", R"(
    kernel void k(char a, global int* b, short c, float4 d, local float4* e, double f) {
      *b = __builtin_amdgcn_workgroup_id_x() + __builtin_amdgcn_workgroup_size_y() + a + c + d.x + e->x + f;
    })");
  const std::string source = block(
      "k|.arg a, i8|.arg b, ptr|.arg c, i16|.arg d, f32[4], align=16|.arg e, local|.arg f, f64|"
      ".arg size, hidden_group_size_y|.arg offset, hidden_global_offset_z|.arg dims, hidden_grid_dims");
  ASSERT_EQ(folder.status_of("clang-22 -target amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib -O2 k.cl -o k"), 0);
  const Declared theirs = declared_in(bytes_of(folder.read("k"))), ours = declared(source, "gfx1100");
  ASSERT_EQ(ours.metadata.arguments.size(), 9U);
  for (const ArgumentMetadata& argument : ours.metadata.arguments) {
    EXPECT_TRUE(std::ranges::any_of(theirs.metadata.arguments, [&](const ArgumentMetadata& each) {
      return each.offset == argument.offset && each.size == argument.size && each.value_kind == argument.value_kind;
    })) << argument.name;
  }
  EXPECT_EQ(ours.metadata.kernarg_segment_size, theirs.metadata.kernarg_segment_size);
  EXPECT_EQ(ours.metadata.kernarg_segment_align, theirs.metadata.kernarg_segment_align);
  for (const KernelField field : {kernarg_size, user_sgpr_count, float_denorm_mode_32, wavefront_size32})
    EXPECT_EQ(ours.settings[field], theirs.settings[field]) << field_name(field);
}

TEST(KernelBlock, CountsTheRegistersOfItsOwnCode) {
  const std::string helper = lines(".type f,@function|f:|v_mov_b32 v99, 0|s_setpc_b64 s[30:31]");
  const std::string source = block("a", "v_mov_b32 v40, s50|v_accvgpr_write_b32 a6, 0") + helper +
                             block("b", "v_mov_b32 v2, 0|s_endpgm|.long -1") + block("c", "s_call_b64 s[30:31], f");
  const Declared a = declared(source, "gfx942");
  EXPECT_EQ(a.settings[accum_offset], 44);
  EXPECT_THAT((std::array{a.metadata.vgpr_count, a.metadata.agpr_count, a.metadata.sgpr_count}),
              ElementsAre(51, 7, 57));
  EXPECT_EQ(declared(source, "gfx908").metadata.vgpr_count, 41U);
  EXPECT_EQ(declared(source, "gfx942", 1).metadata.vgpr_count, 3U);
  EXPECT_EQ(declared(source, "gfx942", 2).metadata.vgpr_count, 100U);
  EXPECT_EQ(declared(block("k", "s_cbranch_scc0 f") + helper, "gfx900").metadata.vgpr_count, 100U);
  EXPECT_EQ(declared(block("k", "s_set_vgpr_msb 0x40|v_mov_b32 v3, 0"), "gfx1250").metadata.vgpr_count, 260U);
}

TEST(KernelBlock, TakesOverrides) {
  const Declared k =
      declared(block("k", "v_mov_b32 v1, 0|.amdhsa_next_free_vgpr most|.amdhsa_ieee_mode 0") + "most = 70\n", "gfx90a");
  EXPECT_THAT((std::array{k.settings[next_free_vgpr], k.settings[accum_offset], k.settings[ieee_mode]}),
              ElementsAre(72, 72, 0));
  EXPECT_EQ(k.metadata.vgpr_count, 70U);
  const std::string text = plain(block("k|.amdhsa_user_sgpr_kernarg_preload_length 2|.arg p, ptr"), "gfx942");
  EXPECT_THAT(text, testing::ContainsRegex("s_load_dword s3, s\\[0:1\\], 0x4\n.*\n.*s_branch.*\n.*p2align\t8"));
}

TEST(KernelBlock, ReadsEachKernelForItsOwnWaveSize) {
  const std::string source = block("a, wave=64", "v_cmp_eq_u32 vcc, 0, v0") + block("b", "v_cmp_eq_u32 vcc_lo, 0, v0");
  EXPECT_EQ(declared(source, "gfx1030").metadata.wavefront_size, 64U);
  EXPECT_EQ(declared(source, "gfx1030", 1).metadata.wavefront_size, 32U);
  EXPECT_EQ(built(plain(source, "gfx1030"), ""), built(source, "gfx1030"));
  const std::string with_function = block("a, wave=64") + lines("f:|v_cmp_eq_u32 vcc, 0, v0");
  EXPECT_EQ(built(plain(with_function, "gfx1030"), ""), built(with_function, "gfx1030"));
}

TEST(KernelBlock, WorksWithMacros) {
  const std::string maker = lines(
      ".macro s_mov_b32 a, b|.error|.endm|.macro make name, count|.kernel \\name|.irp n, a, b|.arg \\n, u16|.endr|"
      ".if \\count|.input s9, workgroup_id_x|.endif|.rept 2|s_nop \\name\\().b|.endr|s_endpgm|.end_kernel|.endm");
  EXPECT_THAT(plain(maker + "make k, 1\n", "gfx1200"), HasSubstr("\ts_mov_b32 s9, ttmp9\n\ts_nop 2\n\ts_nop 2\n"));
  const std::string own = lines(".macro .kernel name|\\name: s_nop 1|.endm|.macro .arg|.endm|.macro .end_kernel|.endm");
  EXPECT_THAT(plain(own + block("k|.arg"), "gfx900"), Not(HasSubstr("amdhsa_kernel")));
}

TEST(KernelBlock, EachFaultHasOneErrorAtItsLine) {
  const std::tuple<std::string, unsigned, const char*> faults[] = {
      {".kernel k\ns_endpgm\n", 1, "has no .end_kernel"},
      {".kernel k\n.end_kernel\n", 2, "has no code"},
      {".arg a, u32\n", 1, "outside any .kernel block"},
      {".kernel j\ns_endpgm\n" + block("k"), 3, "'j' has had no .end_kernel"},
      {block("k") + block("k"), 5, "'k' is already defined"},
      {block("\"a b\""), 1, "the name of a kernel"},
      {block("k, size=3"), 1, "not 'size'"},
      {block("k, workgroup=[64, 32]"), 1, "not 2048"},
      {block("k, wave=32"), 1, "no wave32 mode"},
      {block("k, lds=never"), 1, "'never' is not defined"},
      {block("k, lds=1 << 20"), 1, "bytes of LDS"},
      {block("k|.arg a, int"), 2, "no argument's type"},
      {block("k|.arg a, u8|.arg a, u8"), 3, "'k.a' is already defined"},
      {block("k|.arg kd, u8"), 2, "descriptor"},
      {block("k|.arg a, hidden_grid_dims|.arg b, u8"), 3, "must come after"},
      {block("k|.arg a, ptr|.amdhsa_kernarg_size 4"), 1, "the arguments take 8 bytes"},
      {block("k|.input s1, workgroup_id_x"), 2, "points to the arguments"},
      {block("k|.input v1, workgroup_id_x"), 2, "needs 1 SGPR"},
      {block("k|.input s[2:3], queue_ptr|.input s3, workgroup_id_x"), 3, "queue_ptr is already there"},
      {block("k|.input s2, workgroup_id_x|.amdhsa_system_sgpr_workgroup_id_x 0"), 2, "turns this input off"},
      {block("k|.input s[4:7], scratch_resource"), 2, "no scratch memory"},
      {block("k", "s_nop 0|.input s2, workgroup_id_x"), 3, "must come before"},
      {block("k", "s_nop 0|.amdhsa_user_sgpr_queue_ptr 1"), 3, "must come before"},
      {block("k|.amdhsa_system_sgpr_workgroup_id_y later") + "later = 1\n", 2, "must be known here"},
      {block("k|.amdhsa_next_free_vgpr 4", "v_mov_b32 v9, 0"), 3, "v9 is used"},
      {block("k", "s_nop 0|.data"), 5, "must end in the section"},
      {block("k") +
           lines(".rodata|.amdhsa_kernel k|.amdhsa_next_free_vgpr 1|.amdhsa_next_free_sgpr 1|.end_amdhsa_kernel"),
       1, "also has a descriptor"},
  };
  for (const auto& [source, line, message] : faults) {
    const Assembly result = assemble(source, {.target = {.mcpu = "gfx900"}});
    ASSERT_FALSE(result.ok) << source;
    EXPECT_THAT(result.diagnostics[0].message, HasSubstr(message)) << source;
    for (const Diagnostic& each : result.diagnostics) EXPECT_EQ(each.location.line, line) << render(each);
  }
}

TEST(KernelBlock, IsRefusedByTheStandIns) {
  const test::Scratch folder;
  folder.write("k.s", block("k|.arg a, u8"));
  EXPECT_THAT(folder.run("wavesmith mc -triple=amdgcn-amd-amdhsa -mcpu=gfx900 k.s").err,
              HasSubstr("llvm-mc has no .kernel"));
}

}  // namespace
}  // namespace wavesmith::core
