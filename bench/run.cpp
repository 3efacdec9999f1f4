// `run` on the matrix cores: the example's GEMM of 512 x 512 x 512 in f16, on one thread.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <vector>

#include "wavesmith/wavesmith.hpp"

namespace wavesmith::bench {
namespace {

void run_mfma(benchmark::State& state, bool unchecked) {
  constexpr std::uint32_t size = 512, tiles = size / 32;
  constexpr std::uint16_t one = 0x3c00;
  const AssemblyInput source{WAVESMITH_EXAMPLES "/gemm-gfx942.s"};
  const CodeObject object = Binary::from_bytes(assemble({&source, 1}).bytes).select();
  std::vector<std::uint16_t> a(std::size_t{size} * size, one), b = a;
  std::vector<float> c(a.size());
  const RunOptions options{.grid = {64 * tiles, tiles}, .workgroup = {64}, .unchecked = unchecked, .threads = 1};
  std::uint64_t instructions = 0;
  for ([[maybe_unused]] auto _ : state) instructions += run(object, {a, b, c, size, size}, options).instructions;
  if (std::ranges::count(c, float{size}) != std::ssize(c)) state.SkipWithError("the product is wrong");
  state.SetItemsProcessed(std::int64_t(instructions));
  state.counters["FLOP"] = {2.0 * size * size * size, benchmark::Counter::kIsIterationInvariantRate};
}

BENCHMARK_CAPTURE(run_mfma, checked, false)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(run_mfma, unchecked, true)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace wavesmith::bench
