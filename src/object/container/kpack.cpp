#include "object/container/kpack.hpp"

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string_view>
#include <utility>

#include "object/bounds.hpp"
#include "object/container/compression.hpp"
#include "object/container/inventory.hpp"
#include "object/metadata/tree.hpp"

namespace wavesmith::core {
namespace {

constexpr std::string_view archive_name = "the kpack archive";

struct KpackHeader {
  char magic[4];
  std::uint32_t version;
  std::uint64_t table;
};

// Reads MessagePack of an expected shape, and passes over the keys that it is not asked for.
class Unpacker {
 public:
  Unpacker(Bytes bytes, std::string_view name) : reader_(bytes), name_(name) {}

  /// `read(key)` reads the value, or leaves it.
  template <typename Read>
  void map(Read read) {
    for (std::uint32_t left = expect(Datum::Kind::map, "a map").size; left > 0; --left) {
      const Datum key = skip();
      const std::size_t before = offset();
      read(reader_.text(key).substr(0, longest_entry_name));
      if (offset() == before) skip();
    }
  }

  template <typename Read>
  void list(Read read) {
    const std::uint32_t count = expect(Datum::Kind::sequence, "a list").size;
    if (count > most_members) throw_error("{} has more than the limit of {} entries", name_, most_members);
    for (std::uint32_t i = 0; i < count; ++i) read();
  }

  std::string text() {
    return std::string(reader_.text(expect(Datum::Kind::text, "a string")).substr(0, longest_entry_name));
  }
  std::uint64_t number() { return expect(Datum::Kind::natural, "a number").value; }
  [[nodiscard]] std::size_t offset() const { return reader_.offset(); }

 private:
  Datum next() {
    try {
      return reader_.next();
    } catch (const Error&) {
      throw_error("{} is cut short, or is not MessagePack, at byte {}", name_, offset());
    }
  }

  Datum skip() {
    const Datum head = next();
    for (std::uint64_t left = head.child_count(); left > 0; --left) left += next().child_count();
    return head;
  }

  Datum expect(Datum::Kind kind, std::string_view what) {
    const std::size_t at = offset();
    const Datum datum = next();
    if (datum.kind != kind) throw_error("{} should have {} at byte {}", name_, what, at);
    return datum;
  }

  MsgpackReader reader_;
  std::string_view name_;
};

// With its place in the archive, which is empty if the table lacks it.
struct TableNumber {
  std::uint64_t value = 0;
  Range place;
};

struct StoredRange {
  TableNumber offset, size;
};

struct TableRow {
  std::string_view key, arch;
  std::string type = "hsaco";
  TableNumber ordinal, size;
};

struct KpackTable {
  std::uint64_t start = 0;
  SharedBytes bytes;
  std::string scheme = "none";
  std::vector<TableRow> rows;
  std::vector<StoredRange> blobs;
  StoredRange frames;
};

TableNumber read_number(Unpacker& in, const KpackTable& table) {
  const std::size_t at = in.offset();
  const std::uint64_t value = in.number();
  return {value, {table.start + at, in.offset() - at}};
}

void read_rows(Unpacker& in, KpackTable& table) {
  in.map([&](std::string_view key) {
    in.map([&](std::string_view arch) {
      if (table.rows.size() == most_members)
        throw_error("the file has more than the limit of {} objects", most_members);
      TableRow& row = table.rows.emplace_back(TableRow{key, arch});
      in.map([&](std::string_view name) {
        if (name == "type") row.type = in.text();
        if (name == "ordinal") row.ordinal = read_number(in, table);
        if (name == "original_size") row.size = read_number(in, table);
      });
    });
  });
}

KpackTable read_table(const RangeReader& file, Range archive) {
  const auto header =
      load<KpackHeader>(file.read(within(archive, 0, sizeof(KpackHeader), "the header", archive_name)).bytes.data());
  if (header.version != 1) throw_error("the kpack archive has version {}; only 1 is known", header.version);
  check_within(archive.size, header.table, 1, "the table of contents", archive_name);
  KpackTable table{header.table, file.read(archive.part(header.table))};
  Unpacker in(table.bytes.bytes, "the kpack archive's table of contents");
  in.map([&](std::string_view key) {
    if (key == "toc") read_rows(in, table);
    if (key == "compression_scheme") table.scheme = in.text();
    if (key == "zstd_offset") table.frames.offset = read_number(in, table);
    if (key == "zstd_size") table.frames.size = read_number(in, table);
    if (key != "blobs") return;
    in.list([&] {
      StoredRange& blob = table.blobs.emplace_back();
      in.map([&](std::string_view name) {
        if (name == "offset") blob.offset = read_number(in, table);
        if (name == "size") blob.size = read_number(in, table);
      });
    });
  });
  if (table.scheme != "none" && table.scheme != "zstd-per-kernel")
    throw_error("the kpack archive is compressed as '{}'; 'none' and 'zstd-per-kernel' are known", table.scheme);
  return table;
}

struct StoredObject {
  Range range;                        // from the start of the archive, and not yet checked
  std::optional<std::uint64_t> size;  // as its zstd frame states it
};

// By ordinal. The frames are a count, and then each behind its size. Damage ends the list, so the earlier ones remain.
std::vector<StoredObject> stored_objects(const RangeReader& file, Range archive, const KpackTable& table) {
  constexpr std::uint64_t longest_frame_header = 18;
  std::vector<StoredObject> objects;
  if (table.scheme == "none") {
    for (const StoredRange& blob : table.blobs) objects.push_back({{blob.offset.value, blob.size.value}});
    return objects;
  }
  Window window(file);
  Range rest = within(archive, table.frames.offset.value, table.frames.size.value, "the compressed data", archive_name);
  const auto count = load<std::uint32_t>(window[within(rest, 0, 4, "the count", "the compressed data")].data());
  for (rest = rest.part(4); rest.size >= 4 && objects.size() < std::min<std::size_t>(count, most_members);) {
    const auto size = load<std::uint32_t>(window[rest.part(0, 4)].data());
    if (size > rest.size - 4) break;
    const Range frame = rest.part(4, size);
    objects.push_back(
        {{frame.offset - archive.offset, size}, zstd_data_size(window[frame.part(0, longest_frame_header)])});
    rest = rest.part(4 + frame.size);
  }
  return objects;
}

KpackEntry named_entry(const TableRow& row) {
  KpackEntry entry{.host = std::string(row.key), .arch = std::string(row.arch), .type = row.type};
  if (const std::size_t mark = row.key.rfind('#'); mark != std::string_view::npos) {
    const char* end = row.key.data() + row.key.size();
    int number = 0;
    const std::from_chars_result read = std::from_chars(row.key.data() + mark + 1, end, number);
    if (read.ec != std::errc() || read.ptr != end || number < 0) return entry;
    entry.host.resize(mark);
    entry.bundle = number;
  }
  return entry;
}

Draft packed_number(std::uint64_t value) {
  return Draft(write_msgpack({.root = {.kind = Datum::Kind::natural, .value = value}}));
}

}  // namespace

// The version's high bytes tell it from a source that starts with such a label.
bool is_kpack(Bytes head) { return text_of(head).starts_with("KPAK") && head.size() >= 8 && head[7] == 0; }

Kpack read_kpack(const RangeReader& file, Range archive) {
  constexpr std::uint64_t most_repeats = 64;  // several entries may share an object, or a long name
  const KpackTable table = read_table(file, archive);
  const std::vector<StoredObject> objects = stored_objects(file, archive, table);
  Kpack kpack{table.scheme != "none"};
  std::uint64_t total = 0;
  for (const TableRow& row : table.rows) {
    KpackEntry& entry = kpack.entries.emplace_back(named_entry(row));
    try {
      if (row.ordinal.place.size == 0) throw_error("its entry in the kpack archive has no ordinal");
      if (row.ordinal.value >= objects.size())
        throw_error("it is said to be object {} of the kpack archive, which has {}", row.ordinal.value, objects.size());
      const StoredObject& stored = objects[row.ordinal.value];
      entry.contents = within(archive, stored.range.offset, stored.range.size, "the object", archive_name);
      entry.size = !kpack.compressed ? stored.range.size : stored.size.value_or(row.size.value);
      if (kpack.compressed && row.size.place.size != 0 && row.size.value != entry.size)
        throw_error("the table of contents gives it {} bytes, but its zstd frame {}", row.size.value, entry.size);
    } catch (const Error& error) {
      entry.problem = error.what();
    }
    total += entry.contents.size + row.key.size();
    if (total / most_repeats > archive.size) throw_error("the kpack archive's entries overlap, many times over");
  }
  return kpack;
}

Draft replace_in_kpack(const RangeReader& archive, std::span<const Replacement> replacements) {
  const KpackTable table = read_table(archive, archive.whole());
  const std::vector<StoredObject> objects = stored_objects(archive, archive.whole(), table);
  Edits edits(archive);
  for (const Replacement& each : replacements) {
    if (each.old.end() > table.start) throw_error("the kpack archive has an object after its table of contents");
    if (table.scheme == "none") {
      edits.replace(each.old, each.draft);
      continue;
    }
    Draft frame(compress(Compression::zstd, each.draft.bytes(), std::nullopt, MatchDistance::near));
    if (frame.size() > UINT32_MAX) throw_error("a kpack archive cannot hold a frame of {} bytes", frame.size());
    edits.set(each.old.offset - 4, std::uint32_t(frame.size()));
    edits.replace(each.old, std::move(frame));
  }
  edits.set(offsetof(KpackHeader, table), edits.moved(table.start));

  std::vector<std::pair<TableNumber, std::uint64_t>> numbers;
  const auto follow = [&](const StoredRange& range) {
    const std::uint64_t start = edits.moved(range.offset.value);
    numbers.emplace_back(range.offset, start);
    numbers.emplace_back(range.size, edits.moved(range.offset.value + range.size.value) - start);
  };
  follow(table.frames);
  std::ranges::for_each(table.blobs, follow);
  for (const TableRow& row : table.rows) {
    if (row.ordinal.value >= objects.size()) continue;
    const auto replaced = std::ranges::find(replacements, objects[row.ordinal.value].range, &Replacement::old);
    if (replaced != replacements.end()) numbers.emplace_back(row.size, replaced->draft.size());
  }
  for (const auto& [old, value] : numbers) {
    if (old.place.size != 0 && old.value != value) edits.replace(old.place, packed_number(value));
  }
  return edits.finish();
}

KpackReference read_kpack_reference(Bytes section) {
  constexpr std::size_t most_paths = 256;
  KpackReference reference;
  Unpacker in(section, "its reference to a kpack archive");
  in.map([&](std::string_view key) {
    if (key == "kernel_name") reference.host = in.text();
    if (key == "kpack_search_paths") in.list([&] { reference.paths.push_back(in.text()); });
  });
  if (reference.host.empty() || reference.paths.empty())
    throw_error("its reference to a kpack archive lacks a 'kernel_name' or 'kpack_search_paths'");
  if (reference.paths.size() > most_paths)
    throw_error("its reference to a kpack archive has more than the limit of {} paths", most_paths);
  return reference;
}

std::vector<std::string> find_kpacks(const std::string& host_path, const std::string& pattern) {
  namespace fs = std::filesystem;
  constexpr std::string_view placeholder = "@GFXARCH@";
  std::error_code failure;
  // As for the runtime, the folder is that of the library itself, and not of a link to it.
  const fs::path folder = fs::canonical(host_path, failure).parent_path();
  std::vector<std::string> found;
  const auto add = [&](const std::string& path) {
    std::error_code missing;
    if (fs::is_regular_file(folder / path, missing)) found.push_back(fs::canonical(folder / path, missing));
  };
  const std::size_t mark = pattern.find(placeholder);
  if (mark == std::string::npos) {
    add(pattern);
    return found;
  }
  const std::size_t name_start = pattern.rfind('/', mark) + 1;
  const std::size_t name_end = std::min(pattern.find('/', mark), pattern.size());
  const std::string before = pattern.substr(name_start, mark - name_start) + "gfx";
  const std::string after = pattern.substr(mark + placeholder.size(), name_end - mark - placeholder.size());
  for (fs::directory_iterator each(folder / pattern.substr(0, name_start), failure), end; !failure && each != end;
       each.increment(failure)) {
    const std::string name = each->path().filename();
    if (name.starts_with(before) && name.ends_with(after))
      add(pattern.substr(0, name_start) + name + pattern.substr(name_end));
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace wavesmith::core
