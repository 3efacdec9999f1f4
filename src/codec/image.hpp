// The sizes of an image instruction's data and address, which follow from its modifiers.
#pragma once

#include "codec/values.hpp"

namespace wavesmith::core {

unsigned image_data_dwords(const Instruction& instruction, const Target& target);

/// How many dwords the address has. Where the encoding does not say, that is what the source said, or else the fewest
/// that LLVM takes.
unsigned image_address_dwords(const Instruction& instruction, const Target& target);

/// The address, with at least the registers that the hardware reads whatever the image's dimension is.
Value widen_image_address(const Instruction& instruction, const Slot& slot, Value address, const Target& target);

/// As `read_value`, for those who want the hardware's view of an operand and not LLVM's.
inline Value read_whole_value(const Instruction& instruction, const Slot& slot, const Target& target) {
  const Value value = read_value(instruction, slot, target);
  return slot.width == Width::image_address ? widen_image_address(instruction, slot, value, target) : value;
}

/// Whether a tuple of this size may hold the address.
bool image_address_fits(const Instruction& instruction, const Target& target, unsigned dwords);

/// The most that any dimension needs.
unsigned most_address_entries(const Instruction& instruction, const Target& target);

/// Entry `index` of a slot of kind `addresses`.
Field address_field(const Slot& slot, unsigned index);

/// An address list's entries are one VGPR each, but the last may be a tuple.
struct AddressList {
  unsigned entries = 0;  // 0 if the encoding cannot hold the address
  unsigned last_dwords = 1;
};
AddressList address_list(const Instruction& instruction, const Slot& slot, const Target& target);

/// What is wrong with the modifiers, or null. `culprit` gets the modifier at fault.
const char* check_image(const Instruction& instruction, const Target& target, SlotName& culprit);

}  // namespace wavesmith::core
