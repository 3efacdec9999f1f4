// Gives sections of a host's ELF file new contents, of any size.
#pragma once

#include <span>

#include "object/container/draft.hpp"

namespace wavesmith::core {

/// Each replacement is a whole section.
Draft replace_in_elf_host(const RangeReader& host, std::span<const Replacement> replacements);

}  // namespace wavesmith::core
