// Reading and writing the bits of an instruction.
#pragma once

#include <bit>

#include "codec/instruction.hpp"
#include "isa/tables.hpp"

namespace wavesmith::core {

constexpr std::uint32_t low_bits(unsigned count) { return std::uint32_t((std::uint64_t{1} << count) - 1); }

inline bool read_bit(const Instruction& instruction, unsigned position) {
  return (instruction.bytes[position / 8] >> position % 8 & 1) != 0;
}

/// No field crosses a word's boundary.
inline std::uint32_t read_field(const Instruction& instruction, Field field) {
  return load<std::uint32_t>(&instruction.bytes[std::size_t{field.position} / 32 * 4]) >> field.position % 32 &
         low_bits(field.length);
}

inline void write_field(Instruction& instruction, Field field, std::uint32_t value) {
  std::uint8_t* word = &instruction.bytes[std::size_t{field.position} / 32 * 4];
  const std::uint32_t mask = low_bits(field.length) << field.position % 32;
  store(word, (load<std::uint32_t>(word) & ~mask) | (value << field.position % 32 & mask));
}

/// The code of a register or a constant, as far as the slot's own field tells it.
inline unsigned read_code(const Instruction& instruction, const Slot& slot) {
  const auto word = load<std::uint32_t>(&instruction.bytes[slot.code.word]);
  return (std::rotr(word, slot.code.rotation) & slot.code.mask) + slot.bias;
}

/// The field's width cuts off what tells the register files apart.
inline void write_code(Instruction& instruction, const Slot& slot, std::uint32_t code) {
  const auto [offset, rotation, mask] = slot.code;
  const auto word = load<std::uint32_t>(&instruction.bytes[offset]);
  store(&instruction.bytes[offset], word ^ std::rotl((std::rotr(word, rotation) ^ code) & mask, rotation));
}

inline void write_bit(Instruction& instruction, std::uint8_t position, bool value) {
  if (position != nowhere) write_field(instruction, {position, 1}, std::uint32_t(value));
}

inline std::uint32_t read_pieces(const Instruction& instruction, const Pieces& pieces) {
  std::uint32_t value = read_field(instruction, pieces[0]);
  for (unsigned i = 1, shift = pieces[0].length; i < pieces.size() && pieces[i].length != 0;
       shift += pieces[i++].length) {
    value |= read_field(instruction, pieces[i]) << shift;
  }
  return value;
}

inline void write_pieces(Instruction& instruction, const Pieces& pieces, std::uint64_t value) {
  for (const Field piece : pieces) {
    if (piece.length == 0) return;
    if (piece.position != nowhere) write_field(instruction, piece, std::uint32_t(value));
    value >>= piece.length;
  }
}

/// The value of a slot that holds no register. For these, `dwords` counts bits.
inline std::int64_t read_number(const Instruction& instruction, const Slot& slot) {
  const std::uint32_t bits = read_pieces(instruction, slot.pieces);
  return (slot.is(SlotFlag::sign) ? sign_extend(bits, slot.dwords) : std::int64_t{bits}) + slot.bias;
}

inline void write_number(Instruction& instruction, const Slot& slot, std::int64_t value) {
  write_pieces(instruction, slot.pieces, std::uint64_t(value - slot.bias));
}

inline bool in_range(const Slot& slot, std::int64_t value) {
  return value >= slot.lowest && value <= std::int64_t{slot.highest};
}

/// The value of the named modifier, or 0 if the form has none.
inline std::uint32_t read_modifier(const Instruction& instruction, SlotName name) {
  const Slot* slot = find_slot(pattern_of(instruction.form), name);
  return slot == nullptr ? 0 : read_pieces(instruction, slot->pieces);
}

inline Bits128 leading_bits(const Instruction& instruction) { return load<Bits128>(instruction.bytes.data()); }

/// Whether the bits that identify a form are as it has them.
inline bool has_bits_of(const Bits128& bits, const Form& form, const Pattern& pattern) {
  return (((bits[0] ^ form.bits[0]) & pattern.care[0]) | ((bits[1] ^ form.bits[1]) & pattern.care[1])) == 0;
}

/// Adds a form's bits, with every slot at its default. The halves of a dual instruction are added in turn.
inline void add_form_bits(Instruction& instruction, const Form& form, const Pattern& pattern) {
  Bits128 bits = leading_bits(instruction);
  for (unsigned i = 0; i < bits.size(); ++i) bits[i] |= (form.bits[i] & ~pattern.used[i]) | pattern.presets[i];
  store(instruction.bytes.data(), bits);
}

/// Turns the unused fields as a form has them into what the dialect writes there.
inline void fill_unused_fields(Instruction& instruction, const Pattern& pattern, const Target& target) {
  if (pattern.fill != 0 && has(target, Quirk::fill_unused_sources))
    store(&instruction.bytes[4], load<std::uint32_t>(&instruction.bytes[4]) ^ pattern.fill);
}

/// The literal, which follows the pattern's own words.
inline std::uint64_t read_literal(const Instruction& instruction) {
  return load<std::uint64_t>(&instruction.bytes[pattern_of(instruction.form).size]);
}

inline unsigned literal_size(const Instruction& instruction) {
  return instruction.size - pattern_of(instruction.form).size;
}

}  // namespace wavesmith::core
