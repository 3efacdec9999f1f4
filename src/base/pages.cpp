#include "base/pages.hpp"

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <new>

#include "base/bytes.hpp"

namespace wavesmith::core {

void prefault([[maybe_unused]] void* block, [[maybe_unused]] std::size_t size) {
#ifdef MADV_POPULATE_WRITE
  constexpr std::size_t page = 4096, worth_a_call = 8 * page;
  if (size < worth_a_call) return;
  const std::size_t skipped = align_up(std::uintptr_t(block), page) - std::uintptr_t(block);
  ::madvise(static_cast<char*>(block) + skipped, size - skipped, MADV_POPULATE_WRITE);
#endif
}

void ReleaseBlock::operator()(std::uint8_t* block) const {
  pages != nullptr ? void(::munmap(pages, length)) : std::free(block);
}

MemoryBlock sparse_block(std::size_t size) {
  void* pages = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  return {static_cast<std::uint8_t*>(pages), {pages, size}};
}

// Filling huge pages costs a third of what plain ones do, so one is taken wherever half of it will be used.
MemoryBlock dense_block(std::size_t size) {
  constexpr std::size_t huge_page = 2 << 20;
  const std::size_t huge_size = (size + huge_page / 2) / huge_page * huge_page;
  MemoryBlock block;
  if (huge_size == 0) {
    block.reset(static_cast<std::uint8_t*>(std::malloc(size == 0 ? 1 : size)));
    if (block == nullptr) throw std::bad_alloc();
  } else {
    block = sparse_block(align_up(size, huge_page) + huge_page);
    std::uint8_t* start = block.release();
    block.reset(start + (align_up(std::uintptr_t(start), huge_page) - std::uintptr_t(start)));
    ::madvise(block.get(), huge_size, MADV_HUGEPAGE);
  }
  prefault(block.get(), size);
  return block;
}

}  // namespace wavesmith::core
