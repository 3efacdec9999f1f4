// Input that stays as it was read, and output that appears whole or not at all.
// The path "-" is standard input or output. Failures throw an Error that names the path and the cause.
//
// Nothing is mapped: a mapped file changes under its reader, and kills the process if it shrinks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/bytes.hpp"
#include "base/io/sink.hpp"
#include "base/pages.hpp"

namespace wavesmith::core {

/// A file that is being read. Each read of a regular one gives what it held when it was opened, or throws.
class OpenFile {
 public:
  /// The most that is read into memory in one piece.
  static constexpr std::uint64_t largest_piece = std::uint64_t(1) << 32;

  explicit OpenFile(std::string path);
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile();

  /// 0 for a stream, such as a pipe, a device or a file in /proc.
  [[nodiscard]] std::uint64_t size() const { return size_; }
  /// Fills `out` from a regular file. Safe to call from many threads.
  void read(std::uint64_t offset, std::span<std::uint8_t> out) const;
  void check_unchanged() const;
  void check_piece(std::uint64_t size) const;

 private:
  friend class InputFile;

  struct Stamp {
    std::int64_t size, modified, changed;
    std::uint64_t links, mode;
  };

  [[nodiscard]] Stamp stamp() const;
  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset, std::span<std::uint8_t> out) const;
  [[noreturn]] void fail() const;

  std::string path_;
  int descriptor_ = -1;
  std::uint64_t start_ = 0;  // standard input may have been read in part
  std::uint64_t size_ = 0;
  Stamp opened_{};
};

/// A copy of the contents of a file, pipe or device. They keep their address when this is moved.
class InputFile {
 public:
  /// Zero bytes after a text: at least the `text_padding` of syntax/cursor.hpp.
  static constexpr std::size_t padding = 64;
  /// The most that is read from something with no known size, such as a pipe or /dev/zero.
  static constexpr std::size_t default_stream_limit = std::size_t(3) << 29;

  static InputFile binary(const std::string& path, std::size_t stream_limit = default_stream_limit);
  static InputFile binary(const OpenFile& from, std::size_t stream_limit = default_stream_limit);
  /// Ends with '\n', which is added if the file lacks it, and `padding` zero bytes follow that.
  static InputFile source(const std::string& path, std::size_t stream_limit = default_stream_limit);
  static InputFile source(const OpenFile& from, std::size_t stream_limit = default_stream_limit);
  /// The same promise for a copy of text that is already in memory.
  static InputFile source_from(std::string_view text);

  [[nodiscard]] Bytes bytes() const { return {data_.get(), size_}; }
  [[nodiscard]] std::string_view text() const { return text_of(bytes()); }
  /// Without the line end that was added to a source.
  [[nodiscard]] std::size_t original_size() const { return size_ - added_; }

 private:
  void read_stream(const OpenFile& from, std::size_t limit);
  void finish_source();

  MemoryBlock data_;
  std::size_t size_ = 0;
  std::size_t added_ = 0;
};

/// Until `commit`, a regular file has no name, so neither an error nor a signal leaves part of it behind or harms an
/// older file, whose owner and permissions it then takes. Devices and pipes are written directly. Writes are not
/// buffered.
class OutputFile final : public Sink {
 public:
  explicit OutputFile(std::string path, bool executable = false);
  ~OutputFile() override;

  void write(Bytes bytes) override;
  void commit();
  /// Fails if a file has this name by now.
  void commit_as_new();

  [[nodiscard]] bool is_terminal() const;

 private:
  [[noreturn]] void fail() const;
  bool link_as(const char* name) const;

  std::string path_;
  std::string destination_;  // path_ with its links followed; empty when writing directly
  std::string temporary_;    // the file's passing name, while it has one
  int descriptor_ = -1;
};

void write_file(const std::string& path, Bytes bytes);

/// Whether a path names a file that is open already, such as standard output. It is written directly.
bool is_stream_name(std::string_view path);

/// Where a write to `path` lands, even if nothing is there yet.
std::string follow_links(std::string path);

}  // namespace wavesmith::core
