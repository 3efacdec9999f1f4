// A changed copy of a file, kept as a list of pieces, so that a gigabyte that stays as it was is never in memory.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/io/range_reader.hpp"
#include "base/io/sink.hpp"

namespace wavesmith::core {

class Draft {
 public:
  Draft() = default;
  explicit Draft(const RangeReader& contents) { append(contents); }
  explicit Draft(std::vector<std::uint8_t> bytes);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  void append(const RangeReader& contents);
  void append(const Draft& other);
  /// Adds zeros, unless it is as long already.
  void pad_to(std::uint64_t size);

  void write(Sink& out) const;
  [[nodiscard]] std::vector<std::uint8_t> bytes() const;

  /// Where a part of the original is now, for a draft that Edits made. A part that was replaced, at any depth, has its
  /// new size. Nothing for a place inside one.
  [[nodiscard]] std::optional<Range> relocate(Range old) const;

 private:
  friend class Edits;

  struct Chunk {
    std::optional<RangeReader> contents;  // or zeros
    std::uint64_t size;
  };
  struct Move {
    Range from, to;
    bool kept;
  };

  std::vector<Chunk> chunks_;
  std::vector<Move> moves_;
  std::uint64_t size_ = 0;
};

/// New contents for something inside a layer. The range counts from the start of that layer.
struct Replacement {
  Range old;
  Draft draft;
  std::uint64_t room = 0;    // in a sequence: up to the start of the next
  std::vector<Range> parts;  // of a sequence: where its bundles were, from its start
};

/// Whether each bundle of a sequence starts where it did.
bool parts_stay(const Replacement& replacement);

/// Changes to a file, in any order, all by their offsets in the original.
class Edits {
 public:
  explicit Edits(RangeReader original) : original_(std::move(original)) {}

  /// What follows moves by the difference in size.
  void replace(Range old, Draft draft) { add({old, old.size, draft.size(), std::move(draft)}); }
  /// What follows, `room` bytes after the start of `old`, stays in place if it can, and else moves by a multiple of
  /// `alignment`.
  void fit(Range old, std::uint64_t room, Draft draft, std::uint64_t alignment);
  void overwrite(std::uint64_t offset, Bytes bytes);
  template <typename T>
  void set(std::uint64_t offset, const T& value) {
    overwrite(offset, {reinterpret_cast<const std::uint8_t*>(&value), sizeof value});
  }

  /// Where the edits so far put the byte that was at an offset.
  [[nodiscard]] std::uint64_t moved(std::uint64_t offset) const;
  /// Throws if edits overlap, or lie outside the original.
  [[nodiscard]] Draft finish();

 private:
  struct Edit {
    Range old;
    std::uint64_t taken;  // bytes of the original, with padding
    std::uint64_t given;  // bytes in their place
    Draft draft;
  };

  void add(Edit edit);

  RangeReader original_;
  std::vector<Edit> edits_;
  std::vector<std::size_t> resizing_;
};

/// The alignment that something at this offset is taken to need.
inline std::uint64_t apparent_alignment(std::uint64_t offset) {
  constexpr std::uint64_t page = 4096;
  return (offset | page) & -(offset | page);
}

}  // namespace wavesmith::core
