// Sizing the fragments. Their sizes can depend on one another, so rounds follow until none changes.
// Most sources have no fragment at all, and then nothing moves.
#include <elf.h>

#include <algorithm>

#include "assembler/state.hpp"
#include "base/format.hpp"
#include "dwarf/leb128.hpp"

namespace wavesmith::core {
namespace {

constexpr int most_rounds = 100;

// Keeps a wrong guess in an early round from wrapping an offset.
constexpr std::int64_t largest_fragment = 1LL << 40;

void append(ByteBuffer& to, const ByteBuffer& from, std::uint64_t first, std::uint64_t end) {
  if (first != end) std::memcpy(to.extend(end - first), from.data() + first, end - first);
}

void join_subsections(Assembler& as) {
  for (const auto& [key, id] : as.subsections) {
    OpenSection& part = as.sections[id];
    OpenSection& whole = as.sections[part.parent];
    part.base = {part.parent, whole.fragment_count, whole.size()};
    for (Fragment fragment : part.fragments) {
      fragment.index += part.base.fragment;
      fragment.offset += part.base.offset;
      whole.fragments.push_back(fragment);
    }
    append(whole.bytes, part.bytes, 0, part.bytes.size());
    whole.zeros += part.zeros;
    whole.fragment_count += part.fragment_count;
    whole.has_instructions |= part.has_instructions;
    part.bytes = {};
    part.fragments = {};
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
std::uint64_t grown_size(Assembler& as, SectionId section, const Fragment& fragment) {
  if (fragment.kind != Fragment::Kind::branch_padding) {
    const std::int64_t value = known_value(as, fragment.amount).value_or(0);
    return std::max<std::uint64_t>(fragment.size, leb128_size(value, fragment.kind == Fragment::Kind::sleb128));
  }
  const std::uint64_t after_branch = fragment.offset + fragment.shift - fragment.size;
  const std::uint64_t faulty = after_branch + 4ULL * unsigned(value_of(as.target, Property::faulty_branch_distance));
  return offset_in(as, section, fragment.amount) == std::int64_t(faulty) ? 4 : fragment.size;
}

// Negative if the source asks for that.
std::optional<std::int64_t> size_at(Assembler& as, SectionId section, const Fragment& fragment, std::uint64_t offset) {
  if (fragment.kind == Fragment::Kind::align) return padding_at(fragment, offset);
  if (fragment.kind > Fragment::Kind::org) return fragment.size;
  const auto amount =
      fragment.kind == Fragment::Kind::org ? offset_in(as, section, fragment.amount) : known_value(as, fragment.amount);
  if (!amount) return std::nullopt;
  const std::int64_t bounded = std::clamp(*amount, -largest_fragment, largest_fragment);
  return fragment.kind == Fragment::Kind::org ? bounded - std::int64_t(offset) : bounded * fragment.unit;
}

// Returns a fragment that changed, or null.
const Fragment* run_round(Assembler& as, SectionId id, bool grow) {
  std::vector<Fragment>& fragments = as.sections[id].fragments;
  const Fragment* changed = nullptr;
  const auto resize = [&](Fragment& fragment, std::uint64_t size) {
    if (std::exchange(fragment.size, size) != size) changed = &fragment;
  };
  for (Fragment& fragment : fragments) {
    if (grow && fragment.kind > Fragment::Kind::org) resize(fragment, grown_size(as, id, fragment));
  }
  std::uint64_t shift = 0;
  for (Fragment& fragment : fragments) {
    resize(fragment,
           std::uint64_t(std::max<std::int64_t>(size_at(as, id, fragment, fragment.offset + shift).value_or(0), 0)));
    fragment.shift = shift += fragment.size;
  }
  return changed;
}

void settle(Assembler& as) {
  const Fragment* changed = nullptr;
  for (int round = 0; round < most_rounds; ++round) {
    changed = nullptr;
    for (SectionId id = 1; id < as.sections.size(); ++id) {
      if (const Fragment* fragment = run_round(as, id, round > 0)) changed = fragment;
    }
    if (changed == nullptr && round > 0) return;
  }
  report(as, Severity::error, changed->position, "the size of this depends on itself, and does not settle");
  throw AbandonAssembly();
}

void check_fragment(Assembler& as, SectionId id, const Fragment& fragment) {
  const std::uint64_t offset = fragment.offset + fragment.shift - fragment.size;
  const auto size = size_at(as, id, fragment, offset);
  if (!size) {
    report(as, Severity::error, fragment.position, obstacle(as, fragment.amount.deferred));
  } else if (*size < 0) {
    report(as, Severity::error, fragment.position,
           fragment.kind == Fragment::Kind::org
               ? format("cannot move back from offset {} to {}", offset, std::int64_t(offset) + *size)
               : "the count is negative");
  }
}

void open_fragments(Assembler& as, SectionId id) {
  OpenSection& section = as.sections[id];
  for (const Fragment& fragment : section.fragments) check_fragment(as, id, fragment);
  if (section.type == SHT_NOBITS) {
    section.zeros += section.fragments.back().shift;
    return;
  }
  for (const Fragment& fragment : section.fragments) charge_output(as, fragment.size, fragment.position);
  ByteBuffer opened;
  std::uint64_t copied = 0;
  for (const Fragment& fragment : section.fragments) {
    append(opened, section.bytes, std::exchange(copied, fragment.offset), fragment.offset);
    const bool is_number = fragment.kind == Fragment::Kind::uleb128 || fragment.kind == Fragment::Kind::sleb128;
    const std::int64_t amount = is_number ? required_value(as, fragment.amount, fragment.position).value_or(0) : 0;
    if (amount < 0 && fragment.kind == Fragment::Kind::uleb128 && !has(as, Quirk::wrapping_leb128))
      report(as, Severity::error, fragment.position, format("{} is negative", amount));
    fill_fragment(as, fragment, amount, opened.extend(fragment.size));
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
  const auto after = std::ranges::lower_bound(section->fragments, place.fragment, {}, &Fragment::index);
  return place.offset + (after == section->fragments.begin() ? 0 : std::prev(after)->shift);
}

void lay_out(Assembler& as) {
  as.is_laying_out = true;
  join_subsections(as);
  settle(as);
  for (SectionId id = 1; id < as.sections.size(); ++id) {
    if (!as.sections[id].fragments.empty()) open_fragments(as, id);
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
