// The C interface: registers, operands and instructions.
#include "api/c/c.hpp"

namespace wavesmith::c {
namespace {

static_assert(WAVESMITH_FILE_STATUS == int(RegisterFile::status) && WAVESMITH_PART_HIGH == int(RegisterPart::high) &&
              WAVESMITH_OPERAND_IMMEDIATE == int(OperandKind::immediate));

Register register_from(wavesmith_register reg) {
  return {RegisterFile(reg.file), reg.first, reg.count, RegisterPart(reg.part)};
}

Operand operand_from(const wavesmith_operand& given) {
  if (given.kind > WAVESMITH_OPERAND_IMMEDIATE) throw Error("an operand is of no known kind");
  Operand operand(register_from(given.reg));
  operand.kind = OperandKind(given.kind);
  operand.integer = given.integer;
  operand.real = given.real;
  operand.literal_size = given.literal_size;
  operand.neg = given.neg;
  operand.abs = given.abs;
  operand.sext = given.sext;
  operand.as_inline = given.as_inline;
  return operand;
}

wavesmith_operand to_c(const Operand& operand) {
  wavesmith_operand out;
  convert(operand, out);
  return out;
}

Instruction unpack(const wavesmith_instruction* instruction) { return std::bit_cast<Instruction>(instruction->opaque); }

void pack(const Instruction& instruction, wavesmith_instruction* out) {
  const std::optional<std::uint64_t> destination = instruction.branch_target();
  out->valid = instruction.valid();
  out->has_branch_target = destination.has_value();
  out->size = std::uint32_t(instruction.size());
  out->address = instruction.address();
  out->branch_target = destination.value_or(0);
  std::memset(out->bytes, 0, sizeof out->bytes);
  std::ranges::copy(instruction.bytes(), out->bytes);
  convert(instruction.mnemonic(), out->mnemonic);
  convert(instruction.second_mnemonic(), out->second_mnemonic);
  std::memcpy(out->opaque, &instruction, sizeof instruction);
}

template <typename Change>
bool change(wavesmith_instruction* instruction, wavesmith_error** error, Change apply) {
  return attempt(error, [&] {
    Instruction changed = unpack(instruction);
    apply(changed);
    pack(changed, instruction);
  });
}

}  // namespace

void convert(const Register& reg, wavesmith_register& out) {
  out = {reg.first, reg.count, std::uint8_t(reg.file), std::uint8_t(reg.part)};
}

void convert(const Operand& operand, wavesmith_operand& out) {
  out = {unsigned(operand.kind), {},           operand.integer, operand.real,
         operand.literal_size,   operand.neg,  operand.abs,     operand.sext,
         operand.as_inline,      operand.read, operand.written, operand.second};
  convert(operand.reg, out.reg);
  convert(operand.name, out.name);
  convert(operand.type, out.type);
}

void convert(const RegisterAccess& access, wavesmith_access& out) {
  out = {{}, access.read, access.written, access.partial, access.implicit};
  convert(access.reg, out.reg);
}

void convert(const BitField& field, wavesmith_bit_field& out) {
  out = {{}, field.position, field.length, field.value};
  convert(field.name, out.name);
}

void convert(const OperandField& field, wavesmith_operand_field& out) {
  convert(field.name, out.name);
  convert(field.symbol, out.symbol);
  out.value = field.value;
}

void convert(const MatrixLayout& layout, wavesmith_matrix_layout& out) {
  out = {.blocks = layout.blocks,
         .rows = layout.rows,
         .columns = layout.columns,
         .item_bits = layout.item_bits,
         .first_bit = layout.first_bit,
         .lane_count = std::uint32_t(layout.lanes.size()),
         .item_count = std::uint32_t(layout.items.size())};
  convert(layout.matrix, out.matrix);
  convert(layout.type, out.type);
  convert(layout.block, out.block);
  convert(layout.row, out.row);
  convert(layout.column, out.column);
  const auto index = [](MatrixIndex each) {
    return wavesmith_matrix_index{std::uint8_t(each.block), std::uint8_t(each.row), std::uint8_t(each.column)};
  };
  std::ranges::transform(layout.lanes, out.lanes, index);
  std::ranges::transform(layout.items, out.items, index);
}

}  // namespace wavesmith::c

using namespace wavesmith;
using namespace wavesmith::c;

bool wavesmith_register_parse(wavesmith_register* reg, const char* name, wavesmith_error** error) {
  return attempt(error, [&] { convert(Register::named(name), *reg); });
}

size_t wavesmith_register_name(wavesmith_register reg, char* text, size_t capacity) {
  return guarded(nullptr, [&] { return copy_text(register_from(reg).name(), text, capacity); });
}

bool wavesmith_register_overlaps(wavesmith_register reg, wavesmith_register other) {
  return register_from(reg).overlaps(register_from(other));
}

wavesmith_operand wavesmith_sgpr(uint32_t first, uint32_t count) { return to_c(sgpr(first, count)); }
wavesmith_operand wavesmith_vgpr(uint32_t first, uint32_t count) { return to_c(vgpr(first, count)); }
wavesmith_operand wavesmith_agpr(uint32_t first, uint32_t count) { return to_c(agpr(first, count)); }
wavesmith_operand wavesmith_integer(int64_t value) { return to_c(value); }
wavesmith_operand wavesmith_real(double value) { return to_c(value); }

bool wavesmith_decode(wavesmith_instruction* instruction, const uint8_t* code, size_t size,
                      const wavesmith_target* target, uint64_t address) {
  pack(decode({code, size}, from_c(target), address), instruction);
  return instruction->valid;
}

bool wavesmith_instruction_parse(wavesmith_instruction* instruction, const wavesmith_target* target, const char* line,
                                 wavesmith_error** error) {
  return attempt(error, [&] { pack(Instruction::parse(from_c(target), line), instruction); });
}

bool wavesmith_instruction_build(wavesmith_instruction* instruction, const wavesmith_target* target,
                                 const char* mnemonic, const wavesmith_operand* operands, size_t operand_count,
                                 const wavesmith_named_value* modifiers, size_t modifier_count,
                                 wavesmith_error** error) {
  return attempt(error, [&] {
    std::vector<Operand> operand_list;
    std::vector<Modifier> modifier_list;
    for (const auto& each : std::span(operands, operand_count)) operand_list.push_back(operand_from(each));
    for (const auto& each : std::span(modifiers, modifier_count)) modifier_list.push_back({each.name, each.value});
    pack(Instruction::build(from_c(target), mnemonic, operand_list, modifier_list), instruction);
  });
}

size_t wavesmith_instruction_text(const wavesmith_instruction* instruction, char* text, size_t capacity) {
  return guarded(nullptr, [&] { return copy_text(unpack(instruction).text(), text, capacity); });
}

size_t wavesmith_instruction_operands(const wavesmith_instruction* instruction, wavesmith_operand* operands,
                                      size_t capacity) {
  return fill(operands, capacity, [&] { return unpack(instruction).operands(); });
}

size_t wavesmith_instruction_modifiers(const wavesmith_instruction* instruction, wavesmith_field* modifiers,
                                       size_t capacity) {
  return fill(modifiers, capacity, [&] { return unpack(instruction).modifiers(); });
}

bool wavesmith_instruction_modifier(const wavesmith_instruction* instruction, const char* name, int64_t* value) {
  const std::optional<std::int64_t> found = guarded(nullptr, [&] { return unpack(instruction).modifier(name); });
  if (found) *value = *found;
  return found.has_value();
}

size_t wavesmith_instruction_encoding(const wavesmith_instruction* instruction, char* text, size_t capacity) {
  return copy_text(unpack(instruction).encoding(), text, capacity);
}

void wavesmith_instruction_target(const wavesmith_instruction* instruction, wavesmith_target* target) {
  attempt(nullptr, [&] { convert(unpack(instruction).target(), *target); });
}

size_t wavesmith_instruction_fields(const wavesmith_instruction* instruction, wavesmith_bit_field* fields,
                                    size_t capacity) {
  return fill(fields, capacity, [&] { return unpack(instruction).fields(); });
}

size_t wavesmith_instruction_operand_text(const wavesmith_instruction* instruction, size_t index, char* text,
                                          size_t capacity) {
  return guarded(nullptr, [&] { return copy_text(unpack(instruction).operand_text(index), text, capacity); });
}

size_t wavesmith_instruction_operand_fields(const wavesmith_instruction* instruction, size_t index,
                                            wavesmith_operand_field* fields, size_t capacity) {
  return fill(fields, capacity, [&] { return unpack(instruction).operand_fields(index); });
}

bool wavesmith_instruction_set_operand(wavesmith_instruction* instruction, size_t index,
                                       const wavesmith_operand* operand, wavesmith_error** error) {
  return change(instruction, error, [&](Instruction& it) { it.set_operand(index, operand_from(*operand)); });
}

bool wavesmith_instruction_set_modifier(wavesmith_instruction* instruction, const char* name, int64_t value,
                                        wavesmith_error** error) {
  return change(instruction, error, [&](Instruction& it) { it.set_modifier(name, value); });
}

bool wavesmith_instruction_set_branch_target(wavesmith_instruction* instruction, uint64_t address,
                                             wavesmith_error** error) {
  return change(instruction, error, [&](Instruction& it) { it.set_branch_target(address); });
}

void wavesmith_instruction_set_address(wavesmith_instruction* instruction, uint64_t address) {
  change(instruction, nullptr, [&](Instruction& it) { it.set_address(address); });
}

size_t wavesmith_instruction_accesses(const wavesmith_instruction* instruction, wavesmith_access* accesses,
                                      size_t capacity) {
  return fill(accesses, capacity, [&] { return unpack(instruction).accesses(); });
}

size_t wavesmith_instruction_reads(const wavesmith_instruction* instruction, wavesmith_register* registers,
                                   size_t capacity) {
  return fill(registers, capacity, [&] { return unpack(instruction).reads(); });
}

size_t wavesmith_instruction_writes(const wavesmith_instruction* instruction, wavesmith_register* registers,
                                    size_t capacity) {
  return fill(registers, capacity, [&] { return unpack(instruction).writes(); });
}

bool wavesmith_instruction_has(const wavesmith_instruction* instruction, const char* trait) {
  for (unsigned i = 0; !trait_name(Trait(i)).empty(); ++i) {
    if (trait_name(Trait(i)) == trait) return unpack(instruction).has(Trait(i));
  }
  return false;
}

size_t wavesmith_instruction_traits(const wavesmith_instruction* instruction, wavesmith_name* names, size_t capacity) {
  return fill(names, capacity, [&] { return unpack(instruction).traits(); });
}

size_t wavesmith_instruction_counters(const wavesmith_instruction* instruction, wavesmith_name* names,
                                      size_t capacity) {
  return fill(names, capacity, [&] { return unpack(instruction).counters(); });
}

size_t wavesmith_matrix_layouts(const wavesmith_instruction* instruction, wavesmith_matrix_layout* layouts,
                                size_t capacity) {
  return fill(layouts, capacity, [&] { return matrix_layouts(unpack(instruction)); });
}
