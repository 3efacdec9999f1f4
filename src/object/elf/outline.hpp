// The tables of an ELF file without its code and data, which are most of a library.
#pragma once

#include <cstdint>

#include "base/io/range_reader.hpp"

namespace wavesmith::core {

/// Each has all that the one before it has.
enum class Detail : std::uint8_t {
  sections,  ///< Enough to make an ElfFile.
  target,    ///< And for its target and notes, but perhaps without the sections' names.
  kernels,   ///< And for its symbols, and `find_kernels`.
  whole,
};

/// Bytes that the detail does not call for may read as zeros.
SharedBytes read_outline(const RangeReader& reader, Range range, Detail detail);

}  // namespace wavesmith::core
