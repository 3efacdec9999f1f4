// Pins: the distances that a source states, so that `as` can refuse an edit that changes one.
#pragma once

#include <set>
#include <tuple>

#include "disassembler/recover/recover.hpp"
#include "program/pc_flow.hpp"

namespace wavesmith::core {

inline std::uint32_t next_pin_group(const RecoveredObject& object) {
  return object.pins.empty() ? 0 : object.pins.back().group + 1;
}

/// Adds to RecoveredObject::pins. Each `why` is said of the instruction at `site`.
class PinMaker {
 public:
  PinMaker(RecoveredObject& object, const AddressMap& map) : object_(object), map_(map) {}

  void pin_distance(const FixedDistance& fixed);
  /// Keeps each instruction of a function where it is within that function.
  void pin_function(const RecoveredSection& section, std::span<const Span> spans, std::uint64_t site,
                    std::string_view why);

 private:
  [[nodiscard]] std::string reason(std::uint64_t site, std::string_view why) const;

  RecoveredObject& object_;
  const AddressMap& map_;
  std::set<std::tuple<Origin, std::uint64_t, std::int64_t, std::int64_t>> distances_;
  std::set<const Span*> functions_;
};

}  // namespace wavesmith::core
