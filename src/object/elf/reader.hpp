// Reads an ELF64 file in place. Every offset, size and index is checked, and a bad one throws an Error that says what
// is wrong and where. Results are views into the file's bytes, which may have any alignment.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"
#include "object/object.hpp"
#include "wavesmith/limits.hpp"

namespace wavesmith::core {

struct ElfSection {
  std::string_view name;
  std::uint32_t type = SHT_NULL;
  std::uint32_t link = 0;
  std::uint32_t info = 0;
  std::uint64_t flags = 0;
  std::uint64_t address = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t alignment = 0;
  std::uint64_t entry_size = 0;
  Bytes data;  // empty for SHT_NOBITS
};

struct ElfNote {
  std::string_view name;  // without its terminator
  std::uint32_t type = 0;
  Bytes data;
};

/// Of whatever kind, even one that ElfFile::relocations refuses.
bool holds_relocations(const ElfSection& section);
/// Whether a table states its addends, which otherwise stand in the bytes to be relocated.
bool has_addends(const ElfSection& table);

bool is_elf(Bytes bytes);
bool is_amdgpu_elf(Bytes bytes);

/// Unlike in an Object, indices here are the file's own: section 0 and symbol 0 are the null entries.
/// Symbol::section is an index into sections() or one of the special values, and Relocation::symbol is 0 for none.
class ElfFile {
 public:
  /// Reads the headers only. A file with no section headers is given sections made from its segments and dynamic tags.
  explicit ElfFile(Bytes bytes);

  [[nodiscard]] Bytes bytes() const { return bytes_; }
  [[nodiscard]] const Elf64_Ehdr& header() const { return header_; }
  [[nodiscard]] bool is_linked() const { return header_.e_type != ET_REL; }
  [[nodiscard]] ElfIdentity identity() const;
  /// From the header, or from the notes of old code objects. An unknown processor is taken for `stand_in`, or throws.
  [[nodiscard]] Target target(std::string_view stand_in = {}) const;

  [[nodiscard]] std::span<const ElfSection> sections() const { return sections_; }
  [[nodiscard]] std::span<const Elf64_Phdr> segments() const { return segments_; }
  /// The first such section, or null.
  [[nodiscard]] const ElfSection* find_section(std::string_view name) const;
  [[nodiscard]] const ElfSection* find_section_of_type(std::uint32_t type) const;
  /// The loaded section of a linked file that holds an address, or null.
  [[nodiscard]] const ElfSection* section_at(std::uint64_t address) const;

  /// Those of .symtab, or of .dynsym if the file is stripped. Compilers leave ten constants for each function;
  /// `without_constants` is quicker, but the other symbols lose their indices.
  [[nodiscard]] std::vector<Symbol> symbols(bool without_constants = false) const;
  [[nodiscard]] std::vector<Symbol> symbols(const ElfSection& table, bool without_constants = false) const;
  /// For each symbol of .symtab, its index in `symbols(true)`; 0 for a constant.
  [[nodiscard]] std::vector<SymbolIndex> indices_without_constants() const;
  /// The `size` bytes at a symbol.
  [[nodiscard]] Bytes contents(const Symbol& symbol, std::uint64_t size) const;

  /// Of an SHT_RELA, SHT_REL or SHT_CREL section, each with its addend. Throws for any other kind.
  /// Symbol indices are valid in `symbols(sections()[table.link])`, or are all 0 if `table.link` is.
  [[nodiscard]] std::vector<Relocation> relocations(const ElfSection& table) const;

  [[nodiscard]] std::vector<ElfNote> notes() const;
  [[nodiscard]] static std::vector<ElfNote> notes(const ElfSection& section);

 private:
  Bytes bytes_;
  Elf64_Ehdr header_{};
  std::vector<Elf64_Phdr> segments_;
  std::vector<ElfSection> sections_;
  std::vector<std::uint32_t> by_address_;  // the loaded sections
};

/// A relocatable file as the linker takes it. The result views `bytes` and `name`; messages start with `name`.
/// Compressed sections come back plain.
Object read_object(Bytes bytes, std::string_view name, std::uint64_t decompressed_limit = Limits().decompressed_size);

}  // namespace wavesmith::core
