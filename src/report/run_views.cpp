#include "report/run_views.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "base/format.hpp"
#include "report/findings.hpp"

namespace wavesmith::core {
namespace {

std::string place_text(const CodePlace& place) {
  if (place.line != 0) return printable(format("{}:{}", place.file, place.line));
  const std::string address = format("{:#x}", place.address.value_or(0));
  return place.source_line == 0 ? address
                                : printable(format("{} {}:{}", address, place.source_file, place.source_line));
}

// Eight lanes to a line, or one value if they all have it.
std::string register_text(const RegisterValue& value) {
  constexpr std::size_t row = 8;
  std::vector<std::string> words;
  words.reserve(value.lanes.size());
  for (std::size_t lane = 0; lane < value.lanes.size(); ++lane)
    words.push_back((value.unset >> lane & 1) != 0 ? format("{:>8}", "unset") : format("{:08x}", value.lanes[lane]));
  if (std::ranges::count(words, words[0]) == std::ssize(words)) return format("    {:<12} {}\n", value.name, words[0]);
  std::string text;
  for (std::size_t lane = 0; lane < words.size(); ++lane) {
    if (lane % row == 0) text += format("    {:<12}", format("{}[{}]", value.name, lane));
    text += ' ' + words[lane] + (lane % row == row - 1 ? "\n" : "");
  }
  return text;
}

std::string states_text(std::span<const WaveState> states, bool hides_unset) {
  std::string text;
  std::optional<std::uint64_t> exec;
  for (const WaveState& state : states) {
    const bool shows_exec = hides_unset || std::exchange(exec, state.exec) != state.exec;
    text += format("{}: {}{}\n", place_text(state.place), state.text,
                   shows_exec ? format("  ; exec {:#x}", state.exec) : "");
    for (const RegisterValue& value : state.registers) {
      if (!hides_unset || std::size_t(std::popcount(value.unset)) < value.lanes.size()) text += register_text(value);
    }
  }
  return text;
}

// The instructions that a macro or a loop of the assembler makes of one line are counted together.
std::string profile_text(std::span<const InstructionCount> profile) {
  std::vector<InstructionCount> lines;
  std::map<std::string, std::size_t> known;
  for (const InstructionCount& each : profile) {
    const auto [entry, is_new] = known.try_emplace(place_text(each.place), lines.size());
    if (is_new) lines.push_back({each.place, each.text});
    lines[entry->second].executions += each.executions;
    lines[entry->second].bank_conflicts += each.bank_conflicts;
  }
  std::string text = lines.empty() ? "" : "  executions  bank conflicts\n";
  for (const InstructionCount& each : lines) {
    text +=
        format("{:12}  {:>14}  {}: {}\n", each.executions,
               each.bank_conflicts == 0 ? "" : format("{}", each.bank_conflicts), place_text(each.place), each.text);
  }
  return text;
}

}  // namespace

void add_views(Json& json, const RunReport& report) {
  const auto add_state = [&](const WaveState& state) {
    add_place(json, state.place);
    json.member("text", state.text);
    json.member("exec", state.exec);
    json.objects("registers", state.registers, [&](const RegisterValue& value) {
      json.member("name", value.name);
      json.values("lanes", value.lanes);
      json.member("unset", value.unset);
    });
  };
  if (!report.trace.empty()) json.objects("trace", report.trace, add_state);
  if (!report.snapshots.empty()) json.objects("snapshots", report.snapshots, add_state);
  if (report.truncated) json.member("truncated", true);
  if (report.profile.empty()) return;
  json.objects("profile", report.profile, [&](const InstructionCount& each) {
    add_place(json, each.place);
    json.member("text", each.text);
    json.member("executions", each.executions);
    json.member("bank_conflicts", each.bank_conflicts);
  });
}

std::string views_text(const RunReport& report) {
  return states_text(report.trace, false) + states_text(report.snapshots, true) +
         (report.truncated ? "... and more, which was not recorded\n" : "") + profile_text(report.profile);
}

}  // namespace wavesmith::core
