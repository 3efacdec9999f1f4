#include "operations/operations.hpp"

#include <cctype>

#include "operations/catalogue.hpp"

namespace isagen {
namespace {

constexpr std::size_t max_arguments = 6;  // as in src/emulator/operation.hpp

bool takes_formula(const std::string& parameter) { return parameter == "formula" || parameter == "update"; }

std::string quoted_text(const std::string& text) { return "R\"~(" + text + ")~\""; }

struct Generator {
  const Catalogue catalogue;
  Table operations, texts;
  std::map<std::string, unsigned> known;

  // The initialiser of an Operation.
  std::string native_operation(const Instance& row, const Expression& call) {
    const Native& native = catalogue.natives.at(call.word);
    catalogue.used.insert(native.line);
    if (call.parts.size() > native.parameters.size())
      throw Error(*row.line, "'" + call.word + "' takes " + std::to_string(native.parameters.size()) + " arguments");
    if (native.parameters.size() > max_arguments) throw Error(*native.line, "this native has too many parameters");
    std::string arguments;
    for (std::size_t i = 0; i < call.parts.size(); ++i) {
      if (takes_formula(native.parameters[i])) continue;
      const long long value = number(*row.line, to_text(call.parts[i]));
      if (value < 0 || value > 0xff) throw Error(*row.line, "a native's argument must be from 0 to 255");
      arguments += std::to_string(value) + ',';
    }
    return braces("Unit" + braces(native.unit + 1), native.code, '{' + arguments + '}', 0,
                  texts.add(quoted_text(native.prose)));
  }

  unsigned operation_of(const Instance& row) {
    if (row.does.empty()) return 0;
    const auto [entry, fresh] = known.try_emplace(row.does + ' ' + row.sets + ' ' + row.signature);
    if (!fresh) return entry->second;
    const Expression does = parse_expression(*row.line, row.does);
    if (!catalogue.natives.contains(does.word)) throw Error(*row.line, "there is no operation '" + does.word + "'");
    return entry->second = operations.add(native_operation(row, does));
  }

  [[nodiscard]] std::string header() const {
    std::ostringstream out;
    Words units{"none"};
    for (const Unit& unit : catalogue.units) units.push_back(unit.name);
    write_enum(out, "Unit", "unit_count", units);
    for (const Unit& unit : catalogue.units) {
      write_enum(out, char(std::toupper(unit.name[0])) + unit.name.substr(1) + "Native", unit.name + "_native_count",
                 unit.natives);
    }
    return generated_header(out.str());
  }
};

// A line for each mnemonic and reason: the mnemonic, `none` or the native that omits it, and the processors.
std::string list_omissions(const Description& description, const Catalogue& catalogue,
                           const std::vector<Expansion>& expansions, const std::vector<unsigned>& variant_index) {
  std::map<std::string, std::set<std::size_t>> omissions;
  const std::size_t modes = variant_index.size() / description.processors.list.size();
  for (std::size_t i = 0; i < variant_index.size(); ++i) {
    for (const Instance& row : expansions[variant_index[i]].instances) {
      const auto native = catalogue.natives.find(row.does);
      if (row.does.empty() || (native != catalogue.natives.end() && catalogue.units[native->second.unit].name == "omitted"))
        omissions[row.name + ' ' + (row.does.empty() ? "none" : row.does)].insert(i / modes);
    }
  }
  std::string text;
  for (const auto& [start, processors] : omissions) {
    text += start;
    for (const std::size_t processor : processors) text += ' ' + description.processors.list[processor].name;
    text += '\n';
  }
  return text;
}

}  // namespace

std::map<std::string, std::string> generate_operations(const Description& description,
                                                       const std::vector<Expansion>& expansions,
                                                       const std::vector<unsigned>& variant_index) {
  Generator generator{read_catalogue(description.statements)};
  generator.operations.add("{}");
  generator.texts.add("\"\"");
  // Instruction sets share forms. The few that mean something else in a later set are listed apart.
  Table of_forms{{"0"}};
  Table exceptions;
  for (unsigned set = 0; set < expansions.size(); ++set) {
    for (const Instance& row : expansions[set].instances) {
      const std::string operation = std::to_string(generator.operation_of(row));
      for (const unsigned form : row.forms) {
        if (form >= of_forms.rows.size()) of_forms.rows.resize(form + 1);
        if (of_forms.rows[form].empty()) of_forms.rows[form] = operation;
        if (of_forms.rows[form] != operation) exceptions.add(braces(form, set, operation));
      }
    }
  }
  exceptions.add("{}");
  refuse_unused(generator.catalogue);

  std::ostringstream out;
  out << "// Generated from isa/.\n";
  generator.operations.write(out, "Operation operation_table[]");
  of_forms.write(out, "std::uint16_t operations_of_forms[]");
  exceptions.write(out, "Exception exceptions[]");
  generator.texts.write(out, "char* const operation_texts[]");
  return {{"natives.hpp", generator.header()},
          {"operations.inc", out.str()},
          {"omissions.txt", list_omissions(description, generator.catalogue, expansions, variant_index)}};
}

}  // namespace isagen
