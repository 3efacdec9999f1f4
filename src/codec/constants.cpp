#include "codec/constants.hpp"

#include <cmath>

#include "codec/reading.hpp"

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

constexpr unsigned last_negative_code = first_negative_code + 15;
constexpr unsigned inverse_two_pi_code = first_real_code + Reals().size() - 1;
constexpr double short_inverse_two_pi = 0.15915494;  // its name in operands of up to 32 bits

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

std::optional<std::uint64_t> real_bits(double number, DataType type) {
  const Format format = format_of(type);
  // 1/(2 pi) is cut off in this format, not rounded.
  if (&format.reals == &brain_reals && number == short_inverse_two_pi) return brain_reals.back();
  return narrow(number, format);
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
  const bool whole_word = constant.spelling != LiteralSpelling::plain && options.has(Quirk::whole_word_lit);
  std::uint64_t bits = std::uint32_t(constant.bits);
  if (constant.real) {
    const auto number = std::bit_cast<double>(constant.bits);
    const auto narrowed = real_bits(number, llvm_type(slot));
    if (!narrowed ||
        (is_short(llvm_type(slot)) && (llvm_type(slot) == DataType::b16 || options.has(Quirk::bf16_in_half_range)) &&
         !narrow(number, format_of(DataType::f16))))
      return {Misfit::too_large};
    bits = *narrowed;
  } else if (!fits_either(std::int64_t(constant.bits), is_short(llvm_type(slot)) && !whole_word ? 16 : 32)) {
    return {constant.spelling == LiteralSpelling::plain || is_short(llvm_type(slot)) ? Misfit::too_large
                                                                                     : Misfit::literal32_only};
  }
  if (integer_bits(llvm_type(slot)) == 16 && !whole_word && slot.kind == SlotKind::value) bits &= 0xffff;
  const unsigned code = constant.spelling == LiteralSpelling::plain ? inline_code(bits, llvm_type(slot), set) : 0;
  return {Misfit::none, code != 0 ? code : literal_code, bits};
}

Encoded encode_wide(const Slot& slot, DataType type, Constant constant, const InstructionSet& set,
                    ConstantOptions& options) {
  const bool plain = constant.spelling == LiteralSpelling::plain;
  const bool takes_wide = slot.takes(ValueClass::literal64) || slot.kind == SlotKind::literal;
  std::uint64_t bits = constant.bits;
  // A trailing literal is never inline, so there a small integer is a high half like any other.
  const bool may_inline = plain && (slot.kind != SlotKind::literal || options.has(Quirk::small_trailing_doubles));
  if (const unsigned code = may_inline ? inline_code(bits, type, set) : 0) return {Misfit::none, code, bits};
  if (constant.real && type == DataType::b64) return {Misfit::real_number};
  if (constant.spelling == LiteralSpelling::lit64)
    return {takes_wide ? Misfit::none : Misfit::value_class, literal64_code, bits};
  const bool fits = fits_either(std::int64_t(bits), 32);
  if (!constant.real && !fits && !(plain && takes_wide)) return {Misfit::literal32_only};

  if (type == DataType::b64) {
    // Instructions differ in how they extend a 32-bit literal, so only 31 bits are safe where 64 can be had.
    if (takes_wide && (plain ? !fits_unsigned(std::int64_t(bits), 31) : options.has(Quirk::lit_widens))) {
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
  const unsigned code = plain ? inline_code(bits, type, set) : 0;
  if (slot.kind == SlotKind::literal) return {Misfit::none, literal64_code, bits};
  return {Misfit::none, code != 0 ? code : literal_code, bits >> 32};
}

Encoded encode_as_llvm(const Slot& slot, Constant constant, const InstructionSet& set, ConstantOptions& options) {
  const DataType type = llvm_type(slot);
  return is_wide(type) ? encode_wide(slot, type, constant, set, options) : encode_narrow(slot, constant, set, options);
}

std::uint64_t supplied(const Encoded& encoded, const Reading& reading) {
  if (encoded.code < literal64_code) return supplied_inline(encoded.code, reading);
  return supplied_literal(encoded.literal, encoded.code == literal64_code ? 8 : 4, reading);
}

// No other encoding would do better than LLVM's, so it is only checked.
Encoded encode_wide_exactly(const Slot& slot, const Reading& reading, Constant constant, const Target& target) {
  const InstructionSet& set = instruction_set(target);
  ConstantOptions options{target};
  const Encoded encoded = encode_wide(slot, reading.type, constant, set, options);
  if (options.inexact) return {Misfit::low_half_lost};
  if (encoded.misfit != Misfit::none || reading.type == DataType::f64) return encoded;
  const bool names_its_bits = constant.spelling == LiteralSpelling::lit && constant.bits >> 32 == 0;
  if (names_its_bits || supplied(encoded, reading) == constant.bits) return encoded;
  return {reading.is_signed ? Misfit::sign_extended : Misfit::zero_extended};
}

// What a dword must hold, in the bits of `mask`, for an operand to read a number.
struct Wanted {
  Misfit misfit = Misfit::none;
  std::uint64_t word = 0;
  std::uint64_t mask = 0xffffffff;
};

Wanted wanted_half(std::uint64_t bits, const Reading& reading) {
  if (reading.high_only) return {Misfit::none, bits << 16, 0xffff0000};
  if (reading.low_only) return {Misfit::none, bits, 0xffff};
  return {Misfit::none, reading.inline_word == InlineWord::repeated ? bits * 0x10001 : bits};
}

Wanted wanted_word(const Slot& slot, const Reading& reading, Constant constant) {
  if (constant.real) {
    if (reading.small_float && constant.bits != 0) return {Misfit::small_float};
    const bool halves = slot.is(SlotFlag::reads_halves) && reading.type != DataType::f32;
    const auto bits =
        real_bits(std::bit_cast<double>(constant.bits), reading.type == DataType::b16 ? DataType::f16 : reading.type);
    if (!bits) return {Misfit::too_large};
    return halves ? wanted_half(*bits, reading) : Wanted{Misfit::none, *bits};
  }
  const bool plain = constant.spelling == LiteralSpelling::plain;
  if (!is_short(reading.type) || !plain) {
    if (fits_either(std::int64_t(constant.bits), 32)) return {Misfit::none, std::uint32_t(constant.bits)};
    return {plain ? Misfit::too_large : Misfit::literal32_only};
  }
  // Where LLVM sees a dword, it prints a negative number of 16 bits as one.
  const bool as_dword = llvm_type(slot) == DataType::b32 && constant.bits >> 15 == 0x1ffff;
  if (!as_dword && !fits_either(std::int64_t(constant.bits), 16)) return {Misfit::too_large};
  return wanted_half(constant.bits & 0xffff, reading);
}

// AMD's guides and LLVM disagree about what some inline constants give a 16-bit operand, so those are never chosen.
bool is_certain(unsigned code, const Reading& reading) {
  if (reading.type == DataType::b16) return code < first_real_code;
  if (!is_short(reading.type) || reading.inline_word != InlineWord::single) return true;
  if (code >= first_real_code) return reading.high_only;
  return code == zero_code || reading.has_op_sel || reading.type != DataType::bf16;
}

template <typename Test>
unsigned find_inline(const InstructionSet& set, Test test) {
  for (unsigned code = zero_code; code <= inverse_two_pi_code; ++code) {
    if (code == last_negative_code + 1) code = first_real_code;
    if (set.value_class[code] != 0 && test(code)) return code;
  }
  return 0;
}

Encoded encode_narrow_exactly(const Slot& slot, const Reading& reading, Constant constant, const Target& target) {
  const InstructionSet& set = instruction_set(target);
  const Wanted wanted = wanted_word(slot, reading, constant);
  if (wanted.misfit != Misfit::none) return {wanted.misfit};
  if (constant.spelling != LiteralSpelling::plain) return {Misfit::none, literal_code, wanted.word};
  const auto will_do = [&](const Encoded& encoded) {
    return (encoded.code >= literal64_code || is_certain(encoded.code, reading)) &&
           (supplied(encoded, reading) & wanted.mask) == wanted.word;
  };
  const bool may_inline = slot.kind == SlotKind::value && slot.takes(ValueClass::constant);
  const bool has_room = slot.kind == SlotKind::literal || slot.takes(ValueClass::literal);

  ConstantOptions options{target};
  Encoded usual = encode_as_llvm(slot, constant, set, options);
  if (!may_inline) usual.code = literal_code;
  const bool seems_inline = usual.misfit == Misfit::none && usual.code < literal64_code;
  if (usual.misfit == Misfit::none && (seems_inline || has_room) && will_do(usual)) return usual;
  const unsigned code = may_inline ? find_inline(set, [&](unsigned each) { return will_do({.code = each}); }) : 0;
  if (code != 0) return {Misfit::none, code};
  return {seems_inline && !has_room ? Misfit::needs_literal : Misfit::none, literal_code, wanted.word};
}

Encoded encode_exactly(const Instruction& instruction, const Slot& slot, Constant constant, const Target& target) {
  const Reading reading = reading_of(instruction, slot);
  return is_wide(reading.type) ? encode_wide_exactly(slot, reading, constant, target)
                               : encode_narrow_exactly(slot, reading, constant, target);
}

// `inline(0.5)` is the constant of that name, whatever the operand makes of it.
Encoded encode_by_name(const Slot& slot, Constant constant, const InstructionSet& set) {
  if (slot.kind != SlotKind::value || !slot.takes(ValueClass::constant)) return {Misfit::value_class};
  const unsigned code = find_inline(set, [&](unsigned each) {
    if (each < first_real_code) return !constant.real && std::int64_t(constant.bits) == inline_integer(each);
    const auto number = std::bit_cast<double>(constant.bits);
    return constant.real && (number == inline_real(each, DataType::f32) || number == inline_real(each, DataType::f64));
  });
  return {code == 0 ? Misfit::no_such_inline : Misfit::none, code};
}

// Where an encoding has no bits for neg and abs, they change the number itself.
Misfit fold_modifiers(const Slot& slot, Constant& constant, Value modifiers, bool exact) {
  const DataType type = llvm_type(slot);
  if (constant.spelling == LiteralSpelling::as_inline) return Misfit::modifier;
  if (!constant.real) {
    // The one sign bit would be that of the pair's high half alone.
    const bool pair = slot.is(SlotFlag::reads_halves) && !is_short(type);
    if (is_wide(type) || (pair && exact)) return Misfit::modifier;
    if (!fits_either(std::int64_t(constant.bits), is_short(type) ? 16 : 32)) return Misfit::too_large;
  }
  const unsigned size = constant.real ? 64 : is_short(type) ? 16 : 32;
  constant.bits = with_sign_modifiers(constant.bits & ~std::uint64_t{0} >> (64 - size), size, modifiers);
  return Misfit::none;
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
  if (is_inline_integer(integer))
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

LiteralSpelling decoded_spelling(const Instruction& instruction, DataType type, const Target& target) {
  const std::uint64_t literal = read_literal(instruction);
  const bool seems_inline = (type != DataType::f64 || has(target, Quirk::lit_doubles)) &&
                            inline_code(literal_bits(instruction, type), type, instruction_set(target)) != 0;
  if (literal_size(instruction) == 8) {
    const bool seems_shorter = literal >> 32 == 0 || (seems_inline && type == DataType::f64);
    return seems_shorter ? LiteralSpelling::lit64 : LiteralSpelling::plain;
  }
  return seems_inline ? LiteralSpelling::lit : LiteralSpelling::plain;
}

double inline_real(unsigned code, DataType type) {
  if (code == inverse_two_pi_code && !is_wide(type)) return short_inverse_two_pi;
  return std::bit_cast<double>(double_reals[code - first_real_code]);
}

bool inline_means_its_name(const Instruction& instruction, const Slot& slot, unsigned code, const Target& target) {
  const bool real = code >= first_real_code;
  const Constant name{
      real ? std::bit_cast<std::uint64_t>(inline_real(code, llvm_type(slot))) : std::uint64_t(inline_integer(code)),
      real};
  const Encoded encoded = encode_exactly(instruction, slot, name, target);
  return encoded.misfit == Misfit::none && encoded.code == code;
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
  const bool exact = options.has(Quirk::exact_constants);
  if ((modifiers.neg || modifiers.abs) && !slot.is(SlotFlag::modifiable) && slot.is(SlotFlag::folds_modifiers)) {
    if (const Misfit misfit = fold_modifiers(slot, constant, modifiers, exact); misfit != Misfit::none) return misfit;
    modifiers.neg = modifiers.abs = false;
  }
  Encoded encoded = constant.spelling == LiteralSpelling::as_inline ? encode_by_name(slot, constant, set)
                    : exact ? encode_exactly(instruction, slot, constant, options.target)
                            : encode_as_llvm(slot, constant, set, options);
  if (encoded.misfit != Misfit::none) return encoded.misfit;
  // Whether the modifier is meant for the integer or for the double that it becomes is unclear.
  if (llvm_type(slot) == DataType::f64 && !constant.real && (modifiers.neg || modifiers.abs) &&
      !options.has(Quirk::negated_integer_doubles) && inline_code(constant.bits, llvm_type(slot), set) == 0) {
    return Misfit::modifier;
  }
  if (slot.kind == SlotKind::literal) {
    if (modifiers.neg || modifiers.abs || modifiers.sext) return Misfit::modifier;
    encoded.code = is_wide(llvm_type(slot)) ? literal64_code : literal_code;
  } else {
    // LLVM has no 1/(2 pi) for a 16-bit integer beside SDWA or DPP.
    if (encoded.code == inverse_two_pi_code && llvm_type(slot) == DataType::b16 &&
        !options.has(Quirk::inverse_two_pi_anywhere) && pattern_of(instruction.form).suffix > Suffix::e64) {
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
