#include "object/elf/build_id.hpp"

#include <xxhash.h>

#include <algorithm>
#include <cstring>

namespace wavesmith::core {
namespace {

template <typename Text>
std::uint64_t hash_of(const Text& text, std::uint64_t seed) {
  return XXH3_64bits_withSeed(text.data(), text.size(), seed);
}

}  // namespace

bool is_build_id(const ElfNote& note) { return note.name == ELF_NOTE_GNU && note.type == NT_GNU_BUILD_ID; }

std::uint64_t contents_digest(const ElfFile& file) {
  std::uint64_t digest = file.header().e_flags;
  for (const ElfSection& section : file.sections()) {
    if ((section.flags & SHF_ALLOC) == 0 || section.size == 0) continue;
    if (section.type == SHT_PROGBITS) digest += hash_of(section.data, hash_of(section.name, 0));
    if (!holds_relocations(section)) continue;
    const std::vector<Symbol> symbols =
        section.link == 0 ? std::vector<Symbol>(1) : file.symbols(file.sections()[section.link]);
    for (const Relocation& each : file.relocations(section))
      digest += hash_of(symbols[each.symbol].name, (each.offset << 32) + each.addend);
  }
  for (const ElfNote& note : file.notes()) {
    if (!is_build_id(note)) digest += hash_of(note.data, note.type);
  }
  for (const Symbol& symbol : file.symbols(true)) {
    if (symbol.binding != STB_LOCAL && is_real_section(symbol.section))
      digest += hash_of(symbol.name, (symbol.size << 32) + symbol.value);
  }
  return digest;
}

void renew_build_id(std::span<std::uint8_t> image, std::uint64_t digest) {
  const ElfFile file(image);
  if (contents_digest(file) == digest) return;
  for (const ElfNote& note : file.notes()) {
    if (!is_build_id(note)) continue;
    const std::span<std::uint8_t> id = image.subspan(note.data.data() - image.data(), note.data.size());
    const XXH128_hash_t whole = XXH3_128bits(image.data(), image.size());
    for (std::size_t at = 0; at < id.size(); at += 8) {
      const std::uint64_t word = XXH3_64bits_withSeed(&whole, sizeof whole, at);
      std::memcpy(&id[at], &word, std::min<std::size_t>(8, id.size() - at));
    }
  }
}

}  // namespace wavesmith::core
