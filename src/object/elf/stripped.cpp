#include "object/elf/stripped.hpp"

#include <algorithm>
#include <bit>

#include "object/bounds.hpp"

namespace wavesmith::core {
namespace {

struct RelocationTags {
  char name[12];
  std::uint32_t type;
  std::int64_t address, size;
  std::uint64_t entry_size;
};

constexpr RelocationTags relocation_tags[] = {
    {".rela.dyn", SHT_RELA, DT_RELA, DT_RELASZ, sizeof(Elf64_Rela)},
    {".rel.dyn", SHT_REL, DT_REL, DT_RELSZ, sizeof(Elf64_Rel)},
    {".relr.dyn", SHT_RELR, DT_RELR, DT_RELRSZ, 8},
    {".rel.dyn", section_type_android_rel, 0x6000000f, 0x60000010, 1},
    {".rela.dyn", section_type_android_rela, 0x60000011, 0x60000012, 1},
    {".relr.dyn", section_type_android_relr, 0x6fffe000, 0x6fffe001, 8},
};

class Recovery {
 public:
  Recovery(Bytes file, std::span<const Elf64_Phdr> segments) : file_(file), segments_(segments), sections_(1) {}

  std::vector<ElfSection> run() {
    constexpr std::size_t most_segments = 256;
    if (segments_.size() > most_segments) throw_error("the file has no sections, but {} segments", segments_.size());
    const Elf64_Phdr* dynamic = nullptr;
    for (const Elf64_Phdr& segment : segments_) {
      if (segment.p_type == PT_NOTE) add({.name = ".note", .type = SHT_NOTE, .alignment = segment.p_align}, segment);
      if (segment.p_type == PT_DYNAMIC) dynamic = &segment;
    }
    if (dynamic != nullptr) add_dynamic_tables(*dynamic);
    const std::size_t tables = sections_.size();
    for (const Elf64_Phdr& segment : segments_) {
      if (segment.p_type == PT_LOAD) add_contents(segment, tables);
    }
    return std::move(sections_);
  }

 private:
  std::uint32_t add(ElfSection section, const Elf64_Phdr& place) {
    section.flags =
        SHF_ALLOC | ((place.p_flags & PF_W) != 0 ? SHF_WRITE : 0) | ((place.p_flags & PF_X) != 0 ? SHF_EXECINSTR : 0);
    section.address = place.p_vaddr;
    section.offset = place.p_offset;
    section.size = place.p_filesz;
    if (section.type != SHT_NOBITS) section.data = slice(file_, place.p_offset, place.p_filesz, section.name);
    sections_.push_back(section);
    return std::uint32_t(sections_.size() - 1);
  }

  [[nodiscard]] Elf64_Phdr locate(std::uint64_t address, std::uint64_t size) const {
    for (const Elf64_Phdr& segment : segments_) {
      const std::uint64_t offset = address - segment.p_vaddr;
      if (segment.p_type == PT_LOAD && offset <= segment.p_filesz && size <= segment.p_filesz - offset) {
        return {
            .p_flags = segment.p_flags, .p_offset = segment.p_offset + offset, .p_vaddr = address, .p_filesz = size};
      }
    }
    throw_error("a dynamic table ({} bytes at address {:#x}) lies outside every segment", size, address);
  }

  [[nodiscard]] std::uint64_t word_at(std::uint64_t address) const {
    return load_checked<std::uint32_t>(file_, locate(address, 4).p_offset, "a hash table");
  }

  [[nodiscard]] std::uint64_t tag(std::int64_t wanted) const {
    for (std::size_t at = 0; holds(tags_, at, sizeof(Elf64_Dyn)); at += sizeof(Elf64_Dyn)) {
      const auto kind = load<std::int64_t>(&tags_[at]);
      if (kind == wanted) return load<std::uint64_t>(&tags_[at + 8]);
      if (kind == DT_NULL) break;
    }
    return 0;
  }

  // Only the hash tables say how many symbols there are.
  std::uint64_t add_hash_tables() {
    std::uint64_t count = 0;
    if (const std::uint64_t table = tag(DT_GNU_HASH); table != 0) {
      const std::uint64_t first = word_at(table + 4);
      const std::uint64_t buckets = table + 16 + 8 * word_at(table + 8);
      const std::uint64_t chains = buckets + 4 * word_at(table);
      for (std::uint64_t at = buckets; at < chains; at += 4) count = std::max(count, word_at(at));
      if (count < first) {
        count = first;
      } else {
        while ((word_at(chains + 4 * (count++ - first)) & 1) == 0) {
        }
      }
      add({.name = ".gnu.hash", .type = SHT_GNU_HASH, .alignment = 8},
          locate(table, chains + 4 * (count - first) - table));
    }
    if (const std::uint64_t table = tag(DT_HASH); table != 0) {
      count = word_at(table + 4);
      add({.name = ".hash", .type = SHT_HASH, .alignment = 4, .entry_size = 4},
          locate(table, 4 * (2 + word_at(table) + count)));
    }
    return count;
  }

  void add_dynamic_tables(const Elf64_Phdr& dynamic) {
    tags_ = sections_[add({.name = ".dynamic", .type = SHT_DYNAMIC, .alignment = 8, .entry_size = sizeof(Elf64_Dyn)},
                          dynamic)]
                .data;
    const std::uint64_t count = add_hash_tables();
    const std::uint32_t strings =
        add({.name = ".dynstr", .type = SHT_STRTAB, .alignment = 1}, locate(tag(DT_STRTAB), tag(DT_STRSZ)));
    const std::uint32_t symbols = add({.name = ".dynsym",
                                       .type = SHT_DYNSYM,
                                       .link = strings,
                                       .info = 1,
                                       .alignment = 8,
                                       .entry_size = sizeof(Elf64_Sym)},
                                      locate(tag(DT_SYMTAB), count * sizeof(Elf64_Sym)));
    for (const RelocationTags& kind : relocation_tags) {
      if (tag(kind.address) == 0) continue;
      add({.name = kind.name, .type = kind.type, .link = symbols, .alignment = 8, .entry_size = kind.entry_size},
          locate(tag(kind.address), tag(kind.size)));
    }
  }

  // What a segment holds besides headers and tables. A linker puts those together, before or after the contents.
  void add_contents(const Elf64_Phdr& segment, std::size_t tables) {
    const std::uint64_t end = segment.p_vaddr + segment.p_filesz;
    const bool writable = (segment.p_flags & PF_W) != 0;
    std::uint64_t start = segment.p_vaddr;
    if (segment.p_offset == 0) start += sizeof(Elf64_Ehdr) + segments_.size() * sizeof(Elf64_Phdr);
    std::string_view name = writable ? ".data" : (segment.p_flags & PF_X) != 0 ? ".text" : ".rodata";
    for (std::size_t i = 1; i < tables; ++i) {
      const ElfSection table = sections_[i];
      if (table.address < segment.p_vaddr || table.address >= end) continue;
      if (writable && table.type == SHT_DYNAMIC) {
        add_range(".data.rel.ro", start, table.address);
        name = ".got";
      }
      start = std::max(start, table.address + table.size);
    }
    // Kernel descriptors, which open .rodata, are aligned to 64 bytes.
    if (name == ".rodata" && align_up(start, 64) < end && is_zero(start, align_up(start, 64)))
      start = align_up(start, 64);
    add_range(name, start, end);
    if (segment.p_memsz > segment.p_filesz) {
      add({.name = name == ".got" ? ".relro_padding" : ".bss", .type = SHT_NOBITS, .alignment = 1},
          {.p_flags = segment.p_flags, .p_vaddr = end, .p_filesz = segment.p_memsz - segment.p_filesz});
    }
  }

  [[nodiscard]] bool is_zero(std::uint64_t start, std::uint64_t end) const {
    const Bytes bytes = slice(file_, locate(start, end - start).p_offset, end - start, "a segment");
    return std::all_of(bytes.begin(), bytes.end(), [](std::uint8_t byte) { return byte == 0; });
  }

  void add_range(std::string_view name, std::uint64_t start, std::uint64_t end) {
    if (start >= end) return;
    const std::uint64_t alignment = std::uint64_t(1) << std::countr_zero(start | 256);
    add({.name = name, .type = SHT_PROGBITS, .alignment = alignment}, locate(start, end - start));
  }

  Bytes file_;
  std::span<const Elf64_Phdr> segments_;
  std::vector<ElfSection> sections_;
  Bytes tags_;
};

}  // namespace

std::vector<ElfSection> sections_from_segments(Bytes file, std::span<const Elf64_Phdr> segments) {
  return Recovery(file, segments).run();
}

}  // namespace wavesmith::core
