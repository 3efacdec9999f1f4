// Finds the code objects in a file, however they are wrapped. A static library of HIP code, for example, is
//
//   archive > host object > .hip_fatbin > compressed bundle > code object
//
// Opening reads tables of contents only, and an object is read when it is asked for. Damage becomes a member that has
// a problem, so that it never hides the others, and an entry that is not for an AMD GPU is noted as skipped.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "object/container/inventory.hpp"
#include "object/container/scanner.hpp"
#include "object/elf/outline.hpp"

namespace wavesmith::core {

/// Whether a path names a regular file that starts as a Container does.
bool names_container(const std::string& path);

/// "-" is standard input. Only a regular file that is named by its path leads to other files.
ScannedFile open_for_scan(const std::string& path);

class Container {
 public:
  /// Throws an Error if the file is of no known kind, or holds no GPU code. The name is for messages.
  Container(ScannedFile file, std::string name, std::uint64_t decompressed_limit);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Inventory& inventory() const { return found_; }
  [[nodiscard]] std::span<const Member> members() const { return found_.members; }
  /// Throws if there is no such member.
  [[nodiscard]] const Member& member(std::size_t index) const;
  /// "lib.a(k.o)(0:gfx90a)"
  [[nodiscard]] std::string name_of(const Member& member) const;
  [[nodiscard]] bool is_code_object() const { return found_.layers.empty(); }
  /// A line for each entry that is no member.
  [[nodiscard]] std::vector<std::string> skipped() const;
  /// The other files that were read.
  [[nodiscard]] std::vector<std::string> files() const;

  /// Of the file itself, in `Detail::sections`.
  [[nodiscard]] SharedBytes outline() const;
  /// Throws the member's problem, if it has one. Safe to call from many threads.
  [[nodiscard]] SharedBytes load(std::size_t index, Detail detail = Detail::whole) const;

 private:
  // Decompressed data lives while it is in use, and the latest until the next is needed.
  struct Unpacked {
    std::weak_ptr<const void> owner;
    Bytes bytes;
    bool verified = false;
    std::string problem;
  };

  [[nodiscard]] SharedBytes unpacked(const Member& member) const;
  void read_target(std::size_t index);

  std::string name_;
  Inventory found_;

  mutable std::mutex mutex_;
  mutable std::vector<Unpacked> unpacked_;
  mutable std::shared_ptr<const void> latest_;
};

}  // namespace wavesmith::core
