// Bytes that grow at their end. Unlike a vector it never clears new room, and a large one grows without a copy.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <utility>

namespace wavesmith::core {

class ByteBuffer {
 public:
  /// How far past the end a writer may always go.
  static constexpr std::size_t slack = 96;

  [[nodiscard]] std::uint8_t* data() const { return data_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  /// How much `extend` can add at no cost.
  [[nodiscard]] std::size_t spare() const { return ready_ - std::min(ready_, size_ + slack); }
  void clear() { size_ = 0; }
  /// Room that is never used costs nothing.
  void reserve(std::size_t size);

  /// Adds `count` bytes of no particular value, and returns the first.
  std::uint8_t* extend(std::size_t count) {
    if (size_ + count + slack > ready_) [[unlikely]]
      make_ready(size_ + count + slack);
    return data() + std::exchange(size_, size_ + count);
  }

 private:
  struct Free {
    void operator()(std::uint8_t* bytes) const { std::free(bytes); }
  };

  void make_ready(std::size_t least);

  std::unique_ptr<std::uint8_t, Free> data_;
  std::size_t size_ = 0;
  std::size_t ready_ = 0;  // how far the pages have been asked for
  std::size_t capacity_ = 0;
};

}  // namespace wavesmith::core
