// What the checks know of a step before it runs: the registers that it touches, and what it does to the counters.
#pragma once

#include <span>

#include "analysis/rule_table.hpp"
#include "emulator/step.hpp"

namespace wavesmith::core::emulator {

/// The checks number all registers together: first as in Wave::scalar, and then as in Wave::vector.
inline constexpr unsigned first_vector = scalar_count;

/// A run of registers.
struct Touch {
  std::uint16_t first = 0;
  std::uint8_t dwords = 0;
  std::uint8_t halves = 0;  // as in Use
  std::uint16_t roles = 0;  // of Role
  bool steers = false;      // a memory instruction's address, or what a branch depends on
  bool is_result = false;   // it goes to memory otherwise than by a plain store

  [[nodiscard]] bool is(Role role) const { return (roles & mask_of(role)) != 0; }
  [[nodiscard]] unsigned end() const { return first + dwords; }
  [[nodiscard]] bool is_vector() const { return first >= first_vector; }
};

struct Wait {
  const WaitRow* row;
  unsigned count;
};

struct Notes {
  enum class Kind : std::uint8_t {
    computes,  // it changes only registers, and so can be run again
    accesses,
    branches,  // on whether a register is 0
    jumps,
    other
  };

  /// If `is_brief`, these are all the registers that it touches, and nothing else about it needs checking.
  std::array<std::uint16_t, 8> brief{};
  std::uint8_t brief_count = 0;
  bool is_brief = false;
  Kind kind = Kind::other;
  bool is_lanewise = false;  // each lane touches only its own registers, and only if it is active
  bool overwrites = false;   // nothing is left of a result's old value in those lanes
  bool compares = false;     // whole dwords, and gives only flags
  bool converts = false;     // a typed store, which may use only half of a register
  std::uint16_t form = 0;
  std::uint32_t number = 0;  // among the thread's instructions that reach LDS, from 1
  std::uint64_t address = 0;
  std::span<const Touch> touches;
  std::span<const Wait> waits;
  std::span<const CountRow* const> counts;

  [[nodiscard]] bool is(Trait trait) const { return has_trait(form, trait); }
};

Notes notes_of(const Decoded& decoded, RuleTable& rules);

/// As in assembly.
std::string name_of_register(unsigned number, VectorRoom room, const Target& target);

}  // namespace wavesmith::core::emulator
