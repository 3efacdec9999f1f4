#include "quick.hpp"

namespace isagen {
namespace {

using namespace wavesmith::core;  // NOLINT(google-build-using-namespace): the slot's whole vocabulary

constexpr unsigned widest_tuple = 32;

unsigned vector_verdict(const Slot& slot, unsigned index) {
  if (slot.is(SlotFlag::half_in_field)) return 0;
  const unsigned most = slot.width == Width::fixed ? slot.dwords : widest_tuple;
  const bool misaligned =
      index % 2 != 0 && (slot.is(SlotFlag::aligned) || (most > 1 && slot.is(SlotFlag::aligned_tuple)));
  return misaligned || index + most > (slot.is(SlotFlag::low_vgprs) ? 128 : 256) ? needs_full_check : 0;
}

unsigned verdict(const Slot& slot, unsigned code, const ScalarCodes& codes) {
  if (code >= first_vgpr_code) {
    return (slot.decodes & mask_of(ValueClass::vgpr, ValueClass::agpr)) != 0
               ? vector_verdict(slot, code - first_vgpr_code)
               : needs_full_check;
  }
  if (slot.takes(ValueClass::off) && code == unsigned(slot.preset)) return 0;
  const unsigned value_class = codes.classes[code] & slot.decodes;
  if (value_class == mask_of(ValueClass::literal)) return 4;
  if (value_class == 0 || value_class == mask_of(ValueClass::literal64)) return needs_full_check;
  const bool exists = slot.dwords == 1 || value_class == mask_of(ValueClass::constant) ||
                      code + slot.dwords <= codes.sgpr_count || (slot.dwords == 2 && codes.special[1][code] != 0);
  return exists ? 0 : needs_full_check;
}

// Empty if any bits will do.
Words verdicts(const Slot& slot, const ScalarCodes& codes) {
  if (slot.kind == SlotKind::literal) return {std::to_string(slot.dwords == 1 ? 4 : needs_full_check)};
  const bool plain_width = slot.width == Width::fixed || slot.width == Width::plus || slot.width == Width::unless_off;
  if (slot.is(SlotFlag::checked) || slot.kind == SlotKind::addresses || slot.scalar != nowhere || !plain_width) {
    return {std::to_string(needs_full_check)};
  }
  if (slot.kind != SlotKind::value) return {};
  Words table;
  for (unsigned bits = 0; bits < 1U << slot.pieces[0].length; ++bits) {
    table.push_back(std::to_string(verdict(slot, (bits << slot.scale) + slot.bias, codes)));
  }
  return std::count(table.begin(), table.end(), "0") == std::ssize(table) ? Words() : table;
}

}  // namespace

std::string quick_checks(const std::vector<BuiltSlot>& slots, bool paired, const ScalarCodes& codes, Pools& pools) {
  const auto constant = [&](unsigned value) { return braces(pools.verdicts.add(std::to_string(value)), 0, 0, 0); };
  Words checks;
  for (const BuiltSlot& built : slots) {
    auto [known, fresh] = pools.quick_checks.try_emplace({&codes, built.index});
    if (const Words table = fresh ? verdicts(built.slot, codes) : Words(); !table.empty()) {
      const unsigned position = built.slot.pieces[0].position;
      known->second = braces(pools.verdicts.add_run(table), unsigned(table.size() - 1), position / 8, position % 8);
    }
    if (!known->second.empty()) checks.push_back(known->second);
  }
  if (paired || checks.size() > max_quick_checks) checks = {constant(needs_full_check)};
  checks.resize(max_quick_checks, constant(0));
  std::string text;
  for (const std::string& check : checks) text += check + ',';
  return "{{" + text + "}}";
}

}  // namespace isagen
