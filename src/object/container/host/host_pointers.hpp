// Makes all that points into a section of a host's ELF file follow its contents.
#pragma once

#include <cstddef>
#include <cstdint>

#include "object/container/draft.hpp"
#include "object/elf/reader.hpp"

namespace wavesmith::core {

/// `outline` has the file's sections. `address` is the section's new one, and 0 in a relocatable file.
/// Throws if something would be left pointing to the wrong place.
void retarget_pointers(const RangeReader& host, const ElfFile& outline, std::size_t section,
                       const Replacement& replacement, std::uint64_t address, Edits& edits);

}  // namespace wavesmith::core
