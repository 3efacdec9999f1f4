#include "object/container/host/windows_host.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstddef>
#include <string_view>

#include "object/bounds.hpp"

namespace wavesmith::core {
namespace {

struct CoffHeader {
  std::uint16_t machine, section_count;
  std::uint32_t time, symbols, symbol_count;
  std::uint16_t optional_size, flags;
};

struct CoffSection {
  char name[8];
  std::uint32_t memory_size, address, file_size, offset;
  std::uint32_t relocations, lines;
  std::uint16_t relocation_count, line_count;
  std::uint32_t flags;
};

// The start of the optional header of a 64-bit image.
struct ImageHeader {
  std::uint16_t magic, linker_version;
  std::uint32_t code_size, data_size, zero_size, entry, code_address;
  std::uint64_t base;
  std::uint32_t memory_alignment, file_alignment;
  std::uint32_t versions[4];
  std::uint32_t image_size, headers_size, checksum;
  std::uint16_t subsystem, flags;
  std::uint64_t stack_and_heap[4];
  std::uint32_t loader_flags, directory_count;
  std::uint64_t first_directories[4];
  std::uint64_t signature;
};

struct CoffFile {
  bool is_image = false;
  CoffHeader header{};
  std::uint64_t optional_at = 0;
  std::vector<CoffSection> sections;

  [[nodiscard]] std::uint64_t table_at() const { return optional_at + header.optional_size; }
  // An image pads each section in the file.
  [[nodiscard]] Range contents(const CoffSection& section) const {
    if (section.offset == 0) return {};
    return {section.offset, is_image ? std::min(section.memory_size, section.file_size) : section.file_size};
  }
};

template <typename T>
T read_at(Window& from, Range host, std::uint64_t offset, std::string_view part) {
  return load<T>(from[within(host, offset, sizeof(T), part)].data());
}

CoffFile read_coff(Window& from, Range host) {
  constexpr std::uint64_t signature_field = 0x3c;
  constexpr std::uint32_t signature = 'P' | 'E' << 8;
  CoffFile file{text_of(from[host.part(0, 2)]) == "MZ"};
  std::uint64_t at = 0;
  if (file.is_image) {
    at = read_at<std::uint32_t>(from, host, signature_field, "the DOS header");
    if (read_at<std::uint32_t>(from, host, at, "the PE signature") != signature)
      throw_error("it starts as a Windows file does, but has no PE signature at offset {:#x}", at);
    at += sizeof signature;
  }
  file.header = read_at<CoffHeader>(from, host, at, "the COFF header");
  file.optional_at = at + sizeof(CoffHeader);
  for (std::uint64_t i = 0; i < file.header.section_count; ++i)
    file.sections.push_back(
        read_at<CoffSection>(from, host, file.table_at() + i * sizeof(CoffSection), "a section header"));
  return file;
}

std::string_view short_name(const CoffSection& section) {
  const std::string_view name(section.name, sizeof section.name);
  return name.substr(0, name.find('\0'));
}

// A long name is "/OFFSET" into the strings after the symbols.
std::string name_of(Window& from, Range host, const CoffFile& file, const CoffSection& section) {
  constexpr std::uint64_t symbol_size = 18, longest = 256;
  std::string_view name = short_name(section);
  if (std::uint32_t offset = 0;
      name.starts_with('/') && std::from_chars(name.data() + 1, name.data() + name.size(), offset).ec == std::errc()) {
    name = text_of(from[host.part(file.header.symbols + symbol_size * file.header.symbol_count + offset, longest)]);
  }
  return std::string(name.substr(0, name.find('\0')));
}

// HIP's runtime is handed each bundle by a wrapper in .hipFatB, which holds its address.
void follow_bundles(const RangeReader& host, const CoffFile& file, const Replacement& replacement, std::uint64_t from,
                    std::uint64_t to, Edits& edits) {
  std::vector<bool> followed(replacement.parts.size());
  for (const CoffSection& section : file.sections) {
    if (short_name(section) != ".hipFatB") continue;
    const SharedBytes wrappers = host.read(host.whole().part(section.offset, file.contents(section).size));
    for (std::size_t at = 0; at + 8 <= wrappers.bytes.size(); at += 8) {
      const std::uint64_t offset = load<std::uint64_t>(&wrappers.bytes[at]) - from;
      const auto part = std::ranges::lower_bound(replacement.parts, offset, {}, &Range::offset);
      if (part == replacement.parts.end() || part->offset != offset) continue;
      const std::optional<Range> now = replacement.draft.relocate(*part);
      followed[part - replacement.parts.begin()] = now.has_value();
      if (now) edits.set(section.offset + at, to + now->offset);
    }
  }
  if (const auto lost = std::ranges::find(followed, false); lost != followed.end())
    throw_error("bundle {} would have to move, but no wrapper in .hipFatB points to it", lost - followed.begin());
}

// The loader wants no gap between sections, so the one before takes over the old addresses, as zeros.
Draft move_to_end(const RangeReader& host, CoffFile file, std::size_t index, const Replacement& replacement) {
  constexpr std::uint16_t magic_of_64_bits = 0x20b;
  constexpr std::uint32_t most_alignment = 1 << 24;
  Window window(host);
  auto image = read_at<ImageHeader>(window, host.whole(), file.optional_at, "the optional header");
  const auto is_alignment = [](std::uint32_t value) { return std::has_single_bit(value) && value <= most_alignment; };
  if (image.magic != magic_of_64_bits || file.header.optional_size < sizeof image || index == 0 ||
      file.header.symbol_count != 0 || !is_alignment(image.memory_alignment) || !is_alignment(image.file_alignment)) {
    throw_error("the object does not fit, and room can be made only in a 64-bit image without COFF symbols");
  }
  CoffSection section = file.sections[index];
  const std::uint32_t old_address = section.address;
  file.sections.erase(file.sections.begin() + std::ptrdiff_t(index));
  if (index < file.sections.size()) {
    file.sections[index - 1].memory_size = file.sections[index].address - file.sections[index - 1].address;
    section.address = std::uint32_t(align_up(image.image_size, image.memory_alignment));
  }
  const std::uint64_t size = replacement.draft.size();
  const std::uint64_t offset = align_up(host.whole().size, image.file_alignment);
  const std::uint64_t padded = align_up(size, image.file_alignment);
  const std::uint64_t image_size = align_up(section.address + size, image.memory_alignment);
  if (std::max(offset + padded, image_size) > INT32_MAX) throw_error("the image would outgrow Windows' limit of 2 GiB");

  Edits edits(host);
  edits.fit(replacement.old, replacement.old.size, Draft(), 1);
  follow_bundles(host, file, replacement, image.base + old_address, image.base + section.address, edits);
  image.data_size += std::uint32_t(padded) - section.file_size;
  image.image_size = std::uint32_t(image_size);
  image.checksum = 0;   // which means that there is none
  image.signature = 0;  // it no longer holds, and would have to end the file
  section.memory_size = std::uint32_t(size);
  section.file_size = std::uint32_t(padded);
  section.offset = std::uint32_t(offset);
  file.sections.push_back(section);
  edits.set(file.optional_at, image);
  for (std::size_t i = 0; i < file.sections.size(); ++i)
    edits.set(file.table_at() + i * sizeof section, file.sections[i]);
  Draft result = edits.finish();
  result.pad_to(offset);
  result.append(replacement.draft);
  result.pad_to(offset + padded);
  return result;
}

}  // namespace

// An object has no magic, but its machine and the lack of an optional header. Text has no zero bytes.
bool is_windows_file(Bytes head) {
  constexpr std::uint16_t x86_64 = 0x8664, arm64 = 0xaa64;
  if (head.size() < sizeof(CoffHeader)) return false;
  const auto header = load<CoffHeader>(head.data());
  if (header.machine == x86_64 || header.machine == arm64) return header.optional_size == 0;
  return text_of(head).starts_with("MZ") && text_of(head.first(sizeof header)).find('\0') != std::string_view::npos;
}

std::vector<HostSection> read_windows_sections(const RangeReader& file, Range host) {
  Window window(file);
  const CoffFile coff = read_coff(window, host);
  std::vector<HostSection> sections;
  for (const CoffSection& section : coff.sections) {
    const std::string name = name_of(window, host, coff, section);
    const Range place = coff.contents(section);
    sections.push_back({name, within(host, place.offset, place.size, format("section '{}'", name))});
  }
  return sections;
}

Draft replace_in_windows_host(const RangeReader& host, std::span<const Replacement> replacements) {
  Window window(host);
  const CoffFile file = read_coff(window, host.whole());
  Edits edits(host);
  for (const Replacement& each : replacements) {
    const auto section =
        std::ranges::find(file.sections, each.old, [&](const CoffSection& one) { return file.contents(one); });
    const std::string name = name_of(window, host.whole(), file, *section);
    if (!name.starts_with(".hip_fat")) throw_error("in a Windows file, only the objects in .hip_fat can be replaced");
    if (each.draft.size() <= each.old.size && parts_stay(each)) {
      edits.fit(each.old, each.old.size, each.draft, 1);
    } else if (file.is_image && replacements.size() == 1) {
      return move_to_end(host, file, section - file.sections.begin(), each);
    } else {
      throw_error("the object does not fit in section '{}'; pack it into the linked program or DLL instead", name);
    }
  }
  return edits.finish();
}

}  // namespace wavesmith::core
