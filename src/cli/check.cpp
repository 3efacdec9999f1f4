// `wavesmith check`: missing waits and wait states, and mistakes in descriptors and metadata.
#include <algorithm>

#include "base/spelling.hpp"
#include "cli/assembling.hpp"
#include "cli/commands.hpp"
#include "cli/examining.hpp"
#include "cli/json.hpp"

namespace wavesmith::cli {
namespace {

constexpr std::uint32_t screenful_of_findings = 20;
constexpr std::uint32_t most_findings = 100'000;

void add_place(Json& json, const CodePlace& place) {
  json.untrusted("file", place.file);
  if (place.line != 0) json.member("line", place.line);
  if (place.address || place.line == 0) json.member("address", place.address.value_or(0));
}

void add_report(Json& json, const CheckReport& report) {
  json.objects("findings", report.findings, [&](const Finding& finding) {
    json.member("severity", finding.diagnostic.severity == Severity::error ? "error" : "warning");
    json.member("rule", finding.rule);
    json.untrusted("kernel", finding.kernel);
    add_place(json, finding.place);
    json.untrusted("message", finding.diagnostic.message);
    if (finding.cause) json.object("cause", [&] { add_place(json, *finding.cause); });
    if (!finding.fix.empty()) json.member("fix", finding.fix);
    json.objects("notes", finding.diagnostic.notes, [&](const Note& note) {
      json.untrusted("file", note.location.file);
      if (note.location.line != 0) json.member("line", note.location.line);
      json.untrusted("message", note.message);
    });
  });
  json.member("errors", report.errors);
  json.member("warnings", report.warnings);
  json.member("functions", report.functions);
  json.member("instructions", report.instructions);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return core::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// Findings are messages about the input, so they go where the assembler's do.
void print_text(const CheckReport& report) {
  const bool colour = wants_colour(stderr);
  std::string text;
  for (const Finding& finding : report.findings) text += render(finding.diagnostic, colour);
  if (const std::uint64_t total = report.errors + report.warnings; total != 0) {
    text += core::format("{} and {} in {}{}\n", counted(report.errors, "error"), counted(report.warnings, "warning"),
                         counted(report.instructions, "instruction"),
                         total > report.findings.size() ? "; --all shows every one" : "");
  }
  std::fwrite(text.data(), 1, text.size(), stderr);
}

int run(const Arguments& arguments) {
  const bool json = arguments.has("--json");
  CheckOptions options =
      examining_options(arguments, json || arguments.has("--all") ? most_findings : screenful_of_findings);
  if (arguments.has("--fatal-warnings")) options.input.warnings = Warnings::as_errors;
  options.allowed_rules = arguments.list("--allow");
  const std::vector<std::string_view> rules = check_rules();
  for (const std::string& rule : options.allowed_rules) {
    if (std::ranges::find(rules, rule) == rules.end())
      throw UsageError(core::format("there is no rule '{}'{}", rule, core::suggestion(rule, rules)));
  }
  const CheckReport report = check({arguments.operands()[0]}, options);
  if (json) arguments.files(report.files).add_output("-");
  show_messages({.diagnostics = report.diagnostics});
  if (!report.ok && report.errors == 0) return 1;
  json ? print_json([&](Json& document) { add_report(document, report); }) : print_text(report);
  return report.ok ? 0 : 1;
}

constexpr Option options[] = {
    kernel_option,
    {"--allow", "RULE,...", "Do not report these rules"},
    {"--all", "", "Show every finding, and not only a screenful"},
    {"--json", "", "Write every finding as JSON"},
    {"--fatal-warnings", "", "Take warnings for errors"},
    include_option,
    defsym_option,
    altmacro_option,
    limit_option,
};

}  // namespace

CheckOptions examining_options(const Arguments& arguments, std::uint32_t most_errors) {
  AssembleOptions input{.target = arguments.target_options(), .include_directories = arguments.values("-I")};
  for (const std::string& definition : arguments.values("--defsym")) define_symbol(input, definition);
  input.old_altmacro = arguments.has("--old-altmacro");
  input.limits = limits_from(arguments, {.errors = most_errors});
  return {std::move(input), arguments.value("--kernel")};
}

constexpr Command check_command{
    .name = "check",
    .summary = "Find missing waits and wait states, and mistakes in kernel descriptors",
    .operands = "FILE",
    .options = options,
    .run = run,
    .takes_target = true,
    .description =
        "FILE is a source or a binary. The exit status is 1 if there is an error.\n"
        "The comment `; wavesmith: allow RULE` silences a rule on its line, or in the macro that the line calls.",
};

}  // namespace wavesmith::cli
