// DPP: the first source comes from another lane.
#pragma once

#include <optional>

#include "emulator/step.hpp"

namespace wavesmith::core::emulator {

struct Dpp {
  std::array<std::uint8_t, max_lanes> from;  // each lane's source
  LaneMask has_source;                       // the lanes whose source lies within the row or the wave
  LaneMask enabled;                          // by the masks of rows and banks
  bool fetches_inactive;
  bool zero_fills;  // a lane without a source reads 0. Otherwise it does nothing
};

/// Nothing if the instruction has no DPP.
std::optional<Dpp> dpp_of(const Decoded& decoded);

/// Gathers a source of one or two dwords, and gives the lanes that go on.
LaneMask fetch(const Dpp& dpp, const Wave& wave, const Lanes* source, unsigned dwords, Lanes* fetched);

}  // namespace wavesmith::core::emulator
