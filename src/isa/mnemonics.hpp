// From a mnemonic as it is written to its entry in the tables.
#pragma once

#include "isa/tables.hpp"

namespace wavesmith::core {

struct Mnemonic {
  unsigned index = 0;  // in mnemonic_table; 0 if no processor has it
  Suffix suffix = Suffix::none;
};

/// In any case, and with or without a suffix such as `_e32`. Eight bytes after the word must be readable.
Mnemonic find_mnemonic(std::string_view word);

/// Whether a suffix, or the lack of one, allows a form. `_e32` also suits whatever has only one encoding.
inline bool suffix_allows(Suffix suffix, const Pattern& pattern) {
  return suffix == Suffix::none || suffix == pattern.suffix ||
         (suffix == Suffix::e32 && pattern.suffix == Suffix::none);
}

}  // namespace wavesmith::core
