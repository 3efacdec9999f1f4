// Looks inside a run: the trace and the registers of one wave, and how often each instruction runs.
#pragma once

#include "emulator/checks/checker.hpp"

namespace wavesmith::core::emulator {

/// Of one workgroup. What it sees goes into that one's tally.
class Inspector {
 public:
  explicit Inspector(Workgroup& group) : group_(group) {}

  void before(const Wave& wave, const Notes& notes);
  void after(const Wave& wave, const Notes& notes);
  void access_lds(const Wave& wave, const Transfer& transfer, LaneMask lanes, const Addresses& addresses);

 private:
  [[nodiscard]] bool is_chosen(const Wave& wave) const;
  [[nodiscard]] RegisterValue value_in(const Wave& wave, unsigned number) const;
  void add_snapshot(const Wave& wave, std::uint64_t address);

  Workgroup& group_;
  std::uint64_t address_ = 0;  // of the present step
  LaneMask exec_ = 0;          // before it
  bool was_at_place_ = false;
};

}  // namespace wavesmith::core::emulator
