// The highest registers in all the code that a kernel can reach, through direct calls too.
#pragma once

#include <map>

#include "program/cfg.hpp"

namespace wavesmith::core {

/// The first use of the highest register of a file.
struct Peak {
  unsigned used = 0;  // one more than that register
  Use use;
  const Function* function = nullptr;
  std::uint32_t offset = 0;
};

struct Peaks {
  Peak vgprs, agprs, sgprs;
  bool uses_vcc = false;
  bool resizes_vgprs = false;
};

/// Follows each function once, however many kernels call it.
class Reach {
 public:
  explicit Reach(const Program& program) : program_(program) {}

  Peaks from(const Cfg& kernel);

 private:
  struct Summary {
    Peaks peaks;
    std::vector<const Function*> callees;
    std::size_t last_visit = 0;
  };

  [[nodiscard]] Summary summarize(const Cfg& cfg, const Function& function) const;
  Summary& summary_of(const Function& callee, const Target& target);

  const Program& program_;
  std::optional<CfgBuilder> builder_;
  std::map<std::pair<const Function*, bool>, Summary> summaries_;  // for each wave size
  std::size_t visits_ = 0;
};

}  // namespace wavesmith::core
