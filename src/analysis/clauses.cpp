// Memory instructions of one type that follow one another form a clause, and after a page fault the whole clause runs
// again. So from its first load on, no member may overwrite what any of them reads.
#include <algorithm>

#include "analysis/check.hpp"
#include "base/format.hpp"

namespace wavesmith::core {
namespace {

constexpr std::size_t longest_clause = 64;  // no counter lets more be outstanding

bool continues_clause(const Step& earlier, const Step& later) {
  return earlier.offset + earlier.size == later.offset &&
         (later.is(Trait::smem) ? earlier.is(Trait::smem)
                                : later.is(Trait::vector_memory) && earlier.is(Trait::vector_memory));
}

std::optional<Use> overwritten_source(const Cfg& cfg, const Step& writer, const Step& reader) {
  for (const Use& result : cfg.uses_of(writer)) {
    if (!result.is(Role::written)) continue;
    for (const Use& source : cfg.uses_of(reader)) {
      if (source.is(Role::read) && &source != &result && source.overlaps(result))
        return Use{std::max(source.code, result.code)};
    }
  }
  return std::nullopt;
}

}  // namespace

void check_clauses(const Cfg& cfg, Reporter& reporter) {
  const std::vector<Step>& steps = cfg.steps;
  for (std::size_t first = 0, last = 1; last < steps.size(); ++last) {
    if (!continues_clause(steps[last - 1], steps[last]) || last - first == longest_clause ||
        std::ranges::none_of(cfg.uses_of(steps[first]), [](const Use& use) { return use.is(Role::written); })) {
      first = last;
    }
    for (std::size_t i = first; i < last; ++i) {
      std::optional<Use> shared = overwritten_source(cfg, steps[last], steps[i]);
      if (!shared) shared = overwritten_source(cfg, steps[last], steps[last]);
      if (!shared) shared = overwritten_source(cfg, steps[i], steps[i]);
      if (!shared) continue;
      reporter.between(
          steps[i], steps[last], replay_severity(cfg.target()), "replay",
          format("this joins a clause that both reads and overwrites {}, which an XNACK replay needs again",
                 name_of(*shared, cfg.target())),
          "s_nop 0");
      first = last;
      break;
    }
  }
}

}  // namespace wavesmith::core
