// LLVM's offload binaries, which OpenMP and clang's new driver put in .llvm.offloading. A header leads to entries: one
// in version 1, and any number in version 2. Each has an image, and a map of strings that names its target.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "object/container/draft.hpp"

namespace wavesmith::core {

inline constexpr std::string_view offload_binary_magic = "\x10\xff\x10\xad";

struct OffloadImage {
  std::string_view producer;  // "openmp", "hip"
  std::string triple;
  std::string arch;
  Range contents;
  std::string problem;
};

struct OffloadBinary {
  std::uint64_t size = 0;
  std::vector<OffloadImage> images;  // without the entries that are only metadata
};

/// `rest` starts with the binary.
OffloadBinary read_offload_binary(Window& from, Range rest);

/// It never shrinks, and grows by a multiple of 8, because LLVM allows nothing between two of them.
Draft replace_in_offload_binary(const RangeReader& binary, std::span<const Replacement> replacements);

}  // namespace wavesmith::core
