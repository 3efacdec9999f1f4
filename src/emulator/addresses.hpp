// Where things lie in a kernel's address space. No address depends on the host, so every run is the same.
#pragma once

#include <cstddef>
#include <cstdint>

namespace wavesmith::core::emulator {

// What the runtime provides lies below the buffers.
inline constexpr std::uint64_t code_object_address = 0x10'0000'0000;
inline constexpr std::uint64_t kernarg_address = 0x20'0000'0000;
inline constexpr std::uint64_t packet_address = 0x30'0000'0000;
inline constexpr std::uint64_t queue_address = 0x40'0000'0000;
inline constexpr std::uint64_t scratch_address = 0x50'0000'0000;  // each wave finds its own scratch here

inline constexpr std::uint64_t lowest_buffer_address = 0x100'0000'0000;
inline constexpr std::uint64_t buffer_address_end = std::uint64_t{1} << 47;

/// A place for each buffer of up to 32 GiB, so far from the next that no 32-bit offset leads there.
constexpr std::uint64_t buffer_address(std::size_t index) {
  return lowest_buffer_address + (std::uint64_t{index} << 36);
}

// Through these a flat address reaches LDS and scratch.
inline constexpr std::uint64_t shared_aperture = std::uint64_t{1} << 60;
inline constexpr std::uint64_t private_aperture = std::uint64_t{2} << 60;
inline constexpr std::uint64_t aperture_size = std::uint64_t{1} << 32;

}  // namespace wavesmith::core::emulator
