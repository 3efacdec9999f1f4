#include "dialects.hpp"

#include <algorithm>
#include <limits>
#include <sstream>

namespace isagen {
namespace {

constexpr unsigned most_dialects = std::numeric_limits<DialectSet>::digits;

// Where a cell holds. Nothing for `.`.
std::optional<ProcessorSet> read_cell(const Processors& processors, const Line& line, const std::string& cell) {
  if (cell == ".") return std::nullopt;
  if (cell == "yes" || cell == "no") return ProcessorSet(processors.list.size(), cell == "yes");
  return processors_where(processors, line, cell);
}

// A cell for each version and for the first layer, and then LAYER=CELL for any other.
std::vector<std::optional<ProcessorSet>> read_cells(const Dialects& dialects, const Processors& processors,
                                                    const Line& line) {
  const std::size_t columns = dialects.versions.size() + 1;
  if (dialects.layers.empty() || line.words.size() <= columns)
    throw Error(line, "a quirk needs a cell for each version, and one for the first layer");
  std::vector<std::optional<ProcessorSet>> cells(dialects.versions.size() + dialects.layers.size());
  for (std::size_t i = 0; i < columns; ++i) {
    cells[i] = read_cell(processors, line, line.words[i + 1]);
    if (!cells[i] && i < dialects.versions.size()) throw Error(line, "only a layer can have '.'");
  }
  for (std::size_t i = columns + 1; i < line.words.size(); ++i) {
    const auto [layer, cell] = cut(line.words[i], "=");
    const auto found = std::ranges::find(dialects.layers, layer);
    if (found == dialects.layers.end() || cell.empty()) throw Error(line, "'" + line.words[i] + "' is not LAYER=CELL");
    cells[dialects.versions.size() + (found - dialects.layers.begin())] = read_cell(processors, line, cell);
  }
  return cells;
}

Quirk read_quirk(const Dialects& dialects, const Processors& processors, const Line& line, bool in_code) {
  const std::string& name = line.words[0];
  if (find_quirk(dialects, name) != nullptr || find_set(processors, name))
    throw Error(line, "'" + name + "' is defined twice");
  const auto cells = read_cells(dialects, processors, line);
  Quirk quirk{name, &line, in_code, std::vector<DialectSet>(processors.list.size())};
  for (unsigned dialect = 0; dialect < most_dialects; ++dialect) {
    // The numbers that no dialect has repeat the others, so they never make a group of their own.
    std::size_t column = (dialect >> dialects.layers.size()) % dialects.versions.size();
    for (std::size_t layer = 0; layer < dialects.layers.size(); ++layer) {
      const std::size_t own = dialects.versions.size() + layer;
      if ((dialect >> layer & 1) != 0 && cells[own]) column = own;
    }
    for (std::size_t i = 0; i < quirk.holds.size(); ++i) quirk.holds[i] |= DialectSet((*cells[column])[i]) << dialect;
  }
  return quirk;
}

}  // namespace

Dialects read_dialects(const std::vector<Statement>& statements, const Processors& processors) {
  Dialects dialects;
  for (const Statement* statement : statements_named(statements, "layers", 1)) {
    for (const Line& line : statement->body) dialects.layers.push_back(line.words[0]);
  }
  for (const Statement* statement : statements_named(statements, "versions", 2)) {
    for (std::size_t i = 1; i < statement->words.size(); ++i)
      dialects.versions.push_back(std::to_string(number(*statement, statement->words[i])));
    if (dialects.layers.size() > 6 || dialects.versions.size() << dialects.layers.size() > most_dialects)
      throw Error(*statement, "there is room for 64 combinations of a version and layers");
  }
  for (const Statement& statement : statements) {
    if (statement.words[0] != "quirks" && statement.words[0] != "form_quirks") continue;
    if (dialects.versions.empty()) throw Error(statement, "quirks need a statement 'versions'");
    for (const Line& line : statement.body)
      dialects.quirks.push_back(read_quirk(dialects, processors, line, statement.words[0] == "quirks"));
  }
  return dialects;
}

const Quirk* find_quirk(const Dialects& dialects, std::string_view name) {
  const auto found = std::ranges::find(dialects.quirks, name, &Quirk::name);
  return found == dialects.quirks.end() ? nullptr : &*found;
}

std::string dialects_header(const Dialects& dialects) {
  Words in_code;
  for (const Quirk& quirk : dialects.quirks) {
    if (quirk.in_code) in_code.push_back(quirk.name);
  }
  std::ostringstream out;
  write_enum(out, "Quirk", "quirk_count", in_code);
  write_enum(out, "Layer", "layer_count", dialects.layers);
  out << "inline constexpr unsigned llvm_versions[] = {";
  for (const std::string& version : dialects.versions) out << version << ',';
  out << "};\n\n";
  return generated_header(out.str());
}

std::string quirk_table(const Dialects& dialects, const Processors& processors) {
  std::ostringstream out;
  out << "// Generated from isa/.\nconstinit const DialectSet quirk_table[processor_count][quirk_count] = {\n";
  for (std::size_t i = 0; i < processors.list.size(); ++i) {
    out << '{';
    for (const Quirk& quirk : dialects.quirks) {
      if (quirk.in_code) out << quirk.holds[i] << "U,";
    }
    out << "},\n";
  }
  out << "};\n";
  return out.str();
}

}  // namespace isagen
