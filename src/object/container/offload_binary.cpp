#include "object/container/offload_binary.hpp"

#include <algorithm>
#include <cstddef>

#include "object/bounds.hpp"
#include "object/container/inventory.hpp"

namespace wavesmith::core {
namespace {

constexpr std::string_view whole_name = "the offload binary";
constexpr std::uint32_t only_metadata = 1;

struct BinaryHeader {
  char magic[4];
  std::uint32_t version;
  std::uint64_t size;
  std::uint64_t entries;
  std::uint64_t count;  // in version 1, the size of the one entry
};

struct BinaryEntry {
  std::uint16_t image_kind;
  std::uint16_t producer;
  std::uint32_t flags;
  std::uint64_t strings;
  std::uint64_t string_count;
  Range image;
};

// The offsets of a key and its value. Version 2 adds the value's size.
std::uint64_t pair_size(const BinaryHeader& header) { return header.version == 1 ? 16 : 24; }

BinaryHeader read_header(Window& from, Range rest) {
  auto header = load<BinaryHeader>(from[within(rest, 0, sizeof(BinaryHeader), "the header", whole_name)].data());
  if (header.version != 1 && header.version != 2)
    throw_error("the offload binary has version {}; 1 and 2 are known", header.version);
  if (header.version == 1) header.count = 1;
  if (header.size < sizeof header)
    throw_error("the offload binary claims {} bytes, fewer than its header has", header.size);
  check_within(rest.size, 0, header.size, whole_name, "what remains");
  check_within(header.size, header.entries, table_size(header.count, sizeof(BinaryEntry)), "the table of entries",
               whole_name);
  if (header.count > most_members)
    throw_error("the offload binary has more than the limit of {} entries", most_members);
  return header;
}

std::vector<BinaryEntry> read_entries(Window& from, Range binary, const BinaryHeader& header) {
  std::vector<BinaryEntry> entries;
  std::uint64_t total = 0;
  for (std::uint64_t i = 0; i < header.count; ++i) {
    const Range place = binary.part(header.entries + i * sizeof(BinaryEntry), sizeof(BinaryEntry));
    const BinaryEntry& entry = entries.emplace_back(load<BinaryEntry>(from[place].data()));
    const std::uint64_t map_size = table_size(entry.string_count, pair_size(header));
    check_within(binary.size, entry.strings, map_size, "an entry's strings", whole_name);
    total += map_size + (holds(binary, entry.image) ? entry.image.size : 0);
    if (total > binary.size) throw_error("entry {} of the offload binary overlaps others", i);
  }
  return entries;
}

std::string read_string(Window& from, Range binary, std::uint64_t offset, std::uint64_t most) {
  check_within(binary.size, offset, 1, "a string", whole_name);
  const std::string_view text = text_of(from[binary.part(offset, most)]);
  return std::string(text.substr(0, text.find('\0')));
}

void read_target(Window& from, Range binary, const BinaryHeader& header, const BinaryEntry& entry,
                 OffloadImage& image) {
  constexpr std::uint64_t longest = 256;
  for (std::uint64_t i = 0; i < entry.string_count; ++i) {
    const Bytes pair = from[binary.part(entry.strings + i * pair_size(header), pair_size(header))];
    const auto value = load<std::uint64_t>(&pair[8]);
    const std::uint64_t most = header.version == 1 ? longest : std::min(longest, load<std::uint64_t>(&pair[16]));
    const std::string key = read_string(from, binary, load<std::uint64_t>(pair.data()), longest);
    if (key == "triple") image.triple = read_string(from, binary, value, most);
    if (key == "arch") image.arch = read_string(from, binary, value, most);
  }
}

// HIP was 3 before the kinds became bits.
std::string_view producer_name(unsigned kind) {
  switch (kind) {
    case 1: return "openmp";
    case 2: return "cuda";
    case 3:
    case 4: return "hip";
    case 8: return "sycl";
    default: return "none";
  }
}

}  // namespace

OffloadBinary read_offload_binary(Window& from, Range rest) {
  const BinaryHeader header = read_header(from, rest);
  const Range binary = rest.part(0, header.size);
  OffloadBinary result{header.size};
  for (const BinaryEntry& entry : read_entries(from, binary, header)) {
    if (header.version > 1 && (entry.flags & only_metadata) != 0) continue;
    OffloadImage& image = result.images.emplace_back(OffloadImage{producer_name(entry.producer)});
    try {
      read_target(from, binary, header, entry, image);
      image.contents = within(binary, entry.image.offset, entry.image.size, "the image", whole_name);
    } catch (const Error& error) {
      image.problem = error.what();
    }
  }
  return result;
}

Draft replace_in_offload_binary(const RangeReader& binary, std::span<const Replacement> replacements) {
  Window window(binary);
  const BinaryHeader header = read_header(window, binary.whole());
  Edits edits(binary);
  for (const Replacement& each : replacements) edits.fit(each.old, each.old.size, each.draft, 8);
  std::uint64_t place = header.entries;
  for (BinaryEntry entry : read_entries(window, binary.whole(), header)) {
    for (std::uint64_t i = 0; i < 2 * entry.string_count; ++i) {
      const std::uint64_t at = entry.strings + i / 2 * pair_size(header) + i % 2 * 8;
      const auto offset = load<std::uint64_t>(window[{at, 8}].data());
      if (edits.moved(offset) != offset) edits.set(at, edits.moved(offset));
    }
    const auto replaced = std::ranges::find(replacements, entry.image, &Replacement::old);
    if (replaced != replacements.end()) entry.image.size = replaced->draft.size();
    entry.image.offset = edits.moved(entry.image.offset);
    entry.strings = edits.moved(entry.strings);
    edits.set(place, entry);
    place += sizeof entry;
  }
  edits.set(offsetof(BinaryHeader, size), edits.moved(header.size));
  edits.set(offsetof(BinaryHeader, entries), edits.moved(header.entries));
  return edits.finish();
}

}  // namespace wavesmith::core
