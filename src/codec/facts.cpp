#include "codec/facts.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "codec/image.hpp"

namespace wavesmith::core {
namespace {

// SDWA writes part of its result, and keeps the rest if told to.
bool preserves_rest(const Instruction& instruction) {
  constexpr unsigned whole_dword = 6;
  constexpr unsigned preserve = 2;
  return has_trait(instruction.form, Trait::sdwa) && read_modifier(instruction, SlotName::dst_sel) != whole_dword &&
         read_modifier(instruction, SlotName::dst_unused) == preserve;
}

// An atomic whose data registers are also its result returns the old value only when a modifier asks.
bool returns_nothing(const Instruction& instruction) {
  return has_trait(instruction.form, Trait::atomic) && !has_trait(instruction.form, Trait::lds) &&
         ((read_modifier(instruction, SlotName::glc) | read_modifier(instruction, SlotName::sc0) |
           read_modifier(instruction, SlotName::th)) &
          1) == 0;
}

void add_operand(Accesses& accesses, const Instruction& instruction, const Slot& slot, const Target& target) {
  if (slot.kind == SlotKind::addresses) {
    const AddressList list = address_list(instruction, slot, target);
    for (unsigned i = 0; i < list.entries; ++i) {
      const auto code = std::uint16_t(first_vgpr_code + read_field(instruction, address_field(slot, i)));
      accesses.list[accesses.count++] = {
          code, std::uint8_t(i + 1 == list.entries ? list.last_dwords : 1), Half::whole, true, false, false, &slot};
    }
  }
  if (slot.kind != SlotKind::value || slot.is(SlotFlag::echo)) return;
  const InstructionSet& set = instruction_set(target);
  Value value = read_whole_value(instruction, slot, target);
  const unsigned value_class = class_of(value.code, set);
  if (value.dwords == 0 ||
      (!is_vector(value.code) && (value_class & (scalar_register_classes | mask_of(ValueClass::lds_direct))) == 0))
    return;
  if (value_class == mask_of(ValueClass::status)) value.dwords = 1;
  Access access{value.code, value.dwords, value.half, slot.is(SlotFlag::read), writes_operand(instruction, slot),
                false,      &slot};
  // A compare-and-swap returns one value in place of its two.
  if (access.written && slot.is(SlotFlag::partial) && has_trait(instruction.form, Trait::atomic)) {
    accesses.list[accesses.count++] = {value.code, value.dwords, Half::whole, true, false, false, &slot};
    access.read = false;
    if (value.dwords % 2 == 0) access.dwords /= 2;
    accesses.list[accesses.count++] = access;
    return;
  }
  access.partial = access.written && is_vector(value.code) &&
                   (slot.is(SlotFlag::partial) || value.half != Half::whole || preserves_rest(instruction));
  accesses.list[accesses.count++] = access;
}

unsigned flat_scratch_of(const Target& target) {
  for (const SpecialRegister* each = special_registers + 1; each->name.size != 0; ++each) {
    if (available(*each, target) && view(each->name) == "flat_scratch") return each->code;
  }
  return flat_scratch_code;
}

}  // namespace

unsigned m0_code(const Target& target) {
  return instruction_set(target).value_class[124] == mask_of(ValueClass::m0) ? 124 : 125;
}

bool writes_operand(const Instruction& instruction, const Slot& slot) {
  return slot.is(SlotFlag::written) && !(slot.is(SlotFlag::read) && returns_nothing(instruction));
}

Accesses accesses_of(const Instruction& instruction, const Target& target) {
  Accesses accesses;
  for (const unsigned form : {instruction.form, instruction.second}) {
    for (unsigned i = 0; form != 0 && i < pattern_of(form).operand_count; ++i)
      add_operand(accesses, instruction, slot_of(pattern_of(form), i), target);
  }
  const auto add = [&](unsigned code, unsigned dwords, bool read, bool written) {
    if (read || written)
      accesses.list[accesses.count++] = {std::uint16_t(code), std::uint8_t(dwords), Half::whole, read, written};
  };
  const auto is = [&](Trait trait) { return has_trait(instruction, trait); };
  const unsigned lane_dwords = target.wave32 ? 1 : 2;
  // A scalar instruction that saves exec has one size for each wave size.
  const bool saves_exec = is(Trait::salu) && is(Trait::writes_exec) && accesses.count > 0;
  add(vcc_code, lane_dwords, is(Trait::reads_vcc), false);
  add(exec_code, saves_exec ? slot_of(pattern_of(instruction.form), 0).dwords : lane_dwords, is(Trait::reads_exec),
      is(Trait::writes_exec));
  add(scc_code, 1, is(Trait::reads_scc), is(Trait::writes_scc));
  const bool through_m0 = (is(Trait::lds) && read_modifier(instruction, SlotName::gds) != 0) ||
                          (is(Trait::exports) && read_modifier(instruction, SlotName::row_en) != 0);
  add(m0_code(target), 1, is(Trait::reads_m0) || through_m0, is(Trait::writes_m0));
  add(mode_code, 1, is(Trait::reads_mode), is(Trait::writes_mode));
  if (is(Trait::reads_flat_scratch)) add(flat_scratch_of(target), 2, true, false);
  return accesses;
}

std::string register_name(const Access& access, const Target& target) {
  if (access.code >= scc_code)
    return access.code == scc_code ? "scc" : access.code == mode_code ? "mode" : "flat_scratch";
  const InstructionSet& set = instruction_set(target);
  std::string_view file = access.code < first_agpr_code ? "v" : "a";
  unsigned first = access.code % registers_per_file;
  if (!is_vector(access.code)) {
    if (const unsigned special = set.special[access.dwords > 1 ? 1 : 0][access.code])
      return std::string(view(special_registers[special].name));
    const bool trap = first >= set.first_trap_register;
    file = trap ? "ttmp" : "s";
    first -= trap ? set.first_trap_register : 0;
  }
  if (access.dwords > 1) return format("{}[{}:{}]", file, first, first + access.dwords - 1);
  return format("{}{}{}", file, first, access.half == Half::whole ? "" : access.half == Half::low ? ".l" : ".h");
}

}  // namespace wavesmith::core
