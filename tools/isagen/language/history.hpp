// A row's history: the words `GENERATION:CHANGE` that give its opcode and its name where they change.
#pragma once

#include "description.hpp"

namespace isagen {

struct Identity {
  std::optional<long long> opcode;  // none where the instruction does not exist
  Words names;                      // oldest first; the last is the present one
};

bool is_history(const std::string& word);

/// What a row is in a generation or series, by the changes on the way to it from the oldest.
Identity identity_in(const Processors& processors, const Line& row, std::size_t generation);

}  // namespace isagen
