// `wavesmith check`: missing waits and wait states, and mistakes in descriptors and metadata.
#include <unistd.h>

#include <algorithm>
#include <mutex>

#include "analysis/findings.hpp"
#include "base/format.hpp"
#include "base/thread_pool.hpp"
#include "cli/assembling.hpp"
#include "cli/commands.hpp"
#include "cli/examining.hpp"
#include "cli/frame/many_files.hpp"
#include "cli/json.hpp"
#include "report/findings.hpp"

namespace wavesmith::cli {
namespace {

constexpr std::uint32_t screenful_of_findings = 40;
constexpr std::uint32_t most_findings = 100'000;

// One line on a terminal, which is wiped at the end.
void show_progress(std::size_t done, std::size_t total) {
  if (total < 2 || isatty(STDERR_FILENO) == 0) return;
  const std::string text = core::format("checked {} of {}", done, total);
  std::fputs(core::format("\r{}\r", done < total ? text : std::string(text.size(), ' ')).c_str(), stderr);
}

CheckOptions options_from(const Arguments& arguments) {
  arguments.allow_one_of({"--json", "--sarif"});
  const bool all = arguments.has("--json") || arguments.has("--sarif") || arguments.has("--all");
  CheckOptions options = examining_options(arguments, all ? most_findings : screenful_of_findings);
  if (arguments.has("--fatal-warnings")) options.input.warnings = Warnings::as_errors;
  options.pedantic = arguments.has("--pedantic");
  options.threads = unsigned(std::min<std::uint64_t>(arguments.number("-j").value_or(0), 1024));
  if (arguments.has("--baseline")) options.baseline = AssemblyInput{arguments.value("--baseline")};
  options.allowed_rules = allowed_rules(arguments);
  return options;
}

// A file that can't be read does not keep the others from being checked.
CheckReport check_files(std::span<const NamedFile> names, CheckOptions options) {
  if (names.size() == 1 && names[0].problem.empty()) {
    options.progress = show_progress;
    return check({names[0].path}, options);
  }
  if (options.baseline && names.size() != 1)
    throw UsageError("--baseline is the earlier version of one file, but there are several");
  const unsigned threads = core::thread_count(options.threads);
  options.threads = unsigned((threads + names.size() - 1) / names.size());
  std::vector<CheckReport> parts(names.size());
  std::mutex mutex;
  std::size_t done = 0, passed_over = 0;
  core::parallel_for(names.size(), threads, [&](std::size_t i) {
    std::string message;
    const FileOutcome outcome = attempt(names[i], [&] { parts[i] = check({names[i].path}, options); }, message);
    if (outcome == FileOutcome::failed) parts[i].diagnostics.push_back({.message = message});
    parts[i].ok |= outcome == FileOutcome::passed_over;
    const std::scoped_lock lock(mutex);
    passed_over += outcome == FileOutcome::passed_over ? 1 : 0;
    show_progress(++done, names.size());
  });
  if (passed_over == names.size()) throw Error(std::string(nothing_found));
  CheckReport report{.ok = std::ranges::all_of(parts, &CheckReport::ok)};
  for (CheckReport& part : parts) core::append(report, std::move(part));
  return report;
}

int run(const Arguments& arguments) {
  const CheckReport report = check_files(find_files(arguments.operands(), true), options_from(arguments));
  if (arguments.has("--json") || arguments.has("--sarif")) arguments.files(report.files).add_output("-");
  show_messages({.diagnostics = report.diagnostics});
  if (arguments.has("--sarif")) {
    print(sarif(report));
  } else if (!report.ok && report.errors == 0 && report.functions == 0) {
    return 1;
  } else if (arguments.has("--json")) {
    print_json([&](Json& document) { add_report(document, report); });
  } else {
    // Findings are messages about the input, so they go where the assembler's do.
    std::fputs(core::report_text(report, arguments.has("--all"), wants_colour(stderr)).c_str(), stderr);
  }
  return report.ok ? 0 : 1;
}

constexpr Option options[] = {
    kernel_option,
    {"--allow", "RULE,...", "Do not report these rules"},
    {"--pedantic", "", "Also report what working code does, and the compiler's precautions"},
    {"--baseline", "OLD", "Do not report what this earlier version of FILE has too"},
    {"--all", "", "Show every finding, and do not group repeats"},
    {"--json", "", "Write every finding as JSON"},
    {"--sarif", "", "Write every finding as SARIF 2.1"},
    {"-j", "N", "Use this many threads, and not one for each core"},
    {"--fatal-warnings", "", "Take warnings for errors"},
    include_option,
    defsym_option,
    altmacro_option,
    limit_option,
};

}  // namespace

std::vector<std::string> allowed_rules(const Arguments& arguments) {
  std::vector<std::string> rules = arguments.list("--allow");
  try {
    core::require_rules(rules);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  return rules;
}

AssembleOptions source_options(const Arguments& arguments, std::uint32_t most_errors) {
  AssembleOptions input{.target = arguments.target_options(), .include_directories = arguments.values("-I")};
  for (const std::string& definition : arguments.values("--defsym")) define_symbol(input, definition);
  input.old_altmacro = arguments.has("--old-altmacro");
  input.limits = limits_from(arguments, {.errors = most_errors});
  return input;
}

CheckOptions examining_options(const Arguments& arguments, std::uint32_t most_errors) {
  return {source_options(arguments, most_errors), arguments.value("--kernel")};
}

constexpr Command check_command{
    .name = "check",
    .summary = "Find missing waits and wait states, and mistakes in kernel descriptors",
    .operands = "FILE...",
    .options = options,
    .run = run,
    .takes_target = true,
    .description =
        "Each FILE is a source, a binary or a folder of those. The exit status is 1 if there is an error.\n"
        "The comment `; wavesmith: allow RULE` silences a rule on its line, or in the macro that the line calls.",
};

}  // namespace wavesmith::cli
