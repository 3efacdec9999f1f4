// Directives that emit numbers, strings, padding and relocations.
#include <elf.h>

#include <algorithm>
#include <cstdlib>

#include "assembler/listing.hpp"
#include "object/elf/elf.hpp"
#include "syntax/tokens.hpp"

namespace wavesmith::core {
namespace {

template <typename ReadOne>
void read_list(Assembler& as, ReadOne read_one) {
  if (at_end(as)) return;
  do {
    read_one();
  } while (accept(as, ','));
}

// The bits of a number in `size` bytes, which it must fit with or without a sign.
std::uint64_t bits_of(Assembler& as, Number number, unsigned size) {
  if (size >= 8) return std::uint64_t(number.value);
  if (!fits_either(number.value, 8 * size)) fail(as, number.where, describe_overflow(number.value, 8 * size));
  return std::uint64_t(number.value) & ((1ULL << 8 * size) - 1);
}

template <unsigned Size>
std::uint64_t read_integer(Assembler& as) {
  return bits_of(as, read_number(as), Size);
}

// The GNU assembler defines that such a directive does nothing, and the stand-ins keep that.
void report_no_effect(Assembler& as, std::string_view where, std::string_view cause) {
  if (!has(as, Quirk::lenient_counts)) fail(as, where, std::string(cause));
  report(as, Severity::warning, where, format("{}, so nothing is emitted", cause));
}

void put_value(Assembler& as, Operand operand, unsigned size) {
  const auto [value, where] = operand;
  if (value.deferred == 0) bits_of(as, {value.constant, where}, size);
  if (as.options.observer != nullptr && where.data() != nullptr && (as.sections[as.section].flags & SHF_EXECINSTR) != 0)
    as.options.observer->datum(here(as), position_of(as, where));
  emit_value(as, value, size, value.deferred != 0 ? position_of(as, where) : Position());
  constexpr std::array<std::string_view, 4> names = {".byte", ".short", ".long", ".quad"};
  if (as.listing != nullptr)
    list(as, "\t{}\t{}", names[std::size_t(std::countr_zero(size))], expression_text(as, value));
}

void put_number(Assembler& as, std::uint64_t value, unsigned size) {
  put_value(as, {constant(std::int64_t(value))}, size);
}

template <unsigned Size>
void integers(Assembler& as) {
  read_list(as, [&] { put_value(as, read_expression(as), Size); });
}

NumberToken read_number_token(Assembler& as) {
  NumberToken number;
  SyntaxError error;
  as.at = skip_space(as.at);
  if (!starts_number(as.at)) fail_expected(as, "a number");
  if (!scan_number(as.at, number, error)) fail(as, std::move(error));
  return number;
}

void wide_integers(Assembler& as) {
  read_list(as, [&] {
    const char* first = skip_space(as.at);
    const NumberToken number = read_number_token(as);
    if (number.real) fail(as, between(first, as.at), "expected an integer");
    put_number(as, std::uint64_t(number.value), 8);
    put_number(as, std::uint64_t(number.value >> 64), 8);
  });
}

// The bits of a float or a double, rounded once from the text.
template <typename Real>
std::uint64_t read_real(Assembler& as) {
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  const bool negative = accept(as, '-');
  if (!negative) accept(as, '+');
  const Bits sign = Bits(negative) << (8 * sizeof(Bits) - 1);
  const std::string word = lower_case(word_at(as.at = skip_space(as.at)));
  if (word == "inf" || word == "infinity" || word == "nan") {
    as.at += word.size();
    return sign | (word == "nan" ? ~Bits{0} >> 1 : std::bit_cast<Bits>(std::numeric_limits<Real>::infinity()));
  }
  const bool hex = word.starts_with("0x");
  const char* first = as.at;
  const NumberToken number = read_number_token(as);
  Real value = 0;
  const auto read =
      std::from_chars(first + (hex ? 2 : 0), as.at, value, hex ? std::chars_format::hex : std::chars_format::general);
  const std::string_view text = between(first, as.at);
  if (!number.real && read.ptr != as.at) fail(as, text, "expected a decimal or hexadecimal number without a suffix");
  if (read.ec == std::errc::result_out_of_range) {
    fail(as, text,
         format("{} does not fit in a {}-bit real number, whose magnitude is 0 or from {} to {}", text,
                8 * sizeof(Real), std::numeric_limits<Real>::denorm_min(), std::numeric_limits<Real>::max()));
  }
  return sign | std::bit_cast<Bits>(value);
}

template <typename Real>
void reals(Assembler& as) {
  read_list(as, [&] { put_number(as, read_real<Real>(as), sizeof(Real)); });
}

void put_text(Assembler& as, std::string_view text) {
  emit_text(as, text);
  list_bytes(as, text);
}

constexpr char terminator = 0;

template <bool Terminated>
void strings(Assembler& as) {
  read_list(as, [&] {
    do {
      put_text(as, read_string(as));
    } while (!Terminated && peek(as) == '"');
    if (Terminated) put_text(as, std::string_view(&terminator, 1));
  });
}

void base64(Assembler& as) {
  constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  do {
    const std::string_view where = token_at(skip_space(as.at));
    const std::string text = read_string(as);
    const std::size_t digits = std::min(text.find_first_not_of(alphabet), text.size());
    if (digits == 0 || text.size() % 4 != 0 || !std::string_view("==").starts_with(text.substr(digits))) {
      fail(as, where, "this is not Base64");
    }
    std::string bytes;
    for (std::size_t i = 0, bits = 0; i < digits; ++i) {
      bits = bits << 6 | alphabet.find(text[i]);
      if (i % 4 != 0) bytes += char(bits >> (6 - 2 * (i % 4)));
    }
    put_text(as, bytes);
  } while (accept(as, ','));
}

template <bool Signed>
void leb128(Assembler& as) {
  read_list(as, [&] {
    const auto [value, where] = read_expression(as);
    if (value.deferred != 0) {
      list(as, "\t.{}leb128 {}", Signed ? 's' : 'u', expression_text(as, value));
      emit_fragment(as, {.kind = Signed ? Fragment::Kind::sleb128 : Fragment::Kind::uleb128,
                         .amount = value,
                         .position = position_of(as, where)});
      return;
    }
    // Only a bare number tells 2^64 - 1 from -1.
    const bool above_signed = is_digit(where[0]) && word_at(where.data()).size() == where.size();
    if (value.constant < 0 && Signed == above_signed && !has(as, Quirk::wrapping_leb128))
      fail(as, where, Signed ? "a signed LEB128 number must be below 2^63" : format("{} is negative", value.constant));
    const std::uint64_t start = here(as).offset;
    emit_leb128(as, value.constant, Signed);
    const ByteBuffer& bytes = as.sections[as.section].bytes;
    if (!bytes.empty()) list_bytes(as, text_of({bytes.data() + start, bytes.size() - start}));
  });
}

void fill_with(Assembler& as, Operand count, std::uint64_t pattern, unsigned unit) {
  if (const auto known = known_value(as, count.value)) {
    if (*known < 0) report_no_effect(as, count.where, "the count is negative");
    emit_fill(as, std::uint64_t(std::max<std::int64_t>(*known, 0)), pattern, unit);
  } else if (unit != 0) {
    emit_fragment(as, {.kind = Fragment::Kind::fill,
                       .unit = std::uint8_t(unit),
                       .amount = count.value,
                       .pattern = pattern,
                       .position = position_of(as, count.where)});
  }
}

void space(Assembler& as) {
  const Operand count = read_expression(as);
  const auto byte = std::uint8_t(accept(as, ',') ? read_integer<1>(as) : 0);
  if (known_value(as, count.value).value_or(0) < 0) fail(as, count.where, "the count is negative");
  if (as.listing != nullptr && (count.value.deferred != 0 || count.value.constant != 0)) {
    list(as, "\t.zero\t{}{}", expression_text(as, count.value), byte != 0 ? format(",{}", byte) : "");
  }
  fill_with(as, count, byte, 1);
}

void fill(Assembler& as) {
  const Operand count = read_expression(as);
  const Number size = accept(as, ',') ? read_number(as) : Number{1};
  const Number pattern = accept(as, ',') ? read_number(as) : Number{};
  if (size.value < 0) return report_no_effect(as, size.where, "the size is negative");
  if (size.value > 8) fail(as, size.where, "the size must be from 0 to 8");
  if (size.value > 4 && !has(as, Quirk::wide_fill_patterns) && !fits_unsigned(pattern.value, 32)) {
    fail(as, pattern.where,
         "llvm-mc keeps only 32 bits of a pattern, so it must be from 0 to 4294967295; repeat a .quad instead");
  }
  const auto unit = unsigned(size.value);
  const std::uint64_t bits = unit == 0 ? 0 : bits_of(as, pattern, unit);
  if (as.listing != nullptr) {
    list(as, "\t.fill\t{}, {}, {:#x}", expression_text(as, count.value), unit,
         unit > 4 ? bits : std::uint32_t(pattern.value));
  }
  fill_with(as, count, bits, unit);
}

// `.dcb` and `.ds`: blocks of a value, or of zeros.
template <unsigned Size, std::uint64_t (*Read)(Assembler&) = nullptr>
void block(Assembler& as) {
  const Number count = read_number(as);
  std::uint64_t pattern = 0;
  if constexpr (Read != nullptr) {
    expect(as, ',');
    pattern = Read(as);
  }
  const std::uint64_t start = here(as).offset;
  fill_with(as, {constant(count.value), count.where}, pattern, Size);
  if (pattern == 0) list(as, "\t.zero\t{}", here(as).offset - start);
  if (pattern != 0) list(as, "\t{} {}", as.directive, between(count.where.data(), as.at));
}

std::uint64_t read_alignment(Assembler& as, bool exponent) {
  const auto [value, where] = read_number(as);
  if (exponent && std::uint64_t(value) >= 32) fail(as, where, "the exponent of an alignment is from 0 to 31");
  if (exponent) return 1ULL << value;
  if (!fits_unsigned(value, 32) || std::popcount(std::uint64_t(value)) > 1) {
    fail(as, where, "an alignment must be a power of two below 2^32");
  }
  return std::max<std::uint64_t>(std::uint64_t(value), 1);
}

template <bool Exponent, unsigned Unit>
void align(Assembler& as) {
  if (Exponent && Unit == 1 && at_end(as)) return report_no_effect(as, as.directive, "the alignment is missing");
  const std::uint64_t alignment = read_alignment(as, Exponent);
  Fragment fragment{
      .unit = Unit, .amount = constant(std::int64_t(alignment)), .position = position_of(as, as.directive)};
  const bool has_pattern = accept(as, ',') && peek(as) != ',';
  const Number pattern = has_pattern ? read_number(as) : Number{};
  fragment.pattern = bits_of(as, pattern, Unit);
  if (accept(as, ',')) {
    const Number most = read_number(as);
    if (most.value < 1) fail(as, most.where, "the most bytes to add must be at least 1");
    if (std::uint64_t(most.value) < alignment) fragment.most = std::uint64_t(most.value);
    if (fragment.most == 0)
      report(as, Severity::warning, most.where, "padding is always shorter than this, so it limits nothing");
  }
  const OpenSection& section = as.sections[here(as).section];
  fragment.code = (section.flags & SHF_EXECINSTR) != 0 && !has_pattern;
  if (as.listing != nullptr) {
    std::string rest = fragment.code ? (fragment.most != 0 ? ", " : "") : format(", {:#x}", fragment.pattern);
    if (fragment.most != 0) rest += format(", {}", fragment.most);
    constexpr std::array<std::string_view, 3> names = {"\t.p2align\t", ".p2alignw ", ".p2alignl "};
    list(as, "{}{}{}", names[fragment.code ? 0 : Unit / 2], std::countr_zero(alignment), rest);
  }
  emit_fragment(as, fragment);
}

void origin(Assembler& as) {
  const Operand place = read_expression(as);
  move_to(as, place, std::uint8_t(accept(as, ',') ? read_integer<1>(as) : 0));
}

// The offset may name a label that comes later, so these become fixups after layout.
struct StatedRelocations final : Extension {
  std::vector<std::pair<Fixup, Expression>> waiting;

  void after_layout(Assembler& as) override {
    for (auto [fixup, offset] : waiting) {
      const auto value = evaluate(as, node_of(as, offset));
      const SourceSymbol& label = as.symbols[value ? value->plus : 0];
      if (!value || value->minus != 0 || (value->plus != 0 && label.kind != SourceSymbol::Kind::label)) {
        report(as, Severity::error, fixup.position, "a relocation's place must be an offset or a label");
        continue;
      }
      fixup.place = value->plus != 0 ? place_of(label) : Place{whole_section(as, fixup.place.section), laid_out};
      fixup.place.offset += std::uint64_t(value->constant);
      as.fixups.add(fixup);
    }
  }
};

void relocation(Assembler& as) {
  const Expression offset = read_expression(as).value;
  expect(as, ',');
  const std::string_view name = read_name(as);
  auto type = find_relocation(name);
  if (name == "BFD_RELOC_NONE") type = RelocationType::none;
  if (name == "BFD_RELOC_32") type = RelocationType::abs32;
  if (name == "BFD_RELOC_64") type = RelocationType::abs64;
  if (!type) fail(as, name, format("unknown relocation '{}'", name));
  const bool has_value = accept(as, ',');
  const Operand value = has_value ? read_expression(as) : Operand{.where = name};
  list(as, "\t.reloc {}, {}{}", expression_text(as, offset), name,
       has_value ? ", " + expression_text(as, value.value) : "");
  mark_used(as, value.value);
  const Fixup fixup{here(as), position_of(as, value.where), node_of(as, value.value), Fixup::Kind::relocation,
                    std::uint8_t(*type)};
  extension<StatedRelocations>(as).waiting.emplace_back(fixup, offset);
}

// clang-format off
constexpr Directive data_table[] = {
    {".byte", integers<1>}, {".dc.b", integers<1>},
    {".short", integers<2>}, {".value", integers<2>}, {".2byte", integers<2>}, {".dc", integers<2>}, {".dc.w", integers<2>},
    {".long", integers<4>}, {".int", integers<4>}, {".4byte", integers<4>}, {".dc.l", integers<4>},
    {".quad", integers<8>}, {".8byte", integers<8>}, {".dc.a", integers<8>}, {".octa", wide_integers},
    {".float", reals<float>}, {".single", reals<float>}, {".dc.s", reals<float>},
    {".double", reals<double>}, {".dc.d", reals<double>},
    {".ascii", strings<false>}, {".asciz", strings<true>}, {".string", strings<true>}, {".base64", base64},
    {".uleb128", leb128<false>}, {".sleb128", leb128<true>},
    {".zero", space}, {".space", space}, {".skip", space}, {".fill", fill},
    {".dcb.b", block<1, read_integer<1>>}, {".dcb", block<2, read_integer<2>>}, {".dcb.w", block<2, read_integer<2>>},
    {".dcb.l", block<4, read_integer<4>>}, {".dcb.s", block<4, read_real<float>>}, {".dcb.d", block<8, read_real<double>>},
    {".ds.b", block<1>}, {".ds", block<2>}, {".ds.w", block<2>}, {".ds.l", block<4>}, {".ds.s", block<4>},
    {".ds.d", block<8>}, {".ds.p", block<12>}, {".ds.x", block<12>},
    {".align", align<false, 1>}, {".align32", align<false, 4>},
    {".balign", align<false, 1>}, {".balignw", align<false, 2>}, {".balignl", align<false, 4>},
    {".p2align", align<true, 1>}, {".p2alignw", align<true, 2>}, {".p2alignl", align<true, 4>},
    {".org", origin}, {".reloc", relocation},
};
// clang-format on

}  // namespace

Directives data_directives() { return data_table; }

void move_to(Assembler& as, Operand place, std::uint8_t pattern) {
  list(as, ".org {}, {}", expression_text(as, place.value), pattern);
  emit_fragment(as, {.kind = Fragment::Kind::org,
                     .amount = place.value,
                     .pattern = pattern,
                     .position = position_of(as, place.where)});
}

}  // namespace wavesmith::core
