#include "codec/image.hpp"

#include <algorithm>

namespace wavesmith::core {
namespace {

constexpr unsigned longest_exact_tuple = 12;
constexpr unsigned long_tuple = 16;

const NamedValue& dimension_size(unsigned dimension) { return names_of(NameTable::dimension_sizes)[dimension]; }

unsigned address_dwords(unsigned form, unsigned dimension, bool short_address, const Target& target) {
  const auto count = [form](Trait trait) { return unsigned(has_trait(form, trait)); };
  const unsigned size = dimension_size(dimension).value;
  const unsigned components = count(Trait::coordinates) * (size & 15) + count(Trait::lod);
  unsigned gradients = count(Trait::gradients) * (size >> 4 & 15);
  // The gradients along x and along y are packed apart.
  if (has_trait(form, Trait::gradients16) || (short_address && !has(target, Feature::gradient16)))
    gradients = (gradients / 2 + 1) & ~1U;
  return count(Trait::texel_offset) + count(Trait::bias) + count(Trait::depth_compare) + gradients +
         (short_address ? (components + 1) / 2 : components);
}

bool knows_dimension(const Instruction& instruction) {
  return find_slot(pattern_of(instruction.form), SlotName::dim) != nullptr;
}

unsigned exact_address_dwords(const Instruction& instruction, const Target& target) {
  if (!has_rule(pattern_of(instruction.form), Rule::image))
    return find_slot(pattern_of(instruction.form), SlotName::address)->dwords;
  return address_dwords(instruction.form, read_modifier(instruction, SlotName::dim),
                        read_modifier(instruction, SlotName::a16) != 0, target);
}

unsigned least_address_dwords(unsigned form, const Target& target) {
  return address_dwords(form, 0, true, target) - unsigned(has_trait(form, Trait::gradients));
}

// What the largest dimension without multisampling needs. No encoding has more.
unsigned most_address_dwords(unsigned form, const Target& target) {
  constexpr unsigned three_dimensions = 2;
  if (!has_rule(pattern_of(form), Rule::image)) return longest_exact_tuple;
  return has_trait(form, Trait::sampler) ? address_dwords(form, three_dimensions, false, target) : 4;
}

const Slot& data_slot(const Instruction& instruction) { return slot_of(pattern_of(instruction.form), 0); }

}  // namespace

unsigned image_data_dwords(const Instruction& instruction, const Target& target) {
  unsigned dwords = has_trait(instruction.form, Trait::gather)
                        ? 4
                        : std::max(1, std::popcount(read_modifier(instruction, SlotName::dmask)));
  if (read_modifier(instruction, SlotName::d16) != 0 && has(target, Feature::packed_d16)) dwords = (dwords + 1) / 2;
  dwords += read_modifier(instruction, SlotName::tfe);
  // An atomic works on 32 or 64 bits, whatever dmask says. One more register is for tfe.
  const unsigned least = data_slot(instruction).dwords;
  return !has_trait(instruction.form, Trait::atomic) || dwords - least <= 1 || dwords - 2 * least <= 1 ? dwords : least;
}

unsigned image_address_dwords(const Instruction& instruction, const Target& target) {
  if (instruction.shown != 0 && instruction.shown_slot == SlotName::address) return instruction.shown;
  if (!knows_dimension(instruction)) return least_address_dwords(instruction.form, target);
  const unsigned dwords = exact_address_dwords(instruction, target);
  return dwords > longest_exact_tuple ? long_tuple : dwords;
}

Value widen_image_address(const Instruction& instruction, const Slot& slot, Value address, const Target& target) {
  constexpr unsigned two_dimensions = 1, array = 4;  // the bits of a dimension's number
  if (knows_dimension(instruction)) return address;
  // The level of detail is the same in every slice, so the query for it needs none.
  const bool queries_lod = has_trait(instruction.form, Trait::sampler) && !has_trait(instruction.form, Trait::load);
  const unsigned dimension = (has_trait(instruction.form, Trait::gather) ? two_dimensions : 0) |
                             (read_modifier(instruction, SlotName::da) != 0 && !queries_lod ? array : 0);
  const unsigned least =
      address_dwords(instruction.form, dimension, read_modifier(instruction, SlotName::a16) != 0, target);
  Value wider = address;
  wider.dwords = std::uint8_t(std::clamp<unsigned>(least, address.dwords, first_agpr_code - address.code));
  return check_vector(slot, wider) == Misfit::none ? wider : address;
}

bool image_address_fits(const Instruction& instruction, const Target& target, unsigned dwords) {
  // Older sources round 5, 6 and 7 up to 8.
  const auto holds = [dwords](unsigned least, unsigned most) {
    return (dwords >= least && dwords <= most) || (dwords == 8 && most > 4 && least <= 8) ||
           (dwords == long_tuple && most > longest_exact_tuple);
  };
  const unsigned most = std::max(4U, most_address_dwords(instruction.form, target));
  if (!knows_dimension(instruction)) return holds(least_address_dwords(instruction.form, target), most);
  const unsigned exact = exact_address_dwords(instruction, target);
  return exact <= most && holds(exact, exact);
}

unsigned most_address_entries(const Instruction& instruction, const Target& target) {
  return most_address_dwords(instruction.form, target);
}

Field address_field(const Slot& slot, unsigned index) {
  for (const Field piece : slot.pieces) {
    if (index < piece.length / 8U) return {std::uint8_t(piece.position + 8 * index), 8};
    index -= piece.length / 8;
  }
  return {};
}

AddressList address_list(const Instruction& instruction, const Slot& slot, const Target& target) {
  unsigned room = 0;
  for (const Field piece : slot.pieces) room += piece.length / 8;
  const unsigned dwords = exact_address_dwords(instruction, target);
  if (dwords > most_address_dwords(instruction.form, target)) return {};
  if (dwords <= room) return {dwords};
  return has(target, Feature::partial_addresses) ? AddressList{room, dwords - room + 1} : AddressList{};
}

const char* check_image(const Instruction& instruction, const Target& target, SlotName& culprit) {
  const unsigned dmask = read_modifier(instruction, SlotName::dmask);
  culprit = SlotName::dmask;
  if (has_trait(instruction.form, Trait::gather) && !std::has_single_bit(dmask)) {
    return "a gather reads one component, so dmask must have exactly one bit set";
  }
  if (has_trait(instruction.form, Trait::gather) && !has_trait(instruction.form, Trait::multisample) &&
      image_data_dwords(instruction, target) == 3) {
    culprit = SlotName::d16;
    return "a gather cannot have both tfe and packed d16";
  }
  if (has_trait(instruction.form, Trait::atomic)) {
    const unsigned least = data_slot(instruction).dwords;
    if (dmask != low_bits(least) && dmask != low_bits(2 * least)) {
      return least == 1 ? "this atomic needs dmask:0x1 or dmask:0x3" : "this atomic needs dmask:0x3 or dmask:0xf";
    }
  }
  culprit = SlotName::dim;
  if (has_trait(instruction.form, Trait::multisample) &&
      dimension_size(read_modifier(instruction, SlotName::dim)).value >> 8 == 0) {
    return "this instruction needs a multisampled dimension, 2D_MSAA or 2D_MSAA_ARRAY";
  }
  return nullptr;
}

}  // namespace wavesmith::core
