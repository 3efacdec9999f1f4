// Flat, global and scratch instructions.
#include <atomic>

#include "emulator/control/workgroup.hpp"
#include "emulator/memory/makers.hpp"

namespace wavesmith::core::emulator {
namespace {

enum class Segment : std::uint8_t { global, flat, scratch };

struct FlatAddressing {
  static constexpr std::uint16_t none = 0xffff;

  std::int32_t offset = 0;
  std::uint16_t vector = none, base = none;
  Segment segment = Segment::global;
  bool is_pair = false;    // the vector part
  bool is_signed = false;  // likewise, if it has 32 bits
  std::uint8_t scale = 1;
};

FlatAddressing flat_addressing(const Decoded& decoded, unsigned bytes) {
  const Operand address = decoded.operand(SlotName::address), base = decoded.operand(SlotName::base);
  const Segment segment = decoded.is(Trait::scratch) ? Segment::scratch
                          : decoded.is(Trait::flat)  ? Segment::flat
                                                     : Segment::global;
  const bool is_pair = address.dwords == 2, has_vector = address.is(Operand::Kind::vector);
  return {std::int32_t(decoded.operand(SlotName::offset).bits),
          has_vector ? address.index : FlatAddressing::none,
          base.is(Operand::Kind::scalar) ? base.index : FlatAddressing::none,
          segment,
          is_pair,
          has_vector && !is_pair && has(decoded.target, Feature::signed_vector_offsets),
          std::uint8_t(has_vector && !is_pair && decoded.modifier(SlotName::scale_offset) != 0 ? bytes : 1)};
}

// The result may point into `own`.
Addresses addresses_of(const Wave& wave, const FlatAddressing& addressing, OwnAddresses& own) {
  const bool is_scratch = addressing.segment == Segment::scratch;
  Addresses addresses{is_scratch ? &zero_lanes : &lane_dwords, nullptr, std::uint64_t(addressing.offset)};
  if (addressing.base != FlatAddressing::none)
    addresses.base += is_scratch ? wave.scalar[addressing.base] : wave.pair(addressing.base);
  if (is_scratch && wave.exec() != 0) addresses.base += flat_scratch_offset(wave);
  if (addressing.vector == FlatAddressing::none) return addresses;
  addresses.low = &wave.vector[addressing.vector];
  if (addressing.is_pair) addresses.high = addresses.low + 1;
  if (!addressing.is_signed) return addresses;
  for (unsigned lane = 0; lane < wave.lanes; ++lane)
    own.set(lane, std::uint64_t(std::int64_t{std::int32_t(addresses.low->lane[lane])} * addressing.scale));
  return own.view().plus(addresses.base);
}

void access_segment(Wave& wave, Segment segment, const Transfer& transfer, LaneMask lanes, const Addresses& addresses) {
  if (segment == Segment::global) return access_global(wave, transfer, lanes, addresses);
  if (segment == Segment::flat) return access_flat(wave, transfer, lanes, addresses);
  access_scratch(wave, transfer, lanes, addresses);
}

struct FlatAccess {
  Transfer transfer;
  FlatAddressing addressing;
};

void run_flat(Wave& wave, const FlatAccess& step) {
  OwnAddresses own;
  access_segment(wave, step.addressing.segment, step.transfer, wave.exec(), addresses_of(wave, step.addressing, own));
}

struct FlatCopy {
  FlatAccess memory;
  LdsEnd lds;
};

void run_flat_copy(Wave& wave, const FlatCopy& step) {
  const bool loads = step.memory.transfer.kind == Transfer::Kind::load;
  if (!loads) access_lds_end(wave, step.lds);
  // A lane whose place lies beyond LDS loads nothing.
  LaneMask lanes = wave.exec();
  for_each_lane(loads && step.lds.address.is(Operand::Kind::vector) ? lanes : 0, [&](unsigned lane) {
    if (wave.vector[step.lds.address.index].lane[lane] + step.lds.offset >= wave.control->group->lds.size())
      lanes &= ~lane_bit(lane);
  });
  OwnAddresses own;
  const FlatAddressing& addressing = step.memory.addressing;
  access_segment(wave, addressing.segment, step.memory.transfer, lanes, addresses_of(wave, addressing, own));
  if (loads) access_lds_end(wave, step.lds);
}

// M0 has a bit for each of 32 registers.
void run_block(Wave& wave, const FlatAccess& step) {
  OwnAddresses own;
  const Addresses addresses = addresses_of(wave, step.addressing, own);
  for_each_lane(wave.scalar[wave.control->group->dispatch.m0], [&](unsigned number) {
    access_segment(wave, step.addressing.segment, step.transfer.dword(number), wave.exec(),
                   addresses.plus(std::uint64_t{4} * number));
  });
}

struct TransposedGlobal {
  Transposition transposition;
  FlatAddressing addressing;
};

void run_transposed_global(Wave& wave, const TransposedGlobal& step) {
  OwnAddresses own;
  const LaneMask lanes = step.transposition.loading_lanes(wave);
  access_global(wave, step.transposition.transfer, lanes, addresses_of(wave, step.addressing, own));
  transpose(wave, step.transposition, lanes);
}

}  // namespace

Step make_memory_step(const Decoded& decoded) {
  const Operation& operation = operation_of(decoded.target, decoded.instruction.form);
  const auto native = operation.as<MemoryNative>();
  // There are no caches, but the host's threads have an order of their own to keep.
  if (native == MemoryNative::cache)
    return {[](Wave&, const Step&) { std::atomic_thread_fence(std::memory_order_acq_rel); }};
  if (native == MemoryNative::copy_tile) return make_tensor_step(decoded);
  if (decoded.is(Trait::smem)) return make_scalar_memory_step(decoded, operation);
  if (decoded.is(Trait::data_share)) return make_lds_step(decoded, operation);
  if (decoded.is(Trait::buffer)) return make_buffer_step(decoded, operation);
  if (native == MemoryNative::load_transposed) {
    const Transposition transposition = transposition_of(decoded, operation);
    return make_step<run_transposed_global>(
        decoded, TransposedGlobal{transposition, flat_addressing(decoded, transposition.transfer.bytes)});
  }
  if (native == MemoryNative::move_block) {
    const bool loads = decoded.is(Trait::load);
    const Transfer first = make_transfer(loads ? Transfer::Kind::load : Transfer::Kind::store,
                                         decoded.operand(loads ? SlotName::dst : SlotName::data).index, 4);
    return make_step<run_block>(decoded, FlatAccess{first, flat_addressing(decoded, 128)});
  }
  FlatAccess plain{transfer_of(decoded)};
  plain.addressing = flat_addressing(decoded, plain.transfer.bytes);
  if (!decoded.is(Trait::lds)) return make_step<run_flat>(decoded, plain);
  // A store from LDS has the address there as its data.
  plain.transfer.index = std::uint16_t(first_spare(decoded));
  return make_step<run_flat_copy>(
      decoded, FlatCopy{plain, lds_end_of(decoded, plain.transfer, std::uint32_t(plain.addressing.offset))});
}

}  // namespace wavesmith::core::emulator
