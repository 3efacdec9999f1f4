// The rules of isa/counters.isa and isa/hazards.isa for one processor, sorted by the instructions that they concern.
#pragma once

#include <memory>
#include <vector>

#include "isa/dependencies.hpp"

namespace wavesmith::core {

/// What all instructions of one class have in common. Their qualities may still rule out a row.
struct Profile {
  Facts facts;
  std::uint64_t first_of = 0, second_of = 0;  // masks of Model::hazards
  std::vector<const CountRow*> counts;
  std::vector<const WaitRow*> waits;
};

/// One way to wait for a counter.
struct WaitField {
  const WaitRow* row = nullptr;
  unsigned mask = 0;
  unsigned limit = 0;  // the most that the counter can hold, which as a wait means none
};

class Model {
 public:
  explicit Model(const Target& target);

  const Profile& profile(unsigned form) {
    const std::unique_ptr<Profile>& known = profiles_[class_of_form[form]];
    return known ? *known : add_profile(form);
  }

  [[nodiscard]] std::span<const HazardRow* const> hazards() const { return hazards_; }
  [[nodiscard]] unsigned mask_of_wait(const WaitRow& row) const { return wait_masks_[&row - wait_rows]; }
  /// The wait to suggest. Its row is null if the processor lacks the counter.
  [[nodiscard]] const WaitField& field(Counter counter) const { return fields_[unsigned(counter)]; }

 private:
  const Profile& add_profile(unsigned form);

  Target target_;
  std::vector<const HazardRow*> hazards_;
  std::array<unsigned, wait_row_count> wait_masks_{};
  std::array<WaitField, counter_count> fields_{};
  std::vector<std::unique_ptr<Profile>> profiles_;
};

}  // namespace wavesmith::core
