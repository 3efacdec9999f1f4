#include "analysis/check.hpp"

#include <algorithm>

#include "analysis/launch.hpp"
#include "base/format.hpp"

namespace wavesmith::core {
namespace {

bool exceeds_registers(const Problem& problem) {
  return problem.rule == "register-count" && problem.severity == Severity::error;
}

}  // namespace

void check_dead_ends(const Cfg& cfg, Reporter& reporter) {
  const Function& function = *cfg.function;
  const std::string_view processor = processor_name(cfg.target());
  for (const DeadEnd& end : cfg.dead_ends) {
    const Step* last = cfg.step_at(end.from);
    const auto report = [&](Severity severity, std::string_view rule, std::string message) {
      reporter.at(end.from, severity, rule, std::move(message));
    };
    // What follows a trap, or a call that never returns, need not be code.
    const bool may_stop = last != nullptr && (last->is(Trait::abort) || last->exit == Exit::call);
    const bool is_kernel = function.origin == Function::Origin::kernel;
    switch (end.why) {
      case DeadEnd::Why::runs_off:
        if (may_stop && (last->is(Trait::abort) || !is_kernel)) break;
        // A compiler leaves nothing where the source's behaviour is undefined, not even a return.
        report(may_stop || function.origin == Function::Origin::fragment || (!is_kernel && cfg.returns)
                   ? Severity::warning
                   : Severity::error,
               "runs-off-end",
               format("execution runs off the end of '{}' after this, without {}", function.name,
                      function.origin == Function::Origin::function ? "a return or s_endpgm" : "s_endpgm"));
        break;
      case DeadEnd::Why::leaves_section:
        report(Severity::error, "runs-off-end", "this branches to outside its section");
        break;
      case DeadEnd::Why::no_instruction:
        if (may_stop) break;
        report(Severity::warning, "unfollowed",
               format("execution reaches bytes at {:#x} that are no instruction of {}; what follows is not checked",
                      cfg.section->address + end.to, processor));
        break;
      case DeadEnd::Why::other_wave_size:
        reporter.at(end.to, function.allocation ? Severity::error : Severity::warning, "wave-size",
                    format("this instruction does not exist in wave{}, which '{}' runs in; what follows is not checked",
                           cfg.target().wave32 ? 32 : 64, function.name));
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

std::vector<Problem> check_function(const Cfg& cfg, RuleTable& rules) {
  std::vector<Problem> problems;
  Reporter reporter(cfg, problems);
  check_dead_ends(cfg, reporter);
  if (!cfg.blocks.empty()) {
    check_declarations(cfg, reporter);
    check_waits(cfg, rules, reporter);
    check_hazards(cfg, rules, reporter);
    if (has(cfg.target(), Feature::replayed_clauses) && may_replay(cfg.target())) check_clauses(cfg, reporter);
    if (has(cfg.target(), Feature::guarded_sgpr_reads)) check_sgpr_reads(cfg, reporter);
  }
  std::ranges::stable_sort(problems, {}, &Problem::site);
  return problems;
}

Coverage check_program(const LoadedProgram& loaded, const ProblemSink& take) {
  const Program& program = loaded.program;
  for (const LaunchFault& fault : find_declared_faults(loaded.file, loaded.target, program)) {
    const bool concerns_all = fault.about == Problem::About::object || fault.about == Problem::About::symbol;
    if (!fault.latent && (concerns_all || loaded.is_chosen(fault.symbol))) take(fault.problem(), nullptr);
  }
  std::vector<Problem> problems;
  check_metadata(program, [&](std::string_view name) { return loaded.is_chosen(name); }, problems);
  for (const Problem& problem : problems) take(problem, nullptr);
  if (program.functions.empty()) return {};

  Coverage coverage;
  RuleTable rules(program.functions.front().target);
  CfgBuilder builder(program);
  Reach reach(program);
  for (const Function& function : program.functions) {
    if (!loaded.is_chosen(function.name)) continue;
    const Cfg& cfg = builder.build(function);
    ++coverage.functions;
    coverage.instructions += cfg.steps.size();
    problems = check_function(cfg, rules);
    for (const Problem& problem : problems) take(problem, &cfg);
    // A kernel's own code is held to its descriptor, which is stricter, so this adds only what its callees do.
    if (!function.allocation || std::ranges::any_of(problems, exceeds_registers)) continue;
    std::vector<LaunchFault> faults;
    find_register_faults(cfg, reach, faults);
    for (const LaunchFault& fault : faults) take(fault.problem(), &cfg);
  }
  return coverage;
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
