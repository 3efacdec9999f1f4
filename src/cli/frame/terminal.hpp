// The program's standard streams.
#pragma once

#include <cstdio>
#include <string_view>

namespace wavesmith::cli {

/// True for a terminal, unless NO_COLOR is set or TERM is `dumb`.
bool wants_colour(std::FILE* stream);

/// Writes to standard output. A failure is reported when the command ends.
void print(std::string_view text);

/// `wavesmith: error: message` on standard error, with control characters escaped.
void print_error(std::string_view message);
void print_warning(std::string_view message);

}  // namespace wavesmith::cli
