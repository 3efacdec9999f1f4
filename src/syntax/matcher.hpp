// Matching the text of one statement against the forms of its mnemonic.
//
// Each form is tried in turn, and its slots lead the reading. Registers and constants are read only once, however
// many forms look at them. The first form that fits wins; if none does, the one that got furthest explains why.
#pragma once

#include "isa/mnemonics.hpp"
#include "syntax/scanner.hpp"

namespace wavesmith::core {

struct Matcher {
  Scanner scanner;
  ParsedInstruction& parsed;
  Failure best;
  const char* best_progress = nullptr;

  // These are filled as they are needed. The unions keep them from being cleared first, which takes longer.
  union {
    std::array<Source, std::size_t{2} * max_operands> sources;  // by operand, over both halves
  };
  union {
    std::array<std::string_view, std::size_t{2} * max_slots> places;  // by slot, likewise
  };
  unsigned known_sources = 0;      // a mask
  unsigned waiting_constants = 0;  // a mask of the operands whose encoding depends on the modifiers
  unsigned scalar_reads = 0;
  std::uint64_t placed = 0;  // a mask of the valid `places`

  Matcher(const Scanner& start, ParsedInstruction& result) : scanner(start), parsed(result) {}  // NOLINT(*-member-init)
};

/// On failure, `best` has the reason, unless the mnemonic has no form here at all.
bool match(Matcher& matcher, Mnemonic mnemonic);

/// Reads the modifiers up to the end of the statement or a `::`. `half` is 0 or 1.
bool match_modifiers(Matcher& matcher, const Pattern& pattern, unsigned half);

/// Whether a word starts this modifier.
bool names_modifier(const Slot& slot, std::string_view word);

/// Reads and writes a slot of kind `number`.
bool match_number(Matcher& matcher, const Slot& slot);

inline bool at_half_end(const char* at) { return at_statement_end(at) || (at[0] == ':' && at[1] == ':'); }

}  // namespace wavesmith::core
