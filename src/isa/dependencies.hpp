// The tables that tools/isagen makes from isa/kinds.isa, isa/counters.isa and isa/hazards.isa.
//
// The generator judges every condition of those files for every form. Each condition is a numbered fact, the kinds
// first, and forms with the same facts share a class.
#pragma once

#include <bitset>
#include <span>

#include "isa/dependency_words.hpp"
#include "isa/kinds.hpp"
#include "isa/target.hpp"

namespace wavesmith::core {

using Facts = std::bitset<fact_count>;

struct ClassFact {
  std::uint64_t processors;
  std::uint16_t fact;
};

/// Selects instructions.
struct Condition {
  std::uint16_t fact;
  std::uint16_t with, without;  // of Quality

  [[nodiscard]] bool holds(const Facts& facts, unsigned qualities) const {
    return facts[fact] && (qualities & (with | without)) == with;
  }
};

struct CounterRow {
  char name[12];
  bool replay;  // it guards sources against a replay, and its queues take turns
};

struct WaitRow {
  std::uint64_t processors;
  Counter counter;
  Condition waiter;
  Condition awaited;
  std::uint32_t mask;  // of the first word; 0 for the counter's field in `s_waitcnt`
  char mnemonic[24];
};

struct CountRow {
  std::uint64_t processors;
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
  std::uint64_t processors;
  char rule[24];
  Condition first, second;
  std::uint16_t first_roles, second_roles;
  RegisterFile file;
  Relation relation;
  bool warning;
  std::array<Separation, 6> distances;  // any one is enough
};

extern const std::uint16_t class_of_form[];
extern const std::uint32_t class_starts[class_count + 1];  // in class_facts
extern const ClassFact class_facts[];
extern const CounterRow counter_rows[counter_count];
extern const WaitRow wait_rows[wait_row_count];
extern const CountRow count_rows[count_row_count];
extern const HazardRow hazard_rows[hazard_row_count];

Facts facts_of(unsigned form, const Target& target);

}  // namespace wavesmith::core
