// The checks, and what they report. Each looks at one routine's flow, and appends what it finds.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analysis/flow.hpp"
#include "wavesmith/diagnostic.hpp"

namespace wavesmith::core {

struct Problem {
  /// What a problem is about, if it is no instruction.
  enum class About : std::uint8_t { instruction, descriptor, metadata, symbol, object };

  Severity severity = Severity::error;
  std::string_view rule;
  std::string_view routine;  // or the symbol that it is about
  About about = About::instruction;
  Site site;  // for a descriptor or metadata, the kernel's entry, if there is one
  std::string message;
  std::optional<Site> cause;
  std::string_view cause_mnemonic;
  std::string fix;  // instructions to insert before the site, one on each line
};

/// Takes the problems of one routine.
class Reporter {
 public:
  Reporter(const Flow& flow, std::vector<Problem>& problems) : flow_(flow), problems_(problems) {}

  Problem& at(std::uint32_t offset, Severity severity, std::string_view rule, std::string message) {
    return problems_.emplace_back(severity, rule, flow_.routine->name, Problem::About::instruction,
                                  Site{flow_.routine->entry.section, offset}, std::move(message));
  }

  void between(const Step& cause, const Step& step, Severity severity, std::string_view rule, std::string message,
               std::string fix) {
    Problem& problem = at(step.offset, severity, rule, std::move(message));
    problem.cause = {problem.site.section, cause.offset};
    problem.cause_mnemonic = cause.mnemonic();
    problem.fix = std::move(fix);
  }

 private:
  const Flow& flow_;
  std::vector<Problem>& problems_;
};

/// A fault that only a replay brings out is certain only if the target says that XNACK is on.
inline Severity replay_severity(const Target& target) {
  return target.xnack == Setting::on ? Severity::error : Severity::warning;
}
inline bool may_replay(const Target& target) { return target.xnack == Setting::on || target.xnack == Setting::any; }

void check_waits(const Flow& flow, const Model& model, Reporter& reporter);
void check_hazards(const Flow& flow, const Model& model, Reporter& reporter);
void check_clauses(const Flow& flow, Reporter& reporter);
void check_sgpr_reads(const Flow& flow, Reporter& reporter);
void check_dead_ends(const Flow& flow, Reporter& reporter);
void check_declarations(const Flow& flow, Reporter& reporter);

/// `is_chosen` says whether a kernel's problems are wanted.
void check_metadata(const ObjectCode& program, const std::function<bool(std::string_view)>& is_chosen,
                    std::vector<Problem>& problems);

/// All checks of one routine. The problems come in the order of their sites.
std::vector<Problem> check_flow(const Flow& flow, const Model& model);

/// Every rule that a problem can name.
std::vector<std::string_view> rule_names();

}  // namespace wavesmith::core
