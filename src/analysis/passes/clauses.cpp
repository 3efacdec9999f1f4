// Two kinds of clause. Memory instructions of one type that follow one another form a soft one, and after a page fault
// all of it runs again. So from its first load on, no member may overwrite what any of them reads. `s_clause` starts a
// hard one, whose members must all be of one type.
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

unsigned clause_length(const Step& start) { return start.word % longest_clause + 1; }

// 0 for what can be in no clause.
unsigned clause_type(const Step& step) {
  using enum Trait;
  if (step.is(parameter_load) || step.is(Quality::gds) || !(step.is(valu) || step.is(memory)) || step.is(exports))
    return 0;
  unsigned type = 1;
  for (const Trait trait :
       {smem, valu, flat, clause_lds, clause_stores, clause_atomics, clause_images, clause_samples, clause_rays})
    type = 2 * type + (step.is(trait) ? 1 : 0);
  return type;
}

}  // namespace

const Step* clause_of(const Cfg& cfg, const Step& step) {
  const Step* at = &step;
  for (unsigned back = 1; back <= longest_clause && at != cfg.steps.data(); ++back) {
    if (at[-1].offset + at[-1].size != at->offset) break;
    if ((--at)->is(Trait::starts_clause)) return back <= clause_length(*at) ? at : nullptr;
  }
  return nullptr;
}

void check_hard_clauses(const Cfg& cfg, Reporter& reporter) {
  const std::vector<Step>& steps = cfg.steps;
  for (std::size_t start = 0; start < steps.size(); ++start) {
    if (!steps[start].is(Trait::starts_clause)) continue;
    const std::size_t end = std::min(start + 1 + clause_length(steps[start]), steps.size());
    for (std::size_t i = start + 1; i < end && !steps[i].is(Trait::abort); ++i) {
      const Step& step = steps[i];
      const Step& first = steps[start + 1];
      const bool is_filler = step.is(Trait::clause_filler);
      if (is_filler ? i != start + 1 : clause_type(step) != 0 && clause_type(step) == clause_type(first)) continue;
      reporter.between(steps[start], step, {}, "clause",
                       is_filler ? format("a clause must not start with {}", step.mnemonic())
                       : clause_type(step) == 0
                           ? format("{} must not be in a clause", step.mnemonic())
                           : format("{} must not be in one clause with {}", step.mnemonic(), first.mnemonic()));
      break;
    }
  }
}

void check_replayed_clauses(const Cfg& cfg, Reporter& reporter) {
  const std::vector<Step>& steps = cfg.steps;
  for (std::size_t first = 0, last = 1; last < steps.size(); ++last) {
    if (!continues_clause(steps[last - 1], steps[last]) || last - first == longest_clause ||
        std::ranges::none_of(cfg.uses_of(steps[first]), [](const Use& use) { return use.is(Role::written); })) {
      first = last;
    }
    const std::size_t start = first;
    for (std::size_t i = first; i < last; ++i) {
      std::optional<Use> shared = overwritten_source(cfg, steps[last], steps[i]);
      if (!shared) shared = overwritten_source(cfg, steps[last], steps[last]);
      if (!shared) shared = overwritten_source(cfg, steps[i], steps[i]);
      if (!shared) shared = overwritten_source(cfg, steps[i], steps[last]);
      if (!shared) continue;
      reporter.between(
          steps[i], steps[last], replay_grade(cfg.target()), "replay",
          format("this joins a clause that both reads and overwrites {}, which an XNACK replay needs again",
                 name_of(*shared, cfg.target())),
          {.wait_states = 1});
      first = last;
      break;
    }
    if (first == start && first != last && steps[last].is(Trait::store)) {
      reporter.between(steps[first], steps[last], {.warning = true, .pedantic = true}, "replay",
                       "this store joins a clause of loads, which an XNACK replay may repeat after it",
                       {.wait_states = 1});
      if (reporter.is_mending()) first = last;
    }
  }
}

}  // namespace wavesmith::core
