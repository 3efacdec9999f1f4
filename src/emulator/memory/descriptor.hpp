// A buffer's descriptor (V#). `names buffer_fields` in isa/names.isa says where each processor has its fields.
#pragma once

#include <array>
#include <cstdint>

#include "isa/target.hpp"

namespace wavesmith::core::emulator {

using DescriptorWords = std::array<std::uint32_t, 4>;

/// A field of up to 57 bits in a run of dwords.
struct BitField {
  std::uint8_t first = 0, width = 0;  // a field that the processor lacks has no width, and reads as 0

  [[nodiscard]] std::uint64_t in(const std::uint32_t* words) const;
};

struct BufferLayout {
  explicit BufferLayout(const Target& target);

  /// As the runtime makes it: dwords interleaved among the lanes, at `scratch_address`.
  [[nodiscard]] DescriptorWords scratch_descriptor(unsigned lanes) const;

  BitField base, stride, stride_scale, records, selects, index_stride, add_lane;
  BitField swizzle, swizzle_size, element_size;  // on or off; that and the element's size in one; the size alone
  BitField format, data_format, number_format;
  BitField bounds, stride_bound;
};

inline std::uint64_t BitField::in(const std::uint32_t* words) const {
  if (width == 0) return 0;
  const unsigned start = first / 32, shift = first % 32;
  std::uint64_t value = words[start] >> shift;
  if (shift + width > 32) value |= std::uint64_t{words[start + 1]} << (32 - shift);
  if (shift + width > 64) value |= std::uint64_t{words[start + 2]} << (64 - shift);
  return value & ((std::uint64_t{1} << width) - 1);
}

}  // namespace wavesmith::core::emulator
