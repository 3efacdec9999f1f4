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
constexpr std::size_t most_facts = 24;  // to know fewer is always safe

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
  const bool relocated = std::ranges::binary_search(cfg.section->relocated, step.offset + 4, {}, &RelocatedField::offset);
  return value.known && !relocated ? Operand{.constant = value.low} : Operand{};
}

std::optional<Fact> comparison_of(const Cfg& cfg, const Step& step) {
  if (!step.is(Trait::compare) || outcomes_of(step) == 0) return std::nullopt;
  const Instruction instruction = cfg.instruction(step);
  Operand left = operand_of(cfg, step, instruction, 0), right = operand_of(cfg, step, instruction, 1);
  Fact fact{.dwords = slot_of(pattern_of(step.form), 0).dwords, .outcomes = outcomes_of(step), .is_signed = step.is(Trait::signed_order)};
  if (step.is(Trait::tests_bit)) {
    if (!left.code || !right.constant) return std::nullopt;
    fact.bit = std::uint8_t(*right.constant % (32 * fact.dwords) + 1);
    right.constant = 0;
  } else if (!left.code || (right.code && *right.code < *left.code)) {
    std::swap(left, right);
    fact.outcomes = std::uint8_t((fact.outcomes & equal) | (fact.outcomes & less) << 2 | (fact.outcomes & greater) >> 2);
  }
  if (!left.code || (!right.code && (!right.constant || (fact.dwords != 1 && *right.constant != 0)))) return std::nullopt;
  fact.code = *left.code;
  fact.other = right.code.value_or(Fact::no_register);
  fact.constant = right.constant.value_or(1);  // a register stands for a number that has one on either side
  return fact;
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
  start_at(cfg.entry_block);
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
  // Backwards, so that `written` says what is changed later.
  for (std::uint32_t i = block.end; i-- > block.first;) {
    const Step& step = cfg_.steps[i];
    if (step.exit == Exit::call || (step.is(Trait::salu) && step.is(Trait::relative_result))) summary.written.set();
    if (tests && last.is(Trait::reads_scc) && step.is(Trait::writes_scc) && !summary.written[tracked_scc_code]) {
      if (std::optional<Fact> fact = comparison_of(cfg_, step); fact && !mentions(*fact, summary.written)) {
        if (last.is(Trait::if_equal)) fact->outcomes ^= any_outcome;
        summary.if_taken.push_back(*fact);
      }
    }
    for (const Use& use : cfg_.uses_of(step)) {
      if (!use.is(Role::written) || use.code >= first_vgpr_code) continue;
      if (step.is(Trait::copies) && step.is(Trait::salu) && !summary.written[use.code]) {
        if (const auto constant = operand_of(cfg_, step, cfg_.instruction(step), 1).constant)
          summary.constants.push_back({.code = std::uint8_t(use.code), .outcomes = equal, .constant = *constant});
      }
      for (unsigned code = use.code; code < std::min<unsigned>(use.end(), first_vgpr_code); ++code) summary.written[code] = true;
    }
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
    tested &= ~block.written;
    if (std::exchange(block.tested_later, tested) == tested) continue;
    for (const std::uint32_t earlier : cfg_.blocks[*index].predecessors) work.add(earlier);
  }
}

std::optional<BranchFacts::Id> BranchFacts::along(Id facts, std::uint32_t from, std::uint32_t to) {
  const Summary& block = blocks_[from];
  std::vector<Fact> known = *sets_[facts];
  std::erase_if(known, [&](const Fact& fact) { return mentions(fact, block.written); });
  known.insert(known.end(), block.constants.begin(), block.constants.end());
  const Step& last = cfg_.steps[cfg_.blocks[from].end - 1];
  for (Fact fact : block.if_taken) {
    if (last.target == last.offset + last.size) break;
    if (cfg_.steps[cfg_.blocks[to].first].offset != last.target) fact.outcomes ^= any_outcome;
    if (!is_possible(fact, known)) return std::nullopt;
    known.push_back(fact);
  }
  std::erase_if(known, [&](const Fact& fact) { return !blocks_[to].tested_later[fact.code]; });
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
