#include "analysis/findings.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>

#include "base/format.hpp"
#include "base/spelling.hpp"
#include "program/source_map.hpp"

namespace wavesmith::core {
namespace {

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

bool is_silenced(const SourceMap& source, const Problem& problem) {
  Assembler& as = source.assembler();
  for (Position position = position_of(source, problem); position.at != nullptr;) {
    const std::string_view line(position.at, std::strcspn(position.at, "\n"));
    if (comment_allows(line, problem.rule)) return true;
    position = position.call == 0 ? Position{} : as.calls[position.call].site;
  }
  return false;
}

CodePlace place_of(const LoadedProgram& loaded, Site site, Position position) {
  CodePlace place{loaded.name};
  if (is_real_section(site.section)) place.address = loaded.program.address_of(site);
  if (position.at != nullptr) {
    const LineNumber number = line_of(loaded.source->assembler(), position);
    place.file = number.file;
    place.line = number.line;
  }
  return place;
}

// Returns how the message names the cause.
std::string locate_in_source(const LoadedProgram& loaded, const Problem& problem, Finding& finding) {
  Assembler& as = loaded.source->assembler();
  Diagnostic& diagnostic = finding.diagnostic;
  const Position position = position_of(*loaded.source, problem);
  finding.place = place_of(loaded, problem.site, position);
  diagnostic.location = position.at == nullptr ? Location{loaded.name} : location_of(as, position);
  diagnostic.notes = call_notes(as, position);
  if (!problem.cause) return {};
  const Position cause = loaded.source->position_of(*problem.cause);
  const CodePlace& place = finding.cause.emplace(place_of(loaded, *problem.cause, cause));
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

std::string locate_in_binary(const LoadedProgram& loaded, const Problem& problem, const Cfg* cfg, Finding& finding) {
  const auto location = [&](const CodePlace& place) {
    return Location{place.address ? format("{}:{:#x}", place.file, *place.address) : place.file};
  };
  const auto quote = [&](Site site, const CodePlace& place, std::string_view words) {
    if (const Step* step = cfg == nullptr ? nullptr : cfg->step_at(site.offset))
      finding.diagnostic.notes.push_back({location(place), format("{} `{}`", words, cfg->text(*step))});
  };
  finding.place = place_of(loaded, problem.site, {});
  finding.diagnostic.location = location(finding.place);
  quote(problem.site, finding.place, format("in '{}', at", problem.function));
  if (!problem.cause) return {};
  quote(*problem.cause, finding.cause.emplace(place_of(loaded, *problem.cause, {})), "caused by");
  return format("{:#x}", loaded.program.address_of(*problem.cause));
}

void add_finding(const LoadedProgram& loaded, const Problem& problem, const Cfg* cfg, const CheckOptions& options,
                 CheckReport& report) {
  const AssembleOptions& input = options.input;
  if (std::ranges::find(options.allowed_rules, problem.rule) != options.allowed_rules.end()) return;
  if (problem.severity == Severity::warning && input.warnings == Warnings::ignore) return;
  if (loaded.source != nullptr && is_silenced(*loaded.source, problem)) return;
  const Severity severity = input.warnings == Warnings::as_errors ? Severity::error : problem.severity;
  if (++(severity == Severity::error ? report.errors : report.warnings) > input.limits.errors) return;

  Finding& finding = report.findings.emplace_back(std::string(problem.rule), std::string(problem.function));
  finding.fix = problem.fix;
  const std::string cause = loaded.source != nullptr ? locate_in_source(loaded, problem, finding)
                                                     : locate_in_binary(loaded, problem, cfg, finding);
  finding.diagnostic.severity = severity;
  finding.diagnostic.message =
      format("{}{}{} [{}]", problem.message, problem.cause ? format(" ({} at {})", problem.cause_mnemonic, cause) : "",
             problem.fix.empty() ? "" : advice(problem.fix), problem.rule);
}

}  // namespace

Position position_of(const SourceMap& source, const Problem& problem) {
  if (problem.about == Problem::About::symbol) return source.first_reference(problem.function);
  if (problem.about == Problem::About::metadata && source.metadata_position().at != nullptr)
    return source.metadata_position();
  const Position in_code = source.position_of(problem.site);
  if (problem.about == Problem::About::instruction && in_code.at != nullptr) return in_code;
  return source.descriptor_position(problem.function).value_or(in_code);
}

ProgramVisitor checker(const CheckOptions& options, CheckReport& report) {
  const std::vector<std::string_view> names = rule_names();
  for (const std::string& rule : options.allowed_rules) {
    if (std::ranges::find(names, rule) == names.end())
      throw_error("there is no rule '{}'{}", rule, suggestion(rule, names));
  }
  return [&options, &report](const LoadedProgram& loaded) {
    const Coverage coverage = check_program(
        loaded, [&](const Problem& problem, const Cfg* cfg) { add_finding(loaded, problem, cfg, options, report); });
    report.functions += coverage.functions;
    report.instructions += coverage.instructions;
  };
}

Unit assemble_checked(const AssemblyInput& input, std::string_view text, const AssembleOptions& options) {
  SourceMap map;
  Unit unit = assemble_unit(input, text, options, &map);
  if (unit.as->error_count != 0) return unit;
  const CheckOptions settings{{.warnings = options.warnings, .limits = options.limits}};
  CheckReport report;
  visit_assembled(unit.object, map, display_name(input), {}, checker(settings, report));
  for (Finding& finding : report.findings) unit.as->diagnostics.push_back(std::move(finding.diagnostic));
  unit.as->error_count = report.errors == 0 ? 0 : 1;
  return unit;
}

}  // namespace wavesmith::core
