// Making and changing instructions.
//
// Operands are written straight into the bits of each form in turn. A result counts only if its text assembles to the
// same bytes, so the rules have one home, and a refusal is explained as the assembler explains it.
#include <algorithm>
#include <cmath>

#include "api/cpp/instruction.hpp"
#include "assembler/assembler.hpp"
#include "base/format.hpp"
#include "base/spelling.hpp"
#include "codec/decode.hpp"
#include "codec/facts.hpp"
#include "codec/image.hpp"
#include "syntax/explain.hpp"
#include "syntax/print.hpp"

namespace wavesmith {
namespace {

using core::format;
using core::Misfit;
using core::Pattern;
using core::Slot;
using core::SlotFlag;
using core::SlotKind;

// Returns what is wrong with a line, or nothing.
std::string parse_line(std::string_view line, const core::Target& target, core::ParsedInstruction& parsed) {
  const std::string text = padded(line);
  const std::string_view word = core::word_at(core::skip_space(text.data()));
  const char* at = word.data() + word.size();
  core::SyntaxError error;
  return parse_instruction(word, at, target, {.native = true}, nullptr, parsed, error) ? "" : error.message;
}

// As decoding would give it, whichever spelling the text had.
core::Instruction as_decoded(const core::Instruction& code, const core::Target& target) {
  core::Instruction decoded;
  if (!core::decode(code.encoding(), target, decoded) || decoded.size != code.size) return code;
  // The bits of older image instructions do not say how long the address is.
  if (code.shown_slot == core::SlotName::address) {
    decoded.shown_slot = code.shown_slot;
    decoded.shown = code.shown;
  }
  return decoded;
}

std::string spelled(const Operand& operand) {
  if (operand.kind == OperandKind::reg) return operand.reg.name();
  if (operand.kind == OperandKind::real) return format("{}", operand.real);
  return operand.kind == OperandKind::off ? "off" : format("{}", operand.integer);
}

unsigned operand_slots(unsigned form) {
  unsigned count = 0;
  for (unsigned i = 0; form != 0 && i < core::pattern_of(form).operand_count; ++i)
    count += unsigned(is_operand(slot_of(core::pattern_of(form), i)));
  return count;
}

class Builder {
 public:
  Builder(const core::Target& target, const std::vector<Operand>& operands, const std::vector<Modifier>& modifiers)
      : target_(with_halves(target)), operands_(operands), modifiers_(modifiers) {}

  bool try_form(unsigned form, unsigned second) {
    const Pattern& pattern = core::pattern_of(form);
    code_ = {.form = std::uint16_t(form), .second = std::uint16_t(second), .size = pattern.size};
    progress_ = 0;
    add_form_bits(code_, core::form_table[form], pattern);
    if (second != 0) add_form_bits(code_, core::form_table[second], core::pattern_of(second));
    return place_modifiers() && place_operands() && check_modifiers() && check_operands() && check_text();
  }

  // Throws unless some form fits.
  core::Instruction any_form(core::Mnemonic first, core::Mnemonic second) {
    const core::InstructionSet& set = instruction_set(target_);
    for (const std::uint16_t* form = forms_of(set, first.index); *form != 0; ++form) {
      const Pattern& pattern = core::pattern_of(*form);
      if (!suffix_allows(first.suffix, pattern) || is_shorthand(pattern)) continue;
      if (pattern.pairing == core::Pairing::alone && second.index == 0 && try_form(*form, 0)) return result();
      for (const std::uint16_t* other = forms_of(set, second.index); *other != 0; ++other) {
        const Pattern& half = core::pattern_of(*other);
        if (pattern.pairing == core::Pairing::first && half.pairing == core::Pairing::second &&
            half.size == pattern.size && try_form(*form, *other))
          return result();
      }
    }
    core::throw_error("{}: {}", view(core::mnemonic_table[first.index]),
                      explain_ ? explain_() : "this is no whole pair of dual-issue halves");
  }

  [[nodiscard]] core::Instruction result() const { return as_decoded(code_, target_); }

 private:
  // Keeps the reason of the form that got furthest. Later forms are more general, but for SDWA and DPP.
  bool fail(std::function<std::string()> explain) {
    const unsigned rank = 2 * progress_ + unsigned(core::pattern_of(code_.form).suffix == core::Suffix::e64);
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
    const Pattern& pattern = core::pattern_of(code_.form);
    for (unsigned i = pattern.operand_count; i < pattern.slot_count; ++i) {
      const std::string_view name = view(slot_of(pattern, i).spelling);
      if ((pattern.required >> i & 1) != 0 && std::ranges::find(modifiers_, name, &Modifier::name) == modifiers_.end())
        return fail([name] { return format("the modifier '{}' is needed", name); });
    }
    return true;
  }

  bool place_register(const Slot& slot, const Operand& operand, core::Value value) {
    if (operand.kind == OperandKind::reg) {
      const core::Value named = to_value(operand.reg, target_);
      value.code = named.code;
      value.half = named.half;
      const bool any_size =
          operand.reg.file == RegisterFile::null || (operand.reg.file == RegisterFile::status && slot.dwords == 2);
      value.dwords = any_size ? slot.dwords : named.dwords;
      // A whole VGPR stands for the half that op_sel chooses.
      if (slot.is(SlotFlag::halves) && core::is_vector(value.code) && value.half == core::Half::whole)
        value.half = read_bit(code_, slot.half) ? core::Half::high : core::Half::low;
    }
    const Misfit misfit =
        slot.kind == SlotKind::value ? place_value(code_, slot, value, instruction_set(target_)) : Misfit::value_class;
    if (slot.width == core::Width::image_address) {
      code_.shown_slot = slot.name;
      code_.shown = value.dwords;
    }
    return misfit == Misfit::none || fail(misfit, slot, operand, slot.dwords);
  }

  bool place_number_or_register(const Slot& slot, const Operand& operand) {
    const core::Value signs{.neg = operand.neg, .abs = operand.abs, .sext = operand.sext};
    if (operand.kind == OperandKind::reg || operand.kind == OperandKind::off)
      return place_register(slot, operand, signs);
    const bool real = operand.kind == OperandKind::real;
    if (real && std::isnan(operand.real)) core::throw_error("a NaN must be given by its bits, as an integer");
    if (operand.literal_size != 0 && operand.literal_size != 4 && operand.literal_size != 8)
      core::throw_error("a literal has 4 or 8 bytes, not {}", operand.literal_size);
    if (operand.as_inline && operand.literal_size != 0) core::throw_error("an inline constant is no literal");
    const core::Constant constant{real ? std::bit_cast<std::uint64_t>(operand.real) : std::uint64_t(operand.integer),
                                  real,
                                  operand.as_inline           ? core::LiteralSpelling::as_inline
                                  : operand.literal_size == 0 ? core::LiteralSpelling::plain
                                  : operand.literal_size == 4 ? core::LiteralSpelling::lit
                                                              : core::LiteralSpelling::lit64};
    core::ConstantOptions options{.native = true, .exact = true};
    const Misfit misfit = place_constant(code_, slot, constant, signs, instruction_set(target_), options);
    return misfit == Misfit::none || fail(misfit, slot, operand, slot.dwords);
  }

  bool place_addresses(const Slot& slot, std::span<const Operand> entries) {
    const core::AddressList list = address_list(code_, slot, target_);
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
      for (unsigned i = 0; form != 0 && i < core::pattern_of(form).operand_count; ++i) {
        const Slot& slot = slot_of(core::pattern_of(form), i);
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
    const Pattern& pattern = core::pattern_of(code_.form);
    const std::size_t slots = operand_slots(code_.form) + operand_slots(code_.second);
    const Slot* address = find_slot(pattern, core::SlotName::address);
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
      const core::Value value = read_value(code_, slot, target_);
      if (operand.kind == OperandKind::off || value.dwords == 0 || value.dwords == core::invalid_width) {
        return (operand.kind == OperandKind::off && value.dwords == 0) ||
               fail(Misfit::width, slot, operand, value.dwords);
      }
      const Register found = to_register(value, target_);
      if (found.count != operand.reg.count) return fail(Misfit::width, slot, operand, value.dwords);
      if (core::is_vector(value.code) && found.file != operand.reg.file)
        return fail(Misfit::mixed_files, slot, operand, value.dwords);
      return found.first == operand.reg.first || fail(Misfit::value_class, slot, operand, value.dwords);
    });
  }

  bool check_text() {
    const Pattern& pattern = core::pattern_of(code_.form);
    // Only what decodes is safe to print.
    core::Instruction decoded;
    if (!has_bits_of(leading_bits(code_), core::form_table[code_.form], pattern) ||
        (pattern.slot_count != 0 && (!core::decode(code_.encoding(), target_, decoded) || decoded.size != code_.size)))
      return fail([] { return std::string("these operands and modifiers do not go together"); });
    ++progress_;
    std::array<char, core::max_instruction_text + core::text_padding> room{};
    if (print_exactly(room.data(), result(), target_) != nullptr) return true;
    return fail([this, text = std::string(room.data(), print_instruction(room.data(), result(), target_))] {
      core::ParsedInstruction parsed;
      const std::string problem = parse_line(text, target_, parsed);
      return problem.empty() ? format("no text assembles to these bits, of which the nearest is '{}'", text) : problem;
    });
  }

  core::Target target_;
  const std::vector<Operand>& operands_;
  const std::vector<Modifier>& modifiers_;
  core::Instruction code_;
  unsigned progress_ = 0;
  unsigned best_rank_ = 0;
  std::function<std::string()> explain_;
};

void rebuild(InstructionState& state, const std::vector<Operand>& operands, const std::vector<Modifier>& modifiers) {
  const core::Instruction& old = state.code;
  if (old.form == 0) core::throw_error("these bytes are no instruction, so they cannot be changed");
  Builder builder(state.target, operands, modifiers);
  if (!builder.try_form(old.form, old.second)) {
    const auto index = [](unsigned form) { return form == 0 ? 0 : core::find_mnemonic(mnemonic_of(form)).index; };
    state.code = builder.any_form({index(old.form)}, {index(old.second)});
    return;
  }
  // A patch leaves alone the bits that nothing reads.
  core::Instruction code = builder.result();
  core::Bits128 bits = leading_bits(code);
  const Pattern& pattern = core::pattern_of(old.form);
  for (unsigned i = 0; i < bits.size() && 8 * i < pattern.size; ++i) {
    std::uint64_t unread = ~(pattern.used[i] | pattern.care[i]) & (pattern.size - 8 * i == 4 ? 0xffffffff : ~0ULL);
    if (old.second != 0) unread &= ~core::pattern_of(old.second).used[i];
    bits[i] ^= (bits[i] ^ leading_bits(old)[i]) & unread;
  }
  core::store(code.bytes.data(), bits);
  state.code = code;
}

core::Mnemonic known_mnemonic(std::string_view word, const Target& target) {
  const std::size_t start = std::min(word.find_first_not_of(' '), word.size());
  word = word.substr(start, word.find_last_not_of(' ') + 1 - start);
  const std::string text = padded(word);
  if (target.has_mnemonic(word)) return core::find_mnemonic({text.data(), word.size()});
  if (word.empty() || core::word_at(text.data()) != word) core::throw_error("'{}' is no mnemonic", word);
  core::ParsedInstruction parsed;
  throw Error(parse_line(word, to_core(target), parsed));
}

// What the assembler makes of a line, which may have expressions and symbols.
struct Trial final : core::InstructionObserver {
  std::vector<core::Instruction> seen;
  std::string text;
  core::Unit unit;

  Trial(std::string_view line, const core::Target& target) : text(padded(line)) {
    core::AssemblerOptions options{.target = target, .native = true, .wave_size_given = true, .raw = true};
    options.file_access = false;
    options.observer = this;
    unit = assemble_source("<line>", {text.data(), line.size() + 1}, std::move(options));
  }

  void instruction(core::Assembler&, const core::Instruction& code, core::Place, core::Position) override {
    seen.push_back(code);
  }
  void finished(core::Assembler&) override {}
};

std::string_view only_line(std::string_view text) {
  text = text.substr(0, text.find_last_not_of("\r\n") + 1);
  return text.find_first_of(std::string_view("\r\n\0", 3)) == std::string_view::npos ? text : "";
}

bool parse_plain_line(std::string_view line, const core::Target& target, core::ParsedInstruction& parsed) {
  const std::string text = padded(line);
  const std::string_view word = core::word_at(core::skip_space(text.data()));
  const char* at = word.data() + word.size();
  return try_parse_instruction(word, at, target, {.native = true}, parsed);
}

}  // namespace

std::string padded(std::string_view text) {
  std::string copy(text.size() + 1 + core::text_padding, '\0');
  copy[text.copy(copy.data(), text.size())] = '\n';
  return copy;
}

bool Target::accepts(std::string_view line) const {
  core::ParsedInstruction parsed;
  line = only_line(line);
  return parse_plain_line(line, to_core(*this), parsed) || Trial(line, to_core(*this)).seen.size() == 1;
}

Instruction Instruction::parse(const Target& target, std::string_view line) {
  const core::Target chosen = to_core(target);
  core::ParsedInstruction parsed;
  line = only_line(line);
  if (!parse_plain_line(line, chosen, parsed)) {
    const Trial trial(line, chosen);
    if (!trial.unit.as->diagnostics.empty()) throw Error(trial.unit.as->diagnostics[0].message);
    if (trial.seen.size() != 1) core::throw_error("expected one line with an instruction");
    // A label on the line is filled in only at the end.
    parsed.instruction = trial.seen[0];
    for (const core::Section& section : trial.unit.object.sections) {
      if (section.name == ".text")
        std::copy_n(section.data.begin(), parsed.instruction.size, parsed.instruction.bytes.begin());
    }
  }
  return InstructionAccess::make({as_decoded(parsed.instruction, with_halves(chosen)), chosen, 0});
}

Instruction Instruction::build(const Target& target, std::string_view mnemonic, const std::vector<Operand>& operands,
                               const std::vector<Modifier>& modifiers) {
  const std::size_t joint = mnemonic.find("::");
  const core::Mnemonic first = known_mnemonic(mnemonic.substr(0, joint), target);
  const core::Mnemonic second =
      joint == std::string_view::npos ? core::Mnemonic{} : known_mnemonic(mnemonic.substr(joint + 2), target);
  return InstructionAccess::make(
      {Builder(to_core(target), operands, modifiers).any_form(first, second), to_core(target), 0});
}

void Instruction::set_operand(std::size_t index, const Operand& operand) {
  std::vector<Operand> all = operands();
  if (index >= all.size()) core::throw_error("there is no operand {}: the instruction has {}", index, all.size());
  all[index] = operand;
  // op_sel may repeat which half an operand is, and the operands have the last word.
  std::vector<Modifier> kept = modifiers();
  const core::Instruction& code = state_of(*this).code;
  core::Instruction cleared = code;
  const Pattern& pattern = core::pattern_of(code.form);
  for (unsigned i = 0; i < pattern.operand_count; ++i) {
    const Slot& slot = slot_of(pattern, i);
    if (slot.is(SlotFlag::halves) && core::is_vector(read_value(code, slot, state_of(*this).target).code))
      write_bit(cleared, slot.half, false);
  }
  for (Modifier& each : kept) each.value = read_number(cleared, *find_modifier(code, each.name));
  rebuild(state_of(*this), all, kept);
}

void Instruction::set_modifier(std::string_view name, std::int64_t value) {
  std::vector<Modifier> all = modifiers();
  std::erase_if(all, [&](const Modifier& each) { return each.name == name; });
  all.push_back({name, value});
  // Within one encoding, a modifier may change what an operand is: its size, or its half.
  Instruction changed = *this;
  core::Instruction& code = state_of(changed).code;
  if (const Slot* slot = find_modifier(code, name); slot != nullptr && in_range(*slot, value)) {
    write_number(code, *slot, value);
    core::Instruction decoded;
    if (!core::decode(code.encoding(), with_halves(state_of(*this).target), decoded) || decoded.form != code.form)
      changed = *this;
  }
  rebuild(state_of(*this), changed.operands(), all);
}

void Instruction::set_branch_target(std::uint64_t address) {
  if (!branch_target()) core::throw_error("'{}' is no direct branch or call", text());
  const auto distance = std::int64_t(address - this->address() - size());
  if (distance % 4 != 0 || distance / 4 != std::int16_t(distance / 4))
    core::throw_error("a branch at {:#x} cannot reach {:#x}", this->address(), address);
  set_operand(operand_count() - 1, distance / 4);
}

}  // namespace wavesmith
