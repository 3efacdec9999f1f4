// The C interface: checking.
#include "api/c/messages.hpp"
#include "base/format.hpp"

namespace wavesmith::c {
namespace {

wavesmith_code_place to_c(const CodePlace& place) {
  return {place.file.c_str(),        place.line,       place.address.has_value(), place.address.value_or(0),
          place.source_file.c_str(), place.source_line};
}

struct OwnedReport : wavesmith_check_report {
  CheckReport result;
  Messages messages;
  std::deque<wavesmith_code_place> places;
  PointerList<wavesmith_finding> list;

  explicit OwnedReport(CheckReport report) : result(std::move(report)) {
    const auto keep = [&](const CodePlace& place) { return &places.emplace_back(to_c(place)); };
    for (const Finding& each : result.findings) {
      list.items.push_back({each.rule.c_str(), each.kernel.c_str(), keep(each.place), each.cause ? keep(*each.cause) : nullptr,
                            each.fix.c_str(), keep(each.fix_place), each.pedantic, *messages.publish({&each.diagnostic, 1})});
    }
    static_cast<wavesmith_check_report&>(*this) = {
        result.ok, result.diagnostics.size(), messages.publish(result.diagnostics), list.items.size(), list.publish(),
        result.errors, result.warnings, result.pedantic, result.known, result.functions, result.instructions, result.checked};
  }
};

CheckOptions check_options_from(const wavesmith_check_options& given) {
  if (given.size != sizeof given)
    core::throw_error("the options' size is {}, and must be {}", given.size, sizeof given);
  CheckOptions options{.input = given.input != nullptr ? options_from(*given.input) : AssembleOptions(),
                       .kernel = or_empty(given.kernel),
                       .allowed_rules = {given.allowed_rules, given.allowed_rules + given.allowed_rule_count},
                       .pedantic = given.pedantic,
                       .threads = given.threads};
  if (given.baseline != nullptr)
    options.baseline = AssemblyInput{"<baseline>", std::string_view(static_cast<const char*>(given.baseline), given.baseline_size)};
  return options;
}

}  // namespace
}  // namespace wavesmith::c

using namespace wavesmith;
using namespace wavesmith::c;

wavesmith_check_report* wavesmith_check(const void* input, size_t size, const wavesmith_check_options* options,
                                        wavesmith_error** error) {
  return guarded(error, [&]() -> wavesmith_check_report* {
    const CheckOptions chosen = options != nullptr ? check_options_from(*options) : CheckOptions();
    const bool is_named = options != nullptr && options->input != nullptr && options->input->name != nullptr;
    const AssemblyInput given{is_named ? options->input->name : "<input>", std::string_view(static_cast<const char*>(input), size)};
    return new OwnedReport(check(given, chosen));
  });
}

void wavesmith_check_report_free(wavesmith_check_report* report) { delete static_cast<OwnedReport*>(report); }

size_t wavesmith_check_rules(wavesmith_name* names, size_t capacity) { return fill(names, capacity, check_rules); }

size_t wavesmith_sarif(const wavesmith_check_report* report, char* text, size_t capacity) {
  return guarded(nullptr, [&] { return copy_text(sarif(static_cast<const OwnedReport*>(report)->result), text, capacity); });
}
