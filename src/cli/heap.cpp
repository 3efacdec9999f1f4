#include "cli/heap.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <new>

#include "base/bytes.hpp"

namespace wavesmith::cli {
namespace {

void advise_huge_pages(char* block, std::size_t size) {
  constexpr std::size_t page = 1 << 16;  // a multiple of any system's
  const std::size_t skipped = core::align_up(std::uintptr_t(block), page) - std::uintptr_t(block);
  madvise(block + skipped, (size - skipped) / page * page, MADV_HUGEPAGE);
}

}  // namespace

void prefer_huge_pages() {
#ifdef M_MMAP_THRESHOLD
  constexpr int room = 30 << 20, small_job = 2 << 20;
  // Blocks up to this size then come from the heap, which keeps what is freed.
  mallopt(M_MMAP_THRESHOLD, room + (1 << 16));
  mallopt(M_TRIM_THRESHOLD, 2 * room);
  char* block = static_cast<char*>(std::malloc(room));
  if (block != nullptr) advise_huge_pages(block + small_job, room - small_job);
  std::free(block);
#endif
}

}  // namespace wavesmith::cli

// For the tables of sources that outgrow that room. Sanitizers bring their own.
#ifndef WAVESMITH_SANITIZED
void* operator new(std::size_t size) {
  char* block = static_cast<char*>(std::malloc(size == 0 ? 1 : size));
  if (block == nullptr) throw std::bad_alloc();
  if (size >= 4 << 20) wavesmith::cli::advise_huge_pages(block, size);
  return block;
}

void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*size*/) noexcept { std::free(block); }
#endif
