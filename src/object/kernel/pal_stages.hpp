// The wave size of each shader in a PAL pipeline. There are no descriptors: only the metadata says.
#pragma once

#include "object/kernel/kernels.hpp"

namespace wavesmith::core {

/// Sets `wave_size` where the stage's `.wavefront_size` or its registers give it. A function of no stage gets the size
/// that all stages share. A damaged note gives none.
void find_pal_wave_sizes(const ElfFile& file, std::span<KernelSymbol> kernels);

}  // namespace wavesmith::core
