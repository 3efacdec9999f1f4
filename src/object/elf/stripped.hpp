// A loader needs no section headers, so some code objects have none. This finds the sections again from what a loader
// does read: the segments and the dynamic tags.
#pragma once

#include <span>
#include <vector>

#include "object/elf/reader.hpp"

namespace wavesmith::core {

std::vector<ElfSection> sections_from_segments(Bytes file, std::span<const Elf64_Phdr> segments);

}  // namespace wavesmith::core
