#include "cli/heap.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>

#include "base/bytes.hpp"

namespace wavesmith::cli {

void prefer_huge_pages() {
#ifdef M_MMAP_THRESHOLD
  constexpr std::size_t room = 30 << 20, small_job = 1 << 18, page = 1 << 16;
  // Blocks up to this size then come from the heap, which keeps what is freed.
  mallopt(M_MMAP_THRESHOLD, room + page);
  mallopt(M_TRIM_THRESHOLD, 2 * room);
  char* block = static_cast<char*>(std::malloc(room));
  if (block == nullptr) return;
  const std::size_t skipped = core::align_up(std::uintptr_t(block) + small_job, page) - std::uintptr_t(block);
  madvise(block + skipped, room - skipped - page, MADV_HUGEPAGE);
  std::free(block);
#endif
}

}  // namespace wavesmith::cli
