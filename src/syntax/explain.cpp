#include "syntax/explain.hpp"

#include <algorithm>
#include <vector>

#include "base/format.hpp"
#include "base/spelling.hpp"

namespace wavesmith::core {
namespace {

// Each wave size and 16-bit spelling that a processor has, starting from the one that is most like `like`.
std::vector<Target> modes_of(unsigned processor, const Target& like) {
  std::vector<Target> modes;
  for (unsigned change = 0; change < 4; ++change) {
    Target target = default_target(processor);
    target.dialect = like.dialect;
    target.wave32 = like.wave32 != (change % 2 == 1);
    target.true16 = like.true16 != (change >= 2);
    if (has(target, target.wave32 ? Feature::wave32 : Feature::wave64) &&
        (!target.true16 || has(target, Feature::true16)))
      modes.push_back(target);
  }
  return modes;
}

bool has_mnemonic(const Target& target, Mnemonic mnemonic) {
  for (const std::uint16_t* form = forms_of(instruction_set(target), mnemonic.index); *form != 0; ++form) {
    if (suffix_allows(mnemonic.suffix, pattern_of(*form)) && available(pattern_of(*form), target)) return true;
  }
  return false;
}

std::string join(const std::vector<std::string>& parts, std::string_view last) {
  std::string text;
  for (std::size_t i = 0; i < parts.size(); ++i)
    text += format("{}{}", i == 0 ? "" : i + 1 < parts.size() ? ", " : last, parts[i]);
  return text;
}

// The mnemonics of a target that stand for an instruction which another processor knows by `mnemonic`.
std::string_view renamed(Mnemonic mnemonic, const Target& target) {
  for (unsigned processor = 0; processor < processor_count; ++processor) {
    const InstructionSet& other = instruction_set(default_target(processor));
    const unsigned form = *forms_of(other, mnemonic.index);
    for (unsigned index = 1; form != 0 && index < mnemonic_count; ++index) {
      if (*forms_of(other, index) == form && has_mnemonic(target, {index})) return view(mnemonic_table[index]);
    }
  }
  const NamedValue* table = names_of(NameTable::counterparts);
  const NamedValue* known = find_name(table, view(mnemonic_table[mnemonic.index]), target);
  for (; known != nullptr && table->name.size != 0; ++table) {
    if (table->value == known->value && has_mnemonic(target, {find_mnemonic(view(table->name)).index}))
      return view(table->name);
  }
  return {};
}

std::string explain_mnemonic(std::string_view word, const Target& target) {
  const Mnemonic mnemonic = find_mnemonic(word);
  const std::string_view processor = processor_name(target);
  if (mnemonic.index == 0) return format("unknown instruction '{}'{}", word, suggest_mnemonic(word, target));
  if (has_mnemonic(target, mnemonic)) return format("'{}' can only be the second half of a dual instruction", word);
  const ProcessorSet others = processors_with(mnemonic);
  if (others.contains(target.processor)) {
    Target other = target;
    for (const unsigned version : llvm_versions) {
      other.dialect = target.dialect.with_version(version);
      if (has_mnemonic(other, mnemonic))
        return format("{} has '{}' only with --llvm-version {}", processor, word, version);
    }
    other.dialect = target.dialect.with(Layer::native);
    if (has_mnemonic(other, mnemonic)) return format("LLVM has no '{}', though 'wavesmith as' takes it", word);
    other = target;
    other.wave32 = !target.wave32;
    if (has_mnemonic(other, mnemonic))
      return format("{} has '{}' only in wave{} mode", processor, word, other.wave32 ? 32 : 64);
    return format("{} has '{}' only with -mattr={}real-true16", processor, word, target.true16 ? '-' : '+');
  }
  const std::string owners = others.empty() ? "" : format("; it exists on {}", describe_processors(others));
  if (has_mnemonic(target, {mnemonic.index})) {
    return format("'{}' has no _{} form on {}{}", view(mnemonic_table[mnemonic.index]),
                  suffix_words[unsigned(mnemonic.suffix)], processor, owners);
  }
  const std::string_view other_name = renamed(mnemonic, target);
  return format("{} has no instruction '{}'{}{}", processor, word, owners,
                other_name.empty() ? "" : format("; did you mean '{}'?", other_name));
}

constexpr std::string_view echo_rule =
    "in a compressed export a register holds two values, so the second and the fourth must repeat it or be 'off'";

bool has_echo(const Pattern& pattern) {
  return pattern.operand_count != 0 && slot_of(pattern, pattern.operand_count - 1).is(SlotFlag::echo);
}

std::string count_of(unsigned dwords) { return dwords == 1 ? "one register" : format("{} registers", dwords); }

// A word that stands where a register must may be a misspelt one.
std::string suggest_register(std::string_view word, const Target& target) {
  std::string lower(word);
  std::transform(lower.begin(), lower.end(), lower.begin(),
                 [](char c) { return c >= 'A' && c <= 'Z' ? char(c + 32) : c; });
  if (lower != word && std::string_view("vsa").find(lower[0]) != std::string_view::npos && lower.size() > 1 &&
      (is_digit(lower[1]) || lower[1] == '[')) {
    return format("; did you mean '{}'?", lower);
  }
  std::vector<std::string_view> names;
  for (const SpecialRegister* each = special_registers + 1; each->name.size != 0; ++each) {
    if (available(*each, target)) names.push_back(view(each->name));
  }
  return word.size() > 2 && word_at(word.data()).size() == word.size() && !is_digit(word[0]) ? suggestion(word, names)
                                                                                             : "";
}

std::string explain_misfit(const Failure& failure, std::string_view text, const Target& target) {
  if (failure.misfit == Misfit::not_absolute) {
    return format("this operand needs a value that is known here, and '{}' has none{}", text,
                  suggest_register(text, target));
  }
  const Slot& slot = *failure.slot;
  const auto dwords = unsigned(failure.highest);
  switch (failure.misfit) {
    case Misfit::width:
      if (slot.width == Width::fixed && slot.kind == SlotKind::value)
        return format("'{}' has the wrong size: this operand takes {}", text, count_of(dwords));
      if (dwords == invalid_width) return "these modifiers do not go together";
      return format("with these operands and modifiers, this operand must be {}, not '{}'",
                    dwords == 0 ? "'off'" : count_of(dwords), text);
    case Misfit::beyond_file: return format("'{}' runs past the last register", text);
    case Misfit::odd_vgpr: return format("{} must start at an even register on {}", text, processor_name(target));
    case Misfit::high_vgpr: return format("a 16-bit operand of this encoding must be among v0 to v127, not '{}'", text);
    case Misfit::needs_half: return format("this operand has 16 bits, so '{}' needs .l or .h", text);
    case Misfit::refuses_half: return format("this operand is a whole register here, so '{}' cannot name a half", text);
    case Misfit::modifier: return format("this operand cannot take the neg, abs or sext in '{}'", text);
    case Misfit::other_register:
      if (slot.is(SlotFlag::echo)) return std::string(echo_rule);
      return format("in this encoding, this operand is always {}", dwords == 1 ? "vcc_lo" : "vcc");
    case Misfit::parity: return "of the two halves' results, one must be an even VGPR and the other odd";
    case Misfit::mixed_files: return "this operand and the one before it must both be VGPRs or both be AGPRs";
    case Misfit::too_large: return format("'{}' does not fit in this {} operand", text, view(type_of(slot).name));
    case Misfit::zero_extended:
      return format(
          "'{}' would be a 32-bit literal, which this {} operand extends with zeros, so bits 32 to 63 would be 0; "
          "build the value in a register pair, one half at a time",
          text, view(type_of(slot).name));
    case Misfit::sign_extended:
      return format(
          "'{}' would be a 32-bit literal, whose sign this i64 operand extends, so it would read a negative number; "
          "write that number if it is meant, or build the value in a register pair",
          text);
    case Misfit::low_half_lost:
      return format(
          "a 32-bit literal holds only the high half of a double, so '{}' would lose its low 32 bits; build it "
          "in a register pair, or write the high half in hexadecimal to cut it",
          text);
    case Misfit::small_float:
      return format("this {} operand would read part of a larger float, not '{}'; write its bits as an integer",
                    view(type_of(slot).name), text);
    case Misfit::needs_literal:
      return format(
          "with these modifiers, the inline constant '{}' gives this {} operand another value, and this encoding has "
          "no "
          "room for a literal; put the value in a register, or write inline(...) to get that constant all the same",
          text, view(type_of(slot).name));
    case Misfit::no_such_inline:
      return format("'{}' names no inline constant: there are -16 to 64, 0.5, 1.0, 2.0, 4.0 and their negatives{}",
                    text, has(target, Feature::inverse_two_pi) ? ", and 0.15915494" : "");
    case Misfit::real_number:
      return format("a 64-bit integer operand takes no real number but the inline constants, and '{}' is none", text);
    case Misfit::second_literal:
      return format("an instruction has room for one literal, and '{}' would be a second", text);
    case Misfit::literal32_only: return format("'{}' does not fit in a 32-bit literal", text);
    case Misfit::double_minus: return "write neg(...) in place of the first of two minus signs";
    default: break;
  }
  if (text.starts_with("lit64") && slot.takes(ValueClass::literal))
    return "this encoding has no room for a 64-bit literal";
  return format("'{}' cannot stand here: this operand takes {}{}", text, describe_operand(slot, slot.dwords),
                suggest_register(text, target));
}

std::string explain_name(const Failure& failure, std::string_view word, const Target& target) {
  if (word.empty()) return format("expected a {}", failure.message);
  std::vector<std::string_view> names;
  ProcessorSet owners;
  for (const NamedValue* entry = failure.names; entry->name.size != 0; ++entry) {
    if (available(*entry, target)) names.push_back(view(entry->name));
    if (view(entry->name) == word) owners.insert(entry->processors);
  }
  if (!owners.empty() && !owners.contains(target.processor)) {
    return format("{} has no {} '{}'; it exists on {}", processor_name(target), failure.message, word,
                  describe_processors(owners));
  }
  return format("'{}' is no {}{}", word, failure.message, suggestion(word, names));
}

std::string explain_register(const Failure& failure, std::string_view word, const Target& target) {
  if (failure.highest != 0)
    return format("{} has no '{}': the last of these registers is number {}", processor_name(target), word,
                  failure.highest);
  ProcessorSet owners;
  for (const SpecialRegister* each = special_registers + 1; each->name.size != 0; ++each) {
    if (view(each->name) == word) owners.insert(each->processors);
  }
  return format("{} has no register '{}'; it exists on {}", processor_name(target), word, describe_processors(owners));
}

std::string modifier_name(const Slot& slot) {
  if (slot.kind == SlotKind::dpp_control) return "a DPP control, such as row_shl:1";
  return slot.kind == SlotKind::omod ? "mul" : std::string(view(slot.spelling));
}

std::string explain_extra_text(const Failure& failure, std::string_view word, Mnemonic mnemonic, const Target& target) {
  const Pattern& pattern = pattern_of(failure.form);
  std::vector<std::string> own;
  bool misplaced = false;
  for (unsigned i = pattern.operand_count; i < pattern.slot_count; ++i) {
    own.push_back(modifier_name(slot_of(pattern, i)));
    misplaced = misplaced || names_modifier(slot_of(pattern, i), word);
  }
  if (misplaced)
    return format("'{}' is repeated or out of place: the modifiers go in the order {}", word, join(own, ", "));

  std::vector<std::string_view> names;
  for (const std::uint16_t* form = forms_of(instruction_set(target), mnemonic.index); *form != 0; ++form) {
    for (unsigned i = pattern_of(*form).operand_count; i < pattern_of(*form).slot_count; ++i) {
      const Slot& slot = slot_of(pattern_of(*form), i);
      if (names_modifier(slot, word) && has_echo(pattern_of(*form))) return std::string(echo_rule);
      if (names_modifier(slot, word))
        return format(
            "'{}' belongs to another encoding of this instruction, which does not go with the rest of the line", word);
      names.push_back(view(slot.spelling));
      if (slot.kind != SlotKind::dpp_control) continue;
      names.back() = "quad_perm";
      for (const NamedValue* entry = names_of(slot); entry->name.size != 0; ++entry) names.push_back(view(entry->name));
    }
  }
  const bool numbered = word.size() < 2 || is_digit(word[0]) || is_digit(word[1]);
  if (numbered) return format("too many operands: this instruction takes {}", pattern.operand_count);
  return format("this instruction has no modifier '{}' on {}{}", word, processor_name(target), suggestion(word, names));
}

std::string explain_pinned(const Failure& failure) {
  const Pattern& pattern = pattern_of(failure.form);
  for (unsigned i = pattern.operand_count; i < pattern.slot_count; ++i) {
    const Slot& slot = slot_of(pattern, i);
    const unsigned position = slot.pieces[0].position;
    if (position >= 128 || (pattern.care[position / 64] >> position % 64 & 1) == 0) continue;
    const bool set = (form_table[failure.form].bits[position / 64] >> position % 64 & 1) != 0;
    const std::string name = slot.kind == SlotKind::hint ? "a th: that returns, such as TH_ATOMIC_RETURN"
                                                         : format("'{}'", view(slot.spelling));
    return format("with these operands, this instruction {} {}", set ? "needs" : "cannot take", name);
  }
  return "these operands do not go together";
}

std::string explain_failure(const Failure& failure, Mnemonic mnemonic, const Target& target) {
  const std::string_view text(failure.begin, failure.end);
  switch (failure.cause) {
    case Cause::unknown_name: return explain_name(failure, text, target);
    case Cause::out_of_range:
      if (failure.lowest == failure.highest)
        return format("{} must be {} on {}", failure.message, failure.lowest, processor_name(target));
      return format("{} must be from {} to {}", failure.message, failure.lowest, failure.highest);
    case Cause::absent_register: return explain_register(failure, text, target);
    case Cause::misfit: return explain_misfit(failure, text, target);
    case Cause::missing_operand:
      return format("too few operands: expected {}", describe_operand(*failure.slot, failure.slot->dwords));
    case Cause::extra_text: return explain_extra_text(failure, text, mnemonic, target);
    case Cause::missing_modifier: return format("this instruction needs {}", modifier_name(*failure.slot));
    case Cause::pinned_bits: return explain_pinned(failure);
    default: return failure.message;
  }
}

bool is_valid(const Scanner& scanner, Mnemonic mnemonic, const char* operands, const Target& target) {
  SyntaxError unused;
  ParsedInstruction parsed;
  Matcher matcher({operands, target, instruction_set(target), scanner.reader, unused}, parsed);
  // A misspelt name may pass for a symbol where an operand takes a literal.
  return match(matcher, mnemonic) && parsed.fixup.deferred == 0;
}

// For a stand-in: which other dialect takes the very same line. The native one is told nothing, since what it refuses
// is wrong in all of them.
std::string explain_dialect(const Scanner& scanner, Mnemonic mnemonic, const char* operands) {
  Target other = scanner.target;
  if (standing_in(other) != other) return "";
  for (const unsigned version : llvm_versions) {
    other.dialect = scanner.target.dialect.with_version(version);
    if (is_valid(scanner, mnemonic, operands, other))
      return format("; the line is valid with --llvm-version {}", version);
  }
  other.dialect = scanner.target.dialect.with(Layer::native);
  return is_valid(scanner, mnemonic, operands, other) ? "; LLVM refuses the line, though 'wavesmith as' takes it" : "";
}

// Where else it is valid.
std::string explain_elsewhere(const Scanner& scanner, Mnemonic mnemonic, const char* operands) {
  const auto accepts = [&](const Target& target) { return is_valid(scanner, mnemonic, operands, target); };
  const Target& own = scanner.target;
  for (const Target& mode : modes_of(own.processor, own)) {
    if (!accepts(mode)) continue;
    if (mode.wave32 != own.wave32) return format("; the line is valid in wave{} mode", mode.wave32 ? 32 : 64);
    return format("; the line is valid with -mattr={}real-true16", mode.true16 ? '+' : '-');
  }
  ProcessorSet others;
  for (unsigned processor = 0; processor < processor_count; ++processor) {
    const std::vector<Target> modes = modes_of(processor, own);
    if (std::any_of(modes.begin(), modes.end(), accepts)) others.insert(processor);
  }
  return others.empty()
             ? ""
             : format("; the line is valid on {}, but not on {}", describe_processors(others), processor_name(own));
}

}  // namespace

std::string describe_operand(const Slot& slot, unsigned dwords) {
  if (slot.kind == SlotKind::literal) return "a literal";
  if (slot.kind == SlotKind::branch) return "a label";
  if (slot.kind == SlotKind::addresses) return "a list of VGPRs";
  if (slot.kind == SlotKind::word) return format("'{}'", view(slot.spelling));
  if (slot.kind != SlotKind::value)
    return slot.kind == SlotKind::number ? "a number" : format("the {}", view(slot.spelling));
  if (slot.pieces[0].length == 0) return dwords == 1 ? "vcc_lo" : "vcc";
  std::vector<std::string> parts;
  const auto add_file = [&](ValueClass file, std::string_view article, std::string_view name) {
    if (slot.takes(file))
      parts.push_back(slot.width != Width::fixed ? format("{}s", name)
                      : dwords > 1               ? format("{} {}s", dwords, name)
                                                 : format("{} {}", article, name));
  };
  add_file(ValueClass::vgpr, slot.is(SlotFlag::halves) ? "half a" : "a", "VGPR");
  add_file(ValueClass::agpr, "an", "AGPR");
  add_file(ValueClass::sgpr, "an", "SGPR");
  if (!slot.takes(ValueClass::sgpr)) {
    if (slot.takes(ValueClass::m0)) parts.emplace_back("m0");
    if (slot.takes(ValueClass::null)) parts.emplace_back("null");
  } else if (!slot.takes(ValueClass::exec) || (!slot.takes(ValueClass::m0) && dwords == 1)) {
    parts.back() += dwords > 2                                 ? ""
                    : slot.takes(ValueClass::exec)             ? " (not m0)"
                    : slot.takes(ValueClass::m0) || dwords > 1 ? " (not exec)"
                                                               : " (not m0 or exec)";
  }
  if (slot.takes(ValueClass::constant))
    parts.emplace_back(slot.takes(ValueClass::literal) ? "an inline constant" : "an inline constant (not a literal)");
  if (slot.takes(ValueClass::literal)) parts.emplace_back("a literal");
  if (slot.takes(ValueClass::off)) parts.emplace_back("'off'");
  return join(parts, " or ");
}

std::string describe_misfit(Misfit misfit, const Slot& slot, unsigned dwords, const std::string& text,
                            const Target& target) {
  return explain_misfit({.misfit = misfit, .slot = &slot, .highest = dwords}, text, target);
}

ProcessorSet processors_with(Mnemonic mnemonic) {
  ProcessorSet set;
  for (unsigned processor = 0; processor < processor_count; ++processor) {
    for (const Target& mode : modes_of(processor, {})) {
      if (has_mnemonic(mode, mnemonic)) set.insert(processor);
    }
  }
  return set;
}

std::string suggest_mnemonic(std::string_view word, const Target& target) {
  const Suffix suffix = find_mnemonic(word).suffix;
  const std::string ending = suffix == Suffix::none ? "" : format("_{}", suffix_words[unsigned(suffix)]);
  std::vector<std::string_view> names;
  for (unsigned index = 1; index < mnemonic_count; ++index) {
    if (has_mnemonic(target, {index, suffix})) names.push_back(view(mnemonic_table[index]));
  }
  const std::string_view best = closest_spelling(word.substr(0, word.size() - ending.size()), names);
  return best.empty() ? "" : format("; did you mean '{}{}'?", best, ending);
}

SyntaxError explain(const Matcher& matcher, std::string_view mnemonic, const char* operands, bool advice) {
  const Target& target = matcher.scanner.target;
  if (matcher.best_progress == nullptr && !advice)
    return {mnemonic, format("{} has no instruction '{}'", processor_name(target), mnemonic)};
  if (matcher.best_progress == nullptr) return {mnemonic, explain_mnemonic(mnemonic, target)};
  const Failure& failure = matcher.best;
  if (failure.cause == Cause::expression) return matcher.scanner.expression_error;
  std::string message = explain_failure(failure, find_mnemonic(mnemonic), target);
  if (const std::string dialect = advice ? explain_dialect(matcher.scanner, find_mnemonic(mnemonic), operands) : "";
      !dialect.empty())
    message = message.substr(0, message.find("; did you mean")) + dialect;
  if (advice && message.find("; ") == std::string::npos && failure.misfit != Misfit::odd_vgpr)
    message += explain_elsewhere(matcher.scanner, find_mnemonic(mnemonic), operands);
  return {{failure.begin, failure.end}, std::move(message)};
}

}  // namespace wavesmith::core
