// What an expression comes to, given what is known so far, and why it comes to nothing.
#include <algorithm>
#include <unordered_map>

#include "assembler/state.hpp"
#include "base/format.hpp"
#include "base/spelling.hpp"

namespace wavesmith::core {
namespace {

using Result = std::optional<Relocatable>;

// After this many variables, an evaluation starts to remember their values, and an assignment stores its result.
constexpr unsigned long_chain = 32;
constexpr unsigned steps_per_statement = 4;

class Evaluator {
 public:
  enum class Trouble : std::uint8_t { none, cycle, depth, operation, function };

  /// Without `distances`, labels are as unknown as undefined symbols.
  Evaluator(Assembler& as, bool distances) : as_(as), distances_(distances) {}

  Result node(std::uint32_t id) {
    if (depth_ > as_.options.limits.expression_depth * 2ULL) return give_up(Trouble::depth);
    if (++steps_ % steps_per_statement == 0) charge();
    ++depth_;
    const Result result = compute(as_.nodes[id]);
    --depth_;
    return result;
  }

  Trouble trouble = Trouble::none;
  SymbolId undefined = 0;       // the first such symbol that it met
  std::vector<SymbolId> cycle;  // from its end, backwards
  unsigned variables = 0;
  Operator operation = Operator::add;  // the one that has no value
  std::int64_t right_operand = 0;

 private:
  // A large expression that has no value yet is worked through again wherever its symbol is used.
  void charge() {
    const std::uint64_t limit = as_.options.limits.expanded_statements;
    if (++as_.expanded_statements <= limit) return;
    fail_limit(as_, as_.statement != nullptr ? position_of(as_, word_at(as_.statement)) : Position(),
               "the symbols expand to too many operations", "expanded_statements", limit);
  }

  Result give_up(Trouble why) {
    trouble = why;
    return std::nullopt;
  }

  Result compute(const Node& from) {
    switch (from.kind) {
      case Node::Kind::constant: return Relocatable{from.right};
      case Node::Kind::distance: return distances_ ? Result(Relocatable{from.right}) : std::nullopt;
      case Node::Kind::symbol: return symbol(from.left, Specifier(from.code));
      case Node::Kind::unary: return unary(Operator(from.code), from.left);
      case Node::Kind::binary: return binary(Operator(from.code), from.left, std::uint32_t(from.right));
      default: return function(Builtin(from.code), from.left);
    }
  }

  Result symbol(SymbolId id, Specifier specifier) {
    const SourceSymbol& named = as_.symbols[id];
    const Relocatable itself{.plus = id, .specifier = specifier};
    if (named.kind == SourceSymbol::Kind::constant && specifier == Specifier::none) return Relocatable{named.value};
    if (is_undefined(named) && undefined == 0) undefined = id;
    if (named.kind != SourceSymbol::Kind::variable) return itself;
    Result value = variable(id);
    if (!value) return value;
    if (!named.weak_alias) value->alias = id;
    if (specifier == Specifier::none) return value;
    if (value->is_constant()) return itself;
    if (value->minus != 0 || value->specifier != Specifier::none) return std::nullopt;
    value->specifier = specifier;
    return value;
  }

  Result variable(SymbolId id) {
    SourceSymbol& named = as_.symbols[id];
    if (named.visiting) {
      cycle = {id};
      return give_up(Trouble::cycle);
    }
    const bool remembers = ++variables > long_chain;
    if (remembers) {
      charge();
      if (!seen_) seen_.emplace();
      if (const auto found = seen_->find(id); found != seen_->end()) return found->second;
    }
    named.visiting = true;
    const Result value = node(named.link);
    named.visiting = false;
    if (trouble == Trouble::cycle && (cycle.size() == 1 || cycle.back() != cycle.front())) cycle.push_back(id);
    if (!value) return value;
    if (value->is_constant() && (!distances_ || as_.is_laid_out)) {
      named.kind = SourceSymbol::Kind::constant;
      named.value = value->constant;
    } else if (remembers) {
      seen_->emplace(id, *value);
    }
    return value;
  }

  Result unary(Operator op, std::uint32_t operand) {
    const Result value = node(operand);
    if (!value || op == Operator::identity) return value;
    if (value->is_constant()) return Relocatable{apply(op, value->constant, 0)};
    return op == Operator::negate && value->minus != 0 ? sum({}, *value, true) : std::nullopt;
  }

  Result binary(Operator op, std::uint32_t left, std::uint32_t right) {
    const Result a = node(left);
    const Result b = a ? node(right) : std::nullopt;
    if (!a || !b) return std::nullopt;
    if (op == Operator::add || op == Operator::subtract) return sum(*a, *b, op == Operator::subtract);
    if (!a->is_constant() || !b->is_constant()) return std::nullopt;
    if (has_value(op, a->constant, b->constant)) return Relocatable{apply(op, a->constant, b->constant)};
    operation = op;
    right_operand = b->constant;
    return give_up(Trouble::operation);
  }

  Result sum(Relocatable a, Relocatable b, bool subtract) {
    a.constant = apply(subtract ? Operator::subtract : Operator::add, a.constant, b.constant);
    if (subtract) {
      if (b.specifier != Specifier::none) return std::nullopt;
      std::swap(b.plus, b.minus);
    }
    if (a.specifier == Specifier::none) cancel(a.plus, b.minus, a.constant);
    if (b.specifier == Specifier::none) cancel(b.plus, a.minus, a.constant);
    if ((a.plus != 0 && b.plus != 0) || (a.minus != 0 && b.minus != 0)) return std::nullopt;
    const Relocatable& added = a.plus != 0 ? a : b;
    const SymbolId alias = added.plus != 0 && (a.plus != 0 || !subtract) ? added.alias : 0;
    return Relocatable{a.constant, added.plus, a.minus | b.minus, alias, added.specifier};
  }

  // Replaces two symbols by the distance between them, if that is known.
  void cancel(SymbolId& plus, SymbolId& minus, std::int64_t& constant) {
    if (plus == 0 || minus == 0 || !distances_) return;
    const SourceSymbol& a = as_.symbols[plus];
    const SourceSymbol& b = as_.symbols[minus];
    if (a.kind != SourceSymbol::Kind::label || b.kind != SourceSymbol::Kind::label) return;
    std::uint64_t distance = 0;
    if (as_.is_laying_out) {
      if (whole_section(as_, a.section) != whole_section(as_, b.section)) return;
      distance = offset_of(as_, place_of(a)) - offset_of(as_, place_of(b));
    } else {
      // LLVM knows no distance across an alignment until layout, though often one could.
      if (a.section != b.section) return;
      if (a.link != b.link && (!has(as_, Quirk::early_distances) || !as_.sections[a.section].fragments.empty())) return;
      distance = std::uint64_t(a.value - b.value);
    }
    constant = apply(Operator::add, constant, std::int64_t(distance));
    plus = minus = 0;
  }

  Result function(Builtin called, std::uint32_t list) {
    std::vector<std::int64_t> arguments;
    for (; list != 0; list = std::uint32_t(as_.nodes[list].right)) {
      const Result argument = node(as_.nodes[list].left);
      if (!argument || !argument->is_constant()) return std::nullopt;
      arguments.push_back(argument->constant);
    }
    const auto result = apply(as_.target, called, arguments);
    return result ? Relocatable{*result} : give_up(Trouble::function);
  }

  Assembler& as_;
  bool distances_;
  std::uint64_t depth_ = 0, steps_ = 0;
  std::optional<std::unordered_map<SymbolId, Relocatable>> seen_;
};

std::string describe_cycle(const Assembler& as, const std::vector<SymbolId>& cycle) {
  constexpr std::size_t most_shown = 12;
  std::string text = format("'{}' is defined in terms of itself: ", as.symbols[cycle.front()].name);
  for (std::size_t i = cycle.size(); i-- > 1;) {
    if (cycle.size() - i <= most_shown) text += format("{} -> ", as.symbols[cycle[i]].name);
  }
  return text + (cycle.size() > most_shown + 1 ? "..." : std::string(as.symbols[cycle.front()].name));
}

}  // namespace

std::optional<Relocatable> evaluate(Assembler& as, std::uint32_t node) {
  // Most are branches to a label.
  if (const Node& top = as.nodes[node];
      top.kind == Node::Kind::symbol && as.symbols[top.left].kind == SourceSymbol::Kind::label) {
    return Relocatable{.plus = top.left, .specifier = Specifier(top.code)};
  }
  return Evaluator(as, true).node(node);
}

void fold_variable(Assembler& as, SymbolId id) {
  const Result value = Evaluator(as, false).node(as.symbols[id].link);
  if (!value || !value->is_constant()) return;
  as.symbols[id].kind = SourceSymbol::Kind::constant;
  as.symbols[id].value = value->constant;
}

std::uint32_t shortened(Assembler& as, std::uint32_t node) {
  Evaluator evaluator(as, true);
  const Result value = evaluator.node(node);
  if (!value || evaluator.variables <= long_chain) return node;
  Expression result{.deferred = node_of(as, constant(value->constant))};
  as.nodes[result.deferred].kind = value->is_constant() ? Node::Kind::distance : Node::Kind::constant;
  if (value->plus != 0) result = combine(as, Operator::add, reference(as, value->plus, value->specifier), result);
  if (value->minus != 0) result = combine(as, Operator::subtract, result, reference(as, value->minus));
  return result.deferred;
}

std::optional<std::int64_t> known_value(Assembler& as, Expression expression) {
  if (expression.deferred == 0) return expression.constant;
  const Result value = evaluate(as, expression.deferred);
  return value && value->is_constant() ? std::optional(value->constant) : std::nullopt;
}

std::optional<std::int64_t> required_value(Assembler& as, Expression expression, Position position) {
  const auto value = known_value(as, expression);
  if (!value) report(as, Severity::error, position, obstacle(as, expression.deferred));
  return value;
}

std::string describe_failure(Operator op, std::int64_t right) {
  if (shifts(op)) return format("the count of a shift must be from 0 to 63, not {}", right);
  return right == 0 ? "division by zero" : "the quotient does not fit in 64 bits with its sign";
}

std::string describe_overflow(std::int64_t value, unsigned bits) {
  const std::int64_t half = std::int64_t{1} << (bits - 1);
  return format("{} does not fit in {} bits, which hold from {} to {}", value, bits, -half, 2 * half - 1);
}

std::string describe_undefined(const Assembler& as, SymbolId id) {
  const std::string_view name = as.symbols[id].name;
  if (name.empty()) return "no label with this number follows";
  const bool like_register = name.size() > 1 && (name[0] == 'V' || name[0] == 'S' || name[0] == 'A') &&
                             name.find_first_not_of("0123456789", 1) == std::string_view::npos;
  if (like_register)
    return format("'{}' is not defined; did you mean the register '{}{}'?", name, char(name[0] | 0x20), name.substr(1));

  // Looking through a large table for each of many errors would take too long.
  constexpr std::size_t most_candidates = 5000;
  std::vector<std::string_view> names = {"vcc", "vcc_lo", "vcc_hi", "exec", "exec_lo", "exec_hi", "m0", "scc", "null"};
  for (std::size_t i = 1; i < std::min(as.symbols.size(), most_candidates) && gives_advice(as); ++i) {
    if (!is_undefined(as.symbols[i]) && !as.symbols[i].name.empty()) names.push_back(as.symbols[i].name);
  }
  std::string hint = suggestion(name, names);
  if (hint.empty() && !as.symbols[id].temporary) hint = format("; define it, or pass --defsym {}=VALUE", name);
  return format("'{}' is not defined{}{}", name, as.is_laying_out || as.is_laid_out ? "" : " at this point", hint);
}

std::string obstacle(Assembler& as, std::uint32_t node) {
  Evaluator evaluator(as, true);
  const Result value = evaluator.node(node);
  switch (evaluator.trouble) {
    case Evaluator::Trouble::cycle: return describe_cycle(as, evaluator.cycle);
    case Evaluator::Trouble::operation: return describe_failure(evaluator.operation, evaluator.right_operand);
    case Evaluator::Trouble::function:
      return "a function has no value for these arguments, since one is out of range or a divisor is zero";
    case Evaluator::Trouble::depth:
      return format("symbols are defined through too many others: the limit 'expression_depth' is {}",
                    as.options.limits.expression_depth);
    case Evaluator::Trouble::none: break;
  }
  if (evaluator.undefined != 0) return describe_undefined(as, evaluator.undefined);
  if (value && value->plus != 0 && value->minus != 0) {
    const bool apart =
        whole_section(as, as.symbols[value->plus].section) != whole_section(as, as.symbols[value->minus].section);
    return apart ? "the labels are in different sections, so only the linker knows their distance"
                 : "the distance between these labels is not known yet: an alignment or a run of unknown length lies "
                   "between";
  }
  return "this needs a number, but it depends on an address that only the linker knows";
}

}  // namespace wavesmith::core
