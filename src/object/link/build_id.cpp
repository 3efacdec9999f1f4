// The note that names a build. A hash covers the whole file, with the note's own value still zero.
#include <sys/random.h>
#include <xxhash.h>

#include <algorithm>
#include <charconv>

#include "base/format.hpp"
#include "object/link/state.hpp"

namespace wavesmith::core {

BuildId parse_build_id(std::string_view style) {
  using enum BuildId::Style;
  if (style == "none") return {none};
  if (style == "fast") return {fast};
  if (style == "md5") return {md5};
  if (style == "sha1" || style == "tree" || style.empty()) return {sha1};
  if (style == "uuid") return {uuid};
  BuildId id{given};
  for (std::size_t at = 2; style.starts_with("0x") && at + 2 <= style.size(); at += 2) {
    const char* digits = style.data() + at;
    if (std::from_chars(digits, digits + 2, id.bytes.emplace_back(), 16).ptr != digits + 2) break;
    if (at + 2 == style.size()) return id;
  }
  throw_error("the build ID '{}' is none of none, fast, md5, sha1, tree, uuid, and 0x with pairs of hexadecimal digits",
              style);
}

namespace linking {
namespace {

constexpr std::size_t value_offset = sizeof(Elf64_Nhdr) + sizeof ELF_NOTE_GNU;

std::size_t size_of(const BuildId& id) {
  switch (id.style) {
    case BuildId::Style::fast: return 8;
    case BuildId::Style::sha1: return 20;
    case BuildId::Style::given: return id.bytes.size();
    default: return 16;
  }
}

}  // namespace

void add_build_id(Link& link) {
  if (link.options.build_id.style == BuildId::Style::none) return;
  link.tables.build_id = add_chunk(link, {.name = ".note.gnu.build-id",
                                          .type = SHT_NOTE,
                                          .flags = SHF_ALLOC,
                                          .alignment = 4,
                                          .size = value_offset + size_of(link.options.build_id)});
  place(link, link.tables.build_id, ".note.gnu.build-id");
}

void write_build_id(Link& link) {
  if (link.tables.build_id == none) return;
  const BuildId& id = link.options.build_id;
  const std::size_t size = size_of(id);
  std::uint8_t* out = bytes_in_image(link, link.chunks[link.tables.build_id]);
  emit(out, Elf64_Nhdr{sizeof ELF_NOTE_GNU, std::uint32_t(size), NT_GNU_BUILD_ID});
  out += put_name(out, 0, ELF_NOTE_GNU);

  if (id.style == BuildId::Style::given) {
    std::copy(id.bytes.begin(), id.bytes.end(), out);
  } else if (id.style == BuildId::Style::uuid) {
    if (::getentropy(out, size) != 0) throw_error("the system gave no random bytes for the build ID");
  } else {
    // As in lld, a style names a length and not an algorithm.
    const XXH128_hash_t hash = XXH3_128bits(link.image.data(), link.image.size());
    const std::uint64_t words[] = {hash.low64, hash.high64, XXH3_64bits(&hash, sizeof hash)};
    std::memcpy(out, words, size);
  }
}

}  // namespace linking
}  // namespace wavesmith::core
