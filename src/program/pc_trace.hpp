// What the data flow of pc_flow.hpp knows about registers, and what it hands to the solver.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "program/pc_flow.hpp"

namespace wavesmith::core {

/// An index into PcTrace::terms.
using TermId = std::uint32_t;

/// One thing that a register may hold, as the expression that made it.
struct Term {
  enum class Kind : std::uint8_t {
    unknown,
    many,  // more alternatives than are worth keeping
    link,  // a return address
    // Numbers.
    constant,
    literal,    // `site` is its field
    sum,        // `from` and `added`
    tested,     // `from`, which has been compared, so that the code may take another path for each sign
    magnitude,  // of `from`
    // Addresses.
    pc,
    address,     // `from` and the number `added`
    within,      // `from` and something unknown
    table_case,  // `from` and the entry `added`
    // Others.
    entry,  // the word at the address `value`
    carry,  // in SCC, out of the low half of an address
  };

  Kind kind = Kind::unknown;
  TermId from = 0, added = 0;
  std::uint64_t site = 0;  // the offset of the instruction that made it
  std::int64_t value = 0;
  std::uint8_t size = 0;    // of a literal
  std::uint8_t leaves = 1;  // how many numbers went into it
  bool negated = false;     // `added` is subtracted, or the magnitude changes the sign
  bool relocated = false;   // a literal that a linker fills, or a number made of one
  bool indexed = false;     // an entry that may be any later one

  [[nodiscard]] bool is_number() const { return kind >= Kind::constant && kind <= Kind::magnitude; }
  [[nodiscard]] bool is_address() const { return kind == Kind::pc || kind == Kind::address; }
  [[nodiscard]] bool is_near_address() const { return kind == Kind::within || kind == Kind::table_case; }
  auto operator<=>(const Term&) const = default;
};

inline constexpr TermId unknown_term = 0, many_terms = 1, link_term = 2;

struct AddressUse {
  TermId address = 0;
  std::int64_t offset = 0;  // that the instruction adds
  std::uint64_t site = 0;

  auto operator<=>(const AddressUse&) const = default;
};

/// What is added to the high half of an address.
struct HighHalf {
  TermId term = 0;
  std::uint64_t inline_field = 0;  // the byte that names it, if it is an inline constant that a source can compute

  auto operator<=>(const HighHalf&) const = default;
};

struct PcTrace {
  std::vector<Term> terms{{Term::Kind::unknown}, {Term::Kind::many}, {Term::Kind::link}};
  std::set<AddressUse> uses;
  std::map<std::uint64_t, std::set<HighHalf>> high_halves;  // by the site of the low half's addition

  /// For an address or what is near one.
  [[nodiscard]] Origin origin_of(TermId id) const {
    return {std::uint64_t(terms[id].value), terms[id].kind == Term::Kind::pc};
  }
};

/// Adds the distances, and those that are fixed.
void solve_distances(const AddressMap& map, const MappedSection& section, const PcTrace& trace, PcFacts& facts);

}  // namespace wavesmith::core
