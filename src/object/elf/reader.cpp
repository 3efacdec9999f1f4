#include "object/elf/reader.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/io/sink.hpp"
#include "dwarf/leb128.hpp"
#include "object/bounds.hpp"
#include "object/elf/stripped.hpp"

namespace wavesmith::core {
namespace {

constexpr unsigned compact_addends = 4;

// The kinds of table that a linker packs for the loaders of other systems.
std::string_view packed_kind(std::uint32_t type) {
  switch (type) {
    case SHT_RELR: return "SHT_RELR";
    case section_type_android_rel: return "SHT_ANDROID_REL";
    case section_type_android_rela: return "SHT_ANDROID_RELA";
    case section_type_android_relr: return "SHT_ANDROID_RELR";
    default: return {};
  }
}

// Names may overlap, so a small file could make each of a million names a megabyte long.
class StringReader {
 public:
  explicit StringReader(Bytes table) : table_(text_of(table)), budget_(64 * table.size() + (1 << 26)) {}

  std::string_view name(std::uint32_t offset, std::string_view kind, std::size_t index) {
    if (offset == 0) return {};
    const std::size_t end = table_.find('\0', offset);
    if (end == std::string_view::npos) {
      throw_error("the name of {} {}, at offset {:#x}, does not end within its string table of {} bytes", kind, index,
                  offset, table_.size());
    }
    if (end - offset > budget_)
      throw_error("the names up to {} {} are far longer than their string table", kind, index);
    budget_ -= end - offset;
    return table_.substr(offset, end - offset);
  }

 private:
  std::string_view table_;
  std::size_t budget_;
};

Elf64_Ehdr read_header(Bytes bytes) {
  if (!is_elf(bytes)) throw_error("not an ELF file");
  const auto header = load_checked<Elf64_Ehdr>(bytes, 0, "the ELF header");
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB) {
    throw_error("not a 64-bit little-endian ELF file (its class is {} and its byte order {})", header.e_ident[EI_CLASS],
                header.e_ident[EI_DATA]);
  }
  return header;
}

std::vector<Elf64_Phdr> read_segments(Bytes bytes, const Elf64_Ehdr& header) {
  if (header.e_phnum == 0) return {};
  if (header.e_phentsize != sizeof(Elf64_Phdr)) {
    throw_error("the ELF header gives program headers {} bytes each, not {}", header.e_phentsize, sizeof(Elf64_Phdr));
  }
  const Bytes table = slice(bytes, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr), "the program header table");
  std::vector<Elf64_Phdr> segments(header.e_phnum);
  std::memcpy(segments.data(), table.data(), table.size());
  return segments;
}

std::vector<ElfSection> read_sections(Bytes bytes, const Elf64_Ehdr& header) {
  if (header.e_shentsize != sizeof(Elf64_Shdr)) {
    throw_error("the ELF header gives section headers {} bytes each, not {}", header.e_shentsize, sizeof(Elf64_Shdr));
  }
  // Numbers too large for the ELF header stand in the null section's.
  const auto null = load_checked<Elf64_Shdr>(bytes, header.e_shoff, "the first section header");
  const std::uint64_t count = header.e_shnum != 0 ? header.e_shnum : std::max<std::uint64_t>(null.sh_size, 1);
  const std::uint32_t names_index = header.e_shstrndx == SHN_XINDEX ? null.sh_link : header.e_shstrndx;
  const Bytes table = slice(bytes, header.e_shoff, table_size(count, sizeof(Elf64_Shdr)), "the section header table");
  const auto header_of = [&](std::size_t index) { return load<Elf64_Shdr>(&table[index * sizeof(Elf64_Shdr)]); };
  if (names_index >= count) throw_error("the section names are said to be in section {} of {}", names_index, count);
  const Elf64_Shdr names_header = header_of(names_index);
  StringReader names(slice(bytes, names_header.sh_offset, names_header.sh_size, "the table of section names"));

  std::vector<ElfSection> sections(count);
  std::uint64_t total = 0;
  for (std::size_t i = 1; i < count; ++i) {
    const Elf64_Shdr raw = header_of(i);
    ElfSection& section = sections[i];
    section = {.name = names_index == 0 ? "" : names.name(raw.sh_name, "section", i),
               .type = raw.sh_type,
               .link = raw.sh_link,
               .info = raw.sh_info,
               .flags = raw.sh_flags,
               .address = raw.sh_addr,
               .offset = raw.sh_offset,
               .size = raw.sh_size,
               .alignment = raw.sh_addralign,
               .entry_size = raw.sh_entsize};
    // The file does not bound a section without contents, and offsets in it must not overflow.
    if (raw.sh_size > INT64_MAX)
      throw_error("section {} '{}' claims {:#x} bytes, more than any memory", i, section.name, raw.sh_size);
    if (raw.sh_type == SHT_NOBITS || raw.sh_type == SHT_NULL || raw.sh_size == 0) continue;
    section.data = holds(bytes, raw.sh_offset, raw.sh_size)
                       ? bytes.subspan(raw.sh_offset, raw.sh_size)
                       : slice(bytes, raw.sh_offset, raw.sh_size, format("section {} '{}'", i, section.name));
    // Thousands of headers for the same bytes would make a small file a long job.
    total += raw.sh_size;
    if (total / 2 > bytes.size()) throw_error("section {} '{}' overlaps others, many times over", i, section.name);
  }
  return sections;
}

std::size_t entry_count(const ElfSection& table, std::size_t entry_size) {
  if (table.data.size() % entry_size != 0) {
    throw_error("section '{}' has {} bytes, which is no multiple of its entries' {}", table.name, table.size,
                entry_size);
  }
  return table.data.size() / entry_size;
}

const ElfSection& referred_section(const ElfFile& file, const ElfSection& from, std::uint32_t index) {
  if (index >= file.sections().size()) {
    throw_error("section '{}' refers to section {}, but there are only {}", from.name, index, file.sections().size());
  }
  return file.sections()[index];
}

std::int64_t implicit_addend(const ElfFile& file, const ElfSection& table, const Relocation& relocation) {
  const unsigned size = relocation_size(relocation.type);
  if (size == 0) return 0;
  const ElfSection* home =
      file.is_linked() ? file.section_at(relocation.offset) : &referred_section(file, table, table.info);
  const std::uint64_t offset = relocation.offset - (home != nullptr && file.is_linked() ? home->address : 0);
  if (home == nullptr || !holds(home->data, offset, size)) {
    throw_error("'{}' has a relocation at {:#x}, where there are no bytes to relocate", table.name, relocation.offset);
  }
  std::uint64_t value = 0;
  std::memcpy(&value, &home->data[offset], size);
  return sign_extend(value, 8 * size);
}

std::vector<Relocation> read_plain_relocations(const ElfSection& table) {
  const std::size_t entry_size = table.type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
  std::vector<Relocation> found(entry_count(table, entry_size));
  for (std::size_t i = 0; i < found.size(); ++i) {
    Elf64_Rela raw{};
    std::memcpy(&raw, &table.data[i * entry_size], entry_size);
    found[i] = {raw.r_offset, RelocationType(ELF64_R_TYPE(raw.r_info)), SymbolIndex(ELF64_R_SYM(raw.r_info)),
                raw.r_addend};
  }
  return found;
}

// A header holds the count, a flag for addends, and the shift of all offsets. Each entry is the step from the offset
// before, above one flag for each of symbol, type and addend that changes, and then those changes.
std::vector<Relocation> read_compact_relocations(const ElfSection& table) try {
  ByteCursor cursor{table.data};
  const std::uint64_t header = read_leb128(cursor);
  const unsigned flag_count = has_addends(table) ? 3 : 2;
  std::vector<Relocation> found;
  std::uint64_t offset = 0, symbol = 0, type = 0, addend = 0;
  while (found.size() < header >> 3) {
    const std::uint8_t first = cursor.take(1)[0];
    offset += (first & 0x7fU) >> flag_count;
    if (first >= 0x80) offset += read_leb128(cursor) << (7 - flag_count);
    if ((first & 1) != 0) symbol += read_leb128(cursor, true);
    if ((first & 2) != 0) type += read_leb128(cursor, true);
    if ((first & header & compact_addends) != 0) addend += read_leb128(cursor, true);
    found.push_back({offset << (header & 3), RelocationType(type), SymbolIndex(symbol), std::int64_t(addend)});
  }
  return found;
} catch (const Error& error) {
  throw_error("section '{}' cannot be read: {}", table.name, error.what());
}

[[noreturn]] void refuse_relocations(const ElfSection& table) {
  const std::string_view name = packed_kind(table.type);
  throw_error("section '{}' holds relocations of the {}; only SHT_RELA, SHT_REL and SHT_CREL can be read", table.name,
              name.empty() ? format("unknown type {:#x}", table.type) : format("type {}", name));
}

void read_notes(const ElfSection& section, std::vector<ElfNote>& notes) {
  const std::string whole = format("section '{}'", section.name);
  for (std::uint64_t at = 0; at < section.data.size();) {
    if (text_of(section.data.subspan(at)) == std::string_view("\0\0\0\0", 4)) break;  // the section's own padding
    const auto header = load_checked<Elf64_Nhdr>(section.data, at, "a note's header", whole);
    const std::string_view name =
        text_of(slice(section.data, at + sizeof header, header.n_namesz, "a note's name", whole));
    // AMD's tools pad their notes to 4, even in a section that they align to 8.
    const std::uint64_t alignment = section.alignment == 8 && !name.starts_with("AMD") ? 8 : 4;
    at = align_up(at + sizeof header + header.n_namesz, alignment);
    const Bytes data = header.n_descsz == 0 ? Bytes() : slice(section.data, at, header.n_descsz, "a note", whole);
    notes.push_back({name.substr(0, name.find('\0')), header.n_type, data});
    at = align_up(at + header.n_descsz, alignment);
  }
}

// Code object v2 names its processor by version, in a note. There, the odd steppings of 9.0 mean xnack.
std::optional<Target> target_from_version(Bytes note, const ElfIdentity& identity) {
  const auto field = [&](int i) { return load_checked<std::uint32_t>(note, 4 + 4 * i, "the version", "the ISA note"); };
  const std::uint32_t major = field(0);
  const std::uint32_t minor = field(1);
  std::uint32_t stepping = field(2);
  bool xnack = major == 8;  // wherever it is supported
  if (major == 9 && minor == 0 && stepping < 8) {
    xnack = stepping % 2 == 1;
    stepping &= ~1U;
  } else if (major == 8 && minor == 0 && stepping % 4 == 0) {
    stepping = stepping == 0 ? 2 : 3;
  }
  const std::optional<Target> named = find_processor(format("gfx{}{}{:x}", major, minor, stepping));
  if (!named) throw_error("the ISA note names the unknown processor version {}.{}.{}", major, minor, field(2));
  return target_of(
      {identity.osabi, identity.abi_version, processor_of(*named).elf_machine | std::uint32_t(xnack) << xnack_shift});
}

}  // namespace

bool holds_relocations(const ElfSection& section) {
  const std::uint32_t type = section.type;
  if (type == SHT_RELA || type == SHT_REL || type == section_type_crel || !packed_kind(type).empty()) return true;
  // A kind that is yet to come will name its symbols and its section, as the others do.
  return type > SHT_RELR && type != SHT_GNU_verdef && type != SHT_GNU_verneed && section.link != 0 && section.info != 0;
}

bool has_addends(const ElfSection& table) {
  return table.type == SHT_RELA ||
         (table.type == section_type_crel && !table.data.empty() && (table.data[0] & compact_addends) != 0);
}

bool is_elf(Bytes bytes) { return text_of(bytes).starts_with(ELFMAG); }

bool is_amdgpu_elf(Bytes bytes) {
  constexpr std::size_t at = offsetof(Elf64_Ehdr, e_machine);
  return is_elf(bytes) && holds(bytes, at, 2) && load<std::uint16_t>(&bytes[at]) == EM_AMDGPU;
}

ElfFile::ElfFile(Bytes bytes) : bytes_(bytes), header_(read_header(bytes)), segments_(read_segments(bytes, header_)) {
  sections_ = header_.e_shoff != 0 ? read_sections(bytes, header_) : sections_from_segments(bytes, segments_);
  for (const ElfSection& section : sections_) {
    if (is_linked() && (section.flags & SHF_ALLOC) != 0 && section.size != 0)
      by_address_.push_back(std::uint32_t(&section - sections_.data()));
  }
  std::stable_sort(by_address_.begin(), by_address_.end(),
                   [&](std::uint32_t a, std::uint32_t b) { return sections_[a].address < sections_[b].address; });
}

ElfIdentity ElfFile::identity() const {
  return {header_.e_ident[EI_OSABI], header_.e_ident[EI_ABIVERSION], header_.e_flags};
}

Target ElfFile::target(std::string_view stand_in) const {
  if (header_.e_machine != EM_AMDGPU)
    throw_error("the ELF file is for machine {}, not for an AMD GPU", header_.e_machine);
  const ElfIdentity named = identity();
  std::optional<Target> target = target_of(named);
  if ((named.flags & machine_mask) == 0) {
    for (const ElfNote& note : notes()) {
      if (note.name == "AMD" && note.type == note_hsa_isa_version) target = target_from_version(note.data, named);
    }
  }
  if (!target && !stand_in.empty()) {
    const std::uint32_t machine = processor_of(parse_target_id(stand_in)).elf_machine;
    target = target_of({named.osabi, named.abi_version, (named.flags & ~machine_mask) | machine});
  }
  if (!target) throw_error("the ELF header names the unknown processor {:#04x}", named.flags & machine_mask);
  return *target;
}

const ElfSection* ElfFile::find_section(std::string_view name) const {
  const auto found = std::find_if(sections_.begin(), sections_.end(), [&](const auto& s) { return s.name == name; });
  return found == sections_.end() ? nullptr : &*found;
}

const ElfSection* ElfFile::find_section_of_type(std::uint32_t type) const {
  const auto found = std::find_if(sections_.begin(), sections_.end(), [&](const auto& s) { return s.type == type; });
  return found == sections_.end() ? nullptr : &*found;
}

const ElfSection* ElfFile::section_at(std::uint64_t address) const {
  const auto after = std::partition_point(by_address_.begin(), by_address_.end(),
                                          [&](std::uint32_t index) { return sections_[index].address <= address; });
  if (after == by_address_.begin()) return nullptr;
  const ElfSection& section = sections_[after[-1]];
  return address - section.address < section.size ? &section : nullptr;
}

std::vector<Symbol> ElfFile::symbols(bool without_constants) const {
  const ElfSection* table = find_section_of_type(SHT_SYMTAB);
  if (table == nullptr) table = find_section_of_type(SHT_DYNSYM);
  return table == nullptr ? std::vector<Symbol>() : symbols(*table, without_constants);
}

std::vector<Symbol> ElfFile::symbols(const ElfSection& table, bool without_constants) const {
  StringReader names(referred_section(*this, table, table.link).data);
  const ElfSection* extended = find_section_of_type(SHT_SYMTAB_SHNDX);
  const auto home_of = [&](const Elf64_Sym& raw, std::size_t index, std::string_view name) -> SectionIndex {
    for (const SectionIndex special : {undefined_section, absolute_section, common_section, lds_section}) {
      if (raw.st_shndx == special_section_number(special)) return special;
    }
    if (header_.e_shoff == 0) {
      const ElfSection* home = section_at(raw.st_value);
      if (home == nullptr) home = section_at(raw.st_value - 1);
      return home == nullptr ? absolute_section : SectionIndex(home - sections_.data());
    }
    const bool is_extended = raw.st_shndx == SHN_XINDEX && extended != nullptr;
    const std::uint32_t number = is_extended ? load_checked<std::uint32_t>(extended->data, 4 * index,
                                                                           "a symbol's section number", extended->name)
                                             : raw.st_shndx;
    if (number == 0 || number >= sections_.size() || (number >= SHN_LORESERVE && !is_extended)) {
      throw_error("symbol {} '{}' of '{}' is in section {}, which does not exist", index, name, table.name, number);
    }
    return number;
  };

  const std::size_t count = entry_count(table, sizeof(Elf64_Sym));
  std::vector<Symbol> found(1);  // even of an empty table, for any relocation may name symbol 0
  if (!without_constants) found.reserve(count);
  for (std::size_t i = 1; i < count; ++i) {
    const auto raw = load<Elf64_Sym>(&table.data[i * sizeof(Elf64_Sym)]);
    if (without_constants && raw.st_shndx == SHN_ABS) continue;
    const std::string_view name = names.name(raw.st_name, "symbol", i);
    found.push_back({name, raw.st_value, raw.st_size, home_of(raw, i, name), std::uint8_t(ELF64_ST_BIND(raw.st_info)),
                     std::uint8_t(ELF64_ST_TYPE(raw.st_info)), raw.st_other});
  }
  return found;
}

std::vector<SymbolIndex> ElfFile::indices_without_constants() const {
  const ElfSection* table = find_section_of_type(SHT_SYMTAB);
  std::vector<SymbolIndex> indices(table == nullptr ? 0 : entry_count(*table, sizeof(Elf64_Sym)));
  for (SymbolIndex i = 1, kept = 0; i < indices.size(); ++i)
    indices[i] = load<Elf64_Sym>(&table->data[i * sizeof(Elf64_Sym)]).st_shndx == SHN_ABS ? 0 : ++kept;
  return indices;
}

Bytes ElfFile::contents(const Symbol& symbol, std::uint64_t size) const {
  if (symbol.section >= sections_.size()) throw_error("symbol '{}' is in no section", symbol.name);
  const ElfSection& home = sections_[symbol.section];
  const std::uint64_t offset = symbol.value - (is_linked() ? home.address : 0);
  if (!holds(home.data, offset, size)) {
    throw_error("symbol '{}' ({} bytes at {:#x}) does not lie within section '{}'", symbol.name, size, symbol.value,
                home.name);
  }
  return home.data.subspan(offset, size);
}

std::vector<Relocation> ElfFile::relocations(const ElfSection& table) const {
  const bool compact = table.type == section_type_crel;
  if (!compact && table.type != SHT_RELA && table.type != SHT_REL) refuse_relocations(table);
  std::vector<Relocation> found = compact ? read_compact_relocations(table) : read_plain_relocations(table);
  const std::size_t symbol_count = referred_section(*this, table, table.link).data.size() / sizeof(Elf64_Sym);
  const bool stated = has_addends(table);
  for (Relocation& relocation : found) {
    if (relocation.symbol != 0 && relocation.symbol >= symbol_count) {
      throw_error("relocation {} of '{}' refers to symbol {}, but there are only {}", &relocation - found.data(),
                  table.name, relocation.symbol, symbol_count);
    }
    if (!stated) relocation.addend = implicit_addend(*this, table, relocation);
  }
  return found;
}

std::vector<ElfNote> ElfFile::notes() const {
  std::vector<ElfNote> found;
  std::uint64_t total = 0;
  for (const ElfSection& section : sections_) {
    if (section.type != SHT_NOTE) continue;
    total += section.data.size();
    if (total > bytes_.size()) throw_error("section '{}' overlaps other notes", section.name);
    read_notes(section, found);
  }
  return found;
}

std::vector<ElfNote> ElfFile::notes(const ElfSection& section) {
  std::vector<ElfNote> found;
  read_notes(section, found);
  return found;
}

}  // namespace wavesmith::core
