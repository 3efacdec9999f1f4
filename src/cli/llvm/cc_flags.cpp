#include "cli/llvm/cc_flags.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "cli/assembling.hpp"
#include "cli/llvm/launcher.hpp"

namespace wavesmith::cli::cc {
namespace {

using core::format;

// `-Xclangas -target-feature -Xclangas +real-true16` gives "+real-true16,".
std::string target_features(const Arguments& arguments, std::string_view flag) {
  const std::vector<std::string> words = arguments.values(flag);
  std::string features;
  for (std::size_t i = 0; i < words.size(); i += 2) {
    if (words[i] != "-target-feature") throw UsageError(format("unsupported option '{} {}'", flag, words[i]));
    if (i + 1 == words.size()) throw UsageError(format("{0} -target-feature needs a value, in another {0}", flag));
    features += words[i + 1] + ',';
  }
  return features;
}

unsigned code_object_version(const Arguments& arguments) {
  auto version = unsigned(arguments.number("-mcode-object-version=").value_or(0));
  for (const std::string& word : arguments.values("-mllvm")) {
    const std::string option = word.substr(word.starts_with("--") ? 1 : 0);
    const std::string name = option.substr(0, option.find('='));
    if (name == "-amdhsa-code-object-version") {
      version = unsigned(integer_in(split_at_equals(option, "a version").second, name));
    } else if (name != "-amdgpu-early-inline-all" && name != "-amdgpu-function-calls") {
      throw UsageError(format("unsupported option '-mllvm {}'", word));
    }
  }
  return version;
}

TargetOptions target_from(const Arguments& arguments) {
  // Clang's own default is the host, and for assembly it passes over --offload-arch.
  if (!arguments.has("-target")) hand_on_if_possible(arguments, "no triple is named");
  if (!arguments.has("-mcpu=") && arguments.has("--offload-arch="))
    hand_on_if_possible(arguments, "only --offload-arch names a processor");
  TargetOptions target{.mcpu = arguments.value("-mcpu=", arguments.value("--offload-arch=")),
                       .triple = arguments.value("-target", "amdgcn-amd-amdhsa"),
                       .code_object_version = code_object_version(arguments),
                       .llvm_version = unsigned(arguments.number("--llvm-version").value_or(0))};
  const auto follow = [&](std::string_view flag, std::string_view attribute) {
    const auto on = arguments.choice(format("-m{}", flag), format("-mno-{}", flag));
    if (on) target.attributes += format("{}{},", *on ? '+' : '-', attribute);
  };
  for (const std::string_view flag : {"wavefrontsize64", "cumode", "tgsplit", "xnack"}) follow(flag, flag);
  follow("sram-ecc", "sramecc");
  target.attributes += target_features(arguments, "-Xclangas");
  static_cast<void>(target_features(arguments, "-Xclang"));
  return target;
}

void add_words(std::vector<std::string>& words, std::string_view list) {
  for (const std::string_view word : split(list, ',')) words.emplace_back(word);
}

std::vector<std::string> assembler_words(const Arguments& arguments) {
  std::vector<std::string> words;
  for (const auto& [name, value] : arguments.in_order()) {
    if (name == "-Wa,") add_words(words, value);
    if (name == "-Xassembler") words.emplace_back(value);
  }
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

}  // namespace

Settings settings_from(const Arguments& arguments) {
  if (const std::string linker = arguments.value("-fuse-ld=", "lld"); linker != "lld")
    throw UsageError(format("unsupported option '-fuse-ld={}'", linker));
  AssembleOptions options{
      .target = target_from(arguments),
      .output = arguments.has("-c") ? Output::object : Output::code_object,
      .include_directories = arguments.values("-I"),
      .warnings = arguments.has("-w") ? Warnings::ignore : Warnings::report,
      .debug_info = {.dwarf_version = unsigned(arguments.number("-gdwarf-*").value_or(5)),
                     .directory = arguments.value("-fdebug-compilation-dir=")},
      .limits = {.macro_depth = llvm_macro_depth, .errors = llvm_error_limit},
  };
  LlvmOptions llvm{.exact = true};
  generate_debug_info(options);
  options.debug_info.generate =
      arguments.choice("-g", "-g0").value_or(false) || arguments.choice("-gdwarf-*", "-g0").value_or(false);
  for (const std::string& mapping : arguments.values("-fdebug-prefix-map=")) map_debug_prefix(options, mapping);
  apply_assembler_words(assembler_words(arguments), options, llvm);
  static_cast<void>(core::llvm_target(options.target));
  return {std::move(options), llvm};
}

std::vector<std::string> linker_words(const Arguments& arguments) {
  std::vector<std::string> words{"--no-undefined", "-shared"};
  for (const auto& [name, value] : arguments.in_order()) {
    if (name == "-Wl,") {
      add_words(words, value);
    } else if (name == "-Xlinker") {
      words.emplace_back(value);
    } else if (name == "-l" || name == "-L") {
      words.insert(words.end(), {std::string(name), std::string(value)});
    } else if (name == "-s") {
      hand_on_if_possible(arguments, "clang does not pass -s on to lld");
      words.emplace_back(name);
    } else if (name.empty()) {
      words.emplace_back();
    }
  }
  return words;
}

std::vector<std::string> macro_names(const Arguments& arguments) {
  std::vector<std::string> macros = arguments.values("-D");
  for (const std::string& word : arguments.list("-Wp,")) {
    if (word.size() < 3 || (!word.starts_with("-D") && !word.starts_with("-U")))
      throw UsageError(format("unsupported flag for the preprocessor: '{}'", word));
    if (word.starts_with("-D")) macros.push_back(word.substr(2));
  }
  for (std::string& macro : macros) macro.resize(std::min(macro.size(), macro.find_first_of("=(")));
  return macros;
}

}  // namespace wavesmith::cli::cc
