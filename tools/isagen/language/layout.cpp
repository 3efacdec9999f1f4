#include "language/layout.hpp"

#include <bit>

namespace isagen {
namespace {

// `4:7`, `12`, `0:3,14:15`, or `6:12*2` for a field that holds half its value.
LayoutField read_field(const Line& line, const std::string& text, unsigned origin, unsigned size) {
  const auto [ranges, factor] = cut(text, "*");
  LayoutField field;
  if (!factor.empty()) field.scale = std::countr_zero(unsigned(number(line, factor)));
  for (const std::string& range : split(ranges, ',')) {
    const auto [from, to] = cut(range, ":");
    const long long low = number(line, from);
    const long long high = to.empty() ? low : number(line, to);
    if (low < 0 || high < low || high >= size) throw Error(line, "bits " + range + " are not within the layout");
    field.pieces.push_back({std::uint8_t(origin + low), std::uint8_t(high - low + 1)});
  }
  return field;
}

void fix(Layout& layout, const Line& line, const LayoutField& field, const std::string& value) {
  layout.fixed_mask |= field.mask();
  layout.fixed = (layout.fixed & ~field.mask()) | field.place(line, number(line, value));
}

void read_word(Layout& layout, const Line& line, const std::string& word, unsigned origin) {
  const auto [left, right] = cut(word, "=");
  if (right.empty()) throw Error(line, "'" + word + "' is neither NAME=BITS nor BITS=VALUE");
  const unsigned size = layout.size - origin;
  if (left[0] == '^') {
    // An extension turns a field of the layout before it into a marker.
    fix(layout, line, layout.get(line, left.substr(1)), right);
    layout.fields["marker"] = layout.fields.extract(left.substr(1)).mapped();
  } else if (right[0] == '^') {
    layout.fields[left] = read_field(line, right.substr(1), layout.get(line, "marker").pieces[0].position, size);
    layout.fixed_mask &= ~layout.fields[left].mask();
  } else if (std::isdigit(left[0]) != 0) {
    fix(layout, line, read_field(line, left, origin, size), right);
  } else if (left == "unused") {
    for (const auto piece : read_field(line, right, origin, size).pieces) layout.fields[left].pieces.push_back(piece);
  } else {
    layout.fields[left] = read_field(line, right, origin, size);
  }
}

void append(Layout& layout, const Scope& scope, const Statement& statement) {
  const unsigned origin = layout.size;
  if (statement.words.size() < 3) throw Error(statement, "a layout needs its size in bits");
  layout.size += unsigned(number(statement, statement.words[2]));
  if (layout.size % 32 != 0 || layout.size > 160) throw Error(statement, "an encoding has one to five words");
  for (const std::string& word : scope.active(statement, 3)) read_word(layout, statement, word, origin);
  for (const Line& line : statement.body) {
    if (!scope.applies(line)) continue;
    for (const std::string& word : scope.active(line, 0)) read_word(layout, line, word, origin);
  }
  Bits assigned = layout.fixed_mask;
  for (const auto& [name, field] : layout.fields) assigned |= field.mask();
  for (unsigned bit = origin; bit < layout.size; ++bit) {
    if (assigned[bit]) continue;
    throw Error(statement, "bit " + std::to_string(bit - origin) + " is unassigned on " +
                               scope.description.processors.list[scope.variant.processor].name);
  }
}

}  // namespace

unsigned LayoutField::length() const {
  unsigned total = 0;
  for (const auto piece : pieces) total += piece.length;
  return total;
}

Bits LayoutField::mask() const {
  Bits bits;
  for (const auto piece : pieces) bits |= ~(~Bits() << piece.length) << piece.position;
  return bits;
}

Bits LayoutField::place(const Line& line, long long value) const {
  Bits bits;
  Bits rest(value);
  for (const auto piece : pieces) {
    bits |= (rest & ~(~Bits() << piece.length)) << piece.position;
    rest >>= piece.length;
  }
  if (rest.any()) throw Error(line, std::to_string(value) + " does not fit in " + std::to_string(length()) + " bits");
  return bits;
}

const LayoutField* Layout::find(const std::string& field) const {
  const auto found = fields.find(field);
  return found == fields.end() ? nullptr : &found->second;
}

const LayoutField& Layout::get(const Line& user, const std::string& field) const {
  const LayoutField* found = find(field);
  if (found == nullptr) throw Error(user, "the layout " + name + " has no field '" + field + "'");
  return *found;
}

Layout read_layout(const Scope& scope, const Line& user, const std::string& name) {
  Layout layout{name};
  for (const std::string& part : split(name, '+')) append(layout, scope, scope.description.get(user, "layout", part));
  return layout;
}

}  // namespace isagen
