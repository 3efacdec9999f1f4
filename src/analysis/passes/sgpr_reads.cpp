// On gfx12 the VALU may keep a pair of SGPRs that it has read. A value that is written to such a pair later must be
// waited for with `s_wait_alu` before it is read.
#include <algorithm>

#include "analysis/check.hpp"
#include "base/format.hpp"

namespace wavesmith::core {
namespace {

constexpr unsigned guarded_codes = vcc_code + 2;

// Who has written a register. Each has its counter.
enum Writer : std::uint8_t { salu, valu, valu_to_vcc, writer_count };
constexpr std::array<std::string_view, writer_count> counter_names{"depctr_sa_sdst", "depctr_va_sdst", "depctr_va_vcc"};
constexpr std::array drainers{Quality::drains_salu, Quality::drains_masks, Quality::drains_vcc};

struct SgprState {
  std::bitset<guarded_codes> kept;
  std::array<std::bitset<guarded_codes>, writer_count> unsettled;

  bool absorb(const SgprState& other) {
    const SgprState before = *this;
    kept |= other.kept;
    for (unsigned i = 0; i < writer_count; ++i) unsettled[i] |= other.unsettled[i];
    return *this != before;
  }

  bool operator==(const SgprState&) const = default;
};

// The nearest write before a step, in the order of the code.
const Step* writer_of(const Cfg& cfg, const Step& step, unsigned code) {
  constexpr std::size_t longest_search = 4096;
  const std::size_t count = cfg.steps.size();
  for (std::size_t back = 1; back < std::min(count, longest_search); ++back) {
    const Step& earlier = cfg.steps[(std::size_t(&step - cfg.steps.data()) + count - back) % count];
    if (std::ranges::any_of(cfg.uses_of(earlier), [&](const Use& use) {
          return use.is(Role::written) && use.overlaps({std::uint16_t(code)});
        })) {
      return &earlier;
    }
  }
  return &step;
}

void read(const Cfg& cfg, const Step& step, unsigned code, SgprState& state, Reporter* reporter) {
  const bool by_valu = step.is(Trait::valu);
  // The SALU waits for the VALU by itself.
  if (!by_valu && state.kept[code]) state.unsettled[code >= vcc_code ? valu_to_vcc : valu].reset();
  for (unsigned writer = 0; writer < writer_count; ++writer) {
    if (!state.unsettled[writer][code]) continue;
    state.unsettled[writer].reset();
    if (reporter == nullptr) continue;
    reporter->between(*writer_of(cfg, step, code), step, {}, "sgpr-read",
                      format("{} is read while its new value may not have arrived, since the VALU has read its pair",
                             name_of({std::uint16_t(code)}, cfg.target())),
                      {.lines = {format("s_wait_alu {}(0)", counter_names[writer])}});
  }
  if (by_valu) state.kept[code] = state.kept[code ^ 1] = true;
}

// The other side of a call cannot know what is unsettled.
void hand_over(const Cfg& cfg, const Step& step, SgprState& state, Reporter* reporter) {
  std::string fix;
  for (unsigned writer = 0; writer < writer_count; ++writer) {
    if (state.unsettled[writer].any()) fix += format(" {}(0)", counter_names[writer]);
  }
  state.unsettled = {};
  if (fix.empty() || reporter == nullptr) return;
  reporter
      ->at(step.offset, Severity::warning, "calling-convention",
           format("this leaves '{}' while new values of SGPRs may not have arrived", cfg.function->name))
      .remedy.lines = {"s_wait_alu" + fix};
}

void execute(const Cfg& cfg, const Step& step, SgprState& state, Reporter* reporter) {
  if (step.is(Trait::alu_wait)) {
    for (unsigned i = 0; i < writer_count; ++i) {
      if (step.is(drainers[i])) state.unsettled[i].reset();
    }
  }
  // An instruction that takes a base or a descriptor from SGPRs waits for all of them.
  if (step.is(Trait::smem) || step.is(Trait::buffer) || step.is(Trait::image) || step.is(Trait::idle_wait))
    state.unsettled = {};
  if (!step.is(Trait::salu) && !step.is(Trait::valu)) return;
  for (const Use& use : cfg.uses_of(step)) {
    if (!use.is(Role::read)) continue;
    for (unsigned code = use.code; code < std::min(use.end(), guarded_codes); ++code)
      read(cfg, step, code, state, reporter);
  }
  if (step.exit == Exit::call || step.exit == Exit::tail_call || step.exit == Exit::leave)
    hand_over(cfg, step, state, reporter);
  for (const Use& use : cfg.uses_of(step)) {
    if (!use.is(Role::written)) continue;
    for (unsigned code = use.code; code < std::min(use.end(), guarded_codes); ++code) {
      for (auto& unsettled : state.unsettled) unsettled[code] = false;
      state.unsettled[step.is(Trait::salu) ? salu : code >= vcc_code ? valu_to_vcc : valu][code] = state.kept[code];
    }
  }
  if (step.exit == Exit::call) state = {~std::bitset<guarded_codes>()};
}

}  // namespace

void check_sgpr_reads(const Cfg& cfg, Reporter& reporter) {
  std::vector<SgprState> inputs(cfg.blocks.size());
  if (cfg.returns && cfg.has_entry()) inputs[cfg.entry_block].kept.set();
  const auto walk = [&](std::uint32_t block, Reporter* to) {
    SgprState state = inputs[block];
    unsigned lds_nops = 0;
    for (std::uint32_t i = cfg.blocks[block].first; i < cfg.blocks[block].end; ++i) {
      // Enough of these in a row make the VALU forget what it has kept.
      lds_nops = cfg.steps[i].is(Trait::lds_nop) ? lds_nops + 1 : 0;
      if (lds_nops >= (cfg.target().wave32 ? 4 : 8)) state.kept.reset();
      execute(cfg, cfg.steps[i], state, to);
    }
    return state;
  };
  Worklist work(cfg.blocks.size(), false);
  for (std::uint32_t i = 0; i < cfg.blocks.size(); ++i) work.add(i);
  while (const auto block = work.take()) {
    const SgprState output = walk(*block, nullptr);
    for (const std::uint32_t next : cfg.blocks[*block].successors) {
      if (inputs[next].absorb(output)) work.add(next);
    }
  }
  for (std::uint32_t i = 0; i < cfg.blocks.size(); ++i) walk(i, &reporter);
}

}  // namespace wavesmith::core
