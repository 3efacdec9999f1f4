// The makers of memory steps, by how they find their addresses, and what several of them need.
#pragma once

#include "emulator/memory/transfer.hpp"
#include "emulator/operation.hpp"

namespace wavesmith::core::emulator {

Step make_scalar_memory_step(const Decoded& decoded, const Operation& operation);
Step make_lds_step(const Decoded& decoded, const Operation& operation);
Step make_buffer_step(const Decoded& decoded, const Operation& operation);
Step make_tensor_step(const Decoded& decoded);

/// A scalar or a constant. An absent one is 0.
inline std::uint32_t dword_of(const Wave& wave, const Operand& operand) {
  return operand.is(Operand::Kind::scalar) ? wave.scalar[operand.index] : std::uint32_t(operand.bits);
}

/// Four times each lane's number.
inline constexpr Lanes lane_dwords = [] {
  Lanes offsets{};
  for (unsigned lane = 0; lane < max_lanes; ++lane) offsets.lane[lane] = 4 * lane;
  return offsets;
}();

/// The LDS end of a copy that passes through the spare registers. Its address is M0, the instruction's offset and the
/// lane's place; or a register and the offset.
struct LdsEnd {
  Transfer transfer;
  Operand address;
  std::uint32_t offset = 0;
};

LdsEnd lds_end_of(const Decoded& decoded, const Transfer& in_memory, std::uint32_t offset);
void access_lds_end(Wave& wave, const LdsEnd& end);

/// A load whose lanes exchange their elements. Lane L takes element L mod N of each of N lanes, where N is how many
/// one lane loads. The bits `spread` of those lanes' numbers count through them, and the other bits hold L / N.
struct Transposition {
  std::uint16_t result = 0;
  std::uint8_t result_dwords = 0;
  std::uint8_t element_bits = 0, spread = 0;
  Transfer transfer;  // into the spare registers

  /// Those that load. In wave64 these may be only the first 32, and the others take the second half of each result.
  [[nodiscard]] LaneMask loading_lanes(const Wave& wave) const {
    return wave.exec() == 0 ? 0 : result_dwords == transfer.dwords() ? wave.all_lanes : 0xffff'ffff;
  }
};

Transposition transposition_of(const Decoded& decoded, const Operation& operation);
void transpose(Wave& wave, const Transposition& transposition, LaneMask loading);

}  // namespace wavesmith::core::emulator
