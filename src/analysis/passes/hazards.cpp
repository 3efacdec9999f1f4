// Missing wait states. Some pairs of instructions must stand apart, and the hardware does not see to it. On gfx9:
//
//   v_readfirstlane_b32 s4, v0                  the first: the VALU writes an SGPR
//   s_nop 1                                     two wait states
//   buffer_load_dword v1, off, s[0:3], s4       the second reads it, and needs five, so `s_nop 2` is missing
//
// Each row of isa/hazards.isa names a first, a second, the register that they share, and a distance. This is forward
// data flow. A first opens a window, which closes when the distance is covered or the register is written again, and a
// second that meets an open window is reported. Where paths meet, the windows are united and the shorter distance
// stands. Distances are small and can only fall, so each block is walked a bounded number of times.
//
// An MFMA can't start until the one before has made its passes. A window counts that time apart, and a distance that
// only this time covers is a pedantic finding, since the guides count instructions.
#include <algorithm>
#include <bit>
#include <ranges>
#include <tuple>
#include <utility>

#include "analysis/check.hpp"
#include "assembler/one_line.hpp"
#include "base/format.hpp"

namespace wavesmith::core {
namespace {

constexpr std::uint32_t caller = ~0U;

// The first code, and the one past the last.
std::pair<unsigned, unsigned> codes_of(RegisterFile file, const Target& target) {
  const bool agprs = has(target, Feature::agprs);
  switch (file) {
    case RegisterFile::vector: return {first_vgpr_code, tracked_code_count};
    case RegisterFile::vgpr: return {first_vgpr_code, agprs ? first_agpr_code : tracked_code_count};
    case RegisterFile::agpr: return {first_agpr_code, tracked_code_count};
    case RegisterFile::sgpr: return {0, first_constant_code};
    case RegisterFile::numbered: return {0, vcc_code};
    case RegisterFile::s102: return {102, 103};
    case RegisterFile::s103: return {103, 104};
    case RegisterFile::vcc: return {vcc_code, vcc_code + 2};
    case RegisterFile::exec: return {exec_code, exec_code + 2};
    case RegisterFile::m0: return {m0_code(target), m0_code(target) + 1};
    case RegisterFile::hwreg: return {first_hwreg_code, first_hwreg_code + hwreg_count};
    case RegisterFile::none: break;
  }
  return {0, 0};
}

// For 2, 4, 8 and 16 passes.
std::uint8_t passes_index(const Step& step) {
  if (!step.is(Trait::mfma)) return 0;
  const unsigned index = step.is(Trait::passes16) ? 3 : step.is(Trait::passes8) ? 2 : step.is(Trait::passes4) ? 1 : 0;
  return std::uint8_t(std::min(index + (step.is(Quality::byte_format) ? 1 : 0), 3U));
}

// 0 for any other instruction than an MFMA.
std::uint8_t pipeline_of(const Step& step) {
  return !step.is(Trait::mfma) ? 0 : step.is(Trait::xdl) ? 1 : step.is(Trait::sgemm) ? 2 : 3;
}

std::string_view base_mnemonic(unsigned form) {
  const std::string_view name = view(form_table[form].spelling);
  return name.ends_with("_e32") || name.ends_with("_e64") || name.ends_with("_dpp") ? name.substr(0, name.size() - 4)
                                                                                    : name;
}

// Of the registers from `code` on, the bits of those in a range.
std::uint32_t bits_in(unsigned code, unsigned dwords, unsigned first, unsigned end) {
  first = std::max(first, code);
  end = std::min(end, code + dwords);
  return first >= end ? 0 : std::uint32_t(((std::uint64_t{1} << (end - first)) - 1) << (first - code));
}

struct Window {
  std::uint16_t rule = 0;  // in RuleTable::hazards
  std::uint16_t code = 0;
  std::uint8_t dwords = 0, halves = both_halves;
  std::uint8_t passes = 0;      // the first's index
  bool armed = false;           // the rule's `via` has been passed, or it has none
  std::uint32_t registers = 1;  // those that nothing has written again
  std::uint16_t form = 0;       // the first's, if the rule compares opcodes
  std::uint16_t partner = 0;    // for `paired`: a VGPR that was written after the `via`

  std::array<std::uint8_t, 2> covered{};
  std::uint8_t stalled = 0;             // further wait states that MFMAs have spent waiting for one another
  std::uint8_t pipeline = 0, busy = 0;  // for how many more the last MFMA holds its pipeline
  std::uint32_t cause = caller;

  [[nodiscard]] auto key() const {
    return std::tie(rule, code, registers, dwords, halves, passes, armed, form, partner);
  }
  [[nodiscard]] std::uint32_t shared_with(const Use& use) const {
    if (use.code >= code + dwords || (use.halves & halves) == 0) return 0;
    return bits_in(code, dwords, use.code, use.end()) & registers;
  }

  // Returns whether the other is nearer in any way.
  bool absorb(const Window& other) {
    const auto progress = [&] { return std::tuple(covered, stalled, busy); };
    const auto before = progress();
    const unsigned timed = std::min(covered[0] + stalled, other.covered[0] + other.stalled);
    if (other.covered[0] < covered[0]) cause = other.cause;
    covered = {std::min(covered[0], other.covered[0]), std::min(covered[1], other.covered[1])};
    stalled = std::uint8_t(timed - covered[0]);
    busy = pipeline == other.pipeline ? std::min(busy, other.busy) : 0;
    return progress() != before;
  }
};

// Returns whether that changes the list.
bool add_window(std::vector<Window>& windows, const Window& window) {
  for (Window& each : windows) {
    if (each.code == window.code && each.rule == window.rule && each.key() == window.key()) return each.absorb(window);
  }
  windows.push_back(window);
  return true;
}

struct Shortfall {
  const HazardRow* row;
  Grade grade;
  std::uint32_t cause;
  unsigned code;
  bool overwrites;
  unsigned needed, present;

  [[nodiscard]] unsigned missing() const { return needed - present; }
  // Whether the two are mended by the same kind of instruction.
  [[nodiscard]] bool is_like(const Shortfall& other) const {
    return row->fix == other.row->fix && row->distances[0].in_wait_states == other.row->distances[0].in_wait_states;
  }
};

class Hazards {
 public:
  Hazards(const Cfg& cfg, RuleTable& rules)
      : cfg_(cfg),
        rules_(rules),
        rows_(rules.hazards()),
        nop_mask_((1U << value_of(cfg.target(), Property::nop_bits)) - 1) {
    // Most rules have no second in most functions.
    std::uint32_t qualities = 0;
    for (const Step& step : cfg.steps) {
      possible_ |= rules.of_form(step.form).second_of;
      qualities |= step.qualities;
    }
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const HazardRow& row = *rows_[i];
      if ((row.second.with & ~qualities) != 0 || (row.wave64 && cfg.target().wave32)) possible_[i] = false;
      if (possible_[i] && row.has_via)
        possible_[i] = std::ranges::any_of(cfg.steps, [&](const Step& step) { return step.meets(row.via); });
    }
  }

  void run(Reporter& reporter) {
    if (possible_.none()) return;
    mending_ = reporter.is_mending();
    std::vector<std::vector<Window>> inputs(cfg_.blocks.size());
    const bool is_called = cfg_.has_entry() && cfg_.function->origin == Function::Origin::function;
    for (std::size_t i = 0; i < rows_.size() && is_called; ++i) {
      if (possible_[i] && rows_[i]->from_caller)
        inputs[cfg_.entry_block].push_back({.rule = std::uint16_t(i), .armed = true});
    }
    std::vector<bool> troubled(cfg_.blocks.size());
    Worklist work(cfg_.blocks.size(), false);
    for (std::uint32_t i = 0; i < cfg_.blocks.size(); ++i) work.add(i);
    while (const auto index = work.take()) {
      troubled[*index] = walk(cfg_.blocks[*index], inputs[*index], nullptr);
      for (const std::uint32_t next : cfg_.blocks[*index].successors) {
        for (const Window& window : open_) {
          if (add_window(inputs[next], window)) work.add(next);
        }
      }
    }
    for (std::uint32_t i = 0; i < cfg_.blocks.size(); ++i) {
      if (troubled[i]) walk(cfg_.blocks[i], inputs[i], &reporter);
    }
  }

 private:
  // Returns whether any second comes too soon.
  bool walk(const Block& block, const std::vector<Window>& input, Reporter* reporter) {
    open_ = input;
    bool troubled = false;
    for (index_ = block.first; index_ < block.end; ++index_) {
      step_ = &cfg_.steps[index_];
      uses_ = cfg_.uses_of(*step_);
      pipeline_ = pipeline_of(*step_);
      const FormRules& rules = rules_.of_form(step_->form);
      if (mending_) find_shortfalls(rules);
      if (!mending_ && !open_.empty()) pass_windows(rules);
      if (!shortfalls_.empty()) {
        troubled = true;
        if (reporter != nullptr) report(*reporter);
        if (mending_) pass_remedies();
      }
      if (mending_) pass_windows(rules);
      shortfalls_.clear();
      for (const std::uint16_t rule : rules.firsts) {
        if (possible_[rule] && step_->meets(rows_[rule]->first)) open(rule);
      }
      if (step_->exit == Exit::call) open_.clear();
    }
    return troubled;
  }

  void find_shortfalls(const FormRules& rules) {
    for (const Window& window : open_) {
      if (rules.second_of[window.rule] && window.armed) is_hit(*rows_[window.rule], window);
    }
  }

  void pass_windows(const FormRules& rules) {
    Window* end = open_.data();
    for (Window& window : std::span(open_)) {
      const HazardRow& row = *rows_[window.rule];
      if (pipeline_ != 0 && pipeline_ == window.pipeline)
        window.stalled = std::uint8_t(std::min(window.stalled + window.busy, 64));
      const bool hit = rules.second_of[window.rule] && window.armed && is_hit(row, window);
      // Without no-ops to end it, one fault would be reported at every later second.
      if (!(hit && row.fix != 0) && advance(row, window)) *end++ = window;
    }
    open_.resize(std::size_t(end - open_.data()));
    if (spawned_.empty()) return;
    for (const Window& window : spawned_) add_window(open_, window);
    spawned_.clear();
  }

  void hold_pipeline(Window& window) const {
    if (pipeline_ == 0) return;
    window.pipeline = pipeline_;
    window.busy = std::uint8_t((2U << passes_index(*step_)) - 1);
  }

  void open(std::uint16_t rule) {
    const HazardRow& row = *rows_[rule];
    Window window{.rule = rule, .passes = passes_index(*step_), .armed = !row.has_via, .cause = index_};
    if (row.distances[0].by_passes[window.passes] == 0) return;
    if (row.relation == Relation::same_opcode || row.relation == Relation::other_opcode) window.form = step_->form;
    hold_pipeline(window);
    // One that counts wait states closes soon, and is not worth a search for its like.
    const auto add = [&] {
      row.distances[0].in_wait_states ? open_.push_back(window) : void(add_window(open_, window));
    };
    if (row.first_roles == 0) return add();
    const auto [first, end] = codes_of(row.file, cfg_.target());
    for (const Use& use : uses_) {
      if ((use.roles & row.first_roles) == 0 || use.code >= end || use.end() <= first) continue;
      window.code = use.code;
      window.dwords = use.dwords;
      window.halves = use.halves;
      window.registers = bits_in(use.code, use.dwords, first, end);
      add();
    }
  }

  // Returns whether the window is still open after the step.
  bool advance(const HazardRow& row, Window& window) {
    std::uint32_t overwritten = 0;
    for (const Use& use : uses_) {
      if (use.is(Role::written) && !use.is(Role::kept)) overwritten |= window.shared_with(use);
    }
    if (row.has_via) follow_via(row, window, overwritten);
    window.registers &= ~overwritten;
    if (window.registers == 0) return false;
    if (row.rewrites && !window.armed) return true;
    for (unsigned i = 0; i < row.distance_count; ++i) {
      const Separation& distance = row.distances[i];
      unsigned length = step_->is(Trait::nop) ? (step_->word & nop_mask_) + 1 : 1;
      if (i == 0) window.busy -= std::min<unsigned>(window.busy, length);
      if (!distance.in_wait_states) length = step_->meets(distance.counted) ? 1 : 0;
      if (length == 0) continue;
      if (i >= window.covered.size() || window.covered[i] + length >= distance.by_passes[window.passes]) return false;
      window.covered[i] += length;
    }
    if (row.distances[0].in_wait_states) hold_pipeline(window);
    return row.within == 0 || window.partner != 0 || window.covered[0] < row.within;
  }

  void follow_via(const HazardRow& row, Window& window, std::uint32_t overwritten) {
    if (!window.armed && step_->meets(row.via)) {
      window.armed = !row.rewrites;
      if (!row.rewrites || overwritten == 0) return;
      Window& next = spawned_.emplace_back(window);
      next.armed = true;
      next.registers = overwritten;
      next.cause = index_;
    } else if (row.relation == Relation::paired && window.armed && window.partner == 0 && overwritten == 0 &&
               step_->meets(row.first)) {
      for (const Use& use : uses_) {
        if (!use.is(Role::written) || use.code < first_vgpr_code) continue;
        Window& next = spawned_.emplace_back(window);
        next.partner = use.code;
        next.covered = {};
      }
    }
  }

  [[nodiscard]] bool is_related(Relation relation, const Window& window, const Use& use) const {
    const bool aligned = window.code == use.code && window.dwords == use.dwords;
    switch (relation) {
      case Relation::aligned: return aligned;
      case Relation::shifted: return !aligned;
      case Relation::other_passes: return aligned && window.passes != passes_index(*step_);
      case Relation::same_opcode: return base_mnemonic(window.form) == base_mnemonic(step_->form);
      case Relation::other_opcode: return base_mnemonic(window.form) != base_mnemonic(step_->form);
      case Relation::paired:
        return window.partner != 0 && std::ranges::any_of(uses_, [&](const Use& other) {
                 return other.is(Role::named) && &other != &use && other.overlaps({window.partner});
               });
      case Relation::any: break;
    }
    return true;
  }

  bool is_hit(const HazardRow& row, const Window& window) {
    if (!step_->meets(row.second)) return false;
    const auto note = [&](std::uint32_t registers, bool overwrites) {
      const unsigned needed = row.distances[0].by_passes[window.passes];
      const Grade grade{row.grade.warning, row.grade.pedantic || window.covered[0] + window.stalled >= needed};
      shortfalls_.push_back({&row, grade, window.cause, unsigned(window.code + std::countr_zero(registers)), overwrites,
                             needed, window.covered[0]});
      return true;
    };
    if (row.second_roles == 0) return note(window.registers, false);
    for (const Use& use : uses_) {
      const std::uint32_t shared = (use.roles & row.second_roles) != 0 ? window.shared_with(use) : 0;
      if (shared != 0 && is_related(row.relation, window, use))
        return note(shared, (use.roles & row.second_roles & ~mask_of(Role::written, Role::result)) == 0);
    }
    return false;
  }

  [[nodiscard]] std::string filled(std::string_view text, unsigned code) const {
    std::string result;
    for (const char byte : text) byte == '$' ? result += name_of({std::uint16_t(code)}, cfg_.target()) : result += byte;
    return result;
  }

  [[nodiscard]] Remedy remedy_for(const Shortfall& found) const {
    const HazardRow& row = *found.row;
    const auto missing = std::uint16_t(found.missing());
    if (row.fix == 0)
      return row.distances[0].in_wait_states ? Remedy{.wait_states = missing} : Remedy{.vector_slots = missing};
    const std::string_view text = hazard_texts[row.fix].text;
    // With banks, one name is not one register as a source and as a result.
    if (step_->banks != 0 && text.find('$') != std::string_view::npos) return {};
    const auto source =
        std::ranges::find_if(uses_, [](const Use& use) { return use.is(Role::src0) && use.code >= first_vgpr_code; });
    return {.lines = {filled(text, source == uses_.end() ? first_vgpr_code : source->code)}};
  }

  // Takes the windows through the remedies of the step at hand, as they were before it.
  void pass_remedies() {
    Remedy remedy;
    for (const Shortfall& found : shortfalls_) remedy.unite(remedy_for(found));
    const std::string text = rules_.text_of(remedy);
    const auto own = std::tuple(step_, uses_, pipeline_);
    for (const auto line : std::views::split(text, '\n')) {
      const Instruction code = assemble_line({line.begin(), line.end()}, cfg_.target());
      const Step inserted{.word = load<std::uint32_t>(code.bytes.data()),
                          .qualities = qualities_of(code, accesses_of(code, cfg_.target()), cfg_.target()),
                          .form = code.form};
      std::tie(step_, uses_, pipeline_) = std::tuple(&inserted, std::span<const Use>(), 0);
      auto end = open_.begin();
      for (Window& window : open_) {
        if (advance(*rows_[window.rule], window)) *end++ = window;
      }
      open_.erase(end, open_.end());
      std::tie(step_, uses_, pipeline_) = own;
    }
  }

  [[nodiscard]] std::string explain(const Shortfall& found) const {
    const HazardRow& row = *found.row;
    if (row.says != 0) return filled(hazard_texts[row.says].text, found.code);
    const std::string name = name_of({std::uint16_t(found.code)}, cfg_.target());
    const bool written = (row.first_roles & mask_of(Role::written)) != 0 && found.cause != caller &&
                         std::ranges::any_of(cfg_.uses_of(cfg_.steps[found.cause]), [&](const Use& use) {
                           return use.is(Role::written) && use.overlaps({std::uint16_t(found.code)});
                         });
    const std::string event = found.cause == caller  ? "its caller's last instruction"
                              : row.first_roles == 0 ? "an earlier instruction"
                                                     : format("{} is {}", name, written ? "written" : "read");
    const std::string action =
        row.second_roles == 0 ? "this" : format("{} {}", found.overwrites ? "overwriting" : "reading", name);
    return format("{} needs {} {}{} after {}, but has {}", action, found.needed,
                  row.distances[0].in_wait_states ? "wait state" : "VALU instruction", found.needed == 1 ? "" : "s",
                  event, found.present);
  }

  // The gravest comes first, and another only if the fixes so far would not mend it too.
  void report(Reporter& reporter) {
    const auto order = [](const Shortfall& each) {
      return std::tuple(each.grade.rank(), std::string_view(each.row->rule), ~each.missing(), each.code, each.cause);
    };
    std::ranges::stable_sort(shortfalls_, {}, order);
    for (auto found = shortfalls_.begin(); found != shortfalls_.end(); ++found) {
      if (std::any_of(shortfalls_.begin(), found, [&](const Shortfall& earlier) {
            return earlier.is_like(*found) && (found->row->fix != 0 || earlier.missing() >= found->missing());
          }))
        continue;
      Problem& problem = reporter.between(found->cause == caller ? *step_ : cfg_.steps[found->cause], *step_,
                                          found->grade, found->row->rule, explain(*found), remedy_for(*found));
      if (found->cause == caller) problem.cause.reset();
    }
  }

  const Cfg& cfg_;
  RuleTable& rules_;
  std::span<const HazardRow* const> rows_;
  unsigned nop_mask_;
  HazardSet possible_;
  bool mending_ = false;
  std::vector<Window> open_, spawned_;

  // Of the step at hand.
  std::uint32_t index_ = 0;
  const Step* step_ = nullptr;
  std::span<const Use> uses_;
  std::uint8_t pipeline_ = 0;
  std::vector<Shortfall> shortfalls_;
};

}  // namespace

void check_hazards(const Cfg& cfg, RuleTable& rules, Reporter& reporter) { Hazards(cfg, rules).run(reporter); }

}  // namespace wavesmith::core
