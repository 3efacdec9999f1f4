// Solves the equations that the uses of addresses make, the shortest first.
//
//   pc + A     = first       A = first - pc
//   pc + A + B = second      pc + A is now `first`, so B = second - first
//   pc + A + 8 = third       no literal is left, so third - first must stay 8
#include <algorithm>
#include <limits>

#include "program/pc_trace.hpp"

namespace wavesmith::core {
namespace {

using Kind = Term::Kind;

constexpr std::int64_t widest_distance = std::numeric_limits<std::int32_t>::max();

struct Factor {
  TermId literal = 0;
  int sign = 1;
};

struct Equation {
  Origin origin;
  std::vector<Factor> literals;
  std::uint64_t target = 0;
  std::uint64_t site = 0;
  bool is_used = false;  // or else the address is only made, and a new use might want it to follow
};

class Solver {
 public:
  Solver(const AddressMap& map, const MappedSection& section, const PcTrace& trace, PcFacts& facts)
      : map_(map), section_(section), trace_(trace), terms_(trace.terms), facts_(facts) {}

  void solve() {
    std::vector<Equation> equations;
    equations.reserve(trace_.uses.size());
    for (const AddressUse& use : trace_.uses) equations.push_back(equation_of(use, true));
    for (TermId id = 0; id < terms_.size(); ++id) {
      if (terms_[id].kind != Kind::address) continue;
      equations.push_back(equation_of({id, 0, terms_[id].site}, false));
      addends_[terms_[id].site].insert(terms_[id].added);
    }
    for (const Equation& equation : equations) {
      for (const Factor& factor : equation.literals) {
        if (equation.is_used) targets_[factor.literal].insert(equation.target);
      }
    }
    std::ranges::stable_sort(equations, {},
                             [](const Equation& each) { return std::pair(!each.is_used, each.literals.size()); });
    for (const Equation& equation : equations) solve(equation);
    for (const Term& term : terms_) {
      if (term.kind == Kind::magnitude && terms_[term.from].kind == Kind::tested) {
        for (const Factor& factor : literals_of(term.from)) either_way_.insert(factor.literal);
      } else if (term.kind == Kind::magnitude) {
        keep_sign(term.from, term.site, "takes the magnitude of this distance");
      }
    }
    for (const auto& [site, halves] : trace_.high_halves) {
      for (const HighHalf& half : halves) ++sharers_[half];
    }
    for (const Term& term : terms_) {
      if (term.kind == Kind::address) terms_[term.added].relocated ? note_relocations(term) : follow_high_half(term);
    }
  }

 private:
  void collect(TermId id, int sign, std::vector<Factor>& literals) const {
    const Term& term = terms_[id];
    if (term.kind == Kind::literal) literals.push_back({id, sign});
    if (term.from != 0) collect(term.from, term.kind == Kind::magnitude && term.negated ? -sign : sign, literals);
    if (term.added != 0) collect(term.added, term.negated ? -sign : sign, literals);
  }

  [[nodiscard]] std::vector<Factor> literals_of(TermId id) const {
    std::vector<Factor> literals;
    collect(id, 1, literals);
    return literals;
  }

  // Offsets within data stay numbers, so the equation is that of the step which first reached the data.
  [[nodiscard]] AddressUse anchored(AddressUse use) const {
    const MappedSection* home = map_.find(std::uint64_t(terms_[use.address].value) + use.offset);
    if (home != nullptr && home->is_code) return use;
    for (TermId id = use.address; terms_[id].kind == Kind::address; id = terms_[id].from) {
      const MappedSection* here = map_.find(terms_[id].value);
      if (home == nullptr && here != nullptr && !here->is_code) home = here;
      if (here == home && here != nullptr) use = {id, 0, use.site};
    }
    return use;
  }

  // A relocation follows by itself, so the address that it makes is a new origin.
  [[nodiscard]] Equation equation_of(const AddressUse& given, bool is_used) const {
    const AddressUse use = anchored(given);
    Equation equation{
        .target = std::uint64_t(terms_[use.address].value) + use.offset, .site = use.site, .is_used = is_used};
    TermId id = use.address;
    for (; terms_[id].kind == Kind::address && !terms_[terms_[id].added].relocated; id = terms_[id].from)
      collect(terms_[id].added, terms_[id].negated ? -1 : 1, equation.literals);
    equation.origin = trace_.origin_of(id);
    return equation;
  }

  // The one place that the sum comes to once the solved literals are put in, if it is one.
  [[nodiscard]] std::optional<Origin> reached_by(const Equation& equation) const {
    std::map<Origin, int> places{{equation.origin, 1}};
    for (const auto& [literal, sign] : equation.literals) {
      const auto found = solved_.find(literal);
      if (found == solved_.end() || !found->second) continue;
      const int factor = found->second->negated ? -sign : sign;
      places[{found->second->target}] += factor;
      places[found->second->origin] -= factor;
    }
    std::erase_if(places, [](const auto& place) { return place.second == 0; });
    return places.size() == 1 ? std::optional(places.begin()->first) : std::nullopt;
  }

  // The literal that the fewest other addresses depend on. Only a linker knows a distance to another section.
  const Factor* free_literal(const Equation& equation, const Origin& origin) {
    const MappedSection* home = map_.find(equation.target);
    if (home == nullptr || map_.find(origin.address) != &section_) return nullptr;
    const Factor* best = nullptr;
    for (const Factor& factor : equation.literals) {
      if (solved_.contains(factor.literal) || (factor.sign < 0 && home != &section_) ||
          std::ranges::count(equation.literals, factor.literal, &Factor::literal) != 1)
        continue;
      if (best == nullptr || targets_[factor.literal].size() < targets_[best->literal].size()) best = &factor;
    }
    return best;
  }

  void solve(const Equation& equation) {
    const std::optional<Origin> origin = reached_by(equation);
    const std::uint64_t site = section_.address + equation.site;
    if (const Factor* free = origin ? free_literal(equation, *origin) : nullptr) {
      const Term& literal = terms_[free->literal];
      const Distance::Part part = literal.size == 8 ? Distance::Part::whole : Distance::Part::low;
      facts_.distances.push_back(
          distance_of(literal.site, part, {0, part, *origin, equation.target, free->sign < 0}, 1, literal.value));
      solved_[free->literal] = facts_.distances.back();
    } else if (!equation.is_used) {
      return;
    } else if (!origin) {
      facts_.lost.push_back({site, equation.target, "uses a distance that also serves another program counter"});
    } else if (origin->address != equation.target) {
      const auto distance = std::int64_t(equation.target - origin->address);
      facts_.fixed.push_back(
          {site, *origin, equation.target, distance, distance, "relies on this distance, which no literal holds"});
    }
    for (const Factor& factor : equation.literals) solved_.try_emplace(factor.literal);
  }

  // A field that is `sign` times the same difference, and holds `value` now.
  [[nodiscard]] Distance distance_of(std::uint64_t field, Distance::Part part, Distance like, int sign,
                                     std::uint64_t value) const {
    like.field = section_.address + field;
    like.part = part;
    like.negated ^= sign < 0;
    const std::uint64_t difference = like.target - like.origin.address;
    like.addend = std::int64_t(like.negated ? value + difference : value - difference);
    return like;
  }

  [[nodiscard]] std::vector<Factor> symbolic_literals(TermId number) const {
    std::vector<Factor> literals = literals_of(number);
    std::erase_if(literals, [&](const Factor& factor) {
      const auto found = solved_.find(factor.literal);
      return found == solved_.end() || !found->second || either_way_.contains(factor.literal);
    });
    return literals;
  }

  void keep_sign(TermId number, std::uint64_t site, std::string_view why) {
    const std::vector<Factor> literals = symbolic_literals(number);
    for (const auto& [literal, sign] : literals) {
      const std::int64_t value = terms_[number].value;
      const Distance whole = distance_of(0, {}, *solved_.at(literal), sign, value);
      if (map_.find(whole.target) != &section_) continue;  // sections keep their order
      const auto now = std::int64_t(whole.target - whole.origin.address);
      // The number is 0 where the difference is `zero`.
      const std::int64_t zero = whole.negated ? now + value : now - value;
      FixedDistance fixed{section_.address + site, whole.origin, whole.target, -widest_distance, widest_distance, why};
      if (whole.negated) {
        value < 0 ? fixed.least = zero + 1 : fixed.most = zero;
      } else {
        value < 0 ? fixed.most = zero - 1 : fixed.least = zero;
      }
      if (literals.size() > 1 || now < fixed.least || now > fixed.most) fixed.least = fixed.most = now;
      facts_.fixed.push_back(fixed);
    }
  }

  void follow_high_half(const Term& step) {
    const std::vector<Factor> literals = symbolic_literals(step.added);
    const auto halves = trace_.high_halves.find(step.site);
    if (literals.empty() || halves == trace_.high_halves.end() || terms_[literals[0].literal].size == 8) return;
    const HighHalf& half = *halves->second.begin();
    const Term& high = terms_[half.term];
    const bool is_literal = high.kind == Kind::literal && !high.relocated && high.size == 4;
    const bool is_sign = half.inline_field != 0 && high.value == (std::int32_t(terms_[step.added].value) < 0 ? -1 : 0);
    const bool is_own = halves->second.size() == 1 && addends_[step.site].size() == 1 && literals.size() == 1 &&
                        (is_sign || is_literal) && !solved_.contains(half.term) && sharers_[half] == 1;
    if (!is_own) return keep_sign(step.added, step.site, "can add this distance in only one direction");
    const std::uint64_t value = std::uint64_t(high.value) << 32 | std::uint32_t(terms_[step.added].value);
    facts_.distances.push_back(distance_of(is_literal ? high.site : half.inline_field,
                                           is_literal ? Distance::Part::high : Distance::Part::inline_high,
                                           *solved_.at(literals[0].literal), literals[0].sign, value));
  }

  // Their addends hold the distance from the program counter to their own fields.
  void note_relocations(const Term& step) {
    if (terms_[step.from].kind != Kind::pc) return;
    std::vector<Factor> literals = literals_of(step.added);
    if (const auto halves = trace_.high_halves.find(step.site); halves != trace_.high_halves.end()) {
      for (const HighHalf& half : halves->second) collect(half.term, 1, literals);
    }
    for (const Factor& factor : literals) {
      const Term& literal = terms_[factor.literal];
      if (literal.relocated)
        facts_.distances.push_back({.field = section_.address + literal.site, .origin = trace_.origin_of(step.from)});
    }
  }

  const AddressMap& map_;
  const MappedSection& section_;
  const PcTrace& trace_;
  const std::vector<Term>& terms_;
  PcFacts& facts_;
  std::map<TermId, std::optional<Distance>> solved_;   // nothing for a literal that must stay a number
  std::map<TermId, std::set<std::uint64_t>> targets_;  // that each literal helps to reach
  std::map<std::uint64_t, std::set<TermId>> addends_;  // by the site of an addition
  std::map<HighHalf, unsigned> sharers_;               // how many additions each serves
  std::set<TermId> either_way_;                        // the code has a path for each sign of these
};

}  // namespace

void solve_distances(const AddressMap& map, const MappedSection& section, const PcTrace& trace, PcFacts& facts) {
  Solver(map, section, trace, facts).solve();
}

}  // namespace wavesmith::core
