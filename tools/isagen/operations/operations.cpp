#include "operations/operations.hpp"

#include <algorithm>
#include <cctype>

#include "operations/formula.hpp"

namespace isagen {
namespace {

constexpr std::size_t max_arguments = 6;         // as in src/emulator/operation.hpp
constexpr const char* plain_native = "compute";  // of a row that names only a formula

bool takes_formula(const std::string& parameter) { return parameter == "formula" || parameter == "update"; }

std::string quoted_text(const std::string& text) { return "R\"~(" + text + ")~\""; }

// A signature's operands in order, as NAME:TYPE or TYPE.
Words operands_of(const std::string& list) {
  Words operands;
  for (const std::string& word : split(list, ',')) {
    if (word != "-") operands.push_back(cut(word, "/").first);
  }
  return operands;
}

// Numbered pieces of C++, of which equal ones are shared.
struct Bodies {
  Table table;

  unsigned add(const std::string& statements) { return table.add(statements); }

  [[nodiscard]] std::string file() const {
    std::string text = "// Generated from isa/.\n";
    for (std::size_t i = 0; i < table.rows.size(); ++i) {
      const char* has_flag = table.rows[i].find("SET_FLAG") == std::string::npos ? ", false,\n" : ", true,\n";
      text += "FORMULA(" + std::to_string(i) + has_flag + table.rows[i] + ")\n";
    }
    return text;
  }
};

struct Generator {
  const Description& description;
  const Catalogue catalogue;
  Table operations, texts, formulas;
  Bodies loops, scalars, updates;
  std::map<std::string, unsigned> known;
  std::string faults;

  [[nodiscard]] Type type_of(const Line& row, const std::string& operand) const {
    const std::string word = operand.substr(operand.find(':') + 1);
    const Statement* item = description.find("item", word);
    if (item == nullptr) return parse_type(row, word, false);
    return parse_type(row, std::ranges::count(item->words, "extends") != 0 ? "i16" : "u16", false);
  }

  // Gives the index of a Formula.
  unsigned add_formula(const Instance& row, const Expression& does, unsigned result_bits, std::string& text) {
    const Line& line = *row.line;
    const auto [results, sources] = cut(row.signature, "=");
    FormulaTypes types;
    bool gives_flag = row.writes_scc;
    for (const std::string& operand : operands_of(sources)) types.sources.push_back(type_of(line, operand));
    for (const std::string& operand : operands_of(results)) {
      const Type type = type_of(line, operand);
      if (!type.mask) types.result = type;
      gives_flag |= type.mask;
    }
    if (row.sets.empty() == (gives_flag && types.result))
      throw Error(line,
                  row.sets.empty() ? "this row has a second result, so it needs sets=" : "sets= needs a second result");
    if (types.result && result_bits != 0) types.result->count = result_bits / types.result->element_bits;

    // A packed instruction runs a formula of single numbers twice.
    const auto is_pair = [](const Type& type) { return type.count == 2 && type.element_bits >= 16; };
    const bool pairwise = types.result && is_pair(*types.result) && std::ranges::all_of(types.sources, is_pair);
    if (pairwise) {
      types.result->count = 1;
      for (Type& type : types.sources) type.count = 1;
    }
    const bool has_floats =
        (types.result && types.result->floating()) || std::ranges::any_of(types.sources, &Type::floating);
    const bool scalar = row.scalar && !has_floats;
    const auto sets = row.sets.empty() ? std::nullopt : std::optional(parse_expression(line, row.sets));
    const std::string flag_name = row.scalar ? "scc" : "mask";
    const CompiledFormula plain = compile_formula(catalogue, line, types, does, sets, flag_name);
    types.clamp = row.clamps;
    const CompiledFormula clamped = row.clamps ? compile_formula(catalogue, line, types, does, sets, flag_name) : plain;
    text = plain.text;
    Bodies& bodies = scalar ? scalars : loops;
    const unsigned body = bodies.add(plain.statements);
    return formulas.add(braces(body, bodies.add(clamped.statements), plain.sources, "Extra::" + plain.extra, scalar,
                               pairwise, plain.widens, plain.narrows, plain.owns_clamp));
  }

  // What an atomic makes of the value in memory, its data and its second data. All have the type of the data.
  unsigned add_update(const Instance& row, const Expression& does, std::string& text) {
    Scope scope{description};
    read_signature(scope, *row.family, *row.line, row.signature);
    const Words names{"data", "data0", "dst"};
    const auto name =
        std::ranges::find_if(names, [&](const std::string& each) { return scope.operands.contains(each); });
    Type type = parse_type(*row.line, name == names.end() ? "u32" : scope.operands[*name].type, false);
    if (type.element_bits >= 32) type.count = 1;
    const CompiledFormula update =
        compile_formula(catalogue, *row.line, {type, {type, type, type}, false, false}, does, {}, "");
    text = update.text;
    return updates.add(update.statements);
  }

  // The initialiser of an Operation.
  std::string native_operation(const Instance& row, const Expression& call) {
    const auto found = catalogue.natives.find(call.word);
    if (found == catalogue.natives.end()) throw Error(*row.line, "there is no native '" + call.word + "'");
    const Native& native = found->second;
    catalogue.used.insert(native.line);
    const auto formula_at =
        std::size_t(std::ranges::find_if(native.parameters, takes_formula) - native.parameters.begin());
    if (call.parts.size() > native.parameters.size() ||
        (formula_at < native.parameters.size() && formula_at >= call.parts.size()))
      throw Error(*row.line, "'" + call.word + "' takes " + std::to_string(native.parameters.size()) + " arguments");
    if (native.parameters.size() > max_arguments) throw Error(*native.line, "this native has too many parameters");
    std::string arguments;
    std::string text;
    unsigned result_bits = 0;
    unsigned formula = 0;
    for (std::size_t i = 0; i < call.parts.size(); ++i) {
      if (i == formula_at) {
        formula = native.parameters[i] == "update" ? add_update(row, call.parts[i], text)
                                                   : add_formula(row, call.parts[i], result_bits, text);
        continue;
      }
      const long long value = number(*row.line, to_text(call.parts[i]));
      if (value < 0 || value > 0xff) throw Error(*row.line, "a native's argument must be from 0 to 255");
      if (native.parameters[i] == "result_bits") result_bits = unsigned(value);
      arguments += std::to_string(value) + ',';
    }
    if (call.word != plain_native) text = native.prose + (text.empty() ? "" : '\n' + text);
    return braces("ExecutionUnit" + braces(native.unit + 1), native.code, '{' + arguments + '}', formula,
                  texts.add(quoted_text(text)));
  }

  unsigned operation_of(const Instance& row) {
    if (row.does.empty()) return 0;
    const auto [entry, fresh] =
        known.try_emplace(braces(row.does, row.sets, row.signature, row.scalar, row.clamps, row.writes_scc));
    if (!fresh) return entry->second;
    try {
      Expression does = parse_expression(*row.line, row.does);
      if (!catalogue.natives.contains(does.word)) does = {Expression::Kind::call, plain_native, {does}};
      entry->second = operations.add(native_operation(row, does));
    } catch (const Error& error) {
      faults += (faults.empty() ? "" : "\n") + std::string(error.what());
    }
    return entry->second;
  }

  [[nodiscard]] std::string header() const {
    std::ostringstream out;
    Words units{"none"};
    for (const Unit& unit : catalogue.units) units.push_back(unit.name);
    write_enum(out, "ExecutionUnit", "unit_count", units);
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
      if (row.does.empty() ||
          (native != catalogue.natives.end() && catalogue.units[native->second.unit].name == "omitted"))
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
  Generator generator{description, read_catalogue(description.statements)};
  generator.operations.add("{}");
  generator.texts.add("\"\"");
  generator.formulas.add("{}");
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
  if (!generator.faults.empty()) throw std::runtime_error(generator.faults);
  refuse_unused(generator.catalogue);

  std::ostringstream out;
  out << "// Generated from isa/.\n";
  generator.operations.write(out, "Operation operation_table[]");
  of_forms.write(out, "std::uint16_t operations_of_forms[]");
  exceptions.write(out, "Exception exceptions[]");
  generator.texts.write(out, "char* const operation_texts[]");
  std::ostringstream formulas;
  generator.formulas.write(formulas, "Formula formula_table[]");
  return {{"formulas.inc", "// Generated from isa/.\n" + formulas.str()},
          {"loops.inc", generator.loops.file()},
          {"scalars.inc", generator.scalars.file()},
          {"updates.inc", generator.updates.file()},
          {"natives.hpp", generator.header()},
          {"operations.inc", out.str()},
          {"omissions.txt", list_omissions(description, generator.catalogue, expansions, variant_index)}};
}

}  // namespace isagen
