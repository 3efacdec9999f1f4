// Little-endian values at any alignment.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>

namespace wavesmith::core {

static_assert(std::endian::native == std::endian::little, "AMD GPUs are little-endian, and so must the host be");

using Bytes = std::span<const std::uint8_t>;

template <typename T>
T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <typename T>
void store(void* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

constexpr std::int64_t sign_extend(std::uint64_t value, unsigned bits) {
  return static_cast<std::int64_t>(value << (64 - bits)) >> (64 - bits);
}

/// `alignment` is a power of two.
constexpr std::uint64_t align_up(std::uint64_t value, std::uint64_t alignment) {
  return (value + alignment - 1) & ~(alignment - 1);
}

constexpr bool fits_signed(std::int64_t value, unsigned bits) { return sign_extend(value, bits) == value; }
constexpr bool fits_unsigned(std::int64_t value, unsigned bits) { return std::uint64_t(value) >> bits == 0; }
constexpr bool fits_either(std::int64_t value, unsigned bits) {
  return fits_signed(value, bits) || fits_unsigned(value, bits);
}

}  // namespace wavesmith::core
