#include "emulator/alu/dpp.hpp"

#include <bit>

#include "codec/controls.hpp"

namespace wavesmith::core::emulator {
namespace {

constexpr int row_lanes = 16;
constexpr int nowhere_lane = -1;

// The lane that `lane` reads. A control's low four bits are its argument.
int source_lane(unsigned control, int lane) {
  if (control < quad_permutations) return (lane & ~3) | int(control >> 2 * (lane & 3) & 3);
  const int row = lane & -row_lanes;
  const int argument = int(control % row_lanes);
  const auto within_row = [&](int other) { return (other & -row_lanes) == row ? other : nowhere_lane; };
  switch (control & ~15U) {
    case 0x100: return within_row(lane + argument);     // row_shl
    case 0x110: return within_row(lane - argument);     // row_shr
    case 0x120: return row | ((lane - argument) & 15);  // row_ror
    case 0x150: return row | argument;                  // row_share, row_newbcast
    case 0x160: return lane ^ argument;                 // row_xmask
    default: break;
  }
  switch (control) {
    case 0x130: return lane == 63 ? nowhere_lane : lane + 1;  // wave_shl
    case 0x134: return (lane + 1) & 63;                       // wave_rol
    case 0x138: return lane - 1;                              // wave_shr
    case 0x13c: return (lane - 1) & 63;                       // wave_ror
    case 0x140: return lane ^ 15;                             // row_mirror
    case 0x141: return lane ^ 7;                              // row_half_mirror
    case 0x142: return row - 1;                               // row_bcast:15
    default: return (lane & 32) - 1;                          // row_bcast:31
  }
}

}  // namespace

std::optional<Dpp> dpp_of(const Decoded& decoded) {
  if (!decoded.is(Trait::dpp)) return std::nullopt;
  const bool by_eight = decoded.slot(SlotName::dpp8) != nullptr;
  const Slot* inactive = decoded.slot(SlotName::fi);
  Dpp dpp{.fetches_inactive = inactive != nullptr && read_number(decoded.instruction, *inactive) != 0,
          .zero_fills = by_eight || decoded.modifier(SlotName::bound_ctrl) != 0};
  const unsigned control = decoded.modifier(by_eight ? SlotName::dpp8 : SlotName::dpp_control);
  const unsigned rows = by_eight ? 15 : decoded.modifier(SlotName::row_mask);
  const unsigned banks = by_eight ? 15 : decoded.modifier(SlotName::bank_mask);
  for (int lane = 0; lane < int(decoded.lanes()); ++lane) {
    const int from = by_eight ? (lane & ~7) | int(control >> 3 * (lane & 7) & 7) : source_lane(control, lane);
    dpp.from[lane] = std::uint8_t(from == nowhere_lane ? lane : from);
    dpp.has_source |= LaneMask{from != nowhere_lane} << lane;
    dpp.enabled |= LaneMask{rows >> lane / row_lanes & banks >> lane / 4 % 4 & 1} << lane;
  }
  return dpp;
}

LaneMask fetch(const Dpp& dpp, const Wave& wave, const Lanes* source, unsigned dwords, Lanes* fetched) {
  const LaneMask exec = wave.exec();
  const unsigned lanes = wave.lanes;
  LaneMask valid = dpp.has_source;
  if (exec != wave.all_lanes && !dpp.fetches_inactive) {
    for (unsigned lane = 0; lane < lanes; ++lane) valid &= ~((~exec >> dpp.from[lane] & 1) << lane);
  }
  for (unsigned i = 0; i < dwords; ++i) {
    for (unsigned lane = 0; lane < lanes; ++lane) fetched[i].lane[lane] = source[i].lane[dpp.from[lane]];
    for (LaneMask rest = wave.all_lanes & ~valid; rest != 0; rest &= rest - 1)
      fetched[i].lane[std::countr_zero(rest)] = 0;
  }
  return exec & dpp.enabled & (dpp.zero_fills ? wave.all_lanes : valid);
}

}  // namespace wavesmith::core::emulator
