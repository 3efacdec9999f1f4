// A relocatable object as plain data. The assembler or the ELF reader fills it; the writer and the linker consume it.
// Names and section contents are views, so whoever fills an Object keeps them alive while it is in use.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"
#include "isa/target.hpp"
#include "object/elf/elf.hpp"

namespace wavesmith::core {

/// An index into Object::sections, from 0, or one of the values below.
using SectionIndex = std::uint32_t;
inline constexpr SectionIndex undefined_section = ~0U;
inline constexpr SectionIndex absolute_section = ~1U;
inline constexpr SectionIndex common_section = ~2U;  // the symbol's value is its alignment
inline constexpr SectionIndex lds_section = ~3U;     // likewise
constexpr bool is_real_section(SectionIndex index) { return index < lds_section; }

/// An index into Object::symbols, from 0.
using SymbolIndex = std::uint32_t;
inline constexpr SymbolIndex no_symbol = ~0U;

inline constexpr std::uint32_t no_group = ~0U;

struct Symbol {
  std::string_view name;  // empty for STT_SECTION
  std::uint64_t value = 0;
  std::uint64_t size = 0;
  SectionIndex section = undefined_section;
  std::uint8_t binding = STB_LOCAL;
  std::uint8_t type = STT_NOTYPE;
  std::uint8_t other = STV_DEFAULT;  // the visibility is in the low two bits
};

/// What an ELF symbol holds for a section that is not a real one.
constexpr std::uint16_t special_section_number(SectionIndex index) {
  switch (index) {
    case absolute_section: return SHN_ABS;
    case common_section: return SHN_COMMON;
    case lds_section: return section_index_lds;
    default: return SHN_UNDEF;
  }
}

inline Elf64_Sym make_elf_symbol(const Symbol& symbol, std::uint32_t name, std::uint16_t section) {
  return {name,       std::uint8_t(ELF64_ST_INFO(symbol.binding, symbol.type)), symbol.other, section, symbol.value,
          symbol.size};
}

struct Relocation {
  std::uint64_t offset = 0;
  RelocationType type = RelocationType::none;
  SymbolIndex symbol = no_symbol;  // to refer to a section, add an STT_SECTION symbol for it
  std::int64_t addend = 0;         // always set; unless has_explicit_addends, it is in the section's bytes too
};

/// Contents only: the writer makes the tables of symbols, strings, groups and relocations.
struct Section {
  std::string_view name;
  std::uint32_t type = SHT_PROGBITS;
  std::uint64_t flags = 0;  // with SHF_GROUP if it has a group
  std::uint64_t alignment = 1;
  std::uint64_t entry_size = 0;
  Bytes data;
  std::uint64_t zero_size = 0;            // the size of an SHT_NOBITS section
  SectionIndex link = undefined_section;  // for SHF_LINK_ORDER
  std::uint32_t group = no_group;         // index into Object::groups
  std::vector<Relocation> relocations;

  [[nodiscard]] std::uint64_t size() const { return type == SHT_NOBITS ? zero_size : data.size(); }
};

struct Group {
  SymbolIndex signature = no_symbol;  // if local and undefined, it is written as belonging to the group's own section
  bool comdat = true;
};

struct Object {
  std::string_view name;  // for messages
  Target target;
  std::optional<ElfIdentity> identity;  // overrides the header fields that follow from the target
  std::vector<Section> sections;
  std::vector<Group> groups;
  std::vector<Symbol> symbols;  // exactly those to be written; the writer puts the local ones first, keeping the order
  std::optional<std::vector<SymbolIndex>> address_significant;  // for .llvm_addrsig, which the writer adds
  bool forces_addends = false;                                  // in its relocation tables, whatever the target
  std::shared_ptr<const void> storage;                          // of bytes that its file holds only compressed
};

inline bool has_explicit_addends(const Object& object) {
  return object.forces_addends || has_explicit_addends(object.target);
}

inline ElfIdentity identity_of(const Object& object) {
  return object.identity ? *object.identity : elf_identity(object.target);
}

}  // namespace wavesmith::core
