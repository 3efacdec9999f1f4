// Sections that are taken apart: equal strings and constants are stored once, and .eh_frame keeps one copy of each
// common record (CIE) and only the frame records (FDEs) of code that was kept.
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/io/sink.hpp"
#include "object/bounds.hpp"
#include "object/link/state.hpp"

namespace wavesmith::core::linking {
namespace {

void fill_pool(Link& link, std::uint32_t pool, std::vector<std::uint8_t> bytes) {
  Chunk& chunk = link.chunks[pool];
  chunk.data = link.pools.emplace_back(std::move(bytes));
  chunk.size = chunk.data.size();
}

// The bytes before a string's terminator, which is one entry of zeros; all the rest if there is none.
std::size_t string_length(std::string_view rest, std::size_t width) {
  if (width == 1) return std::min(rest.find('\0'), rest.size());
  std::size_t length = 0;
  while (length < rest.size() && rest.substr(length, width).find_first_not_of('\0') != std::string_view::npos)
    length += width;
  return length;
}

// lld spreads the pieces over 32 shards by their hash, and then joins the shards. Equal addresses need the same order.
constexpr unsigned shard_bits = 5;
unsigned shard_of(std::uint64_t hash) { return std::uint32_t(hash) >> (32 - shard_bits); }

struct Constant {
  std::string_view bytes;
  unsigned shard;
  std::uint64_t offset;
};

// Until the constants have their places, a piece's `output` is the index of its constant.
void split_constants(Link& link, Chunk& chunk, NameIndex& seen, std::vector<Constant>& constants) {
  const bool strings = (chunk.flags & SHF_STRINGS) != 0;
  for (std::string_view rest = text_of(chunk.data); !rest.empty();) {
    const std::uint64_t offset = chunk.size - rest.size();
    const std::size_t length = strings ? string_length(rest, chunk.entry_size) : chunk.entry_size;
    if (strings && length == rest.size()) return report(link, chunk, offset, "this mergeable string has no terminator");
    const std::string_view bytes = rest.substr(0, strings ? length + chunk.entry_size : length);
    const auto [entry, is_new] = seen.try_emplace(bytes, constants.size());
    if (is_new) constants.push_back({bytes, shard_of(XXH3_64bits(rest.data(), length)), 0});
    chunk.pieces.push_back({offset, entry->second});
    rest.remove_prefix(bytes.size());
  }
}

struct Record {
  std::uint32_t chunk;
  std::size_t piece;
  Bytes bytes;
};

class FrameMerger {
 public:
  explicit FrameMerger(Link& link) : link_(link) {}

  void split(std::uint32_t index) {
    Chunk& chunk = link_.chunks[index];
    std::map<std::uint64_t, const Relocation*> relocations;
    for (const Relocation& relocation : chunk.relocations) relocations.emplace(relocation.offset, &relocation);
    std::map<std::uint64_t, std::size_t> families_here;  // by the CIE's offset

    for (std::uint64_t at = 0; at < chunk.size;) {
      const std::uint64_t size = holds(chunk.data, at, 4) ? 4 + std::uint64_t(load<std::uint32_t>(&chunk.data[at])) : 0;
      chunk.pieces.push_back({at});
      if (size == 4) return;
      if (size < 8 || !holds(chunk.data, at, size)) return report(link_, chunk, at, "this frame record is cut short");
      const Record record{index, chunk.pieces.size() - 1, chunk.data.subspan(at, size)};
      const auto first = relocations.lower_bound(at);
      const LinkSymbol* symbol =
          first != relocations.end() && first->first < at + size ? symbol_of(link_, chunk, *first->second) : nullptr;

      if (const auto back = load<std::uint32_t>(&record.bytes[4]); back == 0) {
        const auto [entry, is_new] = known_.try_emplace({text_of(record.bytes), symbol}, families_.size());
        if (is_new) families_.push_back({record});
        families_here[at] = entry->second;
      } else if (const auto family = families_here.find(at + 4 - back); family == families_here.end()) {
        return report(link_, chunk, at, "this frame record points to no CIE");
      } else if (symbol != nullptr && is_real_section(symbol->section)) {
        families_[family->second].push_back(record);
      }
      at += size;
    }
  }

  std::vector<std::uint8_t> join() {
    std::vector<std::uint8_t> bytes;
    for (const std::vector<Record>& family : families_) {
      const std::size_t common = bytes.size();
      for (const Record& record : family) {
        const std::size_t at = bytes.size();
        link_.chunks[record.chunk].pieces[record.piece].output = at;
        bytes.insert(bytes.end(), record.bytes.begin(), record.bytes.end());
        if (at != common) store(&bytes[at + 4], std::uint32_t(at + 4 - common));
      }
    }
    bytes.resize(bytes.size() + 4);  // the terminator
    return bytes;
  }

 private:
  Link& link_;
  std::vector<std::vector<Record>> families_;                                    // each a CIE, then its FDEs
  std::map<std::pair<std::string_view, const LinkSymbol*>, std::size_t> known_;  // by bytes and personality routine
};

}  // namespace

bool is_mergeable(const Chunk& chunk) {
  return (chunk.flags & SHF_MERGE) != 0 && chunk.entry_size != 0 && !chunk.data.empty() && chunk.relocations.empty();
}

void merge_constants(Link& link, std::uint32_t pool, std::span<const std::uint32_t> members) {
  NameIndex seen;
  std::vector<Constant> constants;
  std::uint64_t alignment = 1;
  for (const std::uint32_t member : members) {
    Chunk& chunk = link.chunks[member];
    chunk.pool = pool;
    alignment = std::max(alignment, chunk.alignment);
    split_constants(link, chunk, seen, constants);
  }

  std::array<std::uint64_t, 1U << shard_bits> shards{};  // their sizes, then their starts
  for (Constant& constant : constants) {
    constant.offset = align_up(shards[constant.shard], alignment);
    shards[constant.shard] = constant.offset + constant.bytes.size();
  }
  std::uint64_t size = 0;
  for (std::uint64_t& shard : shards) {
    if (shard != 0) size = align_up(size, alignment);
    size += std::exchange(shard, size);
  }
  check_size(link, link.pooled_size += size);

  std::vector<std::uint8_t> bytes(size);
  for (Constant& constant : constants) {
    constant.offset += shards[constant.shard];
    std::memcpy(&bytes[constant.offset], constant.bytes.data(), constant.bytes.size());
  }
  for (const std::uint32_t member : members) {
    for (Piece& piece : link.chunks[member].pieces) piece.output = constants[piece.output].offset;
  }
  fill_pool(link, pool, std::move(bytes));
  link.chunks[pool].alignment = alignment;
  std::uint64_t& output_alignment = link.outputs[link.chunks[pool].output].header.sh_addralign;
  output_alignment = std::max(output_alignment, alignment);
}

bool is_eh_frame(const Chunk& chunk) { return chunk.name == ".eh_frame" && chunk.type != SHT_NOBITS; }

void merge_frames(Link& link) {
  FrameMerger merger(link);
  std::vector<std::uint32_t> members;
  std::uint64_t alignment = 1;
  for (std::uint32_t i = 0; i < link.chunks.size(); ++i) {
    if (link.chunks[i].discarded || !is_eh_frame(link.chunks[i])) continue;
    merger.split(i);
    members.push_back(i);
    alignment = std::max(alignment, link.chunks[i].alignment);
  }
  if (members.empty()) return;
  const std::uint32_t pool = add_table(link, {.name = ".eh_frame", .flags = SHF_ALLOC, .alignment = alignment});
  for (const std::uint32_t member : members) link.chunks[member].pool = pool;
  fill_pool(link, pool, merger.join());
}

std::uint64_t moved_offset(const Chunk& chunk, std::uint64_t offset) {
  if (chunk.pieces.empty()) return offset;
  const Piece& piece = std::partition_point(chunk.pieces.begin(), chunk.pieces.end(),
                                            [&](const Piece& candidate) { return candidate.input <= offset; })[-1];
  return piece.output == Piece::dropped ? Piece::dropped : piece.output + (offset - piece.input);
}

}  // namespace wavesmith::core::linking
