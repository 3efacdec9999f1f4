// The program's use of the C library's heap.
#pragma once

namespace wavesmith::cli {

/// Asks for huge pages for all but the start of the heap. Faults and TLB misses are a tenth of a large job's time
/// otherwise, and a small job never gets that far.
void prefer_huge_pages();

}  // namespace wavesmith::cli
