#include "program/pc_flow.hpp"

#include <algorithm>

#include "codec/decode.hpp"
#include "program/pc_registers.hpp"

namespace wavesmith::core {
namespace {

using Kind = Term::Kind;

// In instructions. Paths are taken in the order of their addresses, so only loops are followed more than once.
constexpr std::int64_t visits_per_word = 64, spare_visits = 1 << 12, visits_for_first_sums = 32;

class Flow {
 public:
  Flow(const AddressMap& map, const FunctionCode& code, Effort effort)
      : map_(map), code_(code), section_(code.section), effort_(effort), registers_(map, code, effort, facts_) {}

  void run() {
    budget_ = spare_visits + visits_per_word * std::int64_t((code_.end - code_.begin) / 4);
    if (effort_ == Effort::from_entry) {
      facts_.reached.resize((code_.end - code_.begin + 3) / 4);
      enter(code_.begin, {});
      settle();
      marks_reached_ = false;
    }
    for (const std::uint64_t reader : code_.readers) {
      if (!facts_.reached.empty() && facts_.reached[(reader - code_.begin) / 4]) continue;
      enter(reader, {});
      if (effort_ != Effort::first_sums) continue;
      budget_ = visits_for_first_sums;
      settle();
      states_.clear();
    }
    settle();
  }

  [[nodiscard]] bool needs_entry() const { return registers_.needs_entry; }

  PcFacts finish() {
    // A function that adds nothing to the program counter has read it for other code to add to.
    for (const Term& each : registers_.trace.terms) handed_on_.erase(each.from);
    for (const auto& [id, site] : handed_on_) registers_.lose(id, site, "leaves the program counter to other code");
    for (const auto& [site, term] : cases_) facts_.tables.push_back(table_of(site, term));
    solve_distances(map_, section_, registers_.trace, facts_);
    return std::move(facts_);
  }

 private:
  [[nodiscard]] const Term& term(TermId id) const { return registers_.trace.terms[id]; }

  [[nodiscard]] bool is_worth_following(const RegisterTerms& state) const {
    return marks_reached_ || std::ranges::any_of(state, [&](const HeldTerm& held) {
             return held.term == link_term || term(held.term).kind >= Kind::pc;
           });
  }

  void enter(std::uint64_t offset, const RegisterTerms& state) {
    const auto [entry, is_new] = states_.try_emplace(offset, state);
    budget_ -= std::ssize(state) / 16;
    if (is_new || registers_.merge(entry->second, state, offset)) pending_.insert(offset);
  }

  // Another function has its own flow, which lacks only what it is handed.
  void go_to(std::uint64_t offset, const RegisterTerms& state) {
    if (offset >= section_.bytes.size() || offset % 4 != 0 || !is_worth_following(state)) return;
    const auto is_handed = [&](const HeldTerm& held) { return registers_.is_inside_code(held.term); };
    if (offset == code_.begin || !section_.starts_function(offset) || std::ranges::any_of(state, is_handed))
      enter(offset, state);
  }

  void settle() {
    while (!pending_.empty()) {
      const std::uint64_t start = pending_.extract(pending_.begin()).value();
      if (budget_ > 0) walk(start);
      if (budget_ > 0) continue;
      if (effort_ != Effort::first_sums) registers_.lose(unknown_term, start, "is in more paths than can be followed");
      pending_.clear();
    }
  }

  void walk(std::uint64_t at) {
    const auto leader = states_.find(at);
    RegisterTerms state = leader->second;
    const std::uint64_t next_leader = std::next(leader) == states_.end() ? ~std::uint64_t{0} : std::next(leader)->first;
    for (Instruction instruction; budget_ > 0 && at < section_.bytes.size();) {
      if (!decode(section_.bytes.subspan(at), code_.target, instruction)) {
        // What it does is unknown, but code goes on after it.
        instruction = {
            .size = std::uint8_t(std::max<std::size_t>(refused_size(section_.bytes.subspan(at), code_.target), 4))};
      } else if (has_trait(instruction.form, Trait::end_marker)) {
        return;
      }
      for (std::uint64_t word = at; marks_reached_ && word < at + instruction.size; word += 4) {
        if (word >= code_.begin && word < code_.end) facts_.reached[(word - code_.begin) / 4] = true;
      }
      --budget_;
      if (instruction.form != 0 && !step(instruction, at, state)) return;
      at += instruction.size;
      if (at == next_leader || at == code_.end) return go_to(at, state);
      if (!is_worth_following(state)) return;
    }
  }

  // Returns whether the path goes straight on.
  bool step(const Instruction& instruction, std::uint64_t at, RegisterTerms& state) {
    const auto is = [&](Trait trait) { return has_trait(instruction.form, trait); };
    if (is(Trait::ends_program) || is(Trait::trap_return)) return false;
    std::vector<std::uint64_t> targets;
    if (is(Trait::indirect)) {
      for (const TermId id : registers_.destinations(instruction, at, state)) add_targets(id, at, state, targets);
    } else if (const auto distance = is(Trait::salu) ? branch_distance(instruction) : std::nullopt) {
      if (!section_.relocated_at(at)) targets.push_back(at + *distance);
    } else {
      budget_ -= std::int64_t(registers_.execute(instruction, at, state)) - 1;
      return true;
    }
    const unsigned link =
        is(Trait::call) ? read_value(instruction, slot_of(pattern_of(instruction.form), 0), code_.target).code : 0;
    if (is(Trait::call)) PcRegisters::assign(state, link, 2, {link_term});
    if (effort_ != Effort::first_sums || !is(Trait::call)) {
      for (const std::uint64_t target : targets) go_to(target, state);
    }
    if (is(Trait::call)) PcRegisters::assign(state, link, 2, {});
    if (!is(Trait::no_fall_through)) go_to(at + instruction.size, state);
    return false;
  }

  void add_targets(TermId id, std::uint64_t at, const RegisterTerms& state, std::vector<std::uint64_t>& targets) {
    const Term destination = term(id);
    if (destination.is_address()) {
      registers_.use(id, 0, at);
      targets.push_back(destination.value - section_.address);
    } else if (destination.kind == Kind::table_case) {
      registers_.use(id, 0, at);
      cases_.emplace(at, id);
      add_cases(table_of(at, id), targets);
    } else if (destination.kind == Kind::within) {
      registers_.lose(id, at, "jumps by a distance that is not known");
    } else if (id != link_term) {
      // Code that is not known may do anything with the addresses that it is left.
      for (const HeldTerm& held : state) {
        if (term(held.term).kind == Kind::address && registers_.is_inside_code(held.term))
          registers_.use(held.term, 0, at);
        if (term(held.term).kind == Kind::pc) handed_on_.emplace(held.term, at);
      }
    }
  }

  [[nodiscard]] JumpTable table_of(std::uint64_t site, TermId id) const {
    const Term& entry = term(term(id).added);
    JumpTable table{section_.address + site, std::uint64_t(entry.value), registers_.trace.origin_of(term(id).from)};
    table.indexed = entry.indexed;
    const auto halves = registers_.trace.high_halves.find(term(id).site);
    if (halves == registers_.trace.high_halves.end()) return table;
    for (const HighHalf& half : halves->second) {
      const Term& high = term(half.term);
      if (high.kind == Kind::entry && high.value == entry.value + 4) table.width = 8;
      table.is_unsigned |= high.is_number() && high.value == 0;
    }
    return table;
  }

  // Whether the table really ends there is for the caller to prove, who knows what else the object refers to.
  void add_cases(const JumpTable& table, std::vector<std::uint64_t>& targets) {
    std::uint64_t end = table.indexed ? ~std::uint64_t{0} : table.address + 1;
    for (const AddressUse& use : registers_.trace.uses) {
      const std::uint64_t address = std::uint64_t(term(use.address).value) + use.offset;
      if (address > table.address) end = std::min(end, address);
    }
    budget_ -= std::ssize(registers_.trace.uses) / 16;
    for (std::uint64_t entry = table.address; entry < end && --budget_ > 0; entry += table.width) {
      const auto target = case_address(map_, code_, table, entry);
      if (!target) break;
      if (*target > entry) end = std::min(end, *target);
      targets.push_back(*target - section_.address);
    }
  }

  const AddressMap& map_;
  const FunctionCode& code_;
  const MappedSection& section_;
  const Effort effort_;
  PcFacts facts_;
  PcRegisters registers_;
  std::map<std::uint64_t, RegisterTerms> states_;  // where paths start or meet
  std::set<std::uint64_t> pending_;
  std::set<std::pair<std::uint64_t, TermId>> cases_;  // by the site of the jump
  std::map<TermId, std::uint64_t> handed_on_;         // program counters, to the site of a return or a call
  std::int64_t budget_ = 0;
  bool marks_reached_ = effort_ == Effort::from_entry;
};

}  // namespace

std::optional<std::uint64_t> case_address(const AddressMap& map, const FunctionCode& code, const JumpTable& table,
                                          std::uint64_t entry_address) {
  const MappedSection* home = map.find(table.address);
  if (home == nullptr || entry_address - home->address + table.width > home->bytes.size()) return std::nullopt;
  const std::uint64_t offset = entry_address - home->address;
  const std::uint8_t* bytes = &home->bytes[offset];
  const std::int64_t stored = table.width == 8 ? load<std::int64_t>(bytes) : load<std::int32_t>(bytes);
  const std::uint64_t target = table.origin.address + home->relocated_at(offset).value_or(stored);
  const std::uint64_t place = target - code.section.address;
  const bool is_case =
      place % 4 == 0 && ((place >= code.begin && place < code.end) || code.section.starts_function(place));
  return is_case ? std::optional(target) : std::nullopt;
}

PcFacts follow_program_counter(const AddressMap& map, const FunctionCode& code, Effort effort) {
  Flow flow(map, code, effort);
  flow.run();
  if (effort == Effort::as_needed && flow.needs_entry()) return follow_program_counter(map, code, Effort::from_entry);
  return flow.finish();
}

}  // namespace wavesmith::core
