// A buffer for the functions of base/put.hpp: reserve a line's room once, write through the pointer, then commit.
//
//   char* out = buffer.reserve(longest_line);
//   out = put(out, "s_nop ");
//   buffer.commit(put_decimal(out, count));
#pragma once

#include <cstddef>
#include <string_view>

#include "base/io/sink.hpp"
#include "base/put.hpp"

namespace wavesmith::core {

class TextBuffer {
 public:
  /// Keeps all the text, and grows as needed.
  TextBuffer() = default;
  /// Passes the text on in chunks that stay in the cache. Call `flush` at the end.
  explicit TextBuffer(Sink& sink) : sink_(&sink) {}
  TextBuffer(TextBuffer&& other) noexcept;
  TextBuffer& operator=(TextBuffer&& other) noexcept;
  ~TextBuffer();

  /// Room for `size` bytes and `put_slack` more. Earlier pointers into the buffer become invalid.
  char* reserve(std::size_t size) {
    if (size + put_slack > std::size_t(limit_ - end_)) [[unlikely]]
      make_room(size + put_slack);
    return end_;
  }
  void commit(char* end) { end_ = end; }

  void append(std::string_view text) {
    if (!text.empty()) commit(put(reserve(text.size()), text));
  }
  void append(char byte) { commit(put(reserve(1), byte)); }

  /// What has not gone to the sink yet.
  [[nodiscard]] std::string_view text() const { return {begin_, std::size_t(end_ - begin_)}; }
  void clear() { end_ = begin_; }
  void flush();

 private:
  void make_room(std::size_t size);

  char* begin_ = nullptr;
  char* end_ = nullptr;
  char* limit_ = nullptr;
  Sink* sink_ = nullptr;
};

}  // namespace wavesmith::core
