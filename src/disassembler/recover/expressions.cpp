// The text of labels, references, attributes and data.
#include <algorithm>

#include "base/format.hpp"
#include "disassembler/recover/names.hpp"
#include "disassembler/recover/spans.hpp"

namespace wavesmith::core {
namespace {

using Type = RelocationType;

constexpr std::size_t row_size = 32;

std::string label_text(const RecoveredObject& object, const RecoveredSection& section, const Mark& mark) {
  if (mark.kind == Mark::Kind::symbol) return object.symbols[mark.index].spelling;
  std::array<char, 64> text{};
  return {text.data(), put_label(text.data(), section, mark)};
}

std::string target_text(const RecoveredObject& object, const Reference& reference, std::uint64_t& addend) {
  if (reference.symbol != no_symbol) return object.symbols[reference.symbol].spelling;
  if (!is_real_section(reference.place.section)) return "0";
  const RecoveredSection& home = object.sections[reference.place.section];
  const Mark& mark = *find_label(object, home, reference.place.offset);
  if (object.style != Style::listing || home.is_code() || mark.kind == Mark::Kind::symbol)
    return label_text(object, home, mark);
  addend += reference.place.offset;  // a listing does not show the data, nor its labels
  return spell(home.header.name);
}

std::string place_text(const RecoveredObject& object, SectionPlace place, bool is_pc = false) {
  const RecoveredSection& section = object.sections[place.section];
  const Mark* mark = is_pc ? first_from(section.marks, place.offset) : find_label(object, section, place.offset);
  while (is_pc && mark->kind != Mark::Kind::pc_label) ++mark;
  return label_text(object, section, *mark);
}

std::string base_text(const RecoveredObject& object, const RecoveredSection& section, const Reference& reference,
                      unsigned lead) {
  const SectionIndex home = reference.base_section == undefined_section
                                ? SectionIndex(&section - object.sections.data())
                                : reference.base_section;
  if (object.style == Style::source || !reference.base_is_pc)
    return place_text(object, {home, reference.base}, reference.base_is_pc);
  return reference.width != 0 ? "pc" : format("(.{:+})", std::int64_t(reference.base - reference.offset + lead));
}

std::string plus(std::uint64_t addend) {
  const auto value = std::int64_t(addend);
  return value == 0 ? "" : value > -1024 && value < 1024 ? format("{:+}", value) : format("{:+#x}", value);
}

// Null where an instruction's literal can't have the type.
const char* specifier_of(Type type, bool in_instruction) {
  switch (type) {
    case Type::abs32_lo: return "@abs32@lo";
    case Type::abs32_hi: return "@abs32@hi";
    case Type::rel32_lo: return "@rel32@lo";
    case Type::rel32_hi: return "@rel32@hi";
    case Type::gotpcrel32_lo: return "@gotpcrel32@lo";
    case Type::gotpcrel32_hi: return "@gotpcrel32@hi";
    case Type::gotpcrel: return "@gotpcrel";
    case Type::rel64: return "@rel64";
    case Type::abs64: return in_instruction ? "@abs64" : "";
    case Type::rel32: return in_instruction ? nullptr : "-.";
    default: return in_instruction ? nullptr : "";
  }
}

bool is_letter(std::uint8_t byte) { return (byte >= ' ' && byte <= '~') || byte == '\n'; }

bool holds_strings(Bytes bytes) {
  const auto zeros = std::size_t(std::count(bytes.begin(), bytes.end(), 0));
  return bytes.size() > 4 && bytes.back() == 0 && zeros * 4 < bytes.size() &&
         std::all_of(bytes.begin(), bytes.end(), [](std::uint8_t byte) { return byte == 0 || is_letter(byte); });
}

void print_strings(TextBuffer& out, Bytes bytes) {
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    out.append("  .asciz \"");
    for (; bytes[at] != 0; ++at) {
      if (bytes[at] == '"' || bytes[at] == '\\' || bytes[at] == '\n') out.append('\\');
      out.append(bytes[at] == '\n' ? 'n' : char(bytes[at]));
    }
    out.append("\"\n");
  }
}

void print_row(TextBuffer& buffer, Bytes row) {
  const unsigned size = row.size() < 4 ? 1 : 4;
  char* out = put(buffer.reserve(16 + 3 * row_size), size == 1 ? "  .byte " : "  .long ");
  for (std::size_t at = 0; at < row.size(); at += size) {
    out = put_hex_digits(put(out, at == 0 ? "0x" : ", 0x"), size == 1 ? row[at] : load<std::uint32_t>(&row[at]),
                         2 * size);
  }
  buffer.commit(put(out, '\n'));
}

}  // namespace

char* put_label(char* out, const RecoveredSection& section, const Mark& mark) {
  if (mark.kind == Mark::Kind::pc_label) return put_decimal(put(out, ".Lpc"), mark.index);
  if (mark.kind == Mark::Kind::debug_label || mark.kind == Mark::Kind::debug_end)
    return put(out, format(".Ldebug{}_{:x}{}", mark.index, mark.offset, mark.ends() ? "_end" : ""));
  if (!section.is_code()) return put_decimal(put(out, ".Ldata"), mark.index);
  return put_decimal(put(put_decimal(put(out, ".L"), mark.function), '_'), mark.index);
}

std::string reference_text(const RecoveredObject& object, const RecoveredSection& section, const Reference& reference,
                           unsigned lead) {
  std::uint64_t addend = reference.addend;
  const std::string target = target_text(object, reference, addend);
  if (reference.form == Reference::Form::directive)
    return target + (has_explicit_addends(object.target) ? plus(addend) : "");
  if (reference.type == Type::rel16) return target + plus(addend);
  if (reference.form != Reference::Form::specifier) {
    const std::string base = base_text(object, section, reference, lead);
    const std::string difference =
        (reference.form == Reference::Form::negated ? base + '-' + target : target + '-' + base) + plus(addend);
    if (reference.is_inline) return format("({})<0", difference);  // true is -1
    return reference.type == Type::rel64
               ? difference
               : format("({}){}", difference, reference.type == Type::rel32_lo ? "&0xffffffff" : ">>32");
  }
  const char* specifier = specifier_of(reference.type, lead != 0);
  if (specifier == nullptr) return {};
  if (reference.base == no_offset) return target + specifier + plus(addend);
  // Compilers write the distance from the program counter to the field as a number. An edit would change it.
  if (object.style != Style::source && reference.base_is_pc)
    return target + specifier + plus(addend + reference.offset - reference.base);
  return format("{}{}{}+(.{}-{})", target, specifier, plus(addend), plus(lead),
                base_text(object, section, reference, lead));
}

std::string pin_text(const RecoveredObject& object, const Pin& pin, std::uint64_t lead) {
  const std::string to = is_real_section(pin.to.section) ? place_text(object, pin.to) : '.' + plus(lead);
  return format("  .wavesmith_pin pin{}, {}-{}, {}{}{}\n", pin.group, to, place_text(object, pin.from, pin.from_pc),
                pin.least, pin.most != pin.least ? format(", {}", pin.most) : "",
                pin.why.empty() ? "" : format(", \"{}\"", pin.why));
}

std::string symbol_attributes(const RecoveredSymbol& symbol, bool with_visibility) {
  constexpr std::string_view visibilities[] = {"", ".internal", ".hidden", ".protected"};
  std::string text;
  const auto add = [&](std::string_view directive, std::string_view more = {}) {
    if (!directive.empty()) text.append(directive).append(" ").append(symbol.spelling).append(more).append("\n");
  };
  if (symbol.binding != STB_LOCAL) add(symbol.binding == STB_WEAK ? ".weak" : ".globl");
  if (with_visibility) add(visibilities[symbol.other & 3]);
  switch (symbol.type) {
    case STT_FUNC: add(".type", ",@function"); break;
    case STT_OBJECT: add(".type", symbol.binding == STB_GNU_UNIQUE ? ",@gnu_unique_object" : ",@object"); break;
    case STT_TLS: add(".type", ",@tls_object"); break;
    case symbol_type_hsa_kernel: add(".amdgpu_hsa_kernel"); break;
    default: break;
  }
  return text;
}

std::string wave_size_line(bool wave32) { return format(".Lwavesmith.wave_size = {}\n", wave32 ? 32 : 64); }

void print_bytes(TextBuffer& out, Bytes bytes) {
  if (holds_strings(bytes)) return print_strings(out, bytes);
  while (!bytes.empty()) {
    std::size_t size =
        std::find_if(bytes.begin(), bytes.end(), [](std::uint8_t byte) { return byte != 0; }) - bytes.begin();
    if (size >= row_size) {
      if (size < bytes.size()) size -= size % row_size;
      out.append(format("  .zero {}\n", size));
    } else {
      size = bytes.size() < 4 ? bytes.size() : std::min(bytes.size() / 4 * 4, row_size);
      print_row(out, bytes.first(size));
    }
    bytes = bytes.subspan(size);
  }
}

}  // namespace wavesmith::core
