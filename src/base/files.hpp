// Input that is mapped instead of copied, and output that appears whole or not at all.
// The path "-" is standard input or output. Failures throw an Error that names the path and the cause.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.hpp"
#include "base/sink.hpp"

namespace wavesmith::core {

/// The contents of a file, pipe or device. They keep their address when this is moved.
class InputFile {
 public:
  /// Zero bytes after a text: at least the `text_padding` of syntax/cursor.hpp.
  static constexpr std::size_t padding = 64;
  /// The most that is read from something with no known size, such as a pipe or /dev/zero.
  static constexpr std::size_t default_stream_limit = std::size_t(3) << 29;

  InputFile() = default;
  InputFile(InputFile&& other) noexcept;
  InputFile& operator=(InputFile&& other) noexcept;
  ~InputFile();

  static InputFile binary(const std::string& path, std::size_t stream_limit = default_stream_limit);
  /// Ends with '\n', which is added if the file lacks it, and `padding` zero bytes follow that.
  static InputFile source(const std::string& path, std::size_t stream_limit = default_stream_limit);
  /// The same promise for a copy of text that is already in memory.
  static InputFile source_from(std::string_view text);

  [[nodiscard]] Bytes bytes() const { return {data_, size_}; }
  [[nodiscard]] std::string_view text() const { return text_of(bytes()); }
  /// Without the line end that was added to a source.
  [[nodiscard]] std::size_t original_size() const { return size_ - added_; }

 private:
  static InputFile open(const std::string& path, std::size_t stream_limit, bool as_source);
  void reserve(std::size_t size);
  void finish_source();

  std::uint8_t* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t added_ = 0;
  std::size_t mapped_ = 0;  // the mapping's length, or 0 if data_ is from the heap
};

/// Until `commit`, a regular file has no name, so neither an error nor a signal leaves part of it behind or harms an
/// older file. Devices and pipes are written directly. Writes are not buffered.
class OutputFile final : public Sink {
 public:
  explicit OutputFile(std::string path, bool executable = false);
  ~OutputFile() override;

  void write(Bytes bytes) override;
  void commit();

  [[nodiscard]] bool is_terminal() const;

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  std::string destination_;  // path_ with its links followed; empty when writing directly
  std::string temporary_;    // the file's passing name, while it has one
  int descriptor_ = -1;
};

void write_file(const std::string& path, Bytes bytes);

}  // namespace wavesmith::core
