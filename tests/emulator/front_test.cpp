// `run` as its users meet it: the examples, the command line, and the C++ and C interfaces.
#include <gmock/gmock.h>

#include <numeric>

#include "support/scratch.hpp"
#include "wavesmith/wavesmith.h"
#include "wavesmith/wavesmith.hpp"

namespace wavesmith::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* saxpy = "examples/saxpy-gfx1100.s";

// Copies the eight bytes of its second argument to the buffer that its first points to.
constexpr std::string_view copier = R"(.amdgcn_target "amdgcn-amd-amdhsa--gfx900"
.macro put where
  global_store_dwordx2 v0, v[2:3], \where
.endm
.globl copy
.type copy,@function
.p2align 8
copy:
  s_load_dwordx4 s[4:7], s[0:1], 0
  s_waitcnt lgkmcnt(0)
  v_mov_b32 v2, s6
  v_mov_b32 v3, s7
  put s[4:5]
  s_endpgm
.rodata
.p2align 6
.amdhsa_kernel copy
  .amdhsa_kernarg_size 16
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_next_free_vgpr 4
  .amdhsa_next_free_sgpr 8
.end_amdhsa_kernel
.macro metadata size
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {.name: copy, .symbol: copy.kd, .kernarg_segment_size: 16, .kernarg_segment_align: 8, .group_segment_fixed_size: 0,
     .private_segment_fixed_size: 0, .wavefront_size: 64, .sgpr_count: 14, .vgpr_count: 4, .max_flat_workgroup_size: 64,
     .args: [{.offset: 0, .size: 8, .value_kind: global_buffer}, {.offset: 8, .size: \size, .value_kind: by_value}]}
.end_amdgpu_metadata
.endm
.ifndef size
  .set size, 8
.endif
.altmacro
metadata %size
)";

std::string text_of(const char* path) { return std::string(core::InputFile::binary(path).text()); }

std::vector<float> saxpy_of(const AssemblyInput& input) {
  std::vector<float> x(300), y(300, 1);
  std::iota(x.begin(), x.end(), 0);
  EXPECT_TRUE(run(input, {x, y, 2.5F, 299}, {.grid = {512}, .workgroup = {256}}).ok);
  return {y[0], y[2], y[298], y[299]};
}

// What `dis --source`, one replacement and `as` make of a source.
std::string patched(const char* path, std::string_view from, std::string_view to) {
  const Scratch folder;
  EXPECT_EQ(folder.status_of(std::string("wavesmith as $PROJECT/") + path +
                             " -o k.hsaco && wavesmith dis k.hsaco --source -o k.s"),
            0);
  std::string source = folder.read("k.s");
  const Assembly result = assemble(source.replace(source.find(from), from.size(), to));
  return {result.bytes.begin(), result.bytes.end()};
}

TEST(Examples, Saxpy) {
  EXPECT_THAT(saxpy_of({saxpy}), ElementsAre(1, 6, 746, 1));
  const std::string doubled = patched(saxpy, "global_store_b32", "v_add_f32 v4, v4, v4\nglobal_store_b32");
  EXPECT_THAT(saxpy_of({"doubled", doubled}), ElementsAre(2, 12, 1492, 1));
}

TEST(Examples, Gemm) {
  constexpr unsigned m = 32, n = 64, k = 64;
  constexpr std::uint16_t halves[] = {0xc000, 0xbc00, 0, 0x3c00, 0x4000};  // -2 to 2
  const auto value = [](unsigned row, unsigned column) { return int((row * row + row * column + column / 3) % 5) - 2; };
  std::vector<std::uint16_t> a, b;
  for (unsigned i = 0; i < (m + n) * k; ++i) (i < m * k ? a : b).push_back(halves[value(i / k, i % k) + 2]);
  std::vector<float> wanted(std::size_t{m} * n), c = wanted;
  for (unsigned i = 0; i < m * n * k; ++i)
    wanted[i / k] += float(value(i / k / n, i % k) * value(m + i / k % n, i % k));
  const RunOptions options{.grid = {64 * n / 32, m / 32}, .workgroup = {64}};
  EXPECT_TRUE(run({"examples/gemm-gfx942.s"}, {a, b, c, n, k}, options).ok);
  EXPECT_EQ(c, wanted);

  const std::string biased =
      patched("examples/gemm-gfx942.s", "v_accvgpr_write_b32 a0, 0", "v_accvgpr_write_b32 a0, 0.5\ns_nop 0");
  EXPECT_TRUE(run({"biased", biased}, {a, b, c, n, k}, options).ok);
  for (unsigned column = 0; column < n; ++column) {
    for (const unsigned row : {0U, 4U}) wanted[row * n + column] += 0.5F;
  }
  EXPECT_EQ(c, wanted);
}

TEST(Run, ABufferHasOneAddress) {
  std::vector<std::uint64_t> other(1), target(1);
  RunOptions options{.buffers = {std::as_writable_bytes(std::span(other)), std::as_writable_bytes(std::span(target))}};
  const RunArgument address = RunArgument::of(buffer_address(1), RunArgument::Kind::integer);
  EXPECT_TRUE(run({"copy.s", copier}, {address, std::uint64_t{7}}, options).ok);
  EXPECT_EQ(target[0], 7U);
}

TEST(Run, AFindingHasItsLineItsMacroAndItsWorkItem) {
  std::vector<std::uint8_t> small(9);
  const RunReport report = run({"copy.s", copier}, {small, 1.0}, {.grid = {3}, .workgroup = {3}});
  ASSERT_EQ(report.findings.size(), 1U);
  const RunFinding& finding = report.findings[0];
  EXPECT_FALSE(report.ok);
  EXPECT_EQ(finding.place.line, 3U);
  EXPECT_EQ(finding.lane, 2U);
  EXPECT_THAT(render(finding.diagnostic),
              testing::AllOf(HasSubstr("copy.s:13"), HasSubstr("workgroup (0, 0, 0), wave 0, lane 2")));
}

TEST(Run, InC) {
  const std::string source = text_of(saxpy);
  float x[] = {1, 2}, y[] = {10, 20}, a = 3;
  std::uint32_t n = 2;
  const wavesmith_run_argument arguments[] = {{WAVESMITH_ARGUMENT_BUFFER, x, sizeof x},
                                              {WAVESMITH_ARGUMENT_BUFFER, y, sizeof y},
                                              {WAVESMITH_ARGUMENT_BYTES, &a, sizeof a},
                                              {WAVESMITH_ARGUMENT_BYTES, &n, sizeof n}};
  const wavesmith_run_options options{.size = sizeof options, .grid = {256}, .workgroup = {256}};
  for (const bool is_stray : {false, true}) {
    wavesmith_run_report* report = wavesmith_run(source.data(), source.size(), arguments, 4, &options, nullptr);
    ASSERT_NE(report, nullptr);
    EXPECT_EQ(report->ok, !is_stray);
    EXPECT_TRUE(is_stray ? report->findings[0]->lane == 2 && report->findings[0]->finding->place->line != 0
                         : y[1] == 26);
    wavesmith_run_report_free(report);
    ++n;
  }
  wavesmith_error* error = nullptr;
  EXPECT_EQ(wavesmith_run(source.data(), source.size(), arguments, 3, &options, &error), nullptr);
  EXPECT_THAT(wavesmith_error_message(error), HasSubstr("argument"));
  wavesmith_error_free(error);
}

struct RunCommand : testing::Test {
  Scratch folder;

  RunCommand() { folder.write("copy.s", copier); }
  [[nodiscard]] Outcome launch(const std::string& flags) const {
    return folder.run("wavesmith run copy.s --grid 1 --workgroup 1 " + flags);
  }
};

TEST_F(RunCommand, TakesEachKindOfNumber) {
  using namespace std::string_view_literals;
  const std::pair<std::string, std::string_view> cases[] = {
      {"i8:-128", "\x80"},
      {"u16:010", "\x0a\0"sv},
      {"i32:0xfffffffe", "\xfe\xff\xff\xff"},
      {"u64:18446744073709551615", "\xff\xff\xff\xff\xff\xff\xff\xff"},
      {"f16:1.00048828126", "\x01\x3c"},
      {"f32:-inf", "\0\0\x80\xff"sv},
      {"f64:2", "\0\0\0\0\0\0\0\x40"sv},
      {"hex:0aFF01", "\x0a\xff\x01"}};
  for (const auto& [value, bytes] : cases) {
    const Outcome outcome = launch("--unchecked --arg zeros:8 --save 0=out --arg " + value +
                                   " --defsym size=" + std::to_string(bytes.size()));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(folder.read("out").substr(0, bytes.size()), bytes) << value;
  }
  for (const char* value :
       {"i8:128", "u8:-1", "u32:1.5", "i64:", "f16:65520", "f32:1e39", "f32:1x", "hex:0g", "7", "zeros:-1"}) {
    const Outcome outcome = launch(std::string("--arg zeros:8 --arg ") + value);
    EXPECT_EQ(outcome.status, 2) << value;
  }
}

std::string npy(std::string_view dictionary, std::string_view data) {
  return std::string("\x93NUMPY\1\0", 8) + char(dictionary.size()) + '\0' + std::string(dictionary) + std::string(data);
}

TEST_F(RunCommand, AnArrayKeepsItsTypeAndShape) {
  const char* header = "{'descr': '<u2', 'fortran_order': False, 'shape': (2, 3), }\n";
  folder.write("in.npy", npy(header, "abcdefghijkl"));
  EXPECT_EQ(launch("--arg file:in.npy --arg hex:3031323334353637 --save 0=out.npy --save 0=out.bin").status, 0);
  EXPECT_EQ(folder.read("out.npy"), npy(header, "01234567ijkl"));
  EXPECT_EQ(folder.read("out.bin"), "01234567ijkl");
  EXPECT_EQ(launch("--arg file:out.bin --arg u64:0 --save 0=raw.npy").status, 0);
  EXPECT_THAT(folder.read("raw.npy"), HasSubstr("'|u1', 'fortran_order': False, 'shape': (12,)"));
  EXPECT_EQ(launch("--arg file:raw.npy --arg u64:0 --save 0=again").status, 0);
  EXPECT_EQ(folder.read("again"), std::string(8, '\0') + "ijkl");
}

TEST_F(RunCommand, RefusesAnArrayThatWouldBeMisread) {
  for (const auto& [header, cause] :
       {std::pair{"{'descr': '>u2', 'fortran_order': False, 'shape': (4,)}", "big-endian"},
        {"{'descr': '<u2', 'fortran_order': True, 'shape': (2, 2)}", "Fortran"},
        {"{'descr': '|O', 'fortran_order': False, 'shape': (1,)}", "objects"},
        {"{'descr': '<u2', 'fortran_order': False, 'shape': (5,)}", "says 10"},
        {"{}", "damaged"}}) {
    folder.write("in.npy", npy(header, "abcdefgh"));
    EXPECT_THAT(launch("--arg file:in.npy --arg u64:0").err, HasSubstr(cause));
  }
}

TEST_F(RunCommand, SavesAfterAFindingButNeverOverAnInput) {
  folder.write("in", "abcd");
  const Outcome stray = launch("--arg file:in --arg u64:0 --save 0=out --json");
  EXPECT_EQ(stray.status, 1);
  EXPECT_THAT(stray.out, testing::AllOf(HasSubstr(R"("line":3)"), HasSubstr(R"("workgroup":[0,0,0])")));
  EXPECT_EQ(folder.read("out").size(), 4U);
  EXPECT_EQ(launch("--arg file:in --arg u64:0 --save 0=./in").status, 2);
  EXPECT_EQ(launch("--arg zeros:8 --arg u64:0 --save 0=copy.s").status, 2);
  EXPECT_EQ(folder.read("copy.s"), copier);
}

}  // namespace
}  // namespace wavesmith::test
