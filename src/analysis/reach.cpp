#include "analysis/reach.hpp"

#include <algorithm>
#include <utility>

#include "analysis/registers.hpp"

namespace wavesmith::core {
namespace {

void raise(Peak& peak, const Peak& other) {
  if (other.used > peak.used) peak = other;
}

}  // namespace

Reach::Summary Reach::summarize(const Cfg& cfg, const Function& function) const {
  const Extents files = empty_extents(cfg.target());
  Summary summary;
  Peaks& peaks = summary.peaks;
  for (const Step& step : cfg.steps) {
    for (const Use& use : cfg.uses_of(step)) {
      const auto note = [&](const FileExtent& file, Peak& peak) {
        if (file.holds(use)) raise(peak, {use.end() - file.first_code, use, &function, step.offset});
      };
      note(files.vgprs, peaks.vgprs);
      note(files.agprs, peaks.agprs);
      note(files.sgprs, peaks.sgprs);
      peaks.uses_vcc |= use.code == vcc_code;
    }
    peaks.resizes_vgprs |= step.is(Trait::resizes_vgprs);
    if (step.exit != Exit::call && step.exit != Exit::tail_call) continue;
    const Site entry{function.entry.section, step.target};
    const auto callee = std::ranges::lower_bound(program_.functions, entry, {}, &Function::entry);
    if (callee != program_.functions.end() && callee->entry == entry) summary.callees.push_back(&*callee);
  }
  return summary;
}

Reach::Summary& Reach::summary_of(const Function& callee, const Target& target) {
  const auto [found, is_new] = summaries_.try_emplace({&callee, target.wave32});
  if (is_new) {
    if (!builder_) builder_.emplace(program_);
    Function called = callee;
    called.target = target;
    found->second = summarize(builder_->build(called), callee);
  }
  return found->second;
}

Peaks Reach::from(const Cfg& kernel) {
  Summary all = summarize(kernel, *kernel.function);
  ++visits_;
  while (!all.callees.empty()) {
    Summary& next = summary_of(*all.callees.back(), kernel.target());
    all.callees.pop_back();
    if (std::exchange(next.last_visit, visits_) == visits_) continue;
    raise(all.peaks.vgprs, next.peaks.vgprs);
    raise(all.peaks.agprs, next.peaks.agprs);
    raise(all.peaks.sgprs, next.peaks.sgprs);
    all.peaks.uses_vcc |= next.peaks.uses_vcc;
    all.peaks.resizes_vgprs |= next.peaks.resizes_vgprs;
    all.callees.insert(all.callees.end(), next.callees.begin(), next.callees.end());
  }
  return all.peaks;
}

}  // namespace wavesmith::core
