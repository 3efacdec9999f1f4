// How many waves of a kernel fit on one SIMD.
#pragma once

#include "program/program.hpp"

namespace wavesmith::core {

/// The waves that each resource alone would allow.
struct WaveLimits {
  unsigned hardware = 0, vgprs = 0, sgprs = 0, lds = 0, workgroups = 0;
};

struct Demand {
  unsigned vgprs = 0;  // with the AGPRs, where they share a file
  unsigned sgprs = 0;  // with the special ones
  std::uint64_t lds_size = 0;
  unsigned smallest_workgroup = 1, largest_workgroup = 1024;
  bool paired_units = false;
};

/// With the workgroup size that does best.
WaveLimits wave_limits(const Demand& demand, const Target& target);

}  // namespace wavesmith::core
