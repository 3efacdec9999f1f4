#include "analysis/summary.hpp"

#include <algorithm>

#include "analysis/findings.hpp"
#include "analysis/occupancy.hpp"
#include "analysis/registers.hpp"
#include "base/format.hpp"
#include "program/source_map.hpp"

namespace wavesmith::core {
namespace {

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

std::vector<NamedCount> mix_of(const Cfg& cfg) {
  std::vector<NamedCount> mix;
  mix.reserve(unit_names.size());
  for (const std::string_view name : unit_names) mix.push_back({name});
  for (const Step& step : cfg.steps) ++std::ranges::find(mix, unit_of(step), &NamedCount::name)->count;
  std::erase_if(mix, [](const NamedCount& each) { return each.count == 0; });
  return mix;
}

// The hardware goes by the descriptor. Only for SGPRs is that coarser than the hardware's own granule.
Demand demand_of(const Function& function, const Extents& extents) {
  const Target& target = function.target;
  const unsigned vgprs = extents.vgprs.used;
  const unsigned agprs = extents.agprs.used;
  Demand demand{.vgprs = has(target, Feature::unified_vgprs) ? (vgprs + 3) / 4 * 4 + agprs : std::max(vgprs, agprs),
                .sgprs = extents.sgprs.used + extents.special_sgprs,
                .paired_units = has(target, Feature::workgroup_processors) && !target.cumode};
  if (const auto& allocation = function.allocation) {
    demand = {.vgprs = allocation->vgprs,
              .sgprs = allocation->sgprs,
              .lds_size = allocation->lds_size,
              .paired_units = allocation->paired_units};
  }
  if (const KernelMetadata* metadata = function.metadata) {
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

void add_occupancy(KernelAnalysis& kernel, const Demand& demand, const Target& target) {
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

void add_instructions(KernelAnalysis& kernel, const LoadedProgram& loaded, const Cfg& cfg, const LineTable& lines) {
  std::vector<std::vector<wavesmith::Register>> registers;
  const std::vector<LiveCounts> counts = live_counts(cfg, registers);
  LineFinder finder(lines, cfg.function->entry.section);
  std::vector<std::string> free = free_registers(cfg);
  kernel.instructions.reserve(counts.size());
  for (unsigned i = 0; i < counts.size(); ++i) {
    const Step& step = cfg.steps[i];
    const Site site{cfg.function->entry.section, step.offset};
    const RegisterCount live{counts[i].vgprs, counts[i].agprs, counts[i].sgprs};
    kernel.instructions.push_back({loaded.program.address_of(site),
                                   loaded.source == nullptr ? 0 : loaded.source->main_line(site), cfg.text(step), live,
                                   std::move(free[i]), std::move(registers[i])});
    if (const LineRow* row = finder.find(step.offset); row != nullptr && row->line != 0) {
      kernel.instructions.back().source_file = lines.files[row->file];
      kernel.instructions.back().source_line = row->line;
    }
    for (const auto file : {&RegisterCount::vgprs, &RegisterCount::agprs, &RegisterCount::sgprs}) {
      if (live.*file <= kernel.peak.*file) continue;
      kernel.peak.*file = live.*file;
      kernel.peak_at.*file = i;
    }
    kernel.has_calls = kernel.has_calls || step.exit == Exit::call || step.exit == Exit::tail_call;
  }
}

void add_scratch(KernelAnalysis& kernel, const Function& function) {
  if (function.allocation) kernel.scratch_size = function.allocation->scratch_size;
  if (const KernelMetadata* metadata = function.metadata) {
    kernel.scratch_size = std::max(kernel.scratch_size, metadata->private_segment_fixed_size);
    kernel.uses_dynamic_stack = metadata->uses_dynamic_stack;
    kernel.spilled_sgprs = unsigned(metadata->sgpr_spill_count);
    kernel.spilled_vgprs = unsigned(metadata->vgpr_spill_count);
  }
}

KernelAnalysis describe(const LoadedProgram& loaded, const Cfg& cfg, const LineTable& lines, std::uint64_t added_lds) {
  const Target& target = cfg.target();
  const Extents extents = extents_of(cfg);
  KernelAnalysis kernel{
      .name = std::string(cfg.function->name),
      .target = target_id(target),
      .wave_size = target.wave32 ? 32U : 64U,
      .complete =
          std::ranges::all_of(cfg.dead_ends, [](const DeadEnd& end) { return end.why == DeadEnd::Why::runs_off; }),
      .mix = mix_of(cfg),
      .used = {extents.vgprs.used, extents.agprs.used, extents.sgprs.used},
      .object = loaded.name,
  };
  add_instructions(kernel, loaded, cfg, lines);
  add_scratch(kernel, *cfg.function);
  for (const Block& block : cfg.blocks)
    kernel.blocks.push_back({block.first, block.end - block.first, block.successors});
  Demand demand = demand_of(*cfg.function, extents);
  demand.lds_size += added_lds;
  if (const auto most = std::uint64_t(value_of(target, Property::unit_lds));
      added_lds != 0 && (added_lds > most || demand.lds_size > most)) {
    throw_error("with {} more bytes of LDS, '{}' would have more than the {} that a workgroup can have", added_lds,
                kernel.name, most);
  }
  add_occupancy(kernel, demand, target);
  return kernel;
}

}  // namespace

void summarize(const LoadedProgram& loaded, const AnalyzeOptions& options, const Limits& limits) {
  const LineTable lines = lines_for_findings(loaded, limits);
  const Program& program = loaded.program;
  CfgBuilder builder(program);
  const bool only_kernels = !loaded.chosen && !program.kernels.empty();
  for (const Function& function : program.functions) {
    if (only_kernels ? function.origin == Function::Origin::kernel : loaded.is_chosen(function.name))
      options.take(describe(loaded, builder.build(function), lines, options.lds));
  }
}

}  // namespace wavesmith::core
