// The statements `table` and `aliases`: every form of one variant.
#pragma once

#include "family.hpp"

namespace isagen {

struct Encoding {
  unsigned form = 0;
  Bits care;
  Bits bits;
  Bits opcode;
  bool second_half = false;
  const Line* row = nullptr;
  Bits used;
  Bits marker;
  unsigned quick = 0;
  DialectSet dialects = all_dialects;
};

struct Expansion {
  std::map<std::string, std::vector<unsigned>> forms_by_mnemonic;
  std::vector<Encoding> encodings;
  Extents extents;
};

Expansion expand_rows(const Description& description, Variant variant, Pools& pools);

}  // namespace isagen
