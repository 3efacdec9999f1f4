#include "object/kernel/lookup.hpp"

#include <string>

#include "base/demangle.hpp"
#include "base/format.hpp"
#include "base/spelling.hpp"

namespace wavesmith::core {
namespace {

// `ns::scale<float>` is meant by `scale`, `ns::scale`, `scale<float>` and itself.
bool is_short_for(std::string_view name, std::string_view full) {
  for (const std::string_view part : {full, full.substr(0, full.find('<'))}) {
    if (!part.ends_with(name)) continue;
    const std::string_view before = part.substr(0, part.size() - name.size());
    if (before.empty() || before.ends_with("::")) return true;
  }
  return false;
}

// The last identifier before any template arguments or parameters. It stands unchanged in the mangled name.
std::string_view bare_name(std::string_view name) {
  name = name.substr(0, name.find_first_of("<("));
  return name.substr(name.find_last_of(" :") + 1);
}

}  // namespace

std::vector<KernelSymbol> match_kernels(std::span<const KernelSymbol> kernels, std::string_view name) {
  std::vector<KernelSymbol> found;
  for (const KernelSymbol& kernel : kernels) {
    if (name.starts_with(kernel.name) && (name == kernel.name || name.substr(kernel.name.size()) == ".kd"))
      return {kernel};
  }
  const std::string_view bare = bare_name(name);
  for (const KernelSymbol& kernel : kernels) {
    if (kernel.name.find(bare) == std::string_view::npos) continue;
    if (is_short_for(name, demangle(kernel.name, false)) || (name.ends_with(')') && name == demangle(kernel.name))) {
      found.push_back(kernel);
    }
  }
  return found;
}

KernelSymbol only_kernel(std::span<const KernelSymbol> all, std::string_view name, std::string_view object_name) {
  const std::vector<KernelSymbol> found = match_kernels(all, name);
  if (found.size() == 1) return found.front();
  std::vector<std::string> names;
  for (const KernelSymbol& kernel : found.empty() ? all : std::span(found)) names.emplace_back(kernel.name);
  if (!found.empty())
    throw_error("{}: '{}' means {} kernels:{}", object_name, name, found.size(), list_candidates(names));
  throw_error("{} has no kernel '{}'{}{}", object_name, name, all.empty() ? "" : "; it has:", list_candidates(names));
}

}  // namespace wavesmith::core
