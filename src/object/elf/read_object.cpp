// The writer's inverse: from a relocatable file's tables back to an Object.
#include <algorithm>
#include <bit>

#include "dwarf/leb128.hpp"
#include "object/bounds.hpp"
#include "object/elf/compressed_sections.hpp"
#include "object/elf/reader.hpp"

namespace wavesmith::core {
namespace {

class ObjectReader {
 public:
  explicit ObjectReader(Bytes bytes) : file_(bytes), symtab_(file_.find_section_of_type(SHT_SYMTAB)) {}

  Object run(std::string_view name) {
    object_ = {.name = name, .target = file_.target(), .identity = file_.identity()};
    if (file_.is_linked()) throw_error("it is linked already; only relocatable objects can be linked");
    std::uint64_t total = 0;
    for (const ElfSection& section : file_.sections()) {
      total += section.data.size();
      if (total > file_.bytes().size()) throw_error("section '{}' overlaps others", section.name);
      add_section(section);
    }
    add_symbols();
    for (std::size_t i = 0; i < indices_.size(); ++i) {
      const ElfSection& section = file_.sections()[i];
      if (holds_relocations(section)) add_relocations(section);
      if (section.type == SHT_GROUP) add_group(section);
      if (section.type == section_type_addrsig) add_significant(section);
      if (is_real_section(indices_[i]) && (section.flags & SHF_LINK_ORDER) != 0 && section.link != 0) {
        object_.sections[indices_[i]].link = contents_index(section, section.link);
      }
    }
    return std::move(object_);
  }

 private:
  static bool is_table(const ElfSection& section) {
    switch (section.type) {
      case SHT_NULL:
      case SHT_SYMTAB:
      case SHT_STRTAB:
      case SHT_GROUP:
      case SHT_SYMTAB_SHNDX:
      case section_type_addrsig: return true;
      default: return holds_relocations(section);
    }
  }

  void add_section(const ElfSection& section) {
    indices_.push_back(is_table(section) ? undefined_section : SectionIndex(object_.sections.size()));
    if (is_table(section)) return;
    const std::uint64_t alignment = std::max<std::uint64_t>(section.alignment, 1);
    if (!std::has_single_bit(alignment)) {
      throw_error("section '{}' has the alignment {}, which is no power of two", section.name, alignment);
    }
    object_.sections.push_back({.name = section.name,
                                .type = section.type,
                                .flags = section.flags,
                                .alignment = alignment,
                                .entry_size = section.entry_size,
                                .data = section.data,
                                .zero_size = section.type == SHT_NOBITS ? section.size : 0});
  }

  [[nodiscard]] SectionIndex contents_index(const ElfSection& from, std::uint32_t number) const {
    if (number >= indices_.size() || !is_real_section(indices_[number])) {
      throw_error("section '{}' refers to section {}, which holds no code or data", from.name, number);
    }
    return indices_[number];
  }

  [[nodiscard]] SymbolIndex symbol_index(const ElfSection& from, std::uint64_t number) const {
    if (number > object_.symbols.size()) {
      throw_error("section '{}' refers to symbol {}, but there are only {}", from.name, number,
                  object_.symbols.size() + 1);
    }
    return number == 0 ? no_symbol : SymbolIndex(number - 1);
  }

  void add_symbols() {
    if (symtab_ == nullptr || symtab_->data.empty()) return;
    object_.symbols = file_.symbols(*symtab_);
    object_.symbols.erase(object_.symbols.begin());
    for (Symbol& symbol : object_.symbols) {
      if (is_real_section(symbol.section)) symbol.section = indices_[symbol.section];
    }
  }

  void add_relocations(const ElfSection& table) {
    std::vector<Relocation> relocations = file_.relocations(table);
    Section& section = object_.sections[contents_index(table, table.info)];
    if (!section.relocations.empty()) throw_error("section '{}' has two tables of relocations", section.name);
    section.relocations = std::move(relocations);
    for (Relocation& relocation : section.relocations) relocation.symbol = symbol_index(table, relocation.symbol);
  }

  void add_group(const ElfSection& table) {
    const auto word = [&](std::size_t at) {
      return load_checked<std::uint32_t>(table.data, at, "an entry", "a group");
    };
    for (std::size_t at = 4; at < table.data.size(); at += 4) {
      if (word(at) < indices_.size() && !is_real_section(indices_[word(at)])) continue;  // relocations
      object_.sections[contents_index(table, word(at))].group = std::uint32_t(object_.groups.size());
    }
    object_.groups.push_back({symbol_index(table, table.info), (word(0) & GRP_COMDAT) != 0});
  }

  void add_significant(const ElfSection& table) {
    if (table.link == 0) return;  // a tool has renumbered the symbols
    std::vector<SymbolIndex>& symbols = object_.address_significant.emplace();
    for (ByteCursor cursor{table.data}; cursor.at < table.data.size();)
      symbols.push_back(symbol_index(table, read_leb128(cursor)));
  }

  ElfFile file_;
  const ElfSection* symtab_;
  Object object_;
  std::vector<SectionIndex> indices_;  // by the file's section numbers
};

}  // namespace

Object read_object(Bytes bytes, std::string_view name, std::uint64_t decompressed_limit) {
  try {
    const auto plain =
        std::make_shared<const std::vector<std::uint8_t>>(decompress_sections(ElfFile(bytes), decompressed_limit));
    Object object = ObjectReader(plain->empty() ? bytes : Bytes(*plain)).run(name);
    object.storage = plain;
    return object;
  } catch (const Error& error) {
    throw_error("{}: {}", name, error.what());
  }
}

}  // namespace wavesmith::core
