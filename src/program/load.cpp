#include "program/load.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/naming_errors.hpp"
#include "base/spelling.hpp"
#include "object/elf/writer.hpp"
#include "object/kernel/lookup.hpp"
#include "program/source_map.hpp"

namespace wavesmith::core {
namespace {

void choose(LoadedProgram& loaded, const std::string& name) {
  std::vector<KernelSymbol> candidates(loaded.program.kernels.begin(), loaded.program.kernels.end());
  for (const Function& function : loaded.program.functions) {
    if (function.origin == Function::Origin::function) candidates.push_back({function.name});
  }
  std::vector<std::string_view>& chosen = loaded.chosen.emplace();
  for (const KernelSymbol& match : match_kernels(candidates, name)) chosen.push_back(match.name);
  std::ranges::sort(chosen);
  if (!chosen.empty()) return;
  std::vector<std::string> names;
  names.reserve(candidates.size());
  for (const KernelSymbol& candidate : candidates) names.emplace_back(candidate.name);
  throw NoMatch(
      format("{} has no kernel '{}'{}{}", loaded.name, name, names.empty() ? "" : "; it has:", list_candidates(names)));
}

void load(const ElfFile& file, const Target& target, const std::string& name, SourceMap* source,
          const std::string& kernel, const ProgramVisitor& visit) {
  LoadedProgram loaded{name, file, target, naming_errors(name, [&] { return read_program(file, target); }), source};
  if (source != nullptr) source->attach(file, loaded.program);
  if (!kernel.empty()) choose(loaded, kernel);
  naming_errors(name, [&] { visit(loaded); });
}

}  // namespace

bool LoadedProgram::is_chosen(std::string_view function) const {
  return !chosen || std::ranges::binary_search(*chosen, function);
}

void visit_file(const ElfFile& file, const Target& target, const std::string& name, const std::string& kernel,
                const ProgramVisitor& visit) {
  load(file, target, name, nullptr, kernel, visit);
}

void visit_assembled(const Object& object, SourceMap& source, const std::string& name, const std::string& kernel,
                     const ProgramVisitor& visit) {
  const std::vector<std::uint8_t> bytes = write_object(object);
  load(ElfFile(bytes), object.target, name, &source, kernel, visit);
}

}  // namespace wavesmith::core
