#include "analysis/summary.hpp"
#include "api/cpp/visit.hpp"

namespace wavesmith {
namespace {

core::ProgramVisitor analyzer(Analysis& analysis) {
  return [&analysis](const core::LoadedProgram& loaded) { add_summaries(loaded, analysis.kernels); };
}

}  // namespace

Analysis analyze(const AssemblyInput& input, const CheckOptions& options) {
  Analysis analysis;
  const auto each_in_turn = [&](std::size_t count, const core::ProgramLoader& load) {
    for (std::size_t i = 0; i < count; ++i) load(i, analyzer(analysis));
  };
  analysis.diagnostics = visit_input(input, options, each_in_turn, analysis.files);
  analysis.ok = !has_error(analysis.diagnostics);
  return analysis;
}

Analysis analyze(const CodeObject& object, const CheckOptions& options) {
  Analysis analysis{.ok = true};
  visit_object(object, options, analyzer(analysis));
  return analysis;
}

}  // namespace wavesmith
