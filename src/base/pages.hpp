// Fresh memory is a large part of a short run, and most of its cost is taking a fault for each page.
#pragma once

#include <cstddef>

namespace wavesmith::core {

/// Has the system supply the pages of a block that is about to be filled, all at once. It is only a hint.
void prefault(void* block, std::size_t size);

}  // namespace wavesmith::core
