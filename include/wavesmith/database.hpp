// The instruction set as data: which instructions a target has, and what each takes.
//
//   for (const wavesmith::Form& form : wavesmith::forms(target, "v_add_f32")) std::cout << form.name << '\n';
//
// Views of names last for ever.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "wavesmith/instruction.hpp"
#include "wavesmith/target.hpp"

#pragma GCC visibility push(default)
namespace wavesmith {

struct FormOperand {
  std::string_view name;  ///< Like the type, as in Operand.
  std::string_view type;
  unsigned registers = 0;  ///< 0 for an immediate, and where modifiers decide.
  bool read = false, written = false;
  bool neg = false, abs = false, sext = false;  ///< Whether it takes them.
  std::string accepts;                          ///< For people: `a VGPR, an SGPR or an inline constant`.
};

/// One way to encode an instruction.
struct Form {
  std::string_view name;      ///< As it is printed: `v_add_f32_e64`.
  std::string_view encoding;  ///< As Instruction::encoding gives it.
  unsigned size = 0;          ///< In bytes, without a literal.
  unsigned opcode = 0;
  std::vector<FormOperand> operands;
  std::vector<std::string_view> modifiers;
  std::vector<Trait> traits;
  std::string_view operation;  ///< What it does: a formula in the notation of docs/operations.md, or a sentence.
};

/// Sorted, and each instruction by the name that it is printed with.
std::vector<std::string_view> mnemonics(const Target& target);

/// In the order in which the assembler tries them. A suffix such as `_e64` narrows them. Empty if there are none.
std::vector<Form> forms(const Target& target, std::string_view mnemonic);

/// The other mnemonics that the assembler takes for the same instruction.
std::vector<std::string_view> other_names(const Target& target, std::string_view mnemonic);

struct MatrixIndex {
  unsigned block = 0, row = 0, column = 0;

  bool operator==(const MatrixIndex&) const = default;
};

/// Where a matrix lies in an operand's registers. Each lane holds a row of items, and item N starts at bit
/// `first_bit + N * item_bits` of that lane's registers. A sparse A has only the columns that are stored.
struct MatrixLayout {
  std::string_view matrix;  ///< `A`, `B`, `C` or `D`
  std::string type;         ///< Of one element.
  unsigned blocks = 1, rows = 0, columns = 0;
  unsigned item_bits = 0, first_bit = 0;
  std::string block, row, column;         ///< For people: `4 * (lane / 32) + item`.
  std::vector<MatrixIndex> lanes, items;  ///< What each adds to an element's index. Later lanes hold nothing.

  [[nodiscard]] MatrixIndex at(unsigned lane, unsigned item) const {
    const MatrixIndex first = lanes.at(lane), more = items.at(item);
    return {first.block + more.block, first.row + more.row, first.column + more.column};
  }
};

/// A, B, C and D, before any broadcast. Empty for an instruction that multiplies no matrices.
std::vector<MatrixLayout> matrix_layouts(const Instruction& instruction);
/// The same, with every modifier at its default.
std::vector<MatrixLayout> matrix_layouts(const Target& target, std::string_view mnemonic);

}  // namespace wavesmith
#pragma GCC visibility pop
