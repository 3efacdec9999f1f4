// A debug section whose fields may wait for a linker.
#pragma once

#include <functional>
#include <optional>

#include "base/byte_cursor.hpp"
#include "dwarf/constants.hpp"

namespace wavesmith::core {

struct DwarfSection {
  Bytes bytes;
  std::function<std::optional<std::uint64_t>(std::uint64_t offset)> relocated;  // may be empty if `bytes` is

  /// A field's value, as it is after linking.
  std::uint64_t read(ByteCursor& in, unsigned size) const {
    const std::uint64_t offset = in.at, value = in.fixed(size);
    return relocated(offset).value_or(value);
  }
};

/// Reads the length that opens a unit, and moves `in` past the unit.
struct UnitCursor : ByteCursor {
  explicit UnitCursor(ByteCursor& in) {
    std::uint64_t length = in.fixed(4);
    if (length == dwarf64_mark) length = in.fixed(offset_size = 8);
    at = in.at;
    in.take(length);
    data = in.data.first(in.at);
  }

  [[nodiscard]] bool at_end() const { return at >= data.size(); }

  unsigned offset_size = 4;
};

}  // namespace wavesmith::core
