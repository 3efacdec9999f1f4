// Expressions. Constants are folded as they are read, so only an expression that names a label or a symbol that is
// not yet defined builds nodes.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "assembler/input.hpp"
#include "assembler/symbols.hpp"
#include "syntax/operators.hpp"
#include "syntax/parse.hpp"

namespace wavesmith::core {

/// A constant, or with `deferred` an index into Assembler::nodes.
using Expression = ExpressionValue;

/// What follows `@` after a symbol.
enum class Specifier : std::uint8_t {
  none,
  gotpcrel,
  gotpcrel32_lo,
  gotpcrel32_hi,
  rel32_lo,
  rel32_hi,
  rel64,
  abs32_lo,
  abs32_hi,
  abs64,
};

enum class Function : std::uint8_t { max, bitwise_or, extrasgprs, totalnumvgprs, alignto, occupancy };

struct Node {
  enum class Kind : std::uint8_t { constant, symbol, unary, binary, call, argument };
  Kind kind = Kind::constant;
  std::uint8_t code = 0;  // a Specifier, Operator or Function
  std::uint16_t depth = 1;
  std::uint32_t left = 0;  // the symbol, the first operand, a call's first argument, or an argument's value
  std::int64_t right = 0;  // the constant, the second operand, or the next argument
};

/// What a relocation can express: plus - minus + constant.
struct Value {
  std::int64_t constant = 0;
  SymbolId plus = 0;
  SymbolId minus = 0;
  Specifier specifier = Specifier::none;
};

inline Expression constant(std::int64_t value) { return {.constant = value}; }
Expression reference(Assembler& as, SymbolId id, Specifier specifier = Specifier::none);
Expression combine(Assembler& as, Operator op, Expression left, Expression right);
Expression call(Assembler& as, Function function, std::span<const Expression> arguments);

/// The node of an expression, which for a constant is made now.
std::uint32_t node_of(Assembler& as, Expression expression);

/// The number that an expression stands for, if that is known by now. After layout, that includes every distance
/// between labels of one section.
std::optional<std::int64_t> known_value(Assembler& as, Expression expression);

/// The same, but an unknown value is reported at `position`, naming the symbol that is in the way.
std::optional<std::int64_t> required_value(Assembler& as, Expression expression, Position position);

/// Makes the object list the symbols that an expression names. Emitting an expression does this.
void mark_used(Assembler& as, Expression expression);

/// In LLVM's spelling.
std::string expression_text(const Assembler& as, Expression expression);

}  // namespace wavesmith::core
