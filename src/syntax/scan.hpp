// Finding the ends of words, lines and statements sixteen bytes at a time, in text as cursor.hpp describes it.
#pragma once

#include <bit>
#include <string_view>

#include "syntax/cursor.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace wavesmith::core {

/// For other processors, and as what the tests hold the vector code against.
namespace portable {

template <char... Letters>
const char* find_first(const char* at) {
  while (((*at != Letters) && ...)) ++at;
  return at;
}

inline const char* find_newline(const char* at) { return find_first<'\n'>(at); }

inline const char* skip_blanks(const char* at) {
  while (*at == ' ' || *at == '\t') ++at;
  return at;
}

inline const char* word_end(const char* at) { return at + word_at(at).size(); }

}  // namespace portable

#ifdef __SSE2__
// NOLINTBEGIN(portability-simd-intrinsics): the portable path is above

inline __m128i sixteen_bytes(const char* at) { return _mm_loadu_si128(reinterpret_cast<const __m128i*>(at)); }

template <char... Letters>
unsigned bytes_among(__m128i text) {
  return unsigned(_mm_movemask_epi8((_mm_cmpeq_epi8(text, _mm_set1_epi8(Letters)) | ...)));
}

/// The first of these bytes. '\n' must be one of them.
template <char... Letters>
const char* find_first(const char* at) {
  for (;; at += 16) {
    if (const unsigned found = bytes_among<Letters...>(sixteen_bytes(at))) return at + std::countr_zero(found);
  }
}

/// Up to 64 bytes away, it takes no branch that depends on the distance.
inline const char* find_newline(const char* at) {
  for (;; at += 64) {
    const auto part = [&](int i) { return std::uint64_t{bytes_among<'\n'>(sixteen_bytes(at + i))} << i; };
    if (const std::uint64_t found = part(0) | part(16) | part(32) | part(48))
      return at + unsigned(std::countr_zero(found));
  }
}

inline const char* skip_blanks(const char* at) {
  for (;; at += 16) {
    const unsigned others = bytes_among<' ', '\t'>(sixteen_bytes(at)) ^ 0xffff;
    if (others != 0) return at + std::countr_zero(others);
  }
}

inline const char* word_end(const char* at) {
  const auto within = [](__m128i text, char low, char high) {
    return _mm_cmplt_epi8(_mm_add_epi8(text, _mm_set1_epi8(char(0x80 - low))), _mm_set1_epi8(char(0x81 + high - low)));
  };
  for (;; at += 16) {
    const __m128i text = sixteen_bytes(at);
    const __m128i ranges = within(text | _mm_set1_epi8(0x20), 'a', 'z') | within(text, '0', '9');
    const unsigned others = (unsigned(_mm_movemask_epi8(ranges)) | bytes_among<'_', '.', '$', '?'>(text)) ^ 0xffff;
    if (others != 0) return at + std::countr_zero(others);
  }
}

// NOLINTEND(portability-simd-intrinsics)
#else

using portable::find_first;
using portable::find_newline;
using portable::skip_blanks;
using portable::word_end;

#endif

inline std::string_view between(const char* first, const char* end) { return {first, std::size_t(end - first)}; }
inline const char* end_of(std::string_view text) { return text.data() + text.size(); }

/// The start of the next line, whatever lies between.
inline const char* next_line(const char* at) {
  at = find_first<'\n', '\r'>(at);
  return at + (at[0] == '\r' && at[1] == '\n' ? 2 : 1);
}

/// Past the string or character constant that starts at `at`, or at the line's end if it is not closed.
inline const char* skip_quoted(const char* at) {
  if (*at == '\'') {
    const int length = at[1] == '\\' ? 3 : 2;
    return at[1] != '\n' && at[length - 1] != '\n' && at[length] == '\'' ? at + length + 1 : at + 1;
  }
  for (++at; *at != '"' && *at != '\n'; ++at) {
    if (*at == '\\' && at[1] != '\n') ++at;
  }
  return *at == '"' ? at + 1 : at;
}

/// Where at_statement_end first holds, outside strings and block comments.
inline const char* statement_end(const char* at) {
  for (;;) {
    at = find_first<'\n', '\r', ';', '/', '"', '\''>(at);
    if (at_statement_end(at)) return at;
    if (*at != '/') {
      at = skip_quoted(at);
    } else {
      at = at[1] == '*' ? skip_block_comment(at) : at + 1;
    }
  }
}

/// The start of the line after the statement whose first token is at `at`.
inline const char* skip_statement(const char* at) {
  if (*at != '#') at = statement_end(at);
  return *at == '\n' ? at + 1 : next_line(at);
}

}  // namespace wavesmith::core
