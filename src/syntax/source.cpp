// Reading a register or a constant, with the signs and functions that may stand around it.
#include <charconv>
#include <cmath>

#include "syntax/scanner.hpp"

namespace wavesmith::core {
namespace {

enum class File : std::uint8_t { vgpr, sgpr, agpr, trap };

// The length of a register file's name at `at`, or 0.
unsigned file_prefix(const char* at, File& file) {
  switch (*at) {
    case 'v': file = File::vgpr; return 1;
    case 's': file = File::sgpr; return 1;
    case 'a': file = File::agpr; return at[1] == 'c' && at[2] == 'c' ? 3 : 1;
    case 't': file = File::trap; return at[1] == 't' && at[2] == 'm' && at[3] == 'p' ? 4 : 0;
    default: return 0;
  }
}

bool is_tuple_size(std::int64_t dwords, File file) {
  if (file == File::trap) return std::has_single_bit(std::uint64_t(dwords));
  return dwords <= 12 || dwords == 16 || dwords == 32;
}

bool name_tuple(Scanner& scanner, Source& source, const char* begin, File file, std::int64_t first,
                std::int64_t dwords) {
  if (!is_tuple_size(dwords, file))
    return scanner.fail(begin, scanner.at,
                        file == File::trap ? "a tuple of trap registers has 1, 2, 4, 8 or 16"
                                           : "a tuple has 1 to 12, 16 or 32 registers");
  const bool scalar = file == File::sgpr || file == File::trap;
  if (scalar && first % scalar_alignment(unsigned(dwords)) != 0) {
    return scanner.fail(begin, scanner.at,
                        dwords == 2 ? "a pair of scalar registers must start at an even one"
                                    : "a tuple of more than two scalar registers must start at a multiple of 4");
  }
  unsigned base = file == File::agpr ? first_agpr_code : first_vgpr_code;
  unsigned count = registers_per_file;
  if (scalar) {
    base = file == File::sgpr ? 0 : scanner.set.first_trap_register;
    count = file == File::sgpr ? scanner.set.sgpr_count : value_of(scanner.target, Property::trap_registers);
  }
  if (first + (file == File::vgpr && has(scanner.target, Feature::high_vgprs) ? 1 : dwords) > count) {
    scanner.fail(Cause::absent_register, begin, scanner.at);
    scanner.failure.highest = count - 1;
    return false;
  }
  source.value.code = std::uint16_t(base + first);
  source.value.dwords = std::uint8_t(dwords);
  return true;
}

const char* read_half(const char* at, Half& half) {
  if (at[0] != '.' || (at[1] != 'l' && at[1] != 'h')) return at;
  half = at[1] == 'h' ? Half::high : Half::low;
  return at + 2;
}

// After the `[` of `v[1]` or `v[2:3]`.
bool read_range(Scanner& scanner, Source& source, const char* begin, File file) {
  std::int64_t first = 0;
  if (!scanner.integer(first, 0, 0xffff, "a register's number")) return false;
  std::int64_t last = first;
  if (scanner.take(':') && !scanner.integer(last, 0, 0xffff, "a register's number")) return false;
  if (!scanner.expect(']')) return false;
  if (last < first) return scanner.fail(begin, scanner.at, "a range of registers cannot end before it starts");
  if (first == last) scanner.at = read_half(scanner.at, source.value.half);
  return name_tuple(scanner, source, begin, file, first, last - first + 1);
}

bool read_special(Scanner& scanner, Source& source, bool& found) {
  const std::string_view word = word_at(scanner.at);
  for (const SpecialRegister* each = special_registers + 1; each->name.size != 0; ++each) {
    if (each->name.size != word.size() || view(each->name)[0] != word[0] || view(each->name) != word) continue;
    found = true;
    if (!available(*each, scanner.target)) continue;
    scanner.at += word.size();
    source.value.code = each->code;
    source.value.dwords = std::max<std::uint8_t>(1, each->dwords);
    source.any_size = each->dwords == 0;
    return true;
  }
  return !found || scanner.fail(Cause::absent_register, word.data(), word.data() + word.size());
}

// `[v0, v1]`, `[vcc_lo, vcc_hi]`
bool read_register_list(Scanner& scanner, Source& source) {
  const char* begin = scanner.at++;
  Value tuple;
  bool numbered = false;
  do {
    Source part{};
    bool found = false;
    const char* place = skip_space(scanner.at);
    if (*place != '[' && !read_register(scanner, part, found)) return false;
    if (!found || part.value.dwords != 1)
      return scanner.fail(place, found ? scanner.at : token_end(place), "expected a single register");
    const bool part_numbered = is_vector(part.value.code) || scanner.set.special[0][part.value.code] == 0;
    if (part.value.code == vcc_code && tuple.dwords > 1 && scanner.has(Quirk::loads_into_vcc)) numbered = false;
    if (tuple.dwords == 0) {
      tuple = part.value;
      numbered = part_numbered;
      source.any_size = part.any_size;
    } else if (part.value.code != tuple.code + tuple.dwords++ || numbered != part_numbered ||
               part.value.code % registers_per_file == 0) {
      return scanner.fail(place, scanner.at, "the registers of a list must follow one another");
    }
  } while (tuple.dwords < 64 && scanner.take(','));
  if (!scanner.expect(']')) return false;
  if (is_vector(tuple.code))
    return name_tuple(scanner, source, begin, tuple.code < first_agpr_code ? File::vgpr : File::agpr,
                      tuple.code % registers_per_file, tuple.dwords);
  const bool trap = tuple.code >= scanner.set.first_trap_register;
  if (numbered)
    return name_tuple(scanner, source, begin, trap ? File::trap : File::sgpr,
                      tuple.code - (trap ? scanner.set.first_trap_register : 0), tuple.dwords);
  if (tuple.dwords > 1 && !(runs_into_vcc(tuple) && tuple.code % 4 == 0) &&
      (tuple.dwords > 2 || scanner.set.special[1][tuple.code] == 0 || source.any_size)) {
    return scanner.fail(begin, scanner.at, "these registers do not form a pair");
  }
  source.value.code = tuple.code;
  source.value.dwords = tuple.dwords;
  return true;
}

// Whether the digits at `at` go on as those of a real number do.
bool starts_real(const char* at) {
  if (at[0] == '0' && (at[1] | 0x20) == 'x') {
    while (continues_identifier(*at) && (*at | 0x20) != 'p') ++at;
    return (*at | 0x20) == 'p';
  }
  const char* end = at;
  while (is_digit(*end)) ++end;
  if (end == at)
    return at[0] == '.' && is_digit(at[1]) &&
           word_at(at).find_first_not_of("0123456789eE", 1) == std::string_view::npos;
  return *end == '.' || ((*end | 0x20) == 'e' && (at[0] != '0' || end != at + 1));
}

bool read_real(Scanner& scanner, const char* digits, bool negative, Source& source) {
  const bool hex = (digits[1] | 0x20) == 'x';
  const char* limit = digits;
  while (continues_identifier(*limit) || *limit == '+' || *limit == '-') ++limit;
  double number = 0;
  const auto [end, problem] =
      std::from_chars(digits + (hex ? 2 : 0), limit, number, hex ? std::chars_format::hex : std::chars_format::general);
  if (problem != std::errc() || continues_identifier(*end)) {
    return scanner.fail(digits, std::max(end, token_end(digits)),
                        problem == std::errc::result_out_of_range ? "this number is beyond the range of a double"
                                                                  : "this is not a number");
  }
  scanner.at = end;
  source.constant.bits = std::bit_cast<std::uint64_t>(negative ? -number : number);
  source.constant.real = true;
  return true;
}

bool read_number(Scanner& scanner, bool between_bars, Source& source) {
  source.kind = Source::Kind::constant;
  const bool negative = scanner.peek() == '-';
  const char* digits = negative ? skip_space(scanner.at + 1) : scanner.at;
  if (starts_real(digits)) return read_real(scanner, digits, negative, source);
  ExpressionValue value;
  if (!scanner.expression(between_bars, value)) return false;
  if (value.deferred != 0) source.kind = Source::Kind::deferred;
  source.constant.bits = value.deferred != 0 ? value.deferred : std::uint64_t(value.constant);
  return true;
}

bool read_core(Scanner& scanner, bool between_bars, Source& source) {
  bool found = false;
  if (!read_register(scanner, source, found)) return false;
  if (found) return true;
  if (*scanner.at == 'l') {
    if (scanner.take_word("lit", '(')) {
      source.constant.spelling = LiteralSpelling::lit;
    } else if (scanner.take_word("lit64", '(')) {
      source.constant.spelling = LiteralSpelling::lit64;
    }
  } else if (*scanner.at == 'i' && scanner.has(Quirk::inline_call) && scanner.take_word("inline", '(')) {
    source.constant.spelling = LiteralSpelling::as_inline;
  }
  if (source.constant.spelling == LiteralSpelling::plain) return read_number(scanner, between_bars, source);
  return read_number(scanner, false, source) && scanner.expect(')');
}

// A minus before a number belongs to the number.
bool minus_is_modifier(Scanner& scanner) {
  Scanner ahead = scanner;
  ++ahead.at;
  if (is_digit(ahead.peek())) return false;
  if (*ahead.at == '|' || ahead.peek_word() == "abs") return true;
  Source source{};
  bool found = false;
  ahead.reader = nullptr;
  read_register(ahead, source, found);
  return found;
}

bool read_modified(Scanner& scanner, Source& source) {
  Value& value = source.value;
  if (scanner.take_word("sext", '(')) {
    value.sext = true;
    return read_core(scanner, false, source) && scanner.expect(')');
  }

  const bool neg_call = scanner.take_word("neg", '(');
  const bool minus = !neg_call && *scanner.at == '-' && minus_is_modifier(scanner);
  if (minus) ++scanner.at;
  const bool abs_call = scanner.take_word("abs", '(');
  const bool bars = !abs_call && scanner.take('|');
  if (const std::string_view word = scanner.peek_word(); word == "abs" || word == "neg")
    return scanner.fail("write abs(x), neg(x) or neg(abs(x))");
  value.neg = neg_call || minus;
  value.abs = abs_call || bars;
  return read_core(scanner, bars, source) && (!bars || scanner.expect('|')) && (!abs_call || scanner.expect(')')) &&
         (!neg_call || scanner.expect(')'));
}

}  // namespace

bool read_register(Scanner& scanner, Source& source, bool& found) {
  const char first = scanner.peek();
  const char* begin = scanner.at;
  File file{};
  if (const unsigned prefix = file_prefix(begin, file)) {
    const char* at = begin + prefix;
    if (is_digit(*at)) {
      std::int64_t index = 0;
      for (; is_digit(*at); ++at) index = std::min<std::int64_t>(index * 10 + (*at - '0'), 0xffff);
      Half half = Half::whole;
      at = read_half(at, half);
      if (continues_identifier(*at)) return true;
      found = true;
      scanner.at = at;
      source.value.half = half;
      return name_tuple(scanner, source, begin, file, index, 1);
    }
    if (at = skip_space(at); *at == '[') {
      found = true;
      scanner.at = at + 1;
      return read_range(scanner, source, begin, file);
    }
  }
  if (first == '[') {
    found = true;
    return read_register_list(scanner, source);
  }
  return first < 'a' || read_special(scanner, source, found);
}

bool read_source(Scanner& scanner, Source& source) {
  source = {.begin = scanner.at};
  const char first = *scanner.at;
  std::int64_t number = 0;
  bool read = true;
  if (const char* end = first <= '9' ? read_plain_number(scanner.at, number) : nullptr;
      end != nullptr && (*end == ',' || *end == '\n')) {
    source.kind = Source::Kind::constant;
    source.constant.bits = std::uint64_t(number);
    scanner.at = end;
  } else if (first == '-' || first == '|' || (first == 's' && scanner.at[1] == 'e') || first == 'n' ||
             (first == 'a' && scanner.at[1] == 'b')) {
    read = read_modified(scanner, source);
  } else {
    read = read_core(scanner, false, source);
  }
  source.end = scanner.at;
  if (!read) source.begin = nullptr;
  return read;
}

}  // namespace wavesmith::core
