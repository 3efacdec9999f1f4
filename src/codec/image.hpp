// The sizes of an image instruction's data and address, which follow from its modifiers.
#pragma once

#include "codec/fields.hpp"

namespace wavesmith::core {

unsigned image_data_dwords(const Instruction& instruction, const Target& target);

/// How many dwords the address has. Where the encoding does not say, that is what the source said, or else the least.
unsigned image_address_dwords(const Instruction& instruction, const Target& target);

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
