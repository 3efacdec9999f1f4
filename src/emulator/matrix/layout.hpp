// Where the elements of a matrix instruction lie. A lane's registers hold a row of *items*, from their lowest bit on.
//
// In every layout each bit of a lane's number, and each bit of an item's, is one bit of the element's block, row or
// column. So a layout is just a list of those bits. For A of `v_mfma_f32_32x32x8_f16`, which has four items in a lane:
//
//   lane bits 0 to 4 are bits 0 to 4 of the row        row    = lane % 32
//   item bits 0 and 1 are bits 0 and 1 of the column   column = item + 4 * (lane / 32)
//   lane bit 5 is bit 2 of the column
//
// The emulator and `info` both work from these lists.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "codec/values.hpp"

namespace wavesmith {
struct MatrixLayout;
}

namespace wavesmith::core::emulator {

enum class Axis : std::uint8_t { block, row, column, none };

/// A block, a row and a column, by Axis.
using Coordinates = std::array<unsigned, 3>;

struct LayoutBit {
  Axis axis = Axis::none;  // lanes that differ in such a bit hold copies, or nothing
  std::uint8_t bit = 0;
};

struct Layout {
  Element element{};
  unsigned element_bits = 0;
  unsigned item_bits = 0;  // from one item to the next
  unsigned first_bit = 0;  // of the first element
  unsigned lanes = 1, items = 1;
  Coordinates size{1, 1, 1};
  std::array<LayoutBit, 6> of_lane{};
  std::array<LayoutBit, 7> of_item{};

  [[nodiscard]] unsigned count(Axis axis) const { return size[unsigned(axis)]; }
  [[nodiscard]] Coordinates at(unsigned lane, unsigned item) const;
  /// `item * max_lanes + lane` of the first copy of an element.
  [[nodiscard]] unsigned place(const Coordinates& where) const;
};

/// The columns of a sparse A are those that are stored: half of B's rows.
struct ProductLayout {
  Layout a, b, c, d;
};

/// Nothing for an instruction that multiplies no matrices, or names a format that does not exist.
std::optional<ProductLayout> product_layout(const Instruction& instruction, const Target& target);

/// For the public interface.
std::vector<MatrixLayout> describe_layouts(const Instruction& instruction, const Target& target);

}  // namespace wavesmith::core::emulator
