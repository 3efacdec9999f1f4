// `wavesmith mc`: llvm-mc's command line.
#include "api/cpp/assemble.hpp"
#include "base/format.hpp"
#include "cli/assembling.hpp"
#include "cli/building.hpp"
#include "cli/commands.hpp"
#include "cli/frame/terminal.hpp"
#include "cli/llvm/launcher.hpp"
#include "cli/llvm/versions.hpp"

namespace wavesmith::cli {
namespace {

constexpr Option option_list[] = {
    {"-o", "FILE", "Where to write; by default standard output"},
    {"--triple", "TRIPLE", "Such as amdgcn-amd-amdhsa; by default amdgcn"},
    {"--arch", "amdgcn|amdgpu", "The architecture"},
    {"--mcpu", "NAME", "The processor; 'help' lists them"},
    {"--mattr", "+A,-B", "Attributes, such as +wavefrontsize64 or -xnack"},
    {"--amdhsa-code-object-version", "4|5|6", "Unless the source names one"},
    {"--filetype", "asm|obj|null", "Assembly (the default), a relocatable object, or nothing"},
    {"--assemble", "", "Assemble, which is the default"},
    {"--disassemble", "", "Disassemble bytes that are written as numbers"},
    {"--hex", "", "Those bytes are pairs of hexadecimal digits"},
    {"--show-encoding", "", "Show each instruction's bytes"},
    {"-I", "DIR", "Look for included files here too"},
    {"--defsym", "NAME=VALUE", "Define a symbol"},
    {"-g", "", "Describe the source's lines in DWARF"},
    {"--dwarf-version", "2|3|4|5", "By default 4"},
    {"--dwarf64", "", "Use DWARF's 64-bit format"},
    {"--fdebug-compilation-dir", "DIR", "The folder that DWARF names"},
    {"--fdebug-prefix-map", "OLD=NEW", "Replace the start of paths in DWARF"},
    {"--main-file-name", "NAME", "The source's name in DWARF"},
    {"--compress-debug-sections", "none", "Debug sections are never compressed"},
    {"-n", "", "Start in no section"},
    {"--no-exec-stack", "", "Add .note.GNU-stack"},
    {"--save-temp-labels", "", "List .L labels in the object"},
    {"--fatal-warnings", "", "Take warnings for errors"},
    {"--no-warn -W", "", "Show no warnings"},
    {"--asm-macro-max-nesting-depth", "N", "By default 20"},
    {"--output-asm-variant", "0", "There is one syntax"},
    {"--position-independent --large-code-model --print-imm-hex --no-deprecated-warn --mc-relax-all", "",
     "As in LLVM, these change nothing for AMD GPUs"},
    {"--old-altmacro", "", "Under .altmacro, substitute a parameter only after a backslash, as LLVM 14 did"},
    llvm_version_option,
    limit_option,
};

TargetOptions target_from(const Arguments& arguments) {
  TargetOptions target{.mcpu = arguments.value("--mcpu"),
                       .triple = arguments.value("--triple", "amdgcn"),
                       .code_object_version = unsigned(arguments.number("--amdhsa-code-object-version").value_or(0)),
                       .llvm_version = unsigned(arguments.number("--llvm-version").value_or(0))};
  for (const std::string& attributes : arguments.values("--mattr")) target.attributes += attributes + ',';
  return target;
}

AssembleOptions options_from(const Arguments& arguments) {
  AssembleOptions options{
      .target = target_from(arguments),
      .output =
          arguments.value("--filetype") == "obj" && !arguments.has("--disassemble") ? Output::object : Output::text,
      .include_directories = arguments.values("-I"),
      .debug_info = {.dwarf_version = unsigned(arguments.number("--dwarf-version").value_or(4)),
                     .dwarf64 = arguments.has("--dwarf64"),
                     .directory = arguments.value("--fdebug-compilation-dir"),
                     .main_file_name = arguments.value("--main-file-name")},
      .old_altmacro = arguments.has("--old-altmacro"),
  };
  for (const std::string& definition : arguments.values("--defsym")) define_symbol(options, definition);
  for (const std::string& mapping : arguments.values("--fdebug-prefix-map")) map_debug_prefix(options, mapping);
  // A compiler's own DWARF names the folder too.
  generate_debug_info(options);
  options.debug_info.generate = arguments.has("-g");
  if (arguments.has("--fatal-warnings")) options.warnings = Warnings::as_errors;
  if (arguments.has("--no-warn")) options.warnings = Warnings::ignore;
  options.limits.errors = llvm_error_limit;
  options.limits.macro_depth =
      std::uint32_t(arguments.number("--asm-macro-max-nesting-depth").value_or(llvm_macro_depth));
  options.limits = limits_from(arguments, options.limits);
  return options;
}

LlvmOptions llvm_options_from(const Arguments& arguments) {
  return {.exact = true,
          .show_encoding = arguments.has("--show-encoding"),
          .no_initial_section = arguments.has("-n"),
          .no_exec_stack = arguments.has("--no-exec-stack"),
          .keep_temporary_labels = arguments.has("--save-temp-labels")};
}

AssembleOptions checked_options(const Arguments& arguments) {
  arguments.allow_one_of({"--assemble", "--disassemble"});
  if (!arguments.has("--triple") && !arguments.has("--arch")) hand_on_if_possible(arguments, "no triple is named");
  AssembleOptions options = options_from(arguments);
  static_cast<void>(core::llvm_target(options.target));
  return options;
}

int run(const Arguments& arguments) {
  if (arguments.value("--mcpu") == "help") {
    hand_on_if_possible(arguments, about_the_tool);
    for (const Target& target : processors()) print(core::format("{}\n", target.processor()));
    return 0;
  }
  const AssembleOptions options = or_hand_on(arguments, [&] { return checked_options(arguments); });
  const AssemblyInput input{arguments.operands().empty() ? "-" : arguments.operands()[0]};
  const std::string path = arguments.value("--filetype") == "null" ? "/dev/null" : arguments.value("-o", "-");
  const Job job{{&input, 1}, path};
  const LlvmOptions llvm = llvm_options_from(arguments);
  return build(arguments, job, options, [&](std::span<const AssemblyInput> inputs, const AssembleOptions& writing) {
    return arguments.has("--disassemble") ? disassemble_byte_text(input, arguments.has("--hex"), writing, llvm)
                                          : assemble(inputs, writing, llvm);
  });
}

}  // namespace

constexpr Command mc_command{
    .name = "mc",
    .summary = "Assemble or disassemble as llvm-mc does",
    .operands = "[FILE]",
    .options = option_list,
    .run = run,
    .dialect = Dialect::llvm,
    .version = llvm_version_text,
};

}  // namespace wavesmith::cli
