// Sizing the gaps. Their sizes can depend on one another, so rounds follow until none changes.
// Most sources have no gap at all, and then nothing moves.
#include <elf.h>

#include <algorithm>

#include "assembler/state.hpp"
#include "base/format.hpp"

namespace wavesmith::core {
namespace {

constexpr int most_rounds = 100;

// Keeps a wrong guess in an early round from wrapping an offset.
constexpr std::int64_t largest_gap = 1LL << 40;

void append(ByteBuffer& to, const ByteBuffer& from, std::uint64_t first, std::uint64_t end) {
  if (first != end) std::memcpy(to.extend(end - first), from.data() + first, end - first);
}

void join_subsections(Assembler& as) {
  for (const auto& [key, id] : as.subsections) {
    OpenSection& part = as.sections[id];
    OpenSection& whole = as.sections[part.parent];
    part.base = {part.parent, whole.fragments, whole.size()};
    for (Gap gap : part.gaps) {
      gap.fragment += part.base.fragment;
      gap.offset += part.base.offset;
      whole.gaps.push_back(gap);
    }
    append(whole.bytes, part.bytes, 0, part.bytes.size());
    whole.zeros += part.zeros;
    whole.fragments += part.fragments;
    whole.has_instructions |= part.has_instructions;
    part.bytes = {};
    part.gaps = {};
  }
}

// A number, or the offset of a label in the section.
std::optional<std::int64_t> offset_in(Assembler& as, SectionId section, Expression expression) {
  if (expression.deferred == 0) return expression.constant;
  const auto value = evaluate(as, expression.deferred);
  if (!value || value->minus != 0) return std::nullopt;
  if (value->plus == 0) return value->constant;
  const SourceSymbol& label = as.symbols[value->plus];
  if (label.kind != SourceSymbol::Kind::label || whole_section(as, label.section) != section) return std::nullopt;
  return apply(Operator::add, value->constant, std::int64_t(offset_of(as, place_of(label))));
}

// These only ever grow, which makes them settle.
std::uint64_t grown_size(Assembler& as, SectionId section, const Gap& gap) {
  if (gap.kind != Gap::Kind::branch_padding) {
    const std::int64_t value = known_value(as, gap.amount).value_or(0);
    return std::max<std::uint64_t>(gap.size, leb128_size(value, gap.kind == Gap::Kind::sleb128));
  }
  const std::uint64_t after_branch = gap.offset + gap.shift - gap.size;
  const std::uint64_t faulty = after_branch + 4ULL * unsigned(value_of(as.target, Property::faulty_branch_distance));
  return offset_in(as, section, gap.amount) == std::int64_t(faulty) ? 4 : gap.size;
}

// Negative if the source asks for that.
std::optional<std::int64_t> size_at(Assembler& as, SectionId section, const Gap& gap, std::uint64_t offset) {
  if (gap.kind == Gap::Kind::align) return padding_at(gap, offset);
  if (gap.kind > Gap::Kind::org) return gap.size;
  const auto amount = gap.kind == Gap::Kind::org ? offset_in(as, section, gap.amount) : known_value(as, gap.amount);
  if (!amount) return std::nullopt;
  const std::int64_t bounded = std::clamp(*amount, -largest_gap, largest_gap);
  return gap.kind == Gap::Kind::org ? bounded - std::int64_t(offset) : bounded * gap.unit;
}

// Returns a gap that changed, or null.
const Gap* run_round(Assembler& as, SectionId id, bool grow) {
  std::vector<Gap>& gaps = as.sections[id].gaps;
  const Gap* changed = nullptr;
  const auto resize = [&](Gap& gap, std::uint64_t size) {
    if (std::exchange(gap.size, size) != size) changed = &gap;
  };
  for (Gap& gap : gaps) {
    if (grow && gap.kind > Gap::Kind::org) resize(gap, grown_size(as, id, gap));
  }
  std::uint64_t shift = 0;
  for (Gap& gap : gaps) {
    resize(gap, std::uint64_t(std::max<std::int64_t>(size_at(as, id, gap, gap.offset + shift).value_or(0), 0)));
    gap.shift = shift += gap.size;
  }
  return changed;
}

void settle(Assembler& as) {
  const Gap* changed = nullptr;
  for (int round = 0; round < most_rounds; ++round) {
    changed = nullptr;
    for (SectionId id = 1; id < as.sections.size(); ++id) {
      if (const Gap* gap = run_round(as, id, round > 0)) changed = gap;
    }
    if (changed == nullptr && round > 0) return;
  }
  report(as, Severity::error, changed->position, "the size of this depends on itself, and does not settle");
  throw AbandonAssembly();
}

void check_gap(Assembler& as, SectionId id, const Gap& gap) {
  const std::uint64_t offset = gap.offset + gap.shift - gap.size;
  const auto size = size_at(as, id, gap, offset);
  if (!size) {
    report(as, Severity::error, gap.position, obstacle(as, gap.amount.deferred));
  } else if (*size < 0) {
    report(as, Severity::error, gap.position,
           gap.kind == Gap::Kind::org
               ? format("cannot move back from offset {} to {}", offset, std::int64_t(offset) + *size)
               : "the count is negative");
  }
}

void open_gaps(Assembler& as, SectionId id) {
  OpenSection& section = as.sections[id];
  for (const Gap& gap : section.gaps) check_gap(as, id, gap);
  if (section.type == SHT_NOBITS) {
    section.zeros += section.gaps.back().shift;
    return;
  }
  for (const Gap& gap : section.gaps) charge_output(as, gap.size, gap.position);
  ByteBuffer opened;
  std::uint64_t copied = 0;
  for (const Gap& gap : section.gaps) {
    append(opened, section.bytes, std::exchange(copied, gap.offset), gap.offset);
    const bool is_number = gap.kind == Gap::Kind::uleb128 || gap.kind == Gap::Kind::sleb128;
    const std::int64_t amount = is_number ? required_value(as, gap.amount, gap.position).value_or(0) : 0;
    if (amount < 0 && gap.kind == Gap::Kind::uleb128 && as.options.native)
      report(as, Severity::error, gap.position, format("{} is negative", amount));
    fill_gap(as, gap, amount, opened.extend(gap.size));
  }
  append(opened, section.bytes, copied, section.bytes.size());
  section.bytes = std::move(opened);
}

}  // namespace

std::uint64_t offset_of(const Assembler& as, Place place) {
  if (place.fragment == laid_out) return place.offset;
  const OpenSection* section = &as.sections[place.section];
  if (section->parent != 0) {
    place.fragment += section->base.fragment;
    place.offset += section->base.offset;
    section = &as.sections[section->parent];
  }
  const auto after = std::ranges::lower_bound(section->gaps, place.fragment, {}, &Gap::fragment);
  return place.offset + (after == section->gaps.begin() ? 0 : std::prev(after)->shift);
}

void lay_out(Assembler& as) {
  as.is_laying_out = true;
  join_subsections(as);
  settle(as);
  for (SectionId id = 1; id < as.sections.size(); ++id) {
    if (!as.sections[id].gaps.empty()) open_gaps(as, id);
  }
  for (SourceSymbol& symbol : as.symbols) {
    if (symbol.kind != SourceSymbol::Kind::label) continue;
    symbol.value = std::int64_t(offset_of(as, place_of(symbol)));
    symbol.section = whole_section(as, symbol.section);
    symbol.link = laid_out;
  }
  as.section = whole_section(as, as.section);
  as.is_laying_out = false;
  as.is_laid_out = true;
}

}  // namespace wavesmith::core
