#include "syntax/print.hpp"

#include <algorithm>

#include "codec/image.hpp"
#include "syntax/print_plain.hpp"
#include "syntax/sure_text.hpp"

namespace wavesmith::core {
namespace {

constexpr std::array<char[12], 9> real_names = {"0.5",  "-0.5", "1.0",  "-1.0",      "2.0",
                                                "-2.0", "4.0",  "-4.0", "0.15915494"};

std::int64_t as_shown(const Instruction& instruction, const Slot& slot, std::int64_t value) {
  return instruction.shown != 0 && instruction.shown_slot == slot.name ? instruction.shown : value;
}

char* put_tuple(char* out, unsigned first, unsigned dwords) {
  if (dwords == 1) return put_decimal(out, first);
  return put(put_decimal(put(put_decimal(put(out, '['), first), ':'), first + dwords - 1), ']');
}

char* put_vector(char* out, Value value) {
  out = put_tuple(put(out, value.code < first_agpr_code ? 'v' : 'a'), value.code % registers_per_file, value.dwords);
  if (value.half != Half::whole) out = put(put(out, '.'), value.half == Half::low ? 'l' : 'h');
  return out;
}

char* put_inline(char* out, unsigned code, DataType type) {
  if (code < first_real_code) return put_decimal(out, inline_integer(code));
  out = put(out, real_names[code - first_real_code]);
  return is_wide(type) && code == first_real_code + real_names.size() - 1 ? put(out, "309189532") : out;
}

char* put_call(char* out, std::string_view name, std::uint64_t value) {
  return put(put_hex(put(put(out, name), '('), value), ')');
}

// Whether the literal gives a signed 64-bit operand a negative number, which can have no other encoding.
bool is_plain_negative(const Slot& slot, const Printer& printer) {
  const OperandType& type = type_of(slot);
  const auto number = std::int32_t(read_literal(printer.instruction));
  return type.constants == DataType::b64 && type.element == Element::i && !slot.takes(ValueClass::literal64) &&
         number < 0 && inline_code(std::uint64_t(std::int64_t{number}), DataType::b64, printer.set) == 0;
}

char* put_literal(char* out, const Slot& slot, const Printer& printer) {
  if (!printer.symbolic.empty()) return put(out, printer.symbolic);
  const Instruction& instruction = printer.instruction;
  const std::uint64_t literal = read_literal(instruction);
  const bool wide = literal_size(instruction) == 8;
  if (printer.exact) {
    if (is_plain_negative(slot, printer)) return put_signed_hex(out, std::int32_t(literal));
    return put_call(out, wide ? "lit64" : "lit", literal);
  }

  const bool trailing = slot.kind == SlotKind::literal;
  LiteralSpelling spelling = instruction.spelling;
  const bool never_inline = !trailing && !slot.takes(ValueClass::constant);
  if (spelling == LiteralSpelling::decoded)
    spelling = (trailing && !wide) || never_inline ? LiteralSpelling::plain
                                                   : decoded_spelling(instruction, llvm_type(slot), printer.target);
  const bool extend = instruction.negative_literal && !wide &&
                      (spelling == LiteralSpelling::plain
                           ? llvm_type(slot) == DataType::b64 && has(printer.target, Feature::wide_literals)
                           : !is_wide(llvm_type(slot)));
  const std::uint64_t shown = extend ? sign_extend(literal, is_short(llvm_type(slot)) ? 16 : 32) : literal;
  if (spelling != LiteralSpelling::plain)
    return put_call(out, spelling == LiteralSpelling::lit ? "lit" : "lit64", shown);

  const std::uint64_t bits = literal_bits(instruction, llvm_type(slot));
  if (never_inline && fits_either(std::int32_t(literal), 8) && inline_code(bits, llvm_type(slot), printer.set) != 0)
    return put_decimal(out, std::int32_t(literal));
  if (slot.is(SlotFlag::as_number) || (!trailing && is_wide(llvm_type(slot)))) {
    if (const unsigned code = inline_code(bits, llvm_type(slot), printer.set))
      return put_inline(out, code, llvm_type(slot));
  }
  if (llvm_type(slot) == DataType::f64 && std::uint32_t(bits) == 0) return put_hex(out, bits >> 32);
  if (llvm_type(slot) == DataType::f64 && bits >> 32 == 0) return put_call(out, "lit64", bits);
  return put_hex(
      out, is_short(llvm_type(slot)) && (!trailing || fits_either(std::int32_t(literal), 16)) ? shown & 0xffff : shown);
}

char* put_into_vcc(char* out, Value value) {
  const unsigned first = value.code & -scalar_alignment(value.dwords);
  for (unsigned code = first; code < vcc_code; ++code)
    out = put_decimal(put(put(out, code == first ? '[' : ','), 's'), code);
  return put(out, std::string_view(first + value.dwords == vcc_code + 1 ? ",vcc_lo]" : ",vcc_lo,vcc_hi]"));
}

char* put_scalar(char* out, const Slot& slot, Value value, const Printer& printer) {
  const InstructionSet& set = printer.set;
  if (const unsigned special = set.special[value.dwords > 1 ? 1 : 0][value.code];
      special != 0 && (set.value_class[value.code] & literal_classes) == 0) {
    return put(out, special_registers[special].name);
  }
  if (runs_into_vcc(value)) return put_into_vcc(out, value);
  if (value.code < first_constant_code) {
    const bool trap = value.code >= set.first_trap_register;
    const unsigned first = (value.code - (trap ? set.first_trap_register : 0)) & -scalar_alignment(value.dwords);
    return put_tuple(trap ? put(out, "ttmp") : put(out, 's'), first, value.dwords);
  }
  if (value.code >= literal64_code) return put_literal(out, slot, printer);
  if (printer.exact && !inline_means_its_name(printer.instruction, slot, value.code, printer.target))
    return put(put_inline(put(out, "inline("), value.code, llvm_type(slot)), ')');
  if (value.code >= first_real_code && llvm_type(slot) == DataType::b16 &&
      printer.instruction.spelling == LiteralSpelling::decoded && !printer.exact &&
      has(printer.target, Quirk::hex_inline_halves)) {
    return put_hex(out, inline_bits(value.code, DataType::f16));
  }
  return put_inline(out, value.code, llvm_type(slot));
}

char* put_bare_value(char* out, const Slot& slot, Value value, const Printer& printer) {
  if (value.dwords == 0) return as_shown(printer.instruction, slot, 0) != 0 ? put(out, "null") : put(out, "off");
  return is_vector(value.code) ? put_vector(out, value) : put_scalar(out, slot, value, printer);
}

char* put_value(char* out, const Slot& slot, const Printer& printer) {
  Value value = read_value(printer.instruction, slot, printer.target);
  if (slot.width == Width::image_address && has(printer.target, Quirk::whole_image_addresses)) [[unlikely]]
    value = widen_image_address(printer.instruction, slot, value, printer.target);
  if (!value.neg && !value.abs && !value.sext) [[likely]] {
    if (value.code < first_agpr_code && (value.dwords == 1 || value.dwords == 2) && value.half == Half::whole &&
        !printer.exact) {
      const OperandText& text = operand_text(value.code, value.dwords);
      store(out, text);
      if (text.length != 0) return out + text.length - 2;
    }
    return put_bare_value(out, slot, value, printer);
  }
  if (slot.is(SlotFlag::quiet_modifiers) && !printer.exact) return put_bare_value(out, slot, value, printer);
  // `-1` would be another constant.
  const bool call = value.sext || (!value.abs && (class_of(value.code, printer.set) & constant_classes) != 0);
  if (call) out = value.sext ? put(out, "sext(") : put(out, "neg(");
  if (value.neg && !call) out = put(out, '-');
  if (value.abs) out = put(out, '|');
  out = put_bare_value(out, slot, value, printer);
  if (value.abs) out = put(out, '|');
  return call ? put(out, ')') : out;
}

char* put_addresses(char* out, const Slot& slot, const Printer& printer) {
  const AddressList list = address_list(printer.instruction, slot, printer.target);
  if (list.entries > 1) out = put(out, '[');
  for (unsigned i = 0; i < list.entries; ++i) {
    if (i > 0) out = put(out, ", ");
    out = put_tuple(put(out, 'v'), read_field(printer.instruction, address_field(slot, i)),
                    i + 1 == list.entries ? list.last_dwords : 1);
  }
  return list.entries > 1 ? put(out, ']') : out;
}

char* put_number(char* out, const Slot& slot, std::int64_t value, const Printer& printer) {
  if (!slot.is(SlotFlag::hex)) value = as_shown(printer.instruction, slot, value);
  if (slot.is(SlotFlag::hex_above_64) && (value > 64 || value < -16)) return put_hex(out, std::uint32_t(value));
  return slot.is(SlotFlag::hex) || (slot.is(SlotFlag::hex_above_10) && value > 10) ? put_signed_hex(out, value)
                                                                                   : put_decimal(out, value);
}

char* put_choice(char* out, const Slot& slot, std::int64_t value, const Printer& printer) {
  const NamedValue* named = find_value(names_of(slot), value, printer.target);
  return named != nullptr ? put(out, named->name) : put_decimal(out, value);
}

char* put_marked_half(char* out, unsigned form, const Printer& printer) {
  const Pattern& pattern = pattern_of(form);
  out = put(out, form_table[form].spelling);
  // Without its suffix, a form may read back as a shorter one.
  if (printer.exact && pattern.suffix > Suffix::e32 &&
      !view(form_table[form].spelling).ends_with(suffix_words[unsigned(pattern.suffix)])) {
    out = put(put(out, '_'), suffix_words[unsigned(pattern.suffix)]);
  }
  bool comma = false;
  for (unsigned i = 0; i < pattern.operand_count; ++i) {
    const Slot& slot = slot_of(pattern, i);
    if (slot.is(SlotFlag::optional) && (slot.is(SlotFlag::hidden) || !is_printed(printer.instruction, slot))) continue;
    *out = ',';
    out = put(out + int(comma), ' ');
    if ((slot.flags & mask_of(SlotFlag::opens, SlotFlag::gap)) != 0) [[unlikely]]
      out = put(out, slot.is(SlotFlag::gap) ? ' ' : '[');
    out = slot.kind == SlotKind::value ? put_value(out, slot, printer) : put_slot(out, slot, printer);
    if (slot.is(SlotFlag::closes)) [[unlikely]]
      out = put(out, ']');
    comma = !slot.is(SlotFlag::no_comma);
  }
  const char* operands_end = out;
  for (unsigned i = pattern.operand_count; i < pattern.slot_count; ++i) {
    const Slot& slot = slot_of(pattern, i);
    if (!is_printed(printer.instruction, slot)) continue;
    if (slot.is(SlotFlag::gap) && out == operands_end) [[unlikely]]
      out = put(out, ' ');
    out = put_modifier(put(out, ' '), slot, printer);
  }
  return out;
}

char* put_half(char* out, unsigned form, const Printer& printer) {
  const bool plain =
      is_plain(printer.instruction, pattern_of(form)) && !printer.exact && printer.instruction.shown == 0;
  return plain ? put_plain_half(out, form_table[form], printer) : put_marked_half(out, form, printer);
}

char* put_instruction(char* out, const Printer& printer) {
  out = put_half(out, printer.instruction.form, printer);
  return printer.instruction.second == 0 ? out : put_half(put(out, " :: "), printer.instruction.second, printer);
}

bool reads_back(char* text, char* end, const Instruction& instruction, const Target& target) {
  *end = '\n';
  const std::string_view mnemonic = word_at(text);
  const char* at = text + mnemonic.size();
  ParsedInstruction parsed;
  return try_parse_instruction(mnemonic, at, target, parsed) && parsed.instruction.size == instruction.size &&
         parsed.instruction.bytes == instruction.bytes;
}

}  // namespace

char* put_slot(char* out, const Slot& slot, const Printer& printer) {
  if (slot.kind == SlotKind::value) return put_value(out, slot, printer);
  if (slot.kind == SlotKind::literal) return put_literal(out, slot, printer);
  if (slot.kind == SlotKind::addresses) return put_addresses(out, slot, printer);
  const std::int64_t value = read_number(printer.instruction, slot);
  const auto bits = unsigned(value);
  switch (slot.kind) {
    case SlotKind::branch:
      return printer.symbolic.empty() ? put_number(out, slot, value, printer) : put(out, printer.symbolic);
    case SlotKind::choice: return put_choice(out, slot, value, printer);
    case SlotKind::flag:
    case SlotKind::word: return put(out, slot.spelling);
    case SlotKind::list: return put_list(out, unsigned(as_shown(printer.instruction, slot, value)), slot.dwords, 1);
    case SlotKind::attribute: return put_attribute(out, bits);
    case SlotKind::waitcnt: return put_waitcnt(out, slot, bits, printer);
    case SlotKind::depctr: return put_depctr(out, slot, bits, printer);
    case SlotKind::delay: return put_delay(out, slot, bits, printer);
    case SlotKind::hwreg: return put_hwreg(out, slot, bits, printer);
    case SlotKind::message: return put_message(out, slot, bits, printer);
    case SlotKind::index_mode: return put_index_mode(out, slot, bits);
    case SlotKind::event: return put_event(out, slot, bits, printer);
    case SlotKind::version: return put_version(out, bits, printer);
    case SlotKind::omod: return put_omod(out, bits);
    case SlotKind::dpp_control: return put_dpp_control(out, slot, bits, printer);
    case SlotKind::dpp8: return put_list(out, bits, 8, 3);
    case SlotKind::swizzle: return put_swizzle(out, slot, bits, printer);
    case SlotKind::split_format:
    case SlotKind::unified_format: return put_format(out, slot, bits, printer);
    case SlotKind::dimension: return put_dimension(out, slot, bits);
    case SlotKind::hint: return put_hint(out, slot, bits, printer);
    default: return put_number(out, slot, value, printer);
  }
}

char* put_modifier(char* out, const Slot& slot, const Printer& printer) {
  const bool names_itself =
      slot.kind == SlotKind::flag || slot.kind == SlotKind::omod || slot.kind == SlotKind::dpp_control;
  return put_slot(names_itself ? out : put(put(out, slot.spelling), ':'), slot, printer);
}

char* print_instruction(char* out, const Instruction& instruction, const Target& target, std::string_view symbolic) {
  return put_instruction(out, {{instruction, target, false}, instruction_set(target), symbolic});
}

char* print_explicitly(char* out, const Instruction& instruction, const Target& target) {
  return put_instruction(out, {{instruction, target, true}, instruction_set(target)});
}

char* print_exactly(char* out, const Instruction& instruction, const Target& target, std::string_view symbolic) {
  if (has_sure_text(instruction, target)) return print_instruction(out, instruction, target, symbolic);
  for (const bool exact : {false, true}) {
    Printer printer{{instruction, target, exact}, instruction_set(target)};
    char* end = put_instruction(out, printer);
    if (!reads_back(out, end, instruction, target)) continue;
    printer.symbolic = symbolic;
    return symbolic.empty() ? end : put_instruction(out, printer);
  }
  return nullptr;
}

}  // namespace wavesmith::core
