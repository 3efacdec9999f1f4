#include "cli/assembling.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "base/files.hpp"
#include "base/format.hpp"
#include "base/printable.hpp"
#include "base/spelling.hpp"
#include "cli/terminal.hpp"

namespace wavesmith::cli {

using core::format;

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

Assembly write_output(const std::string& path, AssembleOptions options,
                      const std::function<Assembly(const AssembleOptions&)>& produce) {
  core::OutputFile file(path, options.output == Output::code_object);
  options.write = [&](std::span<const std::uint8_t> bytes) {
    if (options.output != Output::text && file.is_terminal())
      throw UsageError("the output is binary, so name a file for it with -o");
    file.write(bytes);
  };
  Assembly result = produce(options);
  if (result.ok) file.commit();
  return result;
}

Assembly assemble_to(const std::string& path, std::span<const AssemblyInput> inputs, const AssembleOptions& options) {
  for (const AssemblyInput& input : inputs) {
    std::error_code missing;
    if (path != "-" && std::filesystem::is_regular_file(path, missing) &&
        std::filesystem::equivalent(path, input.name, missing)) {
      throw UsageError(format("the output would replace the input '{}'", input.name));
    }
  }
  return write_output(path, options, [&](const AssembleOptions& writing) { return assemble(inputs, writing); });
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

std::string escaped_for_make(std::string_view path) {
  std::string text;
  for (const char letter : path) {
    if (letter == '\n') core::throw_error("a depfile cannot name '{}', which holds a line end", path);
    if (letter == ' ' || letter == '#' || letter == '$') text += letter == '$' ? '$' : '\\';
    text += letter;
  }
  return text;
}

void write_depfile(const std::string& path, std::string_view target, const Assembly& result, bool phony) {
  std::string rule = format("{}:", target);
  std::string empty_rules;
  std::set<std::string_view> named;
  for (const std::string& file : result.files) {
    if (!named.insert(file).second) continue;
    rule += " " + escaped_for_make(file);
    if (phony && named.size() > 1) empty_rules += escaped_for_make(file) + ":\n";
  }
  core::write_file(path, core::bytes_of(format("{}\n{}", rule, empty_rules)));
}

}  // namespace wavesmith::cli
