// Finds the code objects in a file: a bare one, clang's offload bundles (plain or compressed), a host program or
// library with .hip_fatbin, or a static archive of those. Opening reads tables of contents only. Damage becomes a
// member that has a problem, so that it never hides the others.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "object/compression.hpp"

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
  Bytes compressed;
  std::uint64_t size;
};

/// `owner` keeps decompressed bytes alive. It is null for bytes that lie in the file.
struct MemberBytes {
  Bytes bytes;
  std::shared_ptr<const void> owner;
};

/// Whether a file starts as one of the kinds that a Container opens.
bool is_container(Bytes file);

class Container {
 public:
  /// Throws an Error if the file is of no known kind, or holds no GPU code.
  Container(Bytes file, std::uint64_t decompressed_limit);

  [[nodiscard]] std::span<const Member> members() const { return members_; }
  /// Throws the member's problem, if it has one. Safe to call from many threads.
  [[nodiscard]] MemberBytes load(std::size_t index) const;

 private:
  Bytes file_;
  std::vector<Member> members_;
  std::vector<PackedBundle> packed_;

  // A decompressed bundle lives while it is in use, and the latest one until the next is needed.
  mutable std::mutex mutex_;
  mutable std::vector<std::weak_ptr<std::uint8_t[]>> in_use_;
  mutable std::shared_ptr<std::uint8_t[]> latest_;
};

}  // namespace wavesmith::core
