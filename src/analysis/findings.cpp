#include "analysis/findings.hpp"

#include <tsl/robin_map.h>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <mutex>

#include "analysis/tally.hpp"
#include "base/format.hpp"
#include "base/spelling.hpp"
#include "base/thread_pool.hpp"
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

CodePlace place_at(const LoadedProgram& loaded, Site site, Position position) {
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
  finding.place = place_at(loaded, problem.site, position);
  diagnostic.location = position.at == nullptr ? Location{loaded.name} : location_of(as, position);
  diagnostic.notes = call_notes(as, position);
  if (!problem.cause) return {};
  const Position cause = loaded.source->position_of(*problem.cause);
  const CodePlace& place = finding.cause.emplace(place_at(loaded, *problem.cause, cause));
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

CodePlace place_in_binary(const LoadedProgram& loaded, Site site, const LineTable& lines) {
  CodePlace place = place_at(loaded, site, Position{});
  if (const LineRow* row = LineFinder(lines, site.section).find(site.offset); row != nullptr && row->line != 0) {
    place.source_file = lines.files[row->file];
    place.source_line = row->line;
  }
  return place;
}

std::string locate_in_binary(const LoadedProgram& loaded, const Problem& problem, const LineTable& lines,
                             Finding& finding) {
  const auto location = [&](const CodePlace& place) {
    return Location{place.address ? format("{}:{:#x}", place.file, *place.address) : place.file};
  };
  const auto quote = [&](const std::string& text, const CodePlace& place, std::string_view words) {
    const std::string origin =
        place.source_line == 0 ? "" : format(", from {}:{}", place.source_file, place.source_line);
    if (!text.empty()) finding.diagnostic.notes.push_back({location(place), format("{} `{}`{}", words, text, origin)});
  };
  finding.place = place_in_binary(loaded, problem.site, lines);
  finding.diagnostic.location = location(finding.place);
  quote(problem.text, finding.place, format("in '{}', at", problem.function));
  if (!problem.cause) return {};
  quote(problem.cause_text, finding.cause.emplace(place_in_binary(loaded, *problem.cause, lines)), "caused by");
  return format("{:#x}", loaded.program.address_of(*problem.cause));
}

// An instruction without its addresses and literals, which change when code moves.
std::string without_numbers(std::string_view text) {
  std::string result;
  for (std::size_t at = 0; (at = text.find("0x")) != std::string_view::npos;) {
    result += text.substr(0, at);
    text.remove_prefix(std::min(text.find_first_not_of("0123456789abcdef", at + 2), text.size()));
  }
  return result += text;
}

std::uint64_t& count_of(CheckReport& report, const std::string& rule, Severity severity) {
  for (RuleCount& kind : report.counts) {
    if (kind.severity == severity && kind.rule == rule) return kind.count;
  }
  return report.counts.emplace_back(rule, severity).count;
}

}  // namespace

bool is_allowed(const LoadedProgram& loaded, const CheckOptions& options, const Problem& problem) {
  return std::ranges::find(options.allowed_rules, problem.rule) != options.allowed_rules.end() ||
         (loaded.source != nullptr && is_silenced(*loaded.source, problem));
}

CheckReport check_object(const LoadedProgram& loaded, const CheckOptions& options, unsigned threads) {
  const CheckedProgram checked = check_program(loaded, options.pedantic, threads);
  CheckReport report{.functions = checked.functions,
                     .instructions = checked.checked + checked.unchecked,
                     .checked = checked.checked,
                     .pedantic = checked.pedantic};
  const LineTable lines = checked.problems.empty() ? LineTable() : lines_for_findings(loaded, options.input.limits);
  const Warnings warnings = options.input.warnings;
  for (const Problem& problem : checked.problems) {
    if (is_allowed(loaded, options, problem)) continue;
    if (problem.severity == Severity::warning && warnings == Warnings::ignore) continue;
    report.findings.push_back(
        finding_of(loaded, problem, lines, warnings == Warnings::as_errors ? Severity::error : problem.severity));
  }
  return report;
}

LineTable lines_for_findings(const LoadedProgram& loaded, const Limits& limits) {
  if (loaded.source != nullptr) return {};
  return read_line_table(loaded.file, limits.decompressed_size, [](const std::string&) {});
}

CodePlace place_of(const LoadedProgram& loaded, Site site, const LineTable& lines) {
  return loaded.source != nullptr ? place_at(loaded, site, loaded.source->position_of(site))
                                  : place_in_binary(loaded, site, lines);
}

Finding finding_of(const LoadedProgram& loaded, const Problem& problem, const LineTable& lines, Severity severity) {
  Finding finding{.rule = std::string(problem.rule),
                  .kernel = std::string(problem.function),
                  .fix = problem.fix,
                  .pedantic = problem.pedantic};
  const std::string cause = loaded.source != nullptr ? locate_in_source(loaded, problem, finding)
                                                     : locate_in_binary(loaded, problem, lines, finding);
  finding.fix_place = problem.fix_site ? place_of(loaded, *problem.fix_site, lines) : finding.place;
  const bool in_code = problem.about == Problem::About::instruction && !problem.text.empty();
  finding.fingerprint = format("{} {}: {}", problem.rule, problem.severity == Severity::error ? "error" : "warning",
                               without_numbers(in_code ? problem.text + "; " + problem.cause_text : problem.message));
  finding.diagnostic.severity = severity;
  finding.diagnostic.message = format(
      "{}{}{}{} [{}]", problem.message, problem.cause ? format(" ({} at {})", problem.cause_mnemonic, cause) : "",
      problem.fix.empty() ? "" : advice(problem.fix), problem.fix_site ? " before the clause" : "", problem.rule);
  return finding;
}

Position position_of(const SourceMap& source, const Problem& problem) {
  if (problem.about == Problem::About::symbol) return source.first_reference(problem.function);
  if (problem.about == Problem::About::metadata && source.metadata_position().at != nullptr)
    return source.metadata_position();
  const Position in_code = source.position_of(problem.site);
  if (problem.about == Problem::About::instruction && in_code.at != nullptr) return in_code;
  return source.descriptor_position(problem.function).value_or(in_code);
}

void require_rules(std::span<const std::string> rules) {
  const std::vector<std::string_view> names = rule_names();
  for (const std::string& rule : rules) {
    if (std::ranges::find(names, rule) == names.end())
      throw_error("there is no rule '{}'{}", rule, suggestion(rule, names));
  }
}

InputVisitor checker(const CheckOptions& options, CheckReport& report) {
  require_rules(options.allowed_rules);
  return [&options, &report](std::size_t count, const ProgramLoader& load) {
    std::vector<CheckReport> parts(count);
    std::mutex mutex;
    std::size_t done = 0;
    parallel_for(count, options.threads, [&](std::size_t i) {
      const auto threads = unsigned((thread_count(options.threads) + count - 1) / count);
      load(i, [&](const LoadedProgram& loaded) { parts[i] = check_object(loaded, options, threads); });
      const std::scoped_lock lock(mutex);
      if (options.progress) options.progress(++done, count);
    });
    for (CheckReport& part : parts) append(report, std::move(part));
  };
}

void append(CheckReport& report, CheckReport part) {
  std::ranges::move(part.diagnostics, std::back_inserter(report.diagnostics));
  std::ranges::move(part.findings, std::back_inserter(report.findings));
  std::ranges::move(part.files, std::back_inserter(report.files));
  for (const auto total :
       {&CheckReport::errors, &CheckReport::warnings, &CheckReport::functions, &CheckReport::instructions,
        &CheckReport::checked, &CheckReport::pedantic, &CheckReport::known})
    report.*total += part.*total;
  for (const RuleCount& kind : part.counts) count_of(report, kind.rule, kind.severity) += kind.count;
}

// Each old finding excuses one new one: in the same kernel if there is one, and otherwise anywhere.
void subtract_baseline(CheckReport& report, const CheckReport& old) {
  tsl::robin_map<std::string, std::size_t> in_kernel, anywhere;
  for (const Finding& finding : old.findings) {
    ++in_kernel[finding.kernel + '\0' + finding.fingerprint];
    ++anywhere[finding.fingerprint];
  }
  report.known += std::erase_if(report.findings, [&](const Finding& finding) {
    return take_one(in_kernel[finding.kernel + '\0' + finding.fingerprint]) && take_one(anywhere[finding.fingerprint]);
  });
  report.known +=
      std::erase_if(report.findings, [&](const Finding& finding) { return take_one(anywhere[finding.fingerprint]); });
}

void count_findings(CheckReport& report, std::uint64_t limit) {
  std::vector<Finding> kept;
  for (Finding& finding : report.findings) {
    const Severity severity = finding.diagnostic.severity;
    const bool is_first = ++count_of(report, finding.rule, severity) == 1;
    if (++(severity == Severity::error ? report.errors : report.warnings) <= limit || is_first)
      kept.push_back(std::move(finding));
  }
  report.findings = std::move(kept);
}

void add_findings(Assembler& as, CheckReport report) {
  count_findings(report, as.options.limits.errors);
  for (Finding& finding : report.findings) as.diagnostics.push_back(std::move(finding.diagnostic));
  as.error_count += report.errors == 0 ? 0 : 1;
}

Unit assemble_checked(const AssemblyInput& input, std::string_view text, const AssembleOptions& options) {
  SourceMap map;
  Unit unit = assemble_unit(input, text, options, &map);
  if (unit.as->error_count != 0) return unit;
  const CheckOptions settings{{.warnings = options.warnings, .limits = options.limits}};
  CheckReport report;
  visit_assembled(unit.object, map, display_name(input), {},
                  [&](const LoadedProgram& loaded) { report = check_object(loaded, settings, 1); });
  add_findings(*unit.as, std::move(report));
  return unit;
}

}  // namespace wavesmith::core
