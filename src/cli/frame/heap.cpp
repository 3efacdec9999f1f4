// The program asks for huge pages for its largest tables, where faults and TLB misses would make time grow faster than
// the input. Smaller ones get plain pages, all at once: in a virtual machine, a huge page is often one that the host
// must fetch first. So room that may never be used is best reserved in a ByteBuffer, which does not come from here.
#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <new>

#include "base/bytes.hpp"
#include "base/pages.hpp"

#ifndef WAVESMITH_SANITIZED  // sanitizers bring their own

void* operator new(std::size_t size) {
  constexpr std::size_t large = 16 << 20, huge_page = 2 << 20;
  char* block = static_cast<char*>(std::malloc(size == 0 ? 1 : size));
  if (block == nullptr) throw std::bad_alloc();
  if (size >= large) {
    const std::size_t skipped = wavesmith::core::align_up(std::uintptr_t(block), huge_page) - std::uintptr_t(block);
    madvise(block + skipped, (size - skipped) / huge_page * huge_page, MADV_HUGEPAGE);
  } else {
    wavesmith::core::prefault(block, size);
  }
  return block;
}

void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*size*/) noexcept { std::free(block); }

#endif
