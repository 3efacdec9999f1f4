// Layouts: which bits of an encoding are fixed, and which field holds each of the others.
#pragma once

#include <bitset>

#include "description.hpp"
#include "isa/slot.hpp"

namespace isagen {

using Bits = std::bitset<192>;

struct LayoutField {
  std::vector<wavesmith::core::Field> pieces;
  unsigned scale = 0;  // the field holds its value shifted right by this

  [[nodiscard]] unsigned length() const;
  [[nodiscard]] Bits mask() const;
  /// Throws if the value does not fit.
  [[nodiscard]] Bits place(const Line& line, long long value) const;
};

struct Layout {
  std::string name;
  unsigned size = 0;  // in bits
  std::map<std::string, LayoutField> fields;
  Bits fixed_mask;
  Bits fixed;

  [[nodiscard]] const LayoutField* find(const std::string& field) const;
  [[nodiscard]] const LayoutField& get(const Line& user, const std::string& field) const;
};

/// `name` is one layout, or several joined by `+`, each following the one before.
Layout read_layout(const Scope& scope, const Line& user, const std::string& name);

}  // namespace isagen
