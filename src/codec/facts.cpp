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

[[gnu::noinline]] void add_operand(Accesses& accesses, const Instruction& instruction, const Slot& slot,
                                   const Target& target) {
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

void add_operands(Accesses& accesses, const Instruction& instruction, unsigned form, const Target& target) {
  const Pattern& pattern = pattern_of(form);
  const unsigned sgprs = instruction_set(target).sgpr_count;
  const bool is_usual = !has_trait(instruction.form, Trait::sdwa) && !has_trait(instruction.form, Trait::atomic);
  for (const std::uint16_t index : std::span(slot_lists + pattern.first_slot, pattern.operand_count)) {
    const Slot& slot = slot_table[index];
    // Most operands are whole registers, which their own field names.
    if (is_usual &&
        (slot.flags & mask_of(SlotFlag::common, SlotFlag::echo, SlotFlag::partial)) == mask_of(SlotFlag::common) &&
        slot.dwords != 0) {
      if (const unsigned code = read_code(instruction, slot); is_vector(code) || code < sgprs) {
        accesses.list[accesses.count++] = {
            std::uint16_t(code),        slot.dwords, Half::whole, slot.is(SlotFlag::read),
            slot.is(SlotFlag::written), false,       &slot};
        continue;
      }
    }
    add_operand(accesses, instruction, slot, target);
  }
}

constexpr unsigned quality_if(Quality quality, bool holds) { return holds ? unsigned(mask_of(quality)) : 0; }

// The two low bits of SCHED_MODE choose the mode. A value that comes from an SGPR is not known.
unsigned scheduling_qualities(const Instruction& instruction, HardwareField field) {
  constexpr unsigned mode_bits = 3, expert_bit = 2;
  if (instruction.size == 4) return 0;
  const auto written = unsigned(((std::uint64_t{1} << field.bits) - 1) << field.first_bit) & mode_bits;
  if ((load<std::uint32_t>(&instruction.bytes[4]) << field.first_bit & written) != 0)
    return mask_of(Quality::enters_expert);
  return quality_if(Quality::leaves_expert, (written & expert_bit) != 0);
}

unsigned hardware_qualities(const Instruction& instruction, const Target& target) {
  const HardwareField field = hardware_field(instruction);
  const auto is = [&](std::string_view name) { return field.is_in(name, target); };
  if (is("HW_REG_MODE")) {
    const unsigned vskip = find_name(names_of(NameTable::mode_fields), "vskip", target)->value;
    return mask_of(Quality::on_mode) | quality_if(Quality::on_skip, vskip - field.first_bit < field.bits);
  }
  if (is("HW_REG_WAVE_SCHED_MODE")) return scheduling_qualities(instruction, field);
  const bool gets = has_trait(instruction.form, Trait::register_get);
  return quality_if(Quality::on_traps, is("HW_REG_TRAPSTS")) |
         quality_if(Quality::on_state, is("HW_REG_STATUS") || is("HW_REG_STATE_PRIV")) |
         quality_if(Quality::on_flags, is("HW_REG_EXCP_FLAG_PRIV") || is("HW_REG_EXCP_FLAG_USER")) |
         quality_if(Quality::on_base_low, gets && is("HW_REG_SCRATCH_BASE_LO")) |
         quality_if(Quality::on_base_high, gets && is("HW_REG_SCRATCH_BASE_HI"));
}

unsigned wait_qualities(const Instruction& instruction, const Accesses& accesses, const Target& target) {
  const unsigned word = immediate_of(instruction);
  const auto is_zero = [&](NameTable table, std::string_view counter) {
    const NamedValue* field = find_name(names_of(table), counter, target);
    return field != nullptr && (word & field->value) == 0;
  };
  if (has_trait(instruction.form, Trait::alu_wait)) {
    const auto drains = [&](Quality quality, std::string_view counter) {
      return quality_if(quality, is_zero(NameTable::dependency_counters, counter));
    };
    return drains(Quality::drains_valu, "depctr_va_vdst") | drains(Quality::drains_salu, "depctr_sa_sdst") |
           drains(Quality::drains_masks, "depctr_va_sdst") | drains(Quality::drains_vcc, "depctr_va_vcc") |
           drains(Quality::drains_sources, "depctr_vm_vsrc");
  }
  const bool zero = word == 0 && accesses.count == 0;
  const Pattern& pattern = pattern_of(instruction.form);
  const bool has_fields = pattern.operand_count != 0 && slot_of(pattern, 0).kind == SlotKind::waitcnt;
  return quality_if(Quality::zero_count, zero) |
         quality_if(Quality::drains_lgkm, has_fields && is_zero(NameTable::wait_counters, "lgkmcnt"));
}

unsigned alu_qualities(const Accesses& accesses) {
  constexpr unsigned scratch_base_code = 230;
  unsigned qualities = 0;
  for (const Access& access : accesses) {
    if (is_vector(access.code)) continue;
    if (access.written) {
      qualities |= mask_of(Quality::writes_sgpr) | quality_if(Quality::new_exec, (access.code & ~1U) == exec_code);
    } else if (access.code >= scratch_base_code) {
      const bool low = access.code == scratch_base_code;
      qualities |=
          quality_if(Quality::lds_direct, access.code == lds_direct_code) | quality_if(Quality::on_base_low, low) |
          quality_if(Quality::on_base_high, access.code == scratch_base_code + 1 || (low && access.slot->dwords == 2));
    }
  }
  return qualities;
}

bool is_data(const Access& access) {
  return access.slot != nullptr && access.read &&
         (access.slot->name == SlotName::data || access.slot->name == SlotName::data0 ||
          access.slot->name == SlotName::data1);
}

unsigned memory_qualities(const Instruction& instruction, const Accesses& accesses) {
  constexpr unsigned long_image_size = 16, odd_offset_bits = 6;
  const auto is = [&](Trait trait) { return has_trait(instruction.form, trait); };
  // An image store with a long descriptor takes long enough to issue, however much data it has.
  const bool is_quick = !is(Trait::image) || read_modifier(instruction, SlotName::r128) != 0;
  unsigned qualities =
      quality_if(Quality::returns, is(Trait::load) && !is(Trait::store)) |
      quality_if(Quality::gds, is(Trait::lds) && read_modifier(instruction, SlotName::gds) != 0) |
      quality_if(Quality::coherent, is(Trait::smem) && read_modifier(instruction, SlotName::glc) != 0) |
      quality_if(Quality::long_address, is(Trait::image) && instruction.size >= long_image_size) |
      quality_if(Quality::odd_offset,
                 is(Trait::buffer) && (read_modifier(instruction, SlotName::offset) & odd_offset_bits) != 0);
  if (is(Trait::parameter_load) && find_slot(pattern_of(instruction.form), SlotName::wait_vm_vsrc) != nullptr)
    qualities |= quality_if(Quality::drains_sources, read_modifier(instruction, SlotName::wait_vm_vsrc) == 0);
  for (const Access& access : accesses) {
    qualities |= quality_if(Quality::returns, access.written) |
                 quality_if(Quality::scalar_offset, access.slot != nullptr && access.slot->name == SlotName::soffset) |
                 quality_if(Quality::wide_data, is_quick && is_data(access) && access.dwords > 2);
  }
  return qualities;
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

unsigned flat_scratch_of(const Target& target) {
  for (const SpecialRegister* each = special_registers + 1; each->name.size != 0; ++each) {
    if (available(*each, target) && view(each->name) == "flat_scratch") return each->code;
  }
  return flat_scratch_code;
}

unsigned m0_code(const Target& target) {
  return instruction_set(target).value_class[124] == mask_of(ValueClass::m0) ? 124 : 125;
}

bool writes_operand(const Instruction& instruction, const Slot& slot) {
  return slot.is(SlotFlag::written) && !(slot.is(SlotFlag::read) && returns_nothing(instruction));
}

Accesses accesses_of(const Instruction& instruction, const Target& target) {
  Accesses accesses;
  Traits traits = traits_table[form_table[instruction.form].traits];
  add_operands(accesses, instruction, instruction.form, target);
  if (instruction.second != 0) {
    add_operands(accesses, instruction, instruction.second, target);
    for (unsigned i = 0; i < traits.size(); ++i) traits[i] |= traits_table[form_table[instruction.second].traits][i];
  }
  const auto add = [&](unsigned code, unsigned dwords, bool read, bool written) {
    if (read || written)
      accesses.list[accesses.count++] = {std::uint16_t(code), std::uint8_t(dwords), Half::whole, read, written};
  };
  const auto is = [&](Trait trait) { return has_trait_bit(traits, unsigned(trait)); };
  const unsigned lane_dwords = target.wave32 ? 1 : 2;
  // A scalar instruction that saves exec has one size for each wave size.
  const bool saves_exec = is(Trait::salu) && is(Trait::writes_exec) && accesses.count > 0;
  add(vcc_code, lane_dwords, is(Trait::reads_vcc), false);
  add(exec_code, saves_exec ? slot_of(pattern_of(instruction.form), 0).dwords : lane_dwords, is(Trait::reads_exec),
      is(Trait::writes_exec));
  add(scc_code, 1, is(Trait::reads_scc), is(Trait::writes_scc));
  const bool through_m0 = (is(Trait::lds) && read_modifier(instruction, SlotName::gds) != 0) ||
                          (is(Trait::exports) && read_modifier(instruction, SlotName::row_en) != 0);
  if (is(Trait::reads_m0) || is(Trait::writes_m0) || through_m0)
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
  if (access.slot == nullptr)
    return roles | (access.code == vcc_code && has_trait(instruction.form, Trait::divides) ? mask_of(Role::mask) : 0);
  if (access.written) roles |= mask_of(Role::result);
  if (!access.read) return roles;
  const SlotName name = access.slot->name;
  if (name == SlotName::src2 &&
      (has_trait(instruction.form, Trait::carries_in) || has_trait(instruction.form, Trait::selects)))
    roles |= mask_of(Role::mask);
  roles |= mask_of(Role::named);
  if (name != SlotName::src2 || !has_trait(instruction.form, Trait::carries_in)) roles |= mask_of(Role::constant);
  if (name == SlotName::src0) roles |= mask_of(Role::src0);
  if (name == SlotName::src1) roles |= mask_of(Role::src1);
  if (is_data(access)) roles |= mask_of(Role::data);
  // A WMMA's scales are read by the instruction in front of it.
  if (has_trait(instruction.form, Trait::loads_scales) && (name == SlotName::scale0 || name == SlotName::scale1))
    return roles;
  if (has_trait(instruction.form, Trait::matrix) || has_trait(instruction.form, Trait::dot)) {
    const bool adds = name == SlotName::dst || (name == SlotName::src2 && !has_trait(instruction.form, Trait::sparse));
    roles |= mask_of(adds ? Role::addend : Role::factor);
  }
  return roles;
}

unsigned qualities_of(const Instruction& instruction, const Accesses& accesses, const Target& target) {
  const auto is = [&](Trait trait) { return has_trait(instruction.form, trait); };
  if (is(Trait::valu)) {
    return alu_qualities(accesses) | quality_if(Quality::shifts_result, shifts_result(instruction)) |
           quality_if(Quality::byte_format, is(Trait::mixed_formats) && has_byte_format(instruction));
  }
  if (is(Trait::memory)) return memory_qualities(instruction, accesses);
  if (is(Trait::stall)) return wait_qualities(instruction, accesses, target);
  const bool on_hardware = is(Trait::register_get) || is(Trait::register_set);
  return alu_qualities(accesses) | (on_hardware ? hardware_qualities(instruction, target) : 0);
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
