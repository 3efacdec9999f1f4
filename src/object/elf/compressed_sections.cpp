#include "object/elf/compressed_sections.hpp"

#include <algorithm>

#include "base/naming_errors.hpp"
#include "object/bounds.hpp"
#include "object/container/compression.hpp"

namespace wavesmith::core {
namespace {

constexpr std::uint32_t zlib_type = 1, zstd_type = 2;

bool is_compressed(const ElfSection& section) { return (section.flags & SHF_COMPRESSED) != 0; }

Elf64_Chdr compression_header(const ElfSection& section) {
  return load_checked<Elf64_Chdr>(section.data, 0, "the compression header", format("section '{}'", section.name));
}

}  // namespace

std::vector<std::uint8_t> decompress_sections(const ElfFile& file, std::uint64_t limit) {
  if (std::ranges::none_of(file.sections(), is_compressed)) return {};
  std::uint64_t total = 0;
  for (const ElfSection& section : file.sections()) {
    if (is_compressed(section) && __builtin_add_overflow(total, compression_header(section).ch_size, &total))
      total = UINT64_MAX;
  }
  check_decompressed_size("the debug information", total, limit);

  std::vector<std::uint8_t> copy(file.bytes().begin(), file.bytes().end());
  copy.reserve(copy.size() + total);
  for (const ElfSection& section : file.sections()) {
    if (!is_compressed(section)) continue;
    const Elf64_Chdr how = compression_header(section);
    if (how.ch_type != zlib_type && how.ch_type != zstd_type)
      throw_error("section '{}' is compressed by method {}; 1 (zlib) and 2 (zstd) are known", section.name,
                  how.ch_type);
    const std::uint64_t place = file.header().e_shoff + (&section - file.sections().data()) * sizeof(Elf64_Shdr);
    auto header = load<Elf64_Shdr>(&copy[place]);
    header.sh_flags &= ~std::uint64_t(SHF_COMPRESSED);
    header.sh_offset = copy.size();
    header.sh_size = how.ch_size;
    header.sh_addralign = how.ch_addralign;
    store(&copy[place], header);
    copy.resize(copy.size() + how.ch_size);
    naming_errors(format("section '{}'", section.name), [&] {
      decompress(how.ch_type == zlib_type ? Compression::zlib : Compression::zstd, section.data.subspan(sizeof how),
                 std::span(copy).subspan(header.sh_offset), true);
    });
  }
  return copy;
}

}  // namespace wavesmith::core
