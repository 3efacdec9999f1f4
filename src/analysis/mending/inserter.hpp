// Assembles a source with further instructions in front of some of its own, which keep their numbers from run to run.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "program/source_map.hpp"

namespace wavesmith::core {

/// An instruction that the source has, after expansion.
struct Written {
  Place start;  // of what was inserted before it
  Place place;
  Position position;
  std::uint16_t form = 0;
};

class Inserter final : public SourceMap {
 public:
  /// What goes before each instruction, by its number. Those past the end get nothing.
  using Plan = std::vector<std::span<const Instruction>>;

  Plan plan;

  std::span<const Instruction> insertions() override;
  void instruction(Assembler& as, const Instruction& instruction, Place place, Position position) override;
  void finished(Assembler& as) override;
  void restarted() override;

  /// In the order in which they were read.
  [[nodiscard]] std::span<const Written> written() const { return written_; }
  /// The number of the last one that starts at a site or before it.
  [[nodiscard]] std::optional<std::uint32_t> number_at(Site site) const;

 private:
  std::vector<Written> written_;
  std::vector<std::uint32_t> by_place_;
};

}  // namespace wavesmith::core
