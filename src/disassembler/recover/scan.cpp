#include "disassembler/recover/scan.hpp"

#include <deque>

#include "codec/decode.hpp"
#include "codec/quick_decode.hpp"
#include "program/pc_values.hpp"

namespace wavesmith::core {
namespace {

void add_branch(const RecoveredSection& section, const Span& span, std::uint64_t at, std::int32_t distance,
                Findings& findings) {
  if (first_from(section.references, at) != first_from(section.references, at + 1))
    return;  // a relocation says where to
  const std::uint64_t target = at + distance;
  if (target <= section.header.data.size()) findings.branch_targets.push_back(target);
  if (target < span.begin || target >= span.end) findings.far_branches.push_back({at, target});
}

void scan_span(const RecoveredSection& section, const Span& span, Target target, TextCache& cache, Findings& findings) {
  target.wave32 = span.wave32;
  cache.start(target, section.header.size);
  const TextCache::Reader known_sizes = cache.reader();
  const Bytes code = section.header.data.first(span.end);
  const InstructionSet& set = instruction_set(target);
  Instruction instruction;
  for (std::uint64_t at = span.begin, cut = at + job_size, size = 0; at + 4 <= span.end; at += size) {
    if (at >= cut) {
      findings.cuts.push_back(at);
      cut = at + job_size;
    }
    const Bytes rest = code.subspan(at);
    if (const TextCache::Entry* known = known_sizes.find(rest)) {
      size = known->size;
      if (known->is_branch) add_branch(section, span, at, TextCache::distance_of(*known), findings);
      continue;
    }
    const bool quick = decode_quickly(rest, set, instruction);
    size = quick || decode(rest, target, instruction) ? instruction.size : refused_size(rest, target);
    if (instruction.form == 0) continue;
    const auto distance = branch_distance(instruction);
    if (distance) add_branch(section, span, at, *distance, findings);
    if (reads_pc(instruction)) findings.pc_values.push_back(at + size);
    if (reads_pc(instruction) || (distance && has_trait(instruction.form, Trait::call))) {
      findings.readers.push_back(at);
    } else if (quick && TextCache::has_room_for(size, 0) && (!distance || size == 4)) {
      cache.enter_size(instruction, distance);
    } else {
      cache.remember(rest, instruction, {});
    }
  }
}

template <typename Entry>
void append(std::vector<Entry>& all, const std::vector<Entry>& more) {
  all.insert(all.end(), more.begin(), more.end());
}

}  // namespace

std::vector<Findings> scan_code(const RecoveredObject& object, Pipeline& pipeline) {
  // The tasks own their results, since an error may end this function before them.
  const auto parts = std::make_shared<std::deque<std::pair<std::size_t, Findings>>>();
  for (const RecoveredSection& section : object.sections) {
    if (!section.is_code()) continue;
    for (std::span<const Span> rest = section.spans; !rest.empty();) {
      std::size_t count = 1;
      while (count < rest.size() && rest[count].begin < rest[0].begin + 4 * job_size) ++count;
      Findings& findings = parts->emplace_back(&section - object.sections.data(), Findings{}).second;
      pipeline.add_task(
          [parts, &section, spans = rest.first(count), &findings, target = object.target](Caches& caches) {
            for (const Span& span : spans) {
              if (span.kind == Span::Kind::code) scan_span(section, span, target, caches.sizes, findings);
            }
          });
      rest = rest.subspan(count);
    }
  }
  pipeline.finish_tasks();
  std::vector<Findings> all(object.sections.size());
  for (const auto& [index, part] : *parts) {
    append(all[index].far_branches, part.far_branches);
    for (const auto list : {&Findings::branch_targets, &Findings::readers, &Findings::pc_values, &Findings::cuts})
      append(all[index].*list, part.*list);
  }
  return all;
}

std::vector<std::uint64_t> instruction_starts(const RecoveredSection& section, const Span& span, Target target) {
  target.wave32 = span.wave32;
  std::vector<std::uint64_t> starts;
  Instruction instruction;
  for (std::uint64_t at = span.begin; at + 4 <= span.end;) {
    starts.push_back(at);
    const Bytes rest = section.header.data.subspan(at, span.end - at);
    at += decode(rest, target, instruction) ? instruction.size : refused_size(rest, target);
  }
  return starts;
}

}  // namespace wavesmith::core
