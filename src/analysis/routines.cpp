#include "analysis/routines.hpp"

#include <tsl/robin_map.h>

#include <algorithm>

#include "base/format.hpp"
#include "codec/decode.hpp"
#include "isa/dependencies.hpp"
#include "object/kernel/descriptor.hpp"
#include "object/kernel/kernel_code.hpp"

namespace wavesmith::core {
namespace {

constexpr unsigned sgpr_block = 8;
constexpr unsigned shared_vgpr_block = 8;
constexpr unsigned accum_offset_unit = 4;

void read_sections(ObjectCode& program, const ElfFile& file) {
  for (const ElfSection& section : file.sections()) {
    CodeSection& code = program.sections.emplace_back();
    if ((section.flags & SHF_EXECINSTR) == 0) continue;
    if (section.data.size() > INT32_MAX) throw_error("the section '{}' is too large to follow", section.name);
    code = {section.data, file.is_linked() ? section.address : 0};
  }
  for (const ElfSection& table : file.sections()) {
    if (file.is_linked() || !holds_relocations(table)) continue;
    if (table.info >= program.sections.size() || program.sections[table.info].bytes.empty()) continue;
    for (const Relocation& each : file.relocations(table)) {
      RelocatedField& field = program.sections[table.info].relocated.emplace_back(std::uint32_t(each.offset));
      const bool is_distance = each.type == RelocationType::rel32_lo || each.type == RelocationType::rel32 ||
                               each.type == RelocationType::rel64 || each.type == RelocationType::rel16;
      if (is_distance && each.symbol < program.symbols.size() && program.symbols[each.symbol].section == table.info)
        field.destination = std::uint32_t(program.symbols[each.symbol].value + each.addend);
    }
  }
}

std::optional<Site> site_of(const ObjectCode& program, SectionIndex section, std::uint64_t address) {
  if (section >= program.sections.size()) return std::nullopt;
  const CodeSection& code = program.sections[section];
  if (code.bytes.empty() || address - code.address > code.bytes.size()) return std::nullopt;
  return Site{section, std::uint32_t(address - code.address)};
}

void add_kernels(ObjectCode& program, const Target& target) {
  tsl::robin_map<std::string_view, const KernelMetadata*> described;
  for (const KernelMetadata& entry : program.metadata) described.emplace(code_name(entry), &entry);
  for (const KernelSymbol& kernel : program.kernels) {
    const auto entry = site_of(program, kernel.section, kernel.entry);
    if (!entry) continue;
    Routine routine{kernel.name, Routine::Origin::kernel, *entry, target, kernel.size};
    if (const auto found = described.find(kernel.name); found != described.end()) routine.metadata = found->second;
    if (!kernel.descriptor.empty()) {
      routine.allocation = read_allocation(kernel, target);
      routine.target.wave32 = routine.allocation->wave32;
    } else if (kernel.wave_size != 0 && has(target, Feature::wave32) && has(target, Feature::wave64)) {
      routine.target.wave32 = kernel.wave_size == 32;
      routine.has_stage = true;
    }
    routine.has_header = kernel.kind == KernelSymbol::Kind::kernel_code;
    if (routine.has_header)
      program.sections[entry->section].boundaries.push_back(entry->offset - std::uint32_t(kernel_code_size));
    program.routines.push_back(routine);
  }
}

// A function has the wave size of the kernels that can call it.
void add_functions(ObjectCode& program, const ElfFile& file, Target target) {
  if (!program.routines.empty()) target = program.routines.front().target;
  std::vector<bool> starts_named(program.sections.size());
  for (const Symbol& symbol : program.symbols) {
    const auto entry = site_of(program, symbol.section, symbol.value);
    if (!entry || (symbol.type != STT_FUNC && symbol.type != STT_OBJECT && symbol.type != symbol_type_hsa_kernel))
      continue;
    if (entry->offset == 0) starts_named[entry->section] = true;
    if (symbol.type == STT_FUNC) program.routines.push_back({symbol.name, Routine::Origin::function, *entry, target});
  }
  for (const Routine& routine : program.routines) starts_named[routine.entry.section] = true;
  for (SectionIndex i = 0; i < program.sections.size(); ++i) {
    if (!program.sections[i].bytes.empty() && !starts_named[i])
      program.routines.push_back({file.sections()[i].name, Routine::Origin::fragment, {i, 0}, target});
  }
}

bool starts_with_wait(const ObjectCode& program, const Routine& routine) {
  Instruction first;
  return routine.origin == Routine::Origin::function &&
         decode(program.sections[routine.entry.section].bytes.subspan(routine.entry.offset), routine.target, first) &&
         has_trait(first.form, Trait::stall);
}

}  // namespace

// An amd_kernel_code_t keeps its resource words and its flags where a descriptor does.
Allocation read_allocation(const KernelSymbol& kernel, const Target& target) {
  using enum KernelField;
  const auto field = [&](KernelField name) { return unsigned(descriptor_field(target, kernel.descriptor, name)); };
  const bool wave32 = descriptor_is_wave32(target, kernel.descriptor);
  Allocation result{
      .wave32 = wave32,
      .paired_units = field(workgroup_processor_mode) != 0,
      .split_workgroups = field(tg_split) != 0,
      .vgprs = (field(next_free_vgpr) + 1) * value_of(target, Property::vgpr_block_wave64) * (wave32 ? 2 : 1),
      .shared_vgprs = field(shared_vgpr_count) * shared_vgpr_block,
      .sgprs = has(target, Feature::allocated_sgprs) ? (field(next_free_sgpr) + 1) * sgpr_block : 0,
      .initial_sgprs = field(user_sgpr_count) + field(system_sgpr_workgroup_id_x) + field(system_sgpr_workgroup_id_y) +
                       field(system_sgpr_workgroup_id_z) + field(system_sgpr_workgroup_info) +
                       field(system_sgpr_private_segment_wavefront_offset),
  };
  if (field(user_sgpr_kernarg_segment_ptr) != 0) {
    result.kernarg_pointer =
        4 * field(user_sgpr_private_segment_buffer) + 2 * (field(user_sgpr_dispatch_ptr) + field(user_sgpr_queue_ptr));
  }
  if (kernel.kind == KernelSymbol::Kind::descriptor) {
    if (has_field(target, accum_offset))
      result.accum_offset = std::min((field(accum_offset) + 1) * accum_offset_unit, result.vgprs);
    result.lds_size = field(group_segment_fixed_size);
    result.kernarg_size = field(kernarg_size);
  } else {
    const KernelCode code = read_kernel_code(kernel.descriptor);
    result.lds_size = get_field(code, "workgroup_group_segment_byte_size");
    result.kernarg_size = get_field(code, "kernarg_segment_byte_size");
  }
  return result;
}

ObjectCode read_declarations(const ElfFile& file) {
  // Only the relocations of an object that is not linked need the symbols' indices.
  ObjectCode program{.symbols = file.symbols(file.is_linked()), .linked = file.is_linked()};
  program.kernels = find_kernels(file, program.symbols);
  return program;
}

void add_routines(ObjectCode& program, const ElfFile& file, const Target& target) {
  read_sections(program, file);
  add_kernels(program, target);
  add_functions(program, file, target);
  std::vector<Routine>& routines = program.routines;
  std::ranges::stable_sort(routines, {}, &Routine::entry);
  const auto is_alias = [](const Routine& earlier, const Routine& later) {
    return earlier.entry == later.entry && later.origin != Routine::Origin::kernel;
  };
  routines.erase(std::unique(routines.begin(), routines.end(), is_alias), routines.end());
  const bool some_wait =
      std::ranges::any_of(routines, [&](const Routine& each) { return starts_with_wait(program, each); });
  for (Routine& routine : routines) {
    routine.among_waiting_functions = some_wait;
    program.sections[routine.entry.section].boundaries.push_back(routine.entry.offset);
  }
  for (CodeSection& section : program.sections) {
    std::ranges::sort(section.boundaries);
    std::ranges::sort(section.relocated, {}, &RelocatedField::offset);
  }
}

ObjectCode read_routines(const ElfFile& file, const Target& target) {
  ObjectCode program = read_declarations(file);
  program.metadata = read_metadata_notes(file, true);
  add_routines(program, file, target);
  return program;
}

}  // namespace wavesmith::core
