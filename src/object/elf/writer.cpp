// Everything is numbered and measured first, so the file can go out in one pass from front to back.
#include "object/elf/writer.hpp"

#include <algorithm>
#include <string>

#include "base/text_buffer.hpp"
#include "object/elf/string_table.hpp"

namespace wavesmith::core {
namespace {

// Gathers small pieces, and lets large ones go straight through.
class Stream {
 public:
  explicit Stream(Sink& sink) : sink_(sink), buffer_(sink) {}

  void write(Bytes bytes) {
    position_ += bytes.size();
    if (bytes.size() < piece_size) return buffer_.append(text_of(bytes));
    buffer_.flush();
    sink_.write(bytes);
  }
  template <typename T>
  void write_value(const T& value) {
    char* out = buffer_.reserve(sizeof value);
    store(out, value);
    buffer_.commit(out + sizeof value);
    position_ += sizeof value;
  }
  void pad_to(std::uint64_t offset) {
    while (position_ < offset) {
      const std::size_t count = std::min(offset - position_, piece_size);
      buffer_.commit(std::fill_n(buffer_.reserve(count), count, '\0'));
      position_ += count;
    }
  }
  void flush() { buffer_.flush(); }

 private:
  static constexpr std::uint64_t piece_size = 1 << 16;
  Sink& sink_;
  TextBuffer buffer_;
  std::uint64_t position_ = 0;
};

class Writer {
 public:
  explicit Writer(const Object& object) : object_(object), explicit_addends_(has_explicit_addends(object)) {
    number_symbols();
    number_sections();
    add_symbol_tables();
    name_everything();
    assign_offsets();
  }

  void write(Sink& sink) const {
    sink.expect(headers_offset_ + headers_.size() * sizeof(Elf64_Shdr));
    Stream out(sink);
    out.write_value(file_header());
    for (std::size_t i = 0; i < object_.sections.size(); ++i) {
      if (object_.sections[i].type != SHT_NOBITS) seek(out, section_numbers_[i]).write(object_.sections[i].data);
    }
    for (const GroupTable& group : groups_) {
      if (group.number == 0) continue;
      seek(out, group.number);
      for (const std::uint32_t word : group.words) out.write_value(word);
    }
    write_symbols(out);
    for (std::size_t i = 0; i < object_.sections.size(); ++i) write_relocations(out, i);
    if (addrsig_ != 0) seek(out, addrsig_).write(bytes_of(significant_));
    seek(out, strtab).write_value('\0');
    const std::vector<std::uint32_t>& stored = strings_.stored;
    for (std::size_t i = 0; i < stored.size(); ++i) {
      if (i + 16 < stored.size()) {  // in this order, the names lie all over memory
        __builtin_prefetch(&names_[stored[i + 16]]);
        __builtin_prefetch(names_[stored[i + 8]].data());
      }
      out.write(bytes_of(names_[stored[i]]));
      out.write_value('\0');
    }
    out.pad_to(headers_offset_);
    for (const Elf64_Shdr& header : headers_) out.write_value(header);
    out.flush();
  }

 private:
  static constexpr std::uint32_t strtab = 1;

  struct GroupTable {
    std::uint32_t number = 0;
    std::vector<std::uint32_t> words;
  };

  Stream& seek(Stream& out, std::uint32_t number) const {
    out.pad_to(headers_[number].sh_offset);
    return out;
  }

  std::uint32_t add_header(std::string_view name, const Elf64_Shdr& header) {
    names_.push_back(name);
    headers_.push_back(header);
    return std::uint32_t(headers_.size() - 1);
  }

  [[nodiscard]] std::uint32_t symbol_number(SymbolIndex index) const {
    return index == no_symbol ? 0 : symbol_numbers_[index];
  }

  void number_symbols() {
    const auto& symbols = object_.symbols;
    symbol_numbers_.resize(symbols.size());
    order_.reserve(symbols.size());
    for (const bool locals : {true, false}) {
      first_global_ = std::uint32_t(order_.size() + 1);
      for (SymbolIndex i = 0; i < symbols.size(); ++i) {
        if ((symbols[i].binding == STB_LOCAL) != locals) continue;
        order_.push_back(i);
        symbol_numbers_[i] = std::uint32_t(order_.size());
      }
    }
  }

  // A group's table stands before its first member, and a section's relocations after it.
  void number_sections() {
    const std::string_view prefix = explicit_addends_ ? ".rela" : ".rel";
    std::size_t name_bytes = 0;
    for (const Section& section : object_.sections) name_bytes += prefix.size() + section.name.size();
    relocation_names_.reserve(name_bytes);  // so that views into it stay valid
    names_.reserve(2 * object_.sections.size() + object_.groups.size() + object_.symbols.size() + 5);
    groups_.resize(object_.groups.size());
    add_header("", {});
    add_header(".strtab", {.sh_type = SHT_STRTAB, .sh_addralign = 1});

    for (const Section& section : object_.sections) {
      GroupTable* group = section.group == no_group ? nullptr : &open_group(section.group);
      const std::uint32_t number = add_header(section.name, {.sh_type = section.type,
                                                             .sh_flags = section.flags,
                                                             .sh_size = section.size(),
                                                             .sh_addralign = section.alignment,
                                                             .sh_entsize = section.entry_size});
      section_numbers_.push_back(number);
      if (group != nullptr) group->words.push_back(number);
      if (section.relocations.empty()) continue;

      const std::size_t start = relocation_names_.size();
      const std::uint64_t entry_size = explicit_addends_ ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
      add_header(std::string_view(relocation_names_.append(prefix).append(section.name)).substr(start),
                 {.sh_type = std::uint32_t(explicit_addends_ ? SHT_RELA : SHT_REL),
                  .sh_flags = std::uint64_t(group != nullptr ? SHF_GROUP : SHF_INFO_LINK),
                  .sh_size = section.relocations.size() * entry_size,
                  .sh_info = number,
                  .sh_addralign = 8,
                  .sh_entsize = entry_size});
      if (group != nullptr) group->words.push_back(number + 1);
    }
    homes_.resize(object_.groups.empty() ? 0 : object_.symbols.size());
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      const SymbolIndex signature = object_.groups[i].signature;
      if (groups_[i].number == 0) continue;
      headers_[groups_[i].number].sh_size = 4 * groups_[i].words.size();
      if (signature != no_symbol && object_.symbols[signature].binding == STB_LOCAL)
        homes_[signature] = groups_[i].number;
    }
  }

  GroupTable& open_group(std::uint32_t index) {
    GroupTable& table = groups_[index];
    if (table.number == 0) {
      const Group& group = object_.groups[index];
      table.words.push_back(group.comdat ? GRP_COMDAT : 0);
      table.number = add_header(
          ".group",
          {.sh_type = SHT_GROUP, .sh_info = symbol_number(group.signature), .sh_addralign = 4, .sh_entsize = 4});
    }
    return table;
  }

  // The number of the section that holds a symbol, or 0.
  [[nodiscard]] std::uint32_t home_of(SymbolIndex index) const {
    const SectionIndex section = object_.symbols[index].section;
    if (is_real_section(section)) return section_numbers_[section];
    return section == undefined_section && !homes_.empty() ? homes_[index] : 0;
  }

  void add_symbol_tables() {
    if (object_.address_significant) {
      for (const SymbolIndex index : *object_.address_significant) {
        std::uint32_t rest = symbol_number(index);
        for (; rest >= 0x80; rest >>= 7) significant_ += char(rest | 0x80);
        significant_ += char(rest);
      }
      addrsig_ = add_header(".llvm_addrsig", {.sh_type = section_type_addrsig,
                                              .sh_flags = SHF_EXCLUDE,
                                              .sh_size = significant_.size(),
                                              .sh_addralign = 1});
    }
    const std::uint64_t count = order_.size() + 1;
    symtab_ = add_header(".symtab", {.sh_type = SHT_SYMTAB,
                                     .sh_size = count * sizeof(Elf64_Sym),
                                     .sh_link = strtab,
                                     .sh_info = first_global_,
                                     .sh_addralign = 8,
                                     .sh_entsize = sizeof(Elf64_Sym)});
    if (symtab_ > SHN_LORESERVE &&
        std::any_of(order_.begin(), order_.end(), [&](SymbolIndex i) { return home_of(i) >= SHN_LORESERVE; })) {
      extended_ = add_header(".symtab_shndx",
                             {.sh_type = SHT_SYMTAB_SHNDX, .sh_size = 4 * count, .sh_addralign = 4, .sh_entsize = 4});
    }
    for (Elf64_Shdr& header : headers_) {
      const std::uint32_t type = header.sh_type;
      if (type == SHT_RELA || type == SHT_REL || type == SHT_GROUP || type == SHT_SYMTAB_SHNDX ||
          type == section_type_addrsig) {
        header.sh_link = symtab_;
      }
    }
    for (std::size_t i = 0; i < object_.sections.size(); ++i) {
      const SectionIndex link = object_.sections[i].link;
      if (is_real_section(link)) headers_[section_numbers_[i]].sh_link = section_numbers_[link];
    }
    if (headers_.size() >= SHN_LORESERVE) headers_[0].sh_size = headers_.size();
  }

  void name_everything() {
    for (const Symbol& symbol : object_.symbols) names_.push_back(symbol.type == STT_SECTION ? "" : symbol.name);
    strings_ = make_string_table(names_);
    for (std::size_t i = 0; i < headers_.size(); ++i) headers_[i].sh_name = strings_.offsets[i];
    headers_[strtab].sh_size = strings_.size;
  }

  // In the order in which `write` visits them.
  void assign_offsets() {
    std::uint64_t offset = sizeof(Elf64_Ehdr);
    const auto place = [&](std::uint32_t number) {
      if (number == 0) return;
      Elf64_Shdr& header = headers_[number];
      header.sh_offset = offset = align_up(offset, std::max<std::uint64_t>(header.sh_addralign, 1));
      if (header.sh_type != SHT_NOBITS) offset += header.sh_size;
    };
    for (const std::uint32_t number : section_numbers_) place(number);
    for (const GroupTable& group : groups_) place(group.number);
    place(symtab_);
    place(extended_);
    for (std::size_t i = 0; i < object_.sections.size(); ++i) {
      if (!object_.sections[i].relocations.empty()) place(section_numbers_[i] + 1);
    }
    place(addrsig_);
    place(strtab);
    headers_offset_ = align_up(offset, 8);
  }

  [[nodiscard]] Elf64_Ehdr file_header() const {
    Elf64_Ehdr header = make_elf_header(ET_REL, identity_of(object_));
    header.e_shoff = headers_offset_;
    header.e_shnum = headers_.size() >= SHN_LORESERVE ? 0 : std::uint16_t(headers_.size());
    header.e_shstrndx = strtab;
    return header;
  }

  void write_symbols(Stream& out) const {
    seek(out, symtab_).write_value(Elf64_Sym{});
    for (const SymbolIndex index : order_) {
      const Symbol& symbol = object_.symbols[index];
      const std::uint32_t home = home_of(index);
      const std::uint32_t number = home == 0              ? special_section_number(symbol.section)
                                   : home < SHN_LORESERVE ? home
                                                          : SHN_XINDEX;
      out.write_value(make_elf_symbol(symbol, strings_.offsets[headers_.size() + index], std::uint16_t(number)));
    }
    if (extended_ == 0) return;
    seek(out, extended_).write_value(std::uint32_t(0));
    for (const SymbolIndex index : order_) out.write_value(home_of(index) >= SHN_LORESERVE ? home_of(index) : 0);
  }

  void write_relocations(Stream& out, std::size_t section) const {
    if (object_.sections[section].relocations.empty()) return;
    seek(out, section_numbers_[section] + 1);
    for (const Relocation& relocation : object_.sections[section].relocations) {
      out.write_value(
          Elf64_Rel{relocation.offset, ELF64_R_INFO(symbol_number(relocation.symbol), unsigned(relocation.type))});
      if (explicit_addends_) out.write_value(relocation.addend);
    }
  }

  const Object& object_;
  bool explicit_addends_;

  std::vector<SymbolIndex> order_;
  std::vector<std::uint32_t> symbol_numbers_;
  std::vector<std::uint32_t> homes_;  // for each symbol, the group that it names
  std::uint32_t first_global_ = 1;

  std::vector<Elf64_Shdr> headers_;
  std::vector<std::uint32_t> section_numbers_;
  std::vector<GroupTable> groups_;
  std::uint32_t symtab_ = 0, extended_ = 0, addrsig_ = 0;
  std::string significant_;
  std::uint64_t headers_offset_ = 0;

  std::vector<std::string_view> names_;  // of the headers, then of the symbols
  std::string relocation_names_;
  StringTable strings_;
};

}  // namespace

void write_object(const Object& object, Sink& sink) { Writer(object).write(sink); }

std::vector<std::uint8_t> write_object(const Object& object) {
  std::vector<std::uint8_t> bytes;
  MemorySink sink(bytes);
  write_object(object, sink);
  return bytes;
}

}  // namespace wavesmith::core
