// A kernel's address space: the regions of host memory that it may reach, each at its device address.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace wavesmith::core::emulator {

struct Window {
  std::uint8_t* host = nullptr;
  std::uint64_t address = 0, size = 0;

  [[nodiscard]] bool holds(std::uint64_t at, std::uint64_t bytes) const {
    return bytes <= size && at - address <= size - bytes;
  }
  [[nodiscard]] std::uint8_t* at(std::uint64_t device) const { return host + (device - address); }
};

struct Region : Window {
  std::string name;  // as a message has it: "argument 1", "the section .rodata"
  bool writable = true;
};

class AddressSpace {
 public:
  void add(std::string name, std::span<std::uint8_t> bytes, std::uint64_t address, bool writable);
  /// After the last `add`. Throws an Error if two regions meet.
  void close();

  /// The region that holds all those bytes, or null.
  [[nodiscard]] const Region* find(std::uint64_t address, std::uint64_t bytes) const;
  /// For bytes that no region holds: "4 bytes past the end of argument 1, which has 512 bytes".
  [[nodiscard]] std::string describe_miss(std::uint64_t address, std::uint64_t bytes) const;

 private:
  std::vector<Region> regions_;  // by address
};

/// The same words for an access that starts `offset` bytes into something.
std::string describe_miss(std::int64_t offset, std::uint64_t bytes, std::string_view name, std::uint64_t size);

}  // namespace wavesmith::core::emulator
