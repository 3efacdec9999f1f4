#include "analysis/check.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "analysis/launch.hpp"
#include "base/format.hpp"
#include "base/thread_pool.hpp"

namespace wavesmith::core {
namespace {

constexpr std::string_view other_rules[] = {
    "unset-register", "lost-carry",     "wide-shift", "scale-formats", "scratch",      "register-count",
    "metadata",       "accum-offset",   "wave-size",  "kernarg",       "runs-off-end", "alignment",
    "export",         "workgroup-size", "lds-size",   "target",        "symbol-type",  "relocation"};

bool exceeds_registers(const Problem& problem) {
  return problem.rule == "register-count" && problem.severity == Severity::error;
}

// Nothing may be inserted into a clause. If the cause is in it too, the author must cut the clause in two.
void move_out_of_clause(const Cfg& cfg, RuleTable& rules, Problem& problem) {
  const Step* step = cfg.step_at(problem.site.offset);
  const Step* clause = step == nullptr ? nullptr : clause_of(cfg, *step);
  if (clause == nullptr || move_remedy(rules, problem, *clause)) return;
  problem.message += ", so its clause must end before this";
  problem.remedy = {};
}

// Where each batch of functions starts, and where the last ends. The number of threads has no part in it.
std::vector<std::size_t> batches_of(const Program& program) {
  constexpr std::size_t least_bytes = 64 << 10, most_batches = 64;
  std::size_t bytes = 0;
  for (const CodeSection& section : program.sections) bytes += section.bytes.size();
  const std::size_t functions = program.functions.size();
  const std::size_t count = std::min({bytes / least_bytes + 1, most_batches, functions});
  std::vector<std::size_t> starts{0};
  for (std::size_t i = 1; i <= count; ++i) starts.push_back(functions * i / count);
  return starts;
}

CheckedProgram check_functions(const LoadedProgram& loaded, std::span<const Function> functions, bool pedantic,
                               RuleTable& rules, CfgBuilder builder) {
  CheckedProgram result;
  Reach reach(loaded.program);
  for (const Function& function : functions) {
    if (!loaded.is_chosen(function.name)) continue;
    const Cfg& cfg = builder.build(function);
    ++result.functions;
    result.checked += cfg.steps.size();
    result.unchecked += cfg.undecoded;
    std::vector<Problem> problems = check_function(cfg, rules);
    if (!pedantic) result.pedantic += std::erase_if(problems, [](const Problem& each) { return each.pedantic; });
    // A kernel's own code is held to its descriptor, which is stricter, so this adds only what its callees do.
    if (function.allocation && std::ranges::none_of(problems, exceeds_registers)) {
      std::vector<LaunchFault> faults;
      find_register_faults(cfg, reach, faults);
      for (const LaunchFault& fault : faults) problems.emplace_back(fault.problem()).function = function.name;
    }
    for (Problem& problem : problems) {
      if (const Step* step = cfg.step_at(problem.site.offset)) problem.text = cfg.text(*step);
      if (const Step* cause = problem.cause ? cfg.step_at(problem.cause->offset) : nullptr)
        problem.cause_text = cfg.text(*cause);
      problem.fix = rules.text_of(problem.remedy);
      result.problems.push_back(std::move(problem));
    }
  }
  return result;
}

}  // namespace

void check_dead_ends(const Cfg& cfg, Reporter& reporter) {
  const Function& function = *cfg.function;
  const std::string_view processor = processor_name(cfg.target());
  bool has_other_wave_size = false;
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
        reporter.at(end.from, Severity::error, "unfollowed",
                    format("execution reaches bytes at {:#x} that are no instruction of {}",
                           cfg.section->address + end.to, processor));
        break;
      case DeadEnd::Why::other_wave_size:
        if (std::exchange(has_other_wave_size, true)) break;
        reporter.at(end.to, Severity::error, "wave-size",
                    format("this instruction does not exist in wave{}, which '{}' runs in",
                           cfg.target().wave32 ? 32 : 64, function.name));
        break;
      case DeadEnd::Why::unknown_address: break;
      case DeadEnd::Why::perhaps_data:
        report(Severity::warning, "unfollowed",
               format("a jump to an unknown address might reach the bytes at {:#x}, which are taken for data",
                      cfg.section->address + end.to));
        break;
      case DeadEnd::Why::too_long:
        report(Severity::error, "unfollowed", "too many functions or calls share this code; the rest is not checked");
        break;
    }
  }
}

// The operations that lie between have not been counted yet at the earlier place.
bool move_remedy(RuleTable& rules, Problem& problem, const Step& to) {
  const std::uint32_t from = problem.fix_site.value_or(problem.site).offset;
  if (from == to.offset) return true;
  if (problem.cause && problem.cause->offset >= to.offset && problem.cause->offset < from) return false;
  for (const Step* step = &to; step->offset < from; ++step) {
    std::bitset<counter_count> counted;
    for (const CountRow* row : rules.of_form(step->form).counts) {
      std::uint8_t& count = problem.remedy.counts[unsigned(row->counter)];
      if (count == no_wait || counted[unsigned(row->counter)] || !step->meets(row->counted)) continue;
      counted[unsigned(row->counter)] = true;
      count -= std::min(count, row->weight);
    }
  }
  problem.fix_site = Site{problem.site.section, to.offset};
  return true;
}

std::vector<Problem> check_function(const Cfg& cfg, RuleTable& rules, Purpose purpose) {
  std::vector<Problem> problems;
  Reporter reporter(cfg, problems, purpose);
  check_dead_ends(cfg, reporter);
  if (!cfg.blocks.empty()) {
    check_declarations(cfg, reporter);
    check_values(cfg, reporter);
    check_waits(cfg, rules, reporter);
    check_lds_loads(cfg, rules, reporter);
    check_hazards(cfg, rules, reporter);
    check_hard_clauses(cfg, reporter);
    if (has(cfg.target(), Feature::replayed_clauses) && may_replay(cfg.target())) check_replayed_clauses(cfg, reporter);
    if (has(cfg.target(), Feature::guarded_sgpr_reads)) check_sgpr_reads(cfg, reporter);
  }
  for (Problem& problem : problems) {
    if (problem.remedy != Remedy()) move_out_of_clause(cfg, rules, problem);
  }
  std::ranges::stable_sort(problems, {}, &Problem::site);
  return problems;
}

CheckedProgram check_program(const LoadedProgram& loaded, bool pedantic, unsigned threads) {
  const Program& program = loaded.program;
  CheckedProgram result;
  for (const LaunchFault& fault : find_declared_faults(loaded.file, loaded.target, program)) {
    const bool concerns_all = fault.about == Problem::About::object || fault.about == Problem::About::symbol;
    if (!fault.latent && (concerns_all || loaded.is_chosen(fault.symbol)))
      result.problems.emplace_back(fault.problem()).function = result.names.emplace_back(fault.symbol);
  }
  check_metadata(program, [&](std::string_view name) { return loaded.is_chosen(name); }, result.problems);

  const std::vector<std::size_t> starts = batches_of(program);
  std::vector<CheckedProgram> parts(starts.size() - 1);
  std::vector<std::optional<RuleTable>> rules(thread_count(threads));
  parallel_for(parts.size(), threads, [&](std::size_t i, unsigned worker) {
    if (!rules[worker]) rules[worker].emplace(program.functions.front().target);
    parts[i] =
        check_functions(loaded, std::span(program.functions).subspan(starts[i], starts[i + 1] - starts[i]), pedantic,
                        *rules[worker], CfgBuilder(program, Coverage::all_that_may_run, unsigned(parts.size())));
  });
  for (CheckedProgram& part : parts) {
    std::ranges::move(part.problems, std::back_inserter(result.problems));
    result.functions += part.functions;
    result.checked += part.checked;
    result.unchecked += part.unchecked;
    result.pedantic += part.pedantic;
  }
  return result;
}

bool concerns_waits(std::string_view rule) { return std::ranges::find(other_rules, rule) == std::end(other_rules); }

std::vector<std::string_view> rule_names() {
  std::vector<std::string_view> names{"barrier", "lds-load", "calling-convention", "sgpr-read", "clause", "unfollowed"};
  names.insert(names.end(), std::begin(other_rules), std::end(other_rules));
  const auto add = [&](std::string_view name) {
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
  };
  for (const CounterRow& row : counter_rows) add(row.rule);
  for (const HazardRow& row : hazard_rows) add(row.rule);
  return names;
}

}  // namespace wavesmith::core
