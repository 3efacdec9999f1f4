// The two methods by which bundles, kpack archives and debug sections are compressed. Corrupt data throws an Error.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"

namespace wavesmith::core {

enum class Compression : std::uint8_t { zlib, zstd };  // numbered as in a bundle's header

/// Throws if `size` is past the limit.
void check_decompressed_size(std::string_view what, std::uint64_t size, std::uint64_t limit);

/// Fills `out` with the start of the data, or with all of it if `whole` says that there is no more.
void decompress(Compression method, Bytes compressed, std::span<std::uint8_t> out, bool whole);

/// How many of these bytes belong to the stream at their start, which holds `size` bytes of data.
std::size_t compressed_size(Compression method, Bytes bytes, std::uint64_t size);

/// The size of the data, if the head of a zstd frame states it.
std::optional<std::uint64_t> zstd_data_size(Bytes head);

/// How far back zstd looks for repeats. The objects of a bundle repeat one another, megabytes apart.
enum class MatchDistance : std::uint8_t { near, far };

/// Without a level, the method's usual one is taken.
std::vector<std::uint8_t> compress(Compression method, Bytes data, std::optional<int> level, MatchDistance distance);

}  // namespace wavesmith::core
