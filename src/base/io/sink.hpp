// Where output goes, a piece at a time.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"

namespace wavesmith::core {

inline Bytes bytes_of(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}
inline std::string_view text_of(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

class Sink {
 public:
  Sink() = default;
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  virtual ~Sink() = default;

  /// A hint that `size` more bytes will follow.
  virtual void expect(std::size_t /*size*/) {}
  virtual void write(Bytes bytes) = 0;
};

/// Appends to a std::string or a std::vector<std::uint8_t>.
template <typename Container>
class MemorySink final : public Sink {
 public:
  explicit MemorySink(Container& out) : out_(out) {}
  void expect(std::size_t size) override { out_.reserve(out_.size() + size); }
  void write(Bytes bytes) override {
    const auto* first = reinterpret_cast<const typename Container::value_type*>(bytes.data());
    out_.insert(out_.end(), first, first + bytes.size());
  }

 private:
  Container& out_;
};

}  // namespace wavesmith::core
