#include "operations/formula.hpp"

#include <cctype>
#include <functional>

#include "operations/value.hpp"

namespace isagen {
namespace {

using wavesmith::core::Element;
using wavesmith::core::element_words;
using Kind = Node::Kind;
using Values = std::vector<Value>;  // the elements of a packed value, or just one
using Arguments = std::vector<Values>;

constexpr unsigned deepest_call = 32;
constexpr IntegerType dword{32, false};

bool is_float(const Type& type) { return type.element >= Element::f; }
std::string format_of(const Type& type) {
  return std::string(element_words[unsigned(type.element)]) + std::to_string(type.element_bits);
}
IntegerType integer_of(const Type& type) { return {type.element_bits, type.element == Element::i}; }

// `u8`, `i32`
std::optional<IntegerType> integer_named(const std::string& word) {
  const bool is_type = word.size() > 1 && (word[0] == 'u' || word[0] == 'i') &&
                       word.find_first_not_of("0123456789", 1) == std::string::npos;
  return is_type ? std::optional(IntegerType{unsigned(std::stoi(word.substr(1))), word[0] == 'i'}) : std::nullopt;
}

std::string tag_of(const std::string& format) {
  return format == "bf16" ? "<fn::Bf16>" : "<fn::F" + format.substr(1) + '>';
}

Value mode() { return integer_call("MODE", {}, dword); }
Value table() { return integer_call("fn::table_of", {mode()}, {8, false}); }

// Applies a function to each element. A single value stands for as many as the others have.
Values map_elements(const Arguments& arguments, const std::function<Value(const Values&)>& function) {
  std::size_t count = 1;
  for (const Values& argument : arguments) {
    if (count != 1 && argument.size() != 1 && argument.size() != count)
      throw TypeError(std::to_string(count) + " elements meet " + std::to_string(argument.size()));
    count = std::max(count, argument.size());
  }
  Values results;
  for (std::size_t i = 0; i < count; ++i) {
    Values elements;
    for (const Values& argument : arguments) elements.push_back(argument[argument.size() == 1 ? 0 : i]);
    results.push_back(function(elements));
  }
  return results;
}

bool matches(const std::string& pattern, const Node& value) {
  if (value.kind != Kind::integer)
    return pattern == "any" || pattern == value.format || (pattern == "float" && value.kind == Kind::real);
  return pattern == "any" || pattern == "int" || pattern == (value.low < 0 ? "signed" : "unsigned");
}

// A 16-bit float stays in f32 until it is a result.
Value convert(const Value& value, const std::string& format) {
  if (value->kind != Kind::real && value->kind != Kind::integer)
    throw TypeError(value->type_name() + " cannot become " + format);
  if (value->format == "f64" && format != "f32" && format != "f64") throw TypeError("f64 would be rounded twice");
  return real_call("", {value}, format);
}

Value call_function(const std::string& name, const Function& function, const Values& arguments) {
  std::string text = "fn::" + name;
  std::string format;
  unsigned width = 32;
  Values parts;
  const auto wanted = function.parameters.size() - std::ranges::count(function.parameters, "mode");
  if (arguments.size() != wanted) throw TypeError("'" + name + "' takes " + std::to_string(wanted) + " arguments");
  for (std::size_t next = 0; const std::string& type : function.parameters) {
    const Value argument = type == "mode" ? mode() : arguments[next++];
    if (type == "float" || type == "format") {
      if (format.empty()) format = argument->format;
      if (format.empty() || argument->kind == Kind::code)
        throw TypeError("'" + name + "' takes no " + argument->type_name());
      if (type == "format") text = "fn::" + name + tag_of(format);
      parts.push_back(as_real(argument, format));
    } else if (type == "bits") {
      width = as_integer(argument)->width > 32 ? 64 : 32;
      parts.push_back(integer_call("", {wrap(argument, {width, false})}, {width, false}));
    } else if (const auto integer = integer_named(type)) {
      parts.push_back(wrap(argument, *integer));
    } else if (type == "mode" || type == argument->format || (type == "truth" && argument->kind == Kind::truth)) {
      parts.push_back(argument);
    } else {
      throw TypeError(std::string("'").append(name).append("' takes ").append(type).append(", not ") +
                      argument->type_name());
    }
  }
  const std::string& result = function.result;
  if (const auto integer = integer_named(result)) return integer_call(text, parts, *integer);
  if (result == "bits") return integer_call(text, parts, {width, false});
  if (result == "truth") return truth_call(text, parts);
  if (result == "float") return real_call(text, parts, format);
  return result == "f32" || result == "f64" ? real_call(text, parts, result) : code_call(text, parts, result);
}

Expression substitute(Expression body, const std::vector<Expression>& arguments) {
  const bool is_parameter = body.kind == Expression::Kind::name && body.word.size() == 1;
  if (is_parameter && std::size_t(body.word[0] - 'a') < std::min<std::size_t>(arguments.size(), 3))
    return arguments[body.word[0] - 'a'];
  for (Expression& part : body.parts) part = substitute(part, arguments);
  return body;
}

struct Compiler {
  const Catalogue& catalogue;
  const FormulaTypes& types;
  CompiledFormula formula;
  Arguments sources;
  Values result;
  std::vector<const Definition*> calls;  // in progress
  const Definition* outermost = nullptr;
  Words glossary;

  void explain(const std::string& line) {
    if (std::ranges::count(glossary, line) == 0) glossary.push_back(line);
  }

  [[nodiscard]] const Type& result_type() const {
    if (!types.result) throw TypeError("this row's result is only a truth");
    return *types.result;
  }

  Value read_element(const Type& type, unsigned position, unsigned index) {
    if (position > 2) throw TypeError("there is room for three sources");
    const unsigned offset = index * type.element_bits;
    const bool wide = type.element_bits == 64;
    const Value word = integer_call(std::string(wide ? "SOURCE_PAIR(" : "SOURCE(") + char('a' + position) + ", " +
                                        std::to_string(offset / 32) + ')',
                                    {}, {wide ? 64U : 32U, false});
    Value bits = wrap(binary(">>", word, constant(offset % 32)), integer_of(type));
    if (type.element == Element::iu) {
      const Value is_signed = binary("&", binary(">>", table(), constant(position)), constant(1));
      const Value sign = binary("<<", is_signed, constant(type.element_bits - 1));
      return binary("-", binary("^", bits, sign), sign);
    }
    if (!is_float(type)) return bits;
    if (type.mixed) return real_call("fn::from_bits", {word}, "f32");
    if (type.element_bits < 16) return code_call("", {bits}, format_of(type));
    if (type.element_bits == 16 && (type.count > 1 || !types.widens))
      return real_call("fn::widen" + tag_of(format_of(type)), {bits}, format_of(type));
    return real_call("fn::from_bits", {word}, format_of(type));
  }

  Values read_source(const Type& type, unsigned position) {
    if (type.mask) return {truth_call("FLAG", {})};
    Values elements;
    for (unsigned i = 0; i < type.count; ++i) elements.push_back(read_element(type, position, i));
    return elements;
  }

  Values variable(const std::string& name, const Arguments& arguments) {
    if (name == "a" || name == "b" || name == "c") {
      if (std::size_t(name[0] - 'a') >= arguments.size()) throw TypeError("there is no source '" + name + "'");
      return arguments[name[0] - 'a'];
    }
    if (name == "d" || name == "exec") {
      formula.extra = name == "d" ? "result" : "exec";
      return read_source(result_type(), formula.sources);
    }
    if (name == "r" && !result.empty()) return result;
    if (name == "scc" || name == "vcc") return {truth_call("FLAG", {})};
    if (name == "lane") return {integer_call("LANE", {}, {6, false})};
    if (name == "table") return {table()};
    if (name == "true" || name == "false") return {truth(name == "true")};
    if (name != "clamp") return call(name, arguments);
    formula.owns_clamp = true;
    return {truth(types.clamp)};
  }

  // The conversions, which take one argument. Null for any other name.
  Value convert_by(const std::string& name, const Value& value) {
    if (const auto type = integer_named(name)) return wrap(value, *type);
    if (name == "f32" || name == "f64") return convert(value, name);
    if (name == "width") return constant(as_integer(value)->width);
    if (name == "code") {
      if (value->text != "fn::from_bits" || !value->format.ends_with("16"))
        throw TypeError("'code' takes a 16-bit source");
      formula.widens = false;
      return wrap(value->parts[0], {16, false});
    }
    if (name != "float" && name != "wrap" && name != "saturate") return nullptr;
    if (result_type().floating() != (name == "float"))
      throw TypeError("'" + name + "' cannot give " + format_of(result_type()));
    if (name == "float") return convert(value, format_of(result_type()));
    const IntegerType type = integer_of(result_type());
    if (name == "wrap") return wrap(value, type);
    if (value->kind != Kind::real) return saturate(value, type);
    const bool is_signed = type.is_signed || type.bits < 32;
    return saturate(integer_call(is_signed ? "fn::to_signed" : "fn::to_unsigned", {value}, {32, is_signed}), type);
  }

  Values call_operation(const std::string& name, const Arguments& arguments) {
    const Node& first = *arguments[0][0];
    const auto& definitions = catalogue.operations.at(name);
    const auto definition = std::ranges::find_if(definitions, [&](const Definition& each) {
      return std::ranges::any_of(each.types, [&](const std::string& pattern) { return matches(pattern, first); });
    });
    if (definition == definitions.end()) throw TypeError("'" + name + "' is not defined for " + first.type_name());
    if (calls.size() == deepest_call) throw TypeError("'" + name + "' leads back to itself");
    catalogue.used.insert(definition->line);
    if (outermost == nullptr) {
      outermost = &*definition;
    } else {
      explain(name + '(' + std::string("a, b, c").substr(0, 3 * arguments.size() - 2) +
              ") = " + to_text(definition->body));
    }
    calls.push_back(&*definition);
    Values values = evaluate(definition->body, arguments);
    calls.pop_back();
    return values;
  }

  Values call(const std::string& name, const Arguments& arguments) {
    if (arguments.empty()) throw TypeError("'" + name + "' needs a source");
    if (catalogue.operations.contains(name)) return call_operation(name, arguments);
    if (const auto found = catalogue.functions.find(name); found != catalogue.functions.end()) {
      catalogue.used.insert(found->second.line);
      explain(name + ": " + found->second.prose);
      return map_elements(arguments, [&](const Values& each) { return call_function(name, found->second, each); });
    }
    if (name == "sum") {
      Value total;
      for (const Values& argument : arguments) {
        for (const Value& element : argument) total = total ? binary("+", total, element) : element;
      }
      return {total};
    }
    return map_elements(arguments, [&](const Values& each) {
      Value value = convert_by(name, each[0]);
      if (!value) throw TypeError("there is no operation '" + name + "'");
      if (each.size() != 1) throw TypeError("'" + name + "' takes one argument");
      return value;
    });
  }

  Values evaluate(const Expression& expression, const Arguments& arguments) {
    const std::string& word = expression.word;
    Arguments parts;
    for (const Expression& part : expression.parts) parts.push_back(evaluate(part, arguments));
    switch (expression.kind) {
      case Expression::Kind::number: {
        char* end = nullptr;
        const long double number = std::strtold(word.c_str(), &end);
        if (*end != '\0') throw TypeError("'" + word + "' is not a number");
        return {word.find('.') == std::string::npos ? constant(number) : real_literal(word)};
      }
      case Expression::Kind::name: return variable(word, arguments);
      case Expression::Kind::call: return call(word, parts);
      case Expression::Kind::unary: return map_elements(parts, [&](const Values& x) { return unary(word, x[0]); });
      case Expression::Kind::binary:
        return map_elements(parts, [&](const Values& x) { return binary(word, x[0], x[1]); });
      case Expression::Kind::choice:
        return map_elements(parts, [](const Values& x) { return choice(x[0], x[1], x[2]); });
      case Expression::Kind::element: {
        const Node& index = *parts[1][0];
        if (!index.is_constant() || index.low < 0 || index.low >= parts[0].size())
          throw TypeError("an index must be a constant below " + std::to_string(parts[0].size()));
        return {parts[0][std::size_t(index.low)]};
      }
      case Expression::Kind::list: break;
    }
    Values elements;
    for (const Values& part : parts) elements.insert(elements.end(), part.begin(), part.end());
    return elements;
  }

  // Evaluates a row's word. Its text has the definition in place of the name, and the glossary has the others.
  Values evaluate_word(const Expression& word, const std::string& name) {
    const Definition unnamed;
    const bool is_operation = catalogue.operations.contains(word.word);
    Arguments arguments = sources;
    outermost = &unnamed;
    if (is_operation && !word.parts.empty()) {
      arguments.clear();
      for (const Expression& part : word.parts) arguments.push_back(evaluate(part, sources));
    }
    if (is_operation) outermost = nullptr;
    Values values = is_operation ? call(word.word, arguments) : evaluate(word, sources);
    Expression shown = is_operation ? substitute(outermost->body, word.parts) : word;
    if (shown.kind == Expression::Kind::name &&
        (catalogue.functions.contains(shown.word) || integer_named(shown.word) || shown.word == "float" ||
         shown.word == "saturate")) {
      shown.kind = Expression::Kind::call;
      for (std::size_t i = 0; i < sources.size(); ++i) shown.parts.push_back({Expression::Kind::name, {char('a' + i)}});
    }
    formula.text += (formula.text.empty() ? "" : "\n") + name + " = " + to_text(shown);
    outermost = nullptr;
    return values;
  }

  // The bits that one element has in the result.
  Value bits_of(const Value& value, const Type& type) {
    const IntegerType bits{type.element_bits, false};
    if (!is_float(type)) {
      if (value->kind != Kind::integer) throw TypeError("the result is an integer, not " + value->type_name());
      return wrap(types.clamp && type.element != Element::b ? saturate(value, integer_of(type)) : value, bits);
    }
    const std::string format = format_of(type);
    if (value->kind == Kind::code && value->format == format) return integer_call("", {value}, bits);
    const Value real = as_real(value, format);
    if (type.element_bits == 16 && (type.count > 1 || !types.widens))
      return integer_call("fn::narrow" + tag_of(format), {real, mode()}, bits);
    formula.narrows = type.element_bits == 16;
    return integer_call("fn::to_bits", {real}, {std::max(type.element_bits, 32U), false});
  }

  // Results are written last, so that they may take a source's place.
  std::string write_result(Emitter& emitter, const Type& type) {
    if (result.size() != type.count)
      throw TypeError("the result has " + std::to_string(type.count) + " elements, not " +
                      std::to_string(result.size()));
    std::string stores;
    Values words((type.bits() + 31) / 32);
    const auto add = [&](unsigned index, const Value& part) {
      words[index] = words[index] ? binary("|", words[index], part) : part;
    };
    for (unsigned i = 0; i < type.count; ++i) {
      const Value bits = bits_of(result[i], type);
      const unsigned offset = i * type.element_bits;
      if (type.element_bits == 64) {
        stores += "  RESULT_PAIR(" + std::to_string(2 * i) + ", " + emitter.low_bits(bits, 64) + ");\n";
        continue;
      }
      add(offset / 32, binary("<<", bits, constant(offset % 32)));
      if (offset % 32 + type.element_bits > 32) add(offset / 32 + 1, binary(">>", bits, constant(32 - offset % 32)));
    }
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (words[i]) stores += "  RESULT(" + std::to_string(i) + ", " + emitter.low_bits(words[i], 32) + ");\n";
    }
    return stores;
  }

  void compile(const Expression& does, const std::optional<Expression>& sets, const std::string& flag_name) {
    formula.widens = true;
    for (const Type& type : types.sources) {
      sources.push_back(read_source(type, formula.sources));
      formula.sources += type.mask ? 0 : 1;
    }
    Emitter emitter;
    std::string stores;
    if (types.result) {
      result = evaluate_word(does, "r");
      stores = write_result(emitter, *types.result);
    }
    if (sets || !types.result) {
      const Values flag = evaluate_word(types.result ? *sets : does, flag_name);
      if (flag.size() != 1 || flag[0]->kind != Kind::truth)
        throw TypeError(flag_name + " is a truth, not " + flag[0]->type_name());
      stores += "  SET_FLAG(" + emitter.exact(flag[0]) + ");\n";
    }
    formula.statements = emitter.statements + stores;
    for (const std::string& line : glossary) formula.text += '\n' + line;
  }
};

}  // namespace

CompiledFormula compile_formula(const Catalogue& catalogue, const Line& row, const FormulaTypes& types,
                                const Expression& does, const std::optional<Expression>& sets,
                                const std::string& flag_name) {
  Compiler compiler{catalogue, types};
  try {
    compiler.compile(does, sets, flag_name);
  } catch (const TypeError& error) {
    if (compiler.calls.empty()) throw Error(row, error.what());
    throw Error(*compiler.calls.back()->line, error.what() + (", for the row at " + row.place));
  }
  return compiler.formula;
}

}  // namespace isagen
