#include "analysis/changes.hpp"

#include <deque>
#include <map>

#include "analysis/tally.hpp"

namespace wavesmith::core {
namespace {

enum class Worse : std::uint8_t { never, lower, higher };

struct Figure {
  std::string_view name;
  Worse worse;
};

constexpr std::array<Figure, 9> figures{{{"occupancy", Worse::lower},
                                         {"scratch_size", Worse::higher},
                                         {"uses_dynamic_stack", Worse::higher},
                                         {"spilled_sgprs", Worse::higher},
                                         {"spilled_vgprs", Worse::higher},
                                         {"lds_size", Worse::never},
                                         {"vgprs", Worse::never},
                                         {"agprs", Worse::never},
                                         {"sgprs", Worse::never}}};

void add_changes(std::vector<KernelChange>& changes, const KernelFigures& before, const KernelFigures& after) {
  for (std::size_t i = 0; i < figures.size(); ++i) {
    const std::uint64_t old = before.values[i], now = after.values[i];
    if (old == now) continue;
    changes.push_back({after.kernel, after.target, figures[i].name, old, now,
                       figures[i].worse == (now < old ? Worse::lower : Worse::higher)});
  }
}

}  // namespace

KernelFigures figures_of(const KernelAnalysis& kernel) {
  return {kernel.name,
          kernel.target,
          {kernel.occupancy, kernel.scratch_size, kernel.uses_dynamic_stack ? 1U : 0U, kernel.spilled_sgprs,
           kernel.spilled_vgprs, kernel.lds_size, kernel.used.vgprs, kernel.used.agprs, kernel.used.sgprs}};
}

std::vector<KernelChange> compare_kernels(std::span<const KernelFigures> before, std::span<const KernelFigures> after) {
  using Name = std::pair<std::string_view, std::string_view>;
  // Triton gives every variant of a kernel the same name.
  std::map<std::pair<Name, decltype(KernelFigures::values)>, std::array<std::size_t, 2>> counts;
  const auto counts_of = [&](const KernelFigures& each) -> auto& {
    return counts[{{each.kernel, each.target}, each.values}];
  };
  for (const KernelFigures& each : before) ++counts_of(each)[1];
  for (const KernelFigures& each : after) ++counts_of(each)[0];

  std::map<Name, std::deque<const KernelFigures*>> unmatched;
  for (const KernelFigures& each : before) {
    if (!take_one(counts_of(each)[0])) unmatched[{each.kernel, each.target}].push_back(&each);
  }
  std::vector<KernelChange> changes;
  for (const KernelFigures& each : after) {
    if (take_one(counts_of(each)[1])) continue;
    std::deque<const KernelFigures*>& earlier = unmatched[{each.kernel, each.target}];
    if (earlier.empty()) {
      changes.push_back({each.kernel, each.target, "exists", 0, 1});
      continue;
    }
    add_changes(changes, *earlier.front(), each);
    earlier.pop_front();
  }
  for (const auto& entry : unmatched) {
    for (const KernelFigures* gone : entry.second) changes.push_back({gone->kernel, gone->target, "exists", 1, 0});
  }
  return changes;
}

}  // namespace wavesmith::core
