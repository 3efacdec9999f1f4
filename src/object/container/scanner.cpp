#include "object/container/scanner.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <string_view>
#include <tuple>
#include <utility>

#include "base/naming_errors.hpp"
#include "base/spelling.hpp"
#include "object/bounds.hpp"
#include "object/container/archive.hpp"
#include "object/container/bundle.hpp"
#include "object/container/host/windows_host.hpp"
#include "object/container/kpack.hpp"
#include "object/container/offload_binary.hpp"
#include "object/elf/outline.hpp"
#include "object/elf/reader.hpp"

namespace wavesmith::core {
namespace {

constexpr std::size_t most_damaged_bundles = 100;
constexpr unsigned deepest = 16;        // containers inside one another
constexpr std::size_t head_size = 256;  // tells the kind of any file
constexpr std::size_t search_step = 1 << 12;
constexpr std::string_view sequence_magics[] = {bundle_magic, compressed_bundle_magic, offload_binary_magic};

bool starts_sequence(Bytes head) {
  return std::ranges::any_of(sequence_magics, [&](std::string_view magic) { return text_of(head).starts_with(magic); });
}

bool is_text(Bytes head) {
  return std::ranges::none_of(head, [](std::uint8_t byte) { return byte < '\t'; });
}

// An entry's ID is KIND-TRIPLE-TARGET, where the triple has three or four parts.
std::string target_in(std::string_view entry_id) {
  const std::size_t at = entry_id.find("-gfx");
  return at == std::string_view::npos ? "" : std::string(entry_id.substr(at + 1));
}

// The architecture is amdgcn, or amdgpu with a version.
bool is_gpu_entry(std::string_view entry_id) {
  const std::string_view triple = entry_id.substr(entry_id.find('-') + 1);
  return (triple.starts_with("amdgcn") || triple.starts_with("amdgpu")) && !entry_id.ends_with("spirv");
}

bool holds_sequence(std::string_view section) {
  return section == ".hip_fatbin" || section == ".hip_fat" || section.starts_with(".llvm.offloading") ||
         section == ".llvm.of";
}

bool is_kpack_reference(const HostSection& section) {
  return section.name == ".rocm_kpack_ref" || section.name == ".kpackrf";
}

[[noreturn]] void refuse_file(Bytes head) {
  if (head.empty()) throw_error("the file is empty");
  if (is_bitcode(head)) throw_error("this is LLVM bitcode, not machine code");
  if (is_text(head)) throw_error("this is text, not a binary; if it is assembly source, 'wavesmith as' assembles it");
  throw_error("this is no ELF or Windows file, offload bundle, offload binary or archive");
}

[[noreturn]] void refuse_empty(Bytes head) {
  if (is_elf(head))
    throw NoMatch(
        "this ELF file is not for an AMD GPU, and has no GPU code in a .hip_fatbin or .llvm.offloading section");
  if (is_windows_file(head)) throw NoMatch("this Windows file has no GPU code in a .hip_fat section");
  throw NoMatch(format("there is no AMD GPU code in this {}", starts_sequence(head) ? "bundle" : "archive"));
}

// What the scanners of all files share.
struct Scan {
  std::uint64_t limit;
  Inventory found;
  std::set<std::string> members_seen;  // of thin archives, so that none is read twice, or for ever
  std::uint32_t groups = 0;
  std::size_t damaged = 0;
};

// Where the scan is, in the terms of a Member.
struct Whereabouts {
  std::string archive_member;
  int bundle = -1;
  std::uint32_t group = 0;
  std::uint32_t layer = Wrapping::none;
  unsigned depth = 0;
};

// The groups and targets of one host's entries, which may lie in several archives.
struct KpackSearch {
  std::string host;  // empty for all
  std::map<std::pair<std::string, int>, std::uint32_t> groups;
  std::set<std::pair<std::uint32_t, std::string>> taken;
};

class FileScanner {
 public:
  FileScanner(Scan& scan, ScannedFile file)
      : scan_(scan),
        index_(std::uint32_t(scan.found.files.size())),
        file_(std::move(file)),
        window_(file_.reader),
        members_before_(scan.found.members.size()) {
    scan.found.files.push_back({RangeReader({}), file_.path});
  }
  FileScanner(const FileScanner&) = delete;
  FileScanner& operator=(const FileScanner&) = delete;
  // A file without GPU code need not stay open.
  ~FileScanner() {
    if (scan_.found.members.size() != members_before_) scan_.found.files[index_].reader = file_.reader;
  }

  [[nodiscard]] Range whole() const { return file_.reader.whole(); }
  Bytes head(Range range) { return window_[range.part(0, head_size)]; }

  // False if the bytes are of no known kind.
  bool scan(Range range, Whereabouts at) {
    if (++at.depth > deepest) throw_error("containers lie inside one another more than {} deep", deepest);
    const Bytes start = head(range);
    if (is_amdgpu_elf(start)) {
      add_stored(at, range);
    } else if (is_elf(start)) {
      scan_host(elf_sections(range), inside(at, Wrapping::Kind::elf_host, range));
    } else if (is_windows_file(start)) {
      scan_host(read_windows_sections(file_.reader, range), inside(at, Wrapping::Kind::windows_host, range));
    } else if (starts_sequence(start)) {
      scan_sequence(range, at);
    } else if (is_archive(start)) {
      scan_archive(range, inside(at, Wrapping::Kind::archive, range));
    } else if (is_kpack(start)) {
      KpackSearch all;
      scan_kpack(range, at, all);
    } else {
      return false;
    }
    return true;
  }

 private:
  Whereabouts inside(Whereabouts at, Wrapping::Kind kind, Range range) {
    std::vector<Wrapping>& layers = scan_.found.layers;
    layers.push_back({kind, range, at.layer});
    at.layer = std::uint32_t(layers.size() - 1);
    at.group = ++scan_.groups;
    return at;
  }

  Member& add_to(std::vector<Member>& list, const Whereabouts& at, std::string_view entry_id) const {
    if (list.size() == most_members) throw_error("the file has more than the limit of {} objects", most_members);
    return list.emplace_back(Member{.archive_member = at.archive_member,
                                    .bundle = at.bundle,
                                    .entry_id = std::string(entry_id),
                                    .target_id = target_in(entry_id),
                                    .group = at.group,
                                    .file = index_,
                                    .layer = at.layer});
  }

  Member& add(const Whereabouts& at, std::string_view entry_id = {}) {
    return add_to(scan_.found.members, at, entry_id);
  }

  Member& add_stored(const Whereabouts& at, Range range, std::string_view entry_id = {}) {
    Member& member = add(at, entry_id);
    std::tie(member.offset, member.size) = std::tie(range.offset, range.size);
    return member;
  }

  void skip(const Whereabouts& at, std::string why) { add_to(scan_.found.skipped, at, {}).problem = std::move(why); }

  // Whether an entry is to be a member. Any other but the host's is noted.
  bool admit(const Whereabouts& at, std::string_view entry_id, std::uint64_t size) {
    if (entry_id.starts_with("host-")) return false;
    if (is_gpu_entry(entry_id) && size != 0) return true;
    skip(at, format("'{}' is {}", entry_id, size == 0 ? "empty" : "not AMD GPU machine code"));
    return false;
  }

  std::uint32_t add_packed(const PackedData& data) {
    scan_.found.packed.push_back(data);
    return std::uint32_t(scan_.found.packed.size() - 1);
  }

  [[nodiscard]] std::vector<HostSection> elf_sections(Range range) const {
    const SharedBytes outline = read_outline(file_.reader, range, Detail::sections);
    const ElfFile host(outline.bytes);
    std::vector<HostSection> sections;
    for (const ElfSection& section : host.sections()) {
      if (section.data.empty() || section.name.starts_with(".text")) continue;
      const bool is_offloading = section.type == section_type_offloading;
      sections.push_back({std::string(is_offloading ? ".llvm.offloading" : section.name.substr(0, longest_entry_name)),
                          range.part(section.offset, section.data.size())});
    }
    return sections;
  }

  void scan_host(const std::vector<HostSection>& sections, Whereabouts at) {
    const auto reference = std::ranges::find_if(sections, is_kpack_reference);
    std::uint64_t total = 0;
    for (const HostSection& section : sections) {
      // In an object file for relocatable device code, each entry has a section of its own.
      const bool is_entry = section.name.starts_with(bundle_magic);
      // Beside a reference, the bundles' section has only the scraps that did not fill a page.
      const bool is_scraps = reference != sections.end() && section.name.starts_with(".hip_fat");
      if ((!is_entry && !holds_sequence(section.name)) || is_scraps) continue;
      total += section.contents.size;
      if (total > scan_.found.layers[at.layer].range.size) throw_error("section '{}' overlaps others", section.name);
      if (!is_entry) {
        at.bundle = scan_sequence(section.contents, at);
      } else if (const std::string id = section.name.substr(bundle_magic.size());
                 admit(at, id, section.contents.size)) {
        add_stored(at, section.contents, id).bundle = -1;
      }
    }
    if (reference != sections.end()) follow_reference(reference->contents, at);
  }

  // These two return what is left of a range.
  Range skip_zeros(Range rest) {
    for (; rest.size != 0; rest = rest.part(search_step)) {
      const std::size_t found = text_of(window_[rest.part(0, search_step)]).find_first_not_of('\0');
      if (found != std::string_view::npos) return rest.part(found);
    }
    return rest;
  }

  Range skip_to_magic(Range rest) {
    for (; rest.size != 0; rest = rest.part(search_step)) {
      const std::string_view text = text_of(window_[rest.part(0, search_step + bundle_magic.size())]);
      std::size_t found = std::string_view::npos;
      for (const std::string_view magic : sequence_magics) found = std::min(found, text.find(magic));
      if (found < search_step) return rest.part(found);
    }
    return rest;
  }

  // Bundles follow one another with zeros between them. After a damaged one, the next is found by its magic.
  // Returns the number of the last.
  int scan_sequence(Range range, const Whereabouts& outer) {
    Whereabouts at = inside(outer, Wrapping::Kind::sequence, range);
    for (Range rest = skip_zeros(range); rest.size != 0;) {
      ++at.bundle;
      const std::size_t damaged_before = scan_.damaged;
      const std::size_t layer = scan_.found.layers.size();
      std::uint64_t size = 1;
      try {
        size = scan_part(rest, at);
      } catch (const Error& error) {
        const bool last = ++scan_.damaged >= most_damaged_bundles;
        add(at).problem =
            format("at offset {:#x}: {}{}", rest.offset, error.what(), last ? "; too much is damaged to go on" : "");
        if (last) break;
      }
      const bool damaged = scan_.damaged != damaged_before;
      const Range next = damaged ? skip_to_magic(rest.part(size)) : skip_zeros(rest.part(size));
      if (layer < scan_.found.layers.size()) {
        scan_.found.layers[layer].range.size = size;
        scan_.found.layers[layer].room = damaged ? size : next.offset - rest.offset;
      }
      rest = next;
    }
    return at.bundle;
  }

  // Returns its size.
  std::uint64_t scan_part(Range rest, const Whereabouts& outer) {
    const std::string_view start = text_of(head(rest));
    if (start.starts_with(offload_binary_magic)) return scan_offload_binary(rest, outer);
    const bool compressed = start.starts_with(compressed_bundle_magic);
    if (!compressed && !start.starts_with(bundle_magic)) throw_error("no offload bundle starts here");
    const Whereabouts at = inside(outer, compressed ? Wrapping::Kind::compressed_bundle : Wrapping::Kind::bundle, rest);
    std::uint32_t packed = Member::stored;
    std::string host_id;
    const auto visit = [&](const BundleTableEntry& entry) {
      if (entry.contents.size == 0 && entry.id.starts_with("host-")) host_id = entry.id;
      if (!entry.problem.empty()) {
        ++scan_.damaged;
        add(at, entry.id).problem = entry.problem;
      } else if (admit(at, entry.id, entry.contents.size)) {
        const Range range = compressed ? entry.contents : rest.part(entry.contents.offset, entry.contents.size);
        Member& member = add_stored(at, range, entry.id);
        member.packed = packed;
        member.host_id = std::exchange(host_id, {});
      }
    };
    if (!compressed) return read_bundle_table(window_, rest, visit);
    const CompressedBundle bundle = read_compressed_header(window_, rest, scan_.limit);
    packed = add_packed(bundle.data);
    read_bundle_table(window_, bundle.data, visit);
    return bundle.size;
  }

  std::uint64_t scan_offload_binary(Range rest, const Whereabouts& outer) {
    Whereabouts at = inside(outer, Wrapping::Kind::offload_binary, rest);
    at.group = outer.group;  // version 1 takes a binary for each target
    const OffloadBinary binary = read_offload_binary(window_, rest);
    for (const OffloadImage& image : binary.images) {
      const std::string id = format("{}-{}--{}", image.producer, image.triple, image.arch);
      if (!image.problem.empty()) {
        add(at, id).problem = image.problem;
      } else if (starts_sequence(head(image.contents))) {
        Whereabouts inner = at;
        --inner.bundle;
        scan(image.contents, inner);
      } else if (admit(at, id, image.contents.size)) {
        add_stored(at, image.contents, id);
      }
    }
    return binary.size;
  }

  void scan_archive(Range range, const Whereabouts& outer) {
    ArchiveMember entry;
    for (ArchiveReader reader(file_.reader, range); !reader.at_end();) {
      Whereabouts at = outer;
      at.group = ++scan_.groups;
      const auto take_name = [&] {
        at.archive_member =
            outer.archive_member.empty() ? entry.name : format("{})({}", outer.archive_member, entry.name);
      };
      try {
        reader.next(entry);
        take_name();
        if (!entry.is_table) reader.is_thin() ? follow_member(entry.name, at) : scan_member(entry.contents, at);
      } catch (const Error& error) {
        take_name();
        add(at).problem = error.what();
      }
    }
  }

  void scan_member(Range range, const Whereabouts& at) {
    if (scan(range, at)) return;
    if (is_bitcode(head(range))) {
      skip(at, "it is LLVM bitcode, not machine code");
    } else if (!is_text(head(range))) {
      skip(at, "it is a binary of an unknown kind");
    }
  }

  void follow_member(const std::string& name, Whereabouts at) {
    namespace fs = std::filesystem;
    if (file_.path.empty())
      throw_error("a thin archive only names its members, so they can be found only if it is opened by its path");
    std::error_code failure;
    const fs::path path = fs::path(file_.path).parent_path() / name;
    const std::string real = fs::canonical(path, failure);
    if (failure) throw_error("cannot read '{}': {}", path.string(), failure.message());
    if (!fs::is_regular_file(real, failure)) throw_error("cannot read '{}': it is no regular file", path.string());
    if (!scan_.members_seen.insert(real).second) return;
    FileScanner member(scan_, {RangeReader::open(real), real});
    at.layer = Wrapping::none;
    member.scan_member(member.whole(), at);
  }

  void scan_kpack(Range range, const Whereabouts& outer, KpackSearch& search) {
    Whereabouts at = inside(outer, Wrapping::Kind::kpack, range);
    const Kpack kpack = read_kpack(file_.reader, range);
    for (const KpackEntry& entry : kpack.entries) {
      if (!search.host.empty() && entry.host != search.host) continue;
      if (search.host.empty()) at.archive_member = entry.host;
      at.bundle = entry.bundle;
      at.group = search.groups.try_emplace({entry.host, entry.bundle}, ++scan_.groups).first->second;
      // Of the archives that have a target, the runtime takes the first.
      if (!search.taken.emplace(at.group, entry.arch).second && !search.host.empty()) {
        skip(at, format("'{}' has {} too, but is searched later", file_.path, entry.arch));
      } else if (entry.type != "hsaco" || entry.arch.ends_with("spirv")) {
        skip(at, format("the '{}' entry for {} is not AMD GPU machine code", entry.type, entry.arch));
      } else {
        add_kpack_entry(at, entry, kpack.compressed);
      }
    }
  }

  void add_kpack_entry(const Whereabouts& at, const KpackEntry& entry, bool compressed) {
    Member& member =
        add_stored(at, compressed ? Range{0, entry.size} : entry.contents, "hipv4-amdgcn-amd-amdhsa--" + entry.arch);
    member.problem = entry.problem;
    if (!compressed || !entry.problem.empty()) return;
    try {
      check_decompressed_size("the object", entry.size, scan_.limit);
      member.packed = add_packed({Compression::zstd, entry.contents, entry.size});
    } catch (const Error& error) {
      member.size = 0;
      member.problem = error.what();
    }
  }

  void follow_reference(Range section, Whereabouts at) {
    constexpr std::uint64_t longest = 1 << 16;  // the runtime reads no more
    const KpackReference reference = read_kpack_reference(window_[section.part(0, longest)]);
    const std::size_t before = scan_.found.members.size();
    at.bundle = -1;
    at.layer = Wrapping::none;
    KpackSearch search{reference.host};
    std::set<std::string> searched;
    for (const std::string& pattern : file_.path.empty() ? std::vector<std::string>() : reference.paths) {
      const std::vector<std::string> paths = find_kpacks(file_.path, pattern);
      if (paths.empty()) skip(at, format("there is no kpack archive '{}'", pattern));
      for (const std::string& path : paths) {
        if (searched.insert(path).second) search_kpack(path, at, search);
      }
    }
    if (scan_.found.members.size() != before) return;
    const char* why = file_.path.empty() ? "can be found only if this file is opened by its path"
                      : searched.empty() ? "is not installed"
                                         : "has no such entry";
    throw_error("its GPU code was moved to '{}' in a kpack archive, which {}; from this file's folder, look for:{}",
                reference.host, why, list_candidates(reference.paths));
  }

  void search_kpack(const std::string& path, const Whereabouts& at, KpackSearch& search) {
    try {
      naming_errors(path, [&] {
        FileScanner archive(scan_, {RangeReader::open(path), path});
        if (!is_kpack(archive.head(archive.whole()))) throw_error("this is no kpack archive");
        archive.scan_kpack(archive.whole(), at, search);
      });
    } catch (const Error& error) {
      add(at).problem = error.what();
    }
  }

  Scan& scan_;
  std::uint32_t index_;
  ScannedFile file_;
  Window window_;
  std::size_t members_before_;
};

}  // namespace

bool is_container(Bytes head) {
  return is_elf(head) || is_windows_file(head) || starts_sequence(head) || is_archive(head) || is_kpack(head);
}

bool is_bitcode(Bytes head) { return text_of(head).starts_with("BC\xc0\xde"); }

Inventory scan_container(ScannedFile file, std::uint64_t decompressed_limit) {
  Scan scan{decompressed_limit};
  const RangeReader reader = file.reader;
  {
    FileScanner scanner(scan, std::move(file));
    if (!scanner.scan(reader.whole(), {})) refuse_file(scanner.head(reader.whole()));
    reader.check_unchanged();  // so that a change does not pass for damage
    if (scan.found.members.empty() && scan.found.skipped.empty()) refuse_empty(scanner.head(reader.whole()));
  }
  return std::move(scan.found);
}

}  // namespace wavesmith::core
