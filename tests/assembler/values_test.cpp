// Data, expressions and values that come late keep what was written, or are refused.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/format.hpp"
#include "support/face.hpp"

namespace wavesmith {
namespace {

using core::format;
using testing::HasSubstr;

FaceOptions options_for(bool native, const std::string& triple = "amdgcn-amd-amdhsa") {
  FaceOptions options{{.target = {.mcpu = "gfx900", .triple = triple}, .output = Output::object}};
  options.llvm.exact = !native;
  return options;
}

// The first error, or nothing.
std::string refusal(std::string_view source, const FaceOptions& options) {
  for (const Diagnostic& diagnostic : assemble_with(source, options).diagnostics) {
    if (diagnostic.severity == Severity::error) return diagnostic.message;
  }
  return "";
}

std::string bytes(std::string_view source, bool native = true) {
  FaceOptions options = options_for(native);
  options.output = Output::raw;
  std::string text;
  for (const std::uint8_t byte : assemble_with(source, options).bytes) text += format("{:02x}", byte);
  return text;
}

struct ValueCase {
  std::string source;
  std::string message;
};

void expect_refused(std::initializer_list<ValueCase> cases, const std::string& triple = "amdgcn-amd-amdhsa") {
  for (const ValueCase& one : cases) {
    for (const bool native : {false, true})
      EXPECT_THAT(refusal(one.source, options_for(native, triple)), HasSubstr(one.message)) << one.source;
  }
}

TEST(Values, AnOperationWithoutAValueIsRefused) {
  expect_refused({
      {"lanes = 64\ns_mov_b64 exec, (1 << lanes) - 1", "from 0 to 63, not 64"},
      {"s_mov_b32 s0, 1 << 64", "from 0 to 63, not 64"},
      {"s_nop 1 << 64", "from 0 to 63, not 64"},
      {".long 8 >> -1", "from 0 to 63, not -1"},
      {".quad 1 << later\nlater = 65", "from 0 to 63, not 65"},
      {".if 1 << 64\n.endif", "from 0 to 63"},
      {"mask = 1 << 64", "from 0 to 63"},
      {".quad (1 << 63) / -1", "quotient"},
      {".quad 0x10000000000000000", "64 bits"},
      {".long occupancy(10, 4, 256, 8, 10, 0, 1 << 32)", "out of range"},
  });
  EXPECT_EQ(bytes(".byte 1 << 63 >> 63, 5 << 0, (1 << 63) % -1, 6 / -1"), "010500fa");
}

TEST(Values, DataMustFitItsUnit) {
  expect_refused({
      {".byte 256", "from -128 to 255"},
      {".short later\nlater = 0x10000", "from -32768 to 65535"},
      {"s_mov_b32 s0, later\nlater = 1 << 32", "32 bits"},
      {".fill 1, 2, 0xbf9f0000", "16 bits"},
      {".fill 1, 9, 0", "from 0 to 8"},
      {".fill 1, 5, 1 << 40", "bits"},
      {".p2align 4, 0xbf800000", "8 bits"},
      {".balignw 4, 0x10000", "16 bits"},
      {".p2alignl 4, 1 << 32", "32 bits"},
      {".bss\n.p2align 4, 1", "only zeros"},
      {".space 4, 256", "8 bits"},
      {".org 4, -129", "8 bits"},
      {".dcb.w 1, 0x10000", "16 bits"},
      {".float 1e39", "32-bit real"},
      {".float 1e-60", "32-bit real"},
      {".double 1e999", "64-bit real"},
      {".float 0b11", "decimal or hexadecimal"},
      {".globl x\ns_mov_b32 s0, x@abs64", "fills 64 bits"},
      {"s_branch odd\n.byte 0\nodd:", "multiple of 4"},
      {"x:\n.size x, -4", "negative"},
      {".section .x, \"0x100000002\"", "flags"},
      {".section .x, \"a\", @0x100000001", "type"},
  });
  EXPECT_EQ(bytes(".fill 1, 8, -1\n.fill 1, 6, 0x123456789a\n.fill 2, 1, -1"), "ffffffffffffffff9a7856341200ffff");
  EXPECT_THAT(refusal(".fill 1, 8, -1", options_for(false)), HasSubstr("only 32 bits"));
  EXPECT_EQ(bytes(".float 1e-45, -inf, 0"), "01000000000080ff00000000");
}

TEST(Values, ASymbolThatBecomesAConstantIsThatConstant) {
  for (const bool native : {false, true}) EXPECT_EQ(bytes("s_mov_b32 s0, x\nx = 9", native), "ff0080be09000000");
}

TEST(Values, OnlyTheStandInsKeepWhatTheGnuAssemblerDefines) {
  for (const ValueCase& one : std::initializer_list<ValueCase>{
           {".fill -1, 4, 0", "negative"},
           {".fill 1, -4, 0", "negative"},
           {".ds.l -1", "negative"},
           {".p2align", "missing"},
           {R"(.ascii "\x141")", "\\xff"},
           {".uleb128 -1", "negative"},
           {"a:\n.uleb128 a - b\nb:", "negative"},
           {".sleb128 0xffffffffffffffff", "below 2^63"},
           {"minus_one = -1.0", "bits of '1.0'"},
           {".quad 1.5 * 2", "bits of '1.5'"},
           {".byte '\\0'", "unknown escape"},
       }) {
    EXPECT_THAT(refusal(one.source, options_for(true)), HasSubstr(one.message)) << one.source;
    EXPECT_EQ(refusal(one.source, options_for(false)), "") << one.source;
  }
  EXPECT_EQ(bytes(".quad (1.0)\n.uleb128 0xffffffffffffffff"), "000000000000f03fffffffffffffffffff01");
}

TEST(Values, FramesKeepTheirOffsets) {
  const auto frame = [](std::string_view line) { return format(".cfi_startproc\n{}\n.cfi_endproc", line); };
  expect_refused({
      {frame(".cfi_offset 40, 6"), "multiple of 4"},
      {frame(".cfi_val_offset 40, -2"), "multiple of 4"},
      {frame(".cfi_def_cfa_offset 2\n.cfi_rel_offset 40, 4"), "multiple of 4"},
      {frame(".cfi_def_cfa 64, -8"), "without a sign"},
      {frame(".cfi_adjust_cfa_offset -4"), "without a sign"},
      {frame(".cfi_escape 0x100"), "8 bits"},
  });
  const auto with_column = [](int column) {
    return assemble_with(format(".file 1 \"a\"\n.loc 1 1 {}\ns_nop 0", column), options_for(true)).bytes;
  };
  EXPECT_NE(with_column(65537), with_column(1));
}

TEST(Values, KernelsAndNotesKeepTheirFields) {
  const auto header = [](std::string_view line) {
    return format(".amd_kernel_code_t\n{}\n.end_amd_kernel_code_t\n", line);
  };
  const std::string block = ".amdgpu_pal_metadata\na: 1\n.end_amdgpu_pal_metadata\n";
  expect_refused(
      {
          {header("user_sgpr_count = 32"), "from 0 to 31, not 32"},
          {header("user_sgpr_count = -1"), "from 0 to 31, not -1"},
          {header("user_sgpr_count = later") + "later = 32", "from 0 to 31, not 32"},
          {header("enable_wgp_mode = later") + "later = 1", "must be 0 on gfx900"},
          {".amd_amdgpu_pal_metadata 1, 1 << 32", "32 bits"},
          {block + ".amd_amdgpu_pal_metadata 1, 2", "one PAL note"},
          {".amd_amdgpu_pal_metadata 1, 2\n" + block, "one PAL note"},
          {".amdgpu_pal_metadata\na: 0x10000000000000001\n.end_amdgpu_pal_metadata", "64 bits"},
          {".amdgpu_pal_metadata\na: 1e999\n.end_amdgpu_pal_metadata", "double"},
      },
      "amdgcn-amd-amdpal");
  expect_refused(
      {{"k:\n.rodata\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr n\n.amdhsa_next_free_sgpr 8\n"
        ".end_amdhsa_kernel\nn = 257",
        "257 VGPRs are too many"}});
}

}  // namespace
}  // namespace wavesmith
