// Decides which input sections are kept, and which output each goes to.
#include <algorithm>
#include <charconv>
#include <map>
#include <tuple>

#include "base/format.hpp"
#include "object/link/state.hpp"

namespace wavesmith::core::linking {
namespace {

constexpr std::size_t room_for_tables = 16;

std::string_view signature_of(const Object& object, const Group& group) {
  if (group.signature == no_symbol) return {};
  const Symbol& symbol = object.symbols[group.signature];
  return symbol.type == STT_SECTION && is_real_section(symbol.section) ? object.sections[symbol.section].name
                                                                       : symbol.name;
}

bool is_unwanted(const Section& section, const LinkOptions& options) {
  if ((section.flags & SHF_EXCLUDE) != 0 || section.name == ".note.GNU-stack" || section.name == ".note.gnu.property") {
    return true;
  }
  if (section.name == ".note.gnu.build-id" && options.build_id.style != BuildId::Style::none) return true;
  return (options.strip_debug || options.strip_all) && (section.flags & SHF_ALLOC) == 0 &&
         section.name.starts_with(".debug");
}

// ".text.kernel" goes into ".text".
std::string_view output_name(std::string_view name) {
  static constexpr char families[][20] = {".text",       ".data.rel.ro", ".data",    ".rodata", ".bss.rel.ro",
                                          ".bss",        ".ldata",       ".lrodata", ".lbss",   ".gcc_except_table",
                                          ".init_array", ".fini_array",  ".ctors",   ".dtors",  ".sbss",
                                          ".sdata",      ".srodata"};
  if (name.find('.', 1) == std::string_view::npos) return name;
  for (const std::string_view family : families) {
    if (name.starts_with(family) && (name.size() == family.size() || name[family.size()] == '.')) return family;
  }
  return name;
}

void check_section(Link& link, const Chunk& chunk) {
  const auto refuse = [&](std::string_view why) {
    report(link, chunk.object, format("section '{}' {}", chunk.name, why));
  };
  if ((chunk.flags & SHF_TLS) != 0) refuse("is thread-local, which a code object cannot be");
  if ((chunk.flags & SHF_COMPRESSED) != 0) refuse("is marked as compressed in its source");
  if (chunk.alignment > UINT32_MAX) refuse("has an alignment of 4 GiB or more");
  if (!is_mergeable(chunk)) return;
  if ((chunk.flags & SHF_WRITE) != 0) refuse("is both writable and mergeable");
  if (chunk.size % chunk.entry_size != 0) refuse(format("is not made of whole entries of {} bytes", chunk.entry_size));
}

// ".init_array.101" runs before ".init_array.200", and both before ".init_array". ".ctors" are run from the end.
void sort_by_priority(Link& link, std::string_view name) {
  const std::uint32_t index = find(link.output_index, name);
  if (index == none) return;
  Output& output = link.outputs[index];
  std::vector<std::pair<std::int64_t, std::uint32_t>> members;
  for (std::uint32_t i = output.first; i != none; i = link.chunks[i].next) {
    const std::string_view suffix = link.chunks[i].name.substr(link.chunks[i].name.rfind('.') + 1);
    int priority = name.ends_with("_array") ? 65536 : -1;
    std::from_chars(suffix.data(), suffix.data() + suffix.size(), priority);
    members.emplace_back(priority, i);
  }
  std::sort(members.begin(), members.end());
  relist(link, output, members);
}

}  // namespace

std::uint32_t add_chunk(Link& link, Chunk chunk) {
  link.chunks.push_back(std::move(chunk));
  return std::uint32_t(link.chunks.size() - 1);
}

std::uint32_t add_table(Link& link, Chunk table) {
  const std::string_view name = table.name;
  if (find(link.output_index, name) != none && name != ".eh_frame") {
    report(link, link.chunks[link.outputs[link.output_index[name]].first].object,
           format("the section name '{}' is kept for a table that the linker makes", name));
    stop_if_failed(link);
  }
  const std::uint32_t index = add_chunk(link, std::move(table));
  place(link, index, name);
  return index;
}

void relist(Link& link, Output& output, std::span<const std::pair<std::int64_t, std::uint32_t>> members) {
  std::uint32_t* slot = &output.first;
  for (const auto& [key, chunk] : members) {
    *slot = output.last = chunk;
    slot = &link.chunks[chunk].next;
  }
  *slot = none;
}

void place(Link& link, std::uint32_t index, std::string_view name) {
  Chunk& chunk = link.chunks[index];
  const auto [entry, is_new] = link.output_index.try_emplace(name, link.outputs.size());
  chunk.output = entry->second;
  if (is_new) link.outputs.push_back({name, {.sh_type = chunk.type, .sh_entsize = chunk.entry_size}, index});
  Output& output = link.outputs[chunk.output];
  if (!is_new) link.chunks[output.last].next = index;
  output.last = index;

  Elf64_Shdr& header = output.header;
  header.sh_flags |= chunk.flags;
  header.sh_addralign = std::max(header.sh_addralign, chunk.alignment);
  if (header.sh_type != chunk.type) header.sh_type = SHT_PROGBITS;
  if (header.sh_entsize != chunk.entry_size) header.sh_entsize = 0;
}

void load_sections(Link& link) {
  std::size_t count = room_for_tables;
  for (const Object& object : link.objects) count += object.sections.size();
  link.chunks.reserve(count);

  NameIndex groups;
  std::vector<bool> repeated;
  for (std::uint32_t index = 0; index < link.objects.size(); ++index) {
    const Object& object = link.objects[index];
    const auto first = std::uint32_t(link.chunks.size());
    link.first_chunk.push_back(first);
    repeated.clear();
    for (const Group& group : object.groups) {
      repeated.push_back(group.comdat && !groups.try_emplace(signature_of(object, group), index).second);
    }
    const auto is_dropped = [&](const Section& section) {
      return (section.group != no_group && repeated[section.group]) || is_unwanted(section, link.options);
    };
    for (const Section& section : object.sections) {
      const bool follows = is_real_section(section.link);
      link.chunks.push_back(
          {.name = section.name,
           .type = section.type,
           .flags = section.flags & ~std::uint64_t(SHF_GROUP | SHF_INFO_LINK),
           .alignment = std::max<std::uint64_t>(section.alignment, 1),
           .entry_size = section.entry_size,
           .size = section.size(),
           .data = section.type == SHT_NOBITS ? Bytes() : section.data,
           .relocations = section.relocations,
           .object = index,
           .link = follows ? first + section.link : none,
           .discarded = is_dropped(section) || (follows && is_dropped(object.sections[section.link]))});
      if (!link.chunks.back().discarded) check_section(link, link.chunks.back());
    }
  }
}

void gather_sections(Link& link) {
  link.outputs.reserve(2 * room_for_tables);
  link.output_index.reserve(2 * room_for_tables);
  // Mergeable sections of one kind share a pool, which stands where the first of them would.
  struct Pool {
    std::uint32_t chunk = none;
    std::vector<std::uint32_t> members;
  };
  std::map<std::tuple<std::string_view, std::uint64_t, std::uint64_t, std::uint64_t>, Pool> pools;

  // The chunks after the objects' own are common symbols, which go first.
  const auto inputs = std::uint32_t(link.first_chunk.back() + link.objects.back().sections.size());
  for (std::uint32_t i = inputs; i < link.chunks.size(); ++i) place(link, i, ".bss");
  for (std::uint32_t i = 0; i < inputs; ++i) {
    const Chunk& chunk = link.chunks[i];
    if (chunk.discarded || is_eh_frame(chunk)) continue;
    const std::string_view name = output_name(chunk.name);
    if (!is_mergeable(chunk)) {
      place(link, i, name);
      continue;
    }
    Pool& pool = pools[{name, chunk.flags, chunk.entry_size, (chunk.flags & SHF_STRINGS) != 0 ? chunk.alignment : 0}];
    if (pool.members.empty()) place(link, pool.chunk = add_chunk(link, chunk), name);
    pool.members.push_back(i);
  }
  for (const auto& [kind, pool] : pools) merge_constants(link, pool.chunk, pool.members);
  for (const std::string_view name : {".init_array", ".fini_array", ".ctors", ".dtors"}) sort_by_priority(link, name);
}

}  // namespace wavesmith::core::linking
