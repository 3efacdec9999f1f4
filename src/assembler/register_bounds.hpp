// An upper bound on the registers that a kernel's code can reach, from what the assembler saw anyway. Decoding and
// following the code would take many times as long as assembling it did.
//
// Functions' labels cut each section into stretches. The bound for a kernel is the highest register named in its own
// stretch, or in any that a chain of references leads to.
#pragma once

#include "assembler/state.hpp"

namespace wavesmith::core {

class RegisterBounds {
 public:
  /// After a run without errors. If the source is not `alone`, its undefined symbols may be code in another input.
  RegisterBounds(Assembler& as, bool alone);

  /// Whether the code at a label, `size` bytes long, surely names no register from `limits` on.
  bool stays_within(std::string_view label, std::uint64_t size, RegisterEnds limits);

 private:
  struct Stretch {
    SectionId section = 0;
    std::uint64_t start = 0;
    RegisterEnds ends;
    std::vector<std::uint32_t> referrers;
  };

  [[nodiscard]] std::uint32_t stretch_at(SectionId section, std::uint64_t offset) const;
  void follow_references();

  Assembler& as_;
  bool alone_;
  RegisterEnds overall_;
  std::vector<Stretch> stretches_;  // in order; made when `overall_` first fails to settle it
};

}  // namespace wavesmith::core
