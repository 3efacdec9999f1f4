#include "codec/facts.hpp"

#include <algorithm>
#include <utility>

#include "base/format.hpp"
#include "codec/image.hpp"
#include "isa/dependency_words.hpp"

namespace wavesmith::core {
namespace {

constexpr unsigned whole_dword = 6;  // as SDWA selects it

// SDWA writes part of its result, and keeps the rest if told to.
bool preserves_rest(const Instruction& instruction) {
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

unsigned hardware_qualities(const Instruction& instruction, const Target& target) {
  const HardwareField field = hardware_field(instruction);
  const auto is = [&](std::string_view name) { return field.is_in(name, target); };
  if (is("HW_REG_MODE")) {
    const unsigned vskip = find_name(names_of(NameTable::mode_fields), "vskip", target)->value;
    return mask_of(Quality::on_mode) | (vskip - field.first_bit < field.bits ? mask_of(Quality::on_skip) : 0);
  }
  if (is("HW_REG_TRAPSTS")) return mask_of(Quality::on_traps);
  return is("HW_REG_STATUS") || is("HW_REG_STATE_PRIV") ? mask_of(Quality::on_state) : 0;
}

bool is_data(const Access& access) {
  return access.slot != nullptr && access.read &&
         (access.slot->name == SlotName::data || access.slot->name == SlotName::data0 ||
          access.slot->name == SlotName::data1);
}

// A buffer store with an SGPR offset, or an image store with a long descriptor, takes long enough to issue.
bool has_wide_data(const Instruction& instruction, const Accesses& accesses) {
  if (has_trait(instruction.form, Trait::image) && read_modifier(instruction, SlotName::r128) == 0) return false;
  bool wide = false;
  for (const Access& access : accesses) {
    if (access.slot != nullptr && access.slot->name == SlotName::soffset) return false;
    wide = wide || (is_data(access) && access.dwords > 2);
  }
  return wide;
}

bool shifts_result(const Instruction& instruction) {
  const Pattern& pattern = pattern_of(instruction.form);
  if (pattern.suffix == Suffix::sdwa) {
    const Slot* select = find_slot(pattern, SlotName::dst_sel);
    return select != nullptr && read_number(instruction, *select) != whole_dword;
  }
  if (has_trait(instruction.form, Trait::writes_high_half)) return true;
  const Slot* select = pattern.suffix == Suffix::e64 ? find_slot(pattern, SlotName::op_sel) : nullptr;
  return select != nullptr && read_pieces(instruction, select->by) != 0;
}

bool has_byte_format(const Instruction& instruction) {
  constexpr unsigned first_narrow_format = 2;
  const bool mfma = find_slot(pattern_of(instruction.form), SlotName::cbsz) != nullptr;
  return std::min(read_modifier(instruction, mfma ? SlotName::cbsz : SlotName::matrix_a_fmt),
                  read_modifier(instruction, mfma ? SlotName::blgp : SlotName::matrix_b_fmt)) < first_narrow_format;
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

Access behind_status(Access access, const Target& target) {
  const std::uint8_t lane_dwords = target.wave32 ? 1 : 2;
  const auto [code, dwords] = [&]() -> std::pair<unsigned, std::uint8_t> {
    switch (access.code) {
      case src_vccz_code: return {vcc_code, lane_dwords};
      case src_execz_code: return {exec_code, lane_dwords};
      case src_scc_code: return {scc_code, 1};
      case lds_direct_code: return {m0_code(target), 1};
      default: return {access.code, access.dwords};
    }
  }();
  access.code = std::uint16_t(code);
  access.dwords = dwords;
  return access;
}

Half touched_half(const Instruction& instruction, const Access& access) {
  if (!access.partial || !has_trait(instruction.form, Trait::load)) return access.half;
  return has_trait(instruction.form, Trait::loads_high_half) ? Half::high : Half::low;
}

bool keeps_lanes(const Instruction& instruction, const Access& access) {
  return access.written && is_vector(access.code) && access.slot != nullptr &&
         find_slot(pattern_of(instruction.form), SlotName::row_mask) != nullptr &&
         (read_modifier(instruction, SlotName::bound_ctrl) == 0 ||
          (read_modifier(instruction, SlotName::row_mask) & read_modifier(instruction, SlotName::bank_mask)) != 0xf);
}

bool HardwareField::is_in(std::string_view name, const Target& target) const {
  const NamedValue* entry = find_name(names_of(NameTable::hardware_registers), name, target);
  return entry != nullptr && entry->value == id;
}

unsigned roles_of(const Access& access, const Instruction& instruction) {
  unsigned roles = (access.read ? mask_of(Role::read) : 0) | (access.written ? mask_of(Role::written) : 0) |
                   (access.partial ? mask_of(Role::kept) : 0);
  if (access.slot == nullptr || !access.read) return roles;
  const SlotName name = access.slot->name;
  roles |= mask_of(Role::named);
  if (name != SlotName::src2 || !has_trait(instruction.form, Trait::carries_in)) roles |= mask_of(Role::constant);
  if (name == SlotName::src0) roles |= mask_of(Role::src0);
  if (name == SlotName::src1) roles |= mask_of(Role::src1);
  if (is_data(access)) roles |= mask_of(Role::data);
  if (has_trait(instruction.form, Trait::matrix) || has_trait(instruction.form, Trait::dot)) {
    const bool adds = name == SlotName::dst || (name == SlotName::src2 && !has_trait(instruction.form, Trait::sparse));
    roles |= mask_of(adds ? Role::addend : Role::factor);
  }
  return roles;
}

bool drains(unsigned word, std::string_view counter, const Target& target) {
  return (word & find_name(names_of(NameTable::dependency_counters), counter, target)->value) == 0;
}

unsigned qualities_of(const Instruction& instruction, const Accesses& accesses, const Target& target) {
  const auto is = [&](Trait trait) { return has_trait(instruction.form, trait); };
  const auto any = [&](auto test) { return std::any_of(accesses.begin(), accesses.end(), test); };
  unsigned qualities = 0;
  const auto add = [&](Quality quality, bool holds) { qualities |= holds ? mask_of(quality) : 0; };
  if (is(Trait::valu)) {
    add(Quality::shifts_result, shifts_result(instruction));
    add(Quality::lds_direct, any([](const Access& access) { return access.code == lds_direct_code; }));
    add(Quality::byte_format, has_trait(instruction.form, Trait::mixed_formats) && has_byte_format(instruction));
  } else if (has_trait(instruction.form, Trait::memory)) {
    add(Quality::returns,
        (is(Trait::load) && !is(Trait::store)) || any([](const Access& access) { return access.written; }));
    add(Quality::gds, is(Trait::lds) && read_modifier(instruction, SlotName::gds) != 0);
    add(Quality::wide_data, has_wide_data(instruction, accesses));
  } else if (has_trait(instruction.form, Trait::register_get) || has_trait(instruction.form, Trait::register_set)) {
    return hardware_qualities(instruction, target);
  } else {
    add(Quality::drains_valu,
        has_trait(instruction.form, Trait::alu_wait) && drains(immediate_of(instruction), "depctr_va_vdst", target));
  }
  return qualities;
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
