// Missing wait states. Some pairs of instructions must stand apart, and the hardware does not see to it. On gfx9:
//
//   v_readfirstlane_b32 s4, v0                  the first: the VALU writes an SGPR
//   s_nop 1                                     two wait states
//   buffer_load_dword v1, off, s[0:3], s4       the second reads it, and needs five, so `s_nop 2` is missing
//
// Each row of isa/hazards.isa names a first, a second, the register that they share, and a distance. From each
// instruction that can be a second, a search runs backwards along every path. A path ends when it has covered the
// distance, or when the register has been written again. Of the firsts that it meets too soon, the worst is reported.
// Most searches never start, since the function has no first for the row, or none that touches the register.
#include <algorithm>
#include <tuple>

#include "analysis/check.hpp"
#include "base/format.hpp"

namespace wavesmith::core {
namespace {

// Distances that count only some instructions could reach back without end.
constexpr unsigned longest_search = 512;
constexpr unsigned short_reach = 5;

// The first code, and the one past the last.
std::pair<unsigned, unsigned> codes_of(RegisterFile file, const Target& target) {
  const bool agprs = has(target, Feature::agprs);
  switch (file) {
    case RegisterFile::vector: return {first_vgpr_code, tracked_code_count};
    case RegisterFile::vgpr: return {first_vgpr_code, agprs ? first_agpr_code : tracked_code_count};
    case RegisterFile::agpr: return {first_agpr_code, tracked_code_count};
    case RegisterFile::sgpr: return {0, first_constant_code};
    case RegisterFile::vcc: return {vcc_code, vcc_code + 2};
    case RegisterFile::exec: return {exec_code, exec_code + 2};
    case RegisterFile::m0: return {m0_code(target), m0_code(target) + 1};
    case RegisterFile::hwreg: return {first_hwreg_code, first_hwreg_code + hwreg_count};
    case RegisterFile::none: break;
  }
  return {0, 0};
}

unsigned passes_index(const Step& step) {
  const unsigned index = step.is(Trait::passes16) ? 3 : step.is(Trait::passes8) ? 2 : step.is(Trait::passes4) ? 1 : 0;
  return std::min(index + (step.is(Quality::byte_format) ? 1 : 0), 3U);
}

std::string_view base_mnemonic(const Step& step) {
  const std::string_view name = step.mnemonic();
  return name.ends_with("_e32") || name.ends_with("_e64") || name.ends_with("_dpp") ? name.substr(0, name.size() - 4)
                                                                                    : name;
}

// The bits of `of`'s registers that `other` covers.
std::uint64_t shared_bits(const Use& of, const Use& other) {
  if (!of.overlaps(other) || (of.halves & other.halves) == 0) return 0;
  const unsigned first = std::max(of.code, other.code);
  return ((std::uint64_t{1} << (std::min(of.end(), other.end()) - first)) - 1) << (first - of.code);
}

struct Shortfall {
  const HazardRow* row = nullptr;
  const Step* cause = nullptr;
  unsigned code = 0;
  bool overwrites = false;
  unsigned needed = 0, present = 0;

  [[nodiscard]] auto rank() const { return std::pair(!row->warning, needed - present); }
};

class Search {
 public:
  Search(const Cfg& cfg, RuleTable& rules)
      : cfg_(cfg),
        rules_(rules),
        nop_mask_((1U << value_of(cfg.target(), Property::nop_bits)) - 1),
        hazards_(rules.hazards().size()) {
    for (const Step& step : cfg.steps) possible_ |= rules.of_form(step.form).first_of;
    for (std::size_t i = 0; i < rules.hazards().size(); ++i) {
      Hazard& rule = hazards_[i];
      rule.row = rules.hazards()[i];
      if (!possible_[i]) continue;
      std::tie(rule.first, rule.end) = codes_of(rule.row->file, cfg.target());
      for (const Separation& distance : rule.row->distances) {
        if (const unsigned most = std::ranges::max(distance.by_passes); most != 0) rule.reach[rule.distances++] = most;
      }
      if (rule.reach[0] > short_reach) find_touched(rule);
    }
  }

  void run(Reporter& reporter) {
    for (std::uint32_t block = 0; block < cfg_.blocks.size(); ++block) {
      for (std::uint32_t index = cfg_.blocks[block].first; index < cfg_.blocks[block].end; ++index) {
        second_ = &cfg_.steps[index];
        worst_ = {};
        for (const unsigned rule : rules_.of_form(second_->form).second_of) {
          if (possible_[rule]) try_rule(hazards_[rule], block, index);
        }
        if (worst_.row != nullptr) report(reporter);
      }
    }
  }

 private:
  using Covered = std::array<std::uint8_t, std::tuple_size_v<decltype(HazardRow::distances)>>;

  struct Hazard {
    const HazardRow* row = nullptr;
    unsigned first = 0, end = 0;  // the codes of its register file
    unsigned distances = 0;
    Covered reach{};
    std::bitset<tracked_code_count> touched;  // by any first instruction; it spares most long searches
  };

  // A path backwards from before `end`.
  struct Path {
    std::uint32_t block, end;
    std::uint64_t registers;  // those that nothing on the way has written again
    Covered covered;

    bool operator==(const Path&) const = default;
  };

  void find_touched(Hazard& rule) const {
    for (const Step& step : cfg_.steps) {
      if (!rule.row->first.admits(step.form)) continue;
      for (const Use& use : cfg_.uses_of(step)) {
        if ((use.roles & rule.row->first_roles) == 0) continue;
        for (unsigned code = use.code; code < use.end(); ++code) rule.touched[code] = true;
      }
    }
  }

  // A quick look that rules out most searches.
  [[nodiscard]] bool may_conflict(const Hazard& rule, const Use& use, std::uint32_t block, std::uint32_t index) const {
    if (rule.reach[0] > short_reach) {
      bool touched = false;
      for (unsigned code = use.code; code < use.end() && !touched; ++code) touched = rule.touched[code];
      if (!touched) return false;
    }
    if (!rule.row->distances[0].in_wait_states || index - cfg_.blocks[block].first < rule.reach[0]) return true;
    const auto conflicts = [&](const Use& other) {
      return (other.roles & rule.row->first_roles) != 0 && other.overlaps(use);
    };
    return std::any_of(&cfg_.steps[index - rule.reach[0]], &cfg_.steps[index], [&](const Step& step) {
      return rule.row->first.admits(step.form) && std::ranges::any_of(cfg_.uses_of(step), conflicts);
    });
  }

  void try_rule(const Hazard& rule, std::uint32_t block, std::uint32_t index) {
    const HazardRow& row = *rule.row;
    if (!second_->meets(row.second)) return;
    if (row.second_roles == 0) {
      return search(rule, {std::uint16_t(rule.first), 0, std::uint8_t(rule.end - rule.first)}, block, index);
    }
    for (const Use& use : cfg_.uses_of(*second_)) {
      if ((use.roles & row.second_roles) != 0 && use.code >= rule.first && use.code < rule.end &&
          may_conflict(rule, use, block, index))
        search(rule, use, block, index);
    }
  }

  void search(const Hazard& rule, const Use& use, std::uint32_t block, std::uint32_t index) {
    paths_.assign(1, {block, index, use.dwords == 0 ? 1 : shared_bits(use, use), {}});
    unsigned budget = longest_search;
    for (std::size_t next = 0; next < paths_.size(); ++next) {
      Path path = paths_[next];
      const Block& here = cfg_.blocks[path.block];
      bool open = true;
      while (open && path.end > here.first) {
        if (--budget == 0) return;
        open = look_at(rule, use, cfg_.steps[--path.end], path);
      }
      for (std::size_t i = 0; open && i < here.predecessors.size() && paths_.size() < longest_search; ++i) {
        path.block = here.predecessors[i];
        path.end = cfg_.blocks[path.block].end;
        if (std::ranges::find(paths_, path) == paths_.end()) paths_.push_back(path);
      }
    }
  }

  // Returns whether anything before `step` can still matter.
  bool look_at(const Hazard& rule, const Use& use, const Step& step, Path& path) {
    const HazardRow& row = *rule.row;
    if (step.exit == Exit::call) return false;
    if (step.meets(row.first)) compare(rule, use, step, path);
    for (unsigned i = 0; i < rule.distances; ++i) {
      const Separation& distance = row.distances[i];
      unsigned length = step.is(Trait::nop) ? (step.word & nop_mask_) + 1 : 1;
      if (!distance.in_wait_states) length = step.meets(distance.counted) ? 1 : 0;
      if (path.covered[i] + length >= rule.reach[i]) return false;
      path.covered[i] = std::uint8_t(path.covered[i] + length);
    }
    for (const Use& other : cfg_.uses_of(step)) {
      if (other.is(Role::written) && !other.is(Role::kept)) path.registers &= ~shared_bits(use, other);
    }
    return path.registers != 0;
  }

  [[nodiscard]] bool related(Relation relation, const Step& first, const Use& one, const Use& other) const {
    const bool aligned = one.code == other.code && one.dwords == other.dwords;
    switch (relation) {
      case Relation::aligned: return aligned;
      case Relation::shifted: return !aligned;
      case Relation::same_opcode: return base_mnemonic(first) == base_mnemonic(*second_);
      case Relation::other_opcode: return base_mnemonic(first) != base_mnemonic(*second_);
      case Relation::any: break;
    }
    return true;
  }

  void compare(const Hazard& rule, const Use& use, const Step& first, const Path& path) {
    const HazardRow& row = *rule.row;
    Shortfall found{&row, &first, 0, (use.roles & row.second_roles & ~mask_of(Role::written)) == 0};
    if (row.first_roles != 0) {
      std::uint64_t shared = 0;
      for (const Use& other : cfg_.uses_of(first)) {
        const std::uint64_t bits = (other.roles & row.first_roles) != 0 ? shared_bits(use, other) & path.registers : 0;
        if (bits != 0 && related(row.relation, first, other, use)) shared |= bits;
      }
      if (shared == 0) return;
      found.code = use.code + std::countr_zero(shared);
    }
    found.needed = row.distances[0].by_passes[passes_index(first)];
    found.present = path.covered[0];
    if (found.present < found.needed && (worst_.row == nullptr || found.rank() > worst_.rank())) worst_ = found;
  }

  [[nodiscard]] std::string fix() const {
    const HazardRow& row = *worst_.row;
    if (std::ranges::any_of(row.distances, [](const Separation& distance) {
          return (distance.counted.with & mask_of(Quality::drains_valu)) != 0;
        })) {
      return "s_waitcnt_depctr depctr_va_vdst(0)";
    }
    std::string text;
    for (unsigned missing = worst_.needed - worst_.present; missing != 0;) {
      const unsigned part = row.distances[0].in_wait_states ? std::min(missing, nop_mask_ + 1) : 1;
      text += row.distances[0].in_wait_states ? format("\ns_nop {}", part - 1) : "\nv_nop";
      missing -= part;
    }
    return text.substr(1);
  }

  void report(Reporter& reporter) const {
    const HazardRow& row = *worst_.row;
    const std::string name = name_of({std::uint16_t(worst_.code)}, cfg_.target());
    const std::string event =
        row.first_roles == 0
            ? "a change of the wave's state"
            : format("{} is {}", name, (row.first_roles & mask_of(Role::written)) != 0 ? "written" : "read");
    const std::string action =
        row.second_roles == 0 ? "this" : format("{} {}", worst_.overwrites ? "overwriting" : "reading", name);
    reporter.between(*worst_.cause, *second_, row.warning ? Severity::warning : Severity::error, row.rule,
                     format("{} needs {} {}{} after {}, but has {}", action, worst_.needed,
                            row.distances[0].in_wait_states ? "wait state" : "VALU instruction",
                            worst_.needed == 1 ? "" : "s", event, worst_.present),
                     fix());
  }

  const Cfg& cfg_;
  RuleTable& rules_;
  unsigned nop_mask_;
  HazardSet possible_;  // the rules whose first instruction occurs
  std::vector<Hazard> hazards_;
  std::vector<Path> paths_;
  const Step* second_ = nullptr;
  Shortfall worst_;
};

}  // namespace

void check_hazards(const Cfg& cfg, RuleTable& rules, Reporter& reporter) {
  if (!rules.hazards().empty()) Search(cfg, rules).run(reporter);
}

}  // namespace wavesmith::core
