// The vector instructions of the machine that runs the emulator. Code is compiled once for each width, and the widest
// that the host has is chosen at run time. All give the same bits.
#pragma once

#include <cstdint>

// Put one in front of a function. What it calls is inlined, so it gets those instructions too, and no other code does.
#ifdef __x86_64__
#define WAVESMITH_AVX2 [[gnu::target("avx2,fma,f16c"), gnu::flatten]]
#define WAVESMITH_AVX512 [[gnu::target("avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl"), gnu::flatten]]
#else
#define WAVESMITH_AVX2
#define WAVESMITH_AVX512
#endif

namespace wavesmith::core::emulator {

enum class HostVectors : std::uint8_t { portable, avx2, avx512 };

inline HostVectors host_vectors() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
    return HostVectors::avx512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return HostVectors::avx2;
#endif
  return HostVectors::portable;
}

}  // namespace wavesmith::core::emulator
