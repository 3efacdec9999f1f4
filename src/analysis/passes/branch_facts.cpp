#include "analysis/passes/branch_facts.hpp"

#include <algorithm>
#include <iterator>
#include <tuple>
#include <utility>

#include "program/pc_values.hpp"

namespace wavesmith::core {
namespace {

using Fact = BranchFacts::Fact;

constexpr unsigned less = 1, equal = 2, greater = 4, any_outcome = 7;
constexpr std::size_t most_facts = 40;  // to know fewer is always safe

std::uint8_t outcomes_of(const Step& step) {
  return (step.is(Trait::if_less) ? less : 0) | (step.is(Trait::if_equal) ? equal : 0) |
         (step.is(Trait::if_greater) ? greater : 0);
}

template <typename Set>
bool mentions(const Fact& fact, const Set& registers) {
  return registers[fact.code] || registers[fact.code + fact.dwords - 1] ||
         (fact.other != Fact::no_register && (registers[fact.other] || registers[fact.other + fact.dwords - 1]));
}

bool admits(const Fact& fact, std::uint32_t value) {
  const std::uint32_t flip = fact.is_signed ? 1U << 31 : 0;
  const std::uint32_t left = value ^ flip, right = fact.constant ^ flip;
  return (fact.outcomes & (left < right ? less : left == right ? equal : greater)) != 0;
}

// The facts cut the numbers into intervals, so it is enough to try the ends of those.
bool is_possible(const Fact& fresh, std::span<const Fact> known) {
  const auto subject = [](const Fact& fact) {
    return std::tuple(fact.code, fact.dwords, fact.other, fact.bit, fact.other != Fact::no_register && fact.is_signed);
  };
  const auto fits = [&](std::uint32_t value) {
    return admits(fresh, value) && std::ranges::all_of(known, [&](const Fact& each) {
             return subject(each) != subject(fresh) || admits(each, value);
           });
  };
  const auto fits_near = [&](std::uint32_t value) { return fits(value - 1) || fits(value) || fits(value + 1); };
  return fits_near(fresh.constant) || fits_near(0) || fits_near(1U << 31) ||
         std::ranges::any_of(known, fits_near, &Fact::constant);
}

const Fact* link_of(unsigned code, std::span<const Fact> facts) {
  const auto found =
      std::ranges::find_if(facts, [&](const Fact& fact) { return fact.code == code && fact.bit == Fact::link; });
  return found == facts.end() ? nullptr : &*found;
}

// What a fact says of a register that is so much greater. Order does not survive wrapping around.
std::optional<Fact> shifted(Fact fact, std::uint8_t code, std::uint32_t offset) {
  const bool is_ordered = fact.outcomes != equal && fact.outcomes != (less | greater);
  if (fact.dwords != 1 || fact.bit != 0 || fact.other != Fact::no_register || (is_ordered && offset != 0))
    return std::nullopt;
  fact.code = code;
  fact.constant += offset;
  return fact;
}

// Returns false if the fact contradicts those that are known.
bool learn(const Fact& fact, std::vector<Fact>& known) {
  const Fact* link = link_of(fact.code, known);
  std::vector<Fact> all = link != nullptr ? known : std::vector<Fact>();
  for (std::size_t i = 0; link != nullptr && i < known.size(); ++i) {
    const auto same = known[i].code == link->other ? shifted(known[i], fact.code, link->constant) : std::nullopt;
    if (same) all.push_back(*same);
  }
  if (!is_possible(fact, link != nullptr ? all : known)) return false;
  known.push_back(link != nullptr ? shifted(fact, link->other, 0 - link->constant).value_or(fact) : fact);
  return true;
}

struct Operand {
  std::optional<std::uint8_t> code;
  std::optional<std::uint32_t> constant;
};

Operand operand_of(const Cfg& cfg, const Step& step, const Instruction& instruction, unsigned index) {
  const Slot& slot = slot_of(pattern_of(step.form), index);
  if (slot.kind == SlotKind::number) return {.constant = std::uint32_t(read_number(instruction, slot))};
  if (slot.kind != SlotKind::value) return {};
  const unsigned code = read_value(instruction, slot, cfg.target()).code;
  if (code < first_constant_code) return {.code = std::uint8_t(code)};
  const ScalarValue value = ScalarValues(cfg.target()).operand({instruction, step.offset}, slot.name);
  const bool relocated =
      std::ranges::binary_search(cfg.section->relocated, step.offset + 4, {}, &RelocatedField::offset);
  return value.known && !relocated ? Operand{.constant = value.low} : Operand{};
}

std::optional<Fact> comparison_of(const Cfg& cfg, const Step& step) {
  if (!step.is(Trait::compare) || outcomes_of(step) == 0) return std::nullopt;
  const Instruction instruction = cfg.instruction(step);
  Operand left = operand_of(cfg, step, instruction, 0), right = operand_of(cfg, step, instruction, 1);
  Fact fact{.dwords = slot_of(pattern_of(step.form), 0).dwords,
            .outcomes = outcomes_of(step),
            .is_signed = step.is(Trait::signed_order)};
  if (step.is(Trait::tests_bit)) {
    if (!left.code || !right.constant) return std::nullopt;
    fact.bit = std::uint8_t(*right.constant % (32 * fact.dwords) + 1);
    right.constant = 0;
  } else if (!left.code || (right.code && *right.code < *left.code)) {
    std::swap(left, right);
    fact.outcomes =
        std::uint8_t((fact.outcomes & equal) | (fact.outcomes & less) << 2 | (fact.outcomes & greater) >> 2);
  }
  if (!left.code || (!right.code && (!right.constant || (fact.dwords != 1 && *right.constant != 0))))
    return std::nullopt;
  fact.code = *left.code;
  fact.other = right.code.value_or(Fact::no_register);
  fact.constant = right.constant.value_or(1);  // a register stands for a number that has one on either side
  return fact;
}

// The value that a copy, a sum or a difference gives its register, if that is a constant or a link.
std::optional<Fact> value_from(const Cfg& cfg, const Step& step, std::span<const Fact> values,
                               const std::bitset<first_vgpr_code>& written) {
  const bool copies = step.is(Trait::copies);
  if (!step.is(Trait::salu) || step.is(Trait::reads_scc) ||
      !(copies || step.is(Trait::adds) || step.is(Trait::subtracts)))
    return std::nullopt;
  const Use& result = cfg.uses_of(step)[0];
  if (!result.is(Role::written) || result.dwords != 1 || result.code >= first_constant_code) return std::nullopt;
  const Instruction instruction = cfg.instruction(step);
  const unsigned first = result.is(Role::read) ? 0 : 1;
  Operand left = operand_of(cfg, step, instruction, first);
  Operand right = copies ? Operand{.constant = 0} : operand_of(cfg, step, instruction, first + 1);
  if (step.is(Trait::adds) && right.code) std::swap(left, right);
  if (!right.constant || (!left.code && !left.constant)) return std::nullopt;
  Fact value{.outcomes = equal, .constant = left.constant.value_or(0)};
  if (left.code && written[*left.code]) {
    const auto earlier = std::ranges::find(values, *left.code, &Fact::code);
    if (earlier == values.end()) return std::nullopt;
    value = *earlier;
  } else if (left.code) {
    value = {.other = *left.code, .bit = Fact::link};
  }
  value.code = std::uint8_t(result.code);
  value.constant += step.is(Trait::subtracts) ? 0 - *right.constant : *right.constant;
  return value;
}

}  // namespace

BranchFacts::BranchFacts(const Cfg& cfg) : cfg_(cfg), starts_(cfg.blocks.size()) {
  intern({});
  for (const Block& block : cfg.blocks) blocks_.push_back(summarize(block));
  find_tested();
  Worklist work(cfg.blocks.size(), false);
  const auto spread = [&](std::uint32_t root) {
    starts_[root] = 0;
    work.add(root);
    while (const auto from = work.take()) {
      for (const std::uint32_t to : cfg.blocks[*from].successors) {
        std::optional<Id> facts = along(at_start(*from), *from, to);
        if (facts && starts_[to]) facts = common(*facts, *starts_[to]);
        if (facts && std::exchange(starts_[to], facts) != facts) work.add(to);
      }
    }
  };
  // Code that only an unknown jump reaches may be a loop, and so have no block that nothing leads to.
  std::vector<bool> linked(cfg.blocks.size());
  const auto start_at = [&](std::uint32_t root) {
    if (linked[root]) return;
    linked[root] = true;
    for (std::vector<std::uint32_t> left{root}; !left.empty();) {
      const std::uint32_t block = left.back();
      left.pop_back();
      for (const std::uint32_t next : cfg.blocks[block].successors) {
        if (!linked[next]) left.push_back(next);
        linked[next] = true;
      }
    }
    spread(root);
  };
  if (cfg.has_entry()) start_at(cfg.entry_block);
  for (std::uint32_t i = 0; i < cfg.blocks.size(); ++i) start_at(i);
}

BranchFacts::Summary BranchFacts::summarize(const Block& block) const {
  Summary summary;
  const Step& last = cfg_.steps[block.end - 1];
  const bool tests = last.exit == Exit::branch && outcomes_of(last) != 0 && last.use_count == 1;
  if (tests) {
    const Use& flag = cfg_.uses_of(last)[0];
    summary.if_taken.push_back({.code = std::uint8_t(flag.code), .dwords = flag.dwords, .outcomes = outcomes_of(last)});
  }
  std::optional<Fact> compared;  // what SCC says
  for (const Step& step : std::span(&cfg_.steps[block.first], block.end - block.first)) {
    const std::optional<Fact> value = value_from(cfg_, step, summary.values, summary.written);
    Scalars written;
    if (step.exit == Exit::call || (step.is(Trait::salu) && step.is(Trait::relative_result))) written.set();
    for (const Use& use : cfg_.uses_of(step)) {
      for (unsigned code = use.code; use.is(Role::written) && code < std::min<unsigned>(use.end(), first_vgpr_code);
           ++code)
        written[code] = true;
    }
    if (written.none()) continue;
    summary.written |= written;
    std::erase_if(summary.values, [&](const Fact& each) { return written[each.code]; });
    if (value) summary.values.push_back(*value);
    if (compared && mentions(*compared, written)) compared.reset();
    if (tests && written[tracked_scc_code])
      compared = step.is(Trait::writes_scc) ? comparison_of(cfg_, step) : std::nullopt;
  }
  if (compared && last.is(Trait::reads_scc)) {
    if (last.is(Trait::if_equal)) compared->outcomes ^= any_outcome;
    summary.if_taken.push_back(*compared);
  }
  return summary;
}

// Liveness, where only branches read.
void BranchFacts::find_tested() {
  Worklist work(blocks_.size(), true);
  for (std::uint32_t i = 0; i < blocks_.size(); ++i) work.add(i);
  while (const auto index = work.take()) {
    Summary& block = blocks_[*index];
    Scalars tested;
    for (const std::uint32_t next : cfg_.blocks[*index].successors) tested |= blocks_[next].tested_later;
    for (const Fact& fact : block.if_taken) tested[fact.code] = true;
    Scalars originals;
    for (const Fact& value : block.values) {
      if (value.bit == Fact::link && tested[value.code]) originals[value.other] = true;
    }
    tested = (tested & ~block.written) | originals;
    if (std::exchange(block.tested_later, tested) == tested) continue;
    for (const std::uint32_t earlier : cfg_.blocks[*index].predecessors) work.add(earlier);
  }
}

std::vector<Fact> BranchFacts::after(const Summary& block, const std::vector<Fact>& before) {
  std::vector<Fact> known = before;
  std::erase_if(known, [&](const Fact& fact) { return mentions(fact, block.written); });
  for (const Fact& value : block.values) {
    if (value.bit != Fact::link) {
      known.push_back(value);
      continue;
    }
    const Fact* link = link_of(value.other, before);
    if (link != nullptr && !block.written[link->other]) {
      known.push_back(
          {.code = value.code, .other = link->other, .bit = Fact::link, .constant = link->constant + value.constant});
    } else if (!block.written[value.other]) {
      known.push_back(value);
      continue;
    }
    for (const Fact& fact : before) {
      if (const auto same = fact.code == value.other ? shifted(fact, value.code, value.constant) : std::nullopt)
        known.push_back(*same);
    }
  }
  return known;
}

std::optional<BranchFacts::Id> BranchFacts::along(Id facts, std::uint32_t from, std::uint32_t to) {
  const Summary& block = blocks_[from];
  std::vector<Fact> known = after(block, *sets_[facts]);
  const Step& last = cfg_.steps[cfg_.blocks[from].end - 1];
  for (Fact fact : block.if_taken) {
    if (last.target == last.offset + last.size) break;
    if (cfg_.steps[cfg_.blocks[to].first].offset != last.target) fact.outcomes ^= any_outcome;
    if (!learn(fact, known)) return std::nullopt;
  }
  Scalars wanted = blocks_[to].tested_later;
  for (const Fact& fact : known) {
    if (fact.bit == Fact::link && wanted[fact.code]) wanted[fact.other] = true;
  }
  std::erase_if(known, [&](const Fact& fact) { return !wanted[fact.code]; });
  known.resize(std::min(known.size(), most_facts));
  std::ranges::sort(known);
  known.erase(std::unique(known.begin(), known.end()), known.end());
  return intern(std::move(known));
}

BranchFacts::Id BranchFacts::common(Id one, Id other) {
  if (implies(other, one)) return one;
  std::vector<Fact> both;
  std::ranges::set_intersection(*sets_[one], *sets_[other], std::back_inserter(both));
  return intern(std::move(both));
}

bool BranchFacts::implies(Id strong, Id weak) const {
  return strong == weak || weak == 0 || std::ranges::includes(*sets_[strong], *sets_[weak]);
}

BranchFacts::Id BranchFacts::intern(std::vector<Fact> facts) {
  const auto [entry, is_new] = ids_.try_emplace(std::move(facts), Id(sets_.size()));
  if (is_new) sets_.push_back(&entry->first);
  return entry->second;
}

}  // namespace wavesmith::core
