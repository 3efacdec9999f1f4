#include "base/io/range_reader.hpp"

#include <algorithm>

namespace wavesmith::core {

RangeReader RangeReader::open(const std::string& path) {
  // It takes under a millisecond to read, and a program may keep thousands of these without running out of descriptors.
  constexpr std::uint64_t small_file = 4 << 20;
  auto file = std::make_shared<const OpenFile>(path);
  if (file->size() <= small_file) {
    const auto copy = std::make_shared<const InputFile>(InputFile::binary(*file));
    return RangeReader({copy->bytes(), copy});
  }
  RangeReader reader({});
  reader.range_ = {0, file->size()};
  reader.file_ = std::move(file);
  return reader;
}

SharedBytes RangeReader::read(Range range) const {
  if (!file_) return {contents_.bytes.subspan(range.offset, range.size), contents_.owner};
  file_->check_piece(range.size);
  MemoryBlock block = dense_block(range.size);
  const std::span room(block.get(), range.size);
  file_->read(range_.offset + range.offset, room);
  return {room, std::move(block)};
}

RangeReader RangeReader::part(Range range) const {
  if (!file_) return RangeReader(read(range));
  RangeReader reader = *this;
  reader.range_ = range_.part(range.offset, range.size);
  return reader;
}

void RangeReader::check_unchanged() const {
  if (file_) file_->check_unchanged();
}

Bytes Window::operator[](Range range) {
  constexpr std::uint64_t least = 1 << 14;
  if (range.offset < offset_ || range.offset + range.size > offset_ + held_.bytes.size()) {
    held_ = {};
    held_ = reader_.read(reader_.whole().part(range.offset, std::max(range.size, least)));
    offset_ = range.offset;
  }
  return held_.bytes.subspan(range.offset - offset_, range.size);
}

Sketch::Sketch(const RangeReader& reader, Range range) : reader_(reader), range_(range) {
  constexpr std::uint64_t cheaper_whole = 120 << 10;  // and malloc reuses such blocks
  if (!reader.file_ || range.size <= cheaper_whole) {
    contents_ = reader.read(range);
    return;
  }
  MemoryBlock block = sparse_block(range.size);
  room_ = block.get();
  contents_ = {{room_, range.size}, std::move(block)};
}

void Sketch::fill(std::uint64_t offset, std::uint64_t size) {
  const Range part = range_.part(offset, size);
  if (is_complete() || part.size == 0) return;
  reader_.file_->check_piece(filled_ += part.size);
  prefault(room_ + offset, part.size);
  reader_.file_->read(reader_.range_.offset + part.offset, {room_ + offset, part.size});
}

}  // namespace wavesmith::core
