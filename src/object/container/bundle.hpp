// Clang's offload bundles. A plain one is its magic, a count, and for each entry an offset, a size and an ID. A
// compressed one is a header in front of a plain one that zlib or zstd has packed.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "object/container/draft.hpp"
#include "object/container/inventory.hpp"

namespace wavesmith::core {

inline constexpr std::string_view bundle_magic = "__CLANG_OFFLOAD_BUNDLE__", compressed_bundle_magic = "CCOB";

struct BundleTableEntry {
  std::string id;
  Range contents;           // from the start of the bundle
  std::uint64_t field = 0;  // where the table has those two numbers
  std::string problem;      // if the contents lie outside the bundle
};

using BundleTableVisitor = std::function<void(const BundleTableEntry&)>;

/// `rest` starts with the bundle. Returns the bundle's size.
std::uint64_t read_bundle_table(Window& from, Range rest, const BundleTableVisitor& visit);

struct CompressedBundle {
  unsigned version = 0;
  std::uint64_t size = 0;  // with the header
  PackedData data;
};

CompressedBundle read_compressed_header(Window& from, Range rest, std::uint64_t decompressed_limit);
/// Unpacks no more than the table.
void read_bundle_table(Window& from, const PackedData& data, const BundleTableVisitor& visit);

/// Throws if the data is damaged, or with `verify` if it does not have its hash.
SharedBytes unpack(const RangeReader& file, const PackedData& data, bool verify);

Draft replace_in_bundle(const RangeReader& bundle, std::span<const Replacement> replacements);
/// It keeps its version and method. The ranges are those in the unpacked bundle.
Draft replace_in_compressed_bundle(const RangeReader& bundle, std::span<const Replacement> replacements);

}  // namespace wavesmith::core
