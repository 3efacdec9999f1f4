#include "codec/constants.hpp"

#include <cmath>

namespace wavesmith::core {
namespace {

// 0.5, -0.5, 1, -1, 2, -2, 4, -4 and 1/(2 pi).
using Reals = std::array<std::uint64_t, 9>;
constexpr Reals half_reals = {0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118};
constexpr Reals brain_reals = {0x3f00, 0xbf00, 0x3f80, 0xbf80, 0x4000, 0xc000, 0x4080, 0xc080, 0x3e22};
constexpr Reals single_reals = {0x3f000000, 0xbf000000, 0x3f800000, 0xbf800000, 0x40000000,
                                0xc0000000, 0x40800000, 0xc0800000, 0x3e22f983};
constexpr Reals double_reals = {0x3fe0000000000000, 0xbfe0000000000000, 0x3ff0000000000000,
                                0xbff0000000000000, 0x4000000000000000, 0xc000000000000000,
                                0x4010000000000000, 0xc010000000000000, 0x3fc45f306dc9c882};

struct Format {
  const Reals& reals;
  int exponent_bits;
  int fraction_bits;
};

// The format in which an operand takes real numbers. A 16-bit integer operand is given single precision.
Format format_of(DataType type) {
  switch (type) {
    case DataType::b64:
    case DataType::f64: return {double_reals, 11, 52};
    case DataType::f16:
    case DataType::f16x2:
    case DataType::f16x2_splat: return {half_reals, 5, 10};
    case DataType::bf16:
    case DataType::bf16x2: return {brain_reals, 8, 7};
    default: return {single_reals, 8, 23};
  }
}

// The bits in which an integer constant is extended.
unsigned integer_bits(DataType type) {
  if (is_wide(type)) return 64;
  return type == DataType::f16 || type == DataType::bf16 ? 16 : 32;
}

// Rounds to nearest, ties to even. Nothing if the number overflows, or loses digits because it is so small.
std::optional<std::uint64_t> narrow(double number, const Format& format) {
  const int bias = (1 << (format.exponent_bits - 1)) - 1;
  const std::uint64_t sign = std::uint64_t(std::signbit(number)) << (format.exponent_bits + format.fraction_bits);
  const std::uint64_t infinity = std::uint64_t{low_bits(format.exponent_bits)} << format.fraction_bits;
  if (std::isinf(number)) return sign | infinity;
  if (number == 0) return sign;
  const int exponent = std::max(std::ilogb(number), 1 - bias);
  const double exact = std::ldexp(std::fabs(number), format.fraction_bits - exponent);
  const double rounded = std::nearbyint(exact);
  const std::uint64_t bits = (std::uint64_t(exponent + bias - 1) << format.fraction_bits) + std::uint64_t(rounded);
  if (bits >= infinity || (bits >> format.fraction_bits == 0 && rounded != exact)) return std::nullopt;
  return sign | bits;
}

std::uint64_t with_sign_modifiers(std::uint64_t bits, unsigned size, Value modifiers) {
  const std::uint64_t sign = std::uint64_t{1} << (size - 1);
  if (modifiers.abs) bits &= ~sign;
  return modifiers.neg ? bits ^ sign : bits;
}

struct Encoded {
  Misfit misfit = Misfit::none;
  unsigned code = literal_code;
  std::uint64_t literal = 0;
};

Encoded encode_narrow(const Slot& slot, Constant constant, const InstructionSet& set, const ConstantOptions& options) {
  const bool whole_word = constant.spelling != LiteralSpelling::plain && options.native;
  std::uint64_t bits = std::uint32_t(constant.bits);
  if (constant.real) {
    const auto number = std::bit_cast<double>(constant.bits);
    const auto narrowed = narrow(number, format_of(llvm_type(slot)));
    if (!narrowed || (is_short(llvm_type(slot)) && (llvm_type(slot) == DataType::b16 || !options.native) &&
                      !narrow(number, format_of(DataType::f16))))
      return {Misfit::too_large};
    bits = *narrowed;
    // 1/(2 pi) is cut off in this format, not rounded.
    if (format_of(llvm_type(slot)).fraction_bits == 7 && number == 0.15915494) bits = brain_reals.back();
  } else if (!fits_either(std::int64_t(constant.bits), is_short(llvm_type(slot)) && !whole_word ? 16 : 32)) {
    return {constant.spelling == LiteralSpelling::plain || is_short(llvm_type(slot)) ? Misfit::too_large
                                                                                     : Misfit::literal32_only};
  }
  if (integer_bits(llvm_type(slot)) == 16 && !whole_word && slot.kind == SlotKind::value) bits &= 0xffff;
  const unsigned code = constant.spelling == LiteralSpelling::plain ? inline_code(bits, llvm_type(slot), set) : 0;
  return {Misfit::none, code != 0 ? code : literal_code, bits};
}

Encoded encode_wide(const Slot& slot, Constant constant, const InstructionSet& set, ConstantOptions& options) {
  const bool plain = constant.spelling == LiteralSpelling::plain;
  const bool takes_wide = slot.takes(ValueClass::literal64) || slot.kind == SlotKind::literal;
  std::uint64_t bits = constant.bits;
  if (const unsigned code = plain ? inline_code(bits, llvm_type(slot), set) : 0) return {Misfit::none, code, bits};
  if (constant.real && llvm_type(slot) == DataType::b64) return {Misfit::real_number};
  if (constant.spelling == LiteralSpelling::lit64)
    return {takes_wide ? Misfit::none : Misfit::value_class, literal64_code, bits};
  const bool fits = fits_either(std::int64_t(bits), 32);
  if (!constant.real && !fits && !(plain && takes_wide)) return {Misfit::literal32_only};

  if (llvm_type(slot) == DataType::b64) {
    // Instructions differ in how they extend a 32-bit literal, so only 31 bits are safe where 64 can be had.
    if (takes_wide && (plain ? !fits_unsigned(std::int64_t(bits), 31) : !options.native)) {
      return {Misfit::none, literal64_code, plain ? bits : std::uint32_t(bits)};
    }
    return {Misfit::none, literal_code, std::uint32_t(bits)};
  }
  // A 32-bit literal is the high half of a double.
  if (!constant.real && fits) bits <<= 32;
  if (std::uint32_t(bits) != 0) {
    if (takes_wide && plain) return {Misfit::none, literal64_code, bits};
    options.inexact = true;
    bits &= ~std::uint64_t{0xffffffff};
  }
  const unsigned code = plain ? inline_code(bits, llvm_type(slot), set) : 0;
  if (slot.kind == SlotKind::literal) return {Misfit::none, literal64_code, bits};
  return {Misfit::none, code != 0 ? code : literal_code, bits >> 32};
}

}  // namespace

std::uint64_t inline_bits(unsigned code, DataType type) {
  if (code < first_real_code)
    return std::uint64_t(inline_integer(code)) & ~std::uint64_t{0} >> (64 - integer_bits(type));
  const std::uint64_t bits = format_of(type).reals[code - first_real_code];
  return type == DataType::f16x2_splat ? bits * 0x10001 : bits;
}

unsigned inline_code(std::uint64_t bits, DataType type, const InstructionSet& set) {
  const std::int64_t integer = sign_extend(bits, integer_bits(type));
  if (integer >= -16 && integer <= 64)
    return unsigned(integer >= 0 ? zero_code + integer : first_negative_code - 1 - integer);
  if (integer_bits(type) == 16) bits &= 0xffff;
  if (type == DataType::f16x2_splat) {
    if (bits >> 16 != (bits & 0xffff)) return 0;
    bits >>= 16;
  }
  const Reals& reals = format_of(type).reals;
  for (unsigned i = 0; i < reals.size(); ++i) {
    if (reals[i] == bits && set.value_class[first_real_code + i] != 0) return first_real_code + i;
  }
  return 0;
}

std::uint64_t literal_bits(const Instruction& instruction, DataType type) {
  const std::uint64_t literal = read_literal(instruction);
  return type == DataType::f64 && literal_size(instruction) == 4 ? literal << 32 : literal;
}

LiteralSpelling decoded_spelling(const Instruction& instruction, DataType type, const InstructionSet& set) {
  const std::uint64_t literal = read_literal(instruction);
  if (literal_size(instruction) == 8) return literal >> 32 == 0 ? LiteralSpelling::lit64 : LiteralSpelling::plain;
  return type != DataType::f64 && inline_code(literal, type, set) != 0 ? LiteralSpelling::lit : LiteralSpelling::plain;
}

Misfit place_literal(Instruction& instruction, std::uint64_t literal, unsigned size) {
  if (literal_size(instruction) != 0) {
    return literal_size(instruction) == size && read_literal(instruction) == literal ? Misfit::none
                                                                                     : Misfit::second_literal;
  }
  store(&instruction.bytes[instruction.size], literal);
  instruction.size += size;
  return Misfit::none;
}

Misfit place_constant(Instruction& instruction, const Slot& slot, Constant constant, Value modifiers,
                      const InstructionSet& set, ConstantOptions& options) {
  if ((modifiers.neg || modifiers.abs) && !slot.is(SlotFlag::modifiable) && slot.is(SlotFlag::folds_modifiers)) {
    if (is_wide(llvm_type(slot)) && !constant.real) return Misfit::modifier;
    if (!constant.real && !fits_either(std::int64_t(constant.bits), is_short(llvm_type(slot)) ? 16 : 32))
      return Misfit::too_large;
    const unsigned size = constant.real ? 64 : is_short(llvm_type(slot)) ? 16 : 32;
    constant.bits = with_sign_modifiers(constant.bits & ~std::uint64_t{0} >> (64 - size), size, modifiers);
    modifiers.neg = modifiers.abs = false;
  }
  Encoded encoded = is_wide(llvm_type(slot)) ? encode_wide(slot, constant, set, options)
                                             : encode_narrow(slot, constant, set, options);
  if (encoded.misfit != Misfit::none) return encoded.misfit;
  // Whether the modifier is meant for the integer or for the double that it becomes is unclear.
  if (llvm_type(slot) == DataType::f64 && !constant.real && (modifiers.neg || modifiers.abs) && !options.native &&
      inline_code(constant.bits, llvm_type(slot), set) == 0) {
    return Misfit::modifier;
  }
  if (slot.kind == SlotKind::literal) {
    if (modifiers.neg || modifiers.abs || modifiers.sext) return Misfit::modifier;
    encoded.code = is_wide(llvm_type(slot)) ? literal64_code : literal_code;
  } else {
    // LLVM has no 1/(2 pi) for a 16-bit integer beside SDWA or DPP.
    if (encoded.code == first_real_code + half_reals.size() - 1 && llvm_type(slot) == DataType::b16 &&
        !options.native && pattern_of(instruction.form).suffix > Suffix::e64) {
      return Misfit::value_class;
    }
    if (encoded.code < literal64_code && !slot.takes(ValueClass::constant)) encoded.code = literal_code;
    // Beside a trailing 64-bit literal, a source reads that one.
    if (encoded.code == literal_code && slot.is(SlotFlag::only_literal64))
      encoded = {Misfit::none, literal64_code, encoded.literal << 32};
    modifiers.code = std::uint16_t(encoded.code);
    modifiers.dwords = slot.dwords;
    if (const Misfit misfit = place_value(instruction, slot, modifiers, set); misfit != Misfit::none) return misfit;
    if (encoded.code < literal64_code) return Misfit::none;
  }
  instruction.spelling = constant.spelling;
  instruction.negative_literal = !constant.real && std::int64_t(constant.bits) < 0;
  return place_literal(instruction, encoded.literal, encoded.code == literal64_code ? 8 : 4);
}

}  // namespace wavesmith::core
