// What each kernel is made of, how many registers it keeps live, and how many of its waves fit on a SIMD.
#include <algorithm>

#include "analysis/occupancy.hpp"
#include "analysis/registers.hpp"
#include "api/cpp/examined.hpp"

namespace wavesmith {
namespace {

using namespace core;

constexpr std::array<std::string_view, 11> unit_names = {
    "matrix", "transcendental", "valu", "salu", "branch", "smem", "vmem", "lds", "export", "wait", "nop"};

std::string_view unit_of(const Step& step) {
  if (step.is(Trait::matrix)) return "matrix";
  if (step.is(Trait::transcendental)) return "transcendental";
  if (step.is(Trait::valu)) return "valu";
  if (step.is(Trait::smem)) return "smem";
  if (step.is(Trait::vector_memory)) return "vmem";
  if (step.is(Trait::data_share)) return "lds";
  if (step.is(Trait::exports)) return "export";
  if (step.is(Trait::nop)) return "nop";
  if (step.is(Trait::stall)) return "wait";
  return step.exit == Exit::next ? "salu" : "branch";
}

std::vector<NamedCount> mix_of(const Flow& flow) {
  std::vector<NamedCount> mix;
  mix.reserve(unit_names.size());
  for (const std::string_view name : unit_names) mix.push_back({name});
  for (const Step& step : flow.steps) ++std::ranges::find(mix, unit_of(step), &NamedCount::name)->count;
  std::erase_if(mix, [](const NamedCount& each) { return each.count == 0; });
  return mix;
}

// The hardware goes by the descriptor. Only for SGPRs is that coarser than the hardware's own granule.
Demand demand_of(const Routine& routine, const Extents& extents) {
  const core::Target& target = routine.target;
  const unsigned vgprs = extents.vgprs.used;
  const unsigned agprs = extents.agprs.used;
  Demand demand{.vgprs = has(target, Feature::unified_vgprs) ? (vgprs + 3) / 4 * 4 + agprs : std::max(vgprs, agprs),
                .sgprs = extents.sgprs.used + extents.special_sgprs,
                .paired_units = has(target, Feature::workgroup_processors) && !target.cumode};
  if (const auto& allocation = routine.allocation) {
    demand = {.vgprs = allocation->vgprs,
              .sgprs = allocation->sgprs,
              .lds_size = allocation->lds_size,
              .paired_units = allocation->paired_units};
  }
  if (const KernelMetadata* metadata = routine.metadata) {
    constexpr unsigned sgpr_block = 8;
    if (demand.sgprs - metadata->sgpr_count < sgpr_block) demand.sgprs = unsigned(metadata->sgpr_count);
    demand.lds_size = std::max(demand.lds_size, metadata->group_segment_fixed_size);
    const auto is_possible = [&](std::uint64_t size) { return size != 0 && size <= demand.largest_workgroup; };
    if (is_possible(metadata->required_workgroup_size)) {
      demand.smallest_workgroup = demand.largest_workgroup = unsigned(metadata->required_workgroup_size);
    } else if (is_possible(metadata->max_flat_workgroup_size)) {
      demand.largest_workgroup = unsigned(metadata->max_flat_workgroup_size);
    }
  }
  return demand;
}

void add_occupancy(KernelAnalysis& kernel, const Demand& demand, const core::Target& target) {
  const WaveLimits limits = wave_limits(demand, target);
  kernel.lds_size = demand.lds_size;
  kernel.limits = {{"hardware", limits.hardware},
                   {"workgroups", limits.workgroups},
                   {"lds", limits.lds},
                   {"vgprs", limits.vgprs},
                   {"sgprs", limits.sgprs}};
  const NamedCount& least = *std::ranges::min_element(kernel.limits, {}, &NamedCount::count);
  kernel.occupancy = least.count;
  kernel.limited_by = least.name;
}

std::uint32_t line_in_main_file(const SourceMap& source, Site site) {
  Assembler& as = source.assembler();
  Position position = source.position_of(site);
  while (position.call != 0) position = as.calls[position.call].site;
  return position.at == nullptr ? 0 : line_of(as, position).line;
}

void add_instructions(KernelAnalysis& kernel, const Examined& subject, const Flow& flow) {
  const std::vector<LiveCounts> counts = live_counts(flow);
  kernel.instructions.reserve(counts.size());
  for (unsigned i = 0; i < counts.size(); ++i) {
    const Step& step = flow.steps[i];
    const Site site{flow.routine->entry.section, step.offset};
    const RegisterCount live{counts[i].vgprs, counts[i].agprs, counts[i].sgprs};
    kernel.instructions.push_back({subject.address_of(site),
                                   subject.source == nullptr ? 0 : line_in_main_file(*subject.source, site),
                                   flow.text(step), live});
    for (const auto file : {&RegisterCount::vgprs, &RegisterCount::agprs, &RegisterCount::sgprs}) {
      if (live.*file <= kernel.peak.*file) continue;
      kernel.peak.*file = live.*file;
      kernel.peak_at.*file = i;
    }
    kernel.has_calls = kernel.has_calls || step.exit == Exit::call || step.exit == Exit::tail_call;
  }
}

KernelAnalysis describe(const Examined& subject, const Flow& flow) {
  const core::Target& target = flow.target();
  const Extents extents = extents_of(flow);
  KernelAnalysis kernel{
      .name = std::string(flow.routine->name),
      .target = target_id(target),
      .wave_size = target.wave32 ? 32U : 64U,
      .complete =
          std::ranges::all_of(flow.dead_ends, [](const DeadEnd& end) { return end.why == DeadEnd::Why::runs_off; }),
      .mix = mix_of(flow),
      .used = {extents.vgprs.used, extents.agprs.used, extents.sgprs.used},
  };
  add_instructions(kernel, subject, flow);
  for (const Block& block : flow.blocks)
    kernel.blocks.push_back({block.first, block.end - block.first, block.successors});
  add_occupancy(kernel, demand_of(*flow.routine, extents), target);
  return kernel;
}

Examiner analyzer(Analysis& analysis) {
  return [&analysis](const Examined& subject) {
    const ObjectCode& program = subject.program;
    if (program.routines.empty()) return;
    Model model(program.routines.front().target);
    Tracer tracer(program, model);
    const bool only_kernels = !subject.chosen && !program.kernels.empty();
    for (const Routine& routine : program.routines) {
      if (only_kernels ? routine.origin == Routine::Origin::kernel : subject.is_chosen(routine.name))
        analysis.kernels.push_back(describe(subject, tracer.follow(routine)));
    }
  };
}

}  // namespace

Analysis analyze(const AssemblyInput& input, const CheckOptions& options) {
  Analysis analysis;
  analysis.diagnostics = visit_input(input, options, analyzer(analysis), analysis.files);
  analysis.ok = !has_error(analysis.diagnostics);
  return analysis;
}

Analysis analyze(const CodeObject& object, const CheckOptions& options) {
  Analysis analysis{.ok = true};
  visit_object(object, options, analyzer(analysis));
  return analysis;
}

}  // namespace wavesmith
