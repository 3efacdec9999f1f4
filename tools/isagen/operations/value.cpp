#include "operations/value.hpp"

#include <algorithm>
#include <cmath>

namespace isagen {
namespace {

using Kind = Node::Kind;

Value make(Node node) { return std::make_shared<const Node>(std::move(node)); }

long double power(long double exponent) { return std::ldexp(1.0L, int(exponent)); }

bool is_among(const std::string& word, std::initializer_list<std::string_view> list) {
  return std::ranges::count(list, word) != 0;
}

bool is_comparison(const std::string& op) { return is_among(op, {"==", "!=", "<", "<=", ">", ">="}); }

// The low bits of these results depend only on the low bits of their operands.
bool is_modular(const Node& node) {
  return node.kind == Kind::integer && is_among(node.op, {"+", "-", "*", "&", "|", "^", "<<"});
}

IntegerType holder_of(long double low, long double high) {
  for (const IntegerType type : {IntegerType{32, true}, {32, false}, {64, true}, {64, false}, {128, true}}) {
    if (low >= type.least() && high <= type.greatest()) return type;
  }
  return {256, true};
}

std::string name_of(IntegerType type) {
  if (type.bits > 128) throw TypeError("a value would need over 128 bits");
  return (type.is_signed ? "I" : "U") + std::to_string(type.bits);
}

std::pair<long double, long double> range_of(const std::string& op, const Node& x, const Node& y) {
  const auto corners = [&](auto function) {
    return std::minmax(
        {function(x.low, y.low), function(x.low, y.high), function(x.high, y.low), function(x.high, y.high)});
  };
  if (op == "+") return corners(std::plus());
  if (op == "-") return corners(std::minus());
  if (op == "*") return corners(std::multiplies());
  if (op == "<<" || op == ">>") {
    if (y.low < 0 || y.high > 127) throw TypeError("a shift's count must be known to be from 0 to 127");
    return corners([&](long double a, long double b) { return std::floor(a * power(op == "<<" ? b : -b)); });
  }
  if (op == "/") throw TypeError("only floats can be divided");
  if (op == "&" && (x.low >= 0 || y.low >= 0))
    return {0, x.low < 0 ? y.high : y.low < 0 ? x.high : std::min(x.high, y.high)};
  long double span = 1;
  while (span <= std::max(x.high, y.high) || -span > std::min(x.low, y.low)) span *= 2;
  return {x.low < 0 || y.low < 0 ? -span : 0, span - 1};
}

// If either is real, both must be of one format.
bool unify_reals(Value& x, Value& y) {
  if (x->kind != Kind::real && y->kind != Kind::real) return false;
  const std::string format = x->format.empty() ? y->format : x->format;
  x = as_real(x, format);
  y = as_real(y, format);
  return true;
}

void need_truth(const Value& value) {
  if (value->kind != Kind::truth) throw TypeError("a condition cannot be " + value->type_name());
}

}  // namespace

std::string Node::type_name() const {
  return kind == Kind::truth ? "a truth" : kind == Kind::integer ? "an integer" : format.empty() ? "a real" : format;
}

long double IntegerType::least() const { return is_signed ? -power(bits - 1) : 0; }
long double IntegerType::greatest() const { return power(is_signed ? bits - 1 : bits) - 1; }

Value constant(long double number) { return make({Kind::integer, "leaf", "", {}, number, number}); }
Value truth(bool holds) { return make({Kind::truth, "leaf", "", {}, holds ? 1.0L : 0.0L, holds ? 1.0L : 0.0L}); }
Value real_literal(const std::string& digits) { return make({Kind::real, "leaf", digits}); }

Value integer_call(const std::string& text, std::vector<Value> arguments, IntegerType type) {
  const char* op = arguments.empty() ? "leaf" : "call";
  return make({Kind::integer, op, text, std::move(arguments), type.least(), type.greatest(), type.bits});
}

Value truth_call(const std::string& text, std::vector<Value> arguments) {
  const char* op = arguments.empty() ? "leaf" : "call";
  return make({Kind::truth, op, text, std::move(arguments), 0, 1});
}

Value real_call(const std::string& text, std::vector<Value> arguments, const std::string& format) {
  return make({Kind::real, "call", text, std::move(arguments), 0, 0, 0, format});
}

Value code_call(const std::string& text, std::vector<Value> arguments, const std::string& format) {
  return make({Kind::code, "call", text, std::move(arguments), 0, power(32) - 1, 32, format});
}

Value as_integer(const Value& value) {
  if (value->kind == Kind::truth) return choice(value, constant(1), constant(0));
  if (value->kind != Kind::integer) throw TypeError(value->type_name() + " stands where an integer must");
  return value;
}

Value as_real(const Value& value, const std::string& format) {
  if (value->kind == Kind::real && value->format == format) return value;
  if (value->op == "?" && value->kind == Kind::real && value->format.empty())
    return choice(value->parts[0], as_real(value->parts[1], format), as_real(value->parts[2], format));
  const bool whole = value->kind == Kind::integer && value->is_constant();
  if (!whole && (value->kind != Kind::real || !value->format.empty()))
    throw TypeError(value->type_name() + " stands where " + (format.empty() ? "a float" : format) + " must");
  return make(
      {Kind::real, "leaf", whole ? std::to_string(std::llround(value->low)) : value->text, {}, 0, 0, 0, format});
}

Value unary(const std::string& op, const Value& operand) {
  if (op == "!") {
    need_truth(operand);
    return operand->is_constant() ? truth(operand->low == 0) : truth_call("!", {operand});
  }
  if (op == "-" && operand->kind == Kind::real)
    return operand->format.empty() ? real_literal('-' + operand->text) : real_call("-", {operand}, operand->format);
  return binary("-", constant(op == "~" ? -1 : 0), operand);
}

Value binary(const std::string& op, Value left, Value right) {
  if (op == "&&" || op == "||") {
    need_truth(left);
    need_truth(right);
    return make({Kind::truth, op.substr(1), "", {left, right}, 0, 1});
  }
  const bool real = unify_reals(left, right);
  if (!real) {
    left = as_integer(left);
    right = as_integer(right);
  }
  if (op == "<" && !real && left->low >= right->high) return truth(false);
  if (is_comparison(op)) return make({Kind::truth, op, "", {left, right}, 0, 1});
  if (real) {
    const std::map<std::string, std::string> names{{"+", "add"}, {"-", "subtract"}, {"*", "multiply"}, {"/", "divide"}};
    if (!names.contains(op)) throw TypeError("'" + op + "' takes no " + left->type_name());
    return real_call("fn::" + names.at(op), {left, right}, left->format);
  }
  if (is_among(op, {"+", "-", "<<", ">>", "|"}) && right->is_constant() && right->low == 0) return left;
  const auto [low, high] = range_of(op, *left, *right);
  const unsigned width = op == "<<" || op == ">>" ? left->width : std::max(left->width, right->width);
  return make({Kind::integer, op, "", {left, right}, low, high, width});
}

Value choice(const Value& condition, Value chosen, Value other) {
  need_truth(condition);
  unify_reals(chosen, other);
  if (chosen->kind != other->kind || chosen->format != other->format)
    throw TypeError("a choice cannot be between " + chosen->type_name() + " and " + other->type_name());
  if (condition->is_constant()) return condition->low != 0 ? chosen : other;
  Node node{chosen->kind,
            "?",
            "",
            {condition, chosen, other},
            std::min(chosen->low, other->low),
            std::max(chosen->high, other->high),
            std::max(chosen->width, other->width),
            chosen->format};
  // A minimum or a maximum has a narrower range.
  if (condition->parts == std::vector{chosen, other}) {
    if (condition->op == "<") node.high = std::min(chosen->high, other->high);
    if (condition->op == ">") node.low = std::max(chosen->low, other->low);
  }
  return make(node);
}

Value wrap(const Value& value, IntegerType type) {
  const Value integer = as_integer(value);
  if (integer->low < type.least() || integer->high > type.greatest())
    return make({Kind::integer, "wrap", "", {integer}, type.least(), type.greatest(), type.bits});
  Node same = *integer;
  same.width = type.bits;
  return same.op == "wrap" && integer->width != type.bits ? integer : make(same);
}

Value saturate(const Value& value, IntegerType type) {
  Value result = as_integer(value);
  const Value least = constant(type.least());
  const Value greatest = constant(type.greatest());
  if (result->low < least->low) result = choice(binary(">", result, least), result, least);
  if (result->high > greatest->low) result = choice(binary("<", result, greatest), result, greatest);
  return result;
}

std::string Emitter::define(const std::string& type, const std::string& text) {
  const std::string initialiser = type + '(' + text + ')';
  const auto [entry, fresh] = variables.emplace(initialiser, "t" + std::to_string(variables.size()));
  if (fresh) statements += "  const auto " + entry->second + " = " + initialiser + ";\n";
  return entry->second;
}

std::string Emitter::as(IntegerType type, const Value& value) { return name_of(type) + '(' + exact(value) + ')'; }

std::string Emitter::compute(const Value& value) {
  const auto& [kind, op, text, parts, low, high, width, format] = *value;
  if (value->is_constant() && std::abs(low) < power(64)) {
    return low < 0 ? std::to_string(std::llround(low + 1)) + "LL - 1"
                   : std::to_string(static_cast<unsigned long long>(low)) + "ULL";
  }
  if (op == "leaf") return text;
  if (op == "call") {
    std::string arguments;
    for (const Value& part : parts) arguments += (arguments.empty() ? "" : ", ") + exact(part);
    return text + '(' + arguments + ')';
  }
  const IntegerType own = holder_of(low, high);
  if (is_modular(*value)) return low_bits(value, own.bits);
  if (op == "wrap") {
    const unsigned bits = width <= 32 ? 32 : 64;
    const std::string spare = std::to_string(bits - width);
    const std::string whole = low_bits(parts[0], bits);
    return width == bits ? whole : name_of({bits, low < 0}) + '(' + whole + " << " + spare + ") >> " + spare;
  }
  // The order of these statements decides the text, so it must not be left to the compiler.
  Words names;
  for (const Value& part : parts) names.push_back(exact(part));
  if (op == "?") {
    if (kind == Kind::integer) return names[0] + " ? " + as(own, parts[1]) + " : " + as(own, parts[2]);
    return names[0] + " ? " + names[1] + " : " + names[2];
  }
  if (op == ">>") {
    IntegerType type = holder_of(parts[0]->low, parts[0]->high);
    while (parts[1]->high >= type.bits) type.bits *= 2;
    return as(type, parts[0]) + " >> " + names[1];
  }
  if (parts[0]->kind != Kind::integer) return names[0] + ' ' + op + ' ' + names[1];
  const IntegerType common =
      holder_of(std::min(parts[0]->low, parts[1]->low), std::max(parts[0]->high, parts[1]->high));
  return as(common, parts[0]) + ' ' + op + ' ' + as(common, parts[1]);
}

std::string Emitter::exact(const Value& value) {
  if (const auto found = known.find({value, 0}); found != known.end()) return found->second;
  const std::string type = value->kind == Kind::truth  ? "bool"
                           : value->kind != Kind::real ? name_of(holder_of(value->low, value->high))
                           : value->format == "f64"    ? "double"
                                                       : "float";
  return known[{value, 0}] = define(type, compute(value));
}

std::string Emitter::low_bits(const Value& value, unsigned bits) {
  if (const auto found = known.find({value, bits}); found != known.end()) return found->second;
  const Node& node = *value;
  const std::string type = name_of({bits, false});
  const auto text = [&]() -> std::string {
    const bool small = node.is_constant() && std::abs(node.low) < power(64);
    if (small || holder_of(node.low, node.high).bits < bits) return exact(value);
    if (node.op == "wrap" && node.width >= bits) return low_bits(node.parts[0], bits);
    if (node.op == "?") {
      const Words names{exact(node.parts[0]), low_bits(node.parts[1], bits), low_bits(node.parts[2], bits)};
      return names[0] + " ? " + names[1] + " : " + names[2];
    }
    if (!is_modular(node)) return exact(value);
    unsigned needed = bits;
    while (node.op == "<<" && node.parts[1]->high >= needed) needed *= 2;
    const Words names{low_bits(node.parts[0], needed),
                      node.op == "<<" ? exact(node.parts[1]) : low_bits(node.parts[1], bits)};
    return names[0] + ' ' + node.op + ' ' + names[1];
  };
  return known[{value, bits}] = define(type, text());
}

}  // namespace isagen
