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
  analysis.diagnostics = visit_input(input, options, analyzer(analysis), analysis.files);
  analysis.ok = !has_error(analysis.diagnostics);
  return analysis;
}

Analysis analyze(const CodeObject& object, const CheckOptions& options) {
  Analysis analysis{.ok = true};
  visit_object(object, options, analyzer(analysis));
  return analysis;
}

}  // namespace wavesmith
