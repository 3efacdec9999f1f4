// Reads .eh_frame and .debug_frame: for each function, its rules for unwinding and the address at which each begins.
#pragma once

#include <vector>

#include "dwarf/section.hpp"

namespace wavesmith::core {

/// The register that AMDGPU's frames name for the return address: the program counter.
inline constexpr std::uint64_t usual_return_column = 16;

/// One instruction of the table, other than those that advance the address.
struct FrameRule {
  std::uint64_t address = 0;
  Bytes bytes;
};

struct FrameEntry {
  std::uint64_t begin = 0, end = 0;
  std::uint64_t size_field = 0;  // its offset in the section
  std::uint64_t return_column = 0;
  std::vector<FrameRule> rules;  // with those of its common entry
  bool advances = false;
};

/// `eh_address` is the section's, if it is .eh_frame. Throws an Error for a table that `.cfi_*` could not make again.
std::vector<FrameEntry> read_frame_table(const DwarfSection& section, std::optional<std::uint64_t> eh_address);

}  // namespace wavesmith::core
