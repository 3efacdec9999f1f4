// The loops with the instructions that every host has.
#define WIDTH
#include "emulator/alu/loops.hpp"

namespace wavesmith::core::emulator {
namespace {

inline U32 pack_flags(const Block& flags) {
  U32 packed = 0;
  for (std::size_t i = 0; i < block; ++i) packed |= flags.lane[i] & lane_bits.lane[i];
  return packed;
}

}  // namespace

Loops portable_loops() { return {formula_loop, helper_loop, plain_runner}; }

}  // namespace wavesmith::core::emulator
