#include "analysis/check.hpp"

#include <algorithm>

#include "base/format.hpp"

namespace wavesmith::core {

void check_dead_ends(const Flow& flow, Reporter& reporter) {
  const Routine& routine = *flow.routine;
  const std::string_view processor = processor_name(flow.target());
  for (const DeadEnd& end : flow.dead_ends) {
    const Step* last = flow.step_at(end.from);
    const auto report = [&](Severity severity, std::string_view rule, std::string message) {
      reporter.at(end.from, severity, rule, std::move(message));
    };
    // What follows a trap, or a call that never returns, need not be code.
    const bool may_stop = last != nullptr && (last->is(Trait::abort) || last->exit == Exit::call);
    const bool is_kernel = routine.origin == Routine::Origin::kernel;
    switch (end.why) {
      case DeadEnd::Why::runs_off:
        if (may_stop && (last->is(Trait::abort) || !is_kernel)) break;
        // A compiler leaves nothing where the source's behaviour is undefined, not even a return.
        report(may_stop || routine.origin == Routine::Origin::fragment || (!is_kernel && flow.returns)
                   ? Severity::warning
                   : Severity::error,
               "runs-off-end",
               format("execution runs off the end of '{}' after this, without {}", routine.name,
                      routine.origin == Routine::Origin::function ? "a return or s_endpgm" : "s_endpgm"));
        break;
      case DeadEnd::Why::leaves_section:
        report(Severity::error, "runs-off-end", "this branches to outside its section");
        break;
      case DeadEnd::Why::no_instruction:
        if (may_stop) break;
        report(Severity::warning, "unfollowed",
               format("execution reaches bytes at {:#x} that are no instruction of {}; what follows is not checked",
                      flow.section->address + end.to, processor));
        break;
      case DeadEnd::Why::other_wave_size:
        reporter.at(end.to, routine.allocation ? Severity::error : Severity::warning, "wave-size",
                    format("this instruction does not exist in wave{}, which '{}' runs in; what follows is not checked",
                           flow.target().wave32 ? 32 : 64, routine.name));
        break;
      case DeadEnd::Why::unknown_address:
        report(Severity::warning, "unfollowed",
               "the target of this jump is not known, so what it leads to is not checked");
        break;
      case DeadEnd::Why::too_long:
        report(Severity::warning, "unfollowed", "too many routines or calls share this code; the rest is not checked");
        break;
    }
  }
}

std::vector<Problem> check_flow(const Flow& flow, const Model& model) {
  std::vector<Problem> problems;
  Reporter reporter(flow, problems);
  check_dead_ends(flow, reporter);
  if (!flow.blocks.empty()) {
    check_declarations(flow, reporter);
    check_waits(flow, model, reporter);
    check_hazards(flow, model, reporter);
    if (has(flow.target(), Feature::replayed_clauses) && may_replay(flow.target())) check_clauses(flow, reporter);
    if (has(flow.target(), Feature::guarded_sgpr_reads)) check_sgpr_reads(flow, reporter);
  }
  std::ranges::stable_sort(problems, {}, &Problem::site);
  return problems;
}

std::vector<std::string_view> rule_names() {
  std::vector<std::string_view> names{"missing-wait",   "barrier",      "calling-convention", "replay",    "sgpr-read",
                                      "register-count", "accum-offset", "wave-size",          "metadata",  "kernarg",
                                      "runs-off-end",   "unfollowed",   "alignment",          "export",    "lds-size",
                                      "workgroup-size", "target",       "symbol-type",        "relocation"};
  for (const HazardRow& row : hazard_rows) {
    if (names.back() != row.rule) names.emplace_back(row.rule);
  }
  return names;
}

}  // namespace wavesmith::core
