#include "report/findings.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "analysis/check.hpp"
#include "base/format.hpp"
#include "report/run_views.hpp"

namespace wavesmith::core {
namespace {

constexpr std::ptrdiff_t screen_lines = 36;  // without the summary
constexpr unsigned most_examples = 8;

std::string_view word_for(Severity severity) { return severity == Severity::error ? "error" : "warning"; }

std::string counted(std::uint64_t count, std::string_view noun) {
  return format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// Errors first. With no examples, each kind gets one line.
std::string grouped(const CheckReport& report, unsigned examples, bool colour) {
  std::vector<RuleCount> kinds = report.counts;
  std::ranges::stable_sort(kinds, {}, &RuleCount::severity);
  std::string text;
  for (const RuleCount& kind : kinds) {
    unsigned shown = 0;
    for (const Finding& finding : report.findings) {
      if (finding.rule != kind.rule || finding.diagnostic.severity != kind.severity) continue;
      Diagnostic diagnostic = finding.diagnostic;
      if (examples == 0) {
        diagnostic.notes.clear();
        diagnostic.location.text.clear();
        if (kind.count > 1) diagnostic.message += format(" and {} more", kind.count - 1);
      }
      text += render(diagnostic, colour);
      if (++shown >= examples) break;
    }
    if (examples != 0 && kind.count > shown)
      text += format("... and {} [{}]\n", counted(kind.count - shown, format("more {}", word_for(kind.severity))),
                     kind.rule);
  }
  return text;
}

std::string summary(const CheckReport& report, bool is_grouped) {
  std::string text;
  if (report.pedantic != 0) text += format("--pedantic shows {}\n", counted(report.pedantic, "more finding"));
  if (report.known != 0) text += format("the baseline has {} too\n", counted(report.known, "other finding"));
  return text + format("{} and {}; checked {} of {} in {}{}\n", counted(report.errors, "error"),
                       counted(report.warnings, "warning"), report.checked, counted(report.instructions, "instruction"),
                       counted(report.functions, "function"), is_grouped ? "; --all shows every finding" : "");
}

std::string uri_of(std::string_view path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const unsigned char byte : path) {
    const bool plain = byte < 0x80 && (std::isalnum(byte) != 0 ||
                                       std::string_view("/-._~").find(char(byte)) != std::string_view::npos);
    uri += plain ? std::string(1, char(byte)) : format("%{:02X}", byte);
  }
  return uri;
}

// Fills a SARIF location. A service can show a source line, and so that comes before an address.
void add_location(Json& json, const CodePlace& place) {
  const bool compiled = place.source_line != 0;
  json.object("physicalLocation", [&] {
    json.object("artifactLocation", [&] { json.member("uri", uri_of(compiled ? place.source_file : place.file)); });
    if (compiled || place.line != 0) {
      json.object("region", [&] { json.member("startLine", compiled ? place.source_line : place.line); });
    } else if (place.address) {
      json.object("address", [&] { json.member("absoluteAddress", *place.address); });
    }
  });
}

void add_result(Json& json, const Finding& finding) {
  json.member("ruleId", finding.rule);
  json.member("level", word_for(finding.diagnostic.severity));
  json.object("message", [&] { json.untrusted("text", finding.diagnostic.message); });
  json.objects("locations", std::span(&finding.place, 1), [&](const CodePlace& place) { add_location(json, place); });
  if (finding.cause)
    json.objects("relatedLocations", std::span(&*finding.cause, 1),
                 [&](const CodePlace& place) { add_location(json, place); });
  if (!finding.fingerprint.empty())
    json.object("partialFingerprints", [&] { json.untrusted("instructions/v1", finding.fingerprint); });
}

void add_run(Json& json, const CheckReport& report) {
  std::vector<std::string_view> rules = rule_names();
  rules.emplace_back("assembly");
  json.object("tool", [&] {
    json.object("driver", [&] {
      json.member("name", "wavesmith");
      json.objects("rules", rules, [&](std::string_view rule) { json.member("id", rule); });
    });
  });
  json.array("results", [&] {
    for (const Diagnostic& each : report.diagnostics) {
      json.object([&] {
        add_result(json, {.rule = "assembly", .place = {each.location.file, each.location.line}, .diagnostic = each});
      });
    }
    for (const Finding& finding : report.findings) json.object([&] { add_result(json, finding); });
  });
}

void add_finding(Json& json, const Finding& finding) {
  json.member("severity", word_for(finding.diagnostic.severity));
  json.member("rule", finding.rule);
  if (finding.pedantic) json.member("pedantic", true);
  json.untrusted("kernel", finding.kernel);
  add_place(json, finding.place);
  json.untrusted("message", finding.diagnostic.message);
  if (finding.cause) json.object("cause", [&] { add_place(json, *finding.cause); });
  if (!finding.fix.empty()) {
    json.member("fix", finding.fix);
    json.object("fix_place", [&] { add_place(json, finding.fix_place); });
  }
  json.objects("notes", finding.diagnostic.notes, [&](const Note& note) {
    json.untrusted("file", note.location.file);
    if (note.location.line != 0) json.member("line", note.location.line);
    json.untrusted("message", note.message);
  });
}

}  // namespace

void add_place(Json& json, const CodePlace& place) {
  json.untrusted("file", place.file);
  if (place.line != 0) json.member("line", place.line);
  if (place.address || place.line == 0) json.member("address", place.address.value_or(0));
  if (place.source_line == 0) return;
  json.untrusted("source_file", place.source_file);
  json.member("source_line", place.source_line);
}

void add_report(Json& json, const RunReport& report) {
  json.member("instructions", report.instructions);
  json.objects("findings", report.findings, [&](const RunFinding& finding) {
    add_finding(json, finding);
    json.values("workgroup", std::array{finding.workgroup.x, finding.workgroup.y, finding.workgroup.z});
    json.member("wave", finding.wave);
    if (finding.lane) json.member("lane", *finding.lane);
    json.member("count", finding.count);
  });
  add_views(json, report);
}

std::string report_text(const RunReport& report, bool colour) {
  std::string text;
  std::uint64_t errors = 0;
  for (const RunFinding& finding : report.findings) {
    text += render(finding.diagnostic, colour);
    errors += finding.diagnostic.severity == Severity::error ? 1 : 0;
  }
  return text + format("{} and {}; ran {}\n", counted(errors, "error"),
                       counted(report.findings.size() - errors, "warning"),
                       counted(report.instructions, "instruction"));
}

void add_report(Json& json, const CheckReport& report) {
  json.objects("findings", report.findings, [&](const Finding& finding) { add_finding(json, finding); });
  json.objects("counts", report.counts, [&](const RuleCount& kind) {
    json.member("rule", kind.rule);
    json.member("severity", word_for(kind.severity));
    json.member("count", kind.count);
  });
  json.member("errors", report.errors);
  json.member("warnings", report.warnings);
  json.member("pedantic", report.pedantic);
  json.member("known", report.known);
  json.member("functions", report.functions);
  json.member("instructions", report.instructions);
  json.member("checked", report.checked);
}

std::string report_text(const CheckReport& report, bool all, bool colour) {
  const auto fits = [](const std::string& text) { return std::ranges::count(text, '\n') <= screen_lines; };
  std::string text;
  if (all || report.errors + report.warnings == report.findings.size()) {
    for (const Finding& finding : report.findings) text += render(finding.diagnostic, colour);
    if (all || fits(text)) return text + summary(report, false);
  }
  unsigned examples = most_examples;
  do {
    text = grouped(report, examples, colour);
  } while (!fits(text) && examples-- != 0);
  return text + summary(report, true);
}

}  // namespace wavesmith::core

std::string wavesmith::sarif(const CheckReport& report) {
  core::Json json;
  json.object([&] {
    json.member("$schema", "https://json.schemastore.org/sarif-2.1.0.json");
    json.member("version", "2.1.0");
    json.array("runs", [&] { json.object([&] { core::add_run(json, report); }); });
  });
  return json.take() + '\n';
}
