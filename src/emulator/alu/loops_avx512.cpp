// The loops with AVX-512.
#ifdef __x86_64__
#include <immintrin.h>

#define WIDTH WAVESMITH_AVX512
#include "emulator/alu/loops.hpp"

namespace wavesmith::core::emulator {
namespace {

WIDTH inline U32 pack_flags(const Block& flags) {
  U32 packed = 0;
  for (std::size_t i = 0; i < block; i += 16)
    packed |= U32{_mm512_movepi32_mask(_mm512_load_si512(flags.lane + i))} << i;
  return packed;
}

}  // namespace

Loops avx512_loops() { return {formula_loop, helper_loop, plain_runner}; }

}  // namespace wavesmith::core::emulator
#endif
