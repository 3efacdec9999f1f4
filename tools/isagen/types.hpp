// The types of a signature: `b32`, `f16x2`, `f32x16`, `mask`.
#pragma once

#include "isa/slot.hpp"
#include "source.hpp"

namespace isagen {

struct Type {
  unsigned bits = 0;
  bool floating = false;
  bool mask = false;  // one bit for each lane
  wavesmith::core::DataType constants{};
};

Type parse_type(const Line& line, const std::string& word, bool wave32);

}  // namespace isagen
