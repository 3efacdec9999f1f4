// Looks through a file, layer by layer, reading tables of contents only.
#pragma once

#include <cstdint>

#include "object/container/inventory.hpp"

namespace wavesmith::core {

/// Whether a file starts as one of the kinds that can be scanned.
bool is_container(Bytes head);
bool is_bitcode(Bytes head);

/// Throws if the file is of no known kind, or holds nothing to report.
Inventory scan_container(ScannedFile file, std::uint64_t decompressed_limit);

}  // namespace wavesmith::core
