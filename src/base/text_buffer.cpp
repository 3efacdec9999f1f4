#include "base/text_buffer.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>
#include <utility>

namespace wavesmith::core {
namespace {

constexpr std::size_t first_size = 1 << 10;
constexpr std::size_t chunk_size = 1 << 17;  // fits a level 2 cache, with room for the kernel's copy

}  // namespace

TextBuffer::TextBuffer(TextBuffer&& other) noexcept { *this = std::move(other); }

TextBuffer& TextBuffer::operator=(TextBuffer&& other) noexcept {
  std::swap(begin_, other.begin_);
  std::swap(end_, other.end_);
  std::swap(limit_, other.limit_);
  std::swap(sink_, other.sink_);
  return *this;
}

TextBuffer::~TextBuffer() { std::free(begin_); }

void TextBuffer::flush() {
  if (sink_ == nullptr || end_ == begin_) return;
  const Bytes pending = bytes_of(text());
  clear();
  sink_->write(pending);
}

void TextBuffer::make_room(std::size_t size) {
  // A file system takes whole, aligned chunks faster than any other pieces.
  if (const std::size_t whole = text().size() / chunk_size * chunk_size; sink_ != nullptr && whole != 0) {
    char* const end = std::exchange(end_, begin_);
    sink_->write(bytes_of({begin_, whole}));
    end_ = std::copy(begin_ + whole, end, begin_);
  }
  if (size <= std::size_t(limit_ - end_)) return;
  const std::size_t used = end_ - begin_;
  const std::size_t capacity =
      sink_ != nullptr ? chunk_size + std::max(size, chunk_size / 4) : std::max({used + size, 2 * used, first_size});
  // Unlike new, realloc moves a large block's pages without copying them.
  auto* grown = static_cast<char*>(std::realloc(begin_, capacity));
  if (grown == nullptr) throw std::bad_alloc();
  begin_ = grown;
  end_ = grown + used;
  limit_ = grown + capacity;
}

}  // namespace wavesmith::core
