// Loads that go straight into LDS. No register is busy, and addresses are not known, so a read of LDS beside an
// outstanding load may well be of another tile. Two shapes are faults all the same:
//
//   buffer_load_dword ... lds              1:  buffer_load_dword ... lds
//   s_barrier                                  s_barrier
//   ds_read_b32 v2, v1                         ds_read_b32 v2, v1
//                                              s_cbranch_scc0 1b
//
// On the left, LDS is read though nothing has arrived in it yet. On the right, a load passes a barrier and a read, and
// then runs again, or the wave ends, without any wait for its counter. Forward data flow follows the oldest such load.
#include <algorithm>
#include <tuple>

#include "analysis/check.hpp"

namespace wavesmith::core {
namespace {

struct LdsState {
  bool is_empty = false;  // nothing has been put into LDS on some path
  const Step* load = nullptr;
  const CountRow* row = nullptr;
  unsigned younger = 0;
  bool is_first = false;  // it was issued while LDS was empty, and still nothing has arrived
  const Step* barrier = nullptr;
  bool is_read = false;  // after that barrier

  [[nodiscard]] auto suspicion() const {
    return std::tuple(load != nullptr, is_first, is_read, barrier != nullptr, ~younger);
  }

  bool absorb(const LdsState& other) {
    const bool was_empty = is_empty;
    const bool is_worse = other.suspicion() > suspicion();
    if (is_worse) *this = other;
    is_empty = was_empty || other.is_empty;
    return is_worse || is_empty != was_empty;
  }
};

bool fills_lds(const Step& step) {
  return step.is(Trait::lds_transfer) && step.is(Trait::load) && !step.is(Trait::store);
}

class LdsLoads {
 public:
  LdsLoads(const Cfg& cfg, RuleTable& rules) : cfg_(cfg), rules_(rules) {}

  void run(Reporter& reporter) {
    std::vector<LdsState> inputs(cfg_.blocks.size());
    if (cfg_.has_entry()) inputs[cfg_.entry_block].is_empty = !cfg_.returns;
    Worklist work(cfg_.blocks.size(), false);
    for (std::uint32_t i = 0; i < cfg_.blocks.size(); ++i) work.add(i);
    while (const auto block = work.take()) {
      const LdsState output = walk(cfg_.blocks[*block], inputs[*block]);
      for (const std::uint32_t next : cfg_.blocks[*block].successors) {
        if (inputs[next].absorb(output)) work.add(next);
      }
    }
    reporter_ = &reporter;
    reported_.resize(cfg_.steps.size());
    for (std::uint32_t i = 0; i < cfg_.blocks.size(); ++i) walk(cfg_.blocks[i], inputs[i]);
  }

 private:
  LdsState walk(const Block& block, LdsState state) {
    for (std::uint32_t i = block.first; i < block.end; ++i) {
      const Step& step = cfg_.steps[i];
      if (step.exit == Exit::call || (state.load != nullptr && step.is(Trait::idle_wait))) state = {};
      if (state.load != nullptr) follow(step, state);
      if (step.is(Trait::data_share) && step.is(Trait::store)) state.is_empty = state.is_first = false;
      if (state.load != nullptr || !fills_lds(step)) continue;
      for (const CountRow* row : rules_.of_form(step.form).counts) {
        if (state.load == nullptr && step.meets(row->counted))
          state = {.is_empty = state.is_empty, .load = &step, .row = row, .is_first = state.is_empty};
      }
    }
    return state;
  }

  void follow(const Step& step, LdsState& state) {
    const FormRules& rules = rules_.of_form(step.form);
    const Counter counter = state.row->counter;
    for (const WaitRow* row : rules.waits) {
      const unsigned count = row->counter == counter ? rules_.count_of(*row, step.word) : no_wait;
      if (count == no_wait || (state.is_first && state.younger < count)) continue;
      state = {};
      return;
    }
    const bool reads = step.is(Trait::data_share) && step.is(Trait::load) && !step.is(Trait::store);
    if (reads && state.is_first) return report(state.barrier != nullptr ? *state.barrier : step, state);
    if (state.is_read && (&step == state.load || step.exit == Exit::end)) return report(*state.barrier, state);
    state.is_read |= reads && state.barrier != nullptr;
    if (step.is(Trait::barrier) && state.barrier == nullptr) state.barrier = &step;
    const auto queues_behind = [&](const CountRow* row) {
      return row->counter == counter && row->queue == state.row->queue && step.meets(row->counted);
    };
    if (std::ranges::any_of(rules.counts, queues_behind) && ++state.younger >= rules_.field(counter).limit) state = {};
  }

  void report(const Step& step, LdsState& state) {
    if (const auto index = std::size_t(&step - cfg_.steps.data()); reporter_ != nullptr && !reported_[index]) {
      reported_[index] = true;
      Counts counts = no_waits;
      counts[unsigned(state.row->counter)] = 0;
      reporter_->between(*state.load, step, {.warning = true}, "lds-load",
                         step.is(Trait::barrier)
                             ? "LDS is read after this barrier, but nothing has waited for the load into it"
                             : "LDS is read, but nothing has waited for the load into it",
                         {counts});
    }
    state = {};
  }

  const Cfg& cfg_;
  RuleTable& rules_;
  Reporter* reporter_ = nullptr;
  std::vector<bool> reported_;
};

}  // namespace

void check_lds_loads(const Cfg& cfg, RuleTable& rules, Reporter& reporter) {
  if (std::ranges::any_of(cfg.steps, fills_lds)) LdsLoads(cfg, rules).run(reporter);
}

}  // namespace wavesmith::core
