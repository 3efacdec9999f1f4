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
  std::uint32_t with, without;  // of Quality

  /// Whether it holds for some instructions of a form.
  [[nodiscard]] bool admits(unsigned form) const { return has_trait_bit(form, trait); }
  [[nodiscard]] bool holds(unsigned form, unsigned qualities) const {
    return admits(form) && (qualities & (with | without)) == with;
  }
};

/// How a breach of a rule is reported.
struct Grade {
  bool warning = false;
  bool pedantic = false;

  /// 0 is the gravest.
  [[nodiscard]] unsigned rank() const { return (pedantic ? 2 : 0) + (warning ? 1 : 0); }
};

struct CounterRow {
  char name[24];
  char rule[24];
  bool replay;        // it guards sources against a replay, and its queues take turns
  bool alu;           // it counts accesses to VGPRs, and not memory operations
  bool expert;        // only in the expert scheduling mode
  Condition against;  // the instructions that must wait for it
};

struct WaitRow {
  ProcessorSet processors;
  Counter counter;
  Condition waiter;
  Condition awaited;
  std::uint32_t mask;  // of the first word; 0 for a field with a name
  bool drains;         // it has no count, and waits for 0
  char mnemonic[32];
  char field[24];  // of `s_wait_alu`; empty for the counter's own in `s_waitcnt`
};

struct CountRow {
  ProcessorSet processors;
  Counter counter;
  Condition counted;
  std::uint8_t queue;   // 0 if its members finish in any order
  std::uint8_t writes;  // 0 likewise
  std::uint16_t busy;   // of Role
  Grade grade;
  std::uint8_t weight;   // how much it raises the counter
  std::uint8_t settles;  // after so many instructions a breach is only pedantic; 0 for never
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
  Grade grade;
  bool wave64;       // only in that wave size
  bool from_caller;  // a function's caller may have run the first instruction
  bool has_via;
  bool rewrites;  // `via` must write the shared register, and the distance counts from there
  Condition via;  // an instruction that must lie between the two
  std::uint8_t within;
  std::uint8_t says, fix;  // in hazard_texts; 0 for the usual words, and for no-ops
  std::uint8_t distance_count;
  std::array<Separation, 6> distances;  // any one is enough; only the first two can be more than 1
};

struct HazardText {
  char text[128];  // `$` stands for a register
};

extern const CounterRow counter_rows[counter_count];
extern const WaitRow wait_rows[wait_row_count];
extern const CountRow count_rows[count_row_count];
extern const HazardRow hazard_rows[hazard_row_count];
extern const HazardText hazard_texts[];

}  // namespace wavesmith::core
