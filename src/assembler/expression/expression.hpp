// Expressions. Constants are folded as they are read, so only an expression that names a label or a symbol that is
// not yet defined builds nodes.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "assembler/input/input.hpp"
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

enum class Builtin : std::uint8_t { max, min, bitwise_or, extrasgprs, totalnumvgprs, alignto, instprefsize, occupancy };

/// A `distance` is a constant that came from labels, which an instruction therefore takes as a literal.
struct Node {
  enum class Kind : std::uint8_t { constant, distance, symbol, unary, binary, call, argument };
  Kind kind = Kind::constant;
  std::uint8_t code = 0;  // a Specifier, Operator or Builtin
  std::uint16_t depth = 1;
  std::uint32_t left = 0;  // the symbol, the first operand, a call's first argument, or an argument's value
  std::int64_t right = 0;  // the constant, the second operand, or the next argument
};

/// What a relocation can express: plus - minus + constant.
struct Relocatable {
  std::int64_t constant = 0;
  SymbolId plus = 0;
  SymbolId minus = 0;
  SymbolId alias = 0;  // the variable through which the expression named `plus`, if any
  Specifier specifier = Specifier::none;

  [[nodiscard]] bool is_constant() const { return plus == 0 && minus == 0; }
};

inline constexpr std::array<std::string_view, 10> specifier_names = {
    "", "gotpcrel", "gotpcrel32@lo", "gotpcrel32@hi", "rel32@lo", "rel32@hi", "rel64", "abs32@lo", "abs32@hi", "abs64"};
inline constexpr std::array<std::string_view, 8> function_names = {
    "max", "min", "or", "extrasgprs", "totalnumvgprs", "alignto", "instprefsize", "occupancy"};

/// As ExpressionReader::read.
bool parse_expression(Assembler& as, const char*& at, bool primary, Expression& value, SyntaxError& error);

/// Nothing if a function has no value for these arguments.
std::optional<std::int64_t> apply(const Target& target, Builtin function, std::span<const std::int64_t> arguments);

/// Nothing if no relocation could express it, at least for now.
std::optional<Relocatable> evaluate(Assembler& as, std::uint32_t node);

/// Why an expression is not a constant, or not even a Relocatable.
std::string obstacle(Assembler& as, std::uint32_t node);

/// Why an operation has no value with this right operand.
std::string describe_failure(Operator op, std::int64_t right);

/// "x does not fit in n bits", with the range that they hold with or without a sign.
std::string describe_overflow(std::int64_t value, unsigned bits);

/// "x is not defined", with a guess at what was meant.
std::string describe_undefined(const Assembler& as, SymbolId id);

/// Turns a variable into a constant, if the symbols that it waited for are constants by now.
void fold_variable(Assembler& as, SymbolId id);

/// An equal expression that does not go through a long chain of variables.
std::uint32_t shortened(Assembler& as, std::uint32_t node);

/// Whether, as an instruction's literal, it counts from the literal's own address.
bool is_pc_relative(const Assembler& as, std::uint32_t id);

inline Expression constant(std::int64_t value) { return {.constant = value}; }
Expression reference(Assembler& as, SymbolId id, Specifier specifier = Specifier::none);
Expression combine(Assembler& as, Operator op, Expression left, Expression right);
Expression call(Assembler& as, Builtin function, std::span<const Expression> arguments);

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
