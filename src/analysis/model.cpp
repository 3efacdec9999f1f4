#include "analysis/model.hpp"

#include "codec/controls.hpp"

namespace wavesmith::core {

Model::Model(const Target& target) : target_(target), profiles_(class_count) {
  for (const HazardRow& row : hazard_rows) {
    if (available(row, target)) hazards_.push_back(&row);
  }
  for (const WaitRow& row : wait_rows) {
    if (!available(row, target)) continue;
    const std::string_view name = counter_rows[unsigned(row.counter)].name;
    const unsigned mask = row.mask != 0 ? row.mask : find_name(names_of(NameTable::wait_counters), name, target)->value;
    wait_masks_[&row - wait_rows] = mask;
    WaitField& field = fields_[unsigned(row.counter)];
    if (field.row == nullptr) field = {&row, mask, gather_bits(mask, mask)};
  }
}

const Profile& Model::add_profile(unsigned form) {
  Profile& profile = *(profiles_[class_of_form[form]] = std::make_unique<Profile>(facts_of(form, target_)));
  for (std::size_t i = 0; i < hazards_.size(); ++i) {
    profile.first_of |= std::uint64_t{profile.facts[hazards_[i]->first.fact]} << i;
    profile.second_of |= std::uint64_t{profile.facts[hazards_[i]->second.fact]} << i;
  }
  for (const CountRow& row : count_rows) {
    if (available(row, target_) && profile.facts[row.counted.fact]) profile.counts.push_back(&row);
  }
  for (const WaitRow& row : wait_rows) {
    if (available(row, target_) && profile.facts[row.waiter.fact]) profile.waits.push_back(&row);
  }
  return profile;
}

}  // namespace wavesmith::core
