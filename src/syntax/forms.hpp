// Looking up forms by their names, and the names of their parts.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "codec/instruction.hpp"
#include "isa/tables.hpp"

namespace wavesmith::core {

/// Whether a slot is an operand of the public interface. A hidden one repeats a modifier.
inline bool is_operand(const Slot& slot) { return !slot.is(SlotFlag::hidden); }

/// Such a form only lets the text leave `vcc` out; another has the same bits.
bool is_shorthand(const Pattern& pattern);

const Slot* find_modifier(const Instruction& code, std::string_view name);
std::string_view mnemonic_of(unsigned form);
std::string_view encoding_of(unsigned form);
std::string_view type_name(const Slot& slot);
unsigned opcode_of(unsigned form);

template <typename Visit>
void for_each_modifier(const Instruction& code, Visit visit) {
  for (const unsigned form : {code.form, code.second}) {
    const Pattern& pattern = pattern_of(form);
    for (unsigned i = pattern.operand_count; form != 0 && i < pattern.slot_count; ++i) visit(slot_of(pattern, i));
  }
}

// These take 16-bit operands as halves wherever the hardware has them.

/// In the order in which the matcher tries them, without shorthands. A suffix such as `_e64` narrows them.
std::vector<unsigned> forms_named(const Target& target, std::string_view word);
/// Sorted, and each instruction by the name that it is printed with.
std::vector<std::string_view> mnemonics_of(const Target& target);
std::vector<std::string_view> other_mnemonics(const Target& target, std::string_view mnemonic);

/// A copy that the scanner may read past the end of.
std::string padded(std::string_view text);

}  // namespace wavesmith::core
