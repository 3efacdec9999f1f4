// Debug sections as `-gz` leaves them: a header, and then zlib or zstd data.
#pragma once

#include <cstdint>
#include <vector>

#include "object/elf/reader.hpp"

namespace wavesmith::core {

/// A copy of the file in which those sections are plain, and keep their numbers. Empty if there are none.
/// `limit` bounds their sizes together.
std::vector<std::uint8_t> decompress_sections(const ElfFile& file, std::uint64_t limit);

}  // namespace wavesmith::core
