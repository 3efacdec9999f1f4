#include "assembler/statement.hpp"

#include "assembler/input/pasted_text.hpp"
#include "assembler/input/preprocessor.hpp"
#include "assembler/state.hpp"
#include "base/format.hpp"
#include "syntax/tokens.hpp"

namespace wavesmith::core {

void report(Assembler& as, Severity severity, Position position, std::string message) {
  const AssemblerOptions& options = as.options;
  if (severity == Severity::warning && options.no_warnings) return;
  if (severity == Severity::warning && options.fatal_warnings) severity = Severity::error;
  if (severity != Severity::error && as.diagnostics.size() - as.error_count >= options.limits.errors) return;
  if (severity == Severity::error && as.error_count++ >= options.limits.errors) {
    as.diagnostics.push_back(
        {.location = {.file = as.sources[0].name},
         .message = format("stopping after {} errors (the limit 'errors')", options.limits.errors)});
    throw AbandonAssembly();
  }
  as.diagnostics.push_back({severity, location_of(as, position), std::move(message), call_notes(as, position)});
  // One message is enough for a listing, but LLVM's tools give each bad line its own.
  if (severity == Severity::error && explain_listing(as.diagnostics.back()) && has(as, Quirk::stops_when_hopeless))
    throw AbandonAssembly();
}

void report(Assembler& as, Severity severity, std::string_view where, std::string message) {
  if (where.empty() && where.data() != nullptr) where = token_at(skip_space(where.data()));
  // A character that the reader cannot see is the likeliest cause of whatever went wrong in its line.
  if (severity == Severity::error && as.statement != nullptr && where.data() >= as.statement &&
      where.data() <= statement_end(as.statement)) {
    if (const std::string_view stray = find_stray_character(as.statement); !stray.empty())
      return report_stray(as, stray);
    message += lookalike_remark(where == "\"" ? token_at(where.data()) : where);
  }
  report(as, severity, position_of(as, where), std::move(message));
}

void report_stray(Assembler& as, std::string_view character) {
  report(as, Severity::error, origin_of(as, character), stray_message(first_character(character)));
  if (!as.first_stray) as.first_stray = as.diagnostics.back();
}

void fail(Assembler& as, std::string_view where, std::string message) {
  report(as, Severity::error, where, std::move(message));
  throw AbandonStatement();
}

void fail(Assembler& as, SyntaxError error) { fail(as, error.where, std::move(error.message)); }

void fail_expected(Assembler& as, std::string_view what) {
  const std::string_view found = token_at(skip_space(as.at));
  if (!found.empty() && !is_plain_ascii(found[0])) refuse_strays(as, found.data());
  fail(as, found, found.empty() ? format("expected {}", what) : format("expected {}, not '{}'", what, found));
}

void fail_limit(Assembler& as, Position position, std::string_view what, std::string_view limit, std::uint64_t value) {
  report(as, Severity::error, position, format("{}: the limit '{}' is {}", what, limit, value));
  throw AbandonAssembly();
}

void expect(Assembler& as, char byte) {
  if (!accept(as, byte)) fail_expected(as, format("'{}'", byte));
}

void expect_end(Assembler& as) {
  if (!at_end(as)) fail_expected(as, "the end of the statement");
}

std::string_view read_name(Assembler& as) {
  if (peek(as) == '"') {
    std::string_view inside;
    SyntaxError error;
    if (!scan_string(as.at, inside, error)) fail(as, std::move(error));
    return inside;
  }
  const char* first = as.at;
  if (!continues_identifier(*first) || *first == '?' || is_digit(*first)) fail_expected(as, "a name");
  for (as.at = word_end(first); *as.at == '@';) as.at = word_end(as.at + 1);
  return between(first, as.at);
}

std::string read_string(Assembler& as) {
  if (peek(as) != '"') fail_expected(as, "a string in quotes");
  std::string text;
  SyntaxError error;
  if (!unescape(read_name(as), !has(as, Quirk::lenient_escapes), text, error)) fail(as, std::move(error));
  return text;
}

Operand read_expression(Assembler& as) {
  const char* first = as.at = skip_space(as.at);
  Expression value;
  SyntaxError error;
  if (!parse_expression(as, as.at, false, value, error)) fail(as, std::move(error));
  return {value, between(first, as.at)};
}

Number read_number(Assembler& as) {
  const Operand operand = read_expression(as);
  if (operand.value.deferred == 0) return {operand.value.constant, operand.where};
  const auto value = known_value(as, operand.value);
  if (!value) fail(as, operand.where, obstacle(as, operand.value.deferred));
  return {*value, operand.where};
}

std::string_view read_rest(Assembler& as) {
  const char* first = skip_space(as.at);
  const char* last = as.at = statement_end(first);
  while (last > first && (last[-1] == ' ' || last[-1] == '\t')) --last;
  return between(first, last);
}

bool next_statement(Assembler& as) {
  for (const char* at = statement_end(as.at); (at = next_line(at)) < as.end;) {
    at = skip_space(at);
    if (*at == '#') {
      refuse_preprocessor_line(as, at);
    } else if (!at_statement_end(at)) {
      as.statement = as.at = at;
      return true;
    }
  }
  as.at = as.end - 1;
  return false;
}

std::string_view read_lines_until(Assembler& as, std::string_view last) {
  if (const std::string_view stray = find_stray_character(as.at); !stray.empty()) report_stray(as, stray);
  const char* first = next_line(statement_end(as.at));
  for (const char* line = first; line < as.end; line = next_line(line)) {
    const char* word = skip_blanks(line);
    if (*word == last[0] && word_at(word) == last) {
      as.at = word + last.size();
      return between(first, line);
    }
    if (*word == '#') refuse_preprocessor_line(as, word, true);
  }
  for (const char* line = first; line < as.end; line = next_line(line)) {
    if (word_behind_strays(line) == last) refuse_strays(as, as.at = line);
  }
  as.at = as.end - 1;
  fail(as, as.directive, format("this {} has no {}", as.directive, last));
}

std::string_view keep(Assembler& as, std::string_view text) {
  if (text.empty()) return "";
  auto* copy = static_cast<char*>(as.arena.allocate(text.size(), 1));
  return between(copy, put(copy, text));
}

}  // namespace wavesmith::core
