#include "emulator/launch/image.hpp"

#include <algorithm>
#include <cstring>

#include "base/format.hpp"
#include "emulator/addresses.hpp"
#include "object/elf/symbol_tables.hpp"

namespace wavesmith::core::emulator {
namespace {

// So that 32 bits name any place in the image.
constexpr std::uint64_t largest_image = std::uint64_t{1} << 31;
constexpr std::uint64_t page_size = 4096;

bool is_through_got(RelocationType type) {
  using enum RelocationType;
  return type == gotpcrel || type == gotpcrel32_lo || type == gotpcrel32_hi;
}

class Loader {
 public:
  Loader(const ElfFile& file, std::uint64_t size_limit)
      : file_(file), addresses_(file.sections().size()), room_(size_limit) {}

  Image load() {
    for (SectionIndex i = 0; i < addresses_.size(); ++i) place(i);
    std::ranges::stable_sort(image_.sections, {}, &LoadedSection::address);
    got_.address = code_object_address + align_up(end_, page_size);
    SymbolTables symbol_tables(file_);
    for (const ElfSection& table : file_.sections()) {
      if (!holds_relocations(table)) continue;
      const bool applies = file_.is_linked() ? (table.flags & SHF_ALLOC) != 0
                                             : table.info < addresses_.size() && addresses_[table.info] != 0;
      if (!applies) continue;
      const std::uint64_t base = file_.is_linked() ? code_object_address : addresses_[table.info];
      for (const Relocation& each : file_.relocations(table)) {
        if (each.type == RelocationType::none) continue;
        apply(each, base + each.offset,
              each.symbol == 0 ? 0 : address_of(symbol_tables.linked_from(table)[each.symbol]));
      }
    }
    if (!got_.bytes.empty()) image_.sections.push_back(std::move(got_));
    return std::move(image_);
  }

 private:
  void place(SectionIndex index) {
    const ElfSection& section = file_.sections()[index];
    if ((section.flags & SHF_ALLOC) == 0) return;
    const std::uint64_t start = file_.is_linked() ? section.address : align_up(end_, page_size);
    if (section.size > room_)
      throw_error("the section '{}' takes the loaded code object past the limit section_size", section.name);
    if (start > largest_image || section.size > largest_image - start)
      throw_error("the section '{}' ends more than 2 GiB into the code object", section.name);
    room_ -= section.size;
    end_ = std::max(end_, start + section.size + 1);
    addresses_[index] = code_object_address + start;
    if (section.size == 0) return;
    LoadedSection& loaded = image_.sections.emplace_back(section.name, index, addresses_[index]);
    loaded.bytes.assign(section.data.begin(), section.data.end());
    loaded.bytes.resize(section.size);
    loaded.executable = (section.flags & SHF_EXECINSTR) != 0;
    loaded.writable = (section.flags & SHF_WRITE) != 0 && !loaded.executable;
  }

  [[nodiscard]] std::uint64_t address_of(const Symbol& symbol) const {
    if (symbol.section == absolute_section) return symbol.value;
    if (symbol.section == undefined_section && symbol.binding == STB_WEAK) return 0;
    if (symbol.section == undefined_section) throw_error("the symbol '{}' is undefined; link it in first", symbol.name);
    if (symbol.section >= addresses_.size() || addresses_[symbol.section] == 0)
      throw_error("the symbol '{}' lies in no section that is loaded", symbol.name);
    return symbol.value + (file_.is_linked() ? code_object_address : addresses_[symbol.section]);
  }

  std::uint64_t add_to_got(std::uint64_t address) {
    const std::size_t slot = got_.bytes.size();
    got_.bytes.resize(slot + sizeof address);
    store(&got_.bytes[slot], address);
    return got_.address + slot;
  }

  void apply(const Relocation& relocation, std::uint64_t at, std::uint64_t symbol) {
    using enum RelocationType;
    const RelocationType type = relocation.type;
    if (relocation_name(type).empty()) throw_error("a relocation of type {} cannot be applied", unsigned(type));
    std::uint64_t value = (type == relative64     ? code_object_address
                           : is_through_got(type) ? add_to_got(symbol)
                                                  : symbol) +
                          relocation.addend;
    if (type != abs32_lo && type != abs32_hi && type != abs32 && type != abs64 && type != relative64) value -= at;
    if (type == abs32_hi || type == rel32_hi || type == gotpcrel32_hi) value >>= 32;
    if (type == rel16) value = std::uint64_t(std::int64_t(value - 4) / 4);
    if (type == rel16 && !fits_signed(std::int64_t(value), 16))
      throw_error("the branch at offset {:#x} does not reach its label", relocation.offset);
    const LoadedSection* section = image_.section_at(at);
    if (section == nullptr || at - section->address + relocation_size(type) > section->bytes.size())
      throw_error("{} at {:#x} lies outside the loaded sections", relocation_name(type), relocation.offset);
    std::memcpy(&image_.sections[section - image_.sections.data()].bytes[at - section->address], &value,
                relocation_size(type));
  }

  const ElfFile& file_;
  std::vector<std::uint64_t> addresses_;  // of the file's sections; 0 for those that are not loaded
  std::uint64_t room_;
  std::uint64_t end_ = 0;
  Image image_;
  LoadedSection got_{".got"};
};

}  // namespace

const LoadedSection* Image::section_at(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(sections, address, {}, &LoadedSection::address);
  return after != sections.begin() && address - after[-1].address < after[-1].bytes.size() ? &after[-1] : nullptr;
}

Bytes Image::code_at(std::uint64_t address) const {
  const LoadedSection* section = section_at(address);
  return section == nullptr || !section->executable ? Bytes()
                                                    : Bytes(section->bytes).subspan(address - section->address);
}

Site Image::site_of(std::uint64_t address) const {
  const LoadedSection* section = section_at(address);
  return section == nullptr ? Site{} : Site{section->index, std::uint32_t(address - section->address)};
}

std::uint64_t Image::address_of(Site site) const {
  const auto section = std::ranges::find(sections, site.section, &LoadedSection::index);
  return section == sections.end() ? 0 : section->address + site.offset;
}

Image load_image(const ElfFile& file, std::uint64_t size_limit) { return Loader(file, size_limit).load(); }

}  // namespace wavesmith::core::emulator
