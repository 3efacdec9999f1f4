// The symbolic modifiers of memory instructions: buffer formats, image dimensions and temporal hints.
#include "syntax/operands/symbolic.hpp"

namespace wavesmith::core {
namespace {

constexpr std::string_view data_prefix = "BUF_DATA_FORMAT_";
constexpr std::string_view number_prefix = "BUF_NUM_FORMAT_";
constexpr std::string_view unified_prefix = "BUF_FMT_";
constexpr std::string_view dimension_prefix = "SQ_RSRC_IMG_";

const NamedValue* find_prefixed(NameTable table, std::string_view prefix, std::string_view word, const Target& target) {
  return word.starts_with(prefix) ? find_name(names_of(table), word.substr(prefix.size()), target) : nullptr;
}

struct SplitFormat {
  const NamedValue* data = nullptr;
  const NamedValue* number = nullptr;
};

// The unified format whose name joins these two.
const NamedValue* unify(SplitFormat format, const Target& target) {
  std::array<char, 128> name{};
  const char* end = put(put(put(name.data(), format.data->name), '_'), format.number->name);
  return find_name(names_of(NameTable::unified_formats), {name.data(), end}, target);
}

constexpr unsigned data_format_bits = 4;  // the number format is above them

SplitFormat split(unsigned value, const Target& target) {
  return {find_value(names_of(NameTable::data_formats), value & low_bits(data_format_bits), target),
          find_value(names_of(NameTable::number_formats), value >> data_format_bits, target)};
}

bool read_split_format(Scanner& scanner, const Slot& slot, std::int64_t& value) {
  const char* begin = scanner.at;
  SplitFormat format;
  do {
    const std::string_view word = scanner.take_word();
    const NamedValue* data = find_prefixed(NameTable::data_formats, data_prefix, word, scanner.target);
    const NamedValue* number = find_prefixed(NameTable::number_formats, number_prefix, word, scanner.target);
    if (data == nullptr && number == nullptr)
      return scanner.fail(word.data(), token_end(word.data()), "this is not a buffer format of this processor");
    const NamedValue*& part = data != nullptr ? format.data : format.number;
    if (part != nullptr)
      return scanner.fail(word.data(), scanner.at, "a format has one data format and one number format");
    part = data != nullptr ? data : number;
  } while (scanner.take(','));
  const SplitFormat preset = split(slot.preset, scanner.target);
  format = {format.data != nullptr ? format.data : preset.data,
            format.number != nullptr ? format.number : preset.number};
  value = format.data->value | format.number->value << data_format_bits;
  if (slot.kind == SlotKind::split_format || value == 0) return true;  // 0 is the invalid format in both
  const NamedValue* unified = unify(format, scanner.target);
  if (unified == nullptr) return scanner.fail(begin, scanner.at, "this processor has no format that joins these");
  value = unified->value;
  return true;
}

}  // namespace

bool read_format(Scanner& scanner, const Slot& slot, std::int64_t& value) {
  if (!scanner.take('[')) return scanner.integer(value, 0, slot.highest, "a format");
  const std::string_view word = scanner.peek_word();
  const NamedValue* unified = slot.kind == SlotKind::unified_format
                                  ? find_prefixed(NameTable::unified_formats, unified_prefix, word, scanner.target)
                                  : nullptr;
  if (unified != nullptr) {
    scanner.at += word.size();
    value = unified->value;
  } else if (!read_split_format(scanner, slot, value)) {
    return false;
  }
  return scanner.expect(']');
}

bool starts_early_format(const Slot& slot, std::string_view word) {
  return slot.kind == SlotKind::unified_format ? word == "format" : word == "dfmt" || word == "nfmt";
}

// `format:N`, or `dfmt:N` and `nfmt:N` in either order.
bool read_early_format(Scanner& scanner, const Slot& slot, std::int64_t& value) {
  if (slot.kind == SlotKind::unified_format) {
    return scanner.take_word("format", ':') ? scanner.integer(value, 0, slot.highest, "a format")
                                            : scanner.fail(Cause::extra_text, scanner.at, scanner.at);
  }
  std::int64_t data = -1;
  std::int64_t number = -1;
  for (;;) {
    const char* before = scanner.at;
    if (data >= 0 || number >= 0) scanner.take(',');
    if (data < 0 && scanner.take_word("dfmt", ':')) {
      if (!scanner.integer(data, 0, 15, "a data format")) return false;
    } else if (number < 0 && scanner.take_word("nfmt", ':')) {
      if (!scanner.integer(number, 0, 7, "a number format")) return false;
    } else {
      scanner.at = before;
      break;
    }
  }
  if (data < 0 && number < 0) return scanner.fail(Cause::extra_text, scanner.at, scanner.at);
  value = (data < 0 ? slot.preset : data) | std::max<std::int64_t>(number, 0) << data_format_bits;
  return true;
}

char* put_format(char* out, const Slot& slot, unsigned value, const Printing& printing) {
  if (slot.kind == SlotKind::unified_format) {
    const NamedValue* unified = find_value(names_of(NameTable::unified_formats), value, printing.target);
    return unified == nullptr ? put_decimal(out, value)
                              : put(put(put(put(out, '['), unified_prefix), unified->name), ']');
  }
  const SplitFormat format = split(value, printing.target);
  const SplitFormat preset = split(slot.preset, printing.target);
  out = put(out, '[');
  if (format.data != preset.data) out = put(put(put(out, data_prefix), format.data->name), ',');
  if (format.number != preset.number) out = put(put(put(out, number_prefix), format.number->name), ',');
  return put(out - 1, ']');
}

bool read_dimension(Scanner& scanner, const Slot& slot, std::int64_t& value) {
  std::string_view word = scanner.take_word();
  if (word.starts_with(dimension_prefix)) word.remove_prefix(dimension_prefix.size());
  const NamedValue* dimension = find_name(names_of(slot), word, scanner.target);
  if (dimension == nullptr) return scanner.fail_name(word, "dimension", names_of(slot));
  value = dimension->value;
  return true;
}

char* put_dimension(char* out, const Slot& slot, unsigned value) {
  return put(put(out, dimension_prefix), names_of(slot)[value].name);
}

bool read_hint(Scanner& scanner, const Slot& slot, std::int64_t& value) {
  const std::string_view word = scanner.take_word();
  const NamedValue* hint = find_name(names_of(slot), word, scanner.target);
  if (hint == nullptr || hint_field(hint->value) > slot.highest)
    return scanner.fail_name(word, "temporal hint for this instruction", names_of(slot));
  value = hint->value;
  return true;
}

char* put_hint(char* out, const Slot& slot, unsigned value, const Printing& printing) {
  const unsigned scope = read_modifier(printing.instruction, SlotName::scope);
  for (const NamedValue* hint = names_of(slot); hint->name.size != 0; ++hint) {
    if (hint_field(hint->value) == value && hint_suits_scope(hint->value, scope)) return put(out, hint->name);
  }
  return put_hex(out, value);
}

}  // namespace wavesmith::core
