#include "emulator/matrix/layout.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <string>

#include "base/format.hpp"
#include "emulator/operation.hpp"
#include "emulator/wave.hpp"
#include "wavesmith/database.hpp"

namespace wavesmith::core::emulator {
namespace {

constexpr unsigned wmma_size = 16;

// These two deal out the next bits of a lane's or an item's number, so that the axis grows `factor` times.
void deal(Layout& layout, std::span<LayoutBit> bits, unsigned& count, Axis axis, unsigned factor) {
  for (; factor > 1; factor /= 2, count *= 2) {
    if (axis == Axis::none) continue;
    unsigned& size = layout.size[unsigned(axis)];
    bits[std::countr_zero(count)] = {axis, std::uint8_t(std::countr_zero(size))};
    size *= 2;
  }
}
void over_lanes(Layout& layout, Axis axis, unsigned factor) {
  deal(layout, layout.of_lane, layout.lanes, axis, factor);
}
void over_items(Layout& layout, Axis axis, unsigned factor) {
  deal(layout, layout.of_item, layout.items, axis, factor);
}

// A WMMA in wave64 has the layout of wave32, with the second half of the registers moved to the second half of the
// lanes.
void fold_into_wave64(Layout& layout, unsigned items) {
  if (layout.items <= items) return;
  layout.items /= 2;
  layout.lanes *= 2;
  std::swap(layout.of_lane.back(), layout.of_item[std::countr_zero(layout.items)]);
}

// An operand, with no bits dealt yet.
struct Holder {
  Layout layout;
  unsigned items = 0;
};

Holder holder_of(const Slot& slot) {
  const OperandType& type = type_of(slot);
  return {{type.element, type.element_bits, type.element_bits}, type.count};
}

// With `mixed_formats` a field names the type, and the registers have room for a fixed count of elements.
bool choose_format(Holder& factor, const Instruction& instruction, const Slot& slot, unsigned items) {
  constexpr std::pair<Element, unsigned> formats[] = {
      {Element::fp, 8}, {Element::bf, 8}, {Element::fp, 6}, {Element::bf, 6}, {Element::fp, 4}};
  const unsigned number = read_pieces(instruction, slot.by);
  if (number >= std::size(formats)) return false;
  const auto [element, bits] = formats[number];
  factor = {{element, bits, bits}, items};
  return true;
}

// A turn fills so many registers. Six-bit numbers take as many turns as four-bit ones.
unsigned items_in_turn(const Layout& layout, unsigned registers) {
  return 32 * registers / std::bit_floor(layout.element_bits);
}

// `across` is the rows of A or the columns of B. Along the other axis the lanes take turns, `depth` elements in all.
void lay_out_factor(Layout& layout, Axis across, Coordinates size, unsigned lanes, unsigned turn) {
  const Axis along = across == Axis::row ? Axis::column : Axis::row;
  const unsigned depth = size[unsigned(along)];
  over_lanes(layout, across, size[unsigned(across)]);
  over_lanes(layout, Axis::block, size[unsigned(Axis::block)]);
  const unsigned groups = lanes / layout.lanes;
  over_items(layout, along, std::min(items_in_turn(layout, turn), depth / groups));
  over_lanes(layout, along, groups);
  over_items(layout, along, depth / layout.count(along));
}

// A lane has four rows in a run, but of f64 only one.
void lay_out_mfma_sum(Layout& layout, unsigned size, unsigned blocks) {
  over_lanes(layout, Axis::column, size);
  over_items(layout, Axis::row, layout.element_bits == 64 ? 1 : 4);
  if (size == 4) over_lanes(layout, Axis::block, blocks);
  over_lanes(layout, Axis::row, max_lanes / layout.lanes);
  over_items(layout, Axis::row, size / layout.count(Axis::row));
  over_items(layout, Axis::block, blocks / layout.count(Axis::block));
}

struct Holders {
  Holder a, b, c, d;
  unsigned sparsity = 1;  // B's rows for each column of A that is stored
};

void lay_out_mfma(Holders& all, unsigned form) {
  constexpr unsigned turn = 4;
  const unsigned size = has_trait(form, Trait::tile4) ? 4 : has_trait(form, Trait::tile16) ? 16 : 32;
  const unsigned blocks = all.d.items * max_lanes / (size * size);
  const unsigned depth = all.b.items * max_lanes / (size * blocks);
  lay_out_factor(all.a.layout, Axis::row, {blocks, size, depth / all.sparsity}, max_lanes, turn);
  lay_out_factor(all.b.layout, Axis::column, {blocks, depth, size}, max_lanes, turn);
  for (Holder* sum : {&all.c, &all.d}) lay_out_mfma_sum(sum->layout, size, blocks);
}

void lay_out_wmma(Holders& all, unsigned lanes, unsigned turn, unsigned given_depth) {
  const unsigned rows = all.d.items * lanes / wmma_size;
  const unsigned depth = given_depth != 0 ? given_depth : all.b.items * lanes / wmma_size;
  lay_out_factor(all.a.layout, Axis::row, {1, wmma_size, depth / all.sparsity}, 32, turn);
  over_items(all.a.layout, Axis::row, rows / wmma_size);
  lay_out_factor(all.b.layout, Axis::column, {1, depth, wmma_size}, 32, turn * all.sparsity);
  for (Holder* sum : {&all.c, &all.d}) {
    over_lanes(sum->layout, Axis::column, wmma_size);
    over_items(sum->layout, Axis::row, wmma_size / 2);
    over_lanes(sum->layout, Axis::row, 2);
    over_items(sum->layout, Axis::row, rows / wmma_size);
  }
  for (Holder* each : {&all.a, &all.b, &all.c, &all.d}) fold_into_wave64(each->layout, each->items);
}

// A sum of 16 bits has a whole register, of which op_sel picks a half.
void lay_out_repeated(Holders& all, unsigned lanes, bool high_half) {
  lay_out_factor(all.a.layout, Axis::row, {1, wmma_size, wmma_size}, wmma_size, wmma_size);
  lay_out_factor(all.b.layout, Axis::column, {1, wmma_size, wmma_size}, wmma_size, wmma_size);
  for (Holder* factor : {&all.a, &all.b}) over_lanes(factor->layout, Axis::none, lanes / wmma_size);
  for (Holder* sum : {&all.c, &all.d}) {
    sum->layout.item_bits = 32;
    sum->layout.first_bit = high_half ? 16 : 0;
    over_lanes(sum->layout, Axis::column, wmma_size);
    over_lanes(sum->layout, Axis::row, lanes / wmma_size);
    over_items(sum->layout, Axis::row, wmma_size * wmma_size / lanes);
  }
}

// A term for each run of bits that stay together, by its weight.
void add_terms(std::array<std::string, 8>& terms, std::span<const LayoutBit> bits, unsigned count, Axis axis,
               std::string_view name) {
  const auto used = unsigned(std::countr_zero(count));
  for (unsigned first = 0, end = 0; first < used; first = end) {
    end = first + 1;
    if (bits[first].axis != axis) continue;
    while (end < used && bits[end].axis == axis && bits[end].bit == bits[first].bit + end - first) ++end;
    std::string term(name);
    if (first != 0) term += format(" / {}", 1U << first);
    if (end != used) term += format(" % {}", 1U << (end - first));
    if (bits[first].bit != 0)
      term = format("{} * {}", 1U << bits[first].bit, term == name ? term : format("({})", term));
    terms[bits[first].bit] = term;
  }
}

// Such as `4 * (lane / 32) + item`.
std::string formula(const Layout& layout, Axis axis) {
  std::array<std::string, 8> terms;
  add_terms(terms, layout.of_lane, layout.lanes, axis, "lane");
  add_terms(terms, layout.of_item, layout.items, axis, "item");
  std::string text;
  for (const std::string& term : terms) text.insert(0, term.empty() || text.empty() ? term : term + " + ");
  return text.empty() ? "0" : text;
}

MatrixLayout described(std::string_view name, const Layout& layout) {
  const auto [blocks, rows, columns] = layout.size;
  MatrixLayout result{name,
                      format("{}{}", element_words[unsigned(layout.element)], layout.element_bits),
                      blocks,
                      rows,
                      columns,
                      layout.item_bits,
                      layout.first_bit,
                      formula(layout, Axis::block),
                      formula(layout, Axis::row),
                      formula(layout, Axis::column)};
  const auto index = [](const Coordinates& where) { return MatrixIndex{where[0], where[1], where[2]}; };
  for (unsigned lane = 0; lane < layout.lanes; ++lane) result.lanes.push_back(index(layout.at(lane, 0)));
  for (unsigned item = 0; item < layout.items; ++item) result.items.push_back(index(layout.at(0, item)));
  return result;
}

}  // namespace

Coordinates Layout::at(unsigned lane, unsigned item) const {
  Coordinates where{};
  const auto add = [&](std::span<const LayoutBit> bits, unsigned number) {
    for (const LayoutBit each : bits) {
      if (each.axis != Axis::none) where[unsigned(each.axis)] |= (number & 1) << each.bit;
      number >>= 1;
    }
  };
  add(of_lane, lane);
  add(of_item, item);
  return where;
}

unsigned Layout::place(const Coordinates& where) const {
  const auto number = [&](std::span<const LayoutBit> bits) {
    unsigned value = 0;
    for (unsigned i = 0; i < bits.size(); ++i) {
      if (bits[i].axis != Axis::none) value |= (where[unsigned(bits[i].axis)] >> bits[i].bit & 1) << i;
    }
    return value;
  };
  return number(of_item) * max_lanes + number(of_lane);
}

std::optional<ProductLayout> product_layout(const Instruction& instruction, const Target& target) {
  const unsigned form = instruction.form;
  if (!has_trait(form, Trait::matrix)) return std::nullopt;
  const Operation& operation = operation_of(target, form);
  const auto native = operation.as<MatrixNative>();
  const auto slot = [&](SlotName name) -> const Slot& { return *find_slot(pattern_of(form), name); };
  const bool is_sparse = has_trait(form, Trait::sparse);
  const unsigned lanes = target.wave32 ? 32 : max_lanes;
  Holders all{holder_of(slot(SlotName::src0)), holder_of(slot(SlotName::src1)),
              holder_of(slot(is_sparse ? SlotName::dst : SlotName::src2)), holder_of(slot(SlotName::dst)),
              is_sparse ? 2U : 1U};
  if (has_trait(form, Trait::mixed_formats)) {
    const unsigned items = 32 * max_lanes / lanes;
    if (!choose_format(all.a, instruction, slot(SlotName::src0), items)) return std::nullopt;
    if (!choose_format(all.b, instruction, slot(SlotName::src1), items)) return std::nullopt;
  }
  if (native == MatrixNative::wmma_repeated) {
    lay_out_repeated(all, lanes, (read_modifier(instruction, SlotName::op_sel) & 4) != 0);
  } else if (native == MatrixNative::wmma) {
    lay_out_wmma(all, lanes, operation.arguments[0], operation.arguments[2]);
  } else if (native == MatrixNative::swmmac) {
    if (operation.arguments[2] != 0) all.c = {{Element::f, 32, 32}, all.d.items /= 2};
    lay_out_wmma(all, lanes, operation.arguments[0], 0);
  } else {
    lay_out_mfma(all, form);
  }
  return ProductLayout{all.a.layout, all.b.layout, all.c.layout, all.d.layout};
}

std::vector<MatrixLayout> describe_layouts(const Instruction& instruction, const Target& target) {
  const std::optional<ProductLayout> all = product_layout(instruction, target);
  if (!all) return {};
  return {described("A", all->a), described("B", all->b), described("C", all->c), described("D", all->d)};
}

}  // namespace wavesmith::core::emulator
