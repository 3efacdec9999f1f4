#include "object/container/draft.hpp"

#include <algorithm>
#include <memory>

#include "object/bounds.hpp"

namespace wavesmith::core {

Draft::Draft(std::vector<std::uint8_t> bytes) {
  const auto owned = std::make_shared<const std::vector<std::uint8_t>>(std::move(bytes));
  append(RangeReader({*owned, owned}));
}

void Draft::append(const RangeReader& contents) {
  chunks_.push_back({contents, contents.whole().size});
  size_ += contents.whole().size;
}

void Draft::append(const Draft& other) {
  chunks_.insert(chunks_.end(), other.chunks_.begin(), other.chunks_.end());
  size_ += other.size_;
}

void Draft::pad_to(std::uint64_t size) {
  if (size <= size_) return;
  chunks_.push_back({std::nullopt, size - size_});
  size_ = size;
}

void Draft::write(Sink& out) const {
  constexpr std::uint64_t step = 1 << 20;
  std::vector<std::uint8_t> zeros;
  out.expect(size_);
  for (const Chunk& chunk : chunks_) {
    for (Range rest{0, chunk.size}; rest.size != 0; rest = rest.part(step)) {
      if (chunk.contents) {
        out.write(chunk.contents->read(rest.part(0, step)).bytes);
      } else {
        zeros.resize(std::min(rest.size, step));
        out.write(zeros);
      }
    }
  }
}

std::vector<std::uint8_t> Draft::bytes() const {
  std::vector<std::uint8_t> all;
  MemorySink sink(all);
  write(sink);
  return all;
}

std::optional<Range> Draft::relocate(Range old) const {
  std::optional<Range> found;
  for (const Move& move : moves_) {
    if (move.from.offset == old.offset && move.from.size == old.size) return move.to;
    const std::uint64_t distance = old.offset - move.from.offset;
    if (distance == 0 || (move.kept && distance < move.from.size)) found = {move.to.offset + distance, old.size};
  }
  return found;
}

bool parts_stay(const Replacement& replacement) {
  return std::ranges::all_of(replacement.parts, [&](Range part) {
    const std::optional<Range> now = replacement.draft.relocate(part);
    return now && now->offset == part.offset;
  });
}

void Edits::add(Edit edit) {
  if (edit.taken != edit.given) resizing_.push_back(edits_.size());
  edits_.push_back(std::move(edit));
}

void Edits::fit(Range old, std::uint64_t room, Draft draft, std::uint64_t alignment) {
  const std::uint64_t size = draft.size();
  const std::uint64_t taken = std::max(old.size, std::min(size, room));
  add({old, taken, size <= room ? taken : room + align_up(size - room, alignment), std::move(draft)});
}

void Edits::overwrite(std::uint64_t offset, Bytes bytes) {
  replace({offset, bytes.size()}, Draft(std::vector<std::uint8_t>(bytes.begin(), bytes.end())));
}

std::uint64_t Edits::moved(std::uint64_t offset) const {
  std::uint64_t result = offset;
  for (const std::size_t index : resizing_) {
    const Edit& edit = edits_[index];
    if (edit.old.offset + edit.taken <= offset) result += edit.given - edit.taken;
  }
  return result;
}

Draft Edits::finish() {
  std::ranges::stable_sort(edits_, {}, [](const Edit& edit) { return edit.old.offset; });
  const Range whole = original_.whole();
  Draft result;
  std::uint64_t at = 0;
  const auto keep_up_to = [&](std::uint64_t end) {
    if (end == at) return;
    result.moves_.push_back({{at, end - at}, {result.size(), end - at}, true});
    result.append(original_.part({at, end - at}));
  };
  for (const Edit& edit : edits_) {
    if (edit.old.offset < at) throw_error("two of its parts overlap at offset {:#x}", edit.old.offset);
    check_within(whole.size, edit.old.offset, edit.taken, "a part that must change", "the file");
    keep_up_to(edit.old.offset);
    const std::uint64_t start = result.size();
    result.moves_.push_back({edit.old, {start, edit.draft.size()}, false});
    for (Draft::Move move : edit.draft.moves_) {
      move.from.offset += edit.old.offset;
      move.to.offset += start;
      result.moves_.push_back(move);
    }
    result.append(edit.draft);
    result.pad_to(start + edit.given);
    at = edit.old.offset + edit.taken;
  }
  keep_up_to(whole.size);
  return result;
}

}  // namespace wavesmith::core
