// Fresh memory is a large part of a short run, and most of its cost is taking a fault for each page.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace wavesmith::core {

/// Has the system supply the pages of a block that is about to be filled, all at once. It is only a hint.
void prefault(void* block, std::size_t size);

struct ReleaseBlock {
  void* pages = nullptr;  // null for a block from malloc
  std::size_t length = 0;

  void operator()(std::uint8_t* block) const;
};
using MemoryBlock = std::unique_ptr<std::uint8_t, ReleaseBlock>;

/// Bytes of no particular value, all of which are about to be written.
MemoryBlock dense_block(std::size_t size);

/// Zeros, which take no memory until they are written.
MemoryBlock sparse_block(std::size_t size);

}  // namespace wavesmith::core
