// llvm-readelf's text for headers, sections, segments, relocations and symbols.
#include <algorithm>
#include <initializer_list>
#include <span>

#include "base/demangle.hpp"
#include "base/printable.hpp"
#include "cli/llvm/readelf.hpp"
#include "object/elf/symbol_tables.hpp"

namespace wavesmith::cli::readelf {
namespace {

using core::ElfFile;
using core::ElfSection;
using core::format;
using core::Symbol;

struct Cell {
  std::size_t column;
  std::string text;
};

// A cell that is too long pushes the next ones only as far as it must.
std::string row(std::initializer_list<Cell> cells) {
  std::string line;
  for (const auto& [column, text] : cells) {
    if (column != 0) line.resize(std::max(column, line.size() + 1), ' ');
    line += text;
  }
  return line + '\n';
}

struct Named {
  std::uint32_t value;
  char name[28];
};

std::string name_in(std::span<const Named> names, std::uint32_t value, std::string otherwise = {}) {
  const auto found = std::ranges::find(names, value, &Named::value);
  return found != names.end() ? found->name : otherwise.empty() ? format("{:x}", value) : std::move(otherwise);
}

constexpr Named file_types[] = {{ET_NONE, "NONE (None)"},
                                {ET_REL, "REL (Relocatable file)"},
                                {ET_EXEC, "EXEC (Executable file)"},
                                {ET_DYN, "DYN (Shared object file)"},
                                {ET_CORE, "CORE (Core file)"}};

constexpr Named systems[] = {{ELFOSABI_NONE, "UNIX - System V"},
                             {ELFOSABI_GNU, "UNIX - GNU"},
                             {core::osabi_amdhsa, "AMDGPU - HSA"},
                             {core::osabi_amdpal, "AMDGPU - PAL"},
                             {core::osabi_mesa3d, "AMDGPU - MESA3D"}};

constexpr Named section_types[] = {{SHT_NULL, "NULL"},
                                   {SHT_PROGBITS, "PROGBITS"},
                                   {SHT_SYMTAB, "SYMTAB"},
                                   {SHT_STRTAB, "STRTAB"},
                                   {SHT_RELA, "RELA"},
                                   {SHT_HASH, "HASH"},
                                   {SHT_DYNAMIC, "DYNAMIC"},
                                   {SHT_NOTE, "NOTE"},
                                   {SHT_NOBITS, "NOBITS"},
                                   {SHT_REL, "REL"},
                                   {SHT_DYNSYM, "DYNSYM"},
                                   {SHT_INIT_ARRAY, "INIT_ARRAY"},
                                   {SHT_FINI_ARRAY, "FINI_ARRAY"},
                                   {SHT_PREINIT_ARRAY, "PREINIT_ARRAY"},
                                   {SHT_GROUP, "GROUP"},
                                   {SHT_SYMTAB_SHNDX, "SYMTAB SECTION INDICES"},
                                   {SHT_RELR, "RELR"},
                                   {core::section_type_crel, "CREL"},
                                   {core::section_type_addrsig, "LLVM_ADDRSIG"},
                                   {0x6fff4c01, "LLVM_LINKER_OPTIONS"},
                                   {0x6fff4c04, "LLVM_DEPENDENT_LIBRARIES"},
                                   {0x6fff4c09, "LLVM_CALL_GRAPH_PROFILE"},
                                   {0x6fff4c0a, "LLVM_BB_ADDR_MAP"},
                                   {0x6fff4c0b, "LLVM_OFFLOADING"},
                                   {0x6fff4c0c, "LLVM_LTO"},
                                   {SHT_GNU_HASH, "GNU_HASH"},
                                   {SHT_GNU_verdef, "VERDEF"},
                                   {SHT_GNU_verneed, "VERNEED"},
                                   {SHT_GNU_versym, "VERSYM"}};

constexpr Named segment_types[] = {
    {PT_NULL, "NULL"},           {PT_LOAD, "LOAD"},          {PT_DYNAMIC, "DYNAMIC"}, {PT_INTERP, "INTERP"},
    {PT_NOTE, "NOTE"},           {PT_PHDR, "PHDR"},          {PT_TLS, "TLS"},         {PT_GNU_EH_FRAME, "GNU_EH_FRAME"},
    {PT_GNU_STACK, "GNU_STACK"}, {PT_GNU_RELRO, "GNU_RELRO"}};

constexpr Named symbol_types[] = {{STT_NOTYPE, "NOTYPE"}, {STT_OBJECT, "OBJECT"},
                                  {STT_FUNC, "FUNC"},     {STT_SECTION, "SECTION"},
                                  {STT_FILE, "FILE"},     {STT_COMMON, "COMMON"},
                                  {STT_TLS, "TLS"},       {core::symbol_type_hsa_kernel, "AMDGPU_HSA_KERNEL"}};

constexpr Named bindings[] = {
    {STB_LOCAL, "LOCAL"}, {STB_GLOBAL, "GLOBAL"}, {STB_WEAK, "WEAK"}, {STB_GNU_UNIQUE, "UNIQUE"}};

constexpr Named visibilities[] = {
    {STV_DEFAULT, "DEFAULT"}, {STV_INTERNAL, "INTERNAL"}, {STV_HIDDEN, "HIDDEN"}, {STV_PROTECTED, "PROTECTED"}};

constexpr Named special_sections[] = {
    {SHN_UNDEF, "UND"}, {SHN_ABS, "ABS"}, {SHN_COMMON, "COM"}, {core::section_index_lds, "PRC[0xff00]"}};

std::string shown(std::string_view name) { return core::printable(std::string(name)); }

std::string header_flags(const core::ElfIdentity& identity) {
  std::string text = format("0x{:x}", identity.flags);
  const unsigned machine = identity.flags & core::machine_mask;
  if (const auto target = core::find_processor_by_elf_machine(machine); target && machine != 0)
    text += format(", {}", processor_name(*target));
  const bool two_bits = core::has_two_bit_settings(identity);
  const auto add = [&](std::string_view name, unsigned shift, unsigned old_bit) {
    const auto setting = core::Setting(two_bits ? identity.flags >> shift & 3 : identity.flags >> old_bit & 1);
    if (setting == core::Setting::unsupported) return;
    text += format(", {}{}", name, setting == core::Setting::any ? "" : setting == core::Setting::on ? "+" : "-");
  };
  add("xnack", core::xnack_shift, 8);
  add("sramecc", core::sramecc_shift, 9);
  if (const unsigned version = identity.flags >> core::generic_version_shift; version != 0)
    text += format(", generic_v{}", version);
  return text;
}

// Numbers too large for the file's header stand in that of the null section.
Elf64_Shdr null_section(const ElfFile& file) {
  return has_section_headers(file) ? core::load<Elf64_Shdr>(&file.bytes()[file.header().e_shoff]) : Elf64_Shdr{};
}

std::string section_type(std::uint32_t type) {
  return name_in(section_types, type,
                 type >= SHT_LOUSER   ? format("LOUSER+0x{:X}", type - SHT_LOUSER)
                 : type >= SHT_LOPROC ? format("LOPROC+0x{:X}", type - SHT_LOPROC)
                 : type >= SHT_LOOS   ? format("LOOS+0x{:X}", type - SHT_LOOS)
                                      : format("0x{:X}: <unknown>", type));
}

std::string section_flags(std::uint64_t flags) {
  constexpr std::string_view letters = "WAX MSILOGTC         R         E";  // by bit
  std::string text;
  for (std::size_t bit = 0; bit < letters.size(); ++bit) {
    if (letters[bit] == ' ' || (flags >> bit & 1) == 0) continue;
    text += letters[bit];
    flags ^= std::uint64_t(1) << bit;
  }
  if ((flags & SHF_MASKOS) != 0) text += 'o';
  if ((flags & SHF_MASKPROC) != 0) text += 'p';
  if ((flags & ~std::uint64_t(SHF_MASKOS | SHF_MASKPROC)) != 0) text += 'x';
  return text;
}

bool lies_in(const ElfSection& section, const Elf64_Phdr& segment) {
  // An empty section counts at a segment's start, except at that of the dynamic table.
  const auto within = [&](std::uint64_t place, std::uint64_t start, std::uint64_t size) {
    const bool at_table = section.size == 0 && segment.p_type == PT_DYNAMIC && place == start;
    return place >= start && place - start + std::max<std::uint64_t>(section.size, 1) <= size && !at_table;
  };
  return (section.type == SHT_NOBITS || within(section.offset, segment.p_offset, segment.p_filesz)) &&
         ((section.flags & SHF_ALLOC) == 0 || within(section.address, segment.p_vaddr, segment.p_memsz));
}

std::string section_mapping(const ElfFile& file) {
  constexpr std::size_t most_segments = 256;  // each is compared with every section
  if (file.segments().size() > most_segments)
    core::throw_error("the file has {} segments, more than the limit of {}", file.segments().size(), most_segments);
  const std::span<const ElfSection> sections =
      file.sections().first(has_section_headers(file) ? file.sections().size() : 0);
  std::vector<bool> mapped(sections.size());
  std::string text = "\n Section to Segment mapping:\n  Segment Sections...\n";
  for (const Elf64_Phdr& segment : file.segments()) {
    text += format("   {:02}     ", &segment - file.segments().data());
    for (std::size_t i = 1; i < sections.size(); ++i) {
      if (!lies_in(sections[i], segment)) continue;
      text += shown(sections[i].name) + ' ';
      mapped[i] = true;
    }
    text += '\n';
  }
  std::string rest;
  for (std::size_t i = 1; i < sections.size(); ++i) rest += mapped[i] ? "" : shown(sections[i].name) + ' ';
  return rest.empty() ? text : format("{}   None   {}\n", text, rest);
}

std::string symbol_name(const ElfFile& file, const Symbol& symbol, bool demangle) {
  if (symbol.type == STT_SECTION && symbol.name.empty() && symbol.section < file.sections().size())
    return shown(file.sections()[symbol.section].name);
  return demangle ? core::printable(core::demangle(symbol.name)) : shown(symbol.name);
}

std::string relocation_table(const ElfFile& file, const ElfSection& table, core::SymbolTables& symbol_tables,
                             bool demangle) {
  const std::vector<core::Relocation> entries = file.relocations(table);
  const std::span<const Symbol> symbols = symbol_tables.linked_from(table);
  std::string text = format(
      "\nRelocation section '{}' at offset {:#x} contains {} entries:\n"
      "    Offset             Info             Type               Symbol's Value  Symbol's Name{}\n",
      shown(table.name), table.offset, entries.size(), has_addends(table) ? " + Addend" : "");
  for (const auto& [offset, type, symbol, addend] : entries) {
    std::string value = symbol == 0 ? "" : symbol_name(file, symbols[symbol], demangle);
    if (has_addends(table)) {
      const auto bits = std::uint64_t(addend);
      value +=
          value.empty() ? format("{:x}", bits) : format(" {} {:x}", addend < 0 ? '-' : '+', addend < 0 ? -bits : bits);
    }
    const std::string_view type_name = relocation_name(type);
    text += row({{0, format("{:016x}  {:08x}{:08x}", offset, symbol, std::uint32_t(type))},
                 {35, std::string(type_name.empty() ? "Unknown" : type_name)},
                 {58, symbol == 0 ? "" : format("{:016x}", symbols[symbol].value)},
                 {69, value}});
  }
  return text;
}

std::string symbol_table(const ElfFile& file, const ElfSection& table, bool demangle) {
  const std::vector<Symbol> all = file.symbols(table);
  const std::size_t count = table.data.size() / sizeof(Elf64_Sym);
  if (count == 0) return {};
  const std::size_t room = std::ranges::any_of(all, [](const Symbol& symbol) { return symbol.other > 3; }) ? 13 : 0;
  std::string text = format("\nSymbol table {} contains {} entries:\n",
                            has_section_headers(file) ? format("'{}'", shown(table.name)) : "for image", count);
  text += format("   Num:    Value          Size Type    Bind   Vis{:{}}Ndx Name\n", "", 7 + room);
  for (std::size_t i = 0; i < count; ++i) {
    const Symbol& symbol = all[i];
    const std::uint16_t number = core::load<Elf64_Sym>(&table.data[i * sizeof(Elf64_Sym)]).st_shndx;
    const std::string home = std::to_string(number == SHN_XINDEX ? symbol.section : number);
    text += row({{0, format("{:6}: {:016x} {:5}", i, symbol.value, std::int64_t(symbol.size))},
                 {31, name_in(symbol_types, symbol.type)},
                 {39, name_in(bindings, symbol.binding)},
                 {46, name_in(visibilities, symbol.other & 3) +
                          (symbol.other > 3 ? format(" [<other: {:#x}>]", symbol.other) : "")},
                 {56 + room, format("{:>3}", name_in(special_sections, number, home))},
                 {59, symbol_name(file, symbol, demangle)}});
  }
  return text;
}

}  // namespace

std::string file_header(const ElfFile& file) {
  const Elf64_Ehdr& header = file.header();
  std::string text = "ELF Header:\n  Magic:  ";
  for (const std::uint8_t byte : header.e_ident) text += format(" {:02x}", byte);
  text += '\n';
  const auto add = [&](std::string_view name, const auto& value, std::string_view after = {}) {
    text += format("  {:35}{}{}\n", name, value, after);
  };
  const Elf64_Shdr null = null_section(file);
  add("Class:", "ELF64");
  add("Data:", "2's complement, little endian");
  add("Version:", format("{:x}", header.e_ident[EI_VERSION]), header.e_version == EV_CURRENT ? " (current)" : "");
  add("OS/ABI:", name_in(systems, header.e_ident[EI_OSABI]));
  add("ABI Version:", header.e_ident[EI_ABIVERSION]);
  add("Type:", name_in(file_types, header.e_type, format("<unknown>: {:x}", header.e_type)));
  add("Machine:", "EM_AMDGPU");
  add("Version:", format("0x{:X}", header.e_version));
  add("Entry point address:", format("0x{:X}", header.e_entry));
  add("Start of program headers:", header.e_phoff, " (bytes into file)");
  add("Start of section headers:", header.e_shoff, " (bytes into file)");
  add("Flags:", header_flags(file.identity()));
  add("Size of this header:", header.e_ehsize, " (bytes)");
  add("Size of program headers:", header.e_phentsize, " (bytes)");
  add("Number of program headers:", header.e_phnum);
  add("Size of section headers:", header.e_shentsize, " (bytes)");
  add("Number of section headers:", header.e_shnum,
      header.e_shnum == 0 && null.sh_size != 0 ? format(" ({})", null.sh_size) : "");
  add("Section header string table index:", header.e_shstrndx,
      header.e_shstrndx == SHN_XINDEX ? format(" ({})", null.sh_link) : "");
  return text;
}

std::string section_headers(const ElfFile& file) {
  if (!has_section_headers(file)) return "\nThere are no sections in this file.\n";
  std::string text = format(
      "There are {} section headers, starting at offset {:#x}:\n\nSection Headers:\n"
      "  [Nr] Name              Type            Address          Off    Size   ES Flg Lk Inf Al\n",
      file.sections().size(), file.header().e_shoff);
  const ElfSection null{.link = null_section(file).sh_link, .size = null_section(file).sh_size};
  for (std::size_t i = 0; i < file.sections().size(); ++i) {
    const ElfSection& section = i == 0 ? null : file.sections()[i];
    text += row({{2, format("[{:2}]", i)},
                 {7, shown(section.name)},
                 {25, section_type(section.type)},
                 {41, format("{:016x} {:06x} {:06x} {:02x} {:>3} {:2} {:3} {:2}", section.address, section.offset,
                             section.size, section.entry_size, section_flags(section.flags), section.link, section.info,
                             section.alignment)}});
  }
  return text +
         "Key to Flags:\n"
         "  W (write), A (alloc), X (execute), M (merge), S (strings), I (info),\n"
         "  L (link order), O (extra OS processing required), G (group), T (TLS),\n"
         "  C (compressed), x (unknown), o (OS specific), E (exclude),\n"
         "  R (retain), p (processor specific)\n";
}

std::string program_headers(const ElfFile& file) {
  const Elf64_Ehdr& header = file.header();
  if (file.segments().empty()) return "\nThere are no program headers in this file.\n" + section_mapping(file);
  std::string text = format(
      "\nElf file type is {}\nEntry point {:#x}\nThere are {} program headers, starting at offset {}\n\n"
      "Program Headers:\n"
      "  Type           Offset   VirtAddr           PhysAddr           FileSiz  MemSiz   Flg Align\n",
      name_in(file_types, header.e_type), header.e_entry, header.e_phnum, header.e_phoff);
  for (const Elf64_Phdr& segment : file.segments()) {
    const auto letter = [&](unsigned flag, char set) { return (segment.p_flags & flag) != 0 ? set : ' '; };
    text += row({{2, name_in(segment_types, segment.p_type, format("<unknown>: {:#x}", segment.p_type))},
                 {17, format("{:#08x} {:#018x} {:#018x} {:#08x} {:#08x} {}{}{} {:#x}", segment.p_offset,
                             segment.p_vaddr, segment.p_paddr, segment.p_filesz, segment.p_memsz, letter(PF_R, 'R'),
                             letter(PF_W, 'W'), letter(PF_X, 'E'), segment.p_align)}});
  }
  return text + section_mapping(file);
}

std::string relocations(const ElfFile& file, bool demangle) {
  core::SymbolTables symbol_tables(file);
  std::string text;
  for (const ElfSection& table : file.sections()) {
    if (has_section_headers(file) && holds_relocations(table))
      text += relocation_table(file, table, symbol_tables, demangle);
  }
  return text.empty() ? "\nThere are no relocations in this file.\n" : text;
}

std::string symbols(const ElfFile& file, bool only_dynamic, bool demangle) {
  const ElfSection* dynamic = file.find_section_of_type(SHT_DYNSYM);
  const ElfSection* full = only_dynamic ? nullptr : file.find_section_of_type(SHT_SYMTAB);
  return (dynamic != nullptr ? symbol_table(file, *dynamic, demangle) : "") +
         (full != nullptr ? symbol_table(file, *full, demangle) : "");
}

}  // namespace wavesmith::cli::readelf
