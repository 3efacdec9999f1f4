// Missing waits. A load only starts its work, and the code must wait for a counter before it touches the result.
//
//                                   busy afterwards
//   global_load_dword v0, ...       v0:0
//   global_load_dword v1, ...       v0:1 v1:0
//   s_waitcnt vmcnt(1)              v1:0
//   v_add_f32 v2, v0, v1            an error, which vmcnt(0) would mend
//
// This is forward data flow. The state is the list of busy registers, each with the number of later operations in its
// queue. If an operation is unfinished then so are those, and so a wait for that many or fewer proves it finished.
// Operations that finish in any order have no queue, and keep the number 0. isa/counters.isa says which are which.
//
// Where paths meet, the lists are united and the smaller number stands. A block's input can only gain registers or
// have its numbers fall, so the worklist runs empty. Then the blocks that lacked a wait are walked again, to report.
//
// If a wait is missing, the whole is first done again with branch_facts.hpp. Each entry then carries what is known on
// the paths along which it is busy, and does not follow an edge that contradicts that. Entries with different numbers
// stay apart unless the weaker one adds no path. This is Das, Lerner and Seigle's property simulation.
#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "analysis/check.hpp"
#include "analysis/passes/branch_facts.hpp"
#include "base/format.hpp"

namespace wavesmith::core {
namespace {

// Stands for what a store puts into LDS, which a barrier should find there.
constexpr std::uint16_t lds_contents_code = literal_code;
// And this for any store that a caller would take for finished.
constexpr std::uint16_t stored_code = literal64_code;
constexpr std::size_t most_marked_calls = 128;

const CounterRow& counter_of(const CountRow& row) { return counter_rows[unsigned(row.counter)]; }

// A run of registers that an unfinished operation has yet to read or write.
struct Busy {
  std::uint16_t code;
  std::uint8_t dwords;
  std::uint8_t row;  // in count_rows
  std::uint8_t halves;
  std::uint8_t younger;
  std::uint16_t call;   // one more than the number of the local call that it came through, and returns from
  std::uint32_t cause;  // a step
  std::int32_t age;     // in instructions, at the start of the block
  BranchFacts::Id facts;

  [[nodiscard]] const CountRow& counted() const { return count_rows[row]; }
  [[nodiscard]] std::uint64_t key() const {
    return std::uint64_t{call} << 40 | std::uint64_t{code} << 24 | unsigned{dwords} << 16 | unsigned{row} << 8 | halves;
  }
  [[nodiscard]] std::uint64_t order() const { return key() << 8 | younger; }
  [[nodiscard]] bool is_result() const { return (counted().busy & mask_of(Role::written)) != 0; }
  [[nodiscard]] bool overlaps(const Use& use) const { return code < use.end() && use.code < code + dwords; }
  bool operator==(const Busy& other) const {
    return order() == other.order() && age == other.age && facts == other.facts;
  }
};

struct State {
  std::vector<Busy> busy;  // in order
  bool expert = false;     // the scheduling mode, on some path
};

// What one instruction lacks under one rule.
struct Need {
  std::string_view rule;
  Grade grade;
  Busy example;
  unsigned code = 0;
  bool overwrites = false;
  Counts counts = no_waits;
};

class Waits {
 public:
  /// `facts` may be null.
  Waits(const Cfg& cfg, RuleTable& rules, BranchFacts* facts, bool mending)
      : cfg_(cfg),
        rules_(rules),
        facts_(facts),
        mending_(mending),
        inputs_(cfg.blocks.size()),
        troubled_(cfg.blocks.size()) {
    for (const Block& block : cfg_.blocks) {
      if (cfg_.steps[block.end - 1].exit == Exit::local_call && calls_.size() < most_marked_calls)
        calls_.push_back(block.end - 1);
    }
    const auto occurs = [&](auto test) { return std::ranges::any_of(cfg.steps, test); };
    for (unsigned i = 0; i < counter_count; ++i) {
      const CounterRow& counter = counter_rows[i];
      if (rules.field(Counter(i)).row == nullptr || (counter.replay && !may_replay(cfg.target()))) continue;
      in_use_[i] = !counter.alu || occurs([&](const Step& step) { return step.meets(counter.against); });
    }
    for (std::uint32_t i = 0, strays = 0; i < inputs_.size(); ++i) {
      if (!cfg.is_stray(i)) continue;
      if (strays++ == 0) expert_ = occurs([](const Step& step) { return step.is(Quality::enters_expert); });
      inputs_[i].expert = expert_;
      has_strays_ = true;
    }
    study_entry();
  }

  /// In a loop, a wait that the first pass found too weak has let loads through to later blocks. This forgets those.
  void assume(const Waits& first) { assumed_ = first.taken_; }

  /// Returns whether a wait is missing.
  bool solve() {
    Worklist work(cfg_.blocks.size(), false);
    for (std::uint32_t i = 0; i < cfg_.blocks.size(); ++i) work.add(i);
    while (const auto index = work.take()) {
      troubled_[*index] = walk(*index, nullptr);
      for (const std::uint32_t next : cfg_.blocks[*index].successors) {
        if (carry(*index, next)) work.add(next);
      }
    }
    return std::find(troubled_.begin(), troubled_.end(), true) != troubled_.end();
  }

  void report(Reporter& reporter) {
    if (owed_ != no_waits) {
      reporter
          .at(first_user_->offset, keeps_convention_ ? Severity::error : Severity::warning, "calling-convention",
              format("'{}' uses registers while its caller's loads may be outstanding", cfg_.function->name))
          .remedy.counts = owed_;
    }
    for (std::uint32_t i = 0; i < cfg_.blocks.size(); ++i) {
      if (troubled_[i]) walk(i, &reporter);
    }
  }

 private:
  // Passes the state along an edge, and returns whether that adds anything.
  bool carry(std::uint32_t from, std::uint32_t to) {
    State& input = inputs_[to];
    const bool enters_expert = expert_ && !std::exchange(input.expert, true);
    if (busy_.empty() || (facts_ != nullptr && !facts_->can_run(from))) return enters_expert;
    carried_.clear();
    std::vector<std::pair<BranchFacts::Id, std::optional<BranchFacts::Id>>> moved;
    for (Busy each : busy_) {
      each.age = std::min<std::int32_t>(each.age + clock_, each.counted().settles);
      if (facts_ != nullptr) {
        auto known = std::ranges::find(moved, each.facts, [](const auto& pair) { return pair.first; });
        if (known == moved.end()) known = moved.emplace(known, each.facts, facts_->along(each.facts, from, to));
        if (!known->second) continue;
        each.facts = *known->second;
      }
      carried_.push_back(each);
    }
    follow_call(cfg_.blocks[from], cfg_.blocks[to]);
    std::ranges::sort(carried_, {}, [](const Busy& each) { return std::pair(each.order(), each.cause); });
    united_.clear();
    std::ranges::merge(input.busy, carried_, std::back_inserter(united_), {}, &Busy::order, &Busy::order);
    simplify(united_);
    if (united_ == input.busy) return enters_expert;
    input.busy = united_;
    return true;
  }

  // Folds each entry into an earlier one with the same number, or with a smaller number on all the same paths.
  void simplify(std::vector<Busy>& list) const {
    auto end = list.begin(), group = end;
    for (const Busy each : list) {
      if (group != end && group->key() != each.key()) group = end;
      const auto wider = std::find_if(group, end, [&](const Busy& kept) {
        return kept.younger == each.younger || facts_ == nullptr || facts_->implies(each.facts, kept.facts);
      });
      if (wider == end) {
        *end++ = each;
      } else {
        wider->age = std::min(wider->age, each.age);
        if (facts_ != nullptr) wider->facts = facts_->common(wider->facts, each.facts);
      }
    }
    list.erase(end, list.end());
  }

  // A subroutine has one state for all its callers, so what comes in is marked with its call, and goes back only there.
  void follow_call(const Block& from, const Block& to) {
    const Step& last = cfg_.steps[from.end - 1];
    const auto number = [&](std::uint32_t step) {
      const auto found = std::ranges::find(calls_, step);
      return std::uint16_t(found == calls_.end() ? 0 : found - calls_.begin() + 1);
    };
    if (last.exit == Exit::local_call) {
      for (Busy& each : carried_) each.call = each.call == 0 ? number(from.end - 1) : each.call;
    } else if (last.exit == Exit::local_return) {
      const unsigned call = number(to.first - 1);
      std::erase_if(carried_, [&](const Busy& each) {
        return each.call != 0 && each.call != call &&
               cfg_.address_register(cfg_.steps[calls_[each.call - 1]]) == cfg_.address_register(last);
      });
      for (Busy& each : carried_) each.call = each.call == call ? 0 : each.call;
    }
  }

  // A caller leaves its loads outstanding, even those of the arguments.
  void study_entry() {
    if (!cfg_.returns || !cfg_.has_entry()) return;
    for (const CountRow& row : count_rows) {
      if (available(row, cfg_.target()) && (row.busy & mask_of(Role::written)) != 0 && !counter_of(row).alu)
        shared_[unsigned(row.counter)] = 0;
    }
    owed_ = shared_;
    const Block& entry = cfg_.blocks[cfg_.entry_block];
    const Step* step = &cfg_.steps[entry.first];
    for (; (step->use_count == 0 || step->is(Quality::enters_expert)) && step != &cfg_.steps[entry.end - 1]; ++step) {
      for (const WaitRow* row : rules_.of_form(step->form).waits) {
        if (rules_.count_of(*row, step->word) == 0) owed_[unsigned(row->counter)] = no_wait;
      }
      if (step->is(Trait::idle_wait)) owed_ = no_waits;
    }
    first_user_ = step;
    keeps_convention_ = owed_ != shared_ || cfg_.function->among_waiting_functions;
  }

  // Returns whether a wait is missing. The walk goes on as if it were there, so that one fault gives one report.
  bool walk(std::uint32_t block, Reporter* reporter) {
    retire([](const Busy&) { return true; });
    for (const Busy& each : inputs_[block].busy) add(each);
    expert_ = inputs_[block].expert;
    known_ = facts_ == nullptr ? 0 : facts_->at_start(block);
    clock_ = 0;
    bool troubled = false;
    for (std::uint32_t index = cfg_.blocks[block].first; index < cfg_.blocks[block].end; ++index) {
      const Step& step = cfg_.steps[index];
      const FormRules& rules = rules_.of_form(step.form);
      for (const WaitRow* row : rules.waits) wait(row->counter, rules_.count_of(*row, step.word), &row->awaited);
      find_rows(step, rules);
      if (!busy_.empty() && touches_busy(step)) troubled |= settle(step, reporter);
      if (const auto found = assumed_.empty() ? assumed_.end() : assumed_.find(&step); found != assumed_.end()) {
        for (unsigned i = 0; i < counter_count; ++i) wait(Counter(i), found->second.counts[i], nullptr);
      }
      if (step.exit == Exit::call || step.is(Trait::idle_wait)) retire([](const Busy&) { return true; });
      if (step.is(Quality::enters_expert) || step.is(Quality::leaves_expert)) {
        expert_ = step.is(Quality::enters_expert);
        retire([&](const Busy& each) { return !expert_ && counter_of(each.counted()).expert; });
      }
      ++clock_;
      for (const CountRow* row : rows_) issue(step, index, *row);
    }
    return troubled;
  }

  void add(const Busy& busy) {
    busy_.push_back(busy);
    for (unsigned i = 0; i < busy.dwords; ++i) ++entries_[busy.code + i];
  }

  // The test sees each entry once, and may change it.
  template <typename Test>
  void retire(Test finished) {
    Busy* end = busy_.data();
    for (Busy& each : std::span(busy_)) {
      if (!finished(each)) {
        *end++ = each;
        continue;
      }
      for (unsigned i = 0; i < each.dwords; ++i) --entries_[each.code + i];
    }
    busy_.resize(std::size_t(end - busy_.data()));
  }

  void wait(Counter counter, unsigned count, const Condition* awaited) {
    if (count == no_wait || busy_.empty() || !is_counting(counter)) return;
    retire([&](const Busy& each) {
      return each.counted().counter == counter && each.younger >= count &&
             (awaited == nullptr || cfg_.steps[each.cause].meets(*awaited));
    });
  }

  [[nodiscard]] bool is_counting(Counter counter) const {
    return in_use_[unsigned(counter)] && (expert_ || !counter_rows[unsigned(counter)].expert);
  }

  void find_rows(const Step& step, const FormRules& rules) {
    rows_.clear();
    for (const CountRow* row : rules.counts) {
      if (!is_counting(row->counter) || !step.meets(row->counted)) continue;
      if (!rows_.empty() && rows_.back()->counter == row->counter) continue;
      if (counter_of(*row).replay)
        retire([&](const Busy& each) { return each.counted().counter == row->counter && &each.counted() != row; });
      rows_.push_back(row);
    }
  }

  void issue(const Step& step, std::uint32_t index, const CountRow& row) {
    const auto number = std::uint8_t(&row - count_rows);
    const CounterRow& counter = counter_of(row);
    if (row.queue != 0) {
      // The hardware stalls before a counter overflows, so a full queue has lost its oldest member.
      const unsigned limit = rules_.field(row.counter).limit;
      retire([&](Busy& each) {
        const CountRow& other = each.counted();
        return other.counter == row.counter && other.queue == row.queue && (each.younger += row.weight) >= limit;
      });
    }
    const auto occupy = [&](unsigned code, unsigned dwords, std::uint8_t halves) {
      const Busy fresh{std::uint16_t(code), std::uint8_t(dwords), number, halves, 0, 0, index, -clock_, known_};
      if (entries_[code] != 0) retire([key = fresh.key()](const Busy& each) { return each.key() == key; });
      add(fresh);
    };
    for (const Use& use : cfg_.uses_of(step)) {
      // Whoever waits for this result has waited for the translations before it.
      if (use.is(Role::written) && counter.replay)
        retire([&](const Busy& each) { return each.row == number && each.overlaps(use); });
      if ((use.roles & row.busy) == 0 || (counter.alu && use.code < first_vgpr_code)) continue;
      if (step.is(Trait::exports) && use.code == m0_code(cfg_.target())) continue;
      const unsigned part = counter.replay ? 1 : use.dwords;
      for (unsigned code = use.code; code < use.end(); code += part) occupy(code, part, use.halves);
    }
    if (counter.alu) return;
    if (step.is(Trait::data_share) && step.is(Trait::store) && !step.is(Quality::gds) && row.writes != 0)
      occupy(lds_contents_code, 1, both_halves);
    if (keeps_convention_ && step.is(Trait::store) && shared_[unsigned(row.counter)] == 0 && row.queue != 0)
      occupy(stored_code, 1, both_halves);
  }

  // Those are checked as if nothing were outstanding.
  [[nodiscard]] bool may_reach_strays(const Step& step) const {
    return has_strays_ && (step.exit == Exit::lost || step.exit == Exit::call) && step.target == unknown_target;
  }

  [[nodiscard]] bool touches_busy(const Step& step) const {
    if (step.exit == Exit::leave || may_reach_strays(step) ||
        (step.is(Trait::barrier) && entries_[lds_contents_code] != 0))
      return true;
    for (const Use& use : cfg_.uses_of(step)) {
      for (unsigned code = use.code; code < use.end(); ++code) {
        if (entries_[code] != 0) return true;
      }
    }
    return false;
  }

  // How bad it is that the instruction at hand overwrites a busy register, if at all.
  [[nodiscard]] std::optional<Grade> overwriting(const Busy& busy) const {
    const CountRow& earlier = busy.counted();
    for (const CountRow* row : rows_) {
      if (row->counter != earlier.counter || row->queue != earlier.queue || row->queue == 0) continue;
      if (row->writes != 0 && row->writes == earlier.writes) return std::nullopt;
      if (busy.is_result()) return Grade{.warning = true};
    }
    return counter_of(earlier).replay ? replay_grade(cfg_.target()) : Grade{};
  }

  void note(std::string_view rule, const Busy& busy, Grade grade, unsigned code, bool overwrites = false) {
    const CountRow& row = busy.counted();
    grade.warning |= row.grade.warning;
    grade.pedantic |= row.grade.pedantic || (row.settles != 0 && busy.age + clock_ >= row.settles);
    const Need fresh{rule, grade, busy, code, overwrites};
    auto need = std::ranges::find_if(
        needs_, [&](const Need& each) { return each.rule == rule && each.grade.pedantic == grade.pedantic; });
    if (need == needs_.end()) need = needs_.insert(need, fresh);
    Counts counts = need->counts;
    std::uint8_t& count = counts[unsigned(row.counter)];
    if (std::pair(grade.rank(), busy.younger) < std::pair(need->grade.rank(), count)) *need = fresh;
    count = std::min(count, busy.younger);
    need->counts = counts;
  }

  void find_needs(const Step& step, const Busy& busy) {
    if (busy.code == lds_contents_code) {
      if (step.is(Trait::barrier)) note("barrier", busy, {.warning = true}, busy.code);
      return;
    }
    const CounterRow& counter = counter_of(busy.counted());
    if (step.exit == Exit::leave && !counter.alu && (busy.code == stored_code || busy.is_result()))
      note("calling-convention", busy, {.warning = busy.code == stored_code || !keeps_convention_}, busy.code);
    if (may_reach_strays(step) && !counter.alu && busy.is_result())
      note("unfollowed", busy, {.warning = true, .pedantic = true}, busy.code);
    if (counter.alu && !step.meets(counter.against)) return;
    for (const Use& use : cfg_.uses_of(step)) {
      if (!busy.overlaps(use) || (use.halves & busy.halves) == 0) continue;
      const unsigned code = std::max(use.code, busy.code);
      if (busy.is_result() && use.is(Role::read)) {
        note(counter.rule, busy, {}, code);
      } else if (const auto grade = use.is(Role::written) ? overwriting(busy) : std::nullopt) {
        note(counter.rule, busy, *grade, code, true);
      }
    }
  }

  // The VALU waits for its own results in any mode, so one that it has read or replaced is there for all.
  void take_results(const Step& step) {
    retire([&](const Busy& each) {
      return counter_of(each.counted()).expert && each.is_result() && cfg_.steps[each.cause].is(Trait::valu) &&
             std::ranges::any_of(cfg_.uses_of(step),
                                 [&](const Use& use) { return each.overlaps(use) && (use.halves & each.halves) != 0; });
    });
  }

  bool settle(const Step& step, Reporter* reporter) {
    needs_.clear();
    if (expert_ && step.is(Trait::valu)) take_results(step);
    for (const Busy& busy : busy_) find_needs(step, busy);
    for (const Need& need : needs_) {
      if (reporter != nullptr) {
        reporter->between(cfg_.steps[need.example.cause], step, need.grade, need.rule, explain(need, step),
                          {need.counts});
      }
      if (mending_) taken_[&step].unite({need.counts});
      forget(need);
    }
    return !needs_.empty();
  }

  // A warning may be no fault at all, so it must not hide an error further on: only what caused it is forgotten.
  void forget(const Need& need) {
    const bool only_pedantic = need.grade.pedantic;
    for (unsigned i = 0; i < counter_count; ++i) {
      if (mending_ || need.grade.rank() == 0 || need.rule == "replay") wait(Counter(i), need.counts[i], nullptr);
    }
    const Busy& example = need.example;
    retire([&](const Busy& each) {
      if (example.code == lds_contents_code) return each.code == example.code;
      return each.cause == example.cause && each.row == example.row && (each.counted().grade.warning || only_pedantic);
    });
  }

  [[nodiscard]] std::string explain(const Need& need, const Step& step) const {
    const Busy& busy = need.example;
    if (busy.code == lds_contents_code) return "other waves may pass this barrier before a store has reached LDS";
    if (busy.code == stored_code)
      return "this returns while a store that its caller takes for finished may be outstanding";
    const std::string name = name_of({std::uint16_t(need.code)}, cfg_.target());
    const std::string_view action = need.overwrites ? "overwritten" : "read";
    if (step.exit == Exit::leave && need.rule == "calling-convention")
      return format("this returns while a load into {} may be outstanding", name);
    if (need.rule == "unfollowed")
      return format("this goes to an unknown address while a load into {} may be outstanding", name);
    if (need.rule == "replay") return format("{} is overwritten while an XNACK replay may still need it", name);
    if (!busy.is_result()) return format("{} is overwritten while it may not have been read yet", name);
    if (counter_of(busy.counted()).alu)
      return format("{} is {} while the VALU may not have finished with it", name, action);
    return format("{} is {} while a load into it may be outstanding{}", name, action,
                  busy.counted().grade.warning ? ", if its address lies in LDS" : "");
  }

  const Cfg& cfg_;
  RuleTable& rules_;
  BranchFacts* facts_;
  bool mending_;
  bool has_strays_ = false;
  std::map<const Step*, Remedy> taken_, assumed_;
  std::vector<State> inputs_;  // of each block
  std::vector<bool> troubled_;
  std::array<bool, counter_count> in_use_{};
  std::vector<std::uint32_t> calls_;  // steps

  bool keeps_convention_ = false;  // by all signs, it is meant to
  Counts shared_ = no_waits;       // 0 for the counters that the calling convention is about
  Counts owed_ = no_waits;         // those of them that the entry does not wait for
  const Step* first_user_ = nullptr;

  // Within a block.
  std::vector<Busy> busy_, carried_, united_;
  std::array<std::uint32_t, tracked_code_count> entries_{};  // of each register in `busy_`
  bool expert_ = false;
  BranchFacts::Id known_ = 0;
  std::int32_t clock_ = 0;
  std::vector<const CountRow*> rows_;  // that count the instruction at hand
  std::vector<Need> needs_;
};

}  // namespace

void check_waits(const Cfg& cfg, RuleTable& rules, Reporter& reporter) {
  const bool mending = reporter.is_mending();
  Waits plain(cfg, rules, nullptr, mending);
  if (!plain.solve() || cfg.blocks.size() == 1) return plain.report(reporter);
  BranchFacts facts(cfg);
  Waits exact(cfg, rules, &facts, mending);
  exact.solve();
  if (!mending) return exact.report(reporter);
  Waits fewest(cfg, rules, &facts, mending);
  fewest.assume(exact);
  fewest.solve();
  fewest.report(reporter);
}

}  // namespace wavesmith::core
