// `wavesmith cc`: what builds pass to clang to assemble and link.
#include <deque>
#include <filesystem>

#include "api/cpp/assemble.hpp"
#include "assembler/input/preprocessor.hpp"
#include "base/format.hpp"
#include "cli/assembling.hpp"
#include "cli/building.hpp"
#include "cli/commands.hpp"

namespace wavesmith::cli {
namespace {

using core::format;

constexpr Option option_list[] = {
    {"-o", "FILE", "Where to write"},
    {"-c", "", "Write relocatable objects, and do not link"},
    {"-x", "assembler|assembler-with-cpp|none", "The language of the inputs; by default a .S file is with cpp"},
    {"-target --target", "TRIPLE", "By default amdgcn-amd-amdhsa"},
    {"-mcpu= --offload-arch= -march=", "ID", "The processor or target ID"},
    {"-mcode-object-version=", "4|5|6", "Unless the source names one"},
    {"-mwavefrontsize64", "", "Waves have 64 lanes"},
    {"-mno-wavefrontsize64", "", "Waves have the processor's usual size"},
    {"-mcumode", "", "A workgroup stays in one compute unit"},
    {"-mno-cumode", "", "A workgroup may span a workgroup processor"},
    {"-mtgsplit", "", "A workgroup may be split between compute units"},
    {"-mno-tgsplit", "", "It may not"},
    {"-mxnack", "", "The same as :xnack+ in the target ID"},
    {"-mno-xnack", "", "The same as :xnack-"},
    {"-msram-ecc", "", "The same as :sramecc+"},
    {"-mno-sram-ecc", "", "The same as :sramecc-"},
    {"-I", "DIR", "Look for included files here too"},
    {"-Wa,", "LIST",
     "For the assembler: -defsym, -I, --fatal-warnings, --no-warn, --noexecstack, --old-altmacro, --llvm-version"},
    llvm_version_option,
    {"-Xassembler", "WORD", "One word of that list"},
    {"-Wl,", "LIST", "For the linker: --build-id, --no-undefined, -shared, -s, -S"},
    {"-Xlinker", "WORD", "One word of that list"},
    {"-g -g1 -g2 -g3 -ggdb -gdwarf -gdwarf-5 -gline-tables-only", "", "Describe the source's lines in DWARF 5"},
    {"-gdwarf-4", "", "The same in DWARF 4"},
    {"-g0", "", "Do not"},
    {"-fdebug-compilation-dir= -ffile-compilation-dir=", "DIR", "The folder that DWARF names"},
    {"-fdebug-prefix-map= -ffile-prefix-map=", "OLD=NEW", "Replace the start of paths in DWARF"},
    {"-MD -MMD", "", "Write a depfile beside the output"},
    {"-MF", "FILE", "Write it here"},
    {"-MT", "TARGET", "The target of its rule"},
    {"-MQ", "TARGET", "The same, quoted for Make"},
    {"-MP", "", "Add an empty rule for each included file"},
    {"-w", "", "Show no warnings"},
    {"-s", "", "Strip the symbol table"},
    {"-fPIC -fpic -shared -nogpulib -nostdlib -nogpuinc -pipe -integrated-as -fintegrated-as -Qunused-arguments -Wall "
     "-Wextra -Werror -Wno-unused-command-line-argument",
     "", "As in clang, these change nothing for assembly"},
    {"-O*", "LEVEL", "Nor does this"},
    {"-D", "NAME[=VALUE]", "No preprocessor is run, so a .S file that uses NAME is refused; see -Wa,-defsym"},
    {"-U", "NAME", "Changes nothing, since a .S file that uses any macro is refused"},
};

TargetOptions target_from(const Arguments& arguments) {
  TargetOptions target{.mcpu = arguments.value("-mcpu="),
                       .triple = arguments.value("-target", "amdgcn-amd-amdhsa"),
                       .code_object_version = unsigned(arguments.number("-mcode-object-version=").value_or(0)),
                       .llvm_version = unsigned(arguments.number("--llvm-version").value_or(0))};
  const auto follow = [&](std::string_view flag, std::string_view attribute) {
    const auto on = arguments.choice(format("-m{}", flag), format("-mno-{}", flag));
    if (on) target.attributes += format("{}{},", *on ? '+' : '-', attribute);
  };
  for (const std::string_view flag : {"wavefrontsize64", "cumode", "tgsplit", "xnack"}) follow(flag, flag);
  follow("sram-ecc", "sramecc");
  return target;
}

std::vector<std::string> passed_on(const Arguments& arguments, std::string_view list, std::string_view single) {
  std::vector<std::string> words = arguments.list(list);
  for (std::string& word : arguments.values(single)) words.push_back(std::move(word));
  for (std::string& word : words) {
    if (word.starts_with("--")) word.erase(0, 1);
  }
  return words;
}

void apply_assembler_words(const std::vector<std::string>& words, AssembleOptions& options, LlvmOptions& llvm) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const auto value_after = [&](std::size_t length) {
      if (word.size() > length) return word.substr(length);
      if (++i == words.size()) throw UsageError(format("the assembler's flag '{}' needs a value", word));
      return words[i];
    };
    if (word == "-defsym" || word.starts_with("-defsym=")) {
      define_symbol(options, value_after(std::string_view("-defsym=").size()));
    } else if (word.starts_with("-I")) {
      options.include_directories.push_back(value_after(2));
    } else if (word == "-fatal-warnings") {
      options.warnings = Warnings::as_errors;
    } else if (word == "-no-warn" || word == "-W") {
      options.warnings = Warnings::ignore;
    } else if (word == "-noexecstack") {
      llvm.no_exec_stack = true;
    } else if (word == "-llvm-version" || word.starts_with("-llvm-version=")) {
      options.target.llvm_version =
          unsigned(integer_in(value_after(std::string_view("-llvm-version=").size()), "--llvm-version"));
    } else if (word == "-old-altmacro") {
      options.old_altmacro = true;
    } else {
      throw UsageError(format("unsupported flag for the assembler: '{}'", word));
    }
  }
}

void apply_linker_words(const std::vector<std::string>& words, LinkerOptions& linker) {
  for (const std::string& word : words) {
    if (word == "-build-id" || word.starts_with("-build-id=")) {
      linker.build_id = word.substr(std::min(word.find('='), word.size() - 1) + 1);
    } else if (word == "-s" || word == "-strip-all") {
      linker.strip_all = true;
    } else if (word == "-S" || word == "-strip-debug") {
      linker.strip_debug = true;
    } else if (word != "-no-undefined" && word != "-shared") {
      throw UsageError(format("unsupported flag for the linker: '{}'", word));
    }
  }
}

AssembleOptions options_from(const Arguments& arguments, LlvmOptions& llvm) {
  AssembleOptions options{
      .target = target_from(arguments),
      .output = arguments.has("-c") ? Output::object : Output::code_object,
      .include_directories = arguments.values("-I"),
      .warnings = arguments.has("-w") ? Warnings::ignore : Warnings::report,
      .debug_info = {.dwarf_version = arguments.has("-gdwarf-4") ? 4U : 5U,
                     .directory = arguments.value("-fdebug-compilation-dir=")},
      .linker = {.no_undefined = true, .strip_all = arguments.has("-s")},
      .limits = {.macro_depth = llvm_macro_depth, .errors = llvm_error_limit},
  };
  generate_debug_info(options);
  options.debug_info.generate =
      arguments.choice("-g", "-g0").value_or(false) || arguments.choice("-gdwarf-4", "-g0").value_or(false);
  for (const std::string& mapping : arguments.values("-fdebug-prefix-map=")) map_debug_prefix(options, mapping);
  apply_assembler_words(passed_on(arguments, "-Wa,", "-Xassembler"), options, llvm);
  apply_linker_words(passed_on(arguments, "-Wl,", "-Xlinker"), options.linker);
  return options;
}

// Clang would run the C preprocessor on these, so each is taken only if that would change nothing.
// A pipe can be read only once, so its text is kept in `piped`.
Assembly check_for_preprocessor(const Arguments& arguments, std::span<AssemblyInput> inputs,
                                std::deque<std::string>& piped) {
  std::vector<std::string> macros = arguments.values("-D");
  for (std::string& macro : macros) macro.resize(std::min(macro.size(), macro.find_first_of("=(")));
  const std::string language = arguments.value("-x", "none");
  Assembly result;
  for (AssemblyInput& input : inputs) {
    if (language == "none" ? !input.name.ends_with(".S") : language == "assembler") continue;
    const core::InputFile file = core::open_source(input);
    if (auto error = core::find_work_for_preprocessor(core::display_name(input), file.text(), macros)) {
      result.diagnostics.push_back(std::move(*error));
    }
    if (input.name == "-" || !std::filesystem::is_regular_file(input.name))
      input = {input.name, piped.emplace_back(file.text()), true};
  }
  result.ok = result.diagnostics.empty();
  return result;
}

// The library's messages name a flag as `as` and `mc` spell it.
Assembly assemble_respelling(std::span<const AssemblyInput> inputs, const AssembleOptions& options,
                             const LlvmOptions& llvm) {
  Assembly result = assemble(inputs, options, llvm);
  for (Diagnostic& diagnostic : result.diagnostics) {
    const std::size_t flag = diagnostic.message.rfind(core::old_altmacro_flag);
    if (flag != std::string::npos) diagnostic.message.insert(flag, "-Wa,");
  }
  return result;
}

Job job_for(const Arguments& arguments, const std::string& path, std::span<const AssemblyInput> inputs) {
  Job job{inputs, path};
  if (arguments.has("-MD") || arguments.has("-MF")) {
    job.depfile = {arguments.value("-MF", std::filesystem::path(path).replace_extension(".d").string()),
                   arguments.has("-MT") ? arguments.value("-MT") : make_target(arguments.value("-MQ", path)),
                   arguments.has("-MP")};
  }
  return job;
}

int run(const Arguments& arguments) {
  LlvmOptions llvm{.exact = true};
  const AssembleOptions options = options_from(arguments, llvm);
  const Producer produce = [&](std::span<const AssemblyInput> some, const AssembleOptions& writing) {
    return assemble_respelling(some, writing, llvm);
  };
  std::vector<AssemblyInput> inputs = inputs_at(arguments.operands());
  std::deque<std::string> piped;
  if (show_messages(check_for_preprocessor(arguments, inputs, piped)) != 0) return 1;
  if (options.output == Output::code_object)
    return build(arguments, job_for(arguments, arguments.value("-o", "a.out"), inputs), options, produce);
  if (inputs.size() > 1 && arguments.has("-o")) throw UsageError("with -c, -o can name the output of only one input");
  std::vector<Job> jobs;
  jobs.reserve(inputs.size());
  for (const AssemblyInput& input : inputs)
    jobs.push_back(job_for(arguments, arguments.value("-o", with_extension(input.name, ".o")), {&input, 1}));
  return jobs.size() == 1 ? build(arguments, jobs[0], options, produce)
                          : build_batch(arguments, jobs, options, "", produce);
}

}  // namespace

constexpr Command cc_command{
    .name = "cc",
    .summary = "Assemble and link as clang does",
    .operands = "FILE...",
    .options = option_list,
    .run = run,
    .dialect = Dialect::clang,
};

}  // namespace wavesmith::cli
