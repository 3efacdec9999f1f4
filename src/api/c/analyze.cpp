// The C interface: analyzing.
#include "api/c/messages.hpp"
#include "api/c/store.hpp"

namespace wavesmith::c {
namespace {

wavesmith_register_count counts_of(RegisterCount count) { return {count.vgprs, count.agprs, count.sgprs}; }

wavesmith_kernel_analysis stored_kernel(Store& store, const KernelAnalysis& kernel) {
  const auto reg = [](const Register& each) {
    wavesmith_register out;
    convert(each, out);
    return out;
  };
  const auto instruction = [&](const AnalyzedInstruction& each) {
    return wavesmith_analyzed_instruction{each.address,
                                          each.line,
                                          each.text.c_str(),
                                          counts_of(each.live),
                                          each.free.c_str(),
                                          each.live_registers.size(),
                                          store.array(each.live_registers, reg),
                                          each.source_file.c_str(),
                                          each.source_line};
  };
  const auto block = [](const BasicBlock& each) {
    return wavesmith_basic_block{each.first, each.size, each.successors.size(), each.successors.data()};
  };
  const auto count = [&](const NamedCount& each) { return wavesmith_named_value{store.text(each.name), each.count}; };
  return {.name = kernel.name.c_str(),
          .target = kernel.target.c_str(),
          .object = kernel.object.c_str(),
          .wave_size = kernel.wave_size,
          .complete = kernel.complete,
          .has_calls = kernel.has_calls,
          .instruction_count = kernel.instructions.size(),
          .instructions = store.pointers(kernel.instructions, instruction),
          .block_count = kernel.blocks.size(),
          .blocks = store.pointers(kernel.blocks, block),
          .mix_count = kernel.mix.size(),
          .mix = store.array(kernel.mix, count),
          .used = counts_of(kernel.used),
          .peak = counts_of(kernel.peak),
          .peak_at = counts_of(kernel.peak_at),
          .lds_size = kernel.lds_size,
          .scratch_size = kernel.scratch_size,
          .uses_dynamic_stack = kernel.uses_dynamic_stack,
          .spilled_sgprs = kernel.spilled_sgprs,
          .spilled_vgprs = kernel.spilled_vgprs,
          .occupancy = kernel.occupancy,
          .limited_by = store.text(kernel.limited_by),
          .limit_count = kernel.limits.size(),
          .limits = store.array(kernel.limits, count)};
}

struct OwnedAnalysis : wavesmith_analysis {
  Analysis result;
  Messages messages;
  Store store;

  explicit OwnedAnalysis(Analysis analysis) : result(std::move(analysis)) {
    const auto change = [&](const KernelChange& each) {
      return wavesmith_kernel_change{each.kernel.c_str(), each.target.c_str(), store.text(each.figure),
                                     each.before,         each.after,          each.is_regression};
    };
    static_cast<wavesmith_analysis&>(*this) = {
        result.ok,
        result.diagnostics.size(),
        messages.publish(result.diagnostics),
        result.kernels.size(),
        store.pointers(result.kernels, [&](const KernelAnalysis& each) { return stored_kernel(store, each); }),
        result.changes.size(),
        store.pointers(result.changes, change)};
  }
};

const Analysis& result_of(const wavesmith_analysis* analysis) {
  return static_cast<const OwnedAnalysis*>(analysis)->result;
}

}  // namespace
}  // namespace wavesmith::c

using namespace wavesmith;
using namespace wavesmith::c;

wavesmith_analysis* wavesmith_analyze(const void* input, size_t size, const wavesmith_check_options* options,
                                      uint64_t lds, wavesmith_error** error) {
  return guarded(error, [&]() -> wavesmith_analysis* {
    const CheckOptions chosen = options != nullptr ? check_options_from(*options) : CheckOptions();
    return new OwnedAnalysis(
        analyze(input_from(input, size, options != nullptr ? options->input : nullptr), chosen, {lds}));
  });
}

void wavesmith_analysis_free(wavesmith_analysis* analysis) { delete static_cast<OwnedAnalysis*>(analysis); }

char* wavesmith_pressure_svg(const wavesmith_analysis* analysis, wavesmith_error** error) {
  return guarded(error, [&] { return released(pressure_svg(result_of(analysis).kernels)); });
}

char* wavesmith_flow_dot(const wavesmith_analysis* analysis, wavesmith_error** error) {
  return guarded(error, [&] { return released(flow_dot(result_of(analysis).kernels)); });
}

char* wavesmith_changes_markdown(const wavesmith_analysis* analysis, wavesmith_error** error) {
  return guarded(error, [&] { return released(changes_markdown(result_of(analysis).changes)); });
}
