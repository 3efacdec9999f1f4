// Control flow in Graphviz's language.
#include <algorithm>

#include "base/format.hpp"
#include "report/labels.hpp"
#include "wavesmith/check.hpp"

namespace wavesmith {
namespace {

using core::format;
using namespace core::labels;

// A long block shows its two ends.
std::string label_of(const KernelAnalysis& kernel, const BasicBlock& block) {
  constexpr std::uint32_t shown = 4;
  constexpr std::size_t longest = 56;
  RegisterCount most;
  std::string lines;
  for (std::uint32_t i = 0; i < block.size; ++i) {
    const AnalyzedInstruction& each = kernel.instructions.at(block.first + i);
    for (const Series& series : all_series) most.*series.file = std::max(most.*series.file, each.live.*series.file);
    if (block.size <= 2 * shown + 1 || i < shown || i >= block.size - shown) {
      lines += format("  {}{}\\l", escaped(each.text.substr(0, longest)), each.text.size() > longest ? "..." : "");
    } else if (i == shown) {
      lines += format("  ... {} more\\l", block.size - 2 * shown);
    }
  }
  return format("{}: {} VGPRs, {}{} SGPRs live\\l{}", place_of(kernel.instructions.at(block.first)), most.vgprs,
                most.agprs == 0 ? "" : format("{} AGPRs, ", most.agprs), most.sgprs, lines);
}

}  // namespace

std::string flow_dot(std::span<const KernelAnalysis> kernels) {
  std::string out =
      "digraph flow {\n  fontname=\"sans-serif\";\n"
      "  node [shape=box, style=filled, fillcolor=\"#f6f8fa\", fontname=\"monospace\", fontsize=10];\n";
  for (std::size_t k = 0; k < kernels.size(); ++k) {
    const KernelAnalysis& kernel = kernels[k];
    out += format("  subgraph cluster_{} {{\n    label=\"{}\";\n    color=\"#cccccc\";\n", k, title_of(kernel));
    for (std::size_t b = 0; b < kernel.blocks.size(); ++b) {
      const BasicBlock& block = kernel.blocks[b];
      const bool has_peak = kernel.peak_at.vgprs - block.first < block.size;
      out += format("    k{}b{} [label=\"{}\"{}];\n", k, b, label_of(kernel, block),
                    has_peak ? ", fillcolor=\"#fff1d6\"" : "");
      for (const std::uint32_t next : block.successors) {
        const std::string_view style = next == b + 1 ? "" : next <= b ? " [color=\"#c0392b\"]" : " [color=\"#1f6fb4\"]";
        out += format("    k{0}b{1} -> k{0}b{2}{3};\n", k, b, next, style);
      }
    }
    out += "  }\n";
  }
  return out + "}\n";
}

}  // namespace wavesmith
