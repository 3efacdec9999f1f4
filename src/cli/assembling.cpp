#include "cli/assembling.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/format.hpp"
#include "base/printable.hpp"
#include "base/spelling.hpp"
#include "cli/frame/terminal.hpp"

namespace wavesmith::cli {

void define_symbol(AssembleOptions& options, std::string_view definition) {
  const auto [name, value] = split_at_equals(definition, "NAME=VALUE");
  options.symbols.emplace_back(name, std::int64_t(integer_in(value, name)));
}

void map_debug_prefix(AssembleOptions& options, std::string_view mapping) {
  options.debug_info.prefix_map.push_back(split_at_equals(mapping, "OLD=NEW"));
}

void generate_debug_info(AssembleOptions& options) {
  options.debug_info.generate = true;
  if (options.debug_info.directory.empty()) options.debug_info.directory = std::filesystem::current_path();
}

std::vector<AssemblyInput> inputs_at(std::span<const std::string> paths) {
  std::vector<AssemblyInput> inputs;
  for (const std::string& path : paths) inputs.push_back({path});
  return inputs;
}

std::string with_extension(std::string_view path, std::string_view extension) {
  return std::filesystem::path(path).filename().replace_extension(extension);
}

int show_messages(const Assembly& result) {
  for (std::string_view rest = result.printed; !rest.empty();) {
    const std::string line(rest.substr(0, rest.find('\n')));
    print((std::ranges::any_of(line, [](char c) { return c != '\t' && (c < ' ' || c > '~'); }) ? core::printable(line)
                                                                                               : line) +
          '\n');
    rest.remove_prefix(line.size() + 1);
  }
  if (!result.diagnostics.empty()) {
    const bool colour = wants_colour(stderr);
    std::string text;
    for (const Diagnostic& diagnostic : result.diagnostics) text += render(diagnostic, colour);
    std::fwrite(text.data(), 1, text.size(), stderr);
  }
  return result.ok ? 0 : 1;
}

}  // namespace wavesmith::cli
