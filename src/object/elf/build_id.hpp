// A build ID names what was built, so a patched object must not keep it. A recovered source holds the old ID and a
// digest of the old contents, and the ID stays only if the new contents have that digest too.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "object/elf/reader.hpp"

namespace wavesmith::core {

/// The symbol that a source sets to the digest.
inline constexpr std::string_view digest_symbol = ".Lwavesmith.build_id_digest";

bool is_build_id(const ElfNote& note);

/// Of the code, the data, the other notes and the global symbols, in whatever order the file has them.
std::uint64_t contents_digest(const ElfFile& file);

/// Unless the file's contents have that digest, gives it a new ID of the same length.
void renew_build_id(std::span<std::uint8_t> image, std::uint64_t digest);

}  // namespace wavesmith::core
