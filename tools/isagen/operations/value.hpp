// The typed values of an operation, and the C++ that computes them.
//
// Integers are exact in the notation, so each carries the range that it can have. C++ then gets the narrowest type that
// is enough. `a + b` on two u32 has 33 bits, but a result needs only its low 32, which 32-bit arithmetic gives. In
// `(a * b) >> 32` the product must be whole, and gets 64 bits.
#pragma once

#include <map>
#include <memory>

#include "language/source.hpp"

namespace isagen {

struct Node;
using Value = std::shared_ptr<const Node>;

struct Node {
  enum class Kind {
    truth,
    integer,
    real,
    code,  // a small float's bits
  };

  Kind kind{};
  std::string op;    // an operator, or `?`, `wrap`, `call` or `leaf`
  std::string text;  // the C++ of a leaf, or the name of a function
  std::vector<Value> parts;
  long double low = 0, high = 0;  // of all but a real
  unsigned width = 0;             // of the integer type that it came from
  std::string format;             // such as `f32` or `fp8`; empty for a real number that is written out

  [[nodiscard]] bool is_constant() const { return kind != Kind::real && low == high; }
  [[nodiscard]] std::string type_name() const;
};

struct IntegerType {
  unsigned bits = 0;
  bool is_signed = false;

  [[nodiscard]] long double least() const;
  [[nodiscard]] long double greatest() const;
};

/// A fault in an operation. The caller knows the line.
struct TypeError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

Value constant(long double number);
Value truth(bool holds);
Value real_literal(const std::string& digits);

/// A leaf if there are no arguments.
Value integer_call(const std::string& text, std::vector<Value> arguments, IntegerType type);
Value truth_call(const std::string& text, std::vector<Value> arguments);
Value real_call(const std::string& text, std::vector<Value> arguments, const std::string& format);
Value code_call(const std::string& text, std::vector<Value> arguments, const std::string& format);

/// A truth becomes 0 or 1, and a number that is written out takes the format. Anything else must be one already.
Value as_integer(const Value& value);
Value as_real(const Value& value, const std::string& format);

Value unary(const std::string& op, const Value& operand);
Value binary(const std::string& op, Value left, Value right);
Value choice(const Value& condition, Value chosen, Value other);
Value wrap(const Value& value, IntegerType type);
Value saturate(const Value& value, IntegerType type);

/// Writes values as C++ statements, each part once.
class Emitter {
 public:
  /// The name of a variable that has the value.
  std::string exact(const Value& value);
  /// ... or its low 32, 64 or 128 bits.
  std::string low_bits(const Value& value, unsigned bits);

  std::string statements;

 private:
  std::string define(const std::string& type, const std::string& text);
  std::string compute(const Value& value);
  std::string as(IntegerType type, const Value& value);

  std::map<std::string, std::string> variables;
  std::map<std::pair<Value, unsigned>, std::string> known;
};

}  // namespace isagen
