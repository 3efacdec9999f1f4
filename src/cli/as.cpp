// `wavesmith as`: sources and objects to a code object, or each source to a file of its own.
#include <unistd.h>

#include <filesystem>
#include <map>

#include "base/format.hpp"
#include "base/jobs.hpp"
#include "cli/assembling.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"

namespace wavesmith::cli {
namespace {

using core::format;

constexpr std::uint32_t screenful_of_errors = 20;
constexpr std::uint64_t most_threads = 1024;

constexpr Option option_list[] = {
    {"-o --output", "FILE", "Where to write; by default the first input's name with .hsaco, .o or .bin"},
    {"--out-dir", "DIR", "Give each input its own output in this folder"},
    {"-c", "", "Write a relocatable object"},
    {"--raw", "", "Write the bare code"},
    {"-E", "", "Write the source with its macros expanded"},
    {"--check", "", "Also run the checks of 'wavesmith check', and write nothing if they find an error"},
    {"-I", "DIR", "Look for included files here too"},
    {"--defsym -D", "NAME=VALUE", "Define a symbol"},
    {"-g", "", "Describe the source's lines for debuggers and profilers"},
    {"-j --jobs", "N", "Assemble this many inputs at a time; 0 for one on each core"},
    {"--build-id", "[STYLE]", "Add a build ID: sha1 (the default), md5, fast, uuid or 0xHEX"},
    {"-MD", "", "Write a depfile beside each output"},
    {"-MF", "FILE", "Write the depfile here"},
    {"--old-altmacro", "", "Under .altmacro, substitute a parameter only after a backslash, as LLVM 14 did"},
    {"--fatal-warnings", "", "Take warnings for errors"},
    limit_option,
};

AssembleOptions options_from(const Arguments& arguments) {
  AssembleOptions options{.target = arguments.target_options(), .include_directories = arguments.values("-I")};
  if (arguments.has("-c")) options.output = Output::object;
  if (arguments.has("--raw")) options.output = Output::raw;
  if (arguments.has("-E")) options.output = Output::text;
  for (const std::string& definition : arguments.values("--defsym")) define_symbol(options, definition);
  if (arguments.has("-g")) generate_debug_info(options);
  if (arguments.has("--build-id")) options.linker.build_id = arguments.value("--build-id");
  if (arguments.has("--fatal-warnings")) options.warnings = Warnings::as_errors;
  options.check = arguments.has("--check");
  options.llvm.old_altmacro = arguments.has("--old-altmacro");
  options.threads = unsigned(std::min(arguments.number("-j").value_or(1), most_threads));
  if (options.threads == 0) options.threads = std::thread::hardware_concurrency();
  options.limits = limits_from(arguments, {.errors = screenful_of_errors});
  return options;
}

std::string default_output(const std::string& input, Output output) {
  constexpr std::array<std::string_view, 4> extensions = {".hsaco", ".o", ".bin", ".s"};
  return with_extension(input == "-" ? "a" : input, extensions[std::size_t(output)]);
}

Assembly build(const Arguments& arguments, const std::string& path, std::span<const AssemblyInput> inputs,
               const AssembleOptions& options) {
  Assembly result = assemble_to(path, inputs, options);
  if (result.ok && (arguments.has("-MD") || arguments.has("-MF"))) {
    write_depfile(arguments.value("-MF", path + ".d"), escaped_for_make(path), result);
  }
  return result;
}

std::vector<std::string> separate_outputs(const std::filesystem::path& folder, std::span<const AssemblyInput> inputs,
                                          Output output) {
  std::vector<std::string> paths;
  std::map<std::string, std::string_view> makers;
  for (const AssemblyInput& input : inputs) {
    paths.push_back(folder / default_output(input.name, output));
    if (const auto [maker, is_new] = makers.emplace(paths.back(), input.name); !is_new) {
      throw UsageError(format("both '{}' and '{}' would be written to '{}'", maker->second, input.name, paths.back()));
    }
  }
  std::error_code failure;
  if (!folder.empty()) std::filesystem::create_directories(folder, failure);
  if (failure) core::throw_error("cannot make the folder '{}': {}", folder.string(), failure.message());
  return paths;
}

// Messages wait for the end, so that their order does not depend on the threads.
int build_each(const Arguments& arguments, std::span<const AssemblyInput> inputs, const AssembleOptions& options) {
  if (inputs.size() > 1 && (arguments.has("-o") || arguments.has("-MF"))) {
    throw UsageError("each of these inputs has its own output, so use --out-dir and -MD in place of -o and -MF");
  }
  const std::vector<std::string> paths = separate_outputs(arguments.value("--out-dir"), inputs, options.output);
  constexpr std::size_t progress_step = 64;
  const bool shows_progress = inputs.size() > progress_step && isatty(STDERR_FILENO) != 0;
  std::atomic<std::size_t> done = 0;
  std::vector<Assembly> results(inputs.size());
  core::run_jobs(inputs.size(), options.threads, [&](std::size_t i) {
    try {
      results[i] = build(arguments, paths[i], inputs.subspan(i, 1), options);
    } catch (const Error& error) {
      results[i].diagnostics.push_back({.message = error.what()});
    }
    if (const std::size_t count = ++done; shows_progress && count % progress_step == 0) {
      std::fputs(format("\r{} of {} files", count, inputs.size()).c_str(), stderr);
    }
  });
  if (shows_progress) std::fputs("\r\033[K", stderr);
  int status = 0;
  for (const Assembly& result : results) status |= show_messages(result);
  return status;
}

int run(const Arguments& arguments) {
  arguments.allow_one_of({"-c", "--raw", "-E", "--build-id"});
  arguments.allow_one_of({"-E", "--check"});
  arguments.allow_one_of({"-o", "--out-dir"});
  const AssembleOptions options = options_from(arguments);
  const std::vector<AssemblyInput> inputs = inputs_at(arguments.operands());
  if (arguments.has("--out-dir") || (inputs.size() > 1 && options.output != Output::code_object)) {
    return build_each(arguments, inputs, options);
  }
  const std::string path =
      arguments.value("-o", options.output == Output::text ? "-" : default_output(inputs[0].name, options.output));
  return show_messages(build(arguments, path, inputs, options));
}

}  // namespace

constexpr Command as_command{
    .name = "as",
    .summary = "Assemble sources, and link them into a code object",
    .operands = "FILE...",
    .options = option_list,
    .run = run,
    .takes_target = true,
    .description =
        "Each FILE is a source or a relocatable object. The target is the one that .amdgcn_target names,\n"
        "and the wave size that of the kernel's descriptor.",
};

}  // namespace wavesmith::cli
