#include "syntax/tokens.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <limits>

#include "base/format.hpp"

namespace wavesmith::core {
namespace {

bool refuse(SyntaxError& error, std::string_view where, std::string message) {
  error = {where, std::move(message)};
  return false;
}

// 16 for anything that is no digit.
unsigned digit_value(char c) {
  if (is_digit(c)) return unsigned(c - '0');
  const auto byte = unsigned((c | 0x20) - 'a');
  return byte < 6 ? byte + 10 : 16;
}

const char* skip_digits(const char* at, unsigned base) {
  while (digit_value(*at) < base) ++at;
  return at;
}

bool scan_real(const char*& at, bool hex, NumberToken& number, SyntaxError& error) {
  const char* digits = hex ? at + 2 : at;
  const char* end = skip_digits(digits, hex ? 16 : 10);
  if (*end == '.') end = skip_digits(end + 1, hex ? 16 : 10);
  bool tiny = false;
  if ((*end | 0x20) == (hex ? 'p' : 'e')) {
    tiny = end[1] == '-';
    end = skip_digits(end + (tiny || end[1] == '+' ? 2 : 1), 10);
  } else if (hex) {
    return refuse(error, between(at, end), "a hexadecimal floating-point number needs an exponent, as in 0x1.8p3");
  }
  double value = 0;
  const auto read = std::from_chars(digits, end, value, hex ? std::chars_format::hex : std::chars_format::general);
  if (read.ec == std::errc::invalid_argument) return refuse(error, between(at, end), "invalid floating-point number");
  if (read.ec == std::errc::result_out_of_range) value = tiny ? 0 : std::numeric_limits<double>::infinity();
  number = {std::bit_cast<std::uint64_t>(value), true};
  at = end;
  return true;
}

}  // namespace

bool starts_number(const char* at) {
  if (*at != '.') return is_digit(*at);
  const char* end = skip_digits(at + 1, 10);
  return end != at + 1 && (!continues_identifier(*end) || (*end | 0x20) == 'e');
}

bool scan_number(const char*& at, NumberToken& number, SyntaxError& error) {
  unsigned base = 10;
  const char* digits = at;
  if (at[0] == '0') {
    const char prefix = char(at[1] | 0x20);
    if (prefix == 'x' || (prefix == 'b' && is_digit(at[2]))) {
      base = prefix == 'x' ? 16 : 2;
      digits += 2;
    } else if (at[1] != '.') {
      base = 8;
    }
  }
  const char* end = skip_digits(digits, std::max(base, 10U));
  if (base == 10 && (*end == '.' || (*end | 0x20) == 'e')) return scan_real(at, false, number, error);
  if (base == 16 && (*end == '.' || (*end | 0x20) == 'p')) return scan_real(at, true, number, error);
  if (end == digits) return refuse(error, word_at(at), "expected hexadecimal digits after 0x");

  number = {};
  for (; digits != end; ++digits) {
    const unsigned digit = digit_value(*digits);
    if (digit >= base) {
      return refuse(error, word_at(at),
                    base == 8 ? format("a number that starts with 0 is octal, and {} is no octal digit", digit)
                              : format("{} is no binary digit", digit));
    }
    if (__builtin_mul_overflow(number.value, base, &number.value) ||
        __builtin_add_overflow(number.value, digit, &number.value)) {
      return refuse(error, word_at(at), "the number is too large");
    }
  }
  // C's suffixes mean nothing.
  for (const char suffix : {'u', 'l', 'l'}) end += (*end | 0x20) == suffix ? 1 : 0;
  at = end;
  return true;
}

bool scan_character(const char*& at, std::int64_t& value, SyntaxError& error) {
  const char* end = skip_quoted(at);
  if (end == at + 1) return refuse(error, {at, 1}, "expected one character between single quotes");
  const std::size_t escape = at[1] == '\\' ? std::string_view("tnbfr").find(at[2]) : std::string_view::npos;
  value = std::int64_t{escape == std::string_view::npos ? end[-2] : "\t\n\b\f\r"[escape]};
  at = end;
  return true;
}

bool scan_string(const char*& at, std::string_view& inside, SyntaxError& error) {
  const char* end = at + 1;
  for (; *end != '"'; ++end) {
    if (*end == '\\') ++end;
    if (end[0] == '\n' && end[1] == '\0') return refuse(error, {at, 1}, "this string has no closing quote");
  }
  inside = between(at + 1, end);
  at = end + 1;
  return true;
}

bool unescape(std::string_view inside, bool strict, std::string& out, SyntaxError& error) {
  for (const char* at = inside.data(); at < end_of(inside);) {
    if (*at != '\\') {
      out += *at++;
      continue;
    }
    const char* escape = at++;
    unsigned value = 0;
    if ((*at | 0x20) == 'x' && digit_value(at[1]) < 16) {
      for (++at; digit_value(*at) < 16 && (value <= 0xff || !strict); ++at) value = value * 16 + digit_value(*at);
      if (value > 0xff && strict)
        return refuse(error, between(escape, at),
                      "a hexadecimal escape takes every digit after it, and goes up to \\xff");
    } else if (digit_value(*at) < 8) {
      for (; at < escape + 4 && digit_value(*at) < 8; ++at) value = value * 8 + digit_value(*at);
      if (value > 0xff) return refuse(error, between(escape, at), "an octal escape goes up to \\377");
    } else if (const std::size_t known = std::string_view("bfnrt\"\\").find(*at++); known != std::string_view::npos) {
      value = std::uint8_t("\b\f\n\r\t\"\\"[known]);
    } else {
      return refuse(error, between(escape, at), format("unknown escape '{}'", between(escape, at)));
    }
    out += char(value);
  }
  return true;
}

std::string quote(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    if (const std::size_t known = std::string_view("\b\f\n\r\t\"\\").find(c); known != std::string_view::npos) {
      out += {'\\', "bfnrt\"\\"[known]};
    } else if (c >= ' ' && c <= '~') {
      out += c;
    } else {
      out += format("\\{:03o}", std::uint8_t(c));
    }
  }
  return out + '"';
}

std::string spell_name(std::string_view name) {
  const bool plain = std::ranges::all_of(name, [](char c) { return continues_identifier(c) && c != '?'; });
  return plain && !name.empty() && !is_digit(name[0]) ? std::string(name) : format("\"{}\"", name);
}

std::string_view token_at(const char* at) {
  if (at_statement_end(at)) return between(at, at);
  if (*at == '"') return between(at, skip_quoted(at));
  return continues_identifier(*at) ? word_at(at) : std::string_view(at, 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? char(c | 0x20) : c;
  return lower;
}

const char* find_unclosed_comment(const char* statement) {
  for (const char* at = statement; !at_statement_end(at);) {
    if (at[0] == '/' && at[1] == '*') {
      const char* end = skip_block_comment(at);
      if (end < at + 4 || end[-2] != '*' || end[-1] != '/') return at;
      at = end;
    } else {
      at = *at == '"' || *at == '\'' ? skip_quoted(at) : at + 1;
    }
  }
  return nullptr;
}

}  // namespace wavesmith::core
