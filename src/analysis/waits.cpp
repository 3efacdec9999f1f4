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
#include <algorithm>

#include "analysis/check.hpp"
#include "base/format.hpp"
#include "codec/controls.hpp"

namespace wavesmith::core {
namespace {

// Stands for what a store puts into LDS, which a barrier should find there.
constexpr std::uint16_t lds_contents_code = literal_code;
// And this for any store that a caller would take for finished.
constexpr std::uint16_t stored_code = literal64_code;
constexpr std::uint8_t no_wait = 255;
constexpr std::size_t most_marked_calls = 128;

struct Busy {
  std::uint16_t code;
  std::uint8_t row;  // in count_rows
  std::uint8_t halves;
  std::uint32_t younger;
  std::uint32_t cause;     // a step
  std::uint16_t call = 0;  // one more than the number of the local call that it came through, and returns from

  [[nodiscard]] const CountRow& counted() const { return count_rows[row]; }
  [[nodiscard]] std::uint64_t key() const {
    return std::uint64_t{call} << 32 | unsigned{code} << 16 | unsigned{row} << 8 | halves;
  }
  [[nodiscard]] bool is_result() const { return (counted().busy & mask_of(Role::written)) != 0; }
};

using Counts = std::array<std::uint8_t, counter_count>;

constexpr Counts no_waits() {
  Counts counts{};
  counts.fill(no_wait);
  return counts;
}

// What one instruction lacks under one rule.
struct Need {
  std::string_view rule;
  Severity severity = Severity::warning;
  Counts counts = no_waits();
  std::optional<Busy> example;
  bool overwrites = false;
};

// Both are sorted by key.
bool merge(std::vector<Busy>& into, std::span<const Busy> more, std::vector<Busy>& scratch) {
  bool changed = false;
  scratch.clear();
  auto old = into.begin();
  for (const Busy& each : more) {
    while (old != into.end() && old->key() < each.key()) scratch.push_back(*old++);
    const bool known = old != into.end() && old->key() == each.key();
    const bool news = !known || each.younger < old->younger;
    scratch.push_back(news ? each : *old);
    changed = changed || news;
    if (known) ++old;
  }
  scratch.insert(scratch.end(), old, into.end());
  if (changed) into = scratch;
  return changed;
}

// One field of `s_waitcnt` waits for each of several counters; any other counter has its own instruction.
std::string wait_text(const Counts& counts, const RuleTable& rules) {
  std::string joined;
  std::string text;
  for (unsigned i = 0; i < counter_count; ++i) {
    if (counts[i] == no_wait) continue;
    const WaitRow& row = *rules.field(Counter(i)).row;
    if (row.mask != 0) {
      text += format("\n{} {:#x}", row.mnemonic, counts[i]);
    } else {
      joined += format("{} {}({})", joined.empty() ? row.mnemonic : "", counter_rows[i].name, counts[i]);
    }
  }
  return joined.empty() ? text.substr(1) : joined + text;
}

class Waits {
 public:
  Waits(const Cfg& cfg, RuleTable& rules) : cfg_(cfg), rules_(rules), replays_(may_replay(cfg.target())) {}

  void run(Reporter& reporter) {
    check_entry(reporter);
    for (const Block& block : cfg_.blocks) {
      if (cfg_.steps[block.end - 1].exit == Exit::local_call && calls_.size() < most_marked_calls)
        calls_.push_back(block.end - 1);
    }
    std::vector<std::vector<Busy>> inputs(cfg_.blocks.size());
    std::vector<bool> troubled(cfg_.blocks.size());
    std::vector<Busy> scratch;
    Worklist work(cfg_.blocks.size(), false);
    for (std::uint32_t i = 0; i < cfg_.blocks.size(); ++i) work.add(i);
    while (const auto index = work.take()) {
      troubled[*index] = walk(cfg_.blocks[*index], inputs[*index], nullptr);
      for (const std::uint32_t next : cfg_.blocks[*index].successors) {
        if (merge(inputs[next], carried(cfg_.blocks[*index], cfg_.blocks[next]), scratch)) work.add(next);
      }
    }
    for (std::uint32_t i = 0; i < cfg_.blocks.size(); ++i) {
      if (troubled[i]) walk(cfg_.blocks[i], inputs[i], &reporter);
    }
  }

 private:
  // The state as it arrives along an edge. A subroutine has one state for all its callers, so what comes in is marked
  // with its call, and goes back only there.
  std::span<const Busy> carried(const Block& from, const Block& to) {
    const Step& last = cfg_.steps[from.end - 1];
    carried_ = busy_;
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
    std::ranges::sort(carried_, {}, [](const Busy& each) { return std::pair(each.key(), each.younger); });
    carried_.erase(std::ranges::unique(carried_, {}, &Busy::key).begin(), carried_.end());
    return carried_;
  }

  // A caller leaves its loads outstanding, even those of the arguments.
  void check_entry(Reporter& reporter) {
    if (!cfg_.returns) return;
    for (const CountRow& row : count_rows) {
      if (available(row, cfg_.target()) && (row.busy & mask_of(Role::written)) != 0) shared_[unsigned(row.counter)] = 0;
    }
    Counts owed = shared_;
    const Block& entry = cfg_.blocks[cfg_.entry_block];
    const Step* step = &cfg_.steps[entry.first];
    for (; step->use_count == 0 && step != &cfg_.steps[entry.end - 1]; ++step) {
      for (const WaitRow* row : rules_.of_form(step->form).waits) {
        if ((step->word & rules_.mask_of_wait(*row)) == 0) owed[unsigned(row->counter)] = no_wait;
      }
      if (step->is(Trait::idle_wait)) owed = no_waits();
    }
    keeps_convention_ = owed != shared_ || cfg_.function->among_waiting_functions;
    if (owed == no_waits()) return;
    reporter
        .at(step->offset, keeps_convention_ ? Severity::error : Severity::warning, "calling-convention",
            format("'{}' uses registers while its caller's loads may be outstanding", cfg_.function->name))
        .fix = wait_text(owed, rules_);
  }

  // Returns whether a wait is missing. The walk goes on as if it were there, so that one fault gives one report.
  bool walk(const Block& block, std::span<const Busy> input, Reporter* reporter) {
    retire([](const Busy&) { return true; });
    for (const Busy& each : input) add(each);
    bool troubled = false;
    for (std::uint32_t index = block.first; index < block.end; ++index) {
      const Step& step = cfg_.steps[index];
      const FormRules& rules = rules_.of_form(step.form);
      apply_waits(step, rules);
      find_rows(step, rules);
      if (!busy_.empty() && touches_busy(step)) troubled |= settle(step, reporter);
      if (step.exit == Exit::call || step.is(Trait::idle_wait)) retire([](const Busy&) { return true; });
      for (const CountRow* row : rows_) issue(step, index, *row);
    }
    return troubled;
  }

  void add(const Busy& busy) {
    busy_.push_back(busy);
    ++entries_[busy.code];
  }

  template <typename Test>
  void retire(Test finished) {
    std::erase_if(busy_, [&](const Busy& each) { return finished(each) && (--entries_[each.code], true); });
  }

  void wait(Counter counter, unsigned count, const Condition* awaited) {
    retire([&](const Busy& each) {
      return each.counted().counter == counter && each.younger >= count &&
             (awaited == nullptr || cfg_.steps[each.cause].meets(*awaited));
    });
  }

  void apply_waits(const Step& step, const FormRules& rules) {
    for (const WaitRow* row : rules.waits)
      wait(row->counter, gather_bits(step.word, rules_.mask_of_wait(*row)), &row->awaited);
  }

  void find_rows(const Step& step, const FormRules& rules) {
    rows_.clear();
    for (const CountRow* row : rules.counts) {
      if (!step.meets(row->counted) || (!rows_.empty() && rows_.back()->counter == row->counter)) continue;
      if (counter_rows[unsigned(row->counter)].replay) {
        if (!replays_) continue;
        retire([&](const Busy& each) { return each.counted().counter == row->counter && &each.counted() != row; });
      }
      rows_.push_back(row);
    }
  }

  void issue(const Step& step, std::uint32_t index, const CountRow& row) {
    const auto number = std::uint8_t(&row - count_rows);
    if (row.queue != 0) {
      // The hardware stalls before a counter overflows, so a full queue has lost its oldest member.
      for (Busy& each : busy_) {
        if (each.counted().counter == row.counter && each.counted().queue == row.queue) ++each.younger;
      }
      wait(row.counter, rules_.field(row.counter).limit, nullptr);
    }
    const auto occupy = [&](unsigned code, std::uint8_t halves) {
      const Busy fresh{std::uint16_t(code), number, halves, 0, index};
      const auto old = entries_[code] == 0 ? busy_.end() : std::ranges::find(busy_, fresh.key(), &Busy::key);
      old == busy_.end() ? add(fresh) : void(*old = fresh);
    };
    for (const Use& use : cfg_.uses_of(step)) {
      // Whoever waits for this result has waited for the translations before it.
      if (use.is(Role::written) && counter_rows[unsigned(row.counter)].replay)
        retire([&](const Busy& each) { return each.row == number && use.overlaps({each.code}); });
      if ((use.roles & row.busy) == 0 || (step.is(Trait::exports) && use.code == m0_code(cfg_.target()))) continue;
      for (unsigned code = use.code; code < use.end(); ++code) occupy(code, use.halves);
    }
    if (step.is(Trait::data_share) && step.is(Trait::store) && !step.is(Quality::gds) && row.writes != 0)
      occupy(lds_contents_code, both_halves);
    if (keeps_convention_ && step.is(Trait::store) && shared_[unsigned(row.counter)] == 0 && row.queue != 0)
      occupy(stored_code, both_halves);
  }

  [[nodiscard]] bool touches_busy(const Step& step) const {
    if (step.exit == Exit::leave || (step.is(Trait::barrier) && entries_[lds_contents_code] != 0)) return true;
    for (const Use& use : cfg_.uses_of(step)) {
      for (unsigned code = use.code; code < use.end(); ++code) {
        if (entries_[code] != 0) return true;
      }
    }
    return false;
  }

  // How bad it is that the instruction at hand overwrites a busy register, if at all.
  [[nodiscard]] std::optional<Severity> overwriting(const Busy& busy) const {
    const CountRow& earlier = busy.counted();
    for (const CountRow* row : rows_) {
      if (row->counter != earlier.counter || row->queue != earlier.queue || row->queue == 0) continue;
      if (row->writes != 0 && row->writes == earlier.writes) return std::nullopt;
      if (busy.is_result()) return Severity::warning;
    }
    return Severity::error;
  }

  static void note(Need& need, const Busy& busy, Severity severity, bool overwrites) {
    if (busy.counted().warning) severity = Severity::warning;
    std::uint8_t& count = need.counts[unsigned(busy.counted().counter)];
    if (!need.example || severity < need.severity || (severity == need.severity && busy.younger < count)) {
      need.example = busy;
      need.overwrites = overwrites;
      need.severity = severity;
    }
    count = std::uint8_t(std::min<unsigned>(count, busy.younger));
  }

  bool settle(const Step& step, Reporter* reporter) {
    std::array<Need, 4> needs{{{"missing-wait"}, {"replay"}, {"barrier"}, {"calling-convention"}}};
    auto& [plain, replay, barrier, convention] = needs;
    for (const Busy& busy : busy_) {
      if (busy.code == lds_contents_code) {
        if (step.is(Trait::barrier)) note(barrier, busy, Severity::warning, false);
        continue;
      }
      if (step.exit == Exit::leave && busy.code == stored_code) {
        note(convention, busy, Severity::warning, false);
      } else if (step.exit == Exit::leave && busy.is_result()) {
        note(convention, busy, keeps_convention_ ? Severity::error : Severity::warning, false);
      }
      for (const Use& use : cfg_.uses_of(step)) {
        if (unsigned(busy.code - use.code) >= use.dwords || (use.halves & busy.halves) == 0) continue;
        if (busy.is_result() && use.is(Role::read)) {
          note(plain, busy, Severity::error, false);
        } else if (const auto severity = use.is(Role::written) ? overwriting(busy) : std::nullopt) {
          const bool replayed = counter_rows[unsigned(busy.counted().counter)].replay;
          note(replayed ? replay : plain, busy, replayed ? replay_severity(cfg_.target()) : *severity, true);
        }
      }
    }
    bool troubled = false;
    for (const Need& need : needs) {
      if (!need.example) continue;
      troubled = true;
      if (reporter != nullptr) {
        reporter->between(cfg_.steps[need.example->cause], step, need.severity, need.rule, explain(need, step),
                          wait_text(need.counts, rules_));
      }
      forget(need);
    }
    return troubled;
  }

  // A warning may be no fault at all, so it must not hide an error further on: only what caused it is forgotten.
  void forget(const Need& need) {
    for (unsigned i = 0; i < counter_count; ++i) {
      if (need.counts[i] == no_wait) continue;
      if (need.severity == Severity::error || need.rule == "replay") wait(Counter(i), need.counts[i], nullptr);
    }
    const Busy example = need.example.value_or(Busy{});
    retire([&](const Busy& each) {
      if (example.code == lds_contents_code) return each.code == example.code;
      return each.cause == example.cause && each.row == example.row && each.counted().warning;
    });
  }

  [[nodiscard]] std::string explain(const Need& need, const Step& step) const {
    const Busy busy = need.example.value_or(Busy{});
    if (busy.code == lds_contents_code) return "other waves may pass this barrier before a store has reached LDS";
    if (busy.code == stored_code)
      return "this returns while a store that its caller takes for finished may be outstanding";
    const std::string name = name_of({busy.code}, cfg_.target());
    if (step.exit == Exit::leave && need.rule != "missing-wait")
      return format("this returns while a load into {} may be outstanding", name);
    if (need.rule == "replay") return format("{} is overwritten while an XNACK replay may still need it", name);
    if (!busy.is_result()) return format("{} is overwritten while it may not have been read yet", name);
    return format("{} is {} while a load into it may be outstanding{}", name, need.overwrites ? "overwritten" : "read",
                  busy.counted().warning ? ", if its address lies in LDS" : "");
  }

  const Cfg& cfg_;
  RuleTable& rules_;
  bool replays_;
  bool keeps_convention_ = false;     // by all signs, it is meant to
  Counts shared_ = no_waits();        // 0 for the counters that the calling convention is about
  std::vector<std::uint32_t> calls_;  // steps
  std::vector<Busy> busy_, carried_;
  std::array<std::uint16_t, tracked_code_count> entries_{};  // of each register in `busy_`
  std::vector<const CountRow*> rows_;                        // that count the instruction at hand
};

}  // namespace

void check_waits(const Cfg& cfg, RuleTable& rules, Reporter& reporter) { Waits(cfg, rules).run(reporter); }

}  // namespace wavesmith::core
