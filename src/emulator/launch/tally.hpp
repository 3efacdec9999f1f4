// What a run of consecutive workgroups did and found. Tallies are joined in the order of the grid, so the whole does
// not depend on which thread ran what.
#pragma once

#include <map>

#include "emulator/launch.hpp"

namespace wavesmith::core::emulator {

/// A finding whose places are still addresses.
struct Sighting {
  RunProblem found;
  std::uint64_t address = 0;
  std::uint64_t cause = 0;  // 0 if there is none
};

struct Tally : Views {
  std::uint64_t instructions = 0;
  bool stopped = false;  // the run ends here
  std::vector<Sighting> sightings;
  std::map<std::pair<std::uint64_t, std::string_view>, std::size_t> known;  // by address and rule

  /// Counts a finding, and returns its new entry unless it is a repeat.
  Sighting* count(std::uint64_t address, std::string_view rule, std::uint64_t times = 1) {
    const auto [entry, is_new] = known.try_emplace({address, rule}, sightings.size());
    if (!is_new) {
      sightings[entry->second].found.count += times;
      return nullptr;
    }
    return &sightings.emplace_back(RunProblem{.problem = {.rule = rule}, .count = times}, address);
  }

  void append(Tally later) {
    if (stopped) return;
    instructions += later.instructions;
    stopped = later.stopped;
    is_cut |= later.is_cut;
    if (!later.trace.empty()) trace = std::move(later.trace);
    if (!later.snapshots.empty()) snapshots = std::move(later.snapshots);
    for (const auto& [address, counts] : later.profile) {
      profile[address].executions += counts.executions;
      profile[address].bank_conflicts += counts.bank_conflicts;
    }
    for (Sighting& each : later.sightings) {
      if (Sighting* fresh = count(each.address, each.found.problem.rule, each.found.count)) *fresh = std::move(each);
    }
  }
};

}  // namespace wavesmith::core::emulator
