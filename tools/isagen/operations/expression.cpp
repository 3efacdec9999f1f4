#include "operations/expression.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace isagen {
namespace {

using Term = Expression::Kind;

struct Operator {
  std::string_view word;
  int rank;
};

// Longer words come first. Unlike in C, the operators on bits bind more tightly than comparisons.
constexpr std::array operators = std::to_array<Operator>({{"||", 1},
                                                          {"&&", 2},
                                                          {"==", 3},
                                                          {"!=", 3},
                                                          {"<=", 3},
                                                          {">=", 3},
                                                          {"<<", 7},
                                                          {">>", 7},
                                                          {"<", 3},
                                                          {">", 3},
                                                          {"|", 4},
                                                          {"^", 5},
                                                          {"&", 6},
                                                          {"+", 8},
                                                          {"-", 8},
                                                          {"*", 9},
                                                          {"/", 9}});
constexpr int unary_rank = 10;

struct Parser {
  const Line& line;
  std::string_view rest;

  bool sees(std::string_view word) {
    while (rest.starts_with(' ')) rest.remove_prefix(1);
    return rest.starts_with(word);
  }

  bool take(std::string_view word) {
    if (!sees(word)) return false;
    rest.remove_prefix(word.size());
    return true;
  }

  [[noreturn]] void fail(const std::string& wanted) const {
    throw Error(line, "expected " + wanted + (rest.empty() ? " at the end" : " before '" + std::string(rest) + "'"));
  }

  void need(const std::string& word) {
    if (!take(word)) fail("'" + word + "'");
  }

  std::vector<Expression> list(const std::string& closer) {
    std::vector<Expression> parts{choice()};
    while (take(",")) parts.push_back(choice());
    need(closer);
    return parts;
  }

  Expression primary() {
    if (take("[")) return {Term::list, "", list("]")};
    if (take("(")) {
      Expression inner = choice();
      need(")");
      return inner;
    }
    const auto in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; };
    const std::string word(rest.begin(), std::ranges::find_if_not(rest, in_word));
    if (word.empty()) fail("a number or a name");
    rest.remove_prefix(word.size());
    if (std::isdigit(static_cast<unsigned char>(word[0])) != 0) return {Term::number, word};
    return take("(") ? Expression{Term::call, word, list(")")} : Expression{Term::name, word};
  }

  Expression unary() {
    for (const char* word : {"-", "~", "!"}) {
      if (take(word)) return {Term::unary, word, {unary()}};
    }
    Expression value = primary();
    while (take("[")) {
      value = {Term::element, "", {value, choice()}};
      need("]");
    }
    return value;
  }

  Expression binary(int least) {
    for (Expression left = unary();;) {
      const auto* next = std::ranges::find_if(operators, [&](const Operator& each) { return sees(each.word); });
      if (next == operators.end() || next->rank < least) return left;
      take(next->word);
      left = {Term::binary, std::string(next->word), {left, binary(next->rank + 1)}};
    }
  }

  Expression choice() {
    Expression condition = binary(1);
    if (!take("?")) return condition;
    const Expression chosen = choice();
    need(":");
    return {Term::choice, "", {condition, chosen, choice()}};
  }
};

int rank_of(const Expression& expression) {
  if (expression.kind == Term::binary) return std::ranges::find(operators, expression.word, &Operator::word)->rank;
  return expression.kind == Term::choice ? 0 : unary_rank + int(expression.kind != Term::unary);
}

std::string operand_text(const Expression& expression, int least) {
  return rank_of(expression) < least ? '(' + to_text(expression) + ')' : to_text(expression);
}

std::string list_text(const std::vector<Expression>& parts) {
  std::string text;
  for (const Expression& part : parts) text += (text.empty() ? "" : ", ") + to_text(part);
  return text;
}

}  // namespace

Expression parse_expression(const Line& line, std::string_view text) {
  Parser parser{line, text};
  Expression expression = parser.choice();
  if (!parser.rest.empty()) parser.fail("an operator");
  return expression;
}

std::string to_text(const Expression& expression) {
  const auto& [kind, word, parts] = expression;
  const int rank = rank_of(expression);
  switch (kind) {
    case Term::call: return word + '(' + list_text(parts) + ')';
    case Term::list: return '[' + list_text(parts) + ']';
    case Term::unary: return word + operand_text(parts[0], rank);
    case Term::element: return operand_text(parts[0], rank) + '[' + to_text(parts[1]) + ']';
    case Term::choice: return operand_text(parts[0], 1) + " ? " + operand_text(parts[1], 1) + " : " + to_text(parts[2]);
    case Term::binary: {
      // Few readers know how the operators on bits rank, so their operands keep their parentheses.
      const bool on_bits = rank >= 4 && rank <= 7;
      const int left = on_bits && parts[0].word != word ? unary_rank : rank;
      return operand_text(parts[0], left) + ' ' + word + ' ' + operand_text(parts[1], on_bits ? unary_rank : rank + 1);
    }
    default: return word;
  }
}

}  // namespace isagen
