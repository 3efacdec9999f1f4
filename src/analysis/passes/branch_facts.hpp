// What the branches on a path say about scalar registers, and so which paths can't happen.
//
//     s_cmp_eq_u32 s8, 0
//     s_cbranch_scc1 .Lskip       taken: s8 = 0
//     ...                         nothing writes s8
//   .Lskip:
//     s_cmp_gt_u32 s8, 1
//     s_cbranch_scc1 .Lmany       s8 > 1 contradicts that, so no wave takes both branches
//
// A fact compares a register with a constant or with another register. It ends when either is written, or when no
// later branch can test it. A copy, plus or minus a constant, is *linked* to its original, which takes what is learnt
// of it. Sets of facts are interned, so that an analysis can keep one number for each.
#pragma once

#include <bitset>
#include <map>
#include <optional>
#include <vector>

#include "program/cfg.hpp"

namespace wavesmith::core {

class BranchFacts {
 public:
  using Id = std::uint32_t;  // 0 is the empty set

  explicit BranchFacts(const Cfg& cfg);

  [[nodiscard]] bool can_run(std::uint32_t block) const { return starts_[block].has_value(); }
  /// What holds on every path to a block.
  [[nodiscard]] Id at_start(std::uint32_t block) const { return starts_[block].value_or(0); }
  /// From what holds at the start of one block to what holds at that of its successor; nothing if they contradict.
  std::optional<Id> along(Id facts, std::uint32_t from, std::uint32_t to);
  Id common(Id one, Id other);
  [[nodiscard]] bool implies(Id strong, Id weak) const;

  struct Fact {
    static constexpr std::uint8_t no_register = 255;
    static constexpr std::uint8_t link = 255;  // as `bit`: the register is `other` plus `constant`

    // The subject: facts say something about one another only if they agree in these.
    std::uint8_t code = 0, dwords = 1;
    std::uint8_t other = no_register;
    std::uint8_t bit = 0;  // one more than the only bit that is compared

    std::uint8_t outcomes = 0;  // that are possible: less, equal, greater
    bool is_signed = false;
    std::uint32_t constant = 0;

    auto operator<=>(const Fact&) const = default;
  };

 private:
  using Scalars = std::bitset<first_vgpr_code>;

  struct Summary {
    Scalars written, tested_later;
    std::vector<Fact> values;    // that it leaves in registers: constants, and links to values at its start
    std::vector<Fact> if_taken;  // its last instruction, a branch
  };

  [[nodiscard]] Summary summarize(const Block& block) const;
  void find_tested();
  [[nodiscard]] static std::vector<Fact> after(const Summary& block, const std::vector<Fact>& before);
  Id intern(std::vector<Fact> facts);

  const Cfg& cfg_;
  std::vector<Summary> blocks_;
  std::vector<std::optional<Id>> starts_;
  std::map<std::vector<Fact>, Id> ids_;
  std::vector<const std::vector<Fact>*> sets_;
};

}  // namespace wavesmith::core
