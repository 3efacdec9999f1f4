// A vector instruction as a list of passes, and the step that runs them.
#pragma once

#include <vector>

#include "emulator/alu/dpp.hpp"
#include "emulator/alu/formula.hpp"
#include "emulator/numbers.hpp"

namespace wavesmith::core::emulator {

struct Pass {
  Loop loop;
  std::uint64_t word;  // is ORed with the registers at `scalar`
  std::uint32_t value;
  std::uint16_t scalar;  // in Wave::scalar
  Place result;
  std::array<Place, 3> sources;
};

/// Where the results go.
struct Destination {
  enum class Kind : std::uint8_t {
    lanes,   // the active ones
    scalar,  // the first lane is an SGPR's value, whatever EXEC is
    scc,     // ... or its flag is SCC
  };

  Kind kind = Kind::lanes;
  std::uint8_t dwords = 0;
  std::uint16_t index = 0;
  std::array<std::uint16_t, 2> masks{sink_index, sink_index};  // get the formula's flags
};

class Plan {
 public:
  Plan(const Decoded& decoded, const Loops& loops) : decoded_(decoded), loops_(loops) {}

  /// The operand in every lane, before its modifiers. With `repeats`, a scalar's first half stands for both.
  Place load(const Operand& operand, bool repeats);
  /// The same through DPP.
  Place fetch(const Operand& operand, const Dpp& dpp);

  /// Adds a helper, and gives the place of its result.
  Place apply(Helper helper, Place a, std::uint32_t low, std::uint32_t high, std::uint32_t value = 0, Place b = {});
  /// Helper::mask on the high dword of a pair.
  Place mask_pair(Place a, std::uint32_t kept, std::uint32_t flipped);
  /// `flags` is the index of the lane mask that the formula reads.
  Place compute(unsigned body, const std::array<Place, 3>& sources, unsigned dwords, std::uint32_t mode,
                unsigned flags);
  /// The last pass gives the instruction's result, from that dword on.
  void deliver(unsigned dword) { passes_.back().result = {std::uint16_t(dword), Place::Space::result}; }
  /// A pass that only copies, and which `deliver` can follow even if the source is constant.
  void copy(Place a);

  Step finish(const Destination& destination, Rounding rounding);

 private:
  Place reserve(Place::Space space, unsigned dwords);
  void add(const Pass& pass);
  [[nodiscard]] std::optional<Step> as_plain_step(const Destination& destination, const Lanes* constants) const;

  const Decoded& decoded_;
  const Loops& loops_;
  std::vector<Pass> passes_;
  std::vector<Lanes> constants_;
  unsigned temporaries_ = 0;
  std::optional<Dpp> dpp_;
  Operand fetched_;
};

}  // namespace wavesmith::core::emulator
