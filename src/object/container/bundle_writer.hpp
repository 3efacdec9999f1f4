// Writes offload bundles, with the bytes that clang-offload-bundler gives.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "object/container/compression.hpp"

namespace wavesmith::core {

struct BundleInput {
  std::string id;  // written as it is: "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-", "host-x86_64-unknown-linux-gnu-"
  Bytes contents;
};

/// Each entry starts at a multiple of `alignment`, which need not be a power of two.
std::vector<std::uint8_t> write_bundle(std::span<const BundleInput> entries, std::uint64_t alignment);

struct BundleCompression {
  unsigned version = 3;  // of the header, from 1 to 3
  Compression method = Compression::zstd;
  std::optional<int> level;  // by default 3 for zstd, and 6 for zlib
};

/// Puts a `CCOB` header in front of the compressed bundle. Throws if the version's fields can't hold the sizes.
std::vector<std::uint8_t> compress_bundle(Bytes bundle, const BundleCompression& how = {});

/// What that header holds: the first half of the MD5 sum.
std::uint64_t bundle_hash(Bytes bundle);

}  // namespace wavesmith::core
