// With a section for each function, thousands of relocation tables share one symbol table. This reads it once.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "object/elf/reader.hpp"

namespace wavesmith::core {

class SymbolTables {
 public:
  explicit SymbolTables(const ElfFile& file) : file_(file) {}

  /// Those that a table's relocations index, once `ElfFile::relocations` has accepted it.
  std::span<const Symbol> linked_from(const ElfSection& table) {
    const auto [found, is_new] = tables_.try_emplace(table.link);
    if (is_new && table.link != 0) found->second = file_.symbols(file_.sections()[table.link]);
    return found->second;
  }

 private:
  const ElfFile& file_;
  std::map<std::uint32_t, std::vector<Symbol>> tables_;
};

}  // namespace wavesmith::core
