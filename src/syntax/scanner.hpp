// What the parts of the instruction parser share: the place in the text, and the reason for the latest failure.
//
// Trying a form and failing is normal, so a failure is a few words of plain data. Only explain.cpp makes text of it.
#pragma once

#include "codec/constants.hpp"
#include "syntax/parse.hpp"
#include "syntax/scan.hpp"

namespace wavesmith::core {

enum class Cause : std::uint8_t {
  message,          // `message` says it all
  expression,       // the scanner's `expression_error` does
  unknown_name,     // a `message`, such as "counter", that is not among `names`
  out_of_range,     // a `message` must be from `lowest` to `highest`
  absent_register,  // this processor has no such register
  misfit,           // of an operand for `slot`
  missing_operand,
  extra_text,  // neither an operand nor a modifier that can stand here
  missing_modifier,
  pinned_bits,  // a modifier contradicts the form
  violation,    // a rule's `message`
};

struct Failure {
  Cause cause = Cause::message;
  Misfit misfit = Misfit::none;
  std::uint16_t form = 0;
  const char* begin = nullptr;
  const char* end = nullptr;
  const char* message = nullptr;
  const Slot* slot = nullptr;
  const NamedValue* names = nullptr;
  std::int64_t lowest = 0, highest = 0;  // or the dwords that the operand must have
  bool after_modifiers = false;          // the whole line had been read
};

/// An operand that is a register, a constant, an expression or `off`.
struct Source {
  enum class Kind : std::uint8_t { location, constant, deferred };
  const char* begin;
  const char* end;
  Kind kind;
  bool any_size;  // a name, such as `null`, that serves for any size
  Value value;
  Constant constant;  // or the handle of a deferred expression
};

struct Scanner {
  const char* at;
  const Target& target;
  const InstructionSet& set;
  ExpressionReader* reader;
  SyntaxError& expression_error;
  Failure failure;

  [[nodiscard]] bool has(Quirk quirk) const { return core::has(target, quirk); }

  /// These return false, for the caller to pass on.
  bool fail(const char* begin, const char* end, const char* message);
  bool fail(const char* message);  // at the next word or sign
  bool fail(Cause cause, const char* begin, const char* end, const Slot* slot = nullptr);
  bool fail_name(std::string_view name, const char* what, const NamedValue* names);

  char peek() {
    at = skip_space(at);
    return *at;
  }

  bool take(char sign) {
    if (peek() != sign) return false;
    ++at;
    return true;
  }

  std::string_view peek_word() {
    at = skip_space(at);
    return between(at, word_end(at));
  }

  std::string_view take_word() {
    const std::string_view word = peek_word();
    at += word.size();
    return word;
  }

  /// Takes a word and the sign after it, or nothing.
  bool take_word(std::string_view word, char sign);

  bool expect(char sign);

  /// An expression whose value is known.
  bool integer(std::int64_t& value);
  bool integer(std::int64_t& value, std::int64_t lowest, std::int64_t highest, const char* what);

  /// A name from a table, or else an expression. `named` gets the name's entry, or null.
  bool name_or_integer(const NamedValue* names, const char* what, std::int64_t highest, std::int64_t& value,
                       const NamedValue*& named);

  bool expression(bool primary, ExpressionValue& value);
};

/// A decimal or hexadecimal number, perhaps negative. Null if it is anything else, octal included.
const char* read_plain_number(const char* at, std::int64_t& value);

/// The end of the word or sign at `at`.
const char* token_end(const char* at);

bool read_source(Scanner& scanner, Source& source);

/// Reads a register if one is there. `found` tells.
bool read_register(Scanner& scanner, Source& source, bool& found);

}  // namespace wavesmith::core
