// The second part of a statement: named modifiers, each optional, in the form's order.
#include "syntax/matcher.hpp"
#include "syntax/operands/symbolic.hpp"

namespace wavesmith::core {
namespace {

bool read_choice(Scanner& scanner, const Slot& slot, std::int64_t& value) {
  const char* begin = skip_space(scanner.at);
  const NamedValue* named = nullptr;
  if (!scanner.name_or_integer(names_of(slot), "value of this modifier", slot.highest, value, named)) return false;
  if (in_range(slot, value) && find_value(names_of(slot), value, scanner.target) != nullptr) return true;
  return scanner.fail(begin, scanner.at, "this instruction cannot take this value");
}

// op_sel repeats what `.l` and `.h` say. It may leave a `.h` out, but not contradict a `.l`.
bool match_list(Matcher& matcher, const Pattern& pattern, const Slot& slot, const char* begin) {
  Scanner& scanner = matcher.scanner;
  Instruction& instruction = matcher.parsed.instruction;
  std::int64_t value = 0;
  if (!read_bit_list(scanner, value)) return false;
  const Instruction before = instruction;
  write_number(instruction, slot, value);
  // Where entries are 1 unless they are written, a 1 for an operand that does not exist asks for nothing.
  const std::int64_t asked = slot.preset != 0 ? value & low_bits(slot.dwords) : value;
  const std::int64_t inert =
      slot.is(SlotFlag::inert) && scanner.has(Quirk::inert_list_entries) ? low_bits(slot.dwords) : 0;
  if ((asked & ~inert & ~read_number(instruction, slot)) != 0)
    return scanner.fail(begin, scanner.at, "this list has a 1 for an operand that cannot take it");
  if (slot.is(SlotFlag::as_written)) {
    instruction.shown_slot = slot.name;
    instruction.shown = std::int32_t(value & low_bits(slot.dwords));
  }
  for (unsigned i = 0; i < pattern.operand_count; ++i) {
    const Slot& operand = slot_of(pattern, i);
    if (!operand.is(SlotFlag::halves) || matcher.sources[i].value.half == Half::whole) continue;
    if (read_bit(instruction, operand.half) == read_bit(before, operand.half)) continue;
    if (value != 0) return scanner.fail(begin, scanner.at, "op_sel contradicts the .l or .h of an operand");
    write_bit(instruction, operand.half, true);
  }
  return true;
}

bool match_flag(Matcher& matcher, const Slot& slot, std::string_view word) {
  const bool set = word.size() == slot.spelling.size;
  if (set && !in_range(slot, 1))
    return matcher.scanner.fail(word.data(), matcher.scanner.at, "this processor does not have this modifier");
  if (set && slot.pieces[0].position == nowhere)
    return matcher.scanner.fail(word.data(), matcher.scanner.at, "this instruction has no bit for this modifier");
  write_number(matcher.parsed.instruction, slot, int(set));
  return true;
}

bool read_late_format(Matcher& matcher, const Pattern& pattern, const Slot& slot, std::string_view word,
                      std::int64_t& value) {
  for (unsigned i = 0; i < pattern.operand_count; ++i) {
    if (slot_of(pattern, i).name == slot.name && (matcher.placed >> i & 1) != 0)
      return matcher.scanner.fail(word.data(), matcher.scanner.at, "the format is given twice");
  }
  return read_format(matcher.scanner, slot, value);
}

bool match_modifier(Matcher& matcher, const Pattern& pattern, const Slot& slot, std::string_view word,
                    std::int64_t& value) {
  Scanner& scanner = matcher.scanner;
  const bool own_syntax =
      slot.kind == SlotKind::flag || slot.kind == SlotKind::omod || slot.kind == SlotKind::dpp_control;
  if (!own_syntax && !scanner.expect(':')) return false;
  bool read = true;
  switch (slot.kind) {
    case SlotKind::number: return match_number(matcher, slot);
    case SlotKind::list: return match_list(matcher, pattern, slot, word.data());
    case SlotKind::flag: return match_flag(matcher, slot, word);
    case SlotKind::omod: read = read_omod(scanner, word, value); break;
    case SlotKind::dpp_control: read = read_dpp_control(scanner, slot, word, value); break;
    case SlotKind::dpp8: read = read_dpp8(scanner, value); break;
    case SlotKind::swizzle: read = read_swizzle(scanner, slot, value); break;
    case SlotKind::split_format:
    case SlotKind::unified_format: read = read_late_format(matcher, pattern, slot, word, value); break;
    case SlotKind::dimension: read = read_dimension(scanner, slot, value); break;
    case SlotKind::hint: read = read_hint(scanner, slot, value); break;
    default: read = read_choice(scanner, slot, value); break;
  }
  if (read) write_number(matcher.parsed.instruction, slot, value);
  return read;
}

// `nolds` only says that the line is not for another form, the one that has `lds`.
bool negates_other_form(const Matcher& matcher, const Pattern& pattern, std::string_view word) {
  if (!word.starts_with("no") || !matcher.scanner.has(Quirk::negated_flags)) return false;
  const auto has_flag = [flag = word.substr(2)](const Pattern& each) {
    for (unsigned i = each.operand_count; i < each.slot_count; ++i) {
      if (slot_of(each, i).kind == SlotKind::flag && view(slot_of(each, i).spelling) == flag) return true;
    }
    return false;
  };
  if (has_flag(pattern)) return false;
  const Mnemonic mnemonic = find_mnemonic(view(form_table[matcher.parsed.instruction.form].spelling));
  for (const std::uint16_t* form = forms_of(matcher.scanner.set, mnemonic.index); *form != 0; ++form) {
    if (has_flag(pattern_of(*form))) return true;
  }
  return false;
}

// Compilers and disassemblers print a negative 16-bit number as its bits, such as 0xffc0.
bool spells_bits(std::string_view text) {
  return (text.starts_with("0x") || text.starts_with("0X")) && word_at(text.data()).size() == text.size();
}

}  // namespace

bool names_modifier(const Slot& slot, std::string_view word) {
  if (slot.kind == SlotKind::omod) return word == "mul" || word == "div";
  if (slot.kind == SlotKind::dpp_control) return names_dpp_control(word);
  if (slot.kind == SlotKind::number && slot.table != 0 && word == view(names_of(slot)->name)) return true;
  if (slot.kind == SlotKind::flag && !slot.is(SlotFlag::bare_word) && word.size() == slot.spelling.size + 2U &&
      word.starts_with("no"))
    word.remove_prefix(2);
  return word == view(slot.spelling);
}

bool match_number(Matcher& matcher, const Slot& slot) {
  Scanner& scanner = matcher.scanner;
  ParsedInstruction& parsed = matcher.parsed;
  const char* begin = skip_space(scanner.at);
  std::int64_t value = 0;
  if (!scanner.integer(value, slot.lowest, slot.highest, "this value")) return false;
  if (slot.is(SlotFlag::extends) && scanner.has(Quirk::signed_immediates) && value > slot.highest / 2 &&
      !spells_bits({begin, scanner.at})) {
    return scanner.fail(begin, scanner.at,
                        "the hardware extends this value's sign, so it must be from -32768 to 32767; "
                        "to give its bits, write one hexadecimal number");
  }
  write_number(parsed.instruction, slot, slot.is(SlotFlag::one_always) ? 1 : value);
  if (!slot.is(SlotFlag::one_always) && read_number(parsed.instruction, slot) != value) {
    parsed.instruction.shown_slot = slot.name;
    parsed.instruction.shown = std::int32_t(value);
  }
  return true;
}

bool match_modifiers(Matcher& matcher, const Pattern& pattern, unsigned half) {
  Scanner& scanner = matcher.scanner;
  unsigned next = pattern.operand_count;
  std::uint64_t seen = 0;
  std::int64_t hint = 0;
  std::string_view hint_place;
  while (!at_half_end(scanner.at)) {
    const std::string_view word = between(scanner.at, word_end(scanner.at));
    unsigned index = next;
    while (index < pattern.slot_count && !names_modifier(slot_of(pattern, index), word)) ++index;
    if (index == pattern.slot_count || (seen >> index & 1) != 0) {
      if (!negates_other_form(matcher, pattern, word))
        return scanner.fail(Cause::extra_text, scanner.at, token_end(scanner.at));
      scanner.at = skip_space(scanner.at + word.size());
      continue;
    }
    const Slot& slot = slot_of(pattern, index);
    scanner.at += word.size();
    std::int64_t value = 0;
    if (!match_modifier(matcher, pattern, slot, word, value)) return false;
    seen |= std::uint64_t{1} << index;
    matcher.places[half * max_slots + index] = {word.data(), scanner.at};
    if (slot.kind == SlotKind::hint) {
      hint = value;
      hint_place = {word.data(), scanner.at};
    }
    // Neighbours that are `loose` may come in any order.
    next = index + 1;
    while (slot.is(SlotFlag::loose) && next > pattern.operand_count && slot_of(pattern, next - 1).is(SlotFlag::loose))
      --next;
    if (scanner.take(',')) scanner.peek();
  }
  matcher.placed |= seen << half * max_slots;
  if (const std::uint64_t missing = pattern.required & ~seen) {
    return scanner.fail(Cause::missing_modifier, scanner.at, scanner.at, &slot_of(pattern, std::countr_zero(missing)));
  }
  if ((hint & hint_llvm_refuses_system) != 0 && !scanner.has(Quirk::system_scope_cascades)) hint |= hint_not_for_system;
  // Only the names that share BYPASS's bits depend on the scope. A cascading atomic is taken in any scope, though its
  // name is printed only for the wide ones.
  if (hint_field(hint) == hint_bypass &&
      !hint_suits_scope(hint, read_modifier(matcher.parsed.instruction, SlotName::scope))) {
    return scanner.fail(
        hint_place.data(), hint_place.data() + hint_place.size(),
        "this hint does not go with this scope: only BYPASS has its bits with SCOPE_SYS, and it needs that scope");
  }
  return true;
}

}  // namespace wavesmith::core
