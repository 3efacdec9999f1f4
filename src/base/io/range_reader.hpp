// Reads parts of a file that may be far larger than what is wanted of it, such as a library with a gigabyte of code.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "base/io/files.hpp"

namespace wavesmith::core {

struct Range {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  bool operator==(const Range&) const = default;
  [[nodiscard]] std::uint64_t end() const { return offset + size; }
  /// As much as there is of the `most` bytes from `start` on.
  [[nodiscard]] Range part(std::uint64_t start, std::uint64_t most = UINT64_MAX) const {
    start = std::min(start, size);
    return {offset + start, std::min(most, size - start)};
  }
};

/// `owner` keeps the bytes alive. It is null if the library's caller does.
struct SharedBytes {
  Bytes bytes;
  std::shared_ptr<const void> owner;
};

/// Over bytes in memory, or an open file. Ranges must lie within `whole()`. Safe to use from many threads.
class RangeReader {
 public:
  explicit RangeReader(SharedBytes contents) : contents_(std::move(contents)) {}
  /// A stream or a small file is read at once, and closed.
  static RangeReader open(const std::string& path);

  [[nodiscard]] Range whole() const { return {0, file_ ? range_.size : contents_.bytes.size()}; }
  [[nodiscard]] SharedBytes read(Range range) const;
  /// A reader whose offsets count from the start of the range.
  [[nodiscard]] RangeReader part(Range range) const;
  void check_unchanged() const;

 private:
  friend class Sketch;

  SharedBytes contents_;
  std::shared_ptr<const OpenFile> file_;
  Range range_;  // of that file
};

/// For stepping through tables: many small reads, of which most need no system call.
class Window {
 public:
  explicit Window(const RangeReader& reader) : reader_(reader) {}

  /// The bytes last until the next call.
  Bytes operator[](Range range);

 private:
  const RangeReader& reader_;
  std::uint64_t offset_ = 0;
  SharedBytes held_;
};

/// A range at its full length, of which only the parts that have been filled are sure to be read. The rest may be
/// zeros. It lets code that parses in place work on a few tables of something huge.
class Sketch {
 public:
  Sketch(const RangeReader& reader, Range range);

  [[nodiscard]] const SharedBytes& contents() const { return contents_; }
  [[nodiscard]] bool is_complete() const { return room_ == nullptr; }
  /// What lies past the end is left out.
  void fill(std::uint64_t offset, std::uint64_t size);

 private:
  const RangeReader& reader_;
  Range range_;
  SharedBytes contents_;
  std::uint8_t* room_ = nullptr;
  std::uint64_t filled_ = 0;
};

}  // namespace wavesmith::core
