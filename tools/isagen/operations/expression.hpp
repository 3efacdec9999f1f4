// The syntax of an operation: C's operators, calls, `x[i]` for an element, and `[x, y]` for several.
#pragma once

#include "language/source.hpp"

namespace isagen {

struct Expression {
  enum class Kind { number, name, call, unary, binary, choice, element, list };

  Kind kind{};
  std::string word;  // the number, the name or the operator
  std::vector<Expression> parts;
};

Expression parse_expression(const Line& line, std::string_view text);

/// With no more parentheses than it needs.
std::string to_text(const Expression& expression);

}  // namespace isagen
