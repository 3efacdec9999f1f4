// What blocks write at the end of the source. A kernel needs the registers that its lines name. If it calls or jumps
// out of its block, it also needs those of all the code that is in no block, since a pointer may lead to any of that.
#include <elf.h>

#include <algorithm>
#include <bit>
#include <set>

#include "assembler/kernel/block.hpp"
#include "assembler/listing.hpp"
#include "codec/decode.hpp"
#include "codec/facts.hpp"
#include "isa/triple.hpp"
#include "object/elf/reader.hpp"
#include "object/metadata/metadata.hpp"

namespace wavesmith::core {
namespace {

using enum KernelField;

constexpr std::int64_t accum_offset_unit = 4;

bool is_code(const OpenSection& section) { return (section.flags & SHF_EXECINSTR) != 0; }
Bytes contents_of(const OpenSection& section) { return {section.bytes.data(), section.bytes.size()}; }

struct Survey {
  bool jumps_indirectly = false;
  unsigned highest_bank = 0;
};

Survey survey(Bytes code, const Target& target) {
  Survey found;
  Instruction instruction;
  for (std::size_t at = 0; at + 4 <= code.size();) {
    if (!decode(code.subspan(at), target, instruction)) {
      at += 4;
      continue;
    }
    at += instruction.size;
    found.jumps_indirectly |= has_trait(instruction.form, Trait::indirect) || has_trait(instruction.form, Trait::call);
    for (unsigned shift = 0; shift < 8 && has_trait(instruction.form, Trait::sets_banks); shift += 2)
      found.highest_bank = std::max(found.highest_bank, immediate_of(instruction) >> shift & 3);
  }
  return found;
}

class RegisterCounter {
 public:
  RegisterCounter(Assembler& as, std::span<const KernelBlock> blocks) : as_(as) {
    std::set<std::pair<SectionId, std::size_t>> owned;
    for (const KernelBlock& block : blocks) {
      for (std::size_t i = block.begin.stretches; i < block.end.stretches; ++i) owned.emplace(block.section, i);
    }
    for (SectionId id = 0; id < as.sections.size(); ++id) {
      const OpenSection& section = as.sections[id];
      if (!is_code(section)) continue;
      outside_ = highest_of(outside_, section.registers);
      for (std::size_t i = 0; i < section.stretches.size(); ++i) {
        if (!owned.contains({id, i})) outside_ = highest_of(outside_, section.stretches[i].registers);
      }
      if (as.sets_vgpr_banks)
        highest_bank_ = std::max(highest_bank_, survey(contents_of(section), as.target).highest_bank);
    }
  }

  [[nodiscard]] RegisterEnds count(const KernelBlock& block, const Target& target) const {
    const OpenSection& section = as_.sections[block.section];
    RegisterEnds ends = block.initial;
    for (std::size_t i = block.begin.stretches; i < block.end.stretches; ++i)
      ends = highest_of(ends, section.stretches[i].registers);
    if (highest_of(ends, outside_) == ends && highest_bank_ == 0) return ends;
    const Survey own = survey(contents_of(section).first(block.end.offset).subspan(block.begin.offset), target);
    const bool leaves = own.jumps_indirectly || branches_out(block);
    if (leaves) ends = highest_of(ends, outside_);
    const unsigned bank = leaves ? highest_bank_ : std::min(own.highest_bank, highest_bank_);
    if (bank != 0)
      ends.vgprs =
          std::uint16_t(std::min<int>(ends.vgprs + bank * registers_per_file, value_of(target, Property::wave_vgprs)));
    return ends;
  }

 private:
  [[nodiscard]] bool branches_out(const KernelBlock& block) const {
    for (std::size_t i = block.begin.fixups; i < block.end.fixups; ++i) {
      if (as_.fixups[i].kind != Fixup::Kind::branch) continue;
      const SourceSymbol& label = as_.symbols[evaluate(as_, as_.fixups[i].node).value_or(Relocatable()).plus];
      const auto offset = std::uint64_t(label.value);
      if (label.section != block.section || offset < block.begin.offset || offset >= block.end.offset) return true;
    }
    return false;
  }

  Assembler& as_;
  RegisterEnds outside_;
  unsigned highest_bank_ = 0;
};

// The metadata repeats most settings, so they can't wait for layout as those of `.amdhsa_kernel` can.
bool settle_values(Assembler& as, KernelDraft& descriptor) {
  bool clean = true;
  std::erase_if(descriptor.late, [&](const LateValue& late) {
    if (KernelField(late.field) == inst_pref_size) return false;
    const auto value = required_value(as, late.value, late.position);
    clean &= value && settle_field(as, descriptor, late, *value);
    return true;
  });
  return clean;
}

void derive_settings(const Target& target, RegisterEnds ends, KernelBlock& block) {
  KernelSettings& settings = block.descriptor.settings;
  const auto derive = [&](KernelField field, std::int64_t value) {
    if (has_field(target, field) && !settings.is_given(field)) settings.set(field, value);
  };
  const bool all_are_vgprs = ends.agprs == 0 && settings.is_given(next_free_vgpr);
  const std::int64_t vgprs =
      all_are_vgprs ? std::clamp<std::int64_t>(settings[next_free_vgpr], 1, registers_per_file) : ends.vgprs;
  const bool has_offset = settings.is_given(accum_offset);
  derive(accum_offset, std::int64_t(align_up(vgprs, accum_offset_unit)));
  const std::int64_t agprs_end = (ends.agprs != 0 || has_offset ? settings[accum_offset] : 0) + ends.agprs;
  derive(next_free_vgpr, std::max<std::int64_t>(ends.vgprs, agprs_end));
  derive(next_free_sgpr, ends.sgprs);
  derive(kernarg_size, std::int64_t(align_up(block.segment.size, 4)));
  const std::array code_size{std::int64_t(block.end.offset - block.begin.offset)};
  derive(inst_pref_size, apply(target, Builtin::instprefsize, code_size).value_or(0));
}

std::string metadata_of(const Target& target, RegisterEnds ends, KernelBlock& block) {
  const KernelSettings& settings = block.descriptor.settings;
  const std::array special{settings[reserve_vcc],
                           has_field(target, reserve_flat_scratch) ? settings[reserve_flat_scratch] : 0,
                           settings[reserve_xnack_mask]};
  std::string yaml = format(
      "- .name: !str {0}\n  .symbol: !str {0}.kd\n  .kernarg_segment_size: {1}\n  .kernarg_segment_align: {2}\n"
      "  .group_segment_fixed_size: {3}\n  .private_segment_fixed_size: {4}\n  .wavefront_size: {5}\n"
      "  .sgpr_count: {6}\n  .vgpr_count: {7}\n  .max_flat_workgroup_size: {8}\n",
      block.descriptor.name, settings[kernarg_size], block.segment.alignment, settings[group_segment_fixed_size],
      settings[private_segment_fixed_size], target.wave32 ? 32 : 64,
      settings[next_free_sgpr] + apply(target, Builtin::extrasgprs, special).value_or(0), settings[next_free_vgpr],
      block.largest_workgroup);
  if (const auto [x, y, z] = block.workgroup; x != 0) yaml += format("  .reqd_workgroup_size: [{}, {}, {}]\n", x, y, z);
  if (has(target, Feature::agprs)) yaml += format("  .agpr_count: {}\n", ends.agprs);
  if (target.code_object_version >= 5) {
    yaml += format("  .uses_dynamic_stack: {}\n", settings[uses_dynamic_stack] != 0);
    if (has_field(target, workgroup_processor_mode))
      yaml += format("  .workgroup_processor_mode: {}\n", settings[workgroup_processor_mode]);
  }
  yaml += "  .args: [";
  std::ranges::stable_sort(block.segment.arguments, {}, &BlockArgument::offset);
  for (const BlockArgument& each : block.segment.arguments)
    yaml +=
        format("\n    {{.name: !str {}, .offset: {}, .size: {}, {}}},", each.name, each.offset, each.size, each.keys);
  return yaml + "]\n";
}

void pad_code(Assembler& as, SectionId section) {
  const auto line = std::uint64_t(value_of(as.target, Property::code_line));
  const std::uint64_t words = value_of(as.target, Property::lines_fetched_ahead) * line / 4;
  const std::uint64_t filler = std::uint64_t(value_of(as.target, Property::end_upper_half)) << 16;
  if (words == 0) return;
  const auto after = as.subsections.lower_bound({section + 1, 0});
  const bool has_parts = after != as.subsections.begin() && std::prev(after)->first.first == section;
  switch_section(as, has_parts ? std::prev(after)->second : section);
  list_section(as);
  list(as, "\t.p2align\t2, 0\n\t.p2alignl\t{}, {:#x}\n\t.fill\t{}, 4, {:#x}", std::countr_zero(line), filler, words,
       filler);
  emit_alignment(as, 4);
  emit_fragment(as, {.unit = 4, .amount = constant(std::int64_t(line)), .pattern = filler});
  emit_fill(as, words, filler, 4);
}

// Those that the source describes by itself.
std::set<std::string> described_symbols(const Assembler& as) {
  std::set<std::string> symbols;
  const auto found = as.section_names.find({".note"});
  if (found == as.section_names.end()) return symbols;
  const Bytes bytes = contents_of(as.sections[found->second]);
  try {
    for (const ElfNote& note : ElfFile::notes({.type = SHT_NOTE, .size = bytes.size(), .data = bytes})) {
      if (note.type != note_amdgpu_metadata) continue;
      for (KernelMetadata& kernel : read_kernel_metadata(note.data, false)) symbols.insert(std::move(kernel.symbol));
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): bytes that are no metadata describe no kernel
  }
  return symbols;
}

}  // namespace

void declare_kernels(Assembler& as, std::span<KernelBlock> blocks) {
  if (blocks.empty()) return;
  const RegisterCounter counter(as, blocks);
  const std::set<std::string> described = described_symbols(as);
  std::set<SectionId> sections;
  for (const KernelBlock& block : blocks) sections.insert(whole_section(as, block.section));
  for (const SectionId section : sections) pad_code(as, section);
  std::string yaml = format("amdhsa.version: [1, {}]\namdhsa.target: {}\namdhsa.kernels:\n",
                            as.target.code_object_version < 5 ? 1 : 2, target_name(as.options.triple, as.target));
  switch_section(as, section_named(as, ".rodata", SHT_PROGBITS, SHF_ALLOC));
  list_section(as);
  list(as, "\t.p2align\t{}", std::countr_zero(descriptor_size));
  emit_alignment(as, descriptor_size);
  for (KernelBlock& block : blocks) {
    KernelDraft& descriptor = block.descriptor;
    const std::string symbol = descriptor.name + ".kd";
    if (described.contains(symbol) || !is_undefined(as.symbols[find_symbol(as, symbol)])) {
      report(as, Severity::error, descriptor.position,
             format("the source also has {} for '{}', which this block writes",
                    described.contains(symbol) ? "metadata" : "a descriptor", descriptor.name));
      continue;
    }
    if (!settle_values(as, descriptor)) continue;
    Target target = as.target;
    target.wave32 = descriptor.settings[wavefront_size32] != 0;
    const RegisterEnds ends = counter.count(block, target);
    derive_settings(target, ends, block);
    auto problem = check_settings(target, descriptor.settings);
    if (const std::int64_t size = descriptor.settings[kernarg_size]; std::uint64_t(size) < block.segment.size)
      problem = {kernarg_size,
                 format("the arguments take {} bytes, but .amdhsa_kernarg_size is {}", block.segment.size, size)};
    if (block.segment.hidden_start && block.segment.is_v4 != (target.code_object_version < 5))
      problem = {kernarg_size, ".amdhsa_code_object_version must come before a kernel that has hidden arguments"};
    if (problem) {
      report(as, Severity::error, descriptor.position, std::move(problem->message));
      continue;
    }
    yaml += metadata_of(target, ends, block);
    write_descriptor(as, descriptor.name, descriptor);
  }
  if (as.error_count == 0)
    write_metadata(as, metadata_from_yaml(yaml, MetadataKind::hsa), blocks[0].descriptor.position);
}

}  // namespace wavesmith::core
