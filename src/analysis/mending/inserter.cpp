#include "analysis/mending/inserter.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace wavesmith::core {
namespace {

auto order_in(const std::vector<Written>& written) {
  return [&](std::uint32_t i) { return std::pair(written[i].start.section, written[i].start.offset); };
}

}  // namespace

std::span<const Instruction> Inserter::insertions() {
  written_.emplace_back();
  return written_.size() <= plan.size() ? plan[written_.size() - 1] : std::span<const Instruction>();
}

void Inserter::instruction(Assembler& as, const Instruction& instruction, Place place, Position position) {
  SourceMap::instruction(as, instruction, place, position);
  Written& last = written_.back();
  last = {last.start.section == 0 ? place : last.start, place, position, instruction.form};
}

void Inserter::finished(Assembler& as) {
  SourceMap::finished(as);
  for (Written& each : written_) {
    for (Place* place : {&each.start, &each.place})
      *place = {whole_section(as, place->section), laid_out, offset_of(as, *place)};
  }
  by_place_.resize(written_.size());
  std::iota(by_place_.begin(), by_place_.end(), 0);
  if (!std::ranges::is_sorted(by_place_, {}, order_in(written_))) std::ranges::sort(by_place_, {}, order_in(written_));
}

void Inserter::restarted() {
  SourceMap::restarted();
  written_.clear();
}

std::optional<std::uint32_t> Inserter::number_at(Site site) const {
  const SectionId section = section_of(site);
  const auto after =
      std::ranges::upper_bound(by_place_, std::pair(section, std::uint64_t{site.offset}), {}, order_in(written_));
  if (after == by_place_.begin() || written_[after[-1]].start.section != section) return std::nullopt;
  return after[-1];
}

}  // namespace wavesmith::core
