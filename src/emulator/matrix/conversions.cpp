// The conversions that scale blocks of narrow floats. Each reads its numbers as f32, multiplies them by a power of two,
// and encodes them. Signatures say how many there are: `f32x2=fp8x4` takes two of four, and op_sel says which two.
#include <algorithm>
#include <cmath>
#include <limits>

#include "emulator/matrix/items.hpp"
#include "emulator/operation.hpp"

namespace wavesmith::core::emulator {
namespace {

constexpr unsigned max_items = 32;

struct Conversion {
  Operand first, second;  // with a second source of numbers, the two take turns
  Operand seed, scale;
  Packing from, to;
  std::uint16_t result = 0;
  std::uint8_t shares = 1;  // the elements that one random number serves
  bool narrows = false, saturates = false;
  float least_source = 0;  // below this, numbers are flushed
  // If scales come by the block, lane L has the one in lane `first_lane + L % 16`, and byte `bytes[L / 16]`.
  bool by_block = false;
  std::uint8_t first_lane = 0;
  std::array<std::uint8_t, 2> bytes{};
  ItemReader read = nullptr;
};

std::uint32_t dword_of(const Wave& wave, const Operand& operand, unsigned lane) {
  if (operand.is(Operand::Kind::vector)) return wave.vector[operand.index].lane[lane];
  return operand.is(Operand::Kind::scalar) ? wave.scalar[operand.index] : std::uint32_t(operand.bits);
}

double factor_of(const Wave& wave, const Conversion& conversion, unsigned lane) {
  if (conversion.by_block)
    return power_of_scale(dword_of(wave, conversion.scale, conversion.first_lane + lane % 16) >>
                          8 * conversion.bytes[lane / 16 % 2]);
  const double scale = power_of_scale(dword_of(wave, conversion.scale, lane) >> 23);
  return conversion.narrows ? 1 / scale : scale;
}

// A finite number stays one on its way to a narrower format, which then decides what overflow gives.
std::uint32_t encoded(const Conversion& conversion, double exact, std::uint32_t random) {
  constexpr double largest = std::numeric_limits<float>::max();
  if (std::isnan(exact)) exact = std::numeric_limits<double>::quiet_NaN();
  if (conversion.to.bits == 32) return std::bit_cast<std::uint32_t>(float(exact));
  const auto value = float(std::isfinite(exact) ? std::clamp(exact, -largest, largest) : exact);
  if (!conversion.seed.is(Operand::Kind::absent))
    return encode_stochastic(conversion.to.format, value, random, conversion.saturates);
  return encode(conversion.to.format, value, Rounding::nearest_even, conversion.saturates);
}

void convert(Wave& wave, const Conversion& conversion) {
  alignas(64) float values[2][max_items * max_lanes];
  const Operand* sources[] = {&conversion.first, &conversion.second};
  const unsigned source_count = conversion.second.is(Operand::Kind::absent) ? 1 : 2;
  Lanes room[max_items];
  for (unsigned i = 0; i < source_count; ++i)
    conversion.read(registers_of(wave, *sources[i], conversion.from, room), conversion.from, wave.lanes, values[i]);
  std::array<double, max_lanes> factors{};
  for (unsigned lane = 0; lane < wave.lanes; ++lane) factors[lane] = factor_of(wave, conversion, lane);

  for (LaneMask mask = wave.exec(); mask != 0; mask &= mask - 1) {
    const auto lane = unsigned(std::countr_zero(mask));
    std::uint32_t random = dword_of(wave, conversion.seed, lane);
    for (unsigned item = 0; item < conversion.to.items; ++item) {
      const Operand& source = *sources[item % source_count];
      float value =
          flushed(values[item % source_count][item / source_count * max_lanes + lane], conversion.least_source);
      if (source.abs) value = std::abs(value);
      if (source.neg) value = -value;
      const std::uint32_t share = conversion.shares == 1 ? random : random >> item % 2 * 16 << 16;
      write_item(wave.vector + conversion.result, conversion.to, item, lane,
                 encoded(conversion, value * factors[lane], share));
      if ((item + 1) % conversion.shares == 0) random = next_random(random);
    }
  }
}

// Numbers of 8 bits have a block of 32 in two lanes. Narrower ones have it in one, and so do blocks of 16.
void select_blocks(Conversion& conversion, const Decoded& decoded) {
  const unsigned choice = decoded.modifier(SlotName::scale_sel);
  const auto bit = [&](unsigned number) { return choice >> number & 1; };
  const auto select = [&](unsigned upper_lanes, unsigned byte, unsigned step) {
    conversion.first_lane = std::uint8_t(16 * upper_lanes);
    conversion.bytes = {std::uint8_t(byte), std::uint8_t(byte + step)};
  };
  conversion.by_block = true;
  if (conversion.from.bits < 8) return bit(2) == 0 ? select(bit(0), 2 * bit(1), 1) : select(bit(0), bit(1), 2);
  if (bit(3) == 0) return select(bit(0), 2 * bit(1) + bit(2), 0);
  if (bit(2) != 0) refuse(decoded, "its scale_sel is reserved");
  select(bit(1), 2 * bit(1), 1);
}

Packing packing_in(const Decoded& decoded, SlotName name) {
  const OperandType& type = type_of(*decoded.slot(name));
  return packing_of(type.element, type.element_bits, type.count, decoded.target);
}

// Uses only the `number`-th run of so many items.
void choose_part(Packing& packing, unsigned items, unsigned number) {
  packing.first_bit = std::uint8_t(number * items * packing.bits % 32);
  packing.items = std::uint8_t(items);
}

}  // namespace

Step make_conversion_step(const Decoded& decoded) {
  const Operation& operation = operation_of(decoded.target, decoded.instruction.form);
  const bool has_third = decoded.slot(SlotName::src2) != nullptr;
  const bool has_seed = has_third && type_of(*decoded.slot(SlotName::src1)).element == Element::b;
  constexpr float least = std::numeric_limits<float>::min();
  Conversion conversion{.first = decoded.operand(SlotName::src0),
                        .second = has_third && !has_seed ? decoded.operand(SlotName::src1) : Operand(),
                        .seed = has_seed ? decoded.operand(SlotName::src1) : Operand(),
                        .scale = decoded.operand(has_third ? SlotName::src2 : SlotName::src1),
                        .from = packing_in(decoded, SlotName::src0),
                        .to = packing_in(decoded, SlotName::dst),
                        .result = decoded.operand(SlotName::dst).index,
                        .shares = std::max<std::uint8_t>(operation.arguments[0], 1),
                        .narrows = operation.as<MatrixNative>() == MatrixNative::narrow_scaled,
                        .saturates = (decoded.mode & saturating_mode) != 0,
                        .read = item_reader()};
  if (conversion.from.bits == 32 && flushes_sources(decoded.mode, 32)) conversion.least_source = least;
  if (operation.as<MatrixNative>() == MatrixNative::widen_by_block) select_blocks(conversion, decoded);

  // The low bits of op_sel pick a part of the source. The last picks a half of the result, and the last two a byte.
  const Slot* list = decoded.slot(SlotName::op_sel);
  const unsigned op_sel = decoded.modifier(SlotName::op_sel), source_count = has_third && !has_seed ? 2 : 1;
  const unsigned items = std::min<unsigned>(conversion.from.items * source_count, conversion.to.items);
  choose_part(conversion.from, items / source_count, op_sel);
  choose_part(conversion.to, items,
              list == nullptr ? 0 : op_sel >> (list->dwords - (items * conversion.to.bits == 8 ? 2 : 1)));
  return make_step<convert>(decoded, conversion);
}

}  // namespace wavesmith::core::emulator
