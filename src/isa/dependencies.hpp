// The tables that tools/isagen makes from isa/counters.isa and isa/hazards.isa.
//
// The generator makes a nameless trait of each condition that those files put on an instruction, so testing one is
// testing a bit of the form.
#pragma once

#include "isa/counters.hpp"
#include "isa/dependency_words.hpp"
#include "isa/tables.hpp"

namespace wavesmith::core {

/// Selects instructions.
struct Condition {
  std::uint16_t trait;
  std::uint16_t with, without;  // of Quality

  /// Whether it holds for some instructions of a form.
  [[nodiscard]] bool admits(unsigned form) const { return has_trait_bit(form, trait); }
  [[nodiscard]] bool holds(unsigned form, unsigned qualities) const {
    return admits(form) && (qualities & (with | without)) == with;
  }
};

struct CounterRow {
  char name[12];
  bool replay;  // it guards sources against a replay, and its queues take turns
};

struct WaitRow {
  ProcessorSet processors;
  Counter counter;
  Condition waiter;
  Condition awaited;
  std::uint32_t mask;  // of the first word; 0 for the counter's field in `s_waitcnt`
  char mnemonic[24];
};

struct CountRow {
  ProcessorSet processors;
  Counter counter;
  Condition counted;
  std::uint8_t queue;   // 0 if its members finish in any order
  std::uint8_t writes;  // 0 likewise
  std::uint16_t busy;   // of Role
  bool warning;
};

/// A count of wait states, or of the instructions that meet a condition.
struct Separation {
  std::array<std::uint8_t, 4> by_passes;  // all 0 if there is no such distance
  bool in_wait_states;
  Condition counted;
};

struct HazardRow {
  ProcessorSet processors;
  char rule[24];
  Condition first, second;
  std::uint16_t first_roles, second_roles;
  RegisterFile file;
  Relation relation;
  bool warning;
  std::array<Separation, 6> distances;  // any one is enough
};

extern const CounterRow counter_rows[counter_count];
extern const WaitRow wait_rows[wait_row_count];
extern const CountRow count_rows[count_row_count];
extern const HazardRow hazard_rows[hazard_row_count];

}  // namespace wavesmith::core
