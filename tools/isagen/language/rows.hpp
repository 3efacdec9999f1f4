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

/// One mnemonic of a row, with what the row says that it does.
struct Instance {
  const Line* line = nullptr;
  std::string name, signature, does, sets;
  const Statement* family = nullptr;
  std::vector<unsigned> forms;
  bool scalar = false;  // the scalar ALU runs it
  bool writes_scc = false;
  bool clamps = false;  // a form has the modifier
};

struct Expansion {
  std::vector<Instance> instances;
  std::map<std::string, std::vector<unsigned>> forms_by_mnemonic;
  std::vector<Encoding> encodings;
  Extents extents;
};

Expansion expand_rows(const Description& description, Variant variant, Pools& pools);

}  // namespace isagen
