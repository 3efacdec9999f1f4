// The matcher has no grammar of operands and builds no tree. A mnemonic has a list of forms, shortest first, and a form
// has a slot for each operand and modifier. Each slot reads the text that it expects, and writes it straight into the
// instruction's bits. For `v_add_f32 v0, v1, s2` on gfx900:
//
//   v_add_f32_e32   dst takes v0, src0 takes v1, but src1 is only for a VGPR: the form fails at `s2`
//   v_add_f32_e64   all three fit, from what the first attempt has read already
//
// After the operands come the modifiers (match_modifiers.cpp), then the sizes that depend on those, and last the rules
// over several operands, such as the limit on scalar reads (codec/rules.cpp).
//
// Failing is normal, so a failure is a few words of plain data. Only the one that got furthest into the text is kept,
// and only when no form is left does explain.cpp make a message of it.
#include "syntax/matcher.hpp"

#include <bit>
#include <utility>

#include "codec/image.hpp"
#include "codec/rules.hpp"
#include "syntax/operands/symbolic.hpp"
#include "syntax/scan.hpp"

namespace wavesmith::core {
namespace {

bool fail_misfit(Scanner& scanner, Misfit misfit, const Slot& slot, const char* begin, const char* end,
                 unsigned dwords) {
  scanner.failure = {
      .cause = Cause::misfit, .misfit = misfit, .begin = begin, .end = end, .slot = &slot, .highest = dwords};
  return false;
}

const Source* next_source(Matcher& matcher, unsigned index) {
  Source& source = matcher.sources[index];
  if ((matcher.known_sources >> index & 1) != 0 && source.begin == matcher.scanner.at) {
    matcher.scanner.at = source.end;
    return &source;
  }
  matcher.known_sources |= 1U << index;
  return read_source(matcher.scanner, source) ? &source : nullptr;
}

// Only some operands know the word; elsewhere it may be a symbol's name.
const Source* take_off(Matcher& matcher, unsigned index) {
  const char* begin = std::exchange(matcher.scanner.at, matcher.scanner.at + 3);
  matcher.known_sources &= ~(1U << index);
  return &(matcher.sources[index] = {begin, matcher.scanner.at});
}

void count_register(Matcher& matcher, Value value) {
  ParsedInstruction& parsed = matcher.parsed;
  const auto end = std::uint16_t(value.code % registers_per_file + value.dwords);
  if (is_vector(value.code)) {
    std::uint16_t& highest = value.code < first_agpr_code ? parsed.vgpr_end : parsed.agpr_end;
    highest = std::max(highest, end);
  } else if (value.code < matcher.scanner.set.sgpr_count) {
    parsed.sgpr_end = std::max(parsed.sgpr_end, std::min<std::uint16_t>(end, matcher.scanner.set.sgpr_count));
  }
}

// Whether an earlier operand shares the slot's AGPR bit and needs it the other way.
bool mixes_files(const Matcher& matcher, const Pattern& pattern, unsigned index, Value value) {
  const Slot& slot = slot_of(pattern, index);
  for (unsigned i = 0; i < index; ++i) {
    if (slot_of(pattern, i).acc == slot.acc)
      return read_bit(matcher.parsed.instruction, slot.acc) != (value.code >= first_agpr_code);
  }
  return false;
}

// LLVM waits for a value only in plain 32-bit operands, and in scalar ones that have a 64-bit literal.
bool llvm_defers(const Slot& slot) {
  if (slot.kind != SlotKind::value || slot.is(SlotFlag::modifiable)) return false;
  return llvm_type(slot) == DataType::b32 || llvm_type(slot) == DataType::f32 ||
         (slot.takes(ValueClass::literal64) && !slot.takes(ValueClass::vgpr));
}

OperandFixup::Widening widening_of(const Slot& slot) {
  const OperandType& type = type_of(slot);
  if (type.constants == DataType::f64) return OperandFixup::Widening::high_dword;
  if (type.constants != DataType::b64) return OperandFixup::Widening::none;
  return type.element == Element::i ? OperandFixup::Widening::sign : OperandFixup::Widening::zeros;
}

// The instruction's size can't wait, so only `inline()` makes a late value an inline constant.
Misfit place_deferred_inline(ParsedInstruction& parsed, const Slot& slot, const Source& source) {
  const Field field = slot.pieces[0];
  if (slot.kind != SlotKind::value || !slot.takes(ValueClass::constant) || slot.takes(ValueClass::vgpr) ||
      field.length != 8 || field.position % 8 != 0 || source.value.neg || source.value.abs || source.value.sext)
    return Misfit::not_absolute;
  parsed.fixup = {std::uint32_t(source.constant.bits),
                  OperandFixup::Kind::inline_integer,
                  std::uint8_t(field.position / 8),
                  {},
                  {source.begin, source.end}};
  write_value(parsed.instruction, slot, {zero_code, slot.dwords});
  return Misfit::none;
}

Misfit place_deferred(Matcher& matcher, const Slot& slot, const Source& source) {
  ParsedInstruction& parsed = matcher.parsed;
  if (source.constant.spelling == LiteralSpelling::as_inline)
    return parsed.fixup.deferred != 0 ? Misfit::not_absolute : place_deferred_inline(parsed, slot, source);
  const bool bare = !source.value.neg && !source.value.abs && !source.value.sext &&
                    source.constant.spelling == LiteralSpelling::plain;
  const DataType type = matcher.scanner.has(Quirk::exact_constants) ? type_of(slot).constants : llvm_type(slot);
  const bool has_room = (slot.kind == SlotKind::literal || slot.takes(ValueClass::literal)) && !is_short(type);
  if (!bare || !has_room || !(matcher.scanner.has(Quirk::late_literals) || llvm_defers(slot)))
    return Misfit::not_absolute;
  if (literal_size(parsed.instruction) != 0 || parsed.fixup.deferred != 0) return Misfit::second_literal;
  const bool wide = slot.takes(ValueClass::literal64) || (slot.kind == SlotKind::literal && is_wide(llvm_type(slot)));
  parsed.fixup = {std::uint32_t(source.constant.bits),
                  wide ? OperandFixup::Kind::literal64 : OperandFixup::Kind::literal32,
                  parsed.instruction.size,
                  matcher.scanner.has(Quirk::exact_constants) ? widening_of(slot) : OperandFixup::Widening::none,
                  {source.begin, source.end}};
  if (slot.kind == SlotKind::value)
    write_value(parsed.instruction, slot, {std::uint16_t(wide ? literal64_code : literal_code), slot.dwords});
  return place_literal(parsed.instruction, 0, wide ? 8 : 4);
}

Misfit place_number(Matcher& matcher, const Slot& slot, const Source& source) {
  ParsedInstruction& parsed = matcher.parsed;
  ConstantOptions options{matcher.scanner.target};
  const Misfit misfit =
      place_constant(parsed.instruction, slot, source.constant, source.value, matcher.scanner.set, options);
  if (options.inexact) {
    parsed.warning = "a literal holds only the high half of a double, so this number loses its low half";
    parsed.warning_place = {source.begin, source.end};
  }
  if (misfit != Misfit::none || parsed.fixup.deferred == 0) return misfit;
  const bool literal = slot.kind == SlotKind::literal ||
                       read_value(parsed.instruction, slot, matcher.scanner.target).code >= literal64_code;
  return literal ? Misfit::second_literal : Misfit::none;
}

Misfit place_source(Matcher& matcher, const Pattern& pattern, unsigned index, const Source& source) {
  const Slot& slot = slot_of(pattern, index);
  ParsedInstruction& parsed = matcher.parsed;
  if (source.kind == Source::Kind::location) {
    Value value = source.value;
    if (source.any_size && (slot.dwords == 2 || class_of(value.code, matcher.scanner.set) == mask_of(ValueClass::null)))
      value.dwords = slot.dwords;
    // A mask is narrower than the wave only under Quirk::wave64_without_the_mode.
    if (value.dwords == 2 && slot.dwords == 1 && !matcher.scanner.target.wave32 && view(type_of(slot).name) == "mask")
      value.dwords = 1;
    if (slot.acc != nowhere && is_vector(value.code) && mixes_files(matcher, pattern, index, value))
      return Misfit::mixed_files;
    if (runs_into_vcc(value) && !slot.is(SlotFlag::into_vcc)) return Misfit::value_class;
    if (!is_vector(value.code) && slot.is(SlotFlag::read)) ++matcher.scalar_reads;
    if (source.any_size && slot.takes(ValueClass::off)) {
      parsed.instruction.shown_slot = slot.name;  // `null` has the bits of `off`
      parsed.instruction.shown = 1;
    }
    count_register(matcher, value);
    return place_value(parsed.instruction, slot, value, matcher.scanner.set);
  }
  if (slot.kind == SlotKind::value && (slot.accepts & constant_classes) == 0) return Misfit::value_class;
  ++matcher.scalar_reads;
  // Where a minus sign may be a modifier, two of them are ambiguous.
  if (*source.begin == '-' && *skip_space(source.begin + 1) == '-' &&
      (slot.neg != nowhere || slot.is(SlotFlag::folds_modifiers)))
    return Misfit::double_minus;
  if (source.kind == Source::Kind::deferred) return place_deferred(matcher, slot, source);
  if (!slot.is(SlotFlag::reads_halves) || !matcher.scanner.has(Quirk::exact_constants))
    return place_number(matcher, slot, source);
  matcher.waiting_constants |= 1U << index;
  return Misfit::none;
}

// Whether such a constant must lie in the low half of its dword, or the high, shows only after the modifiers.
[[gnu::noinline]] bool place_waiting_constants(Matcher& matcher, const Pattern& pattern, unsigned half) {
  for (unsigned left = std::exchange(matcher.waiting_constants, 0); left != 0; left &= left - 1) {
    const auto index = unsigned(std::countr_zero(left));
    const Slot& slot = slot_of(pattern, index);
    const Source& source = matcher.sources[half * max_operands + index];
    if (const Misfit misfit = place_number(matcher, slot, source); misfit != Misfit::none) {
      fail_misfit(matcher.scanner, misfit, slot, source.begin, source.end, slot.dwords);
      matcher.scanner.failure.after_modifiers = true;
      return false;
    }
  }
  return true;
}

bool match_branch(Matcher& matcher, const Slot& slot) {
  Scanner& scanner = matcher.scanner;
  const char* begin = scanner.at;
  Source source{};
  bool is_register = false;
  if (*begin != '.' && (!read_register(scanner, source, is_register) || is_register))
    return scanner.fail(begin, scanner.at, "expected a label or an offset, not a register");
  ExpressionValue value;
  if (!scanner.expression(false, value)) return false;
  if (value.deferred != 0) {
    const std::string_view rest = between(std::min(word_end(begin), scanner.at), scanner.at);
    if (!scanner.has(Quirk::branch_sums) && *begin != '"' &&
        rest.find_first_of("+-*/%&|^<>~") != std::string_view::npos) {
      return scanner.fail(begin, scanner.at, "a branch takes a label or a known offset, but no sum of them");
    }
    matcher.parsed.fixup = {value.deferred, OperandFixup::Kind::branch, 0, {}, {begin, scanner.at}};
    return true;
  }
  scanner.at = begin;
  return match_number(matcher, slot);
}

// `[v1, v5, v[8:9]]`, or one VGPR alone. Whether they are as many as the address needs shows after the modifiers.
bool match_addresses(Matcher& matcher, const Slot& slot, Source& summary) {
  Scanner& scanner = matcher.scanner;
  const bool bracket = scanner.take('[');
  unsigned count = 0;
  summary = {};
  do {
    Source entry{};
    scanner.peek();
    if (summary.value.dwords > 1) return scanner.fail("only the last entry of an address may be a tuple");
    if (!read_source(scanner, entry)) return false;
    const Value value = entry.value;
    if (entry.kind != Source::Kind::location || class_of(value.code, scanner.set) != mask_of(ValueClass::vgpr) ||
        value.half != Half::whole || value.neg || value.abs || value.sext) {
      return fail_misfit(scanner, Misfit::value_class, slot, entry.begin, entry.end, 1);
    }
    const Field field = address_field(slot, count++);
    if (field.length == 0) return scanner.fail(entry.begin, entry.end, "an address cannot have this many entries");
    write_field(matcher.parsed.instruction, field, value.code);
    count_register(matcher, value);
    summary.value.dwords = value.dwords;
  } while (bracket && scanner.take(','));
  summary.constant.bits = count;
  return !bracket || scanner.expect(']');
}

bool match_word(Scanner& scanner, const Slot& slot, std::int64_t& value) {
  const std::string_view word = scanner.take_word();
  if (slot.kind == SlotKind::word)
    return word == view(slot.spelling) || scanner.fail(word.data(), token_end(word.data()), "expected 'off'");
  const NamedValue* named = find_name(names_of(slot), word, scanner.target);
  if (named == nullptr) return scanner.fail_name(word, "name for this operand", names_of(slot));
  value = named->value;
  return true;
}

bool match_symbolic(Matcher& matcher, const Slot& slot) {
  Scanner& scanner = matcher.scanner;
  std::int64_t value = 0;
  bool read = false;
  switch (slot.kind) {
    case SlotKind::branch: return match_branch(matcher, slot);
    case SlotKind::word:
    case SlotKind::choice: read = match_word(scanner, slot, value); break;
    case SlotKind::attribute: read = read_attribute(scanner, value); break;
    case SlotKind::waitcnt: read = read_waitcnt(scanner, slot, value); break;
    case SlotKind::depctr: read = read_depctr(scanner, slot, value); break;
    case SlotKind::delay: read = read_delay(scanner, slot, value); break;
    case SlotKind::hwreg: read = read_hwreg(scanner, slot, value); break;
    case SlotKind::message: read = read_message(scanner, slot, value); break;
    case SlotKind::index_mode: read = read_index_mode(scanner, slot, value); break;
    case SlotKind::event: read = read_event(scanner, slot, value); break;
    case SlotKind::version: read = read_version(scanner, slot, value); break;
    case SlotKind::split_format:
    case SlotKind::unified_format: read = read_early_format(scanner, slot, value); break;
    default: {
      // A register here would otherwise be taken for a symbol.
      const char* begin = scanner.at;
      Source source{};
      bool is_register = false;
      if (!is_digit(*begin) && !read_register(scanner, source, is_register)) return false;
      return is_register ? scanner.fail(begin, scanner.at, "expected a number, not a register")
                         : match_number(matcher, slot);
    }
  }
  if (read) write_number(matcher.parsed.instruction, slot, value);
  return read;
}

// A word that is one of the form's modifiers ends the operands, though it could be a symbol's name.
bool at_modifier(const Scanner& scanner, const Pattern& pattern) {
  if (pattern.slot_count == pattern.operand_count) return false;
  const std::string_view word = between(scanner.at, word_end(scanner.at));
  for (unsigned i = pattern.operand_count; i < pattern.slot_count; ++i) {
    if (names_modifier(slot_of(pattern, i), word)) return true;
  }
  return false;
}

// Up to three digits, and no octal. Null for anything else.
[[gnu::always_inline]] inline const char* read_index(const char* at, unsigned& index) {
  index = unsigned(*at - '0');
  if (index > 9) return nullptr;
  if (!is_digit(*++at)) return at;
  if (index == 0) return nullptr;
  index = 10 * index + unsigned(*at - '0');
  if (is_digit(*++at)) index = 10 * index + unsigned(*at++ - '0');
  return at;
}

// `vcc` and `exec`, or their low halves where one dword is wanted. Null for anything else.
[[gnu::always_inline]] inline const char* read_mask_register(const char* at, unsigned dwords, unsigned& code) {
  const auto starts_with = [&](std::string_view word) {
    if (std::memcmp(at, word.data(), word.size()) != 0) return false;
    at += word.size();
    return true;
  };
  code = *at == 'v' ? vcc_code : exec_code;
  if (!starts_with("vcc") && !starts_with("exec")) return nullptr;
  return dwords == (starts_with("_lo") ? 1 : 2) ? at : nullptr;
}

// The short path for `v1`, `s[2:3]`, `vcc` and `4` in a slot that they fit. Null if it is none of those, and then it
// has changed nothing.
[[gnu::always_inline]] inline const char* match_common_operand(Matcher& matcher, const Slot& slot, const char* at) {
  ParsedInstruction& parsed = matcher.parsed;
  if (!slot.is(SlotFlag::one_field) || (slot.acc != nowhere && read_bit(parsed.instruction, slot.acc))) return nullptr;
  const char file = *at;
  unsigned first = 0;
  if (file != 'v' && file != 's' && file != 'e') {
    at = read_index(at, first);
    if (at == nullptr || first > 64 || (*at != ',' && *at != '\n') || !slot.takes(ValueClass::constant)) return nullptr;
    if (slot.is(SlotFlag::reads_halves) && first != 0 && matcher.scanner.has(Quirk::exact_constants)) return nullptr;
    first += zero_code;
  } else if (at[1] >= 'a' || file == 'e') {
    at = read_mask_register(at, slot.dwords, first);
    if (at == nullptr || continues_identifier(*at) || (matcher.scanner.set.value_class[first] & slot.accepts) == 0 ||
        (slot.code.mask == 0 ? first != unsigned(slot.bias) : first > slot.code.mask)) {
      return nullptr;
    }
    matcher.scalar_reads += unsigned(slot.is(SlotFlag::read));
  } else {
    unsigned last = 0;
    if (at[1] != '[') {
      at = read_index(at + 1, first);
      last = first;
    } else {
      at = read_index(at + 2, first);
      at = at != nullptr && *at == ':' ? read_index(at + 1, last) : nullptr;
      at = at != nullptr && *at == ']' ? at + 1 : nullptr;
    }
    if (at == nullptr || continues_identifier(*at) || last - first + 1 != slot.dwords) return nullptr;
    if (file == 'v') {
      if (last >= registers_per_file || !slot.takes(ValueClass::vgpr)) return nullptr;
      first += first_vgpr_code;
      if (check_vector(slot, {std::uint16_t(first), slot.dwords}) != Misfit::none) return nullptr;
      parsed.vgpr_end = std::max(parsed.vgpr_end, std::uint16_t(last + 1));
    } else {
      if (last >= matcher.scanner.set.sgpr_count || !slot.takes(ValueClass::sgpr) || slot.code.mask == 0 ||
          (first & (scalar_alignment(slot.dwords) - 1)) != 0) {
        return nullptr;
      }
      parsed.sgpr_end = std::max(parsed.sgpr_end, std::uint16_t(last + 1));
      matcher.scalar_reads += unsigned(slot.is(SlotFlag::read));
    }
  }
  write_code(parsed.instruction, slot, first);
  return at;
}

bool is_left_out(const Scanner& scanner, const Pattern& pattern, const Slot& slot) {
  if (slot.is(SlotFlag::hidden)) return !starts_early_format(slot, word_at(scanner.at));
  return slot.is(SlotFlag::implied) || at_half_end(scanner.at) || at_modifier(scanner, pattern);
}

[[gnu::noinline]] bool match_operand(Matcher& matcher, const Pattern& pattern, unsigned index, unsigned half) {
  Scanner& scanner = matcher.scanner;
  const Slot& slot = slot_of(pattern, index);
  const unsigned number = half * max_operands + index;
  if (slot.kind == SlotKind::value || slot.kind == SlotKind::literal) [[likely]] {
    if (slot.is(SlotFlag::opens) && !scanner.expect('[')) return false;
    const char* begin = scanner.at = skip_space(scanner.at);
    const bool is_off = std::memcmp(begin, "off", 3) == 0 && !continues_identifier(begin[3]);
    // Even as a symbol it could not stand here, and other forms of the mnemonic are waiting.
    if (is_off && begin[3] == ',' && slot.kind == SlotKind::value &&
        (slot.accepts & (constant_classes | mask_of(ValueClass::off))) == 0)
      return fail_misfit(scanner, Misfit::value_class, slot, begin, begin + 3, slot.dwords);
    const Source* source =
        is_off && slot.takes(ValueClass::off) ? take_off(matcher, number) : next_source(matcher, number);
    if (source == nullptr) return false;
    if (source->kind == Source::Kind::deferred) {
      const char* end = std::exchange(scanner.at, begin);
      if (at_modifier(scanner, pattern)) return scanner.fail(Cause::missing_operand, begin, begin, &slot);
      scanner.at = end;
    }
    const Misfit misfit = place_source(matcher, pattern, index, *source);
    if (misfit != Misfit::none) return fail_misfit(scanner, misfit, slot, source->begin, source->end, slot.dwords);
    return !slot.is(SlotFlag::closes) || scanner.expect(']');
  }
  if (slot.kind == SlotKind::addresses) return match_addresses(matcher, slot, matcher.sources[number]);
  return match_symbolic(matcher, slot);
}

// The operands whose size the other fields decide.
bool check_widths(Matcher& matcher, const Pattern& pattern) {
  Instruction& instruction = matcher.parsed.instruction;
  const Target& target = matcher.scanner.target;
  for (unsigned i = 0; i < pattern.operand_count; ++i) {
    const Slot& slot = slot_of(pattern, i);
    if (slot.width == Width::fixed && slot.kind != SlotKind::addresses) continue;
    const Source& source = matcher.sources[i];
    unsigned wanted = varying_dwords(instruction, slot, target);
    bool fits = source.value.dwords == wanted;
    if (slot.kind == SlotKind::addresses) {
      const AddressList list = address_list(instruction, slot, target);
      // A list takes no more words than it needs, and a single VGPR needs none.
      const bool snug = list.entries + 3 >= slot.pieces[1].length / 8U + 1 && list.entries > 1;
      fits = source.constant.bits == list.entries && source.value.dwords == list.last_dwords &&
             (snug || !slot.is(SlotFlag::strict));
      if (list.entries != 0) wanted = list.entries - 1 + list.last_dwords;
    } else if (slot.width == Width::image_address) {
      const bool is_list =
          *source.begin == '[' && source.value.dwords > 1 && find_slot(pattern, SlotName::dim) != nullptr;
      fits = !is_list && image_address_fits(instruction, target, source.value.dwords);
      instruction.shown_slot = slot.name;
      instruction.shown = source.value.dwords;
    }
    const std::string_view place = matcher.places[i];
    if (!fits)
      return fail_misfit(matcher.scanner, Misfit::width, slot, place.data(), place.data() + place.size(), wanted);
  }
  return true;
}

bool match_half(Matcher& matcher, unsigned form, unsigned half) {
  Scanner& scanner = matcher.scanner;
  const Pattern& pattern = pattern_of(form);
  add_form_bits(matcher.parsed.instruction, form_table[form], pattern);
  const std::span slots(slot_lists + pattern.first_slot, pattern.operand_count);
  for (unsigned i = 0; i < slots.size(); ++i) {
    const Slot& slot = slot_table[slots[i]];
    const char* const begin = scanner.at;
    if ((slot.flags & mask_of(SlotFlag::implied, SlotFlag::optional)) != 0) [[unlikely]] {
      if (slot.is(SlotFlag::implied) && slot.is(SlotFlag::read)) ++matcher.scalar_reads;
      if (is_left_out(scanner, pattern, slot)) continue;
    }
    const char* at = match_common_operand(matcher, slot, begin);
    if (at == nullptr) {
      if (at_half_end(begin)) return scanner.fail(Cause::missing_operand, begin, begin, &slot);
      if (!match_operand(matcher, pattern, i, half)) return false;
      at = scanner.at;
    }
    matcher.places[half * max_slots + i] = {begin, at};
    matcher.placed |= std::uint64_t{1} << (half * max_slots + i);
    if (at[0] == ',' && at[1] == ' ' && at[2] > '/') {
      scanner.at = at + 2;
    } else if (scanner.at = at; *at != '\n' && scanner.take(',')) {
      scanner.peek();
    }
  }
  if ((!at_statement_end(scanner.at) || pattern.required != 0) && !match_modifiers(matcher, pattern, half))
    return false;
  if (matcher.waiting_constants != 0 && !place_waiting_constants(matcher, pattern, half)) return false;
  if (!has_bits_of(leading_bits(matcher.parsed.instruction), form_table[form], pattern))
    return scanner.fail(Cause::pinned_bits, scanner.at, scanner.at);
  return !pattern.varying_widths || check_widths(matcher, pattern);
}

bool match_second_half(Matcher& matcher, const Pattern& first) {
  Scanner& scanner = matcher.scanner;
  if (at_statement_end(scanner.at)) return scanner.fail("a dual instruction needs '::' and a second half");
  scanner.at += 2;
  const std::string_view word = scanner.take_word();
  scanner.peek();
  const Mnemonic mnemonic = find_mnemonic(word);
  for (const std::uint16_t* form = forms_of(scanner.set, mnemonic.index); *form != 0 && mnemonic.suffix == Suffix::none;
       ++form) {
    if (pattern_of(*form).pairing != Pairing::second || pattern_of(*form).size != first.size ||
        !available(pattern_of(*form), scanner.target))
      continue;
    matcher.parsed.instruction.second = *form;
    if (match_half(matcher, *form, 1)) return true;
    scanner.failure.form = *form;
    return false;
  }
  return scanner.fail(word.data(), token_end(word.data()), "this cannot be the second half of this dual instruction");
}

bool check_all_rules(Matcher& matcher, const Pattern& pattern) {
  const Instruction& instruction = matcher.parsed.instruction;
  const auto implicit_reads = [](unsigned form) {
    return unsigned(has_trait(form, Trait::reads_vcc) || has_trait(form, Trait::reads_m0));
  };
  const unsigned reads = matcher.scalar_reads + implicit_reads(instruction.form) +
                         (instruction.second != 0 ? implicit_reads(instruction.second) : 0);
  const std::uint32_t rules = reads <= 1 ? pattern.rules & ~bus_rules : pattern.rules;
  if (rules == 0) return true;
  const Violation violation = check_rules(instruction, rules, matcher.scanner.target);
  if (violation.message == nullptr) return true;
  // Mark the slot, or else the nearest one before it that the text has.
  const Pattern& owner = violation.in_second_half ? pattern_of(instruction.second) : pattern;
  std::string_view place(matcher.scanner.at, matcher.scanner.at);
  for (unsigned i = 0, at = violation.in_second_half ? max_slots : 0; i < owner.slot_count; ++i, ++at) {
    if ((matcher.placed >> at & 1) != 0) place = matcher.places[at];
    if (&slot_of(owner, i) == violation.slot) break;
  }
  matcher.scanner.failure = {.cause = Cause::violation,
                             .begin = place.data(),
                             .end = place.data() + place.size(),
                             .message = violation.message};
  return false;
}

bool match_form(Matcher& matcher, unsigned form) {
  const Pattern& pattern = pattern_of(form);
  // In parts, since GCC clears the whole with a string instruction, which is slow to start.
  ParsedInstruction& parsed = matcher.parsed;
  parsed.instruction = {.form = std::uint16_t(form), .size = pattern.size, .spelling = LiteralSpelling::plain};
  parsed.fixup = {};
  parsed.sgpr_end = parsed.vgpr_end = parsed.agpr_end = 0;
  parsed.warning = nullptr;
  matcher.waiting_constants = matcher.scalar_reads = 0;
  matcher.placed = 0;
  if (!match_half(matcher, form, 0)) return false;
  if (pattern.pairing == Pairing::first && !match_second_half(matcher, pattern)) return false;
  if (!at_statement_end(matcher.scanner.at)) return matcher.scanner.fail("only a dual instruction has a second half");
  fill_unused_fields(parsed.instruction, pattern, matcher.scanner.target);
  return pattern.rules == 0 || check_all_rules(matcher, pattern);
}

// Of failures equally far into the text, the higher says more.
int weight(const Failure& failure) {
  switch (failure.cause) {
    case Cause::missing_modifier: return 0;
    case Cause::extra_text: return 1;
    case Cause::missing_operand: return 2;
    case Cause::pinned_bits: return 3;
    case Cause::violation: return 7;
    case Cause::misfit: return failure.misfit == Misfit::value_class || failure.misfit == Misfit::modifier ? 4 : 6;
    default: return 5;
  }
}

[[gnu::noinline]] void remember_failure(Matcher& matcher, unsigned form) {
  Failure& failure = matcher.scanner.failure;
  if (failure.form == 0) failure.form = std::uint16_t(form);
  const bool varying = failure.misfit == Misfit::width && failure.slot->width != Width::fixed;
  const char* progress =
      failure.cause == Cause::violation || varying || failure.after_modifiers ? matcher.scanner.at : failure.begin;
  // A form that leaves vcc out would read it as a source, and blame the next operand.
  if (failure.misfit == Misfit::width && failure.slot->code.mask == 0 && word_at(failure.begin).starts_with("vcc"))
    progress = statement_end(failure.begin);
  // The later forms of a mnemonic take more operands, but those that need a DPP control take fewer.
  const bool general = pattern_of(form).suffix == Suffix::e64;
  if (matcher.best_progress == nullptr || progress > matcher.best_progress ||
      (progress == matcher.best_progress && weight(failure) + int(general) > weight(matcher.best))) {
    matcher.best = failure;
    matcher.best_progress = progress;
  }
}

}  // namespace

bool match(Matcher& matcher, Mnemonic mnemonic) {
  const char* start = skip_space(matcher.scanner.at + int(*matcher.scanner.at == ' '));
  for (const std::uint16_t* form = forms_of(matcher.scanner.set, mnemonic.index); *form != 0; ++form) {
    const Pattern& pattern = pattern_of(*form);
    if (!suffix_allows(mnemonic.suffix, pattern) || pattern.pairing == Pairing::second ||
        !available(pattern, matcher.scanner.target))
      continue;
    matcher.scanner.at = start;
    if (match_form(matcher, *form)) return true;
    remember_failure(matcher, *form);
  }
  return false;
}

}  // namespace wavesmith::core
