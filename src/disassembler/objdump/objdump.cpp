// The tables of objdump: headers, symbols, relocations and contents.
#include "disassembler/objdump/objdump.hpp"

#include <algorithm>
#include <map>

#include "base/demangle.hpp"
#include "base/printable.hpp"

namespace wavesmith::core {
namespace {

std::string_view section_kind(const ElfSection& section) {
  const bool loaded = (section.flags & SHF_ALLOC) != 0;
  if ((section.flags & SHF_EXECINSTR) != 0) return "TEXT";
  if (loaded) return section.type == SHT_NOBITS ? "BSS" : "DATA";
  return section.name.starts_with(".debug") || section.name.starts_with(".zdebug") ? "DEBUG" : "";
}

std::string section_headers(const ElfFile& file, const ObjdumpOptions& options) {
  std::size_t width = 13;
  for (const ElfSection& section : file.sections()) {
    if (is_chosen(section, options)) width = std::max(width, std::min<std::size_t>(section.name.size(), 1024));
  }
  std::string text = format("\nSections:\nIdx {:{}} Size     VMA              Type\n", "Name", width);
  for (const ElfSection& section : file.sections()) {
    if (!is_chosen(section, options)) continue;
    text += format("{:3} {:{}} {:08x} {:016x} {}\n", &section - file.sections().data(),
                   printable(std::string(section.name)), width, section.size, section.address, section_kind(section));
  }
  return text;
}

std::string_view name_of(const ElfFile& file, const Symbol& symbol) {
  const bool for_section = symbol.type == STT_SECTION && symbol.section < file.sections().size();
  return for_section ? file.sections()[symbol.section].name : symbol.name;
}

std::string_view home_of(const ElfFile& file, const Symbol& symbol) {
  if (symbol.section < file.sections().size()) return file.sections()[symbol.section].name;
  return symbol.section == absolute_section ? "*ABS*" : symbol.section == common_section ? "*COM*" : "*UND*";
}

std::string symbol_flags(const Symbol& symbol, bool dynamic) {
  std::string flags(7, ' ');
  const bool defined = is_real_section(symbol.section) || symbol.section == absolute_section;
  if (defined && symbol.binding != STB_WEAK) flags[0] = symbol.binding == STB_LOCAL ? 'l' : 'g';
  if (symbol.binding == STB_GNU_UNIQUE) flags[0] = 'u';
  if (symbol.binding == STB_WEAK) flags[1] = 'w';
  if (symbol.type == symbol_type_hsa_kernel) flags[4] = 'i';
  if (symbol.type == STT_SECTION || symbol.type == STT_FILE) flags[5] = 'd';
  if (dynamic) flags[5] = 'D';
  if (symbol.type == STT_FILE) flags[6] = 'f';
  if (symbol.type == STT_FUNC) flags[6] = 'F';
  if (symbol.type == STT_OBJECT || symbol.type == STT_COMMON) flags[6] = 'O';
  return flags;
}

std::string other_of(const Symbol& symbol) {
  switch (symbol.other) {
    case STV_DEFAULT: return "";
    case STV_INTERNAL: return " .internal";
    case STV_HIDDEN: return " .hidden";
    case STV_PROTECTED: return " .protected";
    default: return format(" {:#04x}", symbol.other);
  }
}

bool in_range(std::uint64_t address, const ObjdumpOptions& options) {
  return address >= options.start_address && address <= options.stop_address;
}

std::string symbol_table(const ElfFile& file, bool dynamic, const ObjdumpOptions& options) {
  std::string text = dynamic ? "\nDYNAMIC SYMBOL TABLE:\n" : "\nSYMBOL TABLE:\n";
  const ElfSection* table = file.find_section_of_type(dynamic ? SHT_DYNSYM : SHT_SYMTAB);
  const std::vector<Symbol> symbols = table == nullptr ? std::vector<Symbol>() : file.symbols(*table);
  for (std::size_t i = 1; i < symbols.size(); ++i) {
    const Symbol& symbol = symbols[i];
    const bool common = symbol.section == common_section;
    const std::uint64_t address = common ? symbol.size : symbol.value;
    if (!in_range(address, options)) continue;
    text += format("{:016x} {} {}\t{:016x}{} {}\n", address, symbol_flags(symbol, dynamic),
                   printable(std::string(home_of(file, symbol))), common ? symbol.value : symbol.size, other_of(symbol),
                   shown_name(name_of(file, symbol), options));
  }
  return text;
}

std::string relocation_table(const ElfFile& file, std::span<const ElfSection* const> tables,
                             SymbolTables& symbol_tables, const ObjdumpOptions& options) {
  std::string text = "OFFSET           TYPE                     VALUE\n";
  for (const ElfSection* table : tables) {
    for (const ShownRelocation& each : shown_relocations(file, *table, symbol_tables, options)) {
      if (in_range(each.offset, options)) text += format("{:016x} {:24} {}\n", each.offset, each.type, each.value);
    }
  }
  return text;
}

std::string relocation_tables(const ElfFile& file, bool dynamic, const ObjdumpOptions& options, FoundNames& found) {
  std::map<SectionIndex, std::vector<const ElfSection*>> tables;
  for (const ElfSection& table : file.sections()) {
    if (!holds_relocations(table) || ((table.flags & SHF_ALLOC) != 0) != dynamic) continue;
    if (dynamic || (is_chosen(table, options) && table.info < file.sections().size())) {
      tables[dynamic ? 0 : table.info].push_back(&table);
      found.sections.emplace(table.name);
    }
  }
  SymbolTables symbol_tables(file);
  std::string text;
  for (const auto& [section, list] : tables) {
    text += dynamic ? "\nDYNAMIC RELOCATION RECORDS\n"
                    : format("\nRELOCATION RECORDS FOR [{}]:\n", printable(std::string(file.sections()[section].name)));
    text += relocation_table(file, list, symbol_tables, options);
  }
  return text;
}

void dump_contents(TextBuffer& out, const ElfSection& section, std::size_t begin, std::size_t end) {
  for (std::size_t at = begin; at < end; at += 16) {
    const Bytes row = section.data.subspan(at, std::min<std::size_t>(16, end - at));
    std::string digits;
    for (std::size_t i = 0; i < row.size(); ++i) digits += format("{}{:02x}", i % 4 == 0 ? " " : "", row[i]);
    out.append(format(" {:04x}{:36}  {}\n", section.address + at, digits, as_ascii(row)));
  }
}

void dump_contents(const std::shared_ptr<const InputObject>& input, const ElfSection& section, Pipeline& pipeline) {
  pipeline.add_text(format("Contents of section {}:\n", printable(std::string(section.name))));
  if (section.type == SHT_NOBITS) {
    pipeline.add_text(format("<skipping contents of bss section at [{:04x}, {:04x})>\n", section.address,
                             section.address + section.size));
  }
  for (std::size_t at = 0; at < section.data.size(); at += job_size) {
    pipeline.add([input, &section, at](TextBuffer& out, Caches&) {
      dump_contents(out, section, at, std::min(section.data.size(), at + job_size));
    });
  }
}

}  // namespace

std::string_view format_name(const ElfFile& file) {
  switch (file.header().e_machine) {
    case EM_AMDGPU: return "elf64-amdgpu";
    case EM_X86_64: return "elf64-x86-64";
    case EM_AARCH64: return "elf64-littleaarch64";
    case EM_PPC64: return "elf64-powerpcle";
    case EM_RISCV: return "elf64-littleriscv";
    default: return "elf64-unknown";
  }
}

bool is_chosen(const ElfSection& section, const ObjdumpOptions& options) {
  const std::vector<std::string>& names = options.sections;
  return names.empty() || std::find(names.begin(), names.end(), section.name) != names.end();
}

std::string shown_name(std::string_view name, const ObjdumpOptions& options) {
  return printable(options.demangle ? demangle(name) : std::string(name));
}

std::string as_ascii(Bytes bytes) {
  std::string text(text_of(bytes));
  std::replace_if(text.begin(), text.end(), [](char character) { return character < ' ' || character > '~'; }, '.');
  return text;
}

std::vector<ShownRelocation> shown_relocations(const ElfFile& file, const ElfSection& table,
                                               SymbolTables& symbol_tables, const ObjdumpOptions& options) {
  const std::vector<Relocation> relocations = file.relocations(table);
  const std::span<const Symbol> symbols = symbol_tables.linked_from(table);
  std::vector<ShownRelocation> shown;
  shown.reserve(relocations.size());
  for (const Relocation& each : relocations) {
    const std::string_view type = relocation_name(each.type);
    std::string value = each.symbol == 0 ? "*ABS*" : shown_name(name_of(file, symbols[each.symbol]), options);
    if (has_addends(table) && each.addend != 0) value += format("{:+#x}", each.addend);
    shown.push_back({each.offset, std::string(type.empty() ? "Unknown" : type), std::move(value)});
  }
  return shown;
}

void objdump(const std::shared_ptr<const InputObject>& input, const ObjdumpOptions& options, Pipeline& pipeline,
             FoundNames& found, const Warn& warn) {
  const ElfFile& file = input->elf;
  for (const ElfSection& section : file.sections()) {
    if (!options.sections.empty() && is_chosen(section, options)) found.sections.emplace(section.name);
  }
  pipeline.add_text(format("\n{}:\tfile format {}\n", printable(input->name), format_name(file)));
  if (options.file_headers) {
    pipeline.add_text(format("architecture: amdgcn\nstart address: {:#018x}\n", file.header().e_entry));
  }
  if (options.private_headers) pipeline.add_text(private_headers(file));
  if (options.section_headers) pipeline.add_text(section_headers(file, options));
  if (options.syms) pipeline.add_text(symbol_table(file, false, options));
  if (options.dynamic_syms) pipeline.add_text(symbol_table(file, true, options));
  if (options.reloc && !disassembles(options)) pipeline.add_text(relocation_tables(file, false, options, found));
  if (options.dynamic_reloc) pipeline.add_text(relocation_tables(file, true, options, found));
  for (const ElfSection& section : file.sections()) {
    if (options.full_contents && section.size != 0 && is_chosen(section, options))
      dump_contents(input, section, pipeline);
  }
  if (disassembles(options)) dump_code(input, options, pipeline, found, warn);
}

}  // namespace wavesmith::core
