// The instruction set as data, read from the same tables as the assembler uses.
#include "wavesmith/database.hpp"

#include "api/cpp/instruction.hpp"
#include "emulator/matrix/layout.hpp"
#include "emulator/operation.hpp"
#include "syntax/explain.hpp"

namespace wavesmith {
namespace {

using core::SlotFlag;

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

Form describe(unsigned form, const core::Target& target) {
  const core::Pattern& pattern = core::pattern_of(form);
  Form result{view(core::form_table[form].spelling), encoding_of(form), pattern.size, core::opcode_of(form)};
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
  result.operation = core::describe(core::operation_of(target, form));
  return result;
}

}  // namespace

bool Target::has_mnemonic(std::string_view mnemonic) const { return !forms_named(to_core(*this), mnemonic).empty(); }

std::vector<std::string_view> mnemonics(const Target& target) { return mnemonics_of(to_core(target)); }

std::vector<Form> forms(const Target& target, std::string_view mnemonic) {
  std::vector<Form> all;
  for (const unsigned form : forms_named(to_core(target), mnemonic)) all.push_back(describe(form, to_core(target)));
  return all;
}

std::vector<MatrixLayout> matrix_layouts(const Instruction& instruction) {
  return core::emulator::describe_layouts(state_of(instruction).code, state_of(instruction).target);
}

std::vector<MatrixLayout> matrix_layouts(const Target& target, std::string_view mnemonic) {
  const std::vector<unsigned> all = forms_named(to_core(target), mnemonic);
  if (all.empty()) return {};
  core::Instruction blank{.form = std::uint16_t(all[0])};
  add_form_bits(blank, core::form_table[all[0]], core::pattern_of(all[0]));
  return core::emulator::describe_layouts(blank, to_core(target));
}

std::vector<std::string_view> other_names(const Target& target, std::string_view mnemonic) {
  return other_mnemonics(to_core(target), mnemonic);
}

}  // namespace wavesmith
