#include "analysis/findings.hpp"
#include "api/cpp/visit.hpp"

namespace wavesmith {

CheckReport check(const AssemblyInput& input, const CheckOptions& options) {
  CheckReport report;
  report.diagnostics = visit_input(input, options, core::checker(options, report), report.files);
  report.ok = report.errors == 0 && !has_error(report.diagnostics);
  return report;
}

CheckReport check(const CodeObject& object, const CheckOptions& options) {
  CheckReport report;
  visit_object(object, options, core::checker(options, report));
  report.ok = report.errors == 0;
  return report;
}

std::vector<std::string_view> check_rules() { return core::rule_names(); }

}  // namespace wavesmith
