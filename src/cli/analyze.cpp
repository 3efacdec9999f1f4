// `wavesmith analyze`: each kernel's instruction mix, register pressure and occupancy.
#include <algorithm>
#include <utility>

#include "analysis/changes.hpp"
#include "base/io/files.hpp"
#include "cli/assembling.hpp"
#include "cli/commands.hpp"
#include "cli/examining.hpp"
#include "cli/frame/many_files.hpp"
#include "cli/json.hpp"
#include "report/changes.hpp"

namespace wavesmith::cli {
namespace {

using core::format;

constexpr std::uint32_t screenful_of_errors = 20;

struct RegisterFile {
  std::string_view key, title;
  unsigned RegisterCount::* count;
};
constexpr std::array<RegisterFile, 3> register_files{{{"vgprs", "VGPRs", &RegisterCount::vgprs},
                                                      {"agprs", "AGPRs", &RegisterCount::agprs},
                                                      {"sgprs", "SGPRs", &RegisterCount::sgprs}}};

std::string joined(std::span<const NamedCount> counts) {
  std::string text;
  for (const NamedCount& each : counts) text += format("{}{} {}", text.empty() ? "" : ", ", each.name, each.count);
  return text;
}

std::string source_of(const AnalyzedInstruction& at) {
  return at.source_line == 0 ? "" : core::printable(format("{}:{}", at.source_file, at.source_line));
}

std::string summary(const KernelAnalysis& kernel) {
  std::string text =
      format("{}: {}, wave{}, {} instructions in {} block{}\n", core::printable(demangle(kernel.name)), kernel.target,
             kernel.wave_size, kernel.instructions.size(), kernel.blocks.size(), kernel.blocks.size() == 1 ? "" : "s");
  text += format("  mix        {}\n", joined(kernel.mix));
  for (const RegisterFile& file : register_files) {
    if (kernel.peak.*file.count == 0) continue;
    const AnalyzedInstruction& at = kernel.instructions[kernel.peak_at.*file.count];
    text += format("  {:10} {} used, peak {} live at {}{}: {}\n", file.title, kernel.used.*file.count,
                   kernel.peak.*file.count, at.line != 0 ? format("line {}", at.line) : format("{:#x}", at.address),
                   at.source_line == 0 ? "" : format(" ({})", source_of(at)), at.text);
  }
  if (kernel.lds_size != 0) text += format("  LDS        {} bytes\n", kernel.lds_size);
  if (kernel.scratch_size != 0 || kernel.uses_dynamic_stack)
    text += format("  scratch    {} bytes{}\n", kernel.scratch_size,
                   kernel.uses_dynamic_stack ? " and a dynamic stack" : "");
  if (kernel.spilled_sgprs + kernel.spilled_vgprs != 0)
    text += format("  spills     {} SGPRs, {} VGPRs\n", kernel.spilled_sgprs, kernel.spilled_vgprs);
  text += format("  occupancy  {} wave{} per SIMD, limited by {} ({})\n", kernel.occupancy,
                 kernel.occupancy == 1 ? "" : "s", kernel.limited_by, joined(kernel.limits));
  if (kernel.has_calls) text += "  It makes calls, whose arguments and registers are not counted as live.\n";
  if (!kernel.complete) text += "  Some of its code could not be followed; 'wavesmith check' says where.\n";
  return text;
}

void print_listing(const KernelAnalysis& kernel) {
  print(format("\n     ADDRESS   LINE  VGPR  AGPR  SGPR  {:60} FREE\n", "INSTRUCTION"));
  std::string last;
  for (const AnalyzedInstruction& each : kernel.instructions) {
    if (const std::string source = source_of(each); !source.empty() && std::exchange(last, source) != source)
      print(format("  ; {}\n", source));
    print(format("  {:#10x} {:>6} {:5} {:5} {:5}  {:60} {}\n", each.address,
                 each.line == 0 ? "" : std::to_string(each.line), each.live.vgprs, each.live.agprs, each.live.sgprs,
                 each.text, each.free.empty() ? "-" : each.free));
  }
}

void add_kernel(Json& json, const KernelAnalysis& kernel) {
  const auto counts = [&](std::string_view key, std::span<const NamedCount> list) {
    json.object(key, [&] {
      for (const NamedCount& each : list) json.member(each.name, each.count);
    });
  };
  const auto place = [&](const AnalyzedInstruction& instruction) {
    json.member("address", instruction.address);
    if (instruction.line != 0) json.member("line", instruction.line);
    if (instruction.source_line == 0) return;
    json.untrusted("source_file", instruction.source_file);
    json.member("source_line", instruction.source_line);
  };
  json.untrusted("name", kernel.name);
  json.untrusted("object", kernel.object);
  json.member("target", kernel.target);
  json.member("wave_size", kernel.wave_size);
  json.member("occupancy", kernel.occupancy);
  json.member("limited_by", kernel.limited_by);
  counts("limits", kernel.limits);
  json.member("lds_size", kernel.lds_size);
  json.member("scratch_size", kernel.scratch_size);
  json.member("uses_dynamic_stack", kernel.uses_dynamic_stack);
  json.member("spilled_sgprs", kernel.spilled_sgprs);
  json.member("spilled_vgprs", kernel.spilled_vgprs);
  json.member("complete", kernel.complete);
  json.member("has_calls", kernel.has_calls);
  counts("mix", kernel.mix);
  for (const RegisterFile& file : register_files) {
    json.object(file.key, [&] {
      json.member("used", kernel.used.*file.count);
      json.member("peak", kernel.peak.*file.count);
      if (kernel.peak.*file.count != 0) place(kernel.instructions[kernel.peak_at.*file.count]);
    });
  }
  json.objects("blocks", kernel.blocks, [&](const BasicBlock& block) {
    json.member("first", block.first);
    json.member("size", block.size);
    json.values("successors", block.successors);
  });
  json.objects("instructions", kernel.instructions, [&](const AnalyzedInstruction& instruction) {
    place(instruction);
    json.untrusted("text", instruction.text);
    json.member("free", instruction.free);
    json.values("live_registers", instruction.live_registers, &Register::name);
    for (const RegisterFile& file : register_files) json.member(file.key, instruction.live.*file.count);
  });
}

void add_change(Json& json, const KernelChange& change) {
  json.untrusted("kernel", change.kernel);
  json.member("target", change.target);
  json.member("figure", change.figure);
  json.member("before", change.before);
  json.member("after", change.after);
  json.member("is_regression", change.is_regression);
}

// Goes through files and folders, a kernel at a time.
class Survey {
 public:
  explicit Survey(const Arguments& arguments)
      : arguments_(arguments),
        options_(examining_options(arguments, screenful_of_errors)),
        output_(arguments.value("--svg", arguments.value("--dot", "-"))) {}

  /// Returns whether every file could be read.
  bool visit(std::span<const std::string> operands, const std::function<void(KernelAnalysis)>& take) {
    const std::vector<NamedFile> files = find_files(operands, true);
    core::FileLedger ledger = arguments_.files();
    for (const NamedFile& file : files) ledger.add_inputs({&file.path, 1});
    ledger.add_output(output_);
    is_one_file_ = files.size() == 1;
    bool ok = true;
    const AnalyzeOptions more{arguments_.number("--lds").value_or(0), take};
    return for_each_file(files,
                         [&](const std::string& path) {
                           const Analysis analysis = analyze({path}, options_, more);
                           ok &= show_messages({.ok = analysis.ok, .diagnostics = analysis.diagnostics}) == 0;
                           ledger.add_inputs(analysis.files);
                         }) &&
           ok;
  }

  int compare() {
    std::array<std::vector<core::KernelFigures>, 2> figures;
    const auto read = [&](std::span<const std::string> operands, std::vector<core::KernelFigures>& list) {
      return visit(operands, [&](const KernelAnalysis& kernel) { list.push_back(core::figures_of(kernel)); });
    };
    if (!read(arguments_.values("--baseline"), figures[0]) || !read(arguments_.operands(), figures[1])) return 1;
    const std::vector<KernelChange> changes = core::compare_kernels(figures[0], figures[1]);
    if (arguments_.has("--json")) {
      print_json([&](Json& json) {
        json.objects("changes", changes, [&](const KernelChange& each) { add_change(json, each); });
      });
    } else {
      print(arguments_.has("--markdown") ? changes_markdown(changes) : core::changes_text(changes));
    }
    return std::ranges::any_of(changes, &KernelChange::is_regression) ? 1 : 0;
  }

  int draw() {
    std::vector<KernelAnalysis> kernels;
    if (!visit(arguments_.operands(), [&](KernelAnalysis kernel) { kernels.push_back(std::move(kernel)); })) return 1;
    if (kernels.empty()) refuse_empty();
    core::write_file(output_, core::bytes_of(arguments_.has("--svg") ? pressure_svg(kernels) : flow_dot(kernels)));
    return 0;
  }

  int describe() {
    std::optional<std::string> object;
    const bool ok = visit(arguments_.operands(), [&](const KernelAnalysis& kernel) {
      const std::optional<std::string> last = std::exchange(object, kernel.object);
      const bool names_object = last != object && !is_one_file_;
      print((last ? "\n" : "") + (names_object ? format("{}:\n", core::printable(*object)) : "") + summary(kernel));
      if (arguments_.has("--listing")) print_listing(kernel);
    });
    if (ok && !object) refuse_empty();
    return ok ? 0 : 1;
  }

 private:
  [[noreturn]] void refuse_empty() const { core::throw_error("{} has no code to analyze", arguments_.operands()[0]); }

  const Arguments& arguments_;
  CheckOptions options_;
  std::string output_;
  bool is_one_file_ = false;
};

int run(const Arguments& arguments) {
  arguments.allow_one_of({"--json", "--svg", "--dot", "--listing", "--markdown"});
  arguments.allow_one_of({"--baseline", "--svg", "--dot", "--listing"});
  Survey survey(arguments);
  if (arguments.has("--baseline")) return survey.compare();
  if (arguments.has("--markdown")) throw UsageError("--markdown shows what has changed, and so needs --baseline");
  if (arguments.has("--svg") || arguments.has("--dot")) return survey.draw();
  if (!arguments.has("--json")) return survey.describe();
  const auto fill = [&](Json& json) {
    return survey.visit(arguments.operands(), [&](const KernelAnalysis& kernel) {
      json.object([&] { add_kernel(json, kernel); });
      print(json.take());
    });
  };
  return print_json_list("kernels", fill, [](Json&) {});
}

constexpr Option options[] = {
    kernel_option,
    {"-l --listing", "", "Count the live registers at each instruction, and name the free ones"},
    {"--lds", "BYTES", "LDS that a launch adds to each kernel's own"},
    {"--baseline", "OLD", "Show only what has changed since this file or folder, and fail on a regression"},
    {"--markdown", "", "Write those changes as a table for a pull request"},
    {"--json", "", "Write all of it as JSON"},
    {"--svg", "OUT", "Plot the register pressure along each kernel"},
    {"--dot", "OUT", "Write the control-flow graphs for Graphviz"},
    include_option,
    defsym_option,
    altmacro_option,
    limit_option,
};

}  // namespace

constexpr Command analyze_command{
    .name = "analyze",
    .summary = "Show each kernel's instruction mix, register pressure and occupancy",
    .operands = "FILE...",
    .options = options,
    .run = run,
    .takes_target = true,
    .description =
        "Each FILE is a source, a binary or a folder of those. Occupancy is in waves per SIMD.\n"
        "A regression is a fall in occupancy, or a growth in scratch or spills.",
};

}  // namespace wavesmith::cli
