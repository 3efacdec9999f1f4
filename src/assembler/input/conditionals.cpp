// `.if` and its relatives. The lines of a false branch are only searched for more of them.
#include <functional>

#include "assembler/input/pasted_text.hpp"
#include "assembler/state.hpp"
#include "base/format.hpp"
#include "syntax/tokens.hpp"

namespace wavesmith::core {
namespace {

// A condition that fails to parse chooses no branch, so its lines bring no further errors.
void test_branch(Assembler& as, bool (*test)(Assembler&)) {
  const bool wanted = !as.conditionals.back().taken;
  as.conditionals.back().taken = true;
  as.skipping = true;
  if (!wanted) {
    as.at = statement_end(as.at);
    return;
  }
  const bool holds = test(as);
  expect_end(as);
  as.conditionals.back().taken = holds;
  as.skipping = !holds;
}

template <bool (*Test)(Assembler&)>
void open(Assembler& as) {
  // The place of one inside a macro would cost a record of the call.
  const Position position = as.expansion_depth == 0 ? position_of(as, as.directive) : Position();
  as.conditionals.push_back({.position = position, .taken = as.skipping, .outer_skipping = as.skipping});
  test_branch(as, Test);
}

template <typename Compare>
bool compares(Assembler& as) {
  return Compare()(read_number(as).value, 0);
}

template <bool Wanted>
bool is_blank(Assembler& as) {
  const std::string_view text = read_rest(as);
  if (!text.empty()) refuse_lookalikes(as, text.data());
  return text.empty() == Wanted;
}

template <bool Wanted>
bool is_defined(Assembler& as) {
  const SourceSymbol& symbol = as.symbols[find_symbol(as, read_name(as))];
  if (symbol.kind != SourceSymbol::Kind::variable) return !is_undefined(symbol) == Wanted;
  const auto value = evaluate(as, symbol.link);
  return (value && (value->plus == 0 || !is_undefined(as.symbols[value->plus]))) == Wanted;
}

template <bool Wanted>
bool same_text(Assembler& as) {
  const char* first = as.at = skip_space(as.at);
  const char* last = first;
  refuse_lookalikes(as, first);
  while (!at_end(as) && *as.at != ',') last = as.at = *as.at == '"' || *as.at == '\'' ? skip_quoted(as.at) : as.at + 1;
  expect(as, ',');
  return (between(first, last) == read_rest(as)) == Wanted;
}

template <bool Wanted>
bool same_string(Assembler& as) {
  const auto string = [&] {
    if (peek(as) != '"') fail_expected(as, "a string in quotes");
    return read_name(as);
  };
  const std::string_view first = string();
  expect(as, ',');
  return (first == string()) == Wanted;
}

Conditional& innermost(Assembler& as, bool before_else) {
  if (as.conditionals.empty()) fail(as, as.directive, format("this {} has no .if", as.directive));
  if (before_else && as.conditionals.back().in_else)
    fail(as, as.directive, format("{} cannot follow .else", as.directive));
  return as.conditionals.back();
}

void else_if(Assembler& as) {
  innermost(as, true);
  test_branch(as, compares<std::not_equal_to<>>);
}

void otherwise(Assembler& as) {
  Conditional& conditional = innermost(as, true);
  conditional.in_else = true;
  as.skipping = conditional.taken;
  expect_end(as);
}

void close(Assembler& as) {
  as.skipping = innermost(as, false).outer_skipping;
  as.conditionals.pop_back();
  expect_end(as);
}

constexpr Directive conditional_table[] = {
    {".endif", close},
    {".else", otherwise},
    {".elseif", else_if},
    {".if", open<compares<std::not_equal_to<>>>},
    {".ifne", open<compares<std::not_equal_to<>>>},
    {".ifeq", open<compares<std::equal_to<>>>},
    {".ifge", open<compares<std::greater_equal<>>>},
    {".ifgt", open<compares<std::greater<>>>},
    {".ifle", open<compares<std::less_equal<>>>},
    {".iflt", open<compares<std::less<>>>},
    {".ifb", open<is_blank<true>>},
    {".ifnb", open<is_blank<false>>},
    {".ifc", open<same_text<true>>},
    {".ifnc", open<same_text<false>>},
    {".ifeqs", open<same_string<true>>},
    {".ifnes", open<same_string<false>>},
    {".ifdef", open<is_defined<true>>},
    {".ifndef", open<is_defined<false>>},
    {".ifnotdef", open<is_defined<false>>},
};

const Directive* conditional_named(std::string_view word) {
  for (const Directive& directive : conditional_table) {
    if (equals_ignoring_case(word, directive.name)) return &directive;
  }
  return nullptr;
}

// A false branch may hold any text, but a stray character must not hide the directive that ends it.
const Directive* conditional_at(Assembler& as, const char* at) {
  const char* end = *at == '.' ? at + 1 : at;
  if (*at == '.' && ((at[1] | 0x20) == 'i' || (at[1] | 0x20) == 'e')) {
    end = word_end(at);
    if (const Directive* directive = conditional_named(between(at, end))) return directive;
  }
  if (!is_plain_ascii(*end) && conditional_named(word_behind_strays(at)) != nullptr) [[unlikely]] {
    report_stray(as, find_stray_character(at));
    throw AbandonAssembly();
  }
  return nullptr;
}

}  // namespace

Directives conditional_directives() { return conditional_table; }

void skip_false_branch(Assembler& as) {
  while (as.skipping && as.at < as.end) {
    const char* at = skip_space(skip_blanks(as.at));
    if (const Directive* directive = conditional_at(as, at)) {
      as.statement = at;
      as.directive = {at, directive->name.size()};
      as.at = end_of(as.directive);
      directive->run(as);
      as.at = next_line(as.at);
    } else {
      as.at = skip_statement(at);
    }
  }
}

}  // namespace wavesmith::core
