#include "disassembler/recover/scan.hpp"

#include "codec/decode.hpp"
#include "codec/facts.hpp"

namespace wavesmith::core {
namespace {

void add_branch(const RecoveredSection& section, std::uint64_t at, std::int32_t distance, Findings& findings) {
  if (first_from(section.references, at) != first_from(section.references, at + 1))
    return;  // a relocation says where to
  if (at + distance <= section.header.data.size()) {
    findings.branch_targets.push_back(at + distance);
  } else {
    findings.stray_branches.push_back(at);
  }
}

}  // namespace

void scan_code(const RecoveredSection& section, const Span& span, Target target, TextCache& cache, Findings& findings) {
  target.wave32 = span.wave32;
  cache.start(target, section.header.size);
  const TextCache::Reader known_sizes = cache.reader();
  const Bytes code = section.header.data.first(span.end);
  Instruction instruction;
  for (std::uint64_t at = span.begin, cut = at + job_size, size = 0; at + 4 <= span.end; at += size) {
    if (at >= cut) {
      findings.cuts.push_back(at);
      cut = at + job_size;
    }
    const Bytes rest = code.subspan(at);
    if (const TextCache::Entry* known = known_sizes.find(rest)) {
      size = known->size;
      if (known->is_branch) add_branch(section, at, TextCache::distance_of(*known), findings);
      continue;
    }
    size = decode(rest, target, instruction) ? instruction.size : refused_size(rest, target);
    if (instruction.form == 0) continue;
    if (const auto distance = branch_distance(instruction)) add_branch(section, at, *distance, findings);
    if (!reads_pc(instruction)) {
      cache.remember(rest, instruction, {});
    } else if (!find_distances(section.header.data, {instruction, at}, target, findings.distances)) {
      findings.stray_pcs.push_back(at);
    }
  }
}

}  // namespace wavesmith::core
