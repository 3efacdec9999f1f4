#include "object/container/bundle.hpp"

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "object/bounds.hpp"
#include "object/container/bundle_writer.hpp"

namespace wavesmith::core {
namespace {

// `start` is the bundle, or the first part of one that has `size` bytes.
std::uint64_t read_table(Window& from, Range start, std::uint64_t size, std::string_view whole,
                         const BundleTableVisitor& visit) {
  std::uint64_t at = bundle_magic.size();
  const auto next = [&](std::string_view part) {
    return load<std::uint64_t>(from[within(start, std::exchange(at, at + 8), 8, part, whole)].data());
  };
  const std::uint64_t count = next("the number of entries");
  if (count > size / 24) throw_error("the bundle claims {} entries, more than its {} bytes can hold", count, size);
  std::uint64_t end = 0;
  std::uint64_t total = 0;
  for (std::uint64_t i = 0; i < count; ++i) {
    BundleTableEntry entry{.field = at};
    const std::uint64_t offset = next("an entry's offset");
    const std::uint64_t length = next("an entry's size");
    const std::uint64_t id_size = next("the size of an entry's ID");
    const Range id = within(start, at, id_size, "an entry's ID", whole);
    if (id_size == 0 || id_size > longest_entry_name)
      throw_error("entry {} of the bundle has an ID of {} bytes", i, id_size);
    entry.id = text_of(from[id]);
    entry.contents = {offset, length};
    at += id_size;
    if (length != 0 && (offset > size || length > size - offset)) {
      entry.problem =
          format("its {} bytes at offset {:#x} run past the end of the bundle, which has {}", length, offset, size);
    } else if (length != 0) {
      total += length;
      if (total > size) throw_error("entry {} of the bundle overlaps others", i);
      end = std::max(end, offset + length);
    }
    visit(entry);
  }
  return std::max(end, at);
}

// Version 1 does not say where its stream ends, so ever more is read until the end is in it.
std::uint64_t stream_size(Window& from, Compression method, Range rest, std::uint64_t size) {
  constexpr std::uint64_t first_try = 1 << 12;
  const std::uint64_t most = std::min(rest.size, size + size / 8 + first_try);  // no compressor adds more
  for (std::uint64_t tried = first_try;; tried *= 4) {
    try {
      return compressed_size(method, from[rest.part(0, tried)], size);
    } catch (const Error&) {
      if (tried >= most) throw;
    }
  }
}

}  // namespace

std::uint64_t read_bundle_table(Window& from, Range rest, const BundleTableVisitor& visit) {
  return read_table(from, rest, rest.size, "the bundle", visit);
}

// After the magic come a version, a method, the total size (not in version 1), the data's size and a hash.
CompressedBundle read_compressed_header(Window& from, Range rest, std::uint64_t decompressed_limit) {
  std::uint64_t at = compressed_bundle_magic.size();
  const auto next = [&](std::size_t width) {
    std::uint64_t value = 0;
    const Range field = within(rest, std::exchange(at, at + width), width, "a header's field", "the bundle");
    std::memcpy(&value, from[field].data(), width);
    return value;
  };
  const std::uint64_t version = next(2);
  const std::uint64_t method = next(2);
  if (version < 1 || version > 3) throw_error("the compressed bundle has version {}; 1 to 3 are known", version);
  if (method > 1) throw_error("the compressed bundle has method {}; 0 (zlib) and 1 (zstd) are known", method);
  const std::size_t width = version == 3 ? 8 : 4;
  std::uint64_t total = version == 1 ? 0 : next(width);
  const std::uint64_t size = next(width);
  const std::uint64_t hash = next(8);
  check_decompressed_size("the bundle", size, decompressed_limit);
  if (version == 1) total = at + stream_size(from, Compression(method), rest.part(at), size);
  if (total < at) throw_error("the compressed bundle claims {} bytes, fewer than its header has", total);
  const Range stream = within(rest, 0, total, "the compressed bundle", "what remains").part(at);
  return {unsigned(version), total, {Compression(method), stream, size, hash}};
}

void read_bundle_table(Window& from, const PackedData& data, const BundleTableVisitor& visit) {
  constexpr std::size_t first_look = 1 << 16;             // holds the table of any real bundle
  constexpr std::size_t first_look_compressed = 1 << 18;  // holds that, however it falls into zstd's blocks of 128 KiB
  std::vector<std::uint8_t> start(std::min<std::uint64_t>(data.size, first_look));
  decompress(data.method, from[data.compressed.part(0, first_look_compressed)], start, false);
  if (!text_of(start).starts_with(bundle_magic)) throw_error("the compressed data is no offload bundle");
  const RangeReader table({start});
  Window window(table);
  read_table(window, table.whole(), data.size, "the part of a compressed bundle that may hold its table", visit);
}

SharedBytes unpack(const RangeReader& file, const PackedData& data, bool verify) {
  const SharedBytes compressed = file.read(data.compressed);
  const std::shared_ptr<std::uint8_t[]> block(new std::uint8_t[data.size]);
  const std::span room(block.get(), data.size);
  decompress(data.method, compressed.bytes, room, true);
  if (verify && data.hash && bundle_hash(room) != *data.hash)
    throw_error("the compressed bundle is damaged: its contents do not have the hash that its header gives");
  return {room, block};
}

Draft replace_in_bundle(const RangeReader& bundle, std::span<const Replacement> replacements) {
  std::vector<BundleTableEntry> entries;
  Window window(bundle);
  read_bundle_table(window, bundle.whole(), [&](const BundleTableEntry& entry) {
    if (!entry.problem.empty()) throw_error("the entry '{}' is damaged: {}", entry.id, entry.problem);
    entries.push_back(entry);
  });
  Edits edits(bundle);
  for (const Replacement& each : replacements) {
    std::uint64_t next = UINT64_MAX;
    for (const BundleTableEntry& entry : entries) {
      if (entry.contents.size != 0 && entry.contents.offset >= each.old.end())
        next = std::min(next, entry.contents.offset);
    }
    next == UINT64_MAX ? edits.replace(each.old, each.draft)
                       : edits.fit(each.old, next - each.old.offset, each.draft, apparent_alignment(next));
  }
  const std::uint64_t size = edits.moved(bundle.whole().size);
  for (const BundleTableEntry& entry : entries) {
    const auto replaced = std::ranges::find(replacements, entry.contents, &Replacement::old);
    // An empty entry may lie in padding that is gone.
    edits.set(entry.field, Range{std::min(edits.moved(entry.contents.offset), size),
                                 replaced == replacements.end() ? entry.contents.size : replaced->draft.size()});
  }
  return edits.finish();
}

Draft replace_in_compressed_bundle(const RangeReader& bundle, std::span<const Replacement> replacements) {
  Window window(bundle);
  const CompressedBundle old = read_compressed_header(window, bundle.whole(), UINT64_MAX);  // the scan has checked it
  const std::vector<std::uint8_t> plain =
      replace_in_bundle(RangeReader(unpack(bundle, old.data, true)), replacements).bytes();
  return Draft(compress_bundle(plain, {old.version, old.data.method}));
}

}  // namespace wavesmith::core
