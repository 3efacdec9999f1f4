#include "cli/llvm/versions.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/format.hpp"

namespace wavesmith::cli {

using core::format;

std::vector<std::string> with_llvm_version(const Command& command, std::span<const std::string> words) {
  std::vector<std::string> own(words.begin() + 1, words.end());
  const auto is_version = [](const Option& option) { return option.names == llvm_version_option.names; };
  if (command.dialect == Dialect::native || std::ranges::none_of(command.options, is_version)) return own;
  const std::vector<std::string_view> known = choices(llvm_version_option);
  const char* variable = std::getenv("WAVESMITH_LLVM_VERSION");
  std::string_view chosen = variable != nullptr ? variable : "";
  if (!chosen.empty() && std::ranges::find(known, chosen) == known.end())
    core::throw_error("WAVESMITH_LLVM_VERSION takes {}, not '{}'", llvm_version_option.value, chosen);
  for (const std::string_view version : known) {
    if (chosen.empty() && words[0].ends_with(format("-{}", version))) chosen = version;
  }
  if (!chosen.empty()) own.insert(own.begin(), format("--llvm-version={}", chosen));
  return own;
}

std::string llvm_release(const Arguments& arguments) {
  const std::string major = arguments.value("--llvm-version");
  return default_llvm_release.starts_with(major) ? std::string(default_llvm_release) : major + ".0.0";
}

std::string vendor_line(std::string_view product, std::string_view release) {
  return format("Wavesmith {} {} (wavesmith " WAVESMITH_VERSION ")\n", product, release);
}

std::string llvm_version_text(const Arguments& arguments) {
  return vendor_line("LLVM version", llvm_release(arguments)) + "\n  Registered Targets:\n    amdgcn - AMD GCN GPUs\n";
}

}  // namespace wavesmith::cli
