#include "extents.hpp"

#include <bit>

#include "names.hpp"

namespace isagen {
namespace {

using namespace wavesmith::core;  // NOLINT(google-build-using-namespace): the slot's whole vocabulary

std::uint64_t low_bits(const Bits& bits) { return (bits & Bits(~0ULL)).to_ullong(); }

Extent with_code(Extent extent, Field field, std::uint64_t code, unsigned more) {
  extent.mask |= ((std::uint64_t{1} << field.length) - 1) << field.position;
  extent.bits |= code << field.position;
  extent.size += more;
  return extent;
}

// DPP8 has a field within its marker, and so several codes. One that names a register announces nothing.
void add_marked(Extents& extents, const Extent& family, const Layout& layout, Field marker, const ScalarCodes& codes) {
  const std::uint64_t field = (std::uint64_t{1} << marker.length) - 1;
  const std::uint64_t fixed = low_bits(layout.fixed_mask >> marker.position) & field;
  const std::uint64_t value = low_bits(layout.fixed >> marker.position) & field;
  for (std::uint64_t code = 0; code <= field; ++code) {
    if ((code & fixed) == value && (fixed == field || codes.classes.at(code) == 0))
      extents.insert(with_code(family, marker, code, 0));
  }
}

}  // namespace

void add_extents(Extents& extents, const Scope& scope, const Layout& layout, const std::vector<BuiltSlot>& slots) {
  // Two instructions that count as one each have a family of their own.
  if (const LayoutField* opcode = layout.find("op"); opcode != nullptr && (opcode->mask() >> 64).any()) return;
  const std::uint64_t mask = low_bits(layout.fixed_mask) & (~0U << prefix_position);
  const Extent family{std::popcount(mask), layout.size / 8, mask, low_bits(layout.fixed) & mask};
  if (const LayoutField* marker = layout.find("marker"))
    return add_marked(extents, family, layout, marker->pieces[0], *scope.variant.codes);
  extents.insert(family);
  for (const BuiltSlot& built : slots) {
    const Slot& slot = built.slot;
    if (slot.kind != SlotKind::value || slot.pieces[0].length < 8) continue;
    if (slot.takes(ValueClass::literal)) extents.insert(with_code(family, slot.pieces[0], literal_code, 4));
    if (slot.takes(ValueClass::literal64)) extents.insert(with_code(family, slot.pieces[0], literal64_code, 8));
  }
}

Words extent_rows(const Extents& extents) {
  Words rows;
  for (const Extent& extent : extents) rows.push_back(braces(extent.mask, extent.bits, extent.size));
  rows.push_back(braces(0, 0, 4));
  return rows;
}

}  // namespace isagen
