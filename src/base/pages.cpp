#include "base/pages.hpp"

#include <sys/mman.h>

#include <cstdint>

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

}  // namespace wavesmith::core
