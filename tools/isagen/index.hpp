// The lookup tables of the instruction sets: by mnemonic for the parser, by opcode for the decoder.
#pragma once

#include "language/rows.hpp"

namespace isagen {

struct Indexes {
  Table form_index, opcode_entries, form_lists, sets;
};

/// `registers` has, for each set, the initialiser of its members about registers.
Indexes index_instruction_sets(const std::vector<Expansion>& expansions, const Words& mnemonics,
                               const Words& registers);

/// An open-addressed table of indexes in `mnemonics`.
Table hash_mnemonics(const Words& mnemonics);

}  // namespace isagen
