#include <algorithm>

#include "api/cpp/visit.hpp"
#include "base/stack.hpp"
#include "emulator/addresses.hpp"
#include "emulator/driver.hpp"

namespace wavesmith {
namespace {

// `load` shows the one program to the visitor that it is given.
template <typename Load>
RunReport run_loaded(const std::vector<RunArgument>& arguments, const RunOptions& options, Load load) {
  RunReport report;
  load(CheckOptions{options.input, options.kernel}, report, [&](const core::LoadedProgram& loaded) {
    core::with_ample_stack([&] { core::emulator::run_program(loaded, arguments, options, report); });
  });
  const auto is_error = [](const RunFinding& each) { return each.diagnostic.severity == Severity::error; };
  report.ok = !has_error(report.diagnostics) && std::ranges::none_of(report.findings, is_error);
  return report;
}

}  // namespace

RunReport run(const AssemblyInput& input, const std::vector<RunArgument>& arguments, const RunOptions& options) {
  return run_loaded(arguments, options,
                    [&](const CheckOptions& choice, RunReport& report, const core::ProgramVisitor& visit) {
                      const auto take = [&](std::size_t, const core::ProgramLoader& load) { load(0, visit); };
                      report.diagnostics = visit_input(input, choice, take, report.files, Purpose::running);
                    });
}

RunReport run(const CodeObject& object, const std::vector<RunArgument>& arguments, const RunOptions& options) {
  return run_loaded(arguments, options, [&](const CheckOptions& choice, RunReport&, const core::ProgramVisitor& visit) {
    visit_object(object, choice, visit);
  });
}

std::uint64_t buffer_address(std::size_t index) { return core::emulator::buffer_address(index); }

}  // namespace wavesmith
