// objdump's private headers: the segments and the dynamic table.
#include <algorithm>
#include <bit>

#include "base/printable.hpp"
#include "disassembler/objdump/objdump.hpp"
#include "object/bounds.hpp"

namespace wavesmith::core {
namespace {

std::string_view segment_name(std::uint32_t type) {
  switch (type) {
    case PT_LOAD: return "LOAD";
    case PT_DYNAMIC: return "DYNAMIC";
    case PT_INTERP: return "INTERP";
    case PT_NOTE: return "NOTE";
    case PT_PHDR: return "PHDR";
    case PT_TLS: return "TLS";
    case PT_GNU_EH_FRAME: return "EH_FRAME";
    case PT_GNU_STACK: return "STACK";
    case PT_GNU_RELRO: return "RELRO";
    default: return "UNKNOWN";
  }
}

std::string tag_name(std::int64_t tag) {
  // By number; 31 has no meaning.
  constexpr char standard[][16] = {
      "NULL",     "NEEDED",     "PLTRELSZ",      "PLTGOT",          "HASH",         "STRTAB",
      "SYMTAB",   "RELA",       "RELASZ",        "RELAENT",         "STRSZ",        "SYMENT",
      "INIT",     "FINI",       "SONAME",        "RPATH",           "SYMBOLIC",     "REL",
      "RELSZ",    "RELENT",     "PLTREL",        "DEBUG",           "TEXTREL",      "JMPREL",
      "BIND_NOW", "INIT_ARRAY", "FINI_ARRAY",    "INIT_ARRAYSZ",    "FINI_ARRAYSZ", "RUNPATH",
      "FLAGS",    "",           "PREINIT_ARRAY", "PREINIT_ARRAYSZ", "SYMTAB_SHNDX", "RELRSZ",
      "RELR",     "RELRENT"};
  if (std::uint64_t(tag) < std::size(standard) && standard[tag][0] != '\0') return standard[tag];
  switch (tag) {
    case DT_GNU_HASH: return "GNU_HASH";
    case DT_RELACOUNT: return "RELACOUNT";
    case DT_RELCOUNT: return "RELCOUNT";
    case DT_FLAGS_1: return "FLAGS_1";
    default: return format("<unknown:>{:#x}", std::uint64_t(tag));
  }
}

std::string dynamic_table(const ElfFile& file, const ElfSection& table) {
  constexpr std::size_t longest_name = 4096;
  const std::string_view names = table.link < file.sections().size() ? text_of(file.sections()[table.link].data) : "";
  std::vector<std::pair<std::string, std::string>> rows;
  std::size_t width = 0;
  for (std::size_t at = 0; holds(table.data, at, sizeof(Elf64_Dyn)); at += sizeof(Elf64_Dyn)) {
    const auto tag = load<std::int64_t>(&table.data[at]);
    const auto value = load<std::uint64_t>(&table.data[at + sizeof tag]);
    if (tag == DT_NULL) continue;
    const bool is_name =
        (tag == DT_NEEDED || tag == DT_SONAME || tag == DT_RPATH || tag == DT_RUNPATH) && value < names.size();
    const std::string_view rest = is_name ? names.substr(value, longest_name) : "";
    rows.emplace_back(tag_name(tag),
                      is_name ? printable(std::string(rest.substr(0, rest.find('\0')))) : format("{:#018x}", value));
    width = std::max(width, rows.back().first.size());
  }
  std::string text;
  for (const auto& [name, value] : rows) text += format("  {:{}} {}\n", name, width, value);
  return text;
}

}  // namespace

std::string private_headers(const ElfFile& file) {
  std::string text = "\nProgram Header:\n";
  for (const Elf64_Phdr& segment : file.segments()) {
    const auto letter = [&](unsigned flag, char set) { return (segment.p_flags & flag) != 0 ? set : '-'; };
    text += format("{:>8} off    {:#018x} vaddr {:#018x} paddr {:#018x} align 2**{}\n", segment_name(segment.p_type),
                   segment.p_offset, segment.p_vaddr, segment.p_paddr, std::countr_zero(segment.p_align));
    text += format("         filesz {:#018x} memsz {:#018x} flags {}{}{}\n", segment.p_filesz, segment.p_memsz,
                   letter(PF_R, 'r'), letter(PF_W, 'w'), letter(PF_X, 'x'));
  }
  const ElfSection* table = file.find_section_of_type(SHT_DYNAMIC);
  return format("{}\nDynamic Section:\n{}", text, table != nullptr ? dynamic_table(file, *table) : "");
}

}  // namespace wavesmith::core
