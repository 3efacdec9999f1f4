// What an object says of its kernels. Symbols say which there are, the descriptor what the hardware is told, and the
// metadata what the compiler knew.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "object/kernel/kernels.hpp"
#include "wavesmith/binary.hpp"

namespace wavesmith::core {

std::vector<Kernel> describe_kernels(const ElfFile& file, const Target& target, std::span<const KernelSymbol> symbols,
                                     bool with_arguments);

std::vector<wavesmith::DescriptorField> descriptor_fields(const Target& target, const KernelSymbol& symbol);

/// As YAML, with a document for each note.
std::string metadata_text(const ElfFile& file, const Target& target, const MetadataLimits& limits);
std::vector<MetadataValue> metadata_values(const ElfFile& file, const MetadataLimits& limits);

}  // namespace wavesmith::core
