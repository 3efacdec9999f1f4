// A family turns one row into its forms. Each `form` line joins a syntax to a layout.
#pragma once

#include "extents.hpp"
#include "slots.hpp"

namespace isagen {

/// A form without its name and opcode.
struct Shape {
  unsigned pattern = 0;
  unsigned quick = 0;
  unsigned traits = 0;
  Bits care;
  Bits bits;
  Bits used;
  Bits marker;  // the field that announces a further word
  Extents extents;
  LayoutField opcode;
  long long opcode_offset = 0;
  std::string suffix;  // as it is printed
  bool decodes = true;
  bool assembles = true;
  bool second_half = false;
  bool scalar = false, writes_scc = false, clamps = false;  // as in Instance
  DialectSet dialects = all_dialects;
};

/// Reads `results=sources` into the scope's operands.
void read_signature(Scope& scope, const Statement& family, const Line& row, const std::string& signature);

/// The scope holds the row's operands and tags. A form that tests a quirk gives a shape for each answer.
std::vector<Shape> build_shapes(Scope scope, const Statement& family, const Line& row, DialectSet dialects,
                                std::map<std::string, Layout>& layouts, Pools& pools);

std::string low_words(const Bits& bits);

}  // namespace isagen
