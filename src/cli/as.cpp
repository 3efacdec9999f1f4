// `wavesmith as`: sources and objects to a code object, or each source to a file of its own.
#include <filesystem>
#include <map>

#include "base/format.hpp"
#include "cli/assembling.hpp"
#include "cli/building.hpp"
#include "cli/commands.hpp"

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
    {"-E", "", "Write the source with its macros and kernel blocks written out"},
    {"--check", "", "Also run the checks of 'wavesmith check', and write nothing if they find an error"},
    {"--insert-waits", "", "Put the waits and wait states that the sources lack into the code"},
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
  options.insert_waits = arguments.has("--insert-waits");
  options.old_altmacro = arguments.has("--old-altmacro");
  options.threads = unsigned(std::min(arguments.number("-j").value_or(1), most_threads));
  options.limits = limits_from(arguments, {.errors = screenful_of_errors});
  return options;
}

std::string default_output(const std::string& input, Output output) {
  constexpr std::array<std::string_view, 4> extensions = {".hsaco", ".o", ".bin", ".s"};
  return with_extension(input == "-" ? "a" : input, extensions[std::size_t(output)]);
}

Job job_for(const Arguments& arguments, const std::string& path, std::span<const AssemblyInput> inputs) {
  Job job{inputs, path};
  if (arguments.has("-MD") || arguments.has("-MF"))
    job.depfile = {arguments.value("-MF", path + ".d"), make_target(path)};
  return job;
}

int build_each(const Arguments& arguments, std::span<const AssemblyInput> inputs, const AssembleOptions& options) {
  if (inputs.size() > 1 && (arguments.has("-o") || arguments.has("-MF"))) {
    throw UsageError("each of these inputs has its own output, so use --out-dir and -MD in place of -o and -MF");
  }
  const std::filesystem::path folder = arguments.value("--out-dir");
  std::vector<Job> jobs;
  std::map<std::string, std::string_view> makers;
  for (const AssemblyInput& input : inputs) {
    const std::string path = folder / default_output(input.name, options.output);
    if (const auto [maker, is_new] = makers.emplace(path, input.name); !is_new) {
      throw UsageError(format("both '{}' and '{}' would be written to '{}'", maker->second, input.name, path));
    }
    jobs.push_back(job_for(arguments, path, {&input, 1}));
  }
  return build_batch(arguments, jobs, options, folder);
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
  return build(arguments, job_for(arguments, path, inputs), options);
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
