// Matrix instructions. A step turns A and B into floats where they lie, has tiles.hpp multiply them, and stores D.
//
// An f32 holds every factor of 32 bits or fewer, and every sum of products of integers that one instruction makes: at
// most 64 * 255 * 255. So one kernel serves all those. f64 uses the same in doubles, as do the scaled instructions,
// whose factors can lie far outside the range of an f32 while their products do not.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "emulator/matrix/items.hpp"
#include "emulator/matrix/tiles.hpp"
#include "emulator/operation.hpp"

namespace wavesmith::core::emulator {
namespace {

constexpr unsigned max_factor_items = 128, max_sum_items = 32, max_sum_registers = 32;
constexpr float least_single = std::numeric_limits<float>::min(), least_half = 0x1p-14F;

template <typename Number, unsigned items>
struct alignas(64) Values {
  Number at[items * max_lanes];
};

// A, B or C.
struct Source {
  Operand operand;
  Packing packing;
  float least = 0;           // below this, numbers are flushed
  std::uint8_t negated = 0;  // bit 0 for the even items, and bit 1 for the odd
  bool absolute = false;
  std::uint8_t lane_mask = 0x3f;  // a broadcast: a lane reads from ((lane & lane_mask) + lane_offset) % 64
  std::uint8_t lane_offset = 0;

  [[nodiscard]] bool is_broadcast() const { return lane_mask != max_lanes - 1 || lane_offset != 0; }
  [[nodiscard]] bool is_changed() const { return least != 0 || negated != 0 || absolute; }
};

// The scale of a row's n-th block is in byte `first_byte + n * byte_step` of lane `first_lane + row + n * lane_step`.
struct Scales {
  enum class Format : std::uint8_t { e8m0, e5m3, e4m3 };

  Operand operand;
  Format format = Format::e8m0;
  std::uint8_t block_size = 0, rows = 0;
  std::uint8_t first_lane = 0, lane_step = 0, first_byte = 0, byte_step = 0;
  std::uint16_t second_rows = 0;  // the place of the factor's row 16
};

struct Product {
  Source a, b, c;
  Source picks;  // of a sparse A
  std::uint16_t d = 0;
  Packing result;
  bool saturates = false;
  ItemReader read = nullptr;
  Multiplier<float> multiply = nullptr;
  Multiplier<double> multiply_doubles = nullptr;
  Scales a_scales, b_scales;
  Tiling tiling;
};

template <typename Number>
void modify(const Source& source, unsigned lanes, Number* values) {
  for (unsigned item = 0; item < source.packing.items; ++item, values += max_lanes) {
    if (source.is_broadcast()) {
      std::array<Number, max_lanes> own;
      std::copy_n(values, max_lanes, own.begin());
      for (unsigned lane = 0; lane < max_lanes; ++lane)
        values[lane] = own[((lane & source.lane_mask) + source.lane_offset) % max_lanes];
    }
    if (!source.is_changed()) continue;
    const Number sign = (source.negated >> item % 2 & 1) != 0 ? -1 : 1;
    for (unsigned lane = 0; lane < lanes; ++lane)
      values[lane] = sign * flushed(source.absolute ? std::abs(values[lane]) : values[lane], source.least);
  }
}

void read_source(const Wave& wave, const Product& product, const Source& source, float* values) {
  Lanes room[max_sum_registers];
  product.read(registers_of(wave, source.operand, source.packing, room), source.packing, wave.lanes, values);
  if (source.is_broadcast() || source.is_changed()) modify(source, wave.lanes, values);
}

void read_source(const Wave& wave, const Product& product, const Source& source, double* values) {
  const auto fill = [&](auto value_of) {
    for (unsigned item = 0; item < source.packing.items; ++item) {
      for (unsigned lane = 0; lane < wave.lanes; ++lane) values[item * max_lanes + lane] = value_of(item, lane);
    }
  };
  if (source.packing.bits < 64) {
    Values<float, max_factor_items> singles;
    read_source(wave, product, source, singles.at);
    return fill([&](unsigned item, unsigned lane) { return singles.at[item * max_lanes + lane]; });
  }
  Lanes room[max_sum_registers];
  const Lanes* in = registers_of(wave, source.operand, source.packing, room);
  fill([&](unsigned item, unsigned lane) {
    return std::bit_cast<double>(in[2 * item].lane[lane] | std::uint64_t{in[2 * item + 1].lane[lane]} << 32);
  });
  modify(source, wave.lanes, values);
}

// A scalar gives every block its low byte. The constant 0 stands for a scale of 1.
double scale_of(const Wave& wave, const Scales& scales, unsigned row, unsigned block) {
  const Operand& operand = scales.operand;
  if (operand.is(Operand::Kind::constant) && operand.bits == 0) return 1;
  const unsigned byte = scales.first_byte + block * scales.byte_step,
                 lane = scales.first_lane + row + block * scales.lane_step;
  const std::uint32_t code = operand.is(Operand::Kind::vector)
                                 ? wave.vector[operand.index + byte / 4].lane[lane] >> byte % 4 * 8
                             : operand.is(Operand::Kind::scalar) ? wave.scalar[operand.index]
                                                                 : std::uint32_t(operand.bits);
  if (scales.format == Scales::Format::e8m0) return power_of_scale(code);
  return scales.format == Scales::Format::e5m3 ? decode(e5m3_format, code)
                                               : decode(fp8_format, code & fp8_format.top());
}

void apply_scales(const Wave& wave, const Scales& scales, const Tiling& tiling, std::uint16_t Tiling::Turn::* place,
                  double* values) {
  constexpr unsigned run = 16;  // rows that are in neighbouring lanes
  if (scales.block_size == 0) return;
  for (unsigned first = 0; first < scales.rows; first += run, values += scales.second_rows) {
    std::array<double, run> factors{};
    for (unsigned k = 0; k < tiling.depth; ++k) {
      if (k % scales.block_size == 0) {
        for (unsigned i = 0; i < run; ++i) factors[i] = scale_of(wave, scales, first + i, k / scales.block_size);
      }
      double* numbers = values + tiling.turns[k].*place;
      for (unsigned i = 0; i < run; ++i) numbers[i] *= factors[i];
    }
  }
}

template <typename Number>
void write_floats(Wave& wave, const Product& product, const Number* sums) {
  constexpr Number largest = std::numeric_limits<float>::max();
  Lanes* out = wave.vector + product.d;
  for (unsigned item = 0; item < product.result.items; ++item) {
    for (unsigned lane = 0; lane < wave.lanes; ++lane) {
      const Number sum = flushed(sums[item * max_lanes + lane], product.c.least);
      if (product.result.bits == 64) {
        const auto bits = std::bit_cast<std::uint64_t>(double(sum));
        out[2 * item].lane[lane] = std::uint32_t(bits);
        out[2 * item + 1].lane[lane] = std::uint32_t(bits >> 32);
      } else if (product.result.bits == 32) {
        out[item].lane[lane] = std::bit_cast<std::uint32_t>(
            float(product.saturates && std::isfinite(sum) ? std::clamp(sum, -largest, largest) : sum));
      } else {
        write_item(out, product.result, item, lane,
                   encode(product.result.format, float(sum), Rounding::nearest_even, product.saturates));
      }
    }
  }
}

template <typename Number>
struct FactorValues {
  Values<Number, max_factor_items> a, b;
  Values<float, max_sum_items> picks;

  Factors<Number> read(const Wave& wave, const Product& product) {
    read_source(wave, product, product.a, a.at);
    read_source(wave, product, product.b, b.at);
    if (!product.picks.operand.is(Operand::Kind::absent)) read_source(wave, product, product.picks, picks.at);
    return {a.at, b.at, picks.at};
  }
};

// The common case: C and D are plain f32 in registers, and are not copied.
void multiply_in_place(Wave& wave, const Product& product) {
  FactorValues<float> values;
  product.multiply(product.tiling, values.read(wave, product), wave.vector + product.c.operand.index,
                   wave.vector + product.d);
}

void multiply_singles(Wave& wave, const Product& product) {
  FactorValues<float> values;
  Values<float, max_sum_items> sums;
  read_source(wave, product, product.c, sums.at);
  product.multiply(product.tiling, values.read(wave, product), sums.at, sums.at);
  write_floats(wave, product, sums.at);
}

void multiply_doubles(Wave& wave, const Product& product) {
  FactorValues<double> values;
  Values<double, max_sum_items> sums;
  const Factors<double> factors = values.read(wave, product);
  apply_scales(wave, product.a_scales, product.tiling, &Tiling::Turn::a, values.a.at);
  apply_scales(wave, product.b_scales, product.tiling, &Tiling::Turn::b, values.b.at);
  read_source(wave, product, product.c, sums.at);
  product.multiply_doubles(product.tiling, factors, sums.at, sums.at);
  write_floats(wave, product, sums.at);
}

void multiply_integers(Wave& wave, const Product& product) {
  static constexpr Values<float, max_sum_items> zeros{};
  FactorValues<float> values;
  Values<float, max_sum_items> sums;
  product.multiply(product.tiling, values.read(wave, product), zeros.at, sums.at);
  Lanes room[max_sum_registers], totals[max_sum_registers];
  const Lanes* addends = registers_of(wave, product.c.operand, product.c.packing, room);
  for (unsigned item = 0; item < product.result.items; ++item) {
    for (unsigned lane = 0; lane < wave.lanes; ++lane) {
      const std::int64_t sum = std::int64_t(sums.at[item * max_lanes + lane]) + std::int32_t(addends[item].lane[lane]);
      totals[item].lane[lane] =
          std::uint32_t(product.saturates ? std::clamp<std::int64_t>(sum, INT32_MIN, INT32_MAX) : sum);
    }
  }
  for (unsigned item = 0; item < product.result.items; ++item)
    std::copy_n(totals[item].lane, wave.lanes, wave.vector[product.d + item].lane);
}

Packing packing_for(const Layout& layout, const Target& target) {
  Packing packing = packing_of(layout.element, layout.element_bits, layout.items, target);
  packing.stride = std::uint8_t(layout.item_bits);
  packing.first_bit = std::uint8_t(layout.first_bit);
  return packing;
}

// Each stored element of A has two bits, and the register may have room for several sets of those.
Source picks_of(const Decoded& decoded, unsigned items) {
  Source picks{decoded.operand(SlotName::src2), packing_of(Element::u, 2, items, decoded.target)};
  const unsigned set = decoded.modifier(SlotName::cbsz) % 4 != 0
                           ? 0
                           : decoded.modifier(SlotName::abid) + decoded.modifier(SlotName::index_key);
  picks.packing.first_bit = std::uint8_t(set * 2 * items % (32U * picks.operand.dwords));
  return picks;
}

// In each group of 2^cbsz neighbouring blocks, all take the A of the one that abid names.
void add_broadcasts(Product& product, const Decoded& decoded, const Layout& a) {
  const unsigned blocks = a.count(Axis::block), rows = a.count(Axis::row);
  constexpr std::uint8_t patterns[][2] = {{63, 0}, {31, 0}, {31, 32}, {63, 16}, {15, 0}, {15, 16}, {15, 32}, {15, 48}};
  const unsigned sharing = 1U << decoded.modifier(SlotName::cbsz), chosen = decoded.modifier(SlotName::abid);
  if (sharing > blocks || chosen >= sharing)
    refuse(decoded, "its cbsz and abid name a block that it does not have, which is undefined");
  product.a.lane_mask = std::uint8_t(max_lanes - 1 - (sharing - 1) * rows);
  product.a.lane_offset = std::uint8_t(chosen * rows);
  product.b.lane_mask = patterns[decoded.modifier(SlotName::blgp)][0];
  product.b.lane_offset = patterns[decoded.modifier(SlotName::blgp)][1];
}

// Factors of 16 bits have a bit for the low halves and one for the high. For integers the bit says that they are
// signed.
void add_negations(Product& product, const Decoded& decoded) {
  const unsigned low = decoded.modifier(SlotName::neg_lo) | decoded.modifier(SlotName::neg),
                 high = decoded.modifier(SlotName::neg_hi);
  unsigned bit = 0;
  for (Source* factor : {&product.a, &product.b}) {
    const unsigned even = low >> bit & 1, odd = factor->packing.bits == 16 ? high >> bit & 1 : even;
    if (!decoded.is(Trait::integer_factors)) factor->negated = std::uint8_t(even | odd << 1);
    if (decoded.is(Trait::integer_factors) && even != 0) factor->packing.kind = Packing::Kind::integer;
    ++bit;
  }
  product.c.negated = (low & 4) != 0 ? 3 : 0;
  product.c.absolute = (high & 4) != 0;
}

void add_flushing(Product& product, const Decoded& decoded) {
  if (!decoded.is(Trait::mfma)) return;
  if (decoded.is(Trait::f32_factors) && flushes_sources(decoded.mode, 32)) product.a.least = least_single;
  if (product.a.packing.bits == 16 && has(decoded.target, Feature::flushing_matrices)) {
    product.a.least = product.a.packing.kind == Packing::Kind::f16 ? least_half : least_single;
    product.c.least = least_single;
  }
  product.b.least = product.a.least;
}

// An MFMA has the scales of a row in one byte of several lanes, and a WMMA in several bytes of one lane.
Scales scales_of(const Decoded& decoded, const Layout& layout, Axis across) {
  const bool of_a = across == Axis::row;
  const unsigned rows = layout.count(across);
  Scales scales{decoded.operand(of_a ? SlotName::scale0 : SlotName::scale1)};
  if (scales.operand.is(Operand::Kind::absent)) return scales;
  scales.block_size = std::uint8_t(32 / scales.operand.dwords);
  scales.rows = std::uint8_t(rows);
  scales.second_rows = std::uint16_t(layout.place({0, of_a ? 16U : 0, of_a ? 0 : 16U}));
  if (decoded.is(Trait::mfma)) {
    const auto bit = [&](SlotName name) { return decoded.modifier(name) >> (of_a ? 0 : 1) & 1; };
    scales.lane_step = std::uint8_t(rows);
    scales.first_byte = std::uint8_t(bit(SlotName::op_sel) | bit(SlotName::op_sel_hi) << 1);
    return scales;
  }
  scales.byte_step = 1;
  scales.first_lane =
      rows == 16 && decoded.modifier(of_a ? SlotName::matrix_a_scale : SlotName::matrix_b_scale) != 0 ? 16 : 0;
  scales.format = Scales::Format(decoded.modifier(of_a ? SlotName::matrix_a_scale_fmt : SlotName::matrix_b_scale_fmt));
  if (scales.format > Scales::Format::e4m3) refuse(decoded, "it names a format of scales that does not exist");
  return scales;
}

Step make_product_step(const Decoded& decoded, bool mode_saturates) {
  const std::optional<ProductLayout> layout = product_layout(decoded.instruction, decoded.target);
  if (!layout) refuse(decoded, "it names a format that does not exist");
  const bool is_sparse = decoded.is(Trait::sparse);
  const auto source = [&](SlotName name, const Layout& matrix) {
    return Source{decoded.operand(name), packing_for(matrix, decoded.target)};
  };
  Product product{
      .a = source(SlotName::src0, layout->a),
      .b = source(SlotName::src1, layout->b),
      .c = source(is_sparse ? SlotName::dst : SlotName::src2, layout->c),
      .picks = is_sparse ? picks_of(decoded, layout->a.items) : Source(),
      .d = decoded.operand(SlotName::dst).index,
      .result = packing_for(layout->d, decoded.target),
      .saturates = decoded.modifier(SlotName::clamp) != 0 || (mode_saturates && (decoded.mode & saturating_mode) != 0),
      .read = item_reader(),
      .a_scales = scales_of(decoded, layout->a, Axis::row),
      .b_scales = scales_of(decoded, layout->b, Axis::column),
      .tiling = tile(*layout)};
  if (!product.a.operand.is(Operand::Kind::vector) || !product.b.operand.is(Operand::Kind::vector) ||
      product.c.operand.is(Operand::Kind::scalar))
    refuse(decoded, "its matrices must be in vector registers");
  product.multiply = multiplier_for<float>(product.tiling, is_sparse);
  product.multiply_doubles = multiplier_for<double>(product.tiling, is_sparse);
  if (decoded.is(Trait::mfma) && !is_sparse && !decoded.is(Trait::mixed_formats) && !decoded.is(Trait::f64_factors))
    add_broadcasts(product, decoded, layout->a);
  add_negations(product, decoded);
  add_flushing(product, decoded);

  if (decoded.is(Trait::integer_factors)) return make_step<multiply_integers>(decoded, product);
  // Only an MFMA keeps an f32 from overflowing, and only doubles tell that from an infinite source.
  if (product.result.bits == 32 && !decoded.is(Trait::mfma)) product.saturates = false;
  if (product.result.bits == 64 || product.a_scales.block_size != 0 || (product.saturates && product.result.bits == 32))
    return make_step<multiply_doubles>(decoded, product);
  const Source& c = product.c;
  const auto distance = unsigned(std::abs(c.operand.index - product.d));
  const bool is_plain =
      c.operand.is(Operand::Kind::vector) && c.packing.bits == 32 && product.result.bits == 32 && !c.is_changed();
  return is_plain && (distance == 0 || distance >= c.packing.items) ? make_step<multiply_in_place>(decoded, product)
                                                                    : make_step<multiply_singles>(decoded, product);
}

}  // namespace

Step make_matrix_step(const Decoded& decoded) {
  const Operation& operation = operation_of(decoded.target, decoded.instruction.form);
  switch (operation.as<MatrixNative>()) {
    case MatrixNative::mfma:
    case MatrixNative::smfmac: return make_product_step(decoded, operation.arguments[0] != 0);
    case MatrixNative::wmma_repeated:
    case MatrixNative::wmma:
    case MatrixNative::swmmac: return make_product_step(decoded, operation.arguments[1] != 0);
    case MatrixNative::load_scales: refuse(decoded, "no matrix instruction that takes its scales follows it");
    default: return make_conversion_step(decoded);
  }
}

}  // namespace wavesmith::core::emulator
