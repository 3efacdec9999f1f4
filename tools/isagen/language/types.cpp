#include "language/types.hpp"

namespace isagen {
namespace {

using namespace wavesmith::core;  // NOLINT(google-build-using-namespace): the slot's whole vocabulary

// A constant fills a pair, or each element of a longer vector of floats. Smaller elements share a constant's bits.
DataType constants_of(const Type& type) {
  const bool pair = type.count == 2;
  if (type.element_bits == 32 && pair) return type.floating() ? DataType::f32x2 : DataType::b32x2;
  if (!type.floating()) {
    if (type.element_bits == 16 && pair) return DataType::b16x2;
    if (type.bits() == 64 || (type.element_bits == 64 && type.element != Element::b)) return DataType::b64;
    return type.bits() == 16 ? DataType::b16 : DataType::b32;
  }
  if (type.element_bits > 16) return type.element_bits == 64 ? DataType::f64 : DataType::f32;
  if (type.element == Element::bf) return pair ? DataType::bf16x2 : DataType::bf16;
  return pair ? DataType::f16x2 : DataType::f16;
}

bool exists(const Type& type) {
  const unsigned bits = type.element_bits;
  if (type.count == 0 || bits == 0 || type.bits() > 1024) return false;
  switch (type.element) {
    case Element::b: return true;
    case Element::f: return bits == 16 || bits == 32 || bits == 64;
    case Element::xf: return bits == 32;
    case Element::bf: return bits == 6 || bits == 8 || bits == 16;
    case Element::fp: return bits == 4 || bits == 6 || bits == 8;
    default: return bits <= 64;
  }
}

}  // namespace

Type parse_type(const Line& line, const std::string& word, bool wave32) {
  if (word == "mask") return {.element = Element::b, .element_bits = wave32 ? 32U : 64U, .mask = true};
  const bool mixed = word == "f32|f16" || word == "f32|bf16";
  const std::string own = mixed ? cut(word, "|").second : word;
  const std::size_t digits = own.find_first_of("0123456789");
  if (digits == std::string::npos) throw Error(line, "'" + word + "' is no type");
  const auto [bits, count] = cut(own.substr(digits), "x");
  const Type type{.element = Element(word_index(line, element_words, own.substr(0, digits), "kind of number")),
                  .element_bits = unsigned(number(line, bits)),
                  .count = count.empty() ? 1 : unsigned(number(line, count)),
                  .mixed = mixed};
  if (!exists(type)) throw Error(line, "'" + word + "' is no type");
  return type;
}

OperandType describe_type(const Scope& scope, const std::string& operand, const Type& type) {
  const auto tagged = [&](std::string_view tag) { return scope.has_tag(operand + '.' + std::string(tag)); };
  OperandType result{.element_bits = std::uint16_t(type.element_bits),
                     .count = std::uint16_t(type.count),
                     .element = type.element,
                     .constants = constants_of(type),
                     .llvm_constants = constants_of(type),
                     .mixed = type.mixed,
                     .high_half = tagged("high_half")};
  for (std::size_t i = 0; i < data_type_words.size(); ++i) {
    if (tagged("llvm_" + std::string(data_type_words[i]))) result.llvm_constants = DataType(i);
  }
  if (type.element_bits == 16 && tagged("inline_single")) result.inline_word = InlineWord::single;
  if (type.element_bits == 16 && tagged("inline_repeats")) result.inline_word = InlineWord::repeated;
  return result;
}

}  // namespace isagen
