#include "object/elf/source_lines.hpp"

#include "base/format.hpp"
#include "dwarf/units.hpp"
#include "object/elf/compressed_sections.hpp"

namespace wavesmith::core {
namespace {

// Where each relocated field of a section points, by its offset.
std::map<std::uint64_t, SectionOffset> relocated_in(const ElfFile& file, const ElfSection& section) {
  std::map<std::uint64_t, SectionOffset> relocated;
  for (const ElfSection& table : file.sections()) {
    if (file.is_linked() || !relocated.empty()) break;
    if (table.info != &section - file.sections().data() || !holds_relocations(table) || table.link == 0 ||
        table.data.empty())
      continue;
    const std::vector<Relocation> relocations = file.relocations(table);
    const std::vector<Symbol> symbols = file.symbols(file.sections()[table.link]);
    for (const Relocation& each : relocations) {
      const Symbol& symbol = symbols[each.symbol];
      relocated[each.offset] = {is_real_section(symbol.section) ? symbol.section : SectionOffset::nowhere,
                                symbol.value + each.addend};
    }
  }
  return relocated;
}

std::map<std::uint64_t, std::string_view> compilation_directories(const ElfFile& file, Bytes strings) {
  const ElfSection* info = file.find_section(".debug_info");
  const ElfSection* abbreviations = file.find_section(".debug_abbrev");
  if (info == nullptr || abbreviations == nullptr) return {};
  UnitSections sections{info->data, abbreviations->data, strings};
  for (const auto& [offset, place] : relocated_in(file, *info)) sections.relocated[offset] = place.offset;
  return read_compilation_directories(sections);
}

LineSections line_sections(const ElfFile& file, const ElfSection& lines) {
  LineSections sections{lines.data};
  for (const ElfSection& each : file.sections()) {
    if (each.name == ".debug_str") sections.strings = each.data;
    if (each.name == ".debug_line_str") sections.line_strings = each.data;
  }
  sections.relocated = relocated_in(file, lines);
  sections.directories = [&file, strings = sections.strings] { return compilation_directories(file, strings); };
  if (!file.is_linked()) return sections;
  sections.locate = [&file](std::uint64_t address) {
    const ElfSection* home = file.section_at(address);
    if (home == nullptr) return SectionOffset{.offset = address};
    return SectionOffset{SectionIndex(home - file.sections().data()), address - home->address};
  };
  return sections;
}

}  // namespace

LineTable read_line_table(const ElfFile& file, std::uint64_t decompressed_limit,
                          const std::function<void(const std::string&)>& warn) {
  LineTable table;
  try {
    const ElfSection* lines = file.find_section(".debug_line");
    if (lines == nullptr) return table;
    const auto plain = std::make_shared<const std::vector<std::uint8_t>>(decompress_sections(file, decompressed_limit));
    if (!plain->empty()) {
      table = read_line_table(ElfFile(*plain), decompressed_limit, warn);
      table.owner = plain;
      return table;
    }
    table = read_line_table(line_sections(file, *lines));
  } catch (const Error& error) {
    table.damage = error.what();
  }
  if (!table.damage.empty())
    warn(format("source lines are missing, because .debug_line can't be read: {}", table.damage));
  return table;
}

std::vector<LineUnit> read_line_units(const ElfFile& file) {
  return read_line_units(line_sections(file, *file.find_section(".debug_line")));
}

}  // namespace wavesmith::core
