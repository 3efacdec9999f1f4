// The loops with AVX2.
#ifdef __x86_64__
#include <immintrin.h>

#define WIDTH WAVESMITH_AVX2
#include "emulator/alu/loops.hpp"

namespace wavesmith::core::emulator {
namespace {

WIDTH inline U32 pack_flags(const Block& flags) {
  U32 packed = 0;
  for (std::size_t i = 0; i < block; i += 8)
    packed |= U32(_mm256_movemask_ps(_mm256_load_ps(reinterpret_cast<const float*>(flags.lane + i)))) << i;
  return packed;
}

}  // namespace

Loops avx2_loops() { return {formula_loop, helper_loop, plain_runner}; }

}  // namespace wavesmith::core::emulator
#endif
