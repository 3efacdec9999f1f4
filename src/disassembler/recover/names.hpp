// Names from a binary, spelled so that the assembler reads them as names and nothing else.
#pragma once

#include <string>
#include <string_view>

#include "disassembler/recover/recover.hpp"

namespace wavesmith::core {

/// Whether any spelling gives this very name.
bool can_be_spelled(std::string_view name);

/// In quotes if need be. In a name that can't be spelled, each troublesome byte becomes `$` and its number.
std::string spell(std::string_view name);

/// Gives each symbol that a source can hold a spelling of its own. Returns those that had to be renamed.
Losses spell_symbols(RecoveredObject& object);

}  // namespace wavesmith::core
