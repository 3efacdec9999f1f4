#include "disassembler/recover/pins.hpp"

#include "base/format.hpp"
#include "disassembler/recover/scan.hpp"

namespace wavesmith::core {

std::string PinMaker::reason(std::uint64_t site, std::string_view why) const {
  const MappedSection& home = *map_.find(site);
  std::string place = describe_place(object_, object_.sections[home.index], site - home.address);
  std::erase(place, '"');
  return format("the instruction that was at {} {}", place, why);
}

void PinMaker::pin_distance(const FixedDistance& fixed) {
  const MappedSection* site = map_.find(fixed.site);
  const MappedSection* from = map_.find(fixed.origin.address);
  const MappedSection* to = map_.find(fixed.target);
  const auto is_kept = [&](const MappedSection* each) { return each != nullptr && object_.sections[each->index].kept; };
  if (object_.style != Style::source || !is_kept(from) || (from == to && !from->is_code) ||
      fixed.origin == Origin{fixed.target})
    return;
  Pin pin{.at = {site->index, fixed.site - site->address},
          .from = {from->index, fixed.origin.address - from->address},
          .from_pc = fixed.origin.is_pc,
          .least = fixed.least,
          .most = fixed.most};
  if (is_kept(to) && (to == from || object_.linked)) {
    pin.to = {to->index, fixed.target - to->address};
  } else if (from->is_code) {
    // What the source does not hold lies beyond one end of the section. Bare code is placed by its start.
    pin.to = {from->index, std::int64_t(fixed.target - from->address) < 0 || !object_.input ? 0 : from->size};
    pin.least = pin.most = std::int64_t(pin.to.offset - pin.from.offset);
  } else {
    return;
  }
  if (!distances_.emplace(fixed.origin, fixed.target, pin.least, pin.most).second) return;
  pin.group = next_pin_group(object_);
  pin.why = reason(fixed.site, fixed.why);
  object_.pins.push_back(std::move(pin));
}

void PinMaker::pin_function(const RecoveredSection& section, std::span<const Span> spans, std::uint64_t site,
                            std::string_view why) {
  if (object_.style != Style::source || !functions_.insert(spans.data()).second) return;
  const auto index = SectionIndex(&section - object_.sections.data());
  const std::uint32_t group = next_pin_group(object_);
  std::optional<std::uint64_t> first;
  std::string said = reason(site, format("{}, so no instruction of this function may move within it", why));
  for (const Span& span : spans) {
    if (span.kind != Span::Kind::code) continue;
    for (const std::uint64_t offset : instruction_starts(section, span, object_.target)) {
      if (!first) first = offset;
      const auto distance = std::int64_t(offset - *first);
      object_.pins.push_back(
          {group, {index, offset}, {index, *first}, false, {}, distance, distance, std::exchange(said, {})});
    }
  }
}

}  // namespace wavesmith::core
