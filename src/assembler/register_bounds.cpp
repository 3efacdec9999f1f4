#include "assembler/register_bounds.hpp"

#include <algorithm>
#include <numeric>

namespace wavesmith::core {
namespace {

bool is_code(const OpenSection& section) { return (section.flags & SHF_EXECINSTR) != 0; }

bool is_within(RegisterEnds ends, RegisterEnds limits) { return highest_of(ends, limits) == limits; }

template <typename Code>
RegisterEnds bound_of(const Code& code) {
  return code.has_data ? any_registers : code.registers;
}

// Subsections are put together in another order than they were read in.
bool has_subsections(const Assembler& as) {
  return std::ranges::any_of(as.sections, [](const OpenSection& each) { return each.parent != 0 && is_code(each); });
}

}  // namespace

RegisterBounds::RegisterBounds(Assembler& as, bool alone) : as_(as), alone_(alone) {
  for (const OpenSection& section : as.sections) {
    if (!is_code(section)) continue;
    overall_ = highest_of(overall_, bound_of(section));
    for (const EndedStretch& stretch : section.stretches) overall_ = highest_of(overall_, bound_of(stretch));
  }
}

std::uint32_t RegisterBounds::stretch_at(SectionId section, std::uint64_t offset) const {
  const auto after = std::ranges::upper_bound(stretches_, std::pair(section, offset), {},
                                              [](const Stretch& each) { return std::pair(each.section, each.start); });
  return std::uint32_t(after - stretches_.begin() - 1);
}

void RegisterBounds::follow_references() {
  for (SectionId id = 0; id < as_.sections.size(); ++id) {
    if (!is_code(as_.sections[id])) continue;
    std::uint64_t start = 0;
    for (const EndedStretch& ended : as_.sections[id].stretches)
      stretches_.push_back({id, std::exchange(start, as_.symbols[ended.next_function].value), bound_of(ended)});
    stretches_.push_back({id, start, bound_of(as_.sections[id])});
  }
  for (const Fixup& fixup : as_.fixups) {
    if (!is_code(as_.sections[fixup.place.section])) continue;
    const std::uint32_t from = stretch_at(fixup.place.section, offset_of(as_, fixup.place));
    const SourceSymbol& symbol = as_.symbols[evaluate(as_, fixup.node).value_or(Relocatable()).plus];
    const bool is_label = symbol.kind == SourceSymbol::Kind::label;
    if (!alone_ && symbol.listed && (is_undefined(symbol) || symbol.binding == STB_WEAK)) {
      stretches_[from].ends = any_registers;
    } else if (is_label && is_code(as_.sections[symbol.section])) {
      const std::uint32_t to = stretch_at(symbol.section, symbol.value);
      if (to != from) stretches_[to].referrers.push_back(from);
    }
  }
  // Bounds only rise, and have few values to rise through.
  std::vector<std::uint32_t> work(stretches_.size());
  std::iota(work.begin(), work.end(), 0);
  while (!work.empty()) {
    const Stretch& reached = stretches_[work.back()];
    work.pop_back();
    for (const std::uint32_t referrer : reached.referrers) {
      RegisterEnds& ends = stretches_[referrer].ends;
      if (is_within(reached.ends, ends)) continue;
      ends = highest_of(ends, reached.ends);
      work.push_back(referrer);
    }
  }
}

bool RegisterBounds::stays_within(std::string_view label, std::uint64_t size, RegisterEnds limits) {
  if (as_.sets_vgpr_banks) return false;
  if (alone_ && is_within(overall_, limits)) return true;
  const SourceSymbol& symbol = as_.symbols[find_symbol(as_, label)];
  if (symbol.kind != SourceSymbol::Kind::label || !is_code(as_.sections[symbol.section])) return false;
  if (!alone_ && symbol.binding == STB_WEAK) return false;
  if (stretches_.empty()) {
    if (has_subsections(as_)) return false;
    follow_references();
  }
  const std::uint32_t last = stretch_at(symbol.section, symbol.value + std::max<std::uint64_t>(size, 1) - 1);
  for (std::uint32_t i = stretch_at(symbol.section, symbol.value); i <= last; ++i) {
    if (!is_within(stretches_[i].ends, limits)) return false;
  }
  return true;
}

}  // namespace wavesmith::core
