// Finds the code objects in a file: a bare one, clang's offload bundles (plain or compressed), a host program or
// library with .hip_fatbin, or a static archive of those. Opening reads tables of contents only, and an object
// is read when it is asked for. Damage becomes a
// member that has a problem, so that it never hides the others.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "base/io/range_reader.hpp"
#include "object/container/compression.hpp"
#include "object/elf/outline.hpp"

namespace wavesmith::core {

struct Member {
  static constexpr std::uint32_t stored = ~0U;

  std::string archive_member;  // empty outside an archive
  int bundle = -1;             // its number within the file or archive member, if it is in one
  std::string entry_id;        // as the bundle spells it: "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-"
  std::string target_id;       // from that, or else from the object's header; empty if unknown
  std::string problem;         // why it can't be read
  std::string host_id;         // of the host's empty entry, if that comes just before this one

  std::uint32_t packed = stored;  // the compressed bundle that it is in
  std::uint64_t offset = 0;       // in the file, or in that bundle's data
  std::uint64_t size = 0;
};

struct PackedBundle {
  Compression method;
  Range compressed;
  std::uint64_t size;
  std::uint64_t hash;  // the first half of the data's MD5 sum
};

/// Whether a file starts as one of the kinds that a Container opens.
bool is_container(Bytes file);

class Container {
 public:
  /// Throws an Error if the file is of no known kind, or holds no GPU code.
  Container(RangeReader file, std::uint64_t decompressed_limit);

  [[nodiscard]] std::span<const Member> members() const { return members_; }
  [[nodiscard]] bool is_code_object() const { return is_code_object_; }
  /// Of the file itself, in `Detail::sections`.
  [[nodiscard]] SharedBytes outline() const { return read_outline(file_, file_.whole(), Detail::sections); }
  /// Throws the member's problem, if it has one. Safe to call from many threads.
  [[nodiscard]] SharedBytes load(std::size_t index, Detail detail = Detail::whole) const;

 private:
  // A decompressed bundle lives while it is in use, and the latest one until the next is needed.
  struct Unpacked {
    std::weak_ptr<std::uint8_t[]> data;
    bool verified = false;
    std::string problem;
  };

  [[nodiscard]] SharedBytes unpack(std::uint32_t packed) const;

  RangeReader file_;
  bool is_code_object_ = false;
  std::vector<Member> members_;
  std::vector<PackedBundle> packed_;

  mutable std::mutex mutex_;
  mutable std::vector<Unpacked> unpacked_;
  mutable std::shared_ptr<std::uint8_t[]> latest_;
};

}  // namespace wavesmith::core
