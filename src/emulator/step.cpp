#include "emulator/step.hpp"

#include "base/format.hpp"
#include "codec/banks.hpp"
#include "codec/facts.hpp"
#include "codec/reading.hpp"
#include "emulator/addresses.hpp"

namespace wavesmith::core::emulator {
namespace {

constexpr unsigned scratch_base_code = 230, shared_base_code = 235, private_base_code = 237;

// The sources that say where the apertures are. As in the hardware, 32 bits of one are its low half.
std::uint64_t aperture_bits(const Decoded& decoded, unsigned code) {
  switch (code) {
    case scratch_base_code: return private_aperture;
    case scratch_base_code + 1: return private_aperture >> 32;
    case shared_base_code: return shared_aperture;
    case shared_base_code + 1: return shared_aperture + aperture_size - 1;
    case private_base_code: return private_aperture;
    case private_base_code + 1: return private_aperture + aperture_size - 1;
    default: refuse(decoded, "its source belongs to graphics, which is not modelled");
  }
}

std::uint64_t literal_of(const Instruction& instruction, const Slot& slot) {
  return supplied_literal(read_literal(instruction), literal_size(instruction), reading_of(instruction, slot));
}

}  // namespace

unsigned Decoded::offset_of(const Slot& of) const {
  const Banks all = bank_of(of, {banks});
  const unsigned position = of.name == SlotName::src0   ? 0
                            : of.name == SlotName::src1 ? 1
                            : of.name == SlotName::src2 ? 2
                                                        : 3;
  const bool is_indexed = position < 3 || of.name == SlotName::dst;
  return all.bits * registers_per_file + (is_indexed ? indices[position] : 0);
}

Operand Decoded::operand(const Slot& of) const {
  using enum Operand::Kind;
  if (of.kind == SlotKind::literal) return {literal_of(instruction, of), 0, constant, of.dwords};
  if (of.kind != SlotKind::value) return {std::uint64_t(read_number(instruction, of)), 0, constant, 1};
  const Value value = read_value(instruction, of, target);
  if (value.dwords == 0) return {};
  const auto in = [&](Operand::Kind kind, unsigned index, std::uint64_t bits = 0) {
    return Operand{bits, std::uint16_t(index), kind, value.dwords, value.half, value.neg, value.abs, value.sext};
  };
  if (value.code >= first_agpr_code) return in(vector, room.vgprs + value.code - first_agpr_code);
  if (is_vector(value.code)) return in(vector, value.code - first_vgpr_code + offset_of(of));
  const unsigned kind = class_of(value.code, instruction_set(target));
  if (kind == mask_of(ValueClass::null)) return of.is(SlotFlag::written) ? in(scalar, sink_index) : in(constant, 0);
  if (value.code < first_constant_code) return in(scalar, value.code + (is(Trait::salu) ? offset_of(of) : 0));
  if ((kind & literal_classes) != 0) return in(constant, 0, literal_of(instruction, of));
  if (kind == mask_of(ValueClass::constant))
    return in(constant, 0, supplied_inline(value.code, reading_of(instruction, of)));
  if (of.is(SlotFlag::written)) return in(scalar, sink_index);
  if (value.code == src_scc_code) return in(scalar, scc_index);
  if (value.code == src_vccz_code) return in(scalar, vccz_index);
  if (value.code == src_execz_code) return in(scalar, execz_index);
  const std::uint64_t bits = aperture_bits(*this, value.code);
  return in(constant, 0, value.dwords == 1 ? std::uint32_t(bits) : bits);
}

Operand Decoded::operand(SlotName name) const {
  const Slot* found = slot(name);
  return found == nullptr ? Operand{} : operand(*found);
}

void refuse(const Decoded& decoded, std::string_view why) {
  throw Stop{"not-modelled", format("{} cannot be run: {}", decoded.mnemonic(), why)};
}

}  // namespace wavesmith::core::emulator
