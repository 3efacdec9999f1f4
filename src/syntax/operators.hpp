// The operators of expressions, with the GNU assembler's precedence and arithmetic that wraps at 64 bits.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace wavesmith::core {

enum class Operator : std::uint8_t {
  logical_or,
  logical_and,
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
  add,
  subtract,
  bitwise_or,
  or_not,
  bitwise_xor,
  bitwise_and,
  multiply,
  divide,
  remainder,
  shift_left,
  shift_right,
  negate,
  complement,
  logical_not,
  identity,
};

struct alignas(4) BinaryOperator {
  Operator op = Operator::add;
  std::uint8_t precedence = 0;  // 0 if there is no operator
  std::uint8_t length = 0;
};

/// By its byte. A length of 2 marks the bytes whose meaning depends on the next.
inline constexpr auto one_byte_operators = [] {
  using enum Operator;
  std::array<BinaryOperator, 256> table{};
  table['+'] = {add, 4, 1};
  table['-'] = {subtract, 4, 1};
  table['*'] = {multiply, 6, 1};
  table['%'] = {remainder, 6, 1};
  table['^'] = {bitwise_xor, 5, 1};
  for (const char byte : std::string_view("/|&=!<>")) table[std::uint8_t(byte)].length = 2;
  return table;
}();

inline bool may_start_operator(char byte) { return one_byte_operators[std::uint8_t(byte)].length != 0; }

inline BinaryOperator longer_operator_at(const char* at) {
  using enum Operator;
  using Found = BinaryOperator;
  switch (at[0]) {
    case '/': return at[1] == '/' ? Found{} : Found{divide, 6, 1};
    case '|': return at[1] == '|' ? Found{logical_or, 1, 2} : Found{bitwise_or, 5, 1};
    case '&': return at[1] == '&' ? Found{logical_and, 2, 2} : Found{bitwise_and, 5, 1};
    case '=': return at[1] == '=' ? Found{equal, 3, 2} : Found{};
    case '!': return at[1] == '=' ? Found{not_equal, 3, 2} : Found{or_not, 5, 1};
    case '<':
      if (at[1] == '<') return {shift_left, 6, 2};
      if (at[1] == '>') return {not_equal, 3, 2};
      return at[1] == '=' ? Found{less_equal, 3, 2} : Found{less, 3, 1};
    default:
      if (at[1] == '>') return {shift_right, 6, 2};
      return at[1] == '=' ? Found{greater_equal, 3, 2} : Found{greater, 3, 1};
  }
}

[[gnu::always_inline]] inline BinaryOperator binary_operator_at(const char* at) {
  const BinaryOperator found = one_byte_operators[std::uint8_t(*at)];
  return found.length == 2 ? longer_operator_at(at) : found;
}

constexpr bool shifts(Operator op) { return op == Operator::shift_left || op == Operator::shift_right; }

/// Whether the operation has a value. Other assemblers give whatever their host does where it has none.
[[gnu::always_inline]] constexpr bool has_value(Operator op, std::int64_t a, std::int64_t b) {
  if (std::uint64_t(b) - 1 < 63) return true;
  if (shifts(op)) return b == 0;
  if (op == Operator::divide) return b != 0 && (b != -1 || a != INT64_MIN);
  return op != Operator::remainder || b != 0;
}

/// The operation must have a value. A true comparison is -1, and unary operators ignore `b`.
[[gnu::always_inline]] constexpr std::int64_t apply(Operator op, std::int64_t a, std::int64_t b) {
  using enum Operator;
  using Signed = std::int64_t;
  const auto x = std::uint64_t(a);
  const auto y = std::uint64_t(b);
  switch (op) {
    case logical_or: return Signed(a != 0 || b != 0);
    case logical_and: return Signed(a != 0 && b != 0);
    case equal: return -Signed(a == b);
    case not_equal: return -Signed(a != b);
    case less: return -Signed(a < b);
    case less_equal: return -Signed(a <= b);
    case greater: return -Signed(a > b);
    case greater_equal: return -Signed(a >= b);
    case add: return Signed(x + y);
    case subtract: return Signed(x - y);
    case bitwise_or: return a | b;
    case or_not: return a | ~b;
    case bitwise_xor: return a ^ b;
    case bitwise_and: return a & b;
    case multiply: return Signed(x * y);
    case divide: return a / b;
    case remainder: return b == -1 ? 0 : a % b;
    case shift_left: return Signed(x << y);
    case shift_right: return Signed(x >> y);
    case negate: return Signed(0 - x);
    case complement: return ~a;
    case logical_not: return Signed(a == 0);
    case identity: break;
  }
  return a;
}

}  // namespace wavesmith::core
