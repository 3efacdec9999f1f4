#include "object/elf/listing.hpp"

#include <map>

namespace wavesmith::core {
namespace {

std::string_view name_of_section(const ElfFile& file, SectionIndex index) {
  switch (index) {
    case undefined_section: return "*UND*";
    case absolute_section: return "*ABS*";
    case common_section: return "*COM*";
    case lds_section: return "*LDS*";
    default: return file.sections()[index].name;
  }
}

std::string_view word_at(std::initializer_list<std::string_view> words, unsigned number) {
  return number < words.size() ? words.begin()[number] : "other";
}

}  // namespace

std::vector<ObjectSymbol> list_symbols(const ElfFile& file) {
  constexpr unsigned kernel_type = 10;  // of code object v2
  std::vector<ObjectSymbol> list;
  for (const Symbol& each : file.symbols()) {
    if (each.name.empty() || each.type == STT_SECTION) continue;
    list.push_back({std::string(each.name), std::string(name_of_section(file, each.section)), each.value, each.size,
                    each.type == kernel_type
                        ? "amdgpu_hsa_kernel"
                        : word_at({"notype", "object", "func", "section", "file", "common", "tls"}, each.type),
                    word_at({"local", "global", "weak"}, each.binding),
                    word_at({"default", "internal", "hidden", "protected"}, ELF64_ST_VISIBILITY(each.other))});
  }
  return list;
}

std::vector<ObjectRelocation> list_relocations(const ElfFile& file) {
  std::vector<ObjectRelocation> list;
  std::map<std::uint32_t, std::vector<Symbol>> tables{{0, {Symbol()}}};
  for (const ElfSection& table : file.sections()) {
    if (!holds_relocations(table)) continue;
    const std::vector<Relocation> relocations = file.relocations(table);
    if (!tables.contains(table.link)) tables[table.link] = file.symbols(file.sections()[table.link]);
    for (const Relocation& each : relocations) {
      const bool names_section = table.info != 0 && table.info < file.sections().size();
      const ElfSection* changed = names_section ? &file.sections()[table.info] : file.section_at(each.offset);
      const Symbol& symbol = tables[table.link][each.symbol];
      list.push_back({std::string(changed == nullptr ? "" : changed->name), each.offset, relocation_name(each.type),
                      std::string(symbol.type == STT_SECTION ? name_of_section(file, symbol.section) : symbol.name),
                      each.addend});
    }
  }
  return list;
}

}  // namespace wavesmith::core
