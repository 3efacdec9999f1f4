// Turns the analyses' problems into findings, which name lines or addresses.
#include <algorithm>
#include <cstring>

#include "analysis/launch.hpp"
#include "api/cpp/binary.hpp"
#include "api/cpp/examined.hpp"
#include "base/format.hpp"
#include "base/spelling.hpp"

namespace wavesmith {
namespace {

using namespace core;

// `; wavesmith: allow` silences every rule on its line, and `; wavesmith: allow dpp, m0` those that it names.
bool comment_allows(std::string_view line, std::string_view rule) {
  constexpr std::string_view marker = "wavesmith: allow";
  constexpr std::string_view bytes = "abcdefghijklmnopqrstuvwxyz0123456789-";
  const std::size_t at = line.find(marker);
  if (at == std::string_view::npos) return false;
  line.remove_prefix(at + marker.size());
  if (!line.empty() && bytes.find(line[0]) != std::string_view::npos) return false;
  for (bool first = true;; first = false) {
    line.remove_prefix(std::min(line.find_first_not_of(", \t"), line.size()));
    const std::string_view word = line.substr(0, line.find_first_not_of(bytes));
    if (word.empty() || word == rule) return first || word == rule;
    line.remove_prefix(word.size());
  }
}

// Equal lines are counted, and others listed.
std::string advice(std::string_view fix) {
  const std::string_view first = fix.substr(0, fix.find('\n'));
  std::string text = "; insert ";
  if (fix.size() > first.size() && fix.ends_with(first))
    return text + format("{} times `{}`", std::ranges::count(fix, '\n') + 1, first);
  text += '`';
  for (const char byte : fix) byte == '\n' ? void(text += "` and `") : void(text += byte);
  return text + '`';
}

bool exceeds_registers(const Problem& problem) {
  return problem.rule == "register-count" && problem.severity == Severity::error;
}

class Checker {
 public:
  Checker(const CheckOptions& options, CheckReport& report) : options_(options), report_(report) {
    const std::vector<std::string_view> rules = rule_names();
    for (const std::string& rule : options.allowed_rules) {
      if (std::ranges::find(rules, rule) == rules.end())
        throw_error("there is no rule '{}'{}", rule, suggestion(rule, rules));
    }
  }

  void operator()(const Examined& subject) const {
    const auto declared = [&] { return find_declared_faults(subject.file, subject.target, subject.program); };
    for (const LaunchFault& fault : naming_errors(subject.name, declared)) {
      const bool concerns_all = fault.about == Problem::About::object || fault.about == Problem::About::symbol;
      if (!fault.latent && (concerns_all || subject.is_chosen(fault.symbol))) add(subject, fault.problem(), nullptr);
    }
    std::vector<Problem> problems;
    check_metadata(subject.program, [&](std::string_view name) { return subject.is_chosen(name); }, problems);
    for (const Problem& problem : problems) add(subject, problem, nullptr);
    if (subject.program.routines.empty()) return;
    Model model(subject.program.routines.front().target);
    Tracer tracer(subject.program, model);
    Reach reach(subject.program, model);
    for (const Routine& routine : subject.program.routines) {
      if (!subject.is_chosen(routine.name)) continue;
      const Flow& flow = tracer.follow(routine);
      ++report_.functions;
      report_.instructions += flow.steps.size();
      problems = check_flow(flow, model);
      for (const Problem& problem : problems) add(subject, problem, &flow);
      // A kernel's own code is held to its descriptor, which is stricter, so this adds only what its callees do.
      if (!routine.allocation || std::ranges::any_of(problems, exceeds_registers)) continue;
      std::vector<LaunchFault> faults;
      find_register_faults(flow, reach, faults);
      for (const LaunchFault& fault : faults) add(subject, fault.problem(), &flow);
    }
  }

 private:
  static bool is_silenced(const SourceMap& source, const Problem& problem) {
    Assembler& as = source.assembler();
    for (Position position = source.position_of(problem); position.at != nullptr;) {
      const std::string_view line(position.at, std::strcspn(position.at, "\n"));
      if (comment_allows(line, problem.rule)) return true;
      position = position.call == 0 ? Position{} : as.calls[position.call].site;
    }
    return false;
  }

  static CodePlace place_of(const Examined& subject, Site site, Position position) {
    CodePlace place{subject.name};
    if (is_real_section(site.section)) place.address = subject.address_of(site);
    if (position.at != nullptr) {
      const LineNumber number = line_of(subject.source->assembler(), position);
      place.file = number.file;
      place.line = number.line;
    }
    return place;
  }

  // Returns how the message names the cause.
  static std::string locate_in_source(const Examined& subject, const Problem& problem, Finding& finding) {
    Assembler& as = subject.source->assembler();
    Diagnostic& diagnostic = finding.diagnostic;
    const Position position = subject.source->position_of(problem);
    finding.place = place_of(subject, problem.site, position);
    diagnostic.location = position.at == nullptr ? Location{subject.name} : location_of(as, position);
    diagnostic.notes = call_notes(as, position);
    if (!problem.cause) return {};
    const Position cause = subject.source->position_of(*problem.cause);
    const CodePlace& place = finding.cause.emplace(place_of(subject, *problem.cause, cause));
    if (cause.at == nullptr) return format("offset {:#x}", problem.cause->offset);
    const Location location = location_of(as, cause);
    const std::size_t column = std::min<std::size_t>(std::max(location.column, 1U) - 1, location.text.size());
    diagnostic.notes.push_back({location, format("caused by `{}`", location.text.substr(column, location.length))});
    std::ranges::move(call_notes(as, cause), std::back_inserter(diagnostic.notes));
    const auto name = [&](std::string_view file, std::uint32_t line) {
      return file == finding.place.file ? format("line {}", line) : format("{}:{}", file, line);
    };
    const Position outer = outermost_call(as, cause);
    if (outer.at == cause.at) return name(place.file, place.line);
    return format("{}, from {}", name(place.file, place.line), name(line_of(as, outer).file, line_of(as, outer).line));
  }

  static std::string locate_in_binary(const Examined& subject, const Problem& problem, const Flow* flow,
                                      Finding& finding) {
    const auto location = [&](const CodePlace& place) {
      return Location{place.address ? format("{}:{:#x}", place.file, *place.address) : place.file};
    };
    const auto quote = [&](Site site, const CodePlace& place, std::string_view words) {
      if (const Step* step = flow == nullptr ? nullptr : flow->step_at(site.offset))
        finding.diagnostic.notes.push_back({location(place), format("{} `{}`", words, flow->text(*step))});
    };
    finding.place = place_of(subject, problem.site, {});
    finding.diagnostic.location = location(finding.place);
    quote(problem.site, finding.place, format("in '{}', at", problem.routine));
    if (!problem.cause) return {};
    quote(*problem.cause, finding.cause.emplace(place_of(subject, *problem.cause, {})), "caused by");
    return format("{:#x}", subject.address_of(*problem.cause));
  }

  void add(const Examined& subject, const Problem& problem, const Flow* flow) const {
    const AssembleOptions& input = options_.input;
    if (std::ranges::find(options_.allowed_rules, problem.rule) != options_.allowed_rules.end()) return;
    if (problem.severity == Severity::warning && input.warnings == Warnings::ignore) return;
    if (subject.source != nullptr && is_silenced(*subject.source, problem)) return;
    const Severity severity = input.warnings == Warnings::as_errors ? Severity::error : problem.severity;
    if (++(severity == Severity::error ? report_.errors : report_.warnings) > input.limits.errors) return;

    Finding& finding = report_.findings.emplace_back(std::string(problem.rule), std::string(problem.routine));
    finding.fix = problem.fix;
    const std::string cause = subject.source != nullptr ? locate_in_source(subject, problem, finding)
                                                        : locate_in_binary(subject, problem, flow, finding);
    finding.diagnostic.severity = severity;
    finding.diagnostic.message = format("{}{}{} [{}]", problem.message,
                                        problem.cause ? format(" ({} at {})", problem.cause_mnemonic, cause) : "",
                                        problem.fix.empty() ? "" : advice(problem.fix), problem.rule);
  }

  const CheckOptions& options_;
  CheckReport& report_;
};

}  // namespace

CheckReport check(const AssemblyInput& input, const CheckOptions& options) {
  CheckReport report;
  report.diagnostics = visit_input(input, options, Checker(options, report), report.files);
  report.ok = report.errors == 0 && !has_error(report.diagnostics);
  return report;
}

CheckReport check(const CodeObject& object, const CheckOptions& options) {
  CheckReport report;
  visit_object(object, options, Checker(options, report));
  report.ok = report.errors == 0;
  return report;
}

std::vector<std::string_view> check_rules() { return rule_names(); }

core::Unit assemble_checked(const AssemblyInput& input, std::string_view text, const AssembleOptions& options) {
  SourceMap map;
  Unit unit = assemble_unit(input, text, options, &map);
  if (unit.as->error_count != 0) return unit;
  const CheckOptions settings{{.warnings = options.warnings, .limits = options.limits}};
  CheckReport report;
  visit_unit(unit, display_name(input), map, settings, Checker(settings, report));
  for (Finding& finding : report.findings) unit.as->diagnostics.push_back(std::move(finding.diagnostic));
  unit.as->error_count = report.errors == 0 ? 0 : 1;
  return unit;
}

}  // namespace wavesmith
