#include "operations/catalogue.hpp"

#include <algorithm>

namespace isagen {
namespace {

std::string words_from(const Line& line, std::size_t first, const std::string& what) {
  if (line.words.size() <= first) throw Error(line, "this line needs " + what);
  std::string text = line.words[first];
  for (std::size_t i = first + 1; i < line.words.size(); ++i) text += ' ' + line.words[i];
  return text;
}

// `NAME` or `NAME(PARAMETER,...)`
std::pair<std::string, Words> read_head(const Catalogue& catalogue, const Line& line) {
  const auto [name, rest] = cut(line.words[0], "(");
  if (catalogue.natives.contains(name) || catalogue.functions.contains(name))
    throw Error(line, "'" + name + "' is defined twice");
  return {name, split(cut(rest, ")").first, ',')};
}

void read_natives(Catalogue& catalogue, const Statement& statement) {
  auto unit = std::ranges::find(catalogue.units, statement.words[1], &Unit::name);
  if (unit == catalogue.units.end()) unit = catalogue.units.insert(unit, {statement.words[1]});
  for (const Line& line : statement.body) {
    const auto [name, parameters] = read_head(catalogue, line);
    catalogue.natives[name] = {&line, unsigned(unit - catalogue.units.begin()), unsigned(unit->natives.size()),
                               parameters, words_from(line, 1, "a sentence that says what it does")};
    unit->natives.push_back(name);
  }
}

}  // namespace

Catalogue read_catalogue(const std::vector<Statement>& statements) {
  Catalogue catalogue;
  for (const Statement* statement : statements_named(statements, "natives", 2)) read_natives(catalogue, *statement);
  for (const Statement* statement : statements_named(statements, "functions", 1)) {
    for (const Line& line : statement->body) {
      const auto [name, parameters] = read_head(catalogue, line);
      const std::string prose = words_from(line, 2, "a result's type, and a sentence that says what it is");
      catalogue.functions[name] = {&line, parameters, line.words[1], prose};
    }
  }
  for (const Statement* statement : statements_named(statements, "operations", 1)) {
    for (const Line& line : statement->body) {
      const Expression body = parse_expression(line, words_from(line, 2, "types and an expression"));
      catalogue.operations[read_head(catalogue, line).first].push_back({&line, split(line.words[1], '|'), body});
    }
  }
  return catalogue;
}

void refuse_unused(const Catalogue& catalogue) {
  std::string report;
  const auto check = [&](const Line* line, const std::string& what) {
    if (catalogue.used.contains(line)) return;
    report += (report.empty() ? "" : "\n") + std::string(Error(*line, "nothing uses " + what).what());
  };
  for (const auto& [name, native] : catalogue.natives) check(native.line, "the native '" + name + "'");
  for (const auto& [name, function] : catalogue.functions) check(function.line, "the function '" + name + "'");
  for (const auto& [name, definitions] : catalogue.operations) {
    for (const Definition& definition : definitions) check(definition.line, "this definition of '" + name + "'");
  }
  if (!report.empty()) throw std::runtime_error(report);
}

}  // namespace isagen
