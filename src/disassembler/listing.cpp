// A listing: the code, with a line above it that says what it is.
#include <algorithm>

#include "base/printable.hpp"
#include "disassembler/recover/names.hpp"
#include "disassembler/recover/spans.hpp"
#include "disassembler/text.hpp"
#include "object/kernel/kernel_code.hpp"

namespace wavesmith::core {

std::string describe_target(const Target& target) {
  if (target.os == Os::amdhsa) return format("{}, code object v{}", target_id(target), target.code_object_version);
  return format("{}, {}", target_id(target), triple_name(target.os));
}

std::span<const Span> spans_of(const Program& program, const ProgramKernel& kernel) {
  if (kernel.section >= program.parts.size()) return {};
  const Part& part = program.parts[kernel.section];
  const std::uint64_t entry = kernel.entry - (program.linked ? part.section.address : 0);
  const std::uint64_t start = entry - (kernel.kind == KernelSymbol::Kind::kernel_code ? kernel_code_size : 0);
  const auto first =
      std::partition_point(part.spans.begin(), part.spans.end(), [&](const Span& span) { return span.end <= start; });
  return {first, std::partition_point(first, part.spans.end(),
                                      [&](const Span& span) { return span.begin < entry + kernel.size; })};
}

void write_listing(const std::shared_ptr<const Program>& program, std::span<const std::string> kernels,
                   Pipeline& pipeline) {
  if (program->subject)
    pipeline.add_text(format("// {}: {}\n", printable(program->subject->name), describe_target(program->target)));
  for (const ProgramKernel& kernel : program->kernels) {
    if (std::find(kernels.begin(), kernels.end(), kernel.name) == kernels.end()) continue;
    const std::span<const Span> spans = spans_of(*program, kernel);
    if (!spans.empty()) add_span_jobs(program, program->parts[kernel.section], spans, pipeline);
  }
  for (const Part& part : program->parts) {
    if (!kernels.empty() || !part.is_code() || part.spans.empty()) continue;
    if (part.section.name != ".text") pipeline.add_text(format("\n.section {}\n", spell(part.section.name)));
    add_span_jobs(program, part, part.spans, pipeline);
  }
}

}  // namespace wavesmith::core
