#include <algorithm>

#include "analysis/changes.hpp"
#include "analysis/summary.hpp"
#include "api/cpp/visit.hpp"

namespace wavesmith {
namespace {

std::vector<Diagnostic> visit_in_turn(const AssemblyInput& input, const CheckOptions& options,
                                      const core::ProgramVisitor& visit, std::vector<std::string>& files) {
  const auto each_in_turn = [&](std::size_t count, const core::ProgramLoader& load) {
    for (std::size_t i = 0; i < count; ++i) {
      load(i, visit);
      if (options.progress) options.progress(i + 1, count);
    }
  };
  return visit_input(input, options, each_in_turn, files, Purpose::analyzing);
}

// `load` shows each program to the visitor that it is given.
template <typename Load>
Analysis analyze_loaded(const CheckOptions& options, const AnalyzeOptions& more, Load load) {
  Analysis analysis;
  std::vector<core::KernelFigures> before, after;
  const auto visitor = [&](std::function<void(KernelAnalysis)> take) -> core::ProgramVisitor {
    return [&options, own = AnalyzeOptions{more.lds, std::move(take)}](const core::LoadedProgram& loaded) {
      summarize(loaded, own, options.input.limits);
    };
  };
  load(analysis, visitor([&](KernelAnalysis kernel) {
         if (options.baseline) after.push_back(core::figures_of(kernel));
         more.take ? more.take(std::move(kernel)) : analysis.kernels.push_back(std::move(kernel));
       }));
  analysis.ok = !has_error(analysis.diagnostics);
  if (!options.baseline || !analysis.ok) return analysis;
  const auto keep = [&](const KernelAnalysis& kernel) { before.push_back(core::figures_of(kernel)); };
  require_baseline(visit_in_turn(*options.baseline, options, visitor(keep), analysis.files));
  analysis.changes = core::compare_kernels(before, after);
  analysis.ok = std::ranges::none_of(analysis.changes, &KernelChange::is_regression);
  return analysis;
}

}  // namespace

Analysis analyze(const AssemblyInput& input, const CheckOptions& options, const AnalyzeOptions& more) {
  return analyze_loaded(options, more, [&](Analysis& analysis, const core::ProgramVisitor& visit) {
    analysis.diagnostics = visit_in_turn(input, options, visit, analysis.files);
  });
}

Analysis analyze(const CodeObject& object, const CheckOptions& options, const AnalyzeOptions& more) {
  return analyze_loaded(options, more,
                        [&](Analysis&, const core::ProgramVisitor& visit) { visit_object(object, options, visit); });
}

}  // namespace wavesmith
