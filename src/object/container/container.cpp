#include "object/container/container.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <tuple>
#include <utility>

#include "base/io/sink.hpp"
#include "object/bounds.hpp"
#include "object/container/bundle.hpp"
#include "object/container/bundle_writer.hpp"
#include "object/elf/reader.hpp"

namespace wavesmith::core {
namespace {

constexpr std::string_view archive_magic = "!<arch>\n";
constexpr std::string_view bitcode_magic = "BC\xc0\xde";

constexpr std::size_t most_damaged_bundles = 100;
constexpr std::size_t most_members = 1 << 20;
constexpr std::size_t longest_name = 1 << 12;
constexpr std::size_t first_look = 1 << 16;             // holds the table of any real bundle
constexpr std::size_t first_look_compressed = 1 << 18;  // holds that, however it falls into zstd's blocks of 128 KiB
constexpr std::size_t head_size = 256;                  // tells the kind of any file
constexpr std::size_t search_step = 1 << 12;

bool is_bundle(Bytes bytes) {
  return text_of(bytes).starts_with(bundle_magic) || text_of(bytes).starts_with(compressed_bundle_magic);
}

// An entry's ID is KIND-TRIPLE-TARGET, where the triple has three or four parts.
std::string target_in(std::string_view entry_id) {
  const std::size_t at = entry_id.find("-gfx");
  return at == std::string_view::npos ? "" : std::string(entry_id.substr(at + 1));
}

bool is_gpu_entry(std::string_view entry_id) {
  return entry_id.find("-amdgcn-") != std::string_view::npos && !entry_id.starts_with("host-");
}

[[noreturn]] void refuse_file(Bytes head) {
  const std::string_view start = text_of(head);
  if (start.empty()) throw_error("the file is empty");
  if (start.starts_with(bitcode_magic)) throw_error("this is LLVM bitcode, not machine code");
  if (start.starts_with("!<thin>\n")) throw_error("this is a thin archive, which only names its members; open those");
  if (std::none_of(start.begin(), start.end(), [](char c) { return c >= 0 && c < '\t'; })) {
    throw_error("this is text, not a binary; if it is assembly source, 'wavesmith as' assembles it");
  }
  throw_error("this is no ELF file, offload bundle or archive");
}

Range within(Range range, std::uint64_t offset, std::uint64_t size, std::string_view part,
             std::string_view whole = "the file") {
  check_within(range.size, offset, size, part, whole);
  return range.part(offset, size);
}

class Scanner {
 public:
  Scanner(const RangeReader& file, std::uint64_t limit, std::vector<Member>& members, std::vector<PackedBundle>& packed)
      : file_(file), window_(file), limit_(limit), members_(members), packed_(packed) {}

  void scan_file() {
    const Range whole = file_.whole();
    if (text_of(head(whole)).starts_with(archive_magic)) {
      scan_archive(whole);
    } else if (!scan(whole)) {
      refuse_file(head(whole));
    }
    file_.check_unchanged();  // so that a change does not pass for damage
    if (!members_.empty()) return;
    if (is_elf(head(whole)))
      throw_error("this ELF file is not for an AMD GPU, and has no GPU code in a .hip_fatbin section");
    throw_error("there is no AMD GPU code in this {}", is_bundle(head(whole)) ? "bundle" : "archive");
  }

 private:
  Bytes head(Range range) { return window_[range.part(0, head_size)]; }

  Member& add(std::string_view entry_id = {}) {
    if (members_.size() == most_members) throw_error("the file has more than the limit of {} objects", most_members);
    return members_.emplace_back(Member{archive_member_, bundle_, std::string(entry_id), target_in(entry_id)});
  }

  void add_stored(Range range, std::string_view entry_id = {}) {
    Member& member = add(entry_id);
    member.offset = range.offset;
    member.size = range.size;
    if (!member.target_id.empty()) return;
    try {
      member.target_id = target_id(ElfFile(read_outline(file_, range, Detail::target).bytes).target());
    } catch (const Error& error) {
      member.problem = error.what();
    }
  }

  // False if the bytes are of no known kind.
  bool scan(Range range) {
    bundle_ = -1;
    const Bytes start = head(range);
    if (is_amdgpu_elf(start)) {
      add_stored(range);
    } else if (is_elf(start)) {
      scan_host(range);
    } else if (is_bundle(start)) {
      scan_bundles(range);
    } else {
      return false;
    }
    return true;
  }

  void scan_host(Range range) {
    const SharedBytes outline = read_outline(file_, range, Detail::sections);
    const ElfFile host(outline.bytes);
    std::uint64_t total = 0;
    for (const ElfSection& section : host.sections()) {
      // In an object file for relocatable device code, each entry has a section of its own.
      const bool is_entry = section.name.starts_with(bundle_magic) && is_gpu_entry(section.name);
      if (section.data.empty() || (!is_entry && section.name != ".hip_fatbin")) continue;
      total += section.data.size();
      if (total > host.bytes().size()) throw_error("section '{}' overlaps others", section.name);
      const Range contents = range.part(section.offset, section.data.size());
      if (is_entry) {
        add_stored(contents, section.name.substr(bundle_magic.size(), longest_name));
      } else {
        scan_bundles(contents);
      }
    }
  }

  // These two return what is left of a range.
  Range skip_zeros(Range rest) {
    for (; rest.size != 0; rest = rest.part(search_step)) {
      const std::size_t found = text_of(window_[rest.part(0, search_step)]).find_first_not_of('\0');
      if (found != std::string_view::npos) return rest.part(found);
    }
    return rest;
  }

  Range skip_to_bundle(Range rest) {
    for (; rest.size != 0; rest = rest.part(search_step)) {
      const std::string_view text = text_of(window_[rest.part(0, search_step + bundle_magic.size())]);
      const std::size_t found = std::min(text.find(bundle_magic), text.find(compressed_bundle_magic));
      if (found < search_step) return rest.part(found);
    }
    return rest;
  }

  // Bundles follow one another with zeros between them. After a damaged one, the next is found by its magic.
  void scan_bundles(Range range) {
    for (Range rest = skip_zeros(range); rest.size != 0; rest = skip_zeros(rest)) {
      ++bundle_;
      const std::size_t damaged_before = damaged_;
      try {
        const Bytes start = head(rest);
        if (!is_bundle(start)) throw_error("no offload bundle starts here");
        rest = rest.part(start[0] == bundle_magic[0] ? read_table(window_, rest, rest.size, Member::stored)
                                                     : read_compressed(rest));
      } catch (const Error& error) {
        const bool last = ++damaged_ >= most_damaged_bundles;
        add().problem =
            format("at offset {:#x}: {}{}", rest.offset, error.what(), last ? "; too much is damaged to go on" : "");
        if (last) return;
        rest = rest.part(1);
      }
      if (damaged_ != damaged_before) rest = skip_to_bundle(rest);
    }
  }

  // `start` is the bundle, or the first part of one that has `size` bytes. Returns where its contents end.
  std::uint64_t read_table(Window& from, Range start, std::uint64_t size, std::uint32_t packed) {
    const std::string_view whole =
        packed == Member::stored ? "the bundle" : "the part of a compressed bundle that may hold its table";
    std::uint64_t at = bundle_magic.size();
    const auto next = [&](std::string_view part) {
      return load<std::uint64_t>(from[within(start, std::exchange(at, at + 8), 8, part, whole)].data());
    };
    const std::uint64_t count = next("the number of entries");
    if (count > size / 24) throw_error("the bundle claims {} entries, more than its {} bytes can hold", count, size);
    std::uint64_t end = 0;
    std::uint64_t total = 0;
    std::string host_id;
    for (std::uint64_t i = 0; i < count; ++i) {
      const std::uint64_t offset = next("an entry's offset");
      const std::uint64_t length = next("an entry's size");
      const std::uint64_t id_size = next("the size of an entry's ID");
      const Range id_range = within(start, at, id_size, "an entry's ID", whole);
      if (id_size == 0 || id_size > longest_name)
        throw_error("entry {} of the bundle has an ID of {} bytes", i, id_size);
      const std::string id(text_of(from[id_range]));
      at += id_size;
      if (length == 0 && id.starts_with("host-")) host_id = id;
      if (length == 0) continue;
      if (offset > size || length > size - offset) {
        ++damaged_;
        add(id).problem =
            format("its {} bytes at offset {:#x} run past the end of the bundle, which has {}", length, offset, size);
        continue;
      }
      total += length;
      if (total > size) throw_error("entry {} of the bundle overlaps others", i);
      end = std::max(end, offset + length);
      if (!is_gpu_entry(id)) continue;
      if (packed == Member::stored) {
        add_stored(start.part(offset, length), id);
      } else {
        Member& member = add(id);
        std::tie(member.packed, member.offset, member.size) = std::tie(packed, offset, length);
      }
      members_.back().host_id = std::exchange(host_id, {});
    }
    return std::max(end, at);
  }

  // Version 1 does not say where its stream ends, so ever more is read until the end is in it.
  std::uint64_t stream_size(Compression method, Range rest, std::uint64_t size) {
    const std::uint64_t most = std::min(rest.size, size + size / 8 + search_step);  // no compressor adds more
    for (std::uint64_t tried = search_step;; tried *= 4) {
      try {
        return compressed_size(method, window_[rest.part(0, tried)], size);
      } catch (const Error&) {
        if (tried >= most) throw;
      }
    }
  }

  // After the magic come a version, a method, the total size (not in version 1), the data's size and a hash.
  std::uint64_t read_compressed(Range rest) {
    std::uint64_t at = compressed_bundle_magic.size();
    const auto next = [&](std::size_t width) {
      std::uint64_t value = 0;
      std::memcpy(&value,
                  window_[within(rest, std::exchange(at, at + width), width, "a header's field", "the bundle")].data(),
                  width);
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
    if (size > limit_)
      throw_error("the bundle decompresses to {} bytes, more than {} (the limit 'decompressed_size')", size, limit_);
    if (version == 1) total = at + stream_size(Compression(method), rest.part(at), size);
    if (total < at) throw_error("the compressed bundle claims {} bytes, fewer than its header has", total);

    const PackedBundle bundle{Compression(method),
                              within(rest, 0, total, "the compressed bundle", "what remains").part(at), size, hash};
    std::vector<std::uint8_t> start(std::min<std::uint64_t>(size, first_look));
    decompress(bundle.method, window_[bundle.compressed.part(0, first_look_compressed)], start, false);
    if (!text_of(start).starts_with(bundle_magic)) throw_error("the compressed data is no offload bundle");
    packed_.push_back(bundle);
    const RangeReader table({start});
    Window window(table);
    read_table(window, table.whole(), size, std::uint32_t(packed_.size() - 1));
    return total;
  }

  // Each member has a header of text. A name too long for it is an offset into the member named "//".
  void scan_archive(Range whole) {
    constexpr std::size_t header_size = 60;
    SharedBytes long_names;
    for (std::uint64_t at = archive_magic.size(); at < whole.size;) {
      archive_member_.clear();
      bundle_ = -1;
      const std::uint64_t header_at = std::exchange(at, whole.size);
      try {
        const std::string_view header = text_of(window_[within(whole, header_at, header_size, "a member's header")]);
        std::uint64_t size = 0;
        if (!header.ends_with("`\n") || std::from_chars(&header[48], &header[58], size).ec != std::errc()) {
          throw_error("the archive has no valid member header at offset {:#x}", header_at);
        }
        std::string_view name = header.substr(0, 16);
        if (std::size_t place = 0;
            name[0] == '/' && std::from_chars(&header[1], &header[16], place).ec == std::errc()) {
          name = text_of(long_names.bytes).substr(std::min(place, long_names.bytes.size()), longest_name);
        }
        archive_member_ = name.substr(0, name.find('/'));
        const Range contents = within(whole, header_at + header_size, size, "the member");
        at = align_up(header_at + header_size + size, 2);
        if (header.starts_with("// ")) long_names = file_.read(contents);
        if (!archive_member_.empty()) scan(contents);
      } catch (const Error& error) {
        add().problem = error.what();
      }
    }
  }

  const RangeReader& file_;
  Window window_;
  std::uint64_t limit_;
  std::vector<Member>& members_;
  std::vector<PackedBundle>& packed_;
  std::string archive_member_;
  int bundle_ = -1;
  std::size_t damaged_ = 0;
};

}  // namespace

bool is_container(Bytes file) { return is_elf(file) || is_bundle(file) || text_of(file).starts_with(archive_magic); }

Container::Container(RangeReader file, std::uint64_t decompressed_limit) : file_(std::move(file)) {
  is_code_object_ = is_amdgpu_elf(file_.read(file_.whole().part(0, head_size)).bytes);
  Scanner(file_, decompressed_limit, members_, packed_).scan_file();
  unpacked_.resize(packed_.size());
}

SharedBytes Container::unpack(std::uint32_t packed) const {
  const PackedBundle& bundle = packed_[packed];
  const std::scoped_lock lock(mutex_);
  Unpacked& known = unpacked_[packed];
  if (!known.problem.empty()) throw Error(known.problem);
  std::shared_ptr<std::uint8_t[]> data = known.data.lock();
  latest_.reset();
  if (data == nullptr) {
    const SharedBytes compressed = file_.read(bundle.compressed);
    data.reset(new std::uint8_t[bundle.size]);
    try {
      decompress(bundle.method, compressed.bytes, {data.get(), bundle.size}, true);
      if (!known.verified && bundle_hash({data.get(), bundle.size}) != bundle.hash)
        throw_error("the compressed bundle is damaged: its contents do not have the hash that its header gives");
    } catch (const Error& error) {
      known.problem = error.what();  // its other members would only find the same
      throw;
    }
    known.verified = true;
  }
  known.data = latest_ = data;
  return {{data.get(), bundle.size}, data};
}

SharedBytes Container::load(std::size_t index, Detail detail) const {
  const Member& member = members_.at(index);
  if (!member.problem.empty()) throw Error(member.problem);
  const Range range{member.offset, member.size};
  SharedBytes loaded = member.packed == Member::stored ? read_outline(file_, range, detail)
                                                       : RangeReader(unpack(member.packed)).read(range);
  if (text_of(loaded.bytes).starts_with(bitcode_magic)) throw_error("it is LLVM bitcode, not machine code");
  return loaded;
}

}  // namespace wavesmith::core
