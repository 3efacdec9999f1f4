// Scanning source text. There are no bounds checks: every text ends with '\n', and `text_padding` readable
// zero bytes follow that. A block comment is closed before the text ends, or else runs to the padding.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace wavesmith::core {

inline constexpr std::size_t text_padding = 64;

inline constexpr auto identifier_characters = [] {
  std::array<bool, 256> table{};
  for (int c = 0; c < 256; ++c) {
    table[c] = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '.' ||
               c == '$' || c == '?';
  }
  return table;
}();

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool continues_identifier(char c) { return identifier_characters[std::uint8_t(c)]; }

/// Past the `*/` of the comment that starts at `at`, or at the text's last '\n' if there is none.
inline const char* skip_block_comment(const char* at) {
  for (at += 2; at[0] != '*' || at[1] != '/'; ++at) {
    if (at[0] == '\n' && at[1] == '\0') return at;
  }
  return at + 2;
}

/// Skips blanks and block comments, but not the end of a statement.
inline const char* skip_space(const char* at) {
  for (;;) {
    if (*at == ' ' || *at == '\t') {
      ++at;
    } else if (*at == '/' && at[1] == '*') [[unlikely]] {
      at = skip_block_comment(at);
    } else {
      return at;
    }
  }
}

/// At the end of a line, or at a comment that runs to it.
inline bool at_statement_end(const char* at) {
  return *at == '\n' || *at == ';' || *at == '\r' || (*at == '/' && at[1] == '/');
}

/// The letters, digits and so on that start at `at`; empty if there are none.
inline std::string_view word_at(const char* at) {
  const char* end = at;
  while (continues_identifier(*end)) ++end;
  return {at, std::size_t(end - at)};
}

}  // namespace wavesmith::core
