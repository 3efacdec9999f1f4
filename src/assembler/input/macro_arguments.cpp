// The arguments of a macro. A comma or a blank ends one, but blanks next to an operator or in parentheses do not.
#include <algorithm>

#include "assembler/input/pasted_text.hpp"
#include "assembler/state.hpp"
#include "base/format.hpp"
#include "base/spelling.hpp"
#include "syntax/tokens.hpp"

namespace wavesmith::core {
namespace {

using Span = ArgumentList::Span;

// The length of the operator at `at` that joins what stands around it, or 0.
std::size_t joining_operator(const char* at) {
  switch (*at) {
    case '%': return 0;
    case '~': return 1;
    case '=': return at[1] == '=' ? 2 : 1;
    case '.': return continues_identifier(at[1]) ? 0 : 1;
    default: return binary_operator_at(at).length;
  }
}

// Under `.altmacro`: `<text>`, in which `!` escapes a byte. Null if the line does not close it.
const char* closing_angle(const char* at) {
  for (; *at != '\n' && *at != '\r'; at += *at == '!' && at[1] != '\n' ? 2 : 1) {
    if (*at == '>') return at;
  }
  return nullptr;
}

// Most arguments are one short word, and then a comma or the line's end.
bool read_plain_word(Assembler& as, ArgumentList& arguments, Span& value) {
  const char* first = skip_space(as.at);
  const char* end = word_end(first);
  constexpr std::ptrdiff_t longest = 32;
  if (end == first || end - first > longest || (*end != ',' && *end != '\n')) return false;
  const std::size_t start = arguments.text.size();
  std::memcpy(arguments.text.extend(std::size_t(end - first)), first, longest);
  value = arguments.since(start);
  as.at = end;
  return true;
}

Span read_value(Assembler& as, ArgumentList& arguments, bool vararg) {
  const std::size_t start = arguments.text.size();
  if (Span word; !vararg && read_plain_word(as, arguments, word)) return word;
  const char first = peek(as);
  if (as.altmacro && first == '%') {
    ++as.at;
    char digits[20 + put_slack];
    arguments.append(between(digits, put_decimal(digits, read_number(as).value)));
  } else if (const char* close = as.altmacro && first == '<' ? closing_angle(as.at) : nullptr) {
    for (const char* at = as.at + 1; at < close; ++at) arguments.append({*at == '!' ? ++at : at, 1});
    as.at = close + 1;
  } else if (vararg) {
    const char* rest = std::exchange(as.at, statement_end(as.at));
    if (rest == as.at) return {};
    refuse_lookalikes(as, rest);
    arguments.append(between(rest, as.at));
  } else {
    return read_argument(as, arguments);
  }
  return arguments.since(start);
}

// The `name` of `name = value`, if that comes next.
std::string_view read_keyword(Assembler& as) {
  const char first = peek(as);
  if (!continues_identifier(first) || is_digit(first)) return {};
  const std::string_view word = between(as.at, word_end(as.at));
  const char* next = skip_space(end_of(word));
  if (next[0] != '=' || next[1] == '=') return {};
  as.at = next + 1;
  return word;
}

std::size_t parameter_index(Assembler& as, const Macro& macro, std::string_view keyword) {
  const std::vector<Parameter>& parameters = macro.body.parameters;
  const auto found = std::ranges::find(parameters, keyword, &Parameter::name);
  if (found != parameters.end()) return std::size_t(found - parameters.begin());
  std::vector<std::string_view> names;
  if (gives_advice(as)) std::ranges::transform(parameters, std::back_inserter(names), &Parameter::name);
  fail(as, keyword, format("the macro '{}' has no parameter '{}'{}", macro.name, keyword, suggestion(keyword, names)));
}

}  // namespace

void ArgumentList::clear() {
  text.clear();
  spans.clear();
}

void ArgumentList::append(std::string_view more) { std::memcpy(text.extend(more.size()), more.data(), more.size()); }

Span read_argument(Assembler& as, ArgumentList& arguments) {
  const std::size_t start = arguments.text.size();
  const char* const first = skip_space(as.at);
  const char* at = first;
  const char* copied = first;
  // Copies up to here, and leaves out what lies before `resume`.
  const auto drop_until = [&](const char* resume) {
    if (resume == at) return;
    arguments.append(between(copied, at));
    copied = at = resume;
  };
  arguments.text.extend(0);
  for (unsigned parentheses = 0;;) {
    if (continues_identifier(*at) && *at != '.') at = word_end(at);
    if (at_statement_end(at)) {
      if (parentheses != 0) fail(as, between(first, at), "this argument opens a parenthesis that it does not close");
      break;
    }
    if (at[0] == '=' && at[1] != '=') fail(as, {at, 1}, "an argument cannot hold '=' here; put it in quotes");
    if (parentheses == 0) {
      if (*at == ',') break;
      const char* next = skip_space(at);
      if (const std::size_t length = joining_operator(next)) {
        drop_until(next);
        at += length;
        drop_until(skip_space(at));
        continue;
      }
      if (next != at) break;
    }
    if (*at == '"') {
      std::string_view inside;
      SyntaxError error;
      const char* after = at;
      if (!scan_string(after, inside, error)) fail(as, std::move(error));
      drop_until(at + 1);
      at = end_of(inside);
      drop_until(after);
    } else if (*at == '\'') {
      at = skip_quoted(at);
    } else if (at[0] == '/' && at[1] == '*') {
      drop_until(skip_block_comment(at));
    } else if (!is_plain_ascii(*at)) {
      at = skip_character(as, at);
    } else {
      parentheses += *at == '(' ? 1 : 0;
      parentheses -= *at == ')' && parentheses != 0 ? 1 : 0;
      at += std::max<std::size_t>(joining_operator(at), 1);
    }
  }
  arguments.append(between(copied, at));
  as.at = at;
  return at == first ? Span() : arguments.since(start);
}

void read_arguments(Assembler& as, const Macro& macro, std::string_view name, ArgumentList& arguments) {
  const std::vector<Parameter>& parameters = macro.body.parameters;
  arguments.clear();
  arguments.text.extend(0);
  arguments.spans.resize(parameters.size());
  bool by_name = false;
  for (std::size_t i = 0; !at_end(as); ++i) {
    if (i == parameters.size())
      fail(as, read_rest(as), format("too many arguments: the macro '{}' takes {}", macro.name, i));
    if (!by_name && i + 1 < parameters.size() && read_plain_word(as, arguments, arguments.spans[i])) {
      as.at += *as.at == ',' ? 1 : 0;
      continue;
    }
    const std::string_view keyword = read_keyword(as);
    if (by_name && keyword.empty())
      fail(as, between(as.at, as.at), "an argument without a name cannot follow one with a name");
    by_name = !keyword.empty();
    const std::size_t index = by_name ? parameter_index(as, macro, keyword) : i;
    if (const Span value = read_value(as, arguments, parameters[i].vararg); value.given) arguments.spans[index] = value;
    if (accept(as, ',') && i + 1 == parameters.size() && at_end(as)) {
      fail(as, between(as.at, as.at),
           format("too many arguments: the macro '{}' takes {}, and a comma follows the last", macro.name, i + 1));
    }
  }
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (arguments.spans[i].given) continue;
    if (parameters[i].required)
      fail(as, name, format("the macro '{}' needs a value for '{}'", macro.name, parameters[i].name));
    if (parameters[i].fallback.empty()) continue;
    const std::size_t start = arguments.text.size();
    arguments.append(parameters[i].fallback);
    arguments.spans[i] = arguments.since(start);
  }
}

void read_arguments(Assembler& as, ArgumentList& arguments) {
  for (; !at_end(as); accept(as, ',')) arguments.spans.push_back(read_value(as, arguments, false));
  while (!arguments.spans.empty() && !arguments.spans.back().given) arguments.spans.pop_back();
}

}  // namespace wavesmith::core
