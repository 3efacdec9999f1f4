// How many registers a function needs: in all, and at each instruction.
#pragma once

#include "program/cfg.hpp"
#include "wavesmith/instruction.hpp"

namespace wavesmith::core {

/// The ordinary registers of one file that the code names.
struct FileExtent {
  unsigned first_code = 0;
  unsigned size = 0;
  unsigned used = 0;  // one more than the highest

  [[nodiscard]] bool holds(const Use& use) const { return use.code - first_code < size; }
};

inline constexpr unsigned vcc_sgprs = 2;

struct Extents {
  FileExtent sgprs, vgprs, agprs;
  unsigned special_sgprs = 0;  // those that VCC and FLAT_SCRATCH take from an allocation
};

/// The files of a target, with nothing used.
Extents empty_extents(const Target& target);
Extents extents_of(const Cfg& cfg);

struct UnsetRead {
  const Step* step;
  Use use;  // the one register
};

/// The first read of each register that has no value at a kernel's start, and that no path has written.
std::vector<UnsetRead> find_unset_reads(const Cfg& kernel);

struct LiveCounts {
  std::uint16_t vgprs = 0, agprs = 0, sgprs = 0;
};

/// For each step: the registers that hold a value as it starts or as it ends, whichever are more. `at_start` gets
/// the former.
std::vector<LiveCounts> live_counts(const Cfg& cfg, std::vector<std::vector<wavesmith::Register>>& at_start);

/// For each step: the names of the registers that the wave has, and whose values nothing needs as the step starts.
std::vector<std::string> free_registers(const Cfg& cfg);

}  // namespace wavesmith::core
