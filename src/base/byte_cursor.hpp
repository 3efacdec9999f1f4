// Reads fields of varying length, one after another. Reading past the end throws.
#pragma once

#include <algorithm>

#include "base/bytes.hpp"
#include "base/format.hpp"
#include "base/io/sink.hpp"

namespace wavesmith::core {

struct ByteCursor {
  Bytes data;
  std::size_t at = 0;

  Bytes take(std::uint64_t size) {
    if (size > data.size() - at) throw_error("it is cut off at offset {:#x}", at);
    at += size;
    return data.subspan(at - size, size);
  }

  std::uint64_t fixed(std::size_t size) {
    std::uint64_t value = 0;
    const Bytes bytes = take(size);
    std::copy_n(bytes.begin(), std::min(size, sizeof value), reinterpret_cast<std::uint8_t*>(&value));
    return value;
  }

  std::string_view string() {
    const std::string_view rest = text_of(data).substr(at);
    const std::string_view text = rest.substr(0, rest.find('\0'));
    take(text.size() + 1);
    return text;
  }
};

}  // namespace wavesmith::core
