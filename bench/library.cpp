// Wavesmith's side: text to a loadable code object, and decoding.
#include <benchmark/benchmark.h>

#include "wavesmith/wavesmith.hpp"
#include "workload.hpp"

namespace wavesmith::bench {
namespace {

// Ten instructions, of which no two steps have the same text.
std::string step(int index) {
  const auto v = [&](int offset) { return "v" + std::to_string(8 + 6 * index + offset); };
  const std::string number = std::to_string(index);
  return "  global_load_dword " + v(0) + ", v0, s[4:5] offset:" + std::to_string(64 * index) + "\n" +  //
         "  ds_read_b32 " + v(1) + ", v1 offset:" + std::to_string(256 * index) + "\n" +               //
         "  s_add_u32 s8, s8, " + std::to_string(1000 + index) + "\n" +                                //
         "  v_add_u32_e32 " + v(2) + ", s8, v0\n" +                                                    //
         "  s_waitcnt vmcnt(" + number + ") lgkmcnt(0)\n" +                                            //
         "  v_fma_f32 " + v(3) + ", -" + v(0) + ", " + v(1) + ", 1.0\n" +                              //
         "  v_cmp_gt_f32_e32 vcc, 0.5, " + v(3) + "\n" +                                               //
         "  v_cndmask_b32_e32 " + v(4) + ", " + v(2) + ", " + v(3) + ", vcc\n" +                       //
         "  global_store_dword v0, " + v(4) + ", s[6:7] offset:" + std::to_string(64 * index) + "\n" +
         (index == 19 ? "  s_endpgm\n" : "  s_cbranch_scc1 .L" + number + "\n.L" + number + ":\n");
}

std::string make_kernel() {
  std::string text =
      ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\n.text\n.globl k\n.type k,@function\n.p2align 8\nk:\n";
  for (int index = 0; index < 20; ++index) text += step(index);
  return text + R"(.size k, . - k
.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_kernarg_size 16
  .amdhsa_group_segment_fixed_size 8192
  .amdhsa_next_free_vgpr 128
  .amdhsa_next_free_sgpr 16
  .amdhsa_accum_offset 128
.end_amdhsa_kernel
.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: k
    .symbol: k.kd
    .args:
      - {.offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global}
    .kernarg_segment_size: 16
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 8192
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 16
    .vgpr_count: 128
    .max_flat_workgroup_size: 256
...
.end_amdgpu_metadata
)";
}

void assemble_to(benchmark::State& state, Output output) {
  for ([[maybe_unused]] auto _ : state) {
    if (!assemble(kernel_text(), {.target = {.mcpu = processor}, .output = output}).ok) {
      state.SkipWithError("the kernel does not assemble");
      return;
    }
  }
}

void wavesmith_code_object(benchmark::State& state) { assemble_to(state, Output::code_object); }
void wavesmith_object(benchmark::State& state) { assemble_to(state, Output::object); }

void wavesmith_decode(benchmark::State& state) {
  const Target target(processor);
  std::int64_t count = 0;
  for ([[maybe_unused]] auto _ : state) {
    for (std::span rest = machine_code(); !rest.empty(); ++count) rest = rest.subspan(decode(rest, target).size());
  }
  state.SetItemsProcessed(count);
}

BENCHMARK(wavesmith_code_object)->Unit(benchmark::kMicrosecond);
BENCHMARK(wavesmith_object)->Unit(benchmark::kMicrosecond);
BENCHMARK(wavesmith_decode)->Unit(benchmark::kMicrosecond);

}  // namespace

const std::string& kernel_text() {
  static const std::string text = make_kernel();
  return text;
}

const std::vector<std::uint8_t>& machine_code() {
  static const std::vector<std::uint8_t> code = [] {
    const Assembly assembly = assemble(kernel_text());
    const std::span<const std::uint8_t> once = Binary::view(assembly.bytes).select().code("k");
    std::vector<std::uint8_t> all;
    for (int i = 0; i < 100; ++i) all.insert(all.end(), once.begin(), once.end());
    return all;
  }();
  return code;
}

}  // namespace wavesmith::bench
