#include "syntax/scanner.hpp"

#include <charconv>

namespace wavesmith::core {
namespace {

bool continues_expression(const char* at) {
  switch (*at) {
    case '+':
    case '-':
    case '*':
    case '%':
    case '&':
    case '|':
    case '^':
    case '<':
    case '>':
    case '=':
    case '!':
    case '@': return true;
    case '/': return at[1] != '/';
    default: return false;
  }
}

}  // namespace

const char* read_plain_number(const char* at, std::int64_t& value) {
  const bool negative = *at == '-';
  if (negative) ++at;
  if (!is_digit(*at)) return nullptr;
  std::uint64_t magnitude = 0;
  if (at[0] == '0' && at[1] == 'x') {
    const auto [end, problem] = std::from_chars(at + 2, at + 20, magnitude, 16);
    if (problem != std::errc()) return nullptr;
    at = end;
  } else if (at[0] == '0') {
    ++at;
  } else {
    for (const char* limit = at + 18; is_digit(*at) && at != limit; ++at)
      magnitude = magnitude * 10 + unsigned(*at - '0');
  }
  value = std::int64_t(negative ? 0 - magnitude : magnitude);
  return continues_identifier(*at) ? nullptr : at;
}

const char* token_end(const char* at) {
  if (at_statement_end(at)) return at;
  return at + std::max<std::size_t>(1, word_at(at).size());
}

bool Scanner::fail(Cause cause, const char* begin, const char* end, const Slot* slot) {
  failure = {.cause = cause, .begin = begin, .end = end, .slot = slot};
  return false;
}

bool Scanner::fail(const char* begin, const char* end, const char* message) {
  failure = {.begin = begin, .end = end, .message = message};
  return false;
}

bool Scanner::fail(const char* message) {
  peek();
  return fail(at, token_end(at), message);
}

bool Scanner::fail_name(std::string_view name, const char* what, const NamedValue* names) {
  failure = {.cause = Cause::unknown_name,
             .begin = name.data(),
             .end = name.data() + name.size(),
             .message = what,
             .names = names};
  return false;
}

bool Scanner::take_word(std::string_view word, char sign) {
  if (peek() != word[0] || word_at(at) != word) return false;
  const char* next = skip_space(at + word.size());
  if (*next != sign) return false;
  at = next + 1;
  return true;
}

bool Scanner::expect(char sign) {
  if (take(sign)) return true;
  switch (sign) {
    case '(': return fail("expected '('");
    case ')': return fail("expected ')'");
    case '[': return fail("expected '['");
    case ']': return fail("expected ']'");
    case '|': return fail("expected a closing '|'");
    case ':': return fail("expected ':' and a value");
    default: return fail("expected ',' and another value");
  }
}

bool Scanner::expression(bool primary, ExpressionValue& value) {
  peek();
  value.deferred = 0;
  const char* end = read_plain_number(at, value.constant);
  if (end != nullptr && (primary || reader == nullptr || !continues_expression(skip_space(end)))) {
    at = end;
    return true;
  }
  if (reader == nullptr || at_statement_end(at)) return fail("expected a number");
  const char* begin = at;
  if (!reader->read(at, primary, value, expression_error)) return fail(Cause::expression, begin, begin);
  while (at[-1] == ' ' || at[-1] == '\t') --at;
  return true;
}

bool Scanner::integer(std::int64_t& value) {
  const char* begin = skip_space(at);
  ExpressionValue result;
  if (!expression(false, result)) return false;
  value = result.constant;
  if (result.deferred == 0) return true;
  fail(Cause::misfit, begin, at);
  failure.misfit = Misfit::not_absolute;
  return false;
}

bool Scanner::integer(std::int64_t& value, std::int64_t lowest, std::int64_t highest, const char* what) {
  const char* begin = skip_space(at);
  if (!integer(value)) return false;
  if (value >= lowest && value <= highest) return true;
  failure = {
      .cause = Cause::out_of_range, .begin = begin, .end = at, .message = what, .lowest = lowest, .highest = highest};
  return false;
}

bool Scanner::name_or_integer(const NamedValue* names, const char* what, std::int64_t highest, std::int64_t& value,
                              const NamedValue*& named) {
  const std::string_view word = peek_word();
  named = find_name(names, word, target);
  if (named != nullptr) {
    at += word.size();
    value = named->value;
    return true;
  }
  if (integer(value, 0, highest, what)) return true;
  return !word.empty() && !is_digit(word[0]) && failure.cause != Cause::out_of_range ? fail_name(word, what, names)
                                                                                     : false;
}

}  // namespace wavesmith::core
