// The instruction set as data, read from the same tables as the assembler uses.
#include "wavesmith/database.hpp"

#include <algorithm>

#include "api/cpp/instruction.hpp"
#include "isa/mnemonics.hpp"
#include "syntax/explain.hpp"

namespace wavesmith {
namespace {

using core::SlotFlag;

const core::InstructionSet& set_of(const Target& target) { return instruction_set(with_halves(to_core(target))); }

std::vector<unsigned> forms_named(const Target& target, std::string_view word) {
  const std::string text = padded(word);
  const core::Mnemonic mnemonic = core::find_mnemonic({text.data(), word.size()});
  std::vector<unsigned> found;
  for (const std::uint16_t* form = forms_of(set_of(target), mnemonic.index); *form != 0; ++form) {
    const core::Pattern& pattern = core::pattern_of(*form);
    if (suffix_allows(mnemonic.suffix, pattern) && !is_shorthand(pattern)) found.push_back(*form);
  }
  return found;
}

unsigned opcode_of(unsigned form) {
  core::Instruction code;
  core::store(code.bytes.data(), core::form_table[form].bits);
  unsigned opcode = 0;
  unsigned filled = 0;
  for (const core::LayoutField* each = core::layout_fields + core::pattern_of(form).layout + 1; each->name.size != 0;
       ++each) {
    if (view(each->name) != "op") continue;
    opcode |= read_field(code, each->field) << filled;
    filled += each->field.length;
  }
  return opcode;
}

FormOperand describe(const core::Slot& slot) {
  const bool value = slot.kind == core::SlotKind::value;
  const bool written = value && slot.is(SlotFlag::written);
  return {.name = view(core::slot_names[unsigned(slot.name)]),
          .type = type_name(slot),
          .registers = value && slot.width == core::Width::fixed ? slot.dwords : 0U,
          .read = value ? slot.is(SlotFlag::read)
                        : slot.kind == core::SlotKind::literal || slot.kind == core::SlotKind::addresses,
          .written = written,
          .neg = slot.neg != core::nowhere,
          .abs = slot.abs != core::nowhere,
          .sext = slot.sext != core::nowhere,
          .accepts = describe_operand(slot, slot.dwords)};
}

Form describe(unsigned form) {
  const core::Pattern& pattern = core::pattern_of(form);
  Form result{view(core::form_table[form].spelling), encoding_of(form), pattern.size, opcode_of(form)};
  for (unsigned i = 0; i < pattern.slot_count; ++i) {
    const core::Slot& slot = slot_of(pattern, i);
    if (i >= pattern.operand_count) {
      // A flag without a bit is there only for its `no` form.
      if (slot.kind != core::SlotKind::flag || slot.pieces[0].position != core::nowhere)
        result.modifiers.push_back(view(slot.spelling));
    } else if (is_operand(slot)) {
      result.operands.push_back(describe(slot));
    }
  }
  result.traits = traits_of(form);
  return result;
}

}  // namespace

bool Target::has_mnemonic(std::string_view mnemonic) const { return !forms_named(*this, mnemonic).empty(); }

std::vector<std::string_view> mnemonics(const Target& target) {
  std::vector<std::string_view> names;
  for (unsigned index = 1; index < core::mnemonic_count; ++index) {
    const std::string_view name = view(core::mnemonic_table[index]);
    if (mnemonic_of(*forms_of(set_of(target), index)) == name) names.push_back(name);
  }
  return names;
}

std::vector<Form> forms(const Target& target, std::string_view mnemonic) {
  std::vector<Form> all;
  for (const unsigned form : forms_named(target, mnemonic)) all.push_back(describe(form));
  return all;
}

std::vector<std::string_view> other_names(const Target& target, std::string_view mnemonic) {
  const std::vector<unsigned> own = forms_named(target, mnemonic);
  const std::string text = padded(mnemonic);
  const unsigned own_index = core::find_mnemonic({text.data(), mnemonic.size()}).index;
  std::vector<std::string_view> names;
  const std::vector<unsigned> all = own.empty() ? own : forms_named(target, mnemonic_of(own[0]));
  for (unsigned index = 1; !own.empty() && index < core::mnemonic_count; ++index) {
    if (index != own_index && std::ranges::find(all, *forms_of(set_of(target), index)) != all.end())
      names.push_back(view(core::mnemonic_table[index]));
  }
  return names;
}

}  // namespace wavesmith
