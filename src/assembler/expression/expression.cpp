// Building expression nodes, and walking them without evaluating.
#include "assembler/expression/expression.hpp"

#include <algorithm>

#include "assembler/state.hpp"
#include "base/format.hpp"
#include "syntax/tokens.hpp"

namespace wavesmith::core {
namespace {

using Kind = Node::Kind;

constexpr std::array<std::string_view, 23> operator_signs = {
    "||", "&&", "==", "!=", "<", "<=", ">",  ">=", "+", "-", "|", "!",
    "^",  "&",  "*",  "/",  "%", "<<", ">>", "-",  "~", "!", "+"};

Expression add_node(Assembler& as, Node node) { return {.deferred = as.nodes.add(node)}; }

std::uint16_t depth_above(const Assembler& as, std::uint32_t a, std::uint32_t b) {
  return std::uint16_t(std::min(std::max(as.nodes[a].depth, as.nodes[b].depth) + 1, 0xffff));
}

void mark_node(Assembler& as, std::uint32_t id) {
  for (; id != 0; id = std::uint32_t(as.nodes[id].right)) {
    const Node& node = as.nodes[id];
    if (node.kind == Kind::constant || node.kind == Kind::distance) return;
    if (node.kind == Kind::symbol) {
      as.symbols[node.left].listed = true;
    } else {
      mark_node(as, node.left);
    }
  }
}

bool is_sum(const Node& node) {
  return node.kind == Kind::binary &&
         (Operator(node.code) == Operator::add || Operator(node.code) == Operator::subtract);
}

void append_node(const Assembler& as, std::uint32_t id, std::string& out);

void append_operand(const Assembler& as, std::uint32_t id, bool needs_no_brackets, std::string& out) {
  const bool brackets = as.nodes[id].kind == Kind::binary && !needs_no_brackets;
  if (brackets) out += '(';
  append_node(as, id, out);
  if (brackets) out += ')';
}

void append_node(const Assembler& as, std::uint32_t id, std::string& out) {
  const Node& node = as.nodes[id];
  const auto right = std::uint32_t(node.right);
  switch (node.kind) {
    case Kind::constant:
    case Kind::distance: out += std::to_string(node.right); break;
    case Kind::symbol:
      out += spell_name(as.symbols[node.left].name);
      if (node.code != 0) out += format("@{}", specifier_names[node.code]);
      break;
    case Kind::unary:
      out += operator_signs[node.code];
      append_operand(as, node.left, false, out);
      break;
    case Kind::binary:
      append_operand(as, node.left, is_sum(node) && is_sum(as.nodes[node.left]), out);
      if (Operator(node.code) != Operator::add || as.nodes[right].kind != Kind::constant ||
          as.nodes[right].right >= 0) {
        out += operator_signs[node.code];
      }
      append_operand(as, right, false, out);
      break;
    case Kind::call:
    case Kind::argument:
      out += function_names[node.code];
      for (std::uint32_t next = node.left; next != 0; next = std::uint32_t(as.nodes[next].right)) {
        out += next == node.left ? "(" : ", ";
        append_node(as, as.nodes[next].left, out);
      }
      out += ')';
  }
}

}  // namespace

Expression reference(Assembler& as, SymbolId id, Specifier specifier) {
  as.symbols[id].captured = true;
  return add_node(as, {.kind = Kind::symbol, .code = std::uint8_t(specifier), .left = id});
}

std::uint32_t node_of(Assembler& as, Expression expression) {
  return expression.deferred != 0 ? expression.deferred : add_node(as, {.right = expression.constant}).deferred;
}

Expression combine(Assembler& as, Operator op, Expression left, Expression right) {
  if ((left.deferred | right.deferred) == 0 && has_value(op, left.constant, right.constant)) {
    return constant(apply(op, left.constant, right.constant));
  }
  const bool unary = op >= Operator::negate;
  const std::uint32_t a = node_of(as, left);
  const std::uint32_t b = unary ? 0 : node_of(as, right);
  return add_node(as, {unary ? Kind::unary : Kind::binary, std::uint8_t(op), depth_above(as, a, b), a, b});
}

Expression call(Assembler& as, Builtin function, std::span<const Expression> arguments) {
  if (std::ranges::all_of(arguments, [](Expression argument) { return argument.deferred == 0; })) {
    std::vector<std::int64_t> values(arguments.size());
    std::ranges::transform(arguments, values.begin(), &Expression::constant);
    if (const auto result = apply(as.target, function, values)) return constant(*result);
  }
  std::uint32_t list = 0;
  for (std::size_t i = arguments.size(); i-- > 0;) {
    const std::uint32_t value = node_of(as, arguments[i]);
    list =
        add_node(as, {Kind::argument, 0, std::max(as.nodes[value].depth, as.nodes[list].depth), value, list}).deferred;
  }
  return add_node(as, {Kind::call, std::uint8_t(function), depth_above(as, list, 0), list});
}

void mark_used(Assembler& as, Expression expression) { mark_node(as, expression.deferred); }

bool is_pc_relative(const Assembler& as, std::uint32_t id) {
  const Node& node = as.nodes[id];
  if (node.kind == Kind::symbol) return Specifier(node.code) < Specifier::abs32_lo;
  if (node.kind != Kind::unary && node.kind != Kind::binary) return false;
  return Operator(node.code) != Operator::subtract &&
         (is_pc_relative(as, node.left) || is_pc_relative(as, std::uint32_t(node.right)));
}

std::string expression_text(const Assembler& as, Expression expression) {
  if (expression.deferred == 0) return std::to_string(expression.constant);
  std::string text;
  append_node(as, expression.deferred, text);
  return text;
}

}  // namespace wavesmith::core
