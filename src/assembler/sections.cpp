#include "assembler/sections.hpp"

#include <elf.h>

#include <algorithm>

#include "assembler/state.hpp"
#include "base/format.hpp"
#include "dwarf/leb128.hpp"
#include "syntax/tokens.hpp"

namespace wavesmith::core {
namespace {

// Sections without contents cost nothing, but their sizes must not wrap.
constexpr std::uint64_t largest_empty_section = 1ULL << 48;

// What a section costs beyond its contents, as far as the limit is concerned.
constexpr std::uint64_t section_overhead = 512;

std::string_view whole_statement(const Assembler& as) {
  return as.statement != nullptr ? token_at(skip_space(as.statement)) : std::string_view();
}

OpenSection& current(Assembler& as) {
  if (as.section == 0) [[unlikely]] {
    as.section = section_named(as, ".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR);
    fail(as, whole_statement(as), "a section directive must come before this");
  }
  return as.sections[as.section];
}

[[noreturn]] void refuse_contents(Assembler& as) {
  fail(as, whole_statement(as),
       format("the section '{}' has no contents, so it can hold only zeros", current(as).name));
}

std::uint8_t* room(Assembler& as, std::uint64_t size) {
  OpenSection& section = current(as);
  if (section.type == SHT_NOBITS) refuse_contents(as);
  charge_output(as, size);
  return section.bytes.extend(size);
}

void repeat(std::uint8_t* out, std::uint64_t size, std::uint64_t pattern, unsigned unit) {
  if (unit == 1 || pattern == 0) {
    std::memset(out, int(pattern & 0xff), size);
    return;
  }
  // Padding that is no multiple of the unit starts with zeros.
  std::memset(out, 0, size % unit);
  for (std::uint64_t at = size % unit; at < size; at += unit) std::memcpy(out + at, &pattern, unit);
}

}  // namespace

SectionId section_with_key(Assembler& as, SectionKey key, std::uint32_t type, std::uint64_t flags,
                           std::uint64_t entry_size) {
  if (const auto found = as.section_names.find(key); found != as.section_names.end()) return found->second;
  charge_output(as, section_overhead);
  key.name = keep(as, key.name);
  const auto id = SectionId(as.sections.size());
  as.section_names.emplace(key, id);

  // An expression can name a section's start, unless the name is taken.
  SymbolId start = symbol_named(as, key.name);
  if (!is_undefined(as.symbols[start]) || as.symbols[start].binding_set || start == key.group) {
    start = SymbolId(as.symbols.size());
    as.symbols.add({.name = key.name});
  }
  SourceSymbol& symbol = as.symbols[start];
  symbol.kind = SourceSymbol::Kind::label;
  symbol.section = id;
  symbol.link = as.is_laid_out ? laid_out : 0;
  symbol.type = STT_SECTION;
  symbol.temporary = true;
  as.sections.push_back({.name = key.name,
                         .type = type,
                         .flags = flags,
                         .entry_size = entry_size,
                         .start = start,
                         .group = key.group,
                         .linked_to = key.linked_to,
                         .unique = key.unique});
  return id;
}

SectionId section_named(Assembler& as, std::string_view name, std::uint32_t type, std::uint64_t flags,
                        std::uint64_t entry_size) {
  return section_with_key(as, {name}, type, flags, entry_size);
}

SectionId whole_section(const Assembler& as, SectionId id) {
  return as.sections[id].parent != 0 ? as.sections[id].parent : id;
}

SectionId subsection_of(Assembler& as, SectionId section, std::uint32_t number) {
  section = whole_section(as, section);
  if (number == 0) return section;
  SectionId& id = as.subsections[{section, number}];
  if (id == 0) {
    charge_output(as, section_overhead);
    const OpenSection& whole = as.sections[section];
    id = SectionId(as.sections.size());
    as.sections.push_back(
        {.name = whole.name, .type = whole.type, .flags = whole.flags, .parent = section, .subsection = number});
  }
  return id;
}

void switch_section(Assembler& as, SectionId id) { as.section = as.is_laid_out ? whole_section(as, id) : id; }

Place here(Assembler& as) {
  const OpenSection& section = current(as);
  return {as.section, as.is_laid_out ? laid_out : section.fragment_count, section.size()};
}

void end_stretch(Assembler& as, SymbolId label) {
  OpenSection& section = current(as);
  section.stretches.push_back({label, std::exchange(section.registers, {}), std::exchange(section.has_data, false)});
}

void charge_output(Assembler& as, std::uint64_t size, Position position) {
  const std::uint64_t limit = as.options.limits.section_size;
  if (size <= limit) as.output_size += size;
  if (size > limit || as.output_size > limit) [[unlikely]] {
    if (position.at == nullptr) position = position_of(as, whole_statement(as));
    fail_limit(as, position, "the sections are too large", "section_size", limit);
  }
}

void emit_bytes(Assembler& as, Bytes bytes) {
  if (bytes.empty()) return;
  if (current(as).type == SHT_NOBITS && std::ranges::count(bytes, 0) == std::ssize(bytes)) {
    emit_zeros(as, bytes.size());
  } else {
    std::memcpy(room(as, bytes.size()), bytes.data(), bytes.size());
    current(as).has_data = true;
  }
}

void emit_text(Assembler& as, std::string_view text) { emit_bytes(as, bytes_of(text)); }

void emit_integer(Assembler& as, std::uint64_t value, unsigned size) {
  if (value == 0 && current(as).type == SHT_NOBITS) {
    emit_zeros(as, size);
  } else {
    store(room(as, size), value);
    current(as).has_data = true;
  }
}

void emit_zeros(Assembler& as, std::uint64_t count) { emit_fill(as, count, 0, 1); }

void emit_fill(Assembler& as, std::uint64_t count, std::uint64_t pattern, unsigned unit) {
  const std::uint64_t size = std::min(count, largest_empty_section + 1) * unit;
  OpenSection& section = current(as);
  if (section.type == SHT_NOBITS && pattern == 0 && section.zeros + size <= largest_empty_section) {
    section.zeros += size;
  } else if (section.type == SHT_NOBITS && pattern == 0) {
    charge_output(as, ~0ULL);
  } else if (size != 0) {
    repeat(room(as, size), size, pattern, unit);
  }
}

void emit_leb128(Assembler& as, std::int64_t value, bool is_signed) {
  std::array<std::uint8_t, longest_leb128> bytes{};
  const unsigned size = leb128_size(value, is_signed);
  put_leb128(bytes.data(), value, is_signed, size);
  emit_bytes(as, {bytes.data(), size});
}

void emit_value(Assembler& as, Expression value, unsigned size, Position position) {
  if (value.deferred == 0) {
    emit_integer(as, std::uint64_t(value.constant), size);
    return;
  }
  const Place place = here(as);
  store(room(as, size), std::uint64_t{0});
  current(as).has_data = true;
  mark_used(as, value);
  as.fixups.add({place, position, value.deferred, Fixup::Kind::data, std::uint8_t(size)});
}

std::uint64_t padding_at(const Fragment& fragment, std::uint64_t offset) {
  const std::uint64_t padding = (0 - offset) & (std::uint64_t(fragment.amount.constant) - 1);
  return fragment.most != 0 && padding > fragment.most ? 0 : padding;
}

void fill_fragment(Assembler& as, const Fragment& fragment, std::int64_t amount, std::uint8_t* out) {
  if (fragment.kind == Fragment::Kind::uleb128 || fragment.kind == Fragment::Kind::sleb128) {
    put_leb128(out, amount, fragment.kind == Fragment::Kind::sleb128, fragment.size);
  } else if (fragment.code) {
    repeat(out, fragment.size, std::uint64_t(value_of(as.target, Property::nop_upper_half)) << 16, 4);
  } else if (fragment.size % fragment.unit == 0) {
    repeat(out, fragment.size, fragment.pattern, fragment.unit);
  } else {
    report(as, Severity::error, fragment.position,
           format("{} bytes of padding cannot be made of a {}-byte pattern", fragment.size, fragment.unit));
  }
}

void emit_fragment(Assembler& as, Fragment fragment) {
  OpenSection& section = current(as);
  if (section.type == SHT_NOBITS && (fragment.pattern != 0 || fragment.kind >= Fragment::Kind::uleb128))
    refuse_contents(as);
  fragment.index = section.fragment_count++;
  fragment.offset = section.size();
  if (fragment.kind == Fragment::Kind::align) {
    std::uint64_t& alignment = as.sections[whole_section(as, as.section)].alignment;
    alignment = std::max(alignment, std::uint64_t(fragment.amount.constant));
  }
  if (fragment.kind != Fragment::Kind::align ||
      (!as.is_laid_out && (!section.fragments.empty() || section.parent != 0))) {
    mark_used(as, fragment.amount);
    charge_output(as, sizeof fragment / 2);
    section.fragments.push_back(fragment);
    return;
  }
  fragment.size = padding_at(fragment, fragment.offset);
  if (section.type == SHT_NOBITS) {
    emit_zeros(as, fragment.size);
  } else if (fragment.size != 0) {
    fill_fragment(as, fragment, 0, room(as, fragment.size));
  }
}

void emit_alignment(Assembler& as, std::uint64_t alignment) {
  emit_fragment(as, {.amount = constant(std::int64_t(alignment))});
}

void overwrite(Assembler& as, Place place, Bytes bytes) {
  const OpenSection& section = as.sections[whole_section(as, place.section)];
  const std::uint64_t offset = offset_of(as, place);
  if (offset + bytes.size() <= section.bytes.size()) std::ranges::copy(bytes, section.bytes.data() + offset);
}

}  // namespace wavesmith::core
