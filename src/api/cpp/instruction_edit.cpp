// Making and changing instructions.
#include "api/cpp/instruction.hpp"
#include "assembler/one_line.hpp"
#include "base/format.hpp"
#include "syntax/builder.hpp"

namespace wavesmith {

bool Target::accepts(std::string_view line) const { return is_one_instruction(line, to_core(*this)); }

Instruction Instruction::parse(const Target& target, std::string_view line) {
  const core::Target chosen = to_core(target);
  return InstructionAccess::make({as_decoded(assemble_line(line, chosen), with_halves(chosen)), chosen, 0});
}

Instruction Instruction::build(const Target& target, std::string_view mnemonic, const std::vector<Operand>& operands,
                               const std::vector<Modifier>& modifiers) {
  const core::Target chosen = to_core(target);
  return InstructionAccess::make({build_instruction(chosen, mnemonic, operands, modifiers), chosen, 0});
}

void Instruction::set_operand(std::size_t index, const Operand& operand) {
  std::vector<Operand> all = operands();
  if (index >= all.size()) core::throw_error("there is no operand {}: the instruction has {}", index, all.size());
  all[index] = operand;
  InstructionState& state = state_of(*this);
  std::vector<Modifier> kept = modifiers();
  leave_halves_to_operands(state.code, state.target, kept);
  state.code = rebuild(state.code, state.target, all, kept);
}

void Instruction::set_modifier(std::string_view name, std::int64_t value) {
  std::vector<Modifier> all = modifiers();
  std::erase_if(all, [&](const Modifier& each) { return each.name == name; });
  all.push_back({name, value});
  // Within one encoding, a modifier may change what an operand is: its size, or its half.
  Instruction changed = *this;
  InstructionState& state = state_of(*this);
  state_of(changed).code = with_modifier_bits(state.code, state.target, all.back());
  state.code = rebuild(state.code, state.target, changed.operands(), all);
}

void Instruction::set_branch_target(std::uint64_t address) {
  if (!branch_target()) core::throw_error("'{}' is no direct branch or call", text());
  const auto distance = std::int64_t(address - this->address() - size());
  if (distance % 4 != 0 || distance / 4 != std::int16_t(distance / 4))
    core::throw_error("a branch at {:#x} cannot reach {:#x}", this->address(), address);
  set_operand(operand_count() - 1, distance / 4);
}

}  // namespace wavesmith
