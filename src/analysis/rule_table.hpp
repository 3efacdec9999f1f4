// The rules of isa/counters.isa and isa/hazards.isa for one processor, sorted by the instructions that they concern.
#pragma once

#include <bitset>
#include <memory>
#include <vector>

#include "isa/dependencies.hpp"

namespace wavesmith::core {

/// One bit for each of RuleTable::hazards.
using HazardSet = std::bitset<hazard_row_count>;

/// What all instructions with the same traits have in common. Their qualities may still rule out a row.
struct FormRules {
  HazardSet first_of;
  std::vector<std::uint16_t> second_of;  // in RuleTable::hazards
  std::vector<const CountRow*> counts;
  std::vector<const WaitRow*> waits;
};

/// One way to wait for a counter.
struct WaitField {
  const WaitRow* row = nullptr;
  unsigned mask = 0;
  unsigned limit = 0;  // the most that the counter can hold, which as a wait means none
};

/// It fills as forms are asked for, so each thread needs its own.
class RuleTable {
 public:
  explicit RuleTable(const Target& target);

  const FormRules& of_form(unsigned form) {
    const std::unique_ptr<FormRules>& known = forms_[form_table[form].traits];
    return known ? *known : add_form(form);
  }

  [[nodiscard]] std::span<const HazardRow* const> hazards() const { return hazards_; }
  [[nodiscard]] unsigned mask_of_wait(const WaitRow& row) const { return wait_masks_[&row - wait_rows]; }
  /// The wait to suggest. Its row is null if the processor lacks the counter.
  [[nodiscard]] const WaitField& field(Counter counter) const { return fields_[unsigned(counter)]; }

 private:
  const FormRules& add_form(unsigned form);

  Target target_;
  std::vector<const HazardRow*> hazards_;
  std::array<unsigned, wait_row_count> wait_masks_{};
  std::array<WaitField, counter_count> fields_{};
  std::vector<std::unique_ptr<FormRules>> forms_;
};

}  // namespace wavesmith::core
