// Accesses through the scalar cache.
#include <algorithm>
#include <cstring>

#include "codec/facts.hpp"
#include "emulator/control/workgroup.hpp"
#include "emulator/memory/descriptor.hpp"
#include "emulator/memory/makers.hpp"

namespace wavesmith::core::emulator {
namespace {

using Kind = Transfer::Kind;

struct Scalar {
  Operand base, soffset;
  std::uint64_t offset = 0;
  std::uint16_t data = 0;
  std::uint8_t bytes = 0, scale = 1;
  Kind kind = Kind::load;
  bool is_signed = false, returns = false, is_buffer = false;
  BufferLayout layout;
  Atomic atomic;
  mutable const Region* region = nullptr;

  /// The hardware drops these bits of each part of an address.
  [[nodiscard]] std::uint64_t aligned(std::uint64_t part) const {
    return part & -std::uint64_t{std::min<unsigned>(bytes, 4)};
  }
  [[nodiscard]] std::uint64_t offset_in(const Wave& wave) const {
    return aligned(offset) + aligned(std::uint64_t{dword_of(wave, soffset)} * scale);
  }
  [[nodiscard]] std::uint64_t base_in(const Wave& wave) const {
    return base.is(Operand::Kind::scalar) ? wave.pair(base.index) : base.bits;
  }
};

// Compilers widen a load to the next power of two if it is aligned, since it then stays within a page. So it may run
// past the end of its buffer, and what it brings from there is a value that nothing has set.
void load_bytes(Wave& wave, const Scalar& step, std::uint64_t address, unsigned bytes) {
  std::uint32_t* data = &wave.scalar[step.data];
  std::fill_n(data, (step.bytes + 3) / 4, 0);
  if (bytes == 0) return;
  if (step.region == nullptr || !step.region->holds(address, 1))
    step.region = wave.control->group->dispatch.space.find(address, 1);
  const std::uint64_t left = step.region == nullptr ? 0 : step.region->address + step.region->size - address;
  if (left < bytes && (left == 0 || address % std::bit_ceil(bytes) != 0)) {
    reach(wave, Kind::load, address, bytes);
    return;
  }
  std::memcpy(data, step.region->at(address), std::min<std::uint64_t>(left, bytes));
  if (std::optional<Checker>& checker = wave.control->group->checker; left < bytes && checker)
    checker->loaded_short(step.data, bytes, unsigned(left));
  if (step.is_signed) *data = std::uint32_t(sign_extend(*data, 8 * step.bytes));
}

void update(Wave& wave, const Scalar& step, std::uint8_t* host) {
  const auto read = [&](unsigned index) { return step.bytes == 8 ? wave.pair(index) : wave.scalar[index]; };
  const std::uint64_t old = host == nullptr ? 0
                                            : update_atomically(wave, step.atomic, host, step.bytes,
                                                                read(step.atomic.data), read(step.atomic.second));
  if (step.returns) std::memcpy(&wave.scalar[step.data], &old, step.bytes);
}

void run_scalar(Wave& wave, const Scalar& step) {
  const std::uint64_t offset = step.offset_in(wave);
  std::uint64_t base = step.base_in(wave);
  unsigned bytes = step.bytes;
  if (step.is_buffer) {
    const std::uint32_t* words = &wave.scalar[step.base.index];
    base = step.layout.base.in(words);
    const std::uint64_t size =
        step.aligned(std::max<std::uint64_t>(step.layout.stride.in(words), 1) * step.layout.records.in(words));
    bytes = unsigned(std::min<std::uint64_t>(bytes, size - std::min(size, offset)));
  }
  const std::uint64_t address = step.aligned(base) + offset;
  if (step.kind == Kind::load) return load_bytes(wave, step, address, bytes);
  const bool is_dropped = bytes == 0 || (step.kind == Kind::atomic && bytes != step.bytes);
  std::uint8_t* host = is_dropped ? nullptr : reach(wave, step.kind, address, bytes);
  if (step.kind == Kind::atomic) return update(wave, step, host);
  if (host != nullptr) std::memcpy(host, &wave.scalar[step.data], bytes);
}

// It sees scratch as the hardware lays it out, with a dword of each lane in turn. The spare register carries each.
struct ScalarScratch {
  Scalar scalar;
  Transfer transfer;
};

void run_scratch(Wave& wave, const ScalarScratch& step) {
  const Scalar& scalar = step.scalar;
  const std::uint64_t first = (scalar.aligned(scalar.base_in(wave)) + scalar.offset_in(wave) - scratch_address) / 4;
  for (unsigned i = 0; i < scalar.bytes / 4U; ++i) {
    const auto lane = unsigned((first + i) % wave.lanes);
    std::uint32_t& carried = wave.vector[step.transfer.index].lane[lane];
    carried = wave.scalar[scalar.data + i];
    access_scratch(wave, step.transfer, lane_bit(lane),
                   {&zero_lanes, nullptr, std::min<std::uint64_t>((first + i) / wave.lanes * 4, INT32_MAX)});
    wave.scalar[scalar.data + i] = carried;
  }
}

}  // namespace

Step make_scalar_memory_step(const Decoded& decoded, const Operation& operation) {
  constexpr std::uint8_t scratch_unit = 64;
  const Kind kind = decoded.is(Trait::atomic) ? Kind::atomic : decoded.is(Trait::load) ? Kind::load : Kind::store;
  const Slot& slot = *decoded.slot(kind == Kind::load ? SlotName::dst : SlotName::data);
  const Operand data = decoded.operand(slot);
  Scalar step{.base = decoded.operand(SlotName::base),
              .soffset = decoded.operand(SlotName::soffset),
              .offset = decoded.operand(SlotName::offset).bits * (decoded.is(Trait::dword_offset) ? 4 : 1),
              .data = data.is(Operand::Kind::scalar) ? data.index : std::uint16_t(sink_index),
              .bytes = operation.arguments[0],
              .kind = kind,
              .is_signed = kind == Kind::load && operation.arguments[1] != 0,
              .is_buffer = decoded.is(Trait::buffer),
              .layout = BufferLayout(decoded.target)};
  if (step.is_buffer && !step.base.is(Operand::Kind::scalar)) refuse(decoded, "its descriptor is in no registers");
  if (kind == Kind::atomic) {
    step.bytes = std::uint8_t(type_of(slot).element_bits / 8);
    step.returns = writes_operand(decoded.instruction, slot);
    step.atomic = atomic_of(decoded);
    step.atomic.data = step.data;
    step.atomic.second = std::uint16_t(step.data + data.dwords - step.bytes / 4);
  }
  if (decoded.modifier(SlotName::scale_offset) != 0) step.scale = step.bytes;
  if (!decoded.is(Trait::reads_flat_scratch)) return make_step<run_scalar>(decoded, step);
  step.scale = scratch_unit;
  return make_step<run_scratch>(decoded, ScalarScratch{step, make_transfer(kind, first_spare(decoded), 4)});
}

}  // namespace wavesmith::core::emulator
