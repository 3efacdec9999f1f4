#include "object/kernel/kernel_code.hpp"

#include <algorithm>

#include "base/format.hpp"

namespace wavesmith::core {
namespace {

constexpr bool symbolic = true;

constexpr KernelCodeField fields[] = {
    {"amd_code_version_major", "kernel_code_version_major", 0, 0, 32},
    {"amd_code_version_minor", "kernel_code_version_minor", 4, 0, 32},
    {"amd_machine_kind", "machine_kind", 8, 0, 16},
    {"amd_machine_version_major", "machine_version_major", 10, 0, 16},
    {"amd_machine_version_minor", "machine_version_minor", 12, 0, 16},
    {"amd_machine_version_stepping", "machine_version_stepping", 14, 0, 16},
    {"kernel_code_entry_byte_offset", "", 16, 0, 64},
    {"kernel_code_prefetch_byte_size", "", 32, 0, 64},
    {"granulated_workitem_vgpr_count", "compute_pgm_rsrc1_vgprs", 48, 0, 6, symbolic},
    {"granulated_wavefront_sgpr_count", "compute_pgm_rsrc1_sgprs", 48, 6, 4, symbolic},
    {"priority", "compute_pgm_rsrc1_priority", 48, 10, 2, symbolic},
    {"float_mode", "compute_pgm_rsrc1_float_mode", 48, 12, 8, symbolic},
    {"priv", "compute_pgm_rsrc1_priv", 48, 20, 1, symbolic},
    {"enable_dx10_clamp", "compute_pgm_rsrc1_dx10_clamp", 48, 21, 1, symbolic, Feature::descriptor_ieee_mode},
    {"debug_mode", "compute_pgm_rsrc1_debug_mode", 48, 22, 1, symbolic},
    {"enable_ieee_mode", "compute_pgm_rsrc1_ieee_mode", 48, 23, 1, symbolic, Feature::descriptor_ieee_mode},
    {"enable_wgp_mode", "compute_pgm_rsrc1_wgp_mode", 48, 29, 1, symbolic, Feature::descriptor_ordering},
    {"enable_mem_ordered", "compute_pgm_rsrc1_mem_ordered", 48, 30, 1, symbolic, Feature::descriptor_ordering},
    {"enable_fwd_progress", "compute_pgm_rsrc1_fwd_progress", 48, 31, 1, symbolic, Feature::descriptor_ordering},
    {"enable_sgpr_private_segment_wave_byte_offset", "compute_pgm_rsrc2_scratch_en", 52, 0, 1, symbolic},
    {"user_sgpr_count", "compute_pgm_rsrc2_user_sgpr", 52, 1, 5, symbolic},
    {"enable_trap_handler", "compute_pgm_rsrc2_trap_handler", 52, 6, 1, symbolic},
    {"enable_sgpr_workgroup_id_x", "compute_pgm_rsrc2_tgid_x_en", 52, 7, 1, symbolic},
    {"enable_sgpr_workgroup_id_y", "compute_pgm_rsrc2_tgid_y_en", 52, 8, 1, symbolic},
    {"enable_sgpr_workgroup_id_z", "compute_pgm_rsrc2_tgid_z_en", 52, 9, 1, symbolic},
    {"enable_sgpr_workgroup_info", "compute_pgm_rsrc2_tg_size_en", 52, 10, 1, symbolic},
    {"enable_vgpr_workitem_id", "compute_pgm_rsrc2_tidig_comp_cnt", 52, 11, 2, symbolic},
    {"enable_exception_msb", "compute_pgm_rsrc2_excp_en_msb", 52, 13, 2, symbolic},
    {"granulated_lds_size", "compute_pgm_rsrc2_lds_size", 52, 15, 9, symbolic},
    {"enable_exception", "compute_pgm_rsrc2_excp_en", 52, 24, 7, symbolic},
    {"enable_sgpr_private_segment_buffer", "", 56, 0, 1},
    {"enable_sgpr_dispatch_ptr", "", 56, 1, 1},
    {"enable_sgpr_queue_ptr", "", 56, 2, 1},
    {"enable_sgpr_kernarg_segment_ptr", "", 56, 3, 1},
    {"enable_sgpr_dispatch_id", "", 56, 4, 1},
    {"enable_sgpr_flat_scratch_init", "", 56, 5, 1},
    {"enable_sgpr_private_segment_size", "", 56, 6, 1},
    {"enable_sgpr_grid_workgroup_count_x", "", 56, 7, 1},
    {"enable_sgpr_grid_workgroup_count_y", "", 56, 8, 1},
    {"enable_sgpr_grid_workgroup_count_z", "", 56, 9, 1},
    {"enable_wavefront_size32", "", 56, 10, 1},
    {"enable_ordered_append_gds", "", 56, 16, 1},
    {"private_element_size", "", 56, 17, 2},
    {"is_ptr64", "", 56, 19, 1},
    {"is_dynamic_callstack", "", 56, 20, 1, symbolic},
    {"is_debug_enabled", "", 56, 21, 1},
    {"is_xnack_enabled", "", 56, 22, 1},
    {"workitem_private_segment_byte_size", "", 60, 0, 32, symbolic},
    {"workgroup_group_segment_byte_size", "", 64, 0, 32},
    {"gds_segment_byte_size", "", 68, 0, 32},
    {"kernarg_segment_byte_size", "", 72, 0, 64},
    {"workgroup_fbarrier_count", "", 80, 0, 32},
    {"wavefront_sgpr_count", "", 84, 0, 16, symbolic},
    {"workitem_vgpr_count", "", 86, 0, 16, symbolic},
    {"reserved_vgpr_first", "", 88, 0, 16},
    {"reserved_vgpr_count", "", 90, 0, 16},
    {"reserved_sgpr_first", "", 92, 0, 16},
    {"reserved_sgpr_count", "", 94, 0, 16},
    {"debug_wavefront_private_segment_offset_sgpr", "", 96, 0, 16},
    {"debug_private_segment_buffer_sgpr", "", 98, 0, 16},
    {"kernarg_segment_alignment", "", 100, 0, 8},
    {"group_segment_alignment", "", 101, 0, 8},
    {"private_segment_alignment", "", 102, 0, 8},
    {"wavefront_size", "", 103, 0, 8},
    {"call_convention", "", 104, 0, 32},
    {"runtime_loader_kernel_symbol", "", 120, 0, 64},
};

std::uint64_t mask_of(const KernelCodeField& field) { return ~std::uint64_t(0) >> (64 - field.width); }

}  // namespace

std::span<const KernelCodeField> kernel_code_fields() { return fields; }

const KernelCodeField* find_kernel_code_field(std::string_view name) {
  for (const KernelCodeField& field : fields) {
    if (name == field.name || (!name.empty() && name == field.other_name)) return &field;
  }
  return nullptr;
}

KernelCode default_kernel_code(const Target& target) {
  KernelCode code{};
  const auto set = [&](std::string_view name, std::uint64_t value) {
    set_field(code, *find_kernel_code_field(name), value);
  };
  set("amd_code_version_major", 1);
  set("amd_code_version_minor", 2);
  set("amd_machine_kind", 1);
  set("amd_machine_version_major", processor_of(target).major);
  set("amd_machine_version_minor", processor_of(target).minor);
  set("amd_machine_version_stepping", processor_of(target).stepping);
  set("kernel_code_entry_byte_offset", kernel_code_size);
  set("enable_wgp_mode", int(has(target, Feature::workgroup_processors) && !target.cumode));
  set("enable_mem_ordered", int(has(target, Feature::descriptor_ordering)));
  set("enable_fwd_progress", int(has(target, Feature::descriptor_ordering)));
  set("enable_wavefront_size32", int(target.wave32));
  // These four are powers of two.
  set("kernarg_segment_alignment", 4);
  set("group_segment_alignment", 4);
  set("private_segment_alignment", 4);
  set("wavefront_size", target.wave32 ? 5 : 6);
  set("call_convention", ~0U);
  return code;
}

void set_field(KernelCode& code, const KernelCodeField& field, std::uint64_t value) {
  const std::uint64_t others = load<std::uint64_t>(&code[field.byte]) & ~(mask_of(field) << field.bit);
  store(&code[field.byte], others | (value & mask_of(field)) << field.bit);
}

KernelCode read_kernel_code(Bytes bytes) {
  if (bytes.size() < kernel_code_size)
    throw_error("amd_kernel_code_t has 256 bytes, but this one has {}", bytes.size());
  return load<KernelCode>(bytes.data());
}

std::uint64_t get_field(const KernelCode& code, const KernelCodeField& field) {
  return load<std::uint64_t>(&code[field.byte]) >> field.bit & mask_of(field);
}

std::uint64_t get_field(const KernelCode& code, std::string_view name) {
  return get_field(code, *find_kernel_code_field(name));
}

std::string check_range(const KernelCodeField& field, std::int64_t value) {
  if (field.width == 64) return {};
  const std::string_view name = field.name;
  // -1 is a true comparison in a flag, and "none" as the number of a debugger's register.
  const std::int64_t lowest = name == "call_convention"                     ? INT32_MIN
                              : field.width == 1 || name.ends_with("_sgpr") ? -1
                                                                            : 0;
  const auto highest = std::int64_t(mask_of(field));
  if (value >= lowest && value <= highest) return {};
  return format("{} must be from {} to {}, not {}", name, field.width == 1 ? 0 : lowest, highest, value);
}

std::string check_field(const Target& target, const KernelCode& code, const KernelCodeField& field) {
  const std::string_view name = field.name;
  const std::uint64_t value = get_field(code, field);
  if (field.needs && value != 0 && !has(target, *field.needs)) {
    return format("{} must be 0 on {}", name, processor_name(target));
  }
  const bool says_other_wave = name == "wavefront_size"
                                   ? value == (target.wave32 ? 6 : 5)
                                   : name == "enable_wavefront_size32" && (value != 0) != target.wave32;
  if (says_other_wave) return format("{} = {} contradicts the target's wave{}", name, value, target.wave32 ? 32 : 64);
  return {};
}

std::string print_kernel_code(const KernelCode& code, std::string_view indent, std::span<const std::string> texts) {
  std::string lines;
  for (std::size_t i = 0; i < std::size(fields); ++i) {
    auto value = std::int64_t(get_field(code, fields[i]));
    if (std::string_view(fields[i].name) == "call_convention") value = sign_extend(value, 32);
    lines += format("{}{} = {}\n", indent, fields[i].name,
                    texts.empty() || texts[i].empty() ? std::to_string(value) : texts[i]);
  }
  return lines;
}

bool kernel_code_prints_exactly(const Target& target, const KernelCode& code) {
  KernelCode again{};
  for (const KernelCodeField& field : fields) {
    if (!check_field(target, code, field).empty()) return false;
    set_field(again, field, get_field(code, field));
  }
  return again == code;
}

}  // namespace wavesmith::core
