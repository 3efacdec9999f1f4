// What a scan finds in a file: the code objects, and the layers around each.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/io/range_reader.hpp"
#include "object/container/compression.hpp"

namespace wavesmith::core {

inline constexpr std::size_t most_members = 1 << 20;
inline constexpr std::size_t longest_entry_name = 1 << 12;

struct PackedData {
  Compression method = Compression::zstd;
  Range compressed;
  std::uint64_t size = 0;
  std::optional<std::uint64_t> hash;  // a bundle's
};

/// One layer: a library in an archive has `archive`, `elf_host`, `sequence` and `bundle`, from the outside in.
struct Wrapping {
  enum class Kind : std::uint8_t {
    archive,
    elf_host,
    windows_host,
    sequence,  // bundles or offload binaries in a row, as a section or a file holds them
    bundle,
    compressed_bundle,
    offload_binary,
    kpack,
  };
  static constexpr std::uint32_t none = ~0U;

  Kind kind;
  Range range;
  std::uint32_t parent = none;  // always comes earlier
  std::uint64_t room = 0;       // in a sequence: up to the start of the next
};

struct Member {
  static constexpr std::uint32_t stored = ~0U;

  std::string archive_member;  // in a kpack archive, the host file that it belongs to; empty outside an archive
  int bundle = -1;             // its number within the file or archive member, if it is in one
  std::string entry_id;        // as a bundle spells it: "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-"
  std::string target_id;       // from that, or else from the object's header; empty if unknown
  std::string problem;         // why it can't be read
  std::string host_id;         // of the host's empty entry, if that comes just before this one

  std::uint32_t group = 0;  // of the members of one group, the runtime loads the one that suits the GPU best
  std::uint32_t file = 0;
  std::uint32_t layer = Wrapping::none;
  std::uint32_t packed = stored;  // the compressed data that it is in
  std::uint64_t offset = 0;       // in the file, or in that data
  std::uint64_t size = 0;
};

struct ScannedFile {
  RangeReader reader;
  std::string path;  // empty for bytes that have no place among files, and so can lead to no other
};

struct Inventory {
  std::vector<ScannedFile> files;  // the container, and then those that it leads to
  std::vector<Wrapping> layers;
  std::vector<PackedData> packed;
  std::vector<Member> members;
  std::vector<Member> skipped;  // entries that hold no AMD GPU code, with the reason as their problem
};

}  // namespace wavesmith::core
