#include "syntax/builder.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>

#include "base/format.hpp"
#include "codec/decode.hpp"
#include "codec/facts.hpp"
#include "codec/image.hpp"
#include "isa/mnemonics.hpp"
#include "isa/target_options.hpp"
#include "syntax/explain.hpp"
#include "syntax/forms.hpp"
#include "syntax/operands/registers.hpp"
#include "syntax/print.hpp"

namespace wavesmith::core {
namespace {

// Returns what is wrong with a line, or nothing.
std::string parse_line(std::string_view line, const Target& target, ParsedInstruction& parsed) {
  const std::string text = padded(line);
  const std::string_view word = word_at(skip_space(text.data()));
  const char* at = word.data() + word.size();
  SyntaxError error;
  return parse_instruction(word, at, target, {}, nullptr, parsed, error) ? "" : error.message;
}

std::string spelled(const Operand& operand) {
  if (operand.kind == OperandKind::reg) return operand.reg.name();
  if (operand.kind == OperandKind::real) return format("{}", operand.real);
  return operand.kind == OperandKind::off ? "off" : format("{}", operand.integer);
}

unsigned operand_slots(unsigned form) {
  unsigned count = 0;
  for (unsigned i = 0; form != 0 && i < pattern_of(form).operand_count; ++i)
    count += unsigned(is_operand(slot_of(pattern_of(form), i)));
  return count;
}

class Builder {
 public:
  Builder(const Target& target, const std::vector<Operand>& operands, const std::vector<Modifier>& modifiers)
      : target_(with_halves(target)), operands_(operands), modifiers_(modifiers) {}

  bool try_form(unsigned form, unsigned second) {
    const Pattern& pattern = pattern_of(form);
    code_ = {.form = std::uint16_t(form), .second = std::uint16_t(second), .size = pattern.size};
    progress_ = 0;
    add_form_bits(code_, form_table[form], pattern);
    if (second != 0) add_form_bits(code_, form_table[second], pattern_of(second));
    fill_unused_fields(code_, pattern, target_);
    return place_modifiers() && place_operands() && check_modifiers() && check_operands() && check_text();
  }

  // Throws unless some form fits.
  Instruction any_form(Mnemonic first, Mnemonic second) {
    const InstructionSet& set = instruction_set(target_);
    for (const std::uint16_t* form = forms_of(set, first.index); *form != 0; ++form) {
      const Pattern& pattern = pattern_of(*form);
      if (!suffix_allows(first.suffix, pattern) || is_shorthand(pattern) || !available(pattern, target_)) continue;
      if (pattern.pairing == Pairing::alone && second.index == 0 && try_form(*form, 0)) return result();
      for (const std::uint16_t* other = forms_of(set, second.index); *other != 0; ++other) {
        const Pattern& half = pattern_of(*other);
        if (pattern.pairing == Pairing::first && half.pairing == Pairing::second && half.size == pattern.size &&
            try_form(*form, *other))
          return result();
      }
    }
    throw_error("{}: {}", view(mnemonic_table[first.index]),
                explain_ ? explain_() : "this is no whole pair of dual-issue halves");
  }

  [[nodiscard]] Instruction result() const { return as_decoded(code_, target_); }

 private:
  // Keeps the reason of the form that got furthest. Later forms are more general, but for SDWA and DPP.
  bool fail(std::function<std::string()> explain) {
    const unsigned rank = 2 * progress_ + unsigned(pattern_of(code_.form).suffix == Suffix::e64);
    if (!explain_ || rank > best_rank_) explain_ = std::move(explain), best_rank_ = rank;
    return false;
  }

  bool fail(Misfit misfit, const Slot& slot, const Operand& operand, unsigned dwords) {
    return fail(
        [=, this, &slot, &operand] { return describe_misfit(misfit, slot, dwords, spelled(operand), target_); });
  }

  bool place_number(const Slot& slot, std::int64_t value) {
    if (!in_range(slot, value)) {
      return fail([&slot, value] {
        return format("{} must be from {} to {}, not {}", view(slot.spelling), slot.lowest, slot.highest, value);
      });
    }
    write_number(code_, slot, value);
    if ((slot.kind != SlotKind::flag && slot.kind != SlotKind::list) || (value & ~read_number(code_, slot)) == 0)
      return true;
    return fail(
        [&slot, value] { return format("there is no bit for {} with the value {}", view(slot.spelling), value); });
  }

  bool place_modifiers() {
    for (const Modifier& modifier : modifiers_) {
      const Slot* slot = find_modifier(code_, modifier.name);
      if (slot == nullptr)
        return fail(
            [&modifier] { return format("no form has the modifier '{}' together with the rest", modifier.name); });
      ++progress_;
      if (!place_number(*slot, modifier.value)) return false;
    }
    const Pattern& pattern = pattern_of(code_.form);
    for (unsigned i = pattern.operand_count; i < pattern.slot_count; ++i) {
      const std::string_view name = view(slot_of(pattern, i).spelling);
      if ((pattern.required >> i & 1) != 0 && std::ranges::find(modifiers_, name, &Modifier::name) == modifiers_.end())
        return fail([name] { return format("the modifier '{}' is needed", name); });
    }
    return true;
  }

  bool place_register(const Slot& slot, const Operand& operand, Value value) {
    if (operand.kind == OperandKind::reg) {
      const Value named = to_value(operand.reg, target_);
      value.code = named.code;
      value.half = named.half;
      const bool any_size =
          operand.reg.file == RegisterFile::null || (operand.reg.file == RegisterFile::status && slot.dwords == 2);
      value.dwords = any_size ? slot.dwords : named.dwords;
      // A whole VGPR stands for the half that op_sel chooses.
      if (slot.is(SlotFlag::halves) && is_vector(value.code) && value.half == Half::whole)
        value.half = read_bit(code_, slot.half) ? Half::high : Half::low;
    }
    const Misfit misfit =
        slot.kind == SlotKind::value ? place_value(code_, slot, value, instruction_set(target_)) : Misfit::value_class;
    if (slot.width == Width::image_address) {
      code_.shown_slot = slot.name;
      code_.shown = value.dwords;
    }
    return misfit == Misfit::none || fail(misfit, slot, operand, slot.dwords);
  }

  bool place_number_or_register(const Slot& slot, const Operand& operand) {
    const Value signs{.neg = operand.neg, .abs = operand.abs, .sext = operand.sext};
    if (operand.kind == OperandKind::reg || operand.kind == OperandKind::off)
      return place_register(slot, operand, signs);
    const bool real = operand.kind == OperandKind::real;
    if (real && std::isnan(operand.real)) throw_error("a NaN must be given by its bits, as an integer");
    if (operand.literal_size != 0 && operand.literal_size != 4 && operand.literal_size != 8)
      throw_error("a literal has 4 or 8 bytes, not {}", operand.literal_size);
    if (operand.as_inline && operand.literal_size != 0) throw_error("an inline constant is no literal");
    const Constant constant{real ? std::bit_cast<std::uint64_t>(operand.real) : std::uint64_t(operand.integer), real,
                            operand.as_inline           ? LiteralSpelling::as_inline
                            : operand.literal_size == 0 ? LiteralSpelling::plain
                            : operand.literal_size == 4 ? LiteralSpelling::lit
                                                        : LiteralSpelling::lit64};
    ConstantOptions options{target_};
    const Misfit misfit = place_constant(code_, slot, constant, signs, instruction_set(target_), options);
    return misfit == Misfit::none || fail(misfit, slot, operand, slot.dwords);
  }

  bool place_addresses(const Slot& slot, std::span<const Operand> entries) {
    const AddressList list = address_list(code_, slot, target_);
    if (list.entries != entries.size())
      return fail([] { return std::string("the address has the wrong number of entries for these modifiers"); });
    for (unsigned i = 0; i < entries.size(); ++i) {
      const Operand& entry = entries[i];
      const unsigned dwords = i + 1 == entries.size() ? list.last_dwords : 1;
      if (entry.kind != OperandKind::reg || entry.reg != vgpr(entry.reg.first, dwords) || entry.neg || entry.abs ||
          entry.sext)
        return fail([&entry, dwords] {
          return format("this entry of the address must be {} plain VGPRs, not '{}'", dwords, spelled(entry));
        });
      write_field(code_, address_field(slot, i), to_value(entry.reg, target_).code);
    }
    return true;
  }

  bool place_operand(const Slot& slot, std::span<const Operand> given) {
    if (slot.kind == SlotKind::addresses) return place_addresses(slot, given);
    const Operand& operand = given[0];
    if (slot.kind == SlotKind::value || slot.kind == SlotKind::literal) return place_number_or_register(slot, operand);
    const bool number = operand.kind == OperandKind::integer || operand.kind == OperandKind::immediate;
    if ((slot.kind == SlotKind::word ? operand.kind != OperandKind::off : !number) || operand.neg || operand.abs ||
        operand.sext)
      return fail(Misfit::value_class, slot, operand, 1);
    return slot.kind == SlotKind::word || place_number(slot, operand.integer);
  }

  // Calls `step` with each slot and its operands, until it fails. An address list takes those that are left over.
  template <typename Step>
  bool each_slot(Step step) {
    const unsigned slots = operand_slots(code_.form) + operand_slots(code_.second);
    std::span<const Operand> rest = operands_;
    for (const unsigned form : {code_.form, code_.second}) {
      for (unsigned i = 0; form != 0 && i < pattern_of(form).operand_count; ++i) {
        const Slot& slot = slot_of(pattern_of(form), i);
        if (!is_operand(slot) || (rest.empty() && slot.is(SlotFlag::optional))) continue;
        const std::size_t count = slot.kind == SlotKind::addresses ? operands_.size() + 1 - slots : 1;
        if (!step(slot, rest.first(count))) return false;
        rest = rest.subspan(count);
        ++progress_;
      }
    }
    return true;
  }

  bool place_operands() {
    const Pattern& pattern = pattern_of(code_.form);
    const std::size_t slots = operand_slots(code_.form) + operand_slots(code_.second);
    const Slot* address = find_slot(pattern, SlotName::address);
    const bool may_have_more = address != nullptr && address->kind == SlotKind::addresses;
    const bool may_lack_one = slots != 0 && slot_of(pattern, pattern.operand_count - 1U).is(SlotFlag::optional);
    const std::size_t given = operands_.size();
    if (given + unsigned(may_lack_one) < slots || (given > slots && !may_have_more))
      return fail([slots, given] { return format("expected {} operands, not {}", slots, given); });
    ++progress_;
    return each_slot([this](const Slot& slot, std::span<const Operand> some) { return place_operand(slot, some); });
  }

  // Some fields are shared, or sized by others, so what was written must read back.
  bool check_modifiers() {
    for (const Modifier& modifier : modifiers_) {
      if ((modifier.value & ~read_number(code_, *find_modifier(code_, modifier.name))) != 0)
        return fail(
            [&modifier] { return format("{} cannot be {} with these operands", modifier.name, modifier.value); });
    }
    return true;
  }

  bool check_operands() {
    return each_slot([this](const Slot& slot, std::span<const Operand> some) {
      const Operand& operand = some[0];
      if (slot.kind != SlotKind::value || operand.kind > OperandKind::reg) return true;
      const Value value = read_value(code_, slot, target_);
      if (operand.kind == OperandKind::off || value.dwords == 0 || value.dwords == invalid_width) {
        return (operand.kind == OperandKind::off && value.dwords == 0) ||
               fail(Misfit::width, slot, operand, value.dwords);
      }
      const Register found = to_register(value, target_);
      if (found.count != operand.reg.count) return fail(Misfit::width, slot, operand, value.dwords);
      if (is_vector(value.code) && found.file != operand.reg.file)
        return fail(Misfit::mixed_files, slot, operand, value.dwords);
      return found.first == operand.reg.first || fail(Misfit::value_class, slot, operand, value.dwords);
    });
  }

  bool check_text() {
    const Pattern& pattern = pattern_of(code_.form);
    // Only what decodes is safe to print.
    Instruction decoded;
    if (!has_bits_of(leading_bits(code_), form_table[code_.form], pattern) ||
        (pattern.slot_count != 0 && (!decode(code_.encoding(), target_, decoded) || decoded.size != code_.size)))
      return fail([] { return std::string("these operands and modifiers do not go together"); });
    ++progress_;
    std::array<char, max_instruction_text + text_padding> room{};
    if (print_exactly(room.data(), result(), target_) != nullptr) return true;
    return fail([this, text = std::string(room.data(), print_instruction(room.data(), result(), target_))] {
      ParsedInstruction parsed;
      const std::string problem = parse_line(text, target_, parsed);
      return problem.empty() ? format("no text assembles to these bits, of which the nearest is '{}'", text) : problem;
    });
  }

  Target target_;
  const std::vector<Operand>& operands_;
  const std::vector<Modifier>& modifiers_;
  Instruction code_;
  unsigned progress_ = 0;
  unsigned best_rank_ = 0;
  std::function<std::string()> explain_;
};

Mnemonic known_mnemonic(std::string_view word, const Target& target) {
  const std::size_t start = std::min(word.find_first_not_of(' '), word.size());
  word = word.substr(start, word.find_last_not_of(' ') + 1 - start);
  const std::string text = padded(word);
  if (!forms_named(target, word).empty()) return find_mnemonic({text.data(), word.size()});
  if (word.empty() || word_at(text.data()) != word) throw_error("'{}' is no mnemonic", word);
  ParsedInstruction parsed;
  throw Error(parse_line(word, target, parsed));
}

}  // namespace

Instruction as_decoded(const Instruction& code, const Target& target) {
  Instruction decoded;
  if (!decode(code.encoding(), target, decoded) || decoded.size != code.size) return code;
  // The bits of older image instructions do not say how long the address is.
  if (code.shown_slot == SlotName::address) {
    decoded.shown_slot = code.shown_slot;
    decoded.shown = code.shown;
  }
  return decoded;
}

Instruction build_instruction(const Target& target, std::string_view mnemonic, const std::vector<Operand>& operands,
                              const std::vector<Modifier>& modifiers) {
  const std::size_t joint = mnemonic.find("::");
  const Mnemonic first = known_mnemonic(mnemonic.substr(0, joint), target);
  const Mnemonic second =
      joint == std::string_view::npos ? Mnemonic{} : known_mnemonic(mnemonic.substr(joint + 2), target);
  return Builder(target, operands, modifiers).any_form(first, second);
}

Instruction rebuild(const Instruction& old, const Target& target, const std::vector<Operand>& operands,
                    const std::vector<Modifier>& modifiers) {
  if (old.form == 0) throw_error("these bytes are no instruction, so they cannot be changed");
  Builder builder(target, operands, modifiers);
  if (!builder.try_form(old.form, old.second)) {
    const auto index = [](unsigned form) { return form == 0 ? 0 : find_mnemonic(mnemonic_of(form)).index; };
    return builder.any_form({index(old.form)}, {index(old.second)});
  }
  // A patch leaves alone the bits that nothing reads.
  Instruction code = builder.result();
  Bits128 bits = leading_bits(code);
  const Pattern& pattern = pattern_of(old.form);
  for (unsigned i = 0; i < bits.size() && 8 * i < pattern.size; ++i) {
    std::uint64_t unread = ~(pattern.used[i] | pattern.care[i]) & (pattern.size - 8 * i == 4 ? 0xffffffff : ~0ULL);
    if (old.second != 0) unread &= ~pattern_of(old.second).used[i];
    bits[i] ^= (bits[i] ^ leading_bits(old)[i]) & unread;
  }
  store(code.bytes.data(), bits);
  return code;
}

void leave_halves_to_operands(const Instruction& code, const Target& target, std::vector<Modifier>& modifiers) {
  Instruction cleared = code;
  const Pattern& pattern = pattern_of(code.form);
  for (unsigned i = 0; i < pattern.operand_count; ++i) {
    const Slot& slot = slot_of(pattern, i);
    if (slot.is(SlotFlag::halves) && is_vector(read_value(code, slot, target).code))
      write_bit(cleared, slot.half, false);
  }
  for (Modifier& each : modifiers) each.value = read_number(cleared, *find_modifier(code, each.name));
}

Instruction with_modifier_bits(const Instruction& code, const Target& target, const Modifier& modifier) {
  const Slot* slot = find_modifier(code, modifier.name);
  if (slot == nullptr || !in_range(*slot, modifier.value)) return code;
  Instruction changed = code, decoded;
  write_number(changed, *slot, modifier.value);
  return decode(changed.encoding(), with_halves(target), decoded) && decoded.form == code.form ? changed : code;
}

}  // namespace wavesmith::core
