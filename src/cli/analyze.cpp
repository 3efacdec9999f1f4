// `wavesmith analyze`: each kernel's instruction mix, register pressure and occupancy.
#include "base/io/files.hpp"
#include "cli/assembling.hpp"
#include "cli/commands.hpp"
#include "cli/examining.hpp"
#include "cli/json.hpp"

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

std::string summary(const KernelAnalysis& kernel) {
  std::string text =
      format("{}: {}, wave{}, {} instructions in {} block{}\n", core::printable(demangle(kernel.name)), kernel.target,
             kernel.wave_size, kernel.instructions.size(), kernel.blocks.size(), kernel.blocks.size() == 1 ? "" : "s");
  text += format("  mix        {}\n", joined(kernel.mix));
  for (const RegisterFile& file : register_files) {
    if (kernel.peak.*file.count == 0) continue;
    const AnalyzedInstruction& at = kernel.instructions[kernel.peak_at.*file.count];
    text += format("  {:10} {} used, peak {} live at {}: {}\n", file.title, kernel.used.*file.count,
                   kernel.peak.*file.count, at.line != 0 ? format("line {}", at.line) : format("{:#x}", at.address),
                   at.text);
  }
  if (kernel.lds_size != 0) text += format("  LDS        {} bytes\n", kernel.lds_size);
  text += format("  occupancy  {} wave{} per SIMD, limited by {} ({})\n", kernel.occupancy,
                 kernel.occupancy == 1 ? "" : "s", kernel.limited_by, joined(kernel.limits));
  if (kernel.has_calls) text += "  It makes calls, whose arguments and registers are not counted as live.\n";
  if (!kernel.complete) text += "  Some of its code could not be followed; 'wavesmith check' says where.\n";
  return text;
}

void print_listing(const KernelAnalysis& kernel) {
  print(format("\n     ADDRESS   LINE  VGPR  AGPR  SGPR  {:60} FREE\n", "INSTRUCTION"));
  for (const AnalyzedInstruction& each : kernel.instructions) {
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
  };
  json.untrusted("name", kernel.name);
  json.member("target", kernel.target);
  json.member("wave_size", kernel.wave_size);
  json.member("occupancy", kernel.occupancy);
  json.member("limited_by", kernel.limited_by);
  counts("limits", kernel.limits);
  json.member("lds_size", kernel.lds_size);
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
    for (const RegisterFile& file : register_files) json.member(file.key, instruction.live.*file.count);
  });
}

int run(const Arguments& arguments) {
  arguments.allow_one_of({"--json", "--svg", "--dot", "--listing"});
  const Analysis analysis = analyze({arguments.operands()[0]}, examining_options(arguments, screenful_of_errors));
  if (show_messages({.ok = analysis.ok, .diagnostics = analysis.diagnostics}) != 0) return 1;
  const std::string output = arguments.value("--svg", arguments.value("--dot", "-"));
  arguments.files(analysis.files).add_output(output);
  if (arguments.has("--json")) {
    print_json([&](Json& json) {
      json.objects("kernels", analysis.kernels, [&](const KernelAnalysis& kernel) {
        add_kernel(json, kernel);
        print(json.take());
      });
    });
  } else if (analysis.kernels.empty()) {
    core::throw_error("{} has no code to analyze", arguments.operands()[0]);
  } else if (arguments.has("--svg")) {
    core::write_file(output, core::bytes_of(pressure_svg(analysis.kernels)));
  } else if (arguments.has("--dot")) {
    core::write_file(output, core::bytes_of(flow_dot(analysis.kernels)));
  } else {
    for (const KernelAnalysis& kernel : analysis.kernels) {
      print((&kernel == analysis.kernels.data() ? "" : "\n") + summary(kernel));
      if (arguments.has("--listing")) print_listing(kernel);
    }
  }
  return 0;
}

constexpr Option options[] = {
    kernel_option,
    {"-l --listing", "", "Count the live registers at each instruction, and name the free ones"},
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
    .operands = "FILE",
    .options = options,
    .run = run,
    .takes_target = true,
    .description = "FILE is a source or a binary. Occupancy is in waves per SIMD.",
};

}  // namespace wavesmith::cli
