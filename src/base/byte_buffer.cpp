#include "base/byte_buffer.hpp"

#include <new>
#include <tuple>

#include "base/pages.hpp"

namespace wavesmith::core {

void ByteBuffer::reserve(std::size_t size) {
  if (size + slack <= capacity_) return;
  auto* moved = static_cast<std::uint8_t*>(std::realloc(data(), size + slack));
  if (moved == nullptr) throw std::bad_alloc();
  std::ignore = data_.release();
  data_.reset(moved);
  capacity_ = size + slack;
}

void ByteBuffer::make_ready(std::size_t least) {
  constexpr std::size_t longest_step = 1 << 17;  // stays in the cache until it is written
  if (least > capacity_) reserve(std::max(least, capacity_ * 2));
  const std::size_t before = std::exchange(ready_, std::min(capacity_, least + std::min(least / 2, longest_step)));
  prefault(data() + before, ready_ - before);
}

}  // namespace wavesmith::core
