#include "analysis/findings.hpp"
#include "analysis/mending/mend.hpp"
#include "api/cpp/visit.hpp"

namespace wavesmith {
namespace {

CheckReport find_all(const AssemblyInput& input, const CheckOptions& options) {
  CheckReport report;
  report.diagnostics = visit_input(input, options, core::checker(options, report), report.files, Purpose::checking);
  return report;
}

CheckReport finished(CheckReport report, const CheckOptions& options) {
  if (options.baseline) {
    const CheckReport old = find_all(*options.baseline, options);
    require_baseline(old.diagnostics);
    core::subtract_baseline(report, old);
    report.files.insert(report.files.end(), old.files.begin(), old.files.end());
  }
  core::count_findings(report, options.input.limits.errors);
  report.ok = report.errors == 0 && !has_error(report.diagnostics);
  return report;
}

}  // namespace

CheckReport check(const AssemblyInput& input, const CheckOptions& options) {
  return finished(find_all(input, options), options);
}

CheckReport check(const CodeObject& object, const CheckOptions& options) {
  CheckReport report;
  core::checker(options, report)(
      1, [&](std::size_t, const core::ProgramVisitor& visit) { visit_object(object, options, visit); });
  return finished(std::move(report), options);
}

FixedSource fix(const AssemblyInput& input, const FixOptions& options) { return core::fix_source(input, options); }

std::vector<std::string_view> check_rules() { return core::rule_names(); }

}  // namespace wavesmith
