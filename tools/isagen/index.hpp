// The lookup tables of the instruction sets: by mnemonic for the parser, by opcode for the decoder.
#pragma once

#include "rows.hpp"

namespace isagen {

struct Indexes {
  Table form_index, form_lists, sets;
};

/// `registers` is the initialiser of the set's members about registers.
void add_instruction_set(Indexes& indexes, const Expansion& expansion, const Words& mnemonics,
                         const std::string& registers);

/// An open-addressed table of indexes in `mnemonics`.
Table hash_mnemonics(const Words& mnemonics);

}  // namespace isagen
