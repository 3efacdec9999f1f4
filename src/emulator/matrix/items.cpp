#include "emulator/matrix/items.hpp"

#include <algorithm>

#include "emulator/host.hpp"

namespace wavesmith::core::emulator {
namespace {

constexpr unsigned chunk = 32;  // lanes in a loop of fixed length, which vectorises

constexpr FloatFormat narrow_formats[] = {fp8_format, bf8_format, fp8_fnuz_format, bf8_fnuz_format,
                                          fp6_format, bf6_format, fp4_format};

constexpr auto narrow_values = [] {
  std::array<std::array<float, 256>, std::size(narrow_formats)> tables{};
  for (unsigned i = 0; i < tables.size(); ++i) {
    for (unsigned code = 0; code < 256; ++code) tables[i][code] = decode(narrow_formats[i], code);
  }
  return tables;
}();

const float* values_of(FloatFormat format) {
  const auto is_same = [&](FloatFormat other) {
    return other.bias == format.bias && other.fraction_bits == format.fraction_bits;
  };
  return narrow_values[std::size_t(std::ranges::find_if(narrow_formats, is_same) - narrow_formats)].data();
}

// `convert` is given an item in the low bits of a dword.
template <typename Convert>
[[gnu::always_inline]] inline void convert_items(const Lanes* __restrict registers, const Packing& packing,
                                                 unsigned lanes, float* __restrict values, Convert convert) {
  for (unsigned item = 0; item < packing.items; ++item) {
    const unsigned bit = packing.first_bit + item * packing.stride, shift = bit % 32;
    for (unsigned first = 0; first < lanes; first += chunk) {
      const std::uint32_t* low = registers[bit / 32].lane + first;
      const std::uint32_t* high = registers[(bit + packing.bits - 1) / 32].lane + first;
      float* out = values + std::size_t{item} * max_lanes + first;
      for (unsigned lane = 0; lane < chunk; ++lane)
        out[lane] = convert(low[lane] >> shift | high[lane] << 1 << (31 - shift));
    }
  }
}

[[gnu::always_inline]] inline void read_items(const Lanes* registers, const Packing& packing, unsigned lanes,
                                              float* values) {
  constexpr std::uint32_t xf32_bits = 0xffffe000;
  const auto each = [&](auto convert)
                        __attribute__((always_inline)) { convert_items(registers, packing, lanes, values, convert); };
  const unsigned spare = 32U - packing.bits;
  switch (packing.kind) {
    case Packing::Kind::f32: return each([](std::uint32_t code) { return std::bit_cast<float>(code); });
    case Packing::Kind::xf32:  // a NaN stays one
      return each(
          [](std::uint32_t code) { return std::bit_cast<float>(code << 1 > 0xff000000 ? code : code & xf32_bits); });
    case Packing::Kind::f16: return each([](std::uint32_t code) { return decode(f16_format, code); });
    case Packing::Kind::bf16: return each([](std::uint32_t code) { return decode(bf16_format, code); });
    case Packing::Kind::natural:
      return each([spare](std::uint32_t code) { return float(std::int32_t(code << spare >> spare)); });
    case Packing::Kind::integer:
      return each([spare](std::uint32_t code) { return float(std::int32_t(code << spare) >> spare); });
    case Packing::Kind::narrow: break;
  }
  const float* table = values_of(packing.format);
  each([table, spare](std::uint32_t code) { return table[code << spare >> spare]; });
}

void read_portably(const Lanes* registers, const Packing& packing, unsigned lanes, float* values) {
  read_items(registers, packing, lanes, values);
}
WAVESMITH_AVX2 void read_with_avx2(const Lanes* registers, const Packing& packing, unsigned lanes, float* values) {
  read_items(registers, packing, lanes, values);
}

}  // namespace

Packing packing_of(Element element, unsigned bits, unsigned items, const Target& target) {
  using enum Packing::Kind;
  Packing packing{natural, std::uint8_t(bits), std::uint8_t(bits), 0, std::uint8_t(items)};
  if (element == Element::i) packing.kind = integer;
  if (element == Element::f || element == Element::xf)
    packing.kind = element == Element::xf ? xf32 : bits == 16 ? f16 : f32;
  if (element == Element::bf || element == Element::fp) packing.kind = bits == 16 ? bf16 : narrow;
  const bool is_brain = element == Element::bf;
  packing.format = bits == 16                       ? (is_brain ? bf16_format : f16_format)
                   : bits == 4                      ? fp4_format
                   : bits == 6                      ? (is_brain ? bf6_format : fp6_format)
                   : has(target, Feature::fnuz_fp8) ? (is_brain ? bf8_fnuz_format : fp8_fnuz_format)
                                                    : (is_brain ? bf8_format : fp8_format);
  return packing;
}

ItemReader item_reader() { return host_vectors() == HostVectors::portable ? read_portably : read_with_avx2; }

const Lanes* registers_of(const Wave& wave, const Operand& operand, const Packing& packing, Lanes* room) {
  if (operand.is(Operand::Kind::vector)) return wave.vector + operand.index;
  for (unsigned i = 0; i < packing.registers(); ++i) {
    const auto constant = std::uint32_t(operand.bits >> (packing.bits == 64 ? i % 2 * 32 : 0));
    std::ranges::fill(room[i].lane, operand.is(Operand::Kind::scalar) ? wave.scalar[operand.index + i] : constant);
  }
  return room;
}

}  // namespace wavesmith::core::emulator
