#include "analysis/occupancy.hpp"

#include <algorithm>

namespace wavesmith::core {
namespace {

std::uint64_t units(std::uint64_t amount, unsigned unit) { return (amount + unit - 1) / unit; }

// How many demands fit into a supply that is handed out in granules.
unsigned fitting(unsigned supply, std::uint64_t demand, unsigned granule) {
  return supply == 0 || demand == 0 ? ~0U : unsigned(supply / (units(demand, granule) * granule));
}

}  // namespace

WaveLimits wave_limits(const Demand& demand, const Target& target) {
  const auto property = [&](Property name) { return unsigned(value_of(target, name)); };
  const unsigned most = property(Property::simd_waves);
  const auto clamped = [&](std::uint64_t waves) { return unsigned(std::clamp<std::uint64_t>(waves, 1, most)); };
  const unsigned narrow = target.wave32 ? 2 : 1;
  WaveLimits limits{
      .hardware = most,
      .vgprs = clamped(
          fitting(narrow * property(Property::simd_vgprs), demand.vgprs, narrow * property(Property::vgpr_granule))),
      .sgprs = clamped(std::max(fitting(property(Property::simd_sgprs), demand.sgprs, property(Property::sgpr_granule)),
                                property(Property::least_sgpr_waves))),
  };

  // A workgroup's waves start together, and one of several waves takes a barrier.
  const unsigned pair = demand.paired_units ? 2 : 1;
  const unsigned simds = pair * property(Property::unit_simds);
  const unsigned by_lds =
      fitting(pair * property(Property::unit_lds), demand.lds_size, property(Property::lds_granule));
  const unsigned lanes = 64 / narrow;
  for (auto waves = unsigned(units(demand.smallest_workgroup, lanes)); waves <= units(demand.largest_workgroup, lanes);
       ++waves) {
    unsigned groups = most * simds / waves;
    if (waves > 1) groups = std::min(groups, pair * property(Property::unit_barriers));
    limits.workgroups = std::max(limits.workgroups, clamped(units(std::uint64_t{groups} * waves, simds)));
    limits.lds = std::max(limits.lds, clamped(units(std::uint64_t{std::min(groups, by_lds)} * waves, simds)));
  }
  if (demand.lds_size > property(Property::unit_lds)) limits.lds = 0;
  return limits;
}

}  // namespace wavesmith::core
