#include "object/container.hpp"

#include <algorithm>
#include <charconv>
#include <tuple>
#include <utility>

#include "base/sink.hpp"
#include "object/bounds.hpp"
#include "object/reader.hpp"

namespace wavesmith::core {
namespace {

constexpr std::string_view bundle_magic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view compressed_magic = "CCOB";
constexpr std::string_view archive_magic = "!<arch>\n";
constexpr std::string_view bitcode_magic = "BC\xc0\xde";

constexpr std::size_t most_damaged_bundles = 100;
constexpr std::size_t most_members = 1 << 20;
constexpr std::size_t longest_name = 1 << 12;
constexpr std::size_t first_look = 1 << 16;  // holds the table of any real bundle

bool is_bundle(Bytes bytes) {
  return text_of(bytes).starts_with(bundle_magic) || text_of(bytes).starts_with(compressed_magic);
}

// An entry's ID is KIND-TRIPLE-TARGET, where the triple has three or four parts.
std::string target_in(std::string_view entry_id) {
  const std::size_t at = entry_id.find("-gfx");
  return at == std::string_view::npos ? "" : std::string(entry_id.substr(at + 1));
}

bool is_gpu_entry(std::string_view entry_id) {
  return entry_id.find("-amdgcn-") != std::string_view::npos && !entry_id.starts_with("host-");
}

[[noreturn]] void refuse_file(Bytes file) {
  const std::string_view start = text_of(file).substr(0, 256);
  if (start.empty()) throw_error("the file is empty");
  if (start.starts_with(bitcode_magic)) throw_error("this is LLVM bitcode, not machine code");
  if (start.starts_with("!<thin>\n")) throw_error("this is a thin archive, which only names its members; open those");
  if (std::none_of(start.begin(), start.end(), [](char c) { return c >= 0 && c < '\t'; })) {
    throw_error("this is text, not a binary; if it is assembly source, 'wavesmith as' assembles it");
  }
  throw_error("this is no ELF file, offload bundle or archive");
}

class Scanner {
 public:
  Scanner(Bytes file, std::uint64_t limit, std::vector<Member>& members, std::vector<PackedBundle>& packed)
      : file_(file), limit_(limit), members_(members), packed_(packed) {}

  void scan_file() {
    if (text_of(file_).starts_with(archive_magic)) {
      scan_archive();
    } else if (!scan(file_)) {
      refuse_file(file_);
    }
    if (!members_.empty()) return;
    if (is_elf(file_)) throw_error("this ELF file is not for an AMD GPU, and has no GPU code in a .hip_fatbin section");
    throw_error("there is no AMD GPU code in this {}", is_bundle(file_) ? "bundle" : "archive");
  }

 private:
  [[nodiscard]] std::uint64_t offset_of(Bytes bytes) const { return bytes.data() - file_.data(); }

  Member& add(std::string_view entry_id = {}) {
    if (members_.size() == most_members) throw_error("the file has more than the limit of {} objects", most_members);
    return members_.emplace_back(
        Member{std::string(archive_member_), bundle_, std::string(entry_id), target_in(entry_id)});
  }

  void add_stored(Bytes bytes, std::string_view entry_id = {}) {
    Member& member = add(entry_id);
    member.offset = offset_of(bytes);
    member.size = bytes.size();
    if (!member.target_id.empty()) return;
    try {
      member.target_id = target_id(ElfFile(bytes).target());
    } catch (const Error& error) {
      member.problem = error.what();
    }
  }

  // False if the bytes are of no known kind.
  bool scan(Bytes bytes) {
    bundle_ = -1;
    if (is_amdgpu_elf(bytes)) {
      add_stored(bytes);
    } else if (is_elf(bytes)) {
      scan_host(ElfFile(bytes));
    } else if (is_bundle(bytes)) {
      scan_bundles(bytes);
    } else {
      return false;
    }
    return true;
  }

  void scan_host(const ElfFile& host) {
    std::uint64_t total = 0;
    for (const ElfSection& section : host.sections()) {
      // In an object file for relocatable device code, each entry has a section of its own.
      const bool is_entry = section.name.starts_with(bundle_magic) && is_gpu_entry(section.name);
      if (section.data.empty() || (!is_entry && section.name != ".hip_fatbin")) continue;
      total += section.data.size();
      if (total > host.bytes().size()) throw_error("section '{}' overlaps others", section.name);
      if (is_entry) {
        add_stored(section.data, section.name.substr(bundle_magic.size(), longest_name));
      } else {
        scan_bundles(section.data);
      }
    }
  }

  // Bundles follow one another with zeros between them. After a damaged one, the next is found by its magic.
  void scan_bundles(Bytes bytes) {
    const std::string_view text = text_of(bytes);
    for (std::size_t at = 0; (at = text.find_first_not_of('\0', at)) != std::string_view::npos;) {
      const Bytes rest = bytes.subspan(at);
      ++bundle_;
      const std::size_t damaged_before = damaged_;
      try {
        if (!is_bundle(rest)) throw_error("no offload bundle starts here");
        at += text[at] == bundle_magic[0] ? read_table(rest, rest.size(), Member::stored) : read_compressed(rest);
      } catch (const Error& error) {
        const bool last = ++damaged_ >= most_damaged_bundles;
        add().problem = format("at offset {:#x}: {}{}", offset_of(rest), error.what(),
                               last ? "; too much is damaged to go on" : "");
        if (last) return;
        ++at;
      }
      while (damaged_ != damaged_before && at < text.size() && !is_bundle(bytes.subspan(at))) ++at;
    }
  }

  // `start` is the bundle, or the first part of one that has `size` bytes. Returns where its contents end.
  std::uint64_t read_table(Bytes start, std::uint64_t size, std::uint32_t packed) {
    const std::string_view whole =
        packed == Member::stored ? "the bundle" : "the part of a compressed bundle that may hold its table";
    std::uint64_t at = bundle_magic.size();
    const auto next = [&](std::string_view part) {
      return load_checked<std::uint64_t>(start, std::exchange(at, at + 8), part, whole);
    };
    const std::uint64_t count = next("the number of entries");
    if (count > size / 24) throw_error("the bundle claims {} entries, more than its {} bytes can hold", count, size);
    std::uint64_t end = 0;
    std::uint64_t total = 0;
    std::string_view host_id;
    for (std::uint64_t i = 0; i < count; ++i) {
      const std::uint64_t offset = next("an entry's offset");
      const std::uint64_t length = next("an entry's size");
      const std::uint64_t id_size = next("the size of an entry's ID");
      const std::string_view id = text_of(slice(start, at, id_size, "an entry's ID", whole));
      if (id.empty() || id.size() > longest_name)
        throw_error("entry {} of the bundle has an ID of {} bytes", i, id.size());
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
        add_stored(start.subspan(offset, length), id);
      } else {
        Member& member = add(id);
        std::tie(member.packed, member.offset, member.size) = std::tie(packed, offset, length);
      }
      members_.back().host_id = std::exchange(host_id, {});
    }
    return std::max(end, at);
  }

  // After the magic come a version, a method, the total size (not in version 1), the data's size and a hash.
  std::uint64_t read_compressed(Bytes bytes) {
    std::uint64_t at = compressed_magic.size();
    const auto next = [&](std::size_t width) {
      std::uint64_t value = 0;
      std::memcpy(&value, slice(bytes, std::exchange(at, at + width), width, "a header's field", "the bundle").data(),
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
    next(8);
    if (size > limit_)
      throw_error("the bundle decompresses to {} bytes, more than {} (the limit 'decompressed_size')", size, limit_);
    if (version == 1) total = at + compressed_size(Compression(method), bytes.subspan(at), size);
    if (total < at) throw_error("the compressed bundle claims {} bytes, fewer than its header has", total);

    const PackedBundle bundle{Compression(method),
                              slice(bytes, 0, total, "the compressed bundle", "what remains").subspan(at), size};
    std::vector<std::uint8_t> start(std::min<std::uint64_t>(size, first_look));
    decompress(bundle.method, bundle.compressed, start, false);
    if (!text_of(start).starts_with(bundle_magic)) throw_error("the compressed data is no offload bundle");
    packed_.push_back(bundle);
    read_table(start, size, std::uint32_t(packed_.size() - 1));
    return total;
  }

  // Each member has a header of text. A name too long for it is an offset into the member named "//".
  void scan_archive() {
    constexpr std::size_t header_size = 60;
    std::string_view long_names;
    for (std::uint64_t at = archive_magic.size(); at < file_.size();) {
      archive_member_ = {};
      bundle_ = -1;
      const std::uint64_t header_at = std::exchange(at, file_.size());
      try {
        const std::string_view header = text_of(slice(file_, header_at, header_size, "a member's header"));
        std::uint64_t size = 0;
        if (!header.ends_with("`\n") || std::from_chars(&header[48], &header[58], size).ec != std::errc()) {
          throw_error("the archive has no valid member header at offset {:#x}", header_at);
        }
        std::string_view name = header.substr(0, 16);
        if (std::size_t place = 0;
            name[0] == '/' && std::from_chars(&header[1], &header[16], place).ec == std::errc()) {
          name = long_names.substr(std::min(place, long_names.size()), longest_name);
        }
        archive_member_ = name.substr(0, name.find('/'));
        const Bytes bytes = slice(file_, header_at + header_size, size, "the member");
        at = align_up(header_at + header_size + size, 2);
        if (header.starts_with("// ")) long_names = text_of(bytes);
        if (!archive_member_.empty()) scan(bytes);
      } catch (const Error& error) {
        add().problem = error.what();
      }
    }
  }

  Bytes file_;
  std::uint64_t limit_;
  std::vector<Member>& members_;
  std::vector<PackedBundle>& packed_;
  std::string_view archive_member_;
  int bundle_ = -1;
  std::size_t damaged_ = 0;
};

}  // namespace

bool is_container(Bytes file) { return is_elf(file) || is_bundle(file) || text_of(file).starts_with(archive_magic); }

Container::Container(Bytes file, std::uint64_t decompressed_limit) : file_(file) {
  Scanner(file, decompressed_limit, members_, packed_).scan_file();
  in_use_.resize(packed_.size());
}

MemberBytes Container::load(std::size_t index) const {
  const Member& member = members_.at(index);
  if (!member.problem.empty()) throw Error(member.problem);
  MemberBytes loaded{file_};
  if (member.packed != Member::stored) {
    const PackedBundle& bundle = packed_[member.packed];
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<std::uint8_t[]> data = in_use_[member.packed].lock();
    latest_.reset();
    if (data == nullptr) {
      data.reset(new std::uint8_t[bundle.size]);
      decompress(bundle.method, bundle.compressed, {data.get(), bundle.size}, true);
    }
    in_use_[member.packed] = latest_ = data;
    loaded = {{data.get(), bundle.size}, data};
  }
  loaded.bytes = loaded.bytes.subspan(member.offset, member.size);
  if (text_of(loaded.bytes).starts_with(bitcode_magic)) throw_error("it is LLVM bitcode, not machine code");
  return loaded;
}

}  // namespace wavesmith::core
