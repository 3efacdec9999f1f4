#include "emulator/control/inspector.hpp"

#include <algorithm>

#include "emulator/control/workgroup.hpp"

namespace wavesmith::core::emulator {

bool Inspector::is_chosen(const Wave& wave) const {
  const Inspection& wanted = group_.dispatch.launch.inspection;
  return wanted.wave == wave.control->number && wanted.workgroup == group_.id;
}

RegisterValue Inspector::value_in(const Wave& wave, unsigned number) const {
  RegisterValue value{name_of_register(number, group_.dispatch.room, group_.dispatch.target)};
  const std::uint32_t* lanes = number < first_vector ? &wave.scalar[number] : wave.vector[number - first_vector].lane;
  value.lanes.assign(lanes, lanes + (number < first_vector ? 1 : wave.lanes));
  if (group_.checker)
    value.unset = group_.checker->registers().states[number].unset & (number < first_vector ? 1 : ~0ULL);
  return value;
}

void Inspector::add_snapshot(const Wave& wave, std::uint64_t address) {
  const Dispatch& dispatch = group_.dispatch;
  if (group_.tally.snapshots.size() == most_snapshots) return void(group_.tally.is_cut = true);
  Glimpse& glimpse = group_.tally.snapshots.emplace_back(address, exec_);
  const auto add = [&](unsigned first, unsigned count) {
    for (unsigned number = first; number < first + count; ++number) glimpse.registers.push_back(value_in(wave, number));
  };
  add(0, std::min<unsigned>(dispatch.granted.sgprs, instruction_set(dispatch.target).sgpr_count));
  add(vcc_code, wave.lanes / 32);
  add(dispatch.m0, 1);
  add(scc_index, 1);
  add(first_vector, dispatch.room.vgprs + dispatch.room.agprs);
}

void Inspector::before(const Wave& wave, const Notes& notes) {
  const Inspection& wanted = group_.dispatch.launch.inspection;
  address_ = notes.address;
  exec_ = wave.exec();
  if (wanted.profile) ++group_.tally.profile[address_].executions;
  if (wanted.sites.empty() || !is_chosen(wave)) return;
  // A line may stand for several instructions, and the first of those counts.
  const auto place = std::ranges::lower_bound(wanted.sites, group_.dispatch.image.site_of(address_));
  const bool is_at_place = place != wanted.sites.end() && *place == group_.dispatch.image.site_of(address_);
  if (is_at_place && !was_at_place_) add_snapshot(wave, address_);
  was_at_place_ = is_at_place && !notes.is(Trait::branch);
}

void Inspector::after(const Wave& wave, const Notes& notes) {
  if (!group_.dispatch.launch.inspection.trace || !is_chosen(wave)) return;
  if (group_.tally.trace.size() == most_traced) return void(group_.tally.is_cut = true);
  Glimpse& glimpse = group_.tally.trace.emplace_back(address_, exec_);
  for (const Touch& touch : notes.touches) {
    for (unsigned number = touch.first; touch.is(Role::written) && touch.first != sink_index && number < touch.end();
         ++number)
      glimpse.registers.push_back(value_in(wave, number));
  }
}

// In a cycle each bank gives one dword, to as many neighbouring lanes as the banks have room for.
void Inspector::access_lds(const Wave& wave, const Transfer& transfer, LaneMask lanes, const Addresses& addresses) {
  if (!group_.dispatch.launch.inspection.profile) return;
  const auto banks = unsigned(value_of(group_.dispatch.target, Property::lds_banks));
  const unsigned together = std::min(banks / std::bit_ceil(transfer.dwords()), wave.lanes);
  std::vector<std::uint32_t> dwords;
  for (unsigned first = 0; first < wave.lanes; first += together) {
    dwords.clear();
    for_each_lane(lanes >> first & ~LaneMask{0} >> (max_lanes - together), [&](unsigned lane) {
      for (unsigned i = 0; i < transfer.dwords(); ++i) dwords.push_back(std::uint32_t(addresses[first + lane]) / 4 + i);
    });
    std::ranges::sort(dwords);
    // Lanes share a dword that they load or store, but take turns to update it.
    if (transfer.kind != Transfer::Kind::atomic) dwords.erase(std::ranges::unique(dwords).begin(), dwords.end());
    std::array<std::uint8_t, max_lanes> cycles{};
    for (const std::uint32_t dword : dwords) ++cycles[dword % banks];
    group_.tally.profile[address_].bank_conflicts += std::max(std::ranges::max(cycles), std::uint8_t{1}) - 1U;
  }
}

}  // namespace wavesmith::core::emulator
