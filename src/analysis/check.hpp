// The checks, and what they report. Each looks at one function's graph, and appends what it finds.
#pragma once

#include <functional>
#include <list>
#include <string>
#include <vector>

#include "analysis/rule_table.hpp"
#include "program/cfg.hpp"
#include "program/load.hpp"
#include "wavesmith/diagnostic.hpp"

namespace wavesmith::core {

struct Problem {
  /// What a problem is about, if it is no instruction.
  enum class About : std::uint8_t { instruction, descriptor, metadata, symbol, object };

  Severity severity = Severity::error;
  std::string_view rule;
  std::string_view function;  // or the symbol that it is about
  About about = About::instruction;
  Site site;  // for a descriptor or metadata, the kernel's entry, if there is one
  std::string message;
  std::optional<Site> cause;
  std::string_view cause_mnemonic;
  Remedy remedy;
  std::optional<Site> fix_site;  // before which it goes, if that is not the site
  bool pedantic = false;
  std::string text, cause_text, fix;  // of the two instructions and the remedy
};

/// A report must not let a warning hide an error further on. To mend, a check goes on as if every remedy were there.
enum class Purpose : std::uint8_t { reporting, mending };

/// Takes the problems of one function.
class Reporter {
 public:
  Reporter(const Cfg& cfg, std::vector<Problem>& problems, Purpose purpose)
      : cfg_(cfg), problems_(problems), purpose_(purpose) {}

  [[nodiscard]] bool is_mending() const { return purpose_ == Purpose::mending; }

  Problem& at(std::uint32_t offset, Severity severity, std::string_view rule, std::string message) {
    return problems_.emplace_back(severity, rule, cfg_.function->name, Problem::About::instruction,
                                  Site{cfg_.function->entry.section, offset}, std::move(message));
  }

  Problem& between(const Step& cause, const Step& step, Grade grade, std::string_view rule, std::string message,
                   Remedy remedy = {}) {
    Problem& problem = at(step.offset, grade.warning ? Severity::warning : Severity::error, rule, std::move(message));
    problem.cause = {problem.site.section, cause.offset};
    problem.cause_mnemonic = cause.mnemonic();
    problem.remedy = std::move(remedy);
    problem.pedantic = grade.pedantic;
    return problem;
  }

 private:
  const Cfg& cfg_;
  std::vector<Problem>& problems_;
  Purpose purpose_;
};

/// A fault that only a replay brings out is certain only if the target says that XNACK is on.
inline Grade replay_grade(const Target& target) { return {.warning = target.xnack != Setting::on}; }
inline bool may_replay(const Target& target) { return target.xnack == Setting::on || target.xnack == Setting::any; }

void check_waits(const Cfg& cfg, RuleTable& rules, Reporter& reporter);
void check_hazards(const Cfg& cfg, RuleTable& rules, Reporter& reporter);
void check_lds_loads(const Cfg& cfg, RuleTable& rules, Reporter& reporter);
void check_replayed_clauses(const Cfg& cfg, Reporter& reporter);
void check_hard_clauses(const Cfg& cfg, Reporter& reporter);
void check_values(const Cfg& cfg, Reporter& reporter);
void check_sgpr_reads(const Cfg& cfg, Reporter& reporter);
void check_dead_ends(const Cfg& cfg, Reporter& reporter);
void check_declarations(const Cfg& cfg, Reporter& reporter);

/// The `s_clause` whose clause holds a step, or null.
const Step* clause_of(const Cfg& cfg, const Step& step);

/// Makes a remedy fit for an earlier step of its block. False if the cause lies between, so that none can.
bool move_remedy(RuleTable& rules, Problem& problem, const Step& to);

/// `is_chosen` says whether a kernel's problems are wanted.
void check_metadata(const Program& program, const std::function<bool(std::string_view)>& is_chosen,
                    std::vector<Problem>& problems);

/// All checks of one function. The problems come in the order of their sites.
std::vector<Problem> check_function(const Cfg& cfg, RuleTable& rules, Purpose purpose = Purpose::reporting);

struct CheckedProgram {
  std::vector<Problem> problems;  // they view the program, and `names`
  std::list<std::string> names;
  std::uint64_t functions = 0, checked = 0, unchecked = 0;
  std::uint64_t pedantic = 0;  // problems that were left out
};

/// All checks of what is chosen: first the declarations, then each function in the order of the code.
CheckedProgram check_program(const LoadedProgram& loaded, bool pedantic, unsigned threads);

/// Every rule that a problem can name.
std::vector<std::string_view> rule_names();
/// Whether a breach of the rule leaves it in doubt that the code waits for all that it should.
bool concerns_waits(std::string_view rule);

}  // namespace wavesmith::core
