// The tables that tools/isagen makes from isa/. They hold offsets and no pointers, so they cost nothing at start-up.
//
// An instruction set is what one group of processors has in one mode. It leads from a mnemonic, or from the first
// bits of an encoding, to a short list of forms. A form is a name, an opcode and a pattern, and a pattern is a list
// of slots.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "isa/slot.hpp"
#include "isa/target.hpp"
#include "isa/vocabulary.hpp"

namespace wavesmith::core {

using Bits128 = std::array<std::uint64_t, 2>;

enum class Pairing : std::uint8_t { alone, first, second };

/// What decoding needs of a pattern of up to three words. Its first three checks read bytes 0 to 7, and the fourth
/// bytes 4 to 11. A check's multiplier lifts a field to the top, where it indexes a table of verdicts.
struct QuickPattern {
  Bits128 care, bits;  // of those two runs of bytes, without the prefix and the opcode
  std::array<std::uint64_t, max_quick_checks> multipliers;
  std::array<std::uint32_t, max_quick_checks> verdicts;  // in verdict_tables
  std::uint8_t size;
};

struct Pattern {
  Bits128 care;     // the bits that identify a form
  Bits128 marks;    // the bits of modifiers, neg and abs too
  Bits128 used;     // the bits that slots explain
  Bits128 presets;  // what those hold before any text is read
  // The bits that its text spells. 0 if the text may lead to another form, or syntax/sure_text.hpp cannot judge it.
  std::uint64_t spelled;
  DialectSet dialects;  // those that have its forms
  std::uint32_t fill;   // the bits of the second word that Quirk::fill_unused_sources flips
  std::uint32_t rules;
  std::uint32_t required;    // a mask of the modifiers that the text must have
  std::uint32_t first_slot;  // in slot_lists
  std::uint8_t operand_count;
  std::uint8_t slot_count;  // operands, then modifiers
  std::uint8_t size;        // in bytes, without a literal
  Suffix suffix;
  Pairing pairing;
  bool always_marked;     // it prints more than plain operands even with those bits at their presets
  bool checks_modifiers;  // some encodings of a modifier are invalid
  bool varying_widths;    // other fields decide the size of an operand
  std::uint16_t layout;   // in layout_fields
  std::uint16_t quick;    // in quick_patterns, whose first passes nothing
};

struct Form {
  Bits128 bits;
  Text spelling;  // with its suffix
  std::uint16_t pattern;
  std::uint16_t traits;
};

/// One bit for each Trait, then one for each condition that counters and hazards put on instructions.
using Traits = std::array<std::uint64_t, trait_words>;

/// A name for a number. A table of them ends with an empty name.
struct NamedValue {
  Text name;
  std::uint32_t value;
  ProcessorSet processors;
  DialectSet dialects;
};

/// A named field of a layout, for diagrams. A layout's list starts with its own name and ends with an empty one.
struct LayoutField {
  Text name;
  Field field;
};

struct SpecialRegister {
  Text name;
  std::uint8_t code;
  std::uint8_t dwords;  // 0 if it serves as one or two
  ValueClass value_class;
  ProcessorSet processors;
};

/// Which bits index the forms of the encodings that share their first nine bits.
struct OpcodeWindow {
  std::uint16_t first;  // in the set's part of opcode_entries
  std::uint16_t position : 5;
  std::uint16_t mask : 11;
};

struct OpcodeEntry {
  std::uint16_t candidates;  // a list
  std::uint16_t quick;       // the first one's, if the prefix and the window hold its whole opcode
};

/// The size of any instruction that has these bits, whatever its opcode. The first of a list that matches counts.
struct Extent {
  std::uint64_t mask, bits;
  std::uint8_t size;
};

struct InstructionSet {
  std::uint32_t by_mnemonic;                             // in form_index, whose entries are lists
  std::uint32_t by_opcode;                               // in opcode_entries
  std::uint32_t lists;                                   // a list is an offset from this in form_lists
  std::uint16_t second_halves;                           // a list
  std::array<std::uint16_t, 256> value_class;            // of each scalar code, as a mask; 0 if it is reserved
  std::array<std::array<std::uint8_t, 256>, 2> special;  // for one and two dwords: index in special_registers, or 0
  std::uint8_t sgpr_count;
  std::uint8_t first_trap_register;
  std::array<OpcodeWindow, 512> windows;
};

extern const char string_pool[];
extern const Slot slot_table[];
extern const OperandType operand_types[];
extern const std::uint16_t slot_lists[];
extern const Pattern pattern_table[];
extern const QuickPattern quick_patterns[];
extern const std::uint8_t verdict_tables[];
extern const Form form_table[];
extern const Traits traits_table[];
extern const std::uint16_t traits_table_size;
extern const NamedValue named_values[];
extern const LayoutField layout_fields[];
extern const SpecialRegister special_registers[];  // between two empty entries
extern const Text mnemonic_table[];                // from 1
extern const std::uint16_t mnemonic_count;         // with the empty first one
extern const std::uint16_t mnemonic_hash[1U << mnemonic_hash_bits];
extern const std::uint16_t form_index[];
extern const OpcodeEntry opcode_entries[];
extern const std::uint16_t form_lists[];  // each ends with 0
extern const InstructionSet instruction_sets[];
extern const Extent extent_table[];
extern const std::uint16_t first_extents[];                            // by instruction set, in extent_table
extern const std::uint16_t instruction_set_of[processor_count][2][2];  // by wave32, then true16
extern const Text slot_names[];
extern const Text trait_names[];
extern const std::uint16_t name_tables[];  // by NameTable, in named_values

inline std::string_view view(Text text) { return {string_pool + text.offset, text.size}; }

inline const InstructionSet& instruction_set(const Target& target) {
  return instruction_sets[instruction_set_of[target.processor][int(target.wave32)][int(target.true16)]];
}

inline const Pattern& pattern_of(unsigned form) { return pattern_table[form_table[form].pattern]; }
inline const Slot& slot_of(const Pattern& pattern, unsigned index) {
  return slot_table[slot_lists[pattern.first_slot + index]];
}

inline const OperandType& type_of(const Slot& slot) { return operand_types[slot.type]; }
inline DataType llvm_type(const Slot& slot) { return type_of(slot).llvm_constants; }

inline const Slot* find_slot(const Pattern& pattern, SlotName name) {
  for (unsigned i = 0; i < pattern.slot_count; ++i) {
    if (slot_of(pattern, i).name == name) return &slot_of(pattern, i);
  }
  return nullptr;
}

inline bool has_rule(const Pattern& pattern, Rule rule) { return (pattern.rules & mask_of(rule)) != 0; }

inline bool has_trait_bit(const Traits& traits, unsigned bit) { return (traits[bit / 64] >> bit % 64 & 1) != 0; }
inline bool has_trait_bit(unsigned form, unsigned bit) {
  return has_trait_bit(traits_table[form_table[form].traits], bit);
}
inline bool has_trait(unsigned form, Trait trait) { return has_trait_bit(form, unsigned(trait)); }

/// The forms that a mnemonic has in an instruction set, in the order to try them. The list ends with 0.
inline const std::uint16_t* forms_of(const InstructionSet& set, unsigned mnemonic) {
  return form_lists + set.lists + form_index[set.by_mnemonic + mnemonic];
}

/// A list of forms has those of every dialect.
inline bool available(const Pattern& pattern, const Target& target) { return target.dialect.is_in(pattern.dialects); }

inline bool available(const NamedValue& name, const Target& target) {
  return name.processors.contains(target.processor) && target.dialect.is_in(name.dialects);
}

template <typename Entry>
bool available(const Entry& entry, const Target& target) {
  return entry.processors.contains(target.processor);
}

inline const NamedValue* names_of(const Slot& slot) { return named_values + slot.table; }
inline const NamedValue* names_of(NameTable table) { return named_values + name_tables[unsigned(table)]; }

inline const NamedValue* find_name(const NamedValue* table, std::string_view name, const Target& target) {
  for (; table->name.size != 0; ++table) {
    if (view(table->name) == name && available(*table, target)) return table;
  }
  return nullptr;
}

inline const NamedValue* find_value(const NamedValue* table, std::uint64_t value, const Target& target) {
  for (; table->name.size != 0; ++table) {
    if (table->value == value && available(*table, target)) return table;
  }
  return nullptr;
}

}  // namespace wavesmith::core
