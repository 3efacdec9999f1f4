// The two methods of compressed offload bundles. Corrupt data throws an Error.
#pragma once

#include <cstdint>
#include <span>

#include "base/bytes.hpp"

namespace wavesmith::core {

enum class Compression : std::uint8_t { zlib, zstd };  // numbered as in a bundle's header

/// Fills `out` with the start of the data, or with all of it if `whole` says that there is no more.
void decompress(Compression method, Bytes compressed, std::span<std::uint8_t> out, bool whole);

/// How many of these bytes belong to the stream at their start, which holds `size` bytes of data.
std::size_t compressed_size(Compression method, Bytes bytes, std::uint64_t size);

}  // namespace wavesmith::core
