#include "object/elf/source_lines.hpp"

#include "base/format.hpp"
#include "object/elf/compressed_sections.hpp"

namespace wavesmith::core {
namespace {

void note_relocations(const ElfFile& file, const ElfSection& table, LineSections& sections) {
  if (!holds_relocations(table) || table.link == 0 || table.data.empty()) return;
  const std::vector<Relocation> relocations = file.relocations(table);
  const std::vector<Symbol> symbols = file.symbols(file.sections()[table.link]);
  for (const Relocation& each : relocations) {
    const Symbol& symbol = symbols[each.symbol];
    sections.relocated[each.offset] = {is_real_section(symbol.section) ? symbol.section : SectionOffset::nowhere,
                                       symbol.value + each.addend};
  }
}

LineSections line_sections(const ElfFile& file, const ElfSection& lines) {
  LineSections sections{lines.data};
  for (const ElfSection& each : file.sections()) {
    if (each.name == ".debug_str") sections.strings = each.data;
    if (each.name == ".debug_line_str") sections.line_strings = each.data;
    if (each.info == &lines - file.sections().data() && !file.is_linked() && sections.relocated.empty())
      note_relocations(file, each, sections);
  }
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
    if (const std::vector<std::uint8_t> plain = decompress_sections(file, decompressed_limit); !plain.empty())
      return read_line_table(ElfFile(plain), decompressed_limit, warn);
    table = read_line_table(line_sections(file, *lines));
  } catch (const Error& error) {
    table.damage = error.what();
  }
  if (!table.damage.empty())
    warn(format("source lines are missing, because .debug_line can't be read: {}", table.damage));
  return table;
}

}  // namespace wavesmith::core
