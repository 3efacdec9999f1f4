#include "program/uses.hpp"

#include <algorithm>

#include "base/format.hpp"

namespace wavesmith::core {

void add_uses(std::vector<Use>& uses, const Instruction& instruction, const Accesses& accesses, const Target& target) {
  for (const Access& access : accesses) {
    Use use{access.code, std::uint16_t(roles_of(access, instruction)), access.dwords};
    if (access.code == scc_code) {
      use.code = tracked_scc_code;
    } else if (access.code == src_vccz_code || access.code == src_execz_code) {
      use = {behind_status(access, target).code, mask_of(Role::read, Role::status), 2};
    } else if (access.code > scc_code || (access.code >= first_constant_code && access.code < first_vgpr_code &&
                                          access.code != tracked_scc_code)) {
      continue;
    } else if (is_vector(access.code)) {
      if (const Half half = touched_half(instruction, access); half != Half::whole)
        use.halves = half == Half::low ? low_half : high_half;
      use.bank_field = bank_field(*access.slot);
    }
    uses.push_back(use);
  }
  if (has_trait(instruction.form, Trait::register_get) || has_trait(instruction.form, Trait::register_set)) {
    uses.push_back(
        {std::uint16_t(first_hwreg_code + hardware_field(instruction).id),
         std::uint16_t(mask_of(has_trait(instruction.form, Trait::register_get) ? Role::read : Role::written))});
  }
}

void move_to_bank(Use& use, Banks banks) {
  use.code += registers_per_file * bank_of(use.bank_field, banks).bits;
  use.dwords = std::uint8_t(std::min<unsigned>(use.dwords, tracked_code_count - use.code));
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
