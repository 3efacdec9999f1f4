// What is known of a form before its operands are: the statements `traits` and `tags`.
#pragma once

#include "description.hpp"
#include "pool.hpp"

namespace isagen {

void declare_traits(Description& description, const Statement& statement);

/// The number of a nameless trait that holds where a condition on traits does, or of the trait that it names.
unsigned trait_for_condition(Description& description, const Line& line, const std::string& condition);

/// The number of a nameless trait that only this instruction has.
unsigned trait_for_mnemonic(Description& description, const Line& line, const std::string& mnemonic);

/// The tag that the rows of an instruction get from `trait_for_mnemonic`.
inline std::string mnemonic_tag(const std::string& mnemonic) { return "'" + mnemonic + "'"; }

/// Where a form's traits, the derived ones too, stand in the pool.
unsigned add_traits(const Scope& scope, Pools& pools);

}  // namespace isagen
