// Checked access to bytes from a file that nobody vouches for.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/bytes.hpp"
#include "base/format.hpp"
#include "base/io/range_reader.hpp"

namespace wavesmith::core {

inline bool holds(Bytes bytes, std::uint64_t offset, std::uint64_t size) {
  return offset <= bytes.size() && size <= bytes.size() - offset;
}

/// Throws unless the range lies within `length` bytes. The names are for the message.
inline void check_within(std::uint64_t length, std::uint64_t offset, std::uint64_t size, std::string_view part,
                         std::string_view whole) {
  if (offset > length || size > length - offset) {
    throw_error("{} ({} bytes at offset {:#x}) runs past the end of {}, which has {} bytes", part, size, offset, whole,
                length);
  }
}

inline Bytes slice(Bytes bytes, std::uint64_t offset, std::uint64_t size, std::string_view part,
                   std::string_view whole = "the file") {
  check_within(bytes.size(), offset, size, part, whole);
  return bytes.subspan(offset, size);
}

/// Whether `part`, counted from the start of `range`, lies within it.
inline bool holds(Range range, Range part) {
  return part.offset <= range.size && part.size <= range.size - part.offset;
}

inline Range within(Range range, std::uint64_t offset, std::uint64_t size, std::string_view part,
                    std::string_view whole = "the file") {
  check_within(range.size, offset, size, part, whole);
  return range.part(offset, size);
}

template <typename T>
T load_checked(Bytes bytes, std::uint64_t offset, std::string_view part, std::string_view whole = "the file") {
  return load<T>(slice(bytes, offset, sizeof(T), part, whole).data());
}

/// The size of a table, or an impossibly large one if the product overflows.
inline std::uint64_t table_size(std::uint64_t count, std::uint64_t entry_size) {
  std::uint64_t size = 0;
  return __builtin_mul_overflow(count, entry_size, &size) ? UINT64_MAX : size;
}

}  // namespace wavesmith::core
