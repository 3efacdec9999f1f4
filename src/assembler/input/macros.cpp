// Defining and calling macros, and the repetitions, which are macros without a name.
#include <algorithm>

#include "assembler/input/pasted_text.hpp"
#include "assembler/state.hpp"
#include "base/format.hpp"
#include "isa/mnemonics.hpp"
#include "syntax/tokens.hpp"

namespace wavesmith::core {
namespace {

// Each use of a parameter is looked up in the list.
constexpr std::size_t most_parameters = 1000;

auto name_of(const Assembler& as) {
  return [&as](std::uint32_t number) { return as.macros[number - 1].name; };
}

Macro* find_macro(Assembler& as, std::string_view name) {
  const std::uint32_t number = as.macro_names.find(name, name_of(as));
  return number != 0 && as.macros[number - 1].defined ? &as.macros[number - 1] : nullptr;
}

bool is_any(std::string_view word, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (equals_ignoring_case(word, name)) return true;
  }
  return false;
}

// 1 for a directive that opens a body of this kind, and -1 for one that closes it.
int nesting_change(std::string_view word, bool macro) {
  if (macro) return is_any(word, {".macro"}) ? 1 : -int(is_any(word, {".endm", ".endmacro"}));
  return is_any(word, {".rept", ".rep", ".irp", ".irpc"}) ? 1 : -int(is_any(word, {".endr"}));
}

// Takes the lines after this one up to the closing directive, and moves past that.
void read_body(Assembler& as, bool macro, Body& body) {
  const char* first = skip_statement(as.at);
  body.statements = 0;
  int open = 1;
  for (const char* line = first; line < as.end; ++body.statements) {
    const char* at = skip_space(skip_blanks(line));
    const char* end = *at == '.' ? word_end(at) : at;
    const int change = end != at ? nesting_change(between(at, end), macro) : 0;
    if (change == 0 && !is_plain_ascii(*end) && nesting_change(word_behind_strays(at), macro) != 0) [[unlikely]] {
      report_stray(as, find_stray_character(at));
      throw AbandonAssembly();
    }
    open += change;
    if (open == 0) {
      body.text = between(first, line);
      as.at = end;
      expect_end(as);
      charge_expansion(as, 0, as.depth > 1 ? body.text.size() : 0, as.directive);
      return;
    }
    line = skip_statement(at);
  }
  as.at = as.end - 1;
  fail(as, as.directive, format("this {} has no {}", as.directive, macro ? ".endm" : ".endr"));
}

// After an error in the first line, the body is passed over so that it brings no more.
template <typename ReadHead>
void read_definition(Assembler& as, bool macro, Body& body, ReadHead read_head) {
  try {
    read_head();
    expect_end(as);
  } catch (const AbandonStatement&) {
    read_body(as, macro, body);
    throw;
  }
  read_body(as, macro, body);
}

Parameter read_parameter(Assembler& as, const std::vector<Parameter>& earlier) {
  const std::string_view name = read_name(as);
  if (std::ranges::find(earlier, name, &Parameter::name) != earlier.end()) {
    fail(as, name, format("the macro already has a parameter '{}'", name));
  }
  if (!earlier.empty() && earlier.back().vararg) fail(as, name, "no parameter can follow one that is :vararg");
  if (earlier.size() == most_parameters)
    fail(as, name, format("a macro can have at most {} parameters", most_parameters));
  Parameter parameter{keep(as, name)};
  if (accept(as, ':')) {
    const std::string_view qualifier = read_name(as);
    parameter.required = qualifier == "req";
    parameter.vararg = qualifier == "vararg";
    if (!parameter.required && !parameter.vararg)
      fail(as, qualifier, format("expected req or vararg, not '{}'", qualifier));
  }
  if (accept(as, '=')) {
    ArgumentList fallback;
    fallback.spans.push_back(read_argument(as, fallback));
    parameter.fallback = keep(as, fallback[0]);
    if (parameter.required)
      report(as, Severity::warning, name, format("'{}' is required, so its default is never used", name));
  }
  return parameter;
}

void define_macro(Assembler& as) {
  Macro macro;
  std::string_view name;
  read_definition(as, true, macro.body, [&] {
    name = read_name(as);
    if (find_macro(as, name) != nullptr)
      fail(as, name, format("the macro '{}' is already defined; .purgem removes it", name));
    for (accept(as, ','); !at_end(as); accept(as, ',')) {
      macro.body.parameters.push_back(read_parameter(as, macro.body.parameters));
    }
  });
  // A definition is kept to the end, and its pieces can take several times the room of its text.
  charge_expansion(as, 0, as.depth > 1 ? 2 * (sizeof macro + sizeof(SourceText)) + 8 * macro.body.text.size() : 0,
                   name);
  macro.name = keep(as, name);
  macro.body.text = keep_body(as, macro.body.text);
  as.macros.push_back(std::move(macro));
  as.macro_names.entry(name, name_of(as)) = std::uint32_t(as.macros.size());
  if (find_mnemonic(name).index != 0) ++as.hidden_mnemonics;
}

void purge_macro(Assembler& as) {
  const std::string_view name = read_name(as);
  expect_end(as);
  Macro* macro = find_macro(as, name);
  if (macro == nullptr) fail(as, name, format("no macro is called '{}'", name));
  macro->defined = false;
}

void exit_macro(Assembler& as) {
  expect_end(as);
  if (as.expansion_depth == 0) fail(as, as.directive, format("{} stands outside any macro", as.directive));
  leave_expansion(as);
}

void stray_end_of_repetition(Assembler& as) { fail(as, as.directive, "this .endr has no .rept, .irp or .irpc"); }

// `read_head` fills the frame's arguments, and returns the number of rounds.
void repeat(Assembler& as, std::uint64_t (*read_head)(Assembler&, Frame&)) {
  Frame& frame = next_frame(as);
  frame.body = &frame.repeated;
  frame.repeated.parameters.clear();
  for (std::vector<Piece>& pieces : frame.repeated.pieces) pieces.clear();
  frame.arguments.clear();
  frame.round = 0;
  read_definition(as, false, frame.repeated, [&] { frame.rounds = read_head(as, frame); });
  if (frame.rounds == 0 || frame.repeated.text.empty()) return;
  // Refusing a huge count now saves the time that it would take to get there.
  if (frame.rounds > as.options.limits.expanded_statements &&
      frame.repeated.text.find(".exitm") == std::string_view::npos) {
    charge_expansion(as, frame.rounds, 0, as.directive);
  }
  enter_body(as, Call::Kind::repetition, as.directive);
}

std::uint64_t read_count(Assembler& as, Frame& /*frame*/) {
  const Number count = read_number(as);
  if (count.value < 0) fail(as, count.where, format("the count is negative: {}", count.value));
  return std::uint64_t(count.value);
}

std::uint64_t read_values(Assembler& as, Frame& frame) {
  frame.repeated.parameters.push_back({read_name(as)});
  expect(as, ',');
  read_arguments(as, frame.arguments);
  return frame.arguments.spans.size();
}

std::uint64_t read_letters(Assembler& as, Frame& frame) {
  if (read_values(as, frame) != 1) fail(as, as.directive, ".irpc takes one word or string");
  std::vector<ArgumentList::Span>& spans = frame.arguments.spans;
  const ArgumentList::Span word = spans[0];
  spans.clear();
  for (std::uint32_t i = 0; i < word.length; ++i) spans.push_back({word.offset + i, 1, true});
  return spans.size();
}

template <bool Assembler::* Mode, bool On>
void set_mode(Assembler& as) {
  expect_end(as);
  as.*Mode = On;
}

void enable_macros(Assembler& as) {
  set_mode<&Assembler::macros_enabled, true>(as);
  ++as.hidden_mnemonics;
}

constexpr Directive macro_table[] = {
    {".macro", define_macro},
    {".endm", exit_macro},
    {".endmacro", exit_macro},
    {".exitm", exit_macro},
    {".purgem", purge_macro},
    {".rept", [](Assembler& as) { repeat(as, read_count); }},
    {".rep", [](Assembler& as) { repeat(as, read_count); }},
    {".irp", [](Assembler& as) { repeat(as, read_values); }},
    {".irpc", [](Assembler& as) { repeat(as, read_letters); }},
    {".endr", stray_end_of_repetition},
    {".altmacro", set_mode<&Assembler::altmacro, true>},
    {".noaltmacro", set_mode<&Assembler::altmacro, false>},
    {".macros_on", enable_macros},
    {".macros_off", set_mode<&Assembler::macros_enabled, false>},
};

}  // namespace

Directives macro_directives() { return macro_table; }

bool is_macro(Assembler& as, std::string_view name) { return as.macros_enabled && find_macro(as, name) != nullptr; }

bool call_macro(Assembler& as, std::string_view name) {
  Macro* macro = find_macro(as, name);
  if (macro == nullptr || !as.macros_enabled || reads_written_text(as)) return false;
  Frame& frame = next_frame(as);
  read_arguments(as, *macro, name, frame.arguments);
  frame.body = &macro->body;
  frame.round = macro->calls++;
  enter_body(as, Call::Kind::macro, name);
  ++as.macro_calls;
  return true;
}

}  // namespace wavesmith::core
