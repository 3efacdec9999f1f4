#include "api/cpp/visit.hpp"

#include <algorithm>
#include <iterator>

#include "api/cpp/binary.hpp"
#include "api/cpp/target.hpp"
#include "base/printable.hpp"
#include "program/source_map.hpp"

namespace wavesmith {

using namespace core;

void visit_object(const CodeObject& object, const CheckOptions& options, const ProgramVisitor& visit) {
  const CodeObject::State& state = BinaryAccess::state(object);
  visit_file(state.elf, overridden(state.target, options.input.target), state.name, options.kernel, visit);
}

std::vector<Diagnostic> visit_input(const AssemblyInput& input, const CheckOptions& options, const InputVisitor& take,
                                    std::vector<std::string>& files, Purpose purpose) {
  if (options.input.insert_waits)
    throw_error("`insert_waits` is only for assembling: do that first, and pass the result");
  const std::string name = display_name(input);
  if (!input.contents && input.name != "-") files.push_back(input.name);
  const bool read_in_parts = !input.contents && names_container(input.name);
  const InputFile file = read_in_parts ? InputFile() : open_source(input);
  if (read_in_parts || is_container(file.bytes())) {
    const Limits& limits = options.input.limits;
    const Binary binary = !read_in_parts ? Binary::view(file.bytes().first(file.original_size()), name, limits)
                          : options.input.file_access ? Binary::open(name, limits)
                                                      : open_alone(name, limits);
    std::ranges::move(binary.files(), std::back_inserter(files));
    const std::string& mcpu = options.input.target.mcpu;
    const std::vector<std::size_t> chosen = binary.find({mcpu, binary.size() > 1 ? options.kernel : ""});
    if (purpose == Purpose::running && chosen.size() > 1)
      (void)binary.select({mcpu, options.kernel});  // throws, and lists them
    take(chosen.size(), [&](std::size_t i, const ProgramVisitor& visit) {
      visit_object(binary.object(chosen[i], mcpu), options, visit);
    });
    const std::vector<std::string> skipped = binary.skipped();
    if (skipped.empty()) return {};
    std::vector<std::string> lines;
    std::ranges::transform(skipped, std::back_inserter(lines), printable);
    return {{Severity::warning, {name}, "some entries are skipped:" + list_candidates(lines)}};
  }
  SourceMap map;
  const Unit unit =
      assemble_unit(input, file.text(), options.input, &map, nullptr, {.checking = purpose == Purpose::checking});
  files.insert(files.end(), unit.as->dependencies.begin(), unit.as->dependencies.end());
  if (unit.as->error_count == 0)
    take(1, [&](std::size_t, const ProgramVisitor& visit) {
      visit_assembled(unit.object, map, name, options.kernel, visit);
    });
  return std::move(unit.as->diagnostics);
}

void require_baseline(std::span<const Diagnostic> diagnostics) {
  for (const Diagnostic& each : diagnostics) {
    if (each.severity == Severity::error)
      throw_error("the baseline does not assemble: {}:{}: {}", each.location.file, each.location.line, each.message);
  }
}

bool has_error(std::span<const Diagnostic> diagnostics) {
  return std::ranges::any_of(diagnostics, [](const Diagnostic& each) { return each.severity == Severity::error; });
}

}  // namespace wavesmith
