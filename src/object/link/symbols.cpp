// Chooses one definition for each name, defines the names that only a linker can, and writes the full symbol table.
#include <algorithm>
#include <bit>

#include "base/format.hpp"
#include "object/link/state.hpp"

namespace wavesmith::core::linking {
namespace {

// A definition gives way only to a stronger one.
enum class Strength : std::uint8_t { undefined, weak, common, strong };

Strength strength_of(const LinkSymbol& symbol) {
  if (!symbol.is_defined()) return Strength::undefined;
  if (symbol.section == common_section) return Strength::common;
  return symbol.binding == STB_GLOBAL ? Strength::strong : Strength::weak;
}

// The narrower of two; STV_DEFAULT, which is 0, is the widest.
void narrow_visibility(LinkSymbol& symbol, unsigned other) {
  const unsigned own = symbol.visibility();
  symbol.other = std::uint8_t((symbol.other & ~3U) | (own == 0 || other == 0 ? own | other : std::min(own, other)));
}

void merge(Link& link, LinkSymbol& kept, const LinkSymbol& added) {
  const unsigned visibility = kept.visibility();
  const Strength old_strength = strength_of(kept);
  const Strength new_strength = strength_of(added);
  if (new_strength > old_strength) {
    kept = added;
  } else if (new_strength < old_strength) {
    // The definition stands.
  } else if (new_strength == Strength::undefined) {
    if (added.binding != STB_WEAK) kept.binding = added.binding;
  } else if (new_strength == Strength::common) {
    kept.value = std::max(kept.value, added.value);
    if (added.size > kept.size) kept.object = added.object;
    kept.size = std::max(kept.size, added.size);
  } else if (new_strength == Strength::strong &&
             (kept.section != absolute_section || added.section != absolute_section || kept.value != added.value)) {
    report(link, added.object, format("'{}' is already defined in {}", added.name, link.objects[kept.object].name));
  }
  narrow_visibility(kept, visibility);
  narrow_visibility(kept, added.visibility());
}

void allocate_common(Link& link, LinkSymbol& symbol) {
  if (!std::has_single_bit(symbol.value) || symbol.value > UINT32_MAX) {
    return report(link, symbol.object,
                  format("the common symbol '{}' has the bad alignment {}", symbol.name, symbol.value));
  }
  symbol.section = add_chunk(link, {.name = ".bss",
                                    .type = SHT_NOBITS,
                                    .flags = SHF_ALLOC | SHF_WRITE,
                                    .alignment = symbol.value,
                                    .size = symbol.size,
                                    .object = symbol.object});
  symbol.value = 0;
}

// In the order in which the objects that have common symbols mention them.
void allocate_commons(Link& link) {
  for (std::uint32_t object = 0; object < link.objects.size(); ++object) {
    const std::vector<Symbol>& own = link.objects[object].symbols;
    if (std::none_of(own.begin(), own.end(), [](const Symbol& s) { return s.section == common_section; })) continue;
    for (const std::uint32_t index : std::span(link.resolved).subspan(link.first_symbol[object], own.size())) {
      if (link.symbols[index].section == common_section) allocate_common(link, link.symbols[index]);
    }
  }
}

struct KnownMarker {
  char name[24];
  Marker::Place place;
  std::uint8_t visibility;
  char output[16];
};

using enum Marker::Place;
constexpr KnownMarker known_markers[] = {
    {"__init_array_start", start, STV_HIDDEN, ".init_array"},
    {"__init_array_end", end, STV_HIDDEN, ".init_array"},
    {"__fini_array_start", start, STV_HIDDEN, ".fini_array"},
    {"__fini_array_end", end, STV_HIDDEN, ".fini_array"},
    {"__preinit_array_start", start, STV_HIDDEN, ".preinit_array"},
    {"__preinit_array_end", end, STV_HIDDEN, ".preinit_array"},
    {"_DYNAMIC", start, STV_HIDDEN, ".dynamic"},
    {"_GLOBAL_OFFSET_TABLE_", start, STV_HIDDEN, ".got"},
    {"__ehdr_start", image_start, STV_HIDDEN},
    {"__executable_start", image_start, STV_HIDDEN},
    {"__dso_handle", image_start, STV_HIDDEN},
    {"__bss_start", start, STV_DEFAULT, ".bss"},
    {"etext", code_end, STV_DEFAULT},
    {"_etext", code_end, STV_DEFAULT},
    {"edata", data_end, STV_DEFAULT},
    {"_edata", data_end, STV_DEFAULT},
    {"end", image_end, STV_DEFAULT},
    {"_end", image_end, STV_DEFAULT},
};

void define_marker(Link& link, std::uint32_t index, Marker::Place place, unsigned visibility, std::string_view output) {
  LinkSymbol& symbol = link.symbols[index];
  symbol.section = add_chunk(link, {});  // its output is set once there are addresses
  symbol.binding = STB_GLOBAL;
  symbol.type = STT_NOTYPE;
  symbol.value = symbol.size = 0;
  narrow_visibility(symbol, visibility);
  if (output == ".bss" && find(link.output_index, output) == none) {
    symbol.section = absolute_section;
  } else {
    link.markers.push_back({index, place, output});
  }
}

bool is_c_identifier(std::string_view name) {
  return std::all_of(name.begin(), name.end(), [](char c) {
    return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  });
}

// The last loaded output that a marker of the image's parts may follow.
std::uint32_t last_output(const Link& link, Marker::Place place) {
  std::uint32_t last = none;
  for (const std::uint32_t index : link.order) {
    const Elf64_Shdr& header = link.outputs[index].header;
    if ((header.sh_flags & SHF_ALLOC) == 0) break;
    if (place == code_end && (header.sh_flags & SHF_WRITE) != 0) break;
    if (place != data_end || header.sh_type != SHT_NOBITS) last = index;
  }
  return last;
}

bool is_listed(const Link& link, const LinkSymbol& symbol) {
  if (symbol.binding != STB_LOCAL) return true;
  if (symbol.type == STT_SECTION || !symbol.is_defined()) return false;
  // Assemblers keep a temporary label in a mergeable section only for the linker's sake.
  return !is_real_section(symbol.section) || !symbol.name.starts_with(".L") ||
         (link.chunks[symbol.section].flags & SHF_MERGE) == 0;
}

// The order of .symtab: local symbols, then hidden ones, which become local, then the rest.
template <typename Visit>
void for_each_listed(const Link& link, Visit visit) {
  for (const LinkSymbol& symbol : link.symbols) {
    if (symbol.binding == STB_LOCAL && is_listed(link, symbol)) visit(symbol);
  }
  for (const bool exported : {false, true}) {
    for (const std::uint32_t index : link.globals) {
      if (link.symbols[index].is_exported() == exported) visit(link.symbols[index]);
    }
  }
}

}  // namespace

void resolve_symbols(Link& link) {
  std::size_t count = 1;
  std::size_t global_count = 1;
  for (const Object& object : link.objects) {
    count += object.symbols.size();
    for (const Symbol& symbol : object.symbols) global_count += symbol.binding != STB_LOCAL ? 1 : 0;
  }
  link.symbols.reserve(count);
  link.resolved.reserve(count);
  link.globals.reserve(global_count);
  link.global_index.reserve(global_count);

  const auto add = [&](const LinkSymbol& symbol) {
    const auto index = std::uint32_t(link.symbols.size());
    link.symbols.push_back(symbol);
    if (symbol.binding == STB_LOCAL) return link.resolved.push_back(index);
    const auto [entry, is_new] = link.global_index.try_emplace(symbol.name, index);
    link.resolved.push_back(entry->second);
    if (is_new) return link.globals.push_back(index);
    merge(link, link.symbols[entry->second], symbol);
  };
  for (std::uint32_t object = 0; object < link.objects.size(); ++object) {
    link.first_symbol.push_back(std::uint32_t(link.symbols.size()));
    for (const Symbol& input : link.objects[object].symbols) {
      LinkSymbol symbol{input, object};
      if (is_real_section(symbol.section)) symbol.section += link.first_chunk[object];
      if (is_real_section(symbol.section) && link.chunks[symbol.section].discarded) {
        if (symbol.type == STT_SECTION) symbol.name = link.chunks[symbol.section].name;
        symbol.section = undefined_section;
        symbol.lost_its_section = true;
      }
      add(symbol);
    }
  }
  add({{.name = "_DYNAMIC", .binding = STB_GLOBAL}});

  allocate_commons(link);
}

void define_markers(Link& link) {
  for (const std::uint32_t index : link.globals) {
    if (link.symbols[index].is_defined()) continue;
    const std::string_view name = link.symbols[index].name;
    for (const KnownMarker& known : known_markers) {
      if (name == known.name) define_marker(link, index, known.place, known.visibility, known.output);
    }
    const bool starts = name.starts_with("__start_");
    if (!starts && !name.starts_with("__stop_")) continue;
    const std::string_view output = name.substr(name.find('_', 2) + 1);
    if (is_c_identifier(output) && find(link.output_index, output) != none) {
      define_marker(link, index, starts ? start : end, STV_PROTECTED, output);
    }
  }
}

void place_markers(Link& link) {
  for (const Marker& marker : link.markers) {
    Chunk& chunk = link.chunks[link.symbols[marker.symbol].section];
    const bool in_output = marker.place == start || marker.place == end || marker.place == image_start;
    chunk.output = in_output ? find(link.output_index, marker.output) : last_output(link, marker.place);
    if (marker.place == image_start || chunk.output == none) {
      chunk.output = link.order.front();
      chunk.offset = -link.outputs[chunk.output].header.sh_addr;
    } else if (marker.place != start) {
      chunk.offset = link.outputs[chunk.output].header.sh_size;
    }
  }
}

std::uint64_t address_of(const Link& link, const LinkSymbol& symbol, std::int64_t addend) {
  if (!is_real_section(symbol.section)) return (symbol.is_defined() ? symbol.value : 0) + addend;
  const Chunk& chunk = link.chunks[symbol.section];
  const std::uint64_t base = address_of(link, holder_of(link, chunk));
  // A reference by way of the section means whatever stands at its addend, and that may have moved.
  if (symbol.type == STT_SECTION) return base + moved_offset(chunk, symbol.value + addend);
  return base + moved_offset(chunk, symbol.value) + addend;
}

Elf64_Sym linked_symbol(const Link& link, const LinkSymbol& symbol, std::uint32_t name) {
  Symbol linked = symbol;
  linked.value = address_of(link, symbol);
  if (!symbol.is_defined()) linked.size = 0;
  if (!symbol.is_exported()) linked.binding = STB_LOCAL;
  std::uint32_t section = symbol.is_defined() ? SHN_ABS : SHN_UNDEF;
  if (is_real_section(symbol.section))
    section = link.outputs[holder_of(link, link.chunks[symbol.section]).output].number;
  return make_elf_symbol(linked, name, std::uint16_t(section));
}

void add_symbol_table(Link& link) {
  std::uint64_t count = 1;
  std::uint64_t locals = 1;
  std::uint64_t name_bytes = 1;
  for_each_listed(link, [&](const LinkSymbol& symbol) {
    ++count;
    locals += symbol.is_exported() ? 0 : 1;
    name_bytes += symbol.name.size() + 1;
  });
  Tables& tables = link.tables;
  if (!link.options.strip_all) {
    tables.symtab = add_table(link, {.name = ".symtab",
                                     .type = SHT_SYMTAB,
                                     .alignment = 8,
                                     .entry_size = sizeof(Elf64_Sym),
                                     .size = count * sizeof(Elf64_Sym)});
    link.outputs.back().header.sh_info = std::uint32_t(locals);
  }
  tables.shstrtab = add_table(link, {.name = ".shstrtab", .type = SHT_STRTAB});
  if (!link.options.strip_all) {
    tables.strtab = add_table(link, {.name = ".strtab", .type = SHT_STRTAB, .size = name_bytes});
    link.chunks[tables.symtab].link = tables.strtab;
  }
}

void write_symbol_table(Link& link) {
  if (link.tables.symtab == none) return;
  std::uint8_t* out = bytes_in_image(link, link.chunks[link.tables.symtab]) + sizeof(Elf64_Sym);
  std::uint8_t* names = bytes_in_image(link, link.chunks[link.tables.strtab]);
  std::uint32_t name = 1;
  for_each_listed(link, [&](const LinkSymbol& symbol) {
    emit(out, linked_symbol(link, symbol, name));
    name = put_name(names, name, symbol.name);
  });
}

}  // namespace wavesmith::core::linking
