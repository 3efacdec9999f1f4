// Numbers, strings and names as the GNU assembler writes them, in text as cursor.hpp describes it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "syntax/parse.hpp"
#include "syntax/scan.hpp"

namespace wavesmith::core {

struct NumberToken {
  __uint128_t value = 0;  // for a real number, the bits of a double
  bool real = false;
};

/// Whether a number starts here: a digit, or the dot of `.5` but not that of the name `.5x`.
bool starts_number(const char* at);

/// Each of these moves `at` past the token, or fills `error` and returns false.
bool scan_number(const char*& at, NumberToken& number, SyntaxError& error);
bool scan_character(const char*& at, std::int64_t& value, SyntaxError& error);
/// Gives what stands between the quotes, as it is.
bool scan_string(const char*& at, std::string_view& inside, SyntaxError& error);

/// Appends the inside of a string with its escapes replaced. The GNU assembler defines a long `\x` escape as its
/// last two digits, which `strict` refuses.
bool unescape(std::string_view inside, bool strict, std::string& out, SyntaxError& error);

/// In quotes, with escapes.
std::string quote(std::string_view text);

/// A symbol's name, in quotes if it needs them.
std::string spell_name(std::string_view name);

/// The word, string or single byte at `at`, for marking it. Empty at the end of a statement.
std::string_view token_at(const char* at);

std::string lower_case(std::string_view text);

/// `lower` is in lower case.
inline bool equals_ignoring_case(std::string_view text, std::string_view lower) {
  if (text.size() != lower.size()) return false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if ((text[i] >= 'A' && text[i] <= 'Z' ? text[i] | 0x20 : text[i]) != lower[i]) return false;
  }
  return true;
}

/// The comment that the statement opens and nothing closes, or null.
const char* find_unclosed_comment(const char* statement);

}  // namespace wavesmith::core
