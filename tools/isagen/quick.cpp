#include "quick.hpp"

#include <algorithm>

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

// The bits below a short field are part of the index, so each verdict stands several times.
QuickCheck make_check(const Slot& slot, const ScalarCodes& codes, Pools& pools) {
  const Words table = verdicts(slot, codes);
  if (table.size() <= 1) return {table.empty() ? 0 : pools.verdicts.add_run(table)};
  if (slot.pieces[0].length > verdict_bits) return {pools.verdicts.add(std::to_string(needs_full_check))};
  Words spread;
  for (const std::string& each : table) spread.insert(spread.end(), (1U << verdict_bits) / table.size(), each);
  return {pools.verdicts.add_run(spread), slot.pieces[0].position, slot.pieces[0].length};
}

std::string both_runs(const Bits& bits) {
  const Bits eight_bytes(~0ULL);
  return braces((bits & eight_bytes).to_ullong(), (bits >> 32 & eight_bytes).to_ullong());
}

}  // namespace

void start_quick_patterns(Pools& pools) {
  pools.verdicts.add("0");
  pools.quick_patterns.add(braces("{}", "{}", "{}", braces(pools.verdicts.add(std::to_string(needs_full_check))), 0));
}

unsigned add_quick_pattern(const Shape& shape, unsigned size, const std::vector<BuiltSlot>& slots,
                           const ScalarCodes& codes, Pools& pools) {
  std::vector<QuickCheck> checks;
  for (const BuiltSlot& built : slots) {
    auto [known, fresh] = pools.quick_checks.try_emplace({&codes, built.index});
    if (fresh) known->second = make_check(built.slot, codes, pools);
    if (known->second.verdicts != 0) checks.push_back(known->second);
  }
  if (size > 12 || checks.size() > max_quick_checks) return 0;
  std::ranges::stable_sort(checks, {}, &QuickCheck::position);
  const bool last_is_high = !checks.empty() && checks.back().position >= 32;
  checks.insert(checks.end() - int(last_is_high), max_quick_checks - checks.size(), {});

  std::string multipliers, tables;
  for (const QuickCheck& check : checks) {
    const int position = int(check.position) - (&check == &checks.back() ? 32 : 0);
    const int lift = 64 - position - int(check.length);
    if (check.length != 0 ? position < 0 || lift < 0
                          : pools.verdicts.rows[check.verdicts] == std::to_string(needs_full_check)) {
      return 0;
    }
    multipliers += std::to_string(check.length == 0 ? 0 : 1ULL << lift) + "U,";
    tables += std::to_string(check.verdicts) + ',';
  }
  const Bits care = shape.care & ~shape.opcode.mask() & ~Bits(~0U << prefix_position);
  return pools.quick_patterns.add(
      braces(both_runs(care), both_runs(shape.bits & care), braces(multipliers), braces(tables), size));
}

}  // namespace isagen
