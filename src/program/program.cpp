#include "program/program.hpp"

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

void read_sections(Program& program, const ElfFile& file) {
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

std::optional<Site> site_of(const Program& program, SectionIndex section, std::uint64_t address) {
  if (section >= program.sections.size()) return std::nullopt;
  const CodeSection& code = program.sections[section];
  if (code.bytes.empty() || address - code.address > code.bytes.size()) return std::nullopt;
  return Site{section, std::uint32_t(address - code.address)};
}

bool has_both_wave_sizes(const Target& target) { return has(target, Feature::wave32) && has(target, Feature::wave64); }

bool runs_wave32(const KernelSymbol& kernel, const Target& target) {
  if (!has_both_wave_sizes(target)) return target.wave32;
  if (!kernel.descriptor.empty()) return descriptor_is_wave32(target, kernel.descriptor);
  return kernel.wave_size == 0 ? target.wave32 : kernel.wave_size == 32;
}

void add_kernels(Program& program) {
  tsl::robin_map<std::string_view, const KernelMetadata*> described;
  for (const KernelMetadata& entry : program.metadata) described.emplace(code_name(entry), &entry);
  for (const ProgramKernel& kernel : program.kernels) {
    const auto entry = site_of(program, kernel.section, kernel.entry);
    if (!entry) continue;
    Function function{kernel.name, Function::Origin::kernel, *entry, program.target, kernel.size};
    if (const auto found = described.find(kernel.name); found != described.end()) function.metadata = found->second;
    function.target.wave32 = kernel.wave32;
    if (!kernel.descriptor.empty()) function.allocation = read_allocation(kernel, program.target);
    function.has_stage = kernel.descriptor.empty() && kernel.wave_size != 0 && has_both_wave_sizes(program.target);
    function.has_header = kernel.kind == KernelSymbol::Kind::kernel_code;
    if (function.has_header)
      program.sections[entry->section].boundaries.push_back(entry->offset - std::uint32_t(kernel_code_size));
    program.functions.push_back(function);
  }
}

void add_symbols(Program& program, const ElfFile& file) {
  const Target& target = program.target;
  std::vector<bool> starts_named(program.sections.size());
  for (const Symbol& symbol : program.symbols) {
    const auto entry = site_of(program, symbol.section, symbol.value);
    if (!entry || (symbol.type != STT_FUNC && symbol.type != STT_OBJECT && symbol.type != symbol_type_hsa_kernel))
      continue;
    if (entry->offset == 0) starts_named[entry->section] = true;
    if (symbol.type == STT_FUNC) program.functions.push_back({symbol.name, Function::Origin::function, *entry, target});
  }
  for (const Function& function : program.functions) starts_named[function.entry.section] = true;
  for (SectionIndex i = 0; i < program.sections.size(); ++i) {
    if (!program.sections[i].bytes.empty() && !starts_named[i])
      program.functions.push_back({file.sections()[i].name, Function::Origin::fragment, {i, 0}, target});
  }
}

bool starts_with_wait(const Program& program, const Function& function) {
  Instruction first;
  return function.origin == Function::Origin::function &&
         decode(program.sections[function.entry.section].bytes.subspan(function.entry.offset), function.target,
                first) &&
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
      .initial_vgprs = has(target, Feature::packed_work_item_ids) ? 1 : field(system_vgpr_workitem_id) + 1,
      .has_scratch = field(system_sgpr_private_segment_wavefront_offset) + field(enable_private_segment) != 0,
      .has_stack = kernel.kind != KernelSymbol::Kind::descriptor || field(private_segment_fixed_size) != 0 ||
                   field(uses_dynamic_stack) != 0,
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
    result.scratch_size = field(private_segment_fixed_size);
  } else {
    const KernelCode code = read_kernel_code(kernel.descriptor);
    result.lds_size = get_field(code, "workgroup_group_segment_byte_size");
    result.kernarg_size = get_field(code, "kernarg_segment_byte_size");
    result.scratch_size = get_field(code, "workitem_private_segment_byte_size");
  }
  return result;
}

Program read_declarations(const ElfFile& file, const Target& target, std::vector<Symbol> symbols,
                          bool fixed_wave_size) {
  Program program{.symbols = std::move(symbols), .target = target, .linked = file.is_linked()};
  for (const KernelSymbol& kernel : find_kernels(file, program.symbols)) {
    const bool has_address = program.linked && kernel.section < file.sections().size();
    program.kernels.push_back({kernel, kernel.entry - (has_address ? file.sections()[kernel.section].address : 0),
                               fixed_wave_size ? target.wave32 : runs_wave32(kernel, target)});
  }
  if (!program.kernels.empty()) program.target.wave32 = program.kernels.front().wave32;
  return program;
}

// Only the relocations of an object that is not linked need the symbols' indices.
Program read_declarations(const ElfFile& file, const Target& target) {
  return read_declarations(file, target, file.symbols(file.is_linked()), false);
}

void add_functions(Program& program, const ElfFile& file) {
  read_sections(program, file);
  add_kernels(program);
  add_symbols(program, file);
  std::vector<Function>& functions = program.functions;
  std::ranges::stable_sort(functions, {}, &Function::entry);
  const auto is_alias = [](const Function& earlier, const Function& later) {
    return earlier.entry == later.entry && later.origin != Function::Origin::kernel;
  };
  functions.erase(std::unique(functions.begin(), functions.end(), is_alias), functions.end());
  const bool some_wait =
      std::ranges::any_of(functions, [&](const Function& each) { return starts_with_wait(program, each); });
  for (Function& function : functions) {
    function.among_waiting_functions = some_wait;
    program.sections[function.entry.section].boundaries.push_back(function.entry.offset);
  }
  for (CodeSection& section : program.sections) {
    std::ranges::sort(section.boundaries);
    std::ranges::sort(section.relocated, {}, &RelocatedField::offset);
  }
}

Program read_program(const ElfFile& file, const Target& target) {
  Program program = read_declarations(file, target);
  program.metadata = read_metadata_notes(file, true);
  add_functions(program, file);
  return program;
}

}  // namespace wavesmith::core
