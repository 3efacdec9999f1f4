// The host's code reaches its GPU code through data. HIP has a wrapper in .hipFatBinSegment with the address of each
// bundle, and OpenMP a pair of addresses for the start and end of each image. The address stands in a relocation's
// addend, in a symbol, or in the data itself, as it does with packed relocations and in a program at a fixed address.
#include "object/container/host/host_pointers.hpp"

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include "object/bounds.hpp"

namespace wavesmith::core {
namespace {

constexpr std::string_view wrapper_section = ".hipFatBinSegment";

// The relocations that fill a pointer: from a symbol, and from where the file is loaded.
struct PointerTypes {
  std::uint16_t machine;
  std::uint32_t absolute, relative;
};

constexpr PointerTypes pointer_types[] = {
    {EM_X86_64, R_X86_64_64, R_X86_64_RELATIVE},
    {EM_AARCH64, R_AARCH64_ABS64, R_AARCH64_RELATIVE},
    {EM_PPC64, R_PPC64_ADDR64, R_PPC64_RELATIVE},
    {EM_RISCV, R_RISCV_64, R_RISCV_RELATIVE},
};

struct HostPointer {
  std::uint64_t target = 0;                             // from the start of the section
  std::map<std::uint64_t, std::uint64_t> field_biases;  // the places in the file that hold it, less their bias
};

class Retargeter {
 public:
  Retargeter(const RangeReader& host, const ElfFile& file, std::size_t index, const Replacement& replacement,
             std::uint64_t address, Edits& edits)
      : host_(host),
        window_(host),
        file_(file),
        index_(index),
        section_(file.sections()[index]),
        old_address_(file.is_linked() ? section_.address : 0),
        address_(address),
        replacement_(replacement),
        edits_(edits) {}

  void run() {
    for (const ElfSection& table : file_.sections()) {
      if (table.type == SHT_SYMTAB || table.type == SHT_DYNSYM) move_symbols(table);
    }
    for (const ElfSection& table : file_.sections()) {
      if (file_.is_linked() && (table.flags & SHF_ALLOC) == 0) continue;
      if (table.type == SHT_RELA) {
        read_relocations(table);
      } else if (table.type == SHT_RELR) {
        read_packed_relocations(table);
      } else if (file_.is_linked() && table.name == wrapper_section) {
        for (std::uint64_t at = 0; at + 8 <= table.data.size(); at += 8) note_stored(table.address + at);
      } else if (!file_.is_linked() && holds_relocations(table) && (is_offloading() || !parts_stay(replacement_))) {
        throw_error("the relocations in '{}' would have to change, but are not of the type SHT_RELA", table.name);
      }
    }
    move_pointers();
    if (file_.is_linked()) check_all_followed();
  }

 private:
  using Location = std::pair<std::uint32_t, std::uint64_t>;  // a section and an offset, or 0 and an address
  struct MovedSymbol {
    std::uint64_t from, to;
    bool is_section;
  };

  [[nodiscard]] bool is_offloading() const { return !section_.name.starts_with(".hip_fat"); }
  [[nodiscard]] SharedBytes contents(const ElfSection& table) const {
    return table.data.empty() ? SharedBytes() : host_.read({table.offset, table.data.size()});
  }

  [[nodiscard]] Range relocated(Range old) const {
    const Draft& draft = replacement_.draft;
    if (old.offset == section_.size) return {draft.size(), old.size};
    if (old == Range{0, section_.size}) return {0, draft.size()};
    const std::optional<Range> now = old.offset == 0 ? draft.relocate(old).value_or(old) : draft.relocate(old);
    if (!now) throw_error("something points into the middle of the old object, at {}+{:#x}", section_.name, old.offset);
    return *now;
  }

  void move_symbols(const ElfSection& table) {
    const SharedBytes symbols = contents(table);
    const ElfSection* numbers = index_ >= SHN_LORESERVE ? file_.find_section_of_type(SHT_SYMTAB_SHNDX) : nullptr;
    const SharedBytes extended = numbers != nullptr ? contents(*numbers) : SharedBytes();
    for (std::size_t i = 0; i < symbols.bytes.size() / sizeof(Elf64_Sym); ++i) {
      auto symbol = load<Elf64_Sym>(&symbols.bytes[i * sizeof(Elf64_Sym)]);
      const bool is_extended = symbol.st_shndx == SHN_XINDEX && holds(extended.bytes, 4 * i, 4);
      if ((is_extended ? load<std::uint32_t>(&extended.bytes[4 * i]) : symbol.st_shndx) != index_) continue;
      const Range old{symbol.st_value - old_address_, symbol.st_size};
      if (old.offset > section_.size) continue;  // a linker files its own symbols under any section
      const Range now = relocated(old);
      symbols_[{std::uint32_t(&table - file_.sections().data()), i}] = {symbol.st_value, address_ + now.offset,
                                                                        ELF64_ST_TYPE(symbol.st_info) == STT_SECTION};
      if (table.type == SHT_DYNSYM) followed_.insert(old.offset);
      symbol.st_value = address_ + now.offset;
      symbol.st_size = now.size;
      edits_.set(table.offset + i * sizeof symbol, symbol);
    }
  }

  void note(Location location, std::uint64_t address, std::uint64_t field, std::uint64_t bias) {
    if (address - old_address_ > section_.size) return;
    HostPointer& pointer = pointers_[location];
    pointer.target = address - old_address_;
    pointer.field_biases[field] = bias;
  }

  void note_stored(std::uint64_t address) {
    const ElfSection* home = file_.section_at(address);
    if (home == nullptr || !holds(home->data, address - home->address, 8)) return;
    const std::uint64_t field = home->offset + (address - home->address);
    if (const auto value = load<std::uint64_t>(window_[{field, 8}].data()); value != 0)
      note({0, address}, value, field, 0);
  }

  void read_relocations(const ElfSection& table) {
    const auto* types = std::ranges::find(pointer_types, file_.header().e_machine, &PointerTypes::machine);
    const bool known = types != std::end(pointer_types);
    const SharedBytes all = contents(table);
    for (std::uint64_t at = 0; at + sizeof(Elf64_Rela) <= all.bytes.size(); at += sizeof(Elf64_Rela)) {
      const auto relocation = load<Elf64_Rela>(&all.bytes[at]);
      const Location location{file_.is_linked() ? 0 : table.info, relocation.r_offset};
      const std::uint64_t field = table.offset + at + offsetof(Elf64_Rela, r_addend);
      const auto type = std::uint32_t(ELF64_R_TYPE(relocation.r_info));
      const auto addend = std::uint64_t(relocation.r_addend);
      if (known && file_.is_linked() && type == types->relative) {
        if (addend - old_address_ > section_.size) continue;
        note_stored(relocation.r_offset);  // some linkers write it there too
        note(location, addend, field, 0);
      } else if (const auto symbol = symbols_.find({table.link, ELF64_R_SYM(relocation.r_info)});
                 symbol != symbols_.end()) {
        if (known && type == types->absolute) {
          note(location, symbol->second.from + addend, field, symbol->second.to);
        } else if (symbol->second.is_section && !parts_stay(replacement_)) {
          throw_error("a bundle would have to move, but '{}' refers to its place by a relocation of type {}",
                      table.name, type);
        }
      }
    }
  }

  // An even word is an address, and an odd one has a bit for each of the 63 words that follow.
  void read_packed_relocations(const ElfSection& table) {
    const SharedBytes all = contents(table);
    std::uint64_t next = 0;
    for (std::uint64_t at = 0; at + 8 <= all.bytes.size(); at += 8) {
      const auto word = load<std::uint64_t>(&all.bytes[at]);
      if (word % 2 == 0) note_stored(word);
      for (unsigned bit = 1; bit < 64 && word % 2 != 0; ++bit) {
        if ((word >> bit & 1) != 0) note_stored(next + 8 * (bit - 1));
      }
      next = word % 2 == 0 ? word + 8 : next + 8 * 63;
    }
  }

  // In memory, the section's end is the start of what follows it, and its start may be the end of what lies before.
  [[nodiscard]] bool means_neighbour(std::uint64_t address, Range target) const {
    if (target.offset != 0) return target.offset == section_.size;
    if (is_offloading()) return std::ranges::find(replacement_.parts, target) == replacement_.parts.end();
    const ElfSection* home = file_.section_at(address);
    return (home == nullptr || home->name != wrapper_section) && file_.section_at(old_address_ - 1) != nullptr;
  }

  // The end of one image may be the start of the next binary, so only a pair tells which is meant.
  void move_pointers() {
    const auto write = [&](const HostPointer& pointer, std::uint64_t offset) {
      for (const auto& [field, bias] : pointer.field_biases) edits_.set(field, address_ + offset - bias);
    };
    for (auto each = pointers_.begin(); each != pointers_.end();) {
      const auto& [location, start] = *each++;
      const bool is_pair = is_offloading() && each != pointers_.end() && each->second.target > start.target &&
                           each->first == Location(location.first, location.second + 8);
      const Range old{start.target, is_pair ? each->second.target - start.target : 0};
      if (file_.is_linked() && means_neighbour(location.second, old)) continue;
      const Range now = relocated(old);
      followed_.insert(start.target);
      write(start, now.offset);
      if (is_pair) write((each++)->second, now.end());
    }
  }

  // Code that computes an address leaves no trace in a linked file.
  void check_all_followed() const {
    for (const Range& part : replacement_.parts) {
      const auto pointer = followed_.lower_bound(part.offset);
      if (pointer != followed_.end() && *pointer < part.end()) continue;
      if (!is_offloading() && address_ + relocated(part).offset == old_address_ + part.offset) continue;
      throw_error("what points to the GPU code at {}+{:#x} would have to change, but no pointer to it can be found",
                  section_.name, part.offset);
    }
  }

  const RangeReader& host_;
  Window window_;
  const ElfFile& file_;
  std::size_t index_;
  const ElfSection& section_;
  std::uint64_t old_address_, address_;
  const Replacement& replacement_;
  Edits& edits_;
  std::map<Location, MovedSymbol> symbols_;  // by their table and index
  std::map<Location, HostPointer> pointers_;
  std::set<std::uint64_t> followed_;  // the offsets that something points to
};

}  // namespace

void retarget_pointers(const RangeReader& host, const ElfFile& outline, std::size_t section,
                       const Replacement& replacement, std::uint64_t address, Edits& edits) {
  Retargeter(host, outline, section, replacement, address, edits).run();
}

}  // namespace wavesmith::core
