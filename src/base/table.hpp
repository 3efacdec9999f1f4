// An array of plain records that grows at its end, as a ByteBuffer does.
#pragma once

#include <new>
#include <span>
#include <type_traits>

#include "base/byte_buffer.hpp"

namespace wavesmith::core {

template <typename Record>
class Table {
  static_assert(std::is_trivially_copyable_v<Record>);

 public:
  [[nodiscard]] std::size_t size() const { return bytes_.size() / sizeof(Record); }
  [[nodiscard]] Record* begin() { return reinterpret_cast<Record*>(bytes_.data()); }
  [[nodiscard]] const Record* begin() const { return reinterpret_cast<const Record*>(bytes_.data()); }
  [[nodiscard]] Record* end() { return begin() + size(); }
  [[nodiscard]] const Record* end() const { return begin() + size(); }
  Record& operator[](std::size_t index) { return std::span(begin(), size())[index]; }
  const Record& operator[](std::size_t index) const { return std::span(begin(), size())[index]; }

  void reserve(std::size_t count) { bytes_.reserve(count * sizeof(Record)); }

  /// Returns the record's index. References to the others do not survive this.
  [[gnu::always_inline]] std::uint32_t add(Record record) {
    const auto index = std::uint32_t(size());
    new (bytes_.extend(sizeof record)) Record(record);
    return index;
  }

 private:
  ByteBuffer bytes_;
};

}  // namespace wavesmith::core
