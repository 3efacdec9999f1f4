// The highest registers in all the code that a kernel can reach, through direct calls too.
#pragma once

#include <map>

#include "analysis/flow.hpp"

namespace wavesmith::core {

/// The first use of the highest register of a file.
struct Peak {
  unsigned used = 0;  // one more than that register
  Use use;
  const Routine* routine = nullptr;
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
  Reach(const ObjectCode& program, Model& model) : program_(program), model_(model) {}

  Peaks from(const Flow& kernel);

 private:
  struct Summary {
    Peaks peaks;
    std::vector<const Routine*> callees;
    std::size_t last_visit = 0;
  };

  [[nodiscard]] Summary summarize(const Flow& flow, const Routine& routine) const;
  Summary& summary_of(const Routine& callee, const Target& target);

  const ObjectCode& program_;
  Model& model_;
  std::optional<Tracer> tracer_;
  std::map<std::pair<const Routine*, bool>, Summary> summaries_;  // for each wave size
  std::size_t visits_ = 0;
};

}  // namespace wavesmith::core
