// A slot says how one operand or modifier is spelled and where its bits lie. The parser, printer, decoder and
// checker all work from slots. The generator includes this file too, to learn the words of the description.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace wavesmith::core {

// Each list becomes an enumeration and, for the generator and for `info`, a list of the same words.
#define WAVESMITH_ENUMERATOR(word) word,
#define WAVESMITH_WORD(word) #word,
#define WAVESMITH_VOCABULARY(Type, words, LIST)                  \
  enum class Type : std::uint8_t { LIST(WAVESMITH_ENUMERATOR) }; \
  inline constexpr std::array words = std::to_array<std::string_view>({LIST(WAVESMITH_WORD)})

// docs/isa-format.md says what each word means.
// clang-format off
#define WAVESMITH_SLOT_KINDS(X) \
  X(value) X(literal) X(number) X(branch) X(choice) X(flag) X(list) X(word) X(addresses) X(attribute) \
  X(waitcnt) X(depctr) X(delay) X(hwreg) X(message) X(index_mode) X(version) X(event) \
  X(omod) X(dpp_control) X(dpp8) X(swizzle) X(split_format) X(unified_format) X(dimension) X(hint)
#define WAVESMITH_SLOT_FLAGS(X) \
  X(read) X(written) X(partial) X(named) X(optional) X(always) X(required) X(loose) X(inert) X(hex) \
  X(hex_above_10) X(hex_above_64) X(sign) X(wraps) X(extends) X(strict) X(checked) X(numeric) X(implied) X(echo) \
  X(no_comma) X(opens) X(closes) X(halves) X(half_in_field) X(low_vgprs) X(aligned) X(opposite_parity) \
  X(one_always) X(only_agprs) X(as_number) X(aligned_tuple) X(intricate) X(modifiable) X(folds_modifiers) X(only_literal64) \
  X(gap) X(hidden) X(common) X(as_written) X(overruns) X(bare_word) X(quiet_modifiers) X(one_field) X(into_vcc) \
  X(reads_halves) X(bank0) X(bank1) X(bank2) X(bank3)
#define WAVESMITH_VALUE_CLASSES(X) \
  X(sgpr) X(m0) X(exec) X(exec_hi) X(null) X(status) X(lds_direct) X(constant) X(literal) X(literal64) X(vgpr) \
  X(agpr) X(off)
#define WAVESMITH_ELEMENTS(X) X(b) X(u) X(i) X(iu) X(f) X(xf) X(bf) X(fp)
#define WAVESMITH_DATA_TYPES(X) \
  X(b32) X(f32) X(b64) X(f64) X(b16) X(f16) X(bf16) X(b16x2) X(f16x2) X(bf16x2) X(f16x2_splat) X(b32x2) X(f32x2)
#define WAVESMITH_WIDTHS(X) X(fixed) X(table) X(plus) X(unless_off) X(image_data) X(image_address)
#define WAVESMITH_RULES(X) \
  X(constant_bus) X(narrow_bus) X(lane_select_bus) X(whole_accumulator) X(image) X(dual_banks) X(packed_scalars) X(scaled_offset) X(plain_halves) \
  X(scale_formats)
#define WAVESMITH_SUFFIXES(X) X(none) X(e32) X(e64) X(sdwa) X(dpp) X(e64_dpp)
// clang-format on

WAVESMITH_VOCABULARY(SlotKind, slot_kind_words, WAVESMITH_SLOT_KINDS);
WAVESMITH_VOCABULARY(SlotFlag, slot_flag_words, WAVESMITH_SLOT_FLAGS);
WAVESMITH_VOCABULARY(ValueClass, value_class_words, WAVESMITH_VALUE_CLASSES);
WAVESMITH_VOCABULARY(Element, element_words, WAVESMITH_ELEMENTS);
WAVESMITH_VOCABULARY(DataType, data_type_words, WAVESMITH_DATA_TYPES);  // the formats that a constant can have
WAVESMITH_VOCABULARY(Width, width_words, WAVESMITH_WIDTHS);
WAVESMITH_VOCABULARY(Rule, rule_words, WAVESMITH_RULES);
WAVESMITH_VOCABULARY(Suffix, suffix_words, WAVESMITH_SUFFIXES);

/// Generated: the name of every operand and modifier in the description.
enum class SlotName : std::uint8_t;

template <typename... Enums>
constexpr std::uint64_t mask_of(Enums... members) {
  return ((std::uint64_t{1} << unsigned(members)) | ...);
}

/// A bit past the longest encoding, where a slot points for a bit that it lacks. It always reads as 0.
inline constexpr std::uint8_t nowhere = 167;

struct Field {
  std::uint8_t position = 0;
  std::uint8_t length = 0;
};

/// A value that is scattered over up to four fields, lowest part first.
using Pieces = std::array<Field, 4>;

/// A slot's first field with its scale, ready for use: a code is its word, rotated to the right and masked.
struct CodeField {
  std::uint8_t word = 0;  // as an offset in bytes
  std::uint8_t rotation = 0;
  std::uint16_t mask = 0;
};

/// A string in the pool.
struct Text {
  std::uint32_t offset : 24 = 0;
  std::uint32_t size : 8 = 0;
};

/// The dword that an inline constant gives an operand of 16-bit floats.
enum class InlineWord : std::uint8_t {
  own,       // a real number of the operand's type, in the low half
  single,    // an f32
  repeated,  // the low half in both
};

/// What an operand holds, and how it reads a constant.
struct OperandType {
  Text name;
  std::uint16_t element_bits = 0;
  std::uint16_t count = 0;
  Element element{};
  DataType constants{};       // as the hardware reads them
  DataType llvm_constants{};  // as LLVM converts and prints them
  InlineWord inline_word{};
  bool mixed = false;      // it is an f32 instead, unless its bit of op_sel_hi is set
  bool high_half = false;  // it is a pair, of which only the high half is read
};

// Registers and constants share one numbering: the hardware's 9-bit source code, with AGPRs after the VGPRs.
inline constexpr unsigned vcc_code = 106;
inline constexpr unsigned exec_code = 126;
inline constexpr unsigned first_constant_code = 128;
inline constexpr unsigned literal64_code = 254;
inline constexpr unsigned literal_code = 255;
inline constexpr unsigned first_vgpr_code = 256;
inline constexpr unsigned first_agpr_code = 512;

inline constexpr unsigned max_operands = 8;  // of one form
inline constexpr unsigned max_slots = 24;

struct Slot {
  std::uint64_t flags = 0;  // of SlotFlag
  SlotKind kind{};
  SlotName name{};
  std::uint16_t accepts = 0;  // of ValueClass
  std::uint16_t decodes = 0;  // those, and what only the decoder takes
  Pieces pieces{};
  std::int16_t bias = 0;  // value = (field << scale) + bias
  std::uint8_t scale = 0;
  std::uint8_t type = 0;  // in operand_types
  std::uint8_t dwords = 0;
  Width width{};
  std::uint8_t neg = nowhere, abs = nowhere, sext = nowhere, half = nowhere;
  std::uint8_t acc = nowhere;     // set for an AGPR
  std::uint8_t scalar = nowhere;  // set where an 8-bit field holds no VGPR
  Pieces by{};                    // what decides the width, or enables the operand
  std::uint16_t table = 0;        // its names, or its widths
  Text spelling{};
  std::int32_t preset = 0;  // the value when the text leaves it out; for registers, the code of `off`
  std::int32_t lowest = 0;
  std::uint32_t highest = 0;
  CodeField code{};

  [[nodiscard]] constexpr bool is(SlotFlag flag) const { return (flags & mask_of(flag)) != 0; }
  [[nodiscard]] constexpr bool takes(ValueClass kind_of_value) const { return (accepts & mask_of(kind_of_value)) != 0; }
};

/// A verdict on a field's bits is the size of the literal that they ask for, or this.
inline constexpr std::uint8_t needs_full_check = 0x80;
inline constexpr unsigned max_quick_checks = 4;
inline constexpr unsigned verdict_bits = 9;  // of the index of a table of verdicts

/// The top nine bits of the first word, its prefix, tell the layouts apart.
inline constexpr unsigned prefix_position = 23;

inline constexpr std::size_t max_mnemonic_size = 47;

/// The hash that the generator and the parser share, of a mnemonic's first, middle and last eight bytes.
inline constexpr unsigned mnemonic_hash_bits = 13;
constexpr unsigned hash_mnemonic(std::uint64_t head, std::uint64_t middle, std::uint64_t tail, std::size_t size) {
  const std::uint64_t mixed =
      (head + size) * 0x9e3779b97f4a7c15 + middle * 0xc2b2ae3d27d4eb4f + tail * 0x165667b19e3779f9;
  return unsigned((mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9 >> (64 - mnemonic_hash_bits));
}

}  // namespace wavesmith::core
