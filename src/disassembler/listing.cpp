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

std::span<const Span> spans_of(const RecoveredObject& object, const RecoveredKernel& kernel) {
  if (kernel.section >= object.sections.size()) return {};
  const RecoveredSection& section = object.sections[kernel.section];
  const std::uint64_t start = kernel.start_offset();
  const auto first = std::partition_point(section.spans.begin(), section.spans.end(),
                                          [&](const Span& span) { return span.end <= start; });
  return {first, std::partition_point(first, section.spans.end(), [&](const Span& span) {
            return span.begin < kernel.entry_offset + kernel.size;
          })};
}

void write_listing(const std::shared_ptr<const RecoveredObject>& object, std::span<const std::string> kernels,
                   Pipeline& pipeline) {
  if (object->input)
    pipeline.add_text(format("// {}: {}\n", printable(object->input->name), describe_target(object->target)));
  for (const RecoveredKernel& kernel : object->kernels) {
    if (std::find(kernels.begin(), kernels.end(), kernel.name) == kernels.end()) continue;
    const std::span<const Span> spans = spans_of(*object, kernel);
    if (!spans.empty()) add_span_jobs(object, object->sections[kernel.section], spans, pipeline);
  }
  for (const RecoveredSection& section : object->sections) {
    if (!kernels.empty() || !section.is_code() || section.spans.empty()) continue;
    if (section.header.name != ".text") pipeline.add_text(format("\n.section {}\n", spell(section.header.name)));
    add_span_jobs(object, section, section.spans, pipeline);
  }
}

}  // namespace wavesmith::core
