#include "object/container/archive.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>
#include <vector>

#include "base/naming_errors.hpp"
#include "object/bounds.hpp"
#include "object/container/inventory.hpp"

namespace wavesmith::core {
namespace {

// A member's header is text, with the name first.
constexpr std::size_t header_size = 60, name_width = 16, size_field = 48, size_width = 10;

std::optional<std::uint64_t> leading_number(std::string_view text) {
  std::uint64_t number = 0;
  const bool valid = std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc();
  return valid ? std::optional(number) : std::nullopt;
}

// An index is a count, and then among other things the offset of a member for each symbol.
struct IndexFormat {
  std::size_t width;
  bool big_endian;
  bool pairs;  // BSD's: each offset follows that of a name, and the count is in bytes
};

std::optional<IndexFormat> index_format(std::string_view name, bool is_first) {
  if (name == "/") return IndexFormat{4, is_first, false};  // Microsoft adds a second, in little-endian
  if (name == "/SYM64/") return IndexFormat{8, true, false};
  if (name.starts_with("__.SYMDEF")) return IndexFormat{name.starts_with("__.SYMDEF_64") ? 8U : 4U, false, true};
  return std::nullopt;
}

std::vector<std::uint8_t> updated_index(Bytes old, IndexFormat format, const Edits& edits) {
  std::vector<std::uint8_t> index(old.begin(), old.end());
  const auto shift_of = [&](std::size_t byte) { return 8 * (format.big_endian ? format.width - 1 - byte : byte); };
  const auto read = [&](std::uint64_t at) {
    const Bytes field = slice(old, at, format.width, "a number", "the index of symbols");
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < format.width; ++i) value |= std::uint64_t(field[i]) << shift_of(i);
    return value;
  };
  const std::size_t step = format.pairs ? 2 * format.width : format.width;
  const std::uint64_t count = format.pairs ? read(0) / step : read(0);
  for (std::uint64_t n = 1; n <= count; ++n) {
    const std::uint64_t offset = edits.moved(read(n * step));
    if (format.width == 4 && offset > UINT32_MAX) throw_error("the archive would outgrow its index of 32-bit offsets");
    for (std::size_t i = 0; i < format.width; ++i) index[n * step + i] = std::uint8_t(offset >> shift_of(i));
  }
  return index;
}

}  // namespace

ArchiveReader::ArchiveReader(const RangeReader& file, Range archive)
    : file_(file),
      window_(file),
      archive_(archive),
      thin_(text_of(window_[archive.part(0, thin_archive_magic.size())]) == thin_archive_magic) {}

// GNU's long name is "/OFFSET" into the member "//". BSD's is "#1/LENGTH", and stands in front of the contents.
void ArchiveReader::next(ArchiveMember& entry) {
  const std::uint64_t start = std::exchange(at_, archive_.size);
  entry = {.header = archive_.offset + start};
  const std::string header(text_of(window_[within(archive_, start, header_size, "a member's header")]));
  const std::optional<std::uint64_t> size = leading_number(std::string_view(header).substr(size_field, size_width));
  if (!header.ends_with("`\n") || !size) throw_error("the archive has no valid member header at offset {:#x}", start);

  std::string_view name = std::string_view(header).substr(0, name_width);
  name = name.substr(0, name.find_last_not_of(' ') + 1);
  std::uint64_t name_size = 0;
  if (const auto place = name.starts_with('/') ? leading_number(name.substr(1)) : std::nullopt) {
    const std::string_view names = text_of(long_names_.bytes);
    name = names.substr(std::min<std::uint64_t>(*place, names.size()), longest_entry_name);
  } else if (const auto length = name.starts_with("#1/") ? leading_number(name.substr(3)) : std::nullopt) {
    name_size = *length;
    check_within(*size, 0, name_size, "a member's name", "the member");
    name = text_of(window_[archive_.part(start + header_size, std::min<std::uint64_t>(name_size, longest_entry_name))]);
  } else {
    entry.is_table = name.starts_with('/');
  }
  name = name.substr(0, name.find_first_of(std::string_view("\n\0", 2)));
  if (!entry.is_table && name.ends_with('/')) name.remove_suffix(1);
  entry.name = name;
  entry.is_table = entry.is_table || name.starts_with("__.SYMDEF");

  const std::uint64_t stored = thin_ && !entry.is_table ? 0 : *size;
  entry.contents = within(archive_, start + header_size, stored, "the member").part(name_size);
  at_ = align_up(start + header_size + stored, 2);
  if (entry.is_table && entry.name == "//") long_names_ = file_.read(entry.contents);
}

std::vector<ArchiveMember> read_archive(Bytes file, std::string_view name) {
  const RangeReader contents({file});
  ArchiveReader reader(contents, contents.whole());
  if (reader.is_thin()) throw_error("{}: this is a thin archive, which only names its members; give those", name);
  std::vector<ArchiveMember> members;
  for (ArchiveMember member; !reader.at_end();) {
    naming_errors(name, [&] { reader.next(member); });
    if (!member.is_table) members.push_back(member);
  }
  return members;
}

Draft replace_in_archive(const RangeReader& archive, std::span<const Replacement> replacements) {
  Edits edits(archive);
  std::vector<ArchiveMember> tables;
  ArchiveMember entry;
  for (ArchiveReader reader(archive, archive.whole()); !reader.at_end();) {
    reader.next(entry);
    if (entry.is_table) tables.push_back(entry);
    const auto replaced = std::ranges::find(replacements, entry.contents, &Replacement::old);
    if (replaced == replacements.end()) continue;
    const std::uint64_t size = entry.contents.offset - entry.header - header_size + replaced->draft.size();
    const std::string field = format("{:<{}}", size, size_width);
    if (field.size() > size_width) throw_error("an archive's member cannot have {} bytes", size);
    edits.overwrite(entry.header + size_field, bytes_of(field));
    Draft padded = replaced->draft;
    if (size % 2 != 0) padded.append(Draft(std::vector<std::uint8_t>{'\n'}));
    edits.replace(archive.whole().part(entry.contents.offset, entry.contents.size + entry.contents.end() % 2), padded);
  }
  for (const ArchiveMember& table : tables) {
    if (const auto kind = index_format(table.name, &table == tables.data()))
      edits.overwrite(table.contents.offset, updated_index(archive.read(table.contents).bytes, *kind, edits));
  }
  return edits.finish();
}

}  // namespace wavesmith::core
