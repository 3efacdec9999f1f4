// Reading the operands of a directive, and complaining about them.
// Each reader skips blanks, moves Assembler::at past what it reads, and calls `fail` if that is not there.
// A `where` is a part of the text being read; if it is empty, the token that starts there is marked.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "assembler/expression/expression.hpp"

namespace wavesmith::core {

/// Thrown after an error is recorded. Assembly goes on with the line after the one that Assembler::at is in.
struct AbandonStatement {};

/// Thrown after the error that says why assembly cannot go on.
struct AbandonAssembly {};

void report(Assembler& as, Severity severity, Position position, std::string message);
void report(Assembler& as, Severity severity, std::string_view where, std::string message);
/// The error for a character that stands where only ASCII can.
void report_stray(Assembler& as, std::string_view character);
[[noreturn]] void fail(Assembler& as, std::string_view where, std::string message);
[[noreturn]] void fail(Assembler& as, SyntaxError error);

/// "expected X", at the next token.
[[noreturn]] void fail_expected(Assembler& as, std::string_view what);

/// Ends assembly with a message that names a member of Limits.
[[noreturn]] void fail_limit(Assembler& as, Position position, std::string_view what, std::string_view limit,
                             std::uint64_t value);

void expect(Assembler& as, char byte);

/// Checks that the statement ends here. The statement loop does this too, after each directive.
void expect_end(Assembler& as);

/// An identifier, or the inside of a string. The view lasts as long as the text being read; see `keep`.
std::string_view read_name(Assembler& as);

/// A quoted string, with its escapes replaced.
std::string read_string(Assembler& as);

struct Operand {
  Expression value;
  std::string_view where;
};
Operand read_expression(Assembler& as);

struct Number {
  std::int64_t value = 0;
  std::string_view where;
};

/// An expression whose value must be known now.
Number read_number(Assembler& as);

/// The rest of the statement, without its comment and the blanks around it.
std::string_view read_rest(Assembler& as);

/// For directives that span lines: leaves the current line, whatever remains of it, and goes to the first token of
/// the next statement. Returns false, at the last line's end, if the file or macro has no further statement.
bool next_statement(Assembler& as);

/// The lines from the next one up to the line that starts with the word `last`, as they stand in the text being
/// read, comments included. Moves past `last`.
std::string_view read_lines_until(Assembler& as, std::string_view last);

/// Pads up to an offset in the current section, as `.org` and `. =` do.
void move_to(Assembler& as, Operand place, std::uint8_t pattern);

/// A copy that lives as long as the assembler.
std::string_view keep(Assembler& as, std::string_view text);

}  // namespace wavesmith::core
