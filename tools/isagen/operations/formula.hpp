// A formula is an operation at one row's types. Compiling it checks the types, and gives C++ for one lane.
#pragma once

#include "language/types.hpp"
#include "operations/catalogue.hpp"

namespace isagen {

struct FormulaTypes {
  std::optional<Type> result;  // none if all that it gives is a truth
  std::vector<Type> sources;
  bool clamp = false;
  bool widens = true;  // 16-bit floats that are alone in a register arrive and leave as f32
};

/// The statements use macros that their includer defines: SOURCE, SOURCE_PAIR, RESULT, RESULT_PAIR, FLAG, SET_FLAG,
/// LANE and MODE. The other members are those of Formula in src/emulator/alu/formula.hpp.
struct CompiledFormula {
  std::string statements;
  std::string text;  // for `info`, with the definitions that it uses
  std::string extra = "none";
  unsigned sources = 0;
  bool widens = false, narrows = false, owns_clamp = false;
};

/// `sets` gives the second result, which is a truth called `flag_name`.
CompiledFormula compile_formula(const Catalogue& catalogue, const Line& row, const FormulaTypes& types,
                                const Expression& does, const std::optional<Expression>& sets,
                                const std::string& flag_name);

}  // namespace isagen
