// `wavesmith cc`: what builds pass to clang to assemble and link.
#include <algorithm>
#include <array>
#include <deque>
#include <filesystem>
#include <iterator>

#include "assembler/input/preprocessor.hpp"
#include "base/format.hpp"
#include "cli/assembling.hpp"
#include "cli/building.hpp"
#include "cli/commands.hpp"
#include "cli/frame/terminal.hpp"
#include "cli/llvm/cc_flags.hpp"
#include "cli/llvm/launcher.hpp"
#include "cli/llvm/ld.hpp"
#include "cli/llvm/versions.hpp"
#include "isa/triple.hpp"
#include "object/container/archive.hpp"
#include "object/container/scanner.hpp"
#include "object/elf/reader.hpp"

namespace wavesmith::cli {
namespace {

using core::format;

enum class Kind : std::uint8_t { source, preprocessed, object, archive };

// A whole command line, understood.
struct Plan {
  cc::Settings settings;
  std::vector<AssemblyInput> inputs;  // the operands
  std::vector<Kind> kinds;            // of each
  std::vector<std::string> macros;
  LinkLine link;
  std::deque<std::string> piped;  // what has been read from streams

  [[nodiscard]] bool has(Kind kind) const { return std::ranges::find(kinds, kind) != kinds.end(); }
};

// Clang gives any file whose name it does not know to the linker. Here, one that is no binary is assembled.
Kind kind_of(const std::string& path, std::string_view language, const Arguments& arguments) {
  constexpr std::string_view others[] = {".c",   ".cc", ".cpp", ".cxx", ".C",    ".cu",
                                         ".hip", ".cl", ".i",   ".ii",  ".hipi", ".ll"};
  if (language != "none") return language == "assembler" ? Kind::source : Kind::preprocessed;
  const std::string extension = std::filesystem::path(path).extension();
  if (extension == ".s" || extension == ".asm") return Kind::source;
  if (extension == ".S") return Kind::preprocessed;
  if (std::ranges::find(others, extension) != std::end(others))
    core::throw_error("'{}' needs a compiler; only assembly and objects are taken", path);
  if (std::error_code unused; path != "-" && std::filesystem::is_regular_file(path, unused)) {
    const core::OpenFile file(path);
    std::array<std::uint8_t, core::archive_magic.size()> head{};
    file.read(0, std::span(head).first(std::min<std::uint64_t>(head.size(), file.size())));
    if (core::is_archive(head)) return Kind::archive;
    if (core::is_elf(head) || core::is_bitcode(head)) return Kind::object;
  }
  hand_on_if_possible(arguments, format("'{}' is no object, and is not named as assembly", path));
  return Kind::source;
}

void add_inputs(const Arguments& arguments, Plan& plan) {
  std::string_view language = "none";
  for (const auto& [name, value] : arguments.in_order()) {
    if (name == "-x") language = value;
    if (!name.empty()) continue;
    plan.inputs.push_back({std::string(value)});
    plan.kinds.push_back(kind_of(plan.inputs.back().name, language, arguments));
  }
  if (plan.inputs.empty()) throw UsageError("FILE is missing");
  if (plan.has(Kind::preprocessed) && arguments.has("-include"))
    throw UsageError("-include and -imacros need the C preprocessor, which is not run");
  if (!arguments.has("-c")) return;
  if (plan.has(Kind::object) || plan.has(Kind::archive)) throw UsageError("with -c, every input must be a source");
  if (plan.inputs.size() > 1 && arguments.has("-o"))
    throw UsageError("with -c, -o can name the output of only one input");
}

void add_link_line(const Arguments& arguments, Plan& plan) try {
  const Arguments linker(ld_command, cc::linker_words(arguments));
  if (linker.has("-v") || linker.has("--version") || linker.has("--help"))
    throw UsageError("-v, --version and --help are taken only by 'wavesmith ld'");
  if (arguments.has("-c")) return;
  plan.link = read_link_line(linker);
  plan.settings.options.linker = plan.link.options;
  if (std::ranges::count(linker.operands(), "") != std::ssize(plan.inputs)) throw UsageError("a flag lacks its value");
} catch (const UsageError& error) {
  throw UsageError(format("for the linker: {}", error.what()));
}

Plan plan_for(const Arguments& arguments) {
  Plan plan{.settings = cc::settings_from(arguments), .macros = cc::macro_names(arguments)};
  add_inputs(arguments, plan);
  add_link_line(arguments, plan);
  return plan;
}

// Clang would run the C preprocessor on these, so each is taken only if that would change nothing.
Assembly check_for_preprocessor(const Arguments& arguments, Plan& plan) {
  Assembly result;
  for (std::size_t i = 0; i < plan.inputs.size(); ++i) {
    AssemblyInput& input = plan.inputs[i];
    if (plan.kinds[i] != Kind::preprocessed) continue;
    if (input.name != "-") hand_on_if_stream(arguments, input.name);
    const core::InputFile file = core::open_source(input);
    if (input.name == "-" && arguments.has_fallback()) refill_standard_input(file.bytes().first(file.original_size()));
    if (auto error = core::find_work_for_preprocessor(core::display_name(input), file.text(), plan.macros)) {
      hand_on_if_possible(arguments,
                          format("{}:{} needs the C preprocessor", error->location.file, error->location.line));
      result.diagnostics.push_back(std::move(*error));
    }
    if (input.name == "-" || !std::filesystem::is_regular_file(input.name))
      input = {input.name, plan.piped.emplace_back(file.text()), true};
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

// The library links sources and objects in one step, and can then blame a source's line for a fault in the link.
bool links_in_one_step(const Arguments& arguments, const Plan& plan) {
  const bool has_source = plan.has(Kind::source) || plan.has(Kind::preprocessed);
  return has_source && !plan.has(Kind::archive) && plan.link.inputs.size() == plan.inputs.size() &&
         plan.link.usual_merging && !(arguments.has_fallback() && plan.has(Kind::object));
}

// As clang does it: each source becomes an object, and `ld` does the rest.
Assembly assemble_then_link(const Arguments& arguments, const Plan& plan, const AssembleOptions& options) {
  Assembly result{.ok = true};
  LinkInputs objects(plan.link);
  std::size_t operand = 0;
  for (LinkLine::Input input : plan.link.inputs) {
    const std::size_t at = input.path.empty() ? operand++ : plan.inputs.size();
    if (at < plan.inputs.size()) input.path = plan.inputs[at].name;
    hand_on_if_stream(arguments, input.path);
    if (at == plan.inputs.size() || plan.kinds[at] >= Kind::object) {
      or_hand_on(arguments, [&] { objects.add_file(input); });
      result.files.push_back(input.path);
      continue;
    }
    AssembleOptions alone = plan.settings.options;
    alone.output = Output::object;
    Assembly part = assemble_respelling({&plan.inputs[at], 1}, alone, plan.settings.llvm);
    std::ranges::move(part.diagnostics, std::back_inserter(result.diagnostics));
    std::ranges::move(part.files, std::back_inserter(result.files));
    result.printed += part.printed;
    result.ok = result.ok && part.ok;
    if (!result.ok) return result;
    objects.add_assembled(core::display_name(plan.inputs[at]), std::move(part.bytes));
  }
  or_hand_on(arguments, [&] { objects.check_supported(arguments); });
  options.write(objects.link());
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

int carry_out(const Arguments& arguments, const Plan& plan) {
  const AssembleOptions& options = plan.settings.options;
  const bool links = options.output == Output::code_object;
  const Producer produce = [&](std::span<const AssemblyInput> inputs, const AssembleOptions& writing) {
    return links && !links_in_one_step(arguments, plan) ? assemble_then_link(arguments, plan, writing)
                                                        : assemble_respelling(inputs, writing, plan.settings.llvm);
  };
  if (links) return build(arguments, job_for(arguments, arguments.value("-o", "a.out"), plan.inputs), options, produce);
  std::vector<Job> jobs;
  jobs.reserve(plan.inputs.size());
  for (const AssemblyInput& input : plan.inputs)
    jobs.push_back(job_for(arguments, arguments.value("-o", with_extension(input.name, ".o")), {&input, 1}));
  return jobs.size() == 1 ? build(arguments, jobs[0], options, produce)
                          : build_batch(arguments, jobs, options, "", produce);
}

std::string triple_of(const Arguments& arguments) {
  const std::string triple = core::full_triple(arguments.value("-target", "amdgcn-amd-amdhsa"));
  static_cast<void>(core::parse_triple(triple));
  return triple.substr(0, triple.find_last_not_of('-') + 1);
}

std::string version_text(const Arguments& arguments) {
  return format("{}Target: {}\nThread model: posix\n", vendor_line("clang version", llvm_release(arguments)),
                triple_of(arguments));
}

int run(const Arguments& arguments) {
  if (arguments.has("-dumpversion") || arguments.has("-dumpmachine")) {
    hand_on_if_possible(arguments, about_the_tool);
    print((arguments.has("-dumpmachine") ? triple_of(arguments) : llvm_release(arguments)) + '\n');
    return 0;
  }
  if (arguments.has("-v")) {
    hand_on_if_possible(arguments, about_the_tool);
    std::fputs(version_text(arguments).c_str(), stderr);
    if (arguments.operands().empty()) return 0;
  }
  Plan plan = or_hand_on(arguments, [&] { return plan_for(arguments); });
  if (show_messages(check_for_preprocessor(arguments, plan)) != 0) return 1;
  const int status = carry_out(arguments, plan);
  if (arguments.has("-Xclang") && !plan.has(Kind::preprocessed) && !arguments.has("-Qunused-arguments") &&
      !arguments.has("-w")) {
    print_warning("-Xclang is unused, as in clang; a feature reaches the assembler through -Xclangas");
  }
  return status;
}

}  // namespace

constexpr Command cc_command{
    .name = "cc",
    .summary = "Assemble and link as clang does",
    .operands = "[FILE...]",
    .options = cc::option_list,
    .run = run,
    .dialect = Dialect::clang,
    .version = version_text,
};

}  // namespace wavesmith::cli
