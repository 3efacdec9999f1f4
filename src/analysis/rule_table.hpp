// The rules of isa/counters.isa and isa/hazards.isa for one processor, sorted by the instructions that they concern.
#pragma once

#include <bitset>
#include <memory>
#include <string>
#include <vector>

#include "isa/dependencies.hpp"
#include "isa/target.hpp"

namespace wavesmith::core {

/// One bit for each of RuleTable::hazards.
using HazardSet = std::bitset<hazard_row_count>;

/// What all instructions with the same traits have in common. Their qualities may still rule out a row.
struct FormRules {
  HazardSet first_of, second_of;
  std::vector<std::uint16_t> firsts;  // the members of `first_of`
  std::vector<const CountRow*> counts;
  std::vector<const WaitRow*> waits;
};

/// One way to wait for a counter.
struct WaitField {
  const WaitRow* row = nullptr;
  unsigned mask = 0;
  unsigned limit = 0;  // the most that the counter can hold, which as a wait means none
};

/// A count to wait for in each counter.
using Counts = std::array<std::uint8_t, counter_count>;

inline constexpr std::uint8_t no_wait = 255;
inline constexpr Counts no_waits = [] {
  Counts counts{};
  counts.fill(no_wait);
  return counts;
}();

/// What to insert before an instruction.
struct Remedy {
  Counts counts = no_waits;
  std::uint16_t wait_states = 0;
  std::uint16_t vector_slots = 0;  // VALU instructions that do nothing
  std::vector<std::string> lines;  // any other instructions

  /// Makes it serve for the other too.
  void unite(const Remedy& other);
  bool operator==(const Remedy&) const = default;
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
  /// What an instruction with this first word waits for, or `no_wait`.
  [[nodiscard]] unsigned count_of(const WaitRow& row, std::uint32_t word) const;
  /// As few instructions as will do, one on each line.
  [[nodiscard]] std::string text_of(const Remedy& remedy) const;
  /// The wait to suggest. Its row is null if the processor lacks the counter.
  [[nodiscard]] const WaitField& field(Counter counter) const { return fields_[unsigned(counter)]; }

 private:
  const FormRules& add_form(unsigned form);
  void add_waits(Counts counts, std::vector<std::string>& lines) const;

  Target target_;
  std::vector<const HazardRow*> hazards_;
  std::array<unsigned, wait_row_count> wait_masks_{};
  std::array<WaitField, counter_count> fields_{};
  std::vector<std::unique_ptr<FormRules>> forms_;
};

}  // namespace wavesmith::core
