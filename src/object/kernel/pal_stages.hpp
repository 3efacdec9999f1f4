// The shaders of a PAL pipeline, and their wave sizes. There are no descriptors: only the metadata says.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "object/kernel/kernels.hpp"

namespace wavesmith::core {

using EntryPoints = std::set<std::string, std::less<>>;

/// The stages' usual names, and those that the metadata gives. In older pipelines their symbols are local.
EntryPoints pal_entry_points(const ElfFile& file);

/// What the register pairs of an older pipeline say that each stage uses.
std::vector<KernelMetadata> read_pal_pair_counts(const ElfFile& file);

/// Sets `wave_size` where the stage's `.wavefront_size` or its registers give it. A function of no stage gets the size
/// that all stages share. A damaged note gives none.
void find_pal_wave_sizes(const ElfFile& file, std::span<KernelSymbol> kernels);

}  // namespace wavesmith::core
