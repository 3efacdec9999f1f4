// An object's symbols and relocations, as the library shows them.
#pragma once

#include <vector>

#include "object/elf/reader.hpp"
#include "wavesmith/binary.hpp"

namespace wavesmith::core {

std::vector<ObjectSymbol> list_symbols(const ElfFile& file);
std::vector<ObjectRelocation> list_relocations(const ElfFile& file);

}  // namespace wavesmith::core
