#include "analysis/step.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "codec/banks.hpp"

namespace wavesmith::core {
namespace {

constexpr unsigned vccz_code = 251, execz_code = 252, lds_direct_code = 254;

struct HardwareField {
  unsigned id, first_bit, bits;
};

HardwareField hardware_field(const Instruction& instruction) {
  const unsigned word = immediate_of(instruction);
  return {word % hwreg_count, word >> 6 & 31, (word >> 11) + 1};
}

unsigned hardware_qualities(const Instruction& instruction, const Target& target) {
  constexpr unsigned vskip_bit = 28;
  const HardwareField field = hardware_field(instruction);
  const auto is = [&](std::string_view name) {
    const NamedValue* entry = find_name(names_of(NameTable::hardware_registers), name, target);
    return entry != nullptr && entry->value == field.id;
  };
  if (is("HW_REG_MODE"))
    return mask_of(Quality::on_mode) | (vskip_bit - field.first_bit < field.bits ? mask_of(Quality::on_skip) : 0);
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
  constexpr unsigned whole_dword = 6;
  constexpr std::uint8_t result_select_bit = 14, byte_select_bit = 13;
  const Pattern& pattern = pattern_of(instruction.form);
  if (pattern.suffix == Suffix::sdwa) {
    const Slot* select = find_slot(pattern, SlotName::dst_sel);
    return select != nullptr && read_number(instruction, *select) != whole_dword;
  }
  if (has_trait(instruction.form, Trait::writes_high_half)) return true;
  return pattern.suffix == Suffix::e64 && find_slot(pattern, SlotName::op_sel) != nullptr &&
         find_slot(pattern, SlotName::op_sel_hi) == nullptr &&
         (read_bit(instruction, result_select_bit) ||
          (has_trait(instruction.form, Trait::picks_byte) && read_bit(instruction, byte_select_bit)));
}

bool has_byte_format(const Instruction& instruction) {
  constexpr unsigned first_narrow_format = 2;
  const bool mfma = find_slot(pattern_of(instruction.form), SlotName::cbsz) != nullptr;
  return std::min(read_modifier(instruction, mfma ? SlotName::cbsz : SlotName::matrix_a_fmt),
                  read_modifier(instruction, mfma ? SlotName::blgp : SlotName::matrix_b_fmt)) < first_narrow_format;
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

}  // namespace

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

void add_uses(std::vector<Use>& uses, const Instruction& instruction, const Accesses& accesses, unsigned banks) {
  for (const Access& access : accesses) {
    Use use{access.code, std::uint16_t(roles_of(access, instruction)), access.dwords};
    if (access.code == scc_code) {
      use.code = tracked_scc_code;
    } else if (access.code == vccz_code || access.code == execz_code) {
      use = {std::uint16_t(access.code == vccz_code ? vcc_code : exec_code), mask_of(Role::read, Role::status), 2};
    } else if (access.code > scc_code || (access.code >= first_constant_code && access.code < first_vgpr_code &&
                                          access.code != tracked_scc_code)) {
      continue;
    } else if (is_vector(access.code)) {
      if (access.half != Half::whole) use.halves = access.half == Half::low ? low_half : high_half;
      if (access.partial && has_trait(instruction.form, Trait::load))
        use.halves = has_trait(instruction.form, Trait::loads_high_half) ? high_half : low_half;
      if (banks != 0) use.code += registers_per_file * bank_of(instruction, *access.slot, {std::uint8_t(banks)}).bits;
    }
    use.dwords = std::uint8_t(std::min<unsigned>(use.dwords, tracked_code_count - use.code));
    uses.push_back(use);
  }
  if (has_trait(instruction.form, Trait::register_get) || has_trait(instruction.form, Trait::register_set)) {
    uses.push_back(
        {std::uint16_t(first_hwreg_code + hardware_field(instruction).id),
         std::uint16_t(mask_of(has_trait(instruction.form, Trait::register_get) ? Role::read : Role::written))});
  }
}

std::string name_of(const Use& use, const Target& target) {
  if (use.code == tracked_scc_code) return "scc";
  if (const unsigned id = use.code - first_hwreg_code; id < hwreg_count) {
    const NamedValue* entry = find_value(names_of(NameTable::hardware_registers), id, target);
    return entry != nullptr ? std::string(view(entry->name)) : format("hwreg({})", id);
  }
  if (use.code < first_agpr_code || has(target, Feature::agprs)) return register_name({use.code, use.dwords}, target);
  const unsigned first = use.code - first_vgpr_code;
  return use.dwords == 1 ? format("v{}", first) : format("v[{}:{}]", first, first + use.dwords - 1);
}

}  // namespace wavesmith::core
