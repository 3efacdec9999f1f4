// Decoding, and reading an instruction's parts. Each is taken from the bits when it is asked for.
#include "api/cpp/instruction.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/format.hpp"
#include "codec/constants.hpp"
#include "codec/decode.hpp"
#include "codec/facts.hpp"
#include "codec/image.hpp"
#include "codec/quick_decode.hpp"
#include "codec/reading.hpp"
#include "isa/mnemonics.hpp"
#include "syntax/operands/high_vgprs.hpp"
#include "syntax/operands/spare_bits.hpp"
#include "syntax/operands/symbolic.hpp"
#include "syntax/print.hpp"
#include "syntax/printer.hpp"

namespace wavesmith {
namespace {

using core::DataType;
using core::Slot;
using core::SlotFlag;
using core::SlotKind;

struct OperandPlace {
  const Slot* slot = nullptr;
  unsigned entry = 0;  // of an address list
  bool second = false;
};

template <typename Visit>
void for_each_operand(const InstructionState& state, Visit visit) {
  for (const bool second : {false, true}) {
    const core::Pattern& pattern = core::pattern_of(second ? state.code.second : state.code.form);
    for (unsigned i = 0; (second ? state.code.second : state.code.form) != 0 && i < pattern.operand_count; ++i) {
      const Slot& slot = slot_of(pattern, i);
      if (!is_operand(slot)) continue;
      const unsigned entries =
          slot.kind == SlotKind::addresses ? address_list(state.code, slot, state.target).entries : 1;
      for (unsigned entry = 0; entry < entries; ++entry) visit(OperandPlace{&slot, entry, second});
    }
  }
}

OperandPlace place_of(const InstructionState& state, std::size_t index) {
  OperandPlace found;
  std::size_t count = 0;
  for_each_operand(state, [&](const OperandPlace& place) {
    if (count++ == index) found = place;
  });
  if (found.slot == nullptr) core::throw_error("there is no operand {}: the instruction has {}", index, count);
  return found;
}

// Nothing unless the type is one real number and the bits are a finite one.
std::optional<double> real_value(std::uint64_t bits, DataType type) {
  double value = NAN;
  if (type == DataType::f64) value = std::bit_cast<double>(bits);
  if (type == DataType::f32) value = std::bit_cast<float>(std::uint32_t(bits));
  if (type == DataType::bf16 && bits >> 16 == 0) value = std::bit_cast<float>(std::uint32_t(bits << 16));
  if (const int exponent = int(bits >> 10 & 31); type == DataType::f16 && bits >> 16 == 0 && exponent != 31) {
    value = std::ldexp(double((bits & 1023) + (exponent == 0 ? 0 : 1024)), std::max(exponent, 1) - 25);
    if (bits >> 15 != 0) value = -value;
  }
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

Operand literal_operand(const core::Instruction& code, const Slot& slot) {
  const core::Reading reading = reading_of(code, slot);
  std::uint64_t bits = supplied_literal(read_literal(code), literal_size(code), reading);
  Operand operand(reading.type == DataType::f64 ? read_literal(code) : bits);
  operand.literal_size = literal_size(code);
  // A real number says nothing of the other half, so that must be empty.
  if (reading.high_only) bits = std::rotl(std::uint32_t(bits), 16);
  if (const std::optional<double> real = real_value(bits, reading.type)) {
    operand.kind = OperandKind::real;
    operand.real = *real;
    operand.integer = std::int64_t(bits);
  }
  return operand;
}

Operand inline_operand(const core::Instruction& code, const Slot& slot, unsigned constant, const core::Target& target) {
  Operand operand = constant < core::first_real_code ? Operand(core::inline_integer(constant))
                                                     : Operand(inline_real(constant, llvm_type(slot)));
  if (operand.kind == OperandKind::real)
    operand.integer = std::int64_t(inline_bits(constant, reading_of(code, slot).type));
  operand.as_inline = !inline_means_its_name(code, slot, constant, target);
  return operand;
}

Operand value_operand(const core::Instruction& code, const Slot& slot, const core::Target& target) {
  const core::Value value = read_whole_value(code, slot, target);
  const unsigned value_class = class_of(value.code, instruction_set(target));
  Operand operand;
  if (value.dwords == 0) return operand;
  if ((value_class & core::literal_classes) != 0) {
    operand = literal_operand(code, slot);
  } else if ((value_class & core::constant_classes) != 0) {
    operand = inline_operand(code, slot, value.code, target);
  } else {
    operand = to_register(value, target);
  }
  operand.neg = value.neg;
  operand.abs = value.abs;
  operand.sext = value.sext;
  return operand;
}

Operand operand_at(const InstructionState& state, const OperandPlace& place) {
  const core::Instruction& code = state.code;
  const core::Target target = with_halves(state.target);
  const Slot& slot = *place.slot;
  Operand operand;
  if (slot.kind == SlotKind::value) {
    operand = value_operand(code, slot, target);
    if (operand.kind == OperandKind::reg) operand.reg = in_bank(operand.reg, &slot, state);
  } else if (slot.kind == SlotKind::literal) {
    operand = literal_operand(code, slot);
  } else if (slot.kind == SlotKind::addresses) {
    const core::AddressList list = address_list(code, slot, target);
    operand = vgpr(read_field(code, address_field(slot, place.entry)),
                   place.entry + 1 == list.entries ? list.last_dwords : 1);
  } else if (slot.kind != SlotKind::word) {
    operand.kind = OperandKind::immediate;
    operand.integer = read_number(code, slot);
    if (slot.kind == SlotKind::branch) operand.integer = std::int16_t(operand.integer);
  }
  operand.name = view(core::slot_names[unsigned(slot.name)]);
  operand.type = type_name(slot);
  operand.second = place.second;
  if (operand.kind != OperandKind::off && operand.kind != OperandKind::immediate) {
    operand.written = writes_operand(code, slot);
    operand.read = !slot.is(SlotFlag::written) || slot.is(SlotFlag::read);
  }
  return operand;
}

std::string data_text(core::Bytes bytes) {
  const std::size_t step = bytes.size() % 4 == 0 ? 4 : 1;
  std::string text = step == 4 ? ".long" : ".byte";
  for (std::size_t at = 0; at < bytes.size(); at += step) {
    const std::uint32_t value = step == 4 ? core::load<std::uint32_t>(&bytes[at]) : bytes[at];
    text += core::format("{} 0x{:0{}x}", at == 0 ? "" : ",", value, 2 * step);
  }
  return text;
}

[[gnu::noinline]] void decode_unusual(core::Bytes code, InstructionState& state) {
  if (core::decode(code, with_halves(state.target), state.code)) return;
  state.code.size = std::uint8_t(std::min<std::size_t>(code.size(), 4));
  std::copy_n(code.begin(), state.code.size, state.code.bytes.begin());
}

}  // namespace

Instruction decode(std::span<const std::uint8_t> code, const Target& target, std::uint64_t address) {
  Instruction instruction = InstructionAccess::blank();
  InstructionState& state = state_of(instruction);
  state.target = to_core(target);
  state.address = address;
  state.banks = {};
  if (!decode_quickly(code, TargetAccess::reading_set(target), state.code)) [[unlikely]]
    decode_unusual(code, state);
  return instruction;
}

std::vector<Instruction> decode_all(std::span<const std::uint8_t> code, const Target& target, std::uint64_t address) {
  std::vector<Instruction> instructions;
  instructions.reserve(code.size() / 4);
  for (std::size_t at = 0; at < code.size(); at += instructions.back().size())
    instructions.push_back(decode(code.subspan(at), target, address + at));
  return instructions;
}

bool Instruction::valid() const { return state_of(*this).code.form != 0; }
Target Instruction::target() const { return to_public(state_of(*this).target); }
std::uint64_t Instruction::address() const { return state_of(*this).address; }
std::size_t Instruction::size() const { return state_of(*this).code.size; }
std::span<const std::uint8_t> Instruction::bytes() const { return state_of(*this).code.encoding(); }
std::string_view Instruction::mnemonic() const { return mnemonic_of(state_of(*this).code.form); }
std::string_view Instruction::second_mnemonic() const { return mnemonic_of(state_of(*this).code.second); }
std::string_view Instruction::encoding() const { return encoding_of(state_of(*this).code.form); }

std::string Instruction::text() const {
  const InstructionState& state = state_of(*this);
  if (!valid()) return size() == 0 ? "" : data_text(bytes());
  const core::Target halves = with_halves(state.target);
  std::array<char, core::max_instruction_text + core::text_padding> room{};
  const auto finished = [&](char* end) {
    return std::string(room.data(), name_high_vgprs(room.data(), end, state.code, state.banks, halves));
  };
  const core::Instruction code = refilled(state.code, halves);
  if (char* end = print_exactly(room.data(), code, halves)) return finished(end);
  if (char* end = print_with_spare_bits(room.data(), code, halves)) return finished(end);
  return data_text(bytes()) + " // " + finished(print_instruction(room.data(), state.code, halves));
}

std::vector<Operand> Instruction::operands() const {
  std::vector<Operand> all;
  all.reserve(operand_count());
  for_each_operand(state_of(*this),
                   [&](const OperandPlace& place) { all.push_back(operand_at(state_of(*this), place)); });
  return all;
}

std::size_t Instruction::operand_count() const {
  std::size_t count = 0;
  for_each_operand(state_of(*this), [&](const OperandPlace&) { ++count; });
  return count;
}

Operand Instruction::operand(std::size_t index) const {
  return operand_at(state_of(*this), place_of(state_of(*this), index));
}

std::string Instruction::operand_text(std::size_t index) const {
  const InstructionState& state = state_of(*this);
  const OperandPlace place = place_of(state, index);
  if (place.slot->kind == SlotKind::addresses) return operand_at(state, place).reg.name();
  const core::Target halves = with_halves(state.target);
  std::array<char, core::max_instruction_text> room;
  char* end = put_slot(room.data(), *place.slot,
                       {{state.code, halves, operand_at(state, place).as_inline}, instruction_set(halves)});
  return {room.data(), name_high_vgprs(room.data(), end, state.code, state.banks, halves, place.slot)};
}

std::vector<OperandField> Instruction::operand_fields(std::size_t index) const {
  const InstructionState& state = state_of(*this);
  const core::Slot& slot = *place_of(state, index).slot;
  if (slot.kind == SlotKind::value || slot.kind == SlotKind::addresses) return {};
  return fields_of(state.code, slot, state.target);
}

bool Instruction::operator==(const Instruction& other) const {
  return std::ranges::equal(bytes(), other.bytes()) && address() == other.address() && target() == other.target();
}

std::vector<Modifier> Instruction::modifiers() const {
  const core::Instruction& code = state_of(*this).code;
  std::vector<Modifier> shown;
  for_each_modifier(code, [&](const Slot& slot) {
    if (is_printed(code, slot)) shown.push_back({view(slot.spelling), read_number(code, slot)});
  });
  return shown;
}

std::optional<std::int64_t> Instruction::modifier(std::string_view name) const {
  const core::Instruction& code = state_of(*this).code;
  const Slot* slot = find_modifier(code, name);
  return slot == nullptr ? std::nullopt : std::optional(read_number(code, *slot));
}

std::optional<std::uint64_t> Instruction::branch_target() const {
  if (!valid()) return std::nullopt;
  const std::optional<std::int32_t> distance = branch_distance(state_of(*this).code);
  return distance ? std::optional(address() + std::uint64_t(std::int64_t{*distance})) : std::nullopt;
}

void Instruction::set_address(std::uint64_t address) { state_of(*this).address = address; }

}  // namespace wavesmith
