// The functions that compilers use in expressions, to work out a kernel's resources from those of its callees.
#include <algorithm>
#include <numeric>

#include "assembler/expression/expression.hpp"

namespace wavesmith::core {
namespace {

std::uint64_t round_up(std::uint64_t value, std::uint64_t step) { return (value + step - 1) / step * step; }

std::int64_t extra_sgprs(const Target& target, bool vcc, bool flat_scratch, bool xnack) {
  return std::max({vcc ? 2 : 0, xnack ? value_of(target, Property::extra_sgprs_for_xnack) : 0,
                   flat_scratch || has(target, Feature::extra_sgprs_always)
                       ? value_of(target, Property::extra_sgprs_for_flat_scratch)
                       : 0});
}

// How many lines of the instruction cache hold this much code, as far as the descriptor's field can say.
std::int64_t prefetch_lines(const Target& target, std::uint64_t bytes) {
  const std::uint64_t line = has(target, Feature::descriptor_prefetch) ? 128 : 64;
  const std::uint64_t most = (1U << value_of(target, Property::prefetch_size_bits)) - 1;
  return std::int64_t(round_up(std::min(bytes, most * line), line) / line);
}

// The function's own argument says which SGPR file is meant, by a number that compilers pass: below 7 the file of
// 512 registers, then that of 800, and from 9 on one that never limits the waves.
std::uint64_t waves_by_sgprs(std::uint64_t file, std::uint64_t sgprs, std::uint64_t most_waves) {
  static constexpr std::array<std::uint64_t, 5> small_steps = {48, 56, 64, 72, 80};
  static constexpr std::array<std::uint64_t, 3> large_steps = {80, 88, 100};
  if (file >= 9) return most_waves;
  const std::span<const std::uint64_t> steps = file < 7 ? std::span<const std::uint64_t>(small_steps) : large_steps;
  return 10 - std::uint64_t(std::ranges::lower_bound(steps, sgprs) - steps.begin());
}

std::optional<std::int64_t> occupancy(std::span<const std::int64_t> arguments) {
  if (std::ranges::any_of(arguments, [](std::int64_t value) { return value >> 32 != 0; })) return std::nullopt;
  const auto at = [&](std::size_t index) { return std::uint64_t(arguments[index]); };
  const std::uint64_t most_waves = at(0), granule = at(1), file_vgprs = at(2);
  const std::uint64_t sgprs = at(arguments.size() - 2), vgprs = at(arguments.size() - 1);
  // Of seven arguments, the fourth chooses a file of SGPRs. Of nine, three give its size, its unit and the trap's
  // share.
  const bool describes_file = arguments.size() == 9;
  std::uint64_t waves = at(describes_file ? 3 : 4);
  if (sgprs != 0 && describes_file) {
    if (at(5) == 0) return std::nullopt;
    waves = std::min({waves, most_waves, std::max<std::uint64_t>(at(4) / (round_up(sgprs, at(5)) + at(6)), 1)});
  } else if (sgprs != 0) {
    waves = std::min(waves, waves_by_sgprs(at(3), sgprs, most_waves));
  }
  if (vgprs == 0) return waves;
  if (granule == 0) return std::nullopt;
  const std::uint64_t by_vgprs =
      vgprs < granule ? most_waves : std::max<std::uint64_t>(file_vgprs / round_up(vgprs, granule), 1);
  return std::min({waves, most_waves, by_vgprs});
}

}  // namespace

std::optional<std::int64_t> apply(const Target& target, Builtin function, std::span<const std::int64_t> arguments) {
  const auto at = [&](std::size_t index) { return std::uint64_t(arguments[index]); };
  switch (function) {
    case Builtin::max: return std::ranges::max(arguments);
    case Builtin::min: return std::ranges::min(arguments);
    case Builtin::instprefsize: return prefetch_lines(target, at(0));
    case Builtin::bitwise_or:
      return std::accumulate(arguments.begin(), arguments.end(), std::int64_t{0}, std::bit_or());
    case Builtin::extrasgprs: return extra_sgprs(target, at(0) != 0, at(1) != 0, at(2) != 0);
    case Builtin::totalnumvgprs:
      return has(target, Feature::unified_vgprs) && at(0) != 0 ? round_up(at(1), 4) + at(0) : std::max(at(0), at(1));
    case Builtin::alignto:
      return arguments[1] <= 0 ? std::nullopt : std::optional<std::int64_t>(round_up(at(0), at(1)));
    case Builtin::occupancy: break;
  }
  return occupancy(arguments);
}

}  // namespace wavesmith::core
