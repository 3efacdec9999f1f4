// A kernel descriptor as llvm-objdump shows it: word by word, with what the bytes hold and no guess at the source.
#include <algorithm>

#include "base/format.hpp"
#include "disassembler/objdump/objdump.hpp"
#include "object/kernel/descriptor.hpp"

namespace wavesmith::core {
namespace {

using enum KernelField;

constexpr KernelField before_comments[] = {group_segment_fixed_size, private_segment_fixed_size, kernarg_size,
                                           accum_offset, tg_split};

constexpr KernelField after_comments[] = {next_free_vgpr,
                                          reserve_vcc,
                                          reserve_flat_scratch,
                                          reserve_xnack_mask,
                                          next_free_sgpr,
                                          float_round_mode_32,
                                          float_round_mode_16_64,
                                          float_denorm_mode_32,
                                          float_denorm_mode_16_64,
                                          dx10_clamp,
                                          ieee_mode,
                                          fp16_overflow,
                                          workgroup_processor_mode,
                                          memory_ordered,
                                          forward_progress,
                                          round_robin_scheduling,
                                          enable_private_segment,
                                          system_sgpr_private_segment_wavefront_offset,
                                          system_sgpr_workgroup_id_x,
                                          system_sgpr_workgroup_id_y,
                                          system_sgpr_workgroup_id_z,
                                          system_sgpr_workgroup_info,
                                          system_vgpr_workitem_id,
                                          exception_fp_ieee_invalid_op,
                                          exception_fp_denorm_src,
                                          exception_fp_ieee_div_zero,
                                          exception_fp_ieee_overflow,
                                          exception_fp_ieee_underflow,
                                          exception_fp_ieee_inexact,
                                          exception_int_div_zero,
                                          user_sgpr_private_segment_buffer,
                                          user_sgpr_dispatch_ptr,
                                          user_sgpr_queue_ptr,
                                          user_sgpr_kernarg_segment_ptr,
                                          user_sgpr_dispatch_id,
                                          user_sgpr_flat_scratch_init,
                                          user_sgpr_private_segment_size,
                                          wavefront_size32,
                                          uses_dynamic_stack,
                                          user_sgpr_kernarg_preload_length,
                                          user_sgpr_kernarg_preload_offset};

constexpr std::size_t rsrc3_offset = 44, rsrc1_offset = 48;

class DescriptorDump {
 public:
  DescriptorDump(const Target& target, Bytes bytes)
      : target_(target), bytes_(bytes), settings_(decode_descriptor(target, bytes)) {
    const bool wave32 = descriptor_is_wave32(target, bytes);
    const int block = value_of(target, Property::vgpr_block_wave64) * (wave32 ? 2 : 1);
    settings_.set(next_free_vgpr, (bits(rsrc1_offset, 0, 6) + 1) * block);
    settings_.set(next_free_sgpr, (bits(rsrc1_offset, 6, 4) + 1) * 8);
    settings_.set(reserve_vcc, 0);
    settings_.set(reserve_flat_scratch, 0);
    settings_.set(reserve_xnack_mask, int(has(target, Feature::xnack) && !has(target, Feature::wave64)));
  }

  std::string lines() {
    for (const KernelField field : before_comments) add(field);
    add_third_word();
    for (const KernelField field : after_comments) {
      add(field);
      if (field == fp16_overflow && has_field(target_, named_barrier_count)) {
        text_ += format("\t; FLAT_SCRATCH_IS_NV {}\n", bits(rsrc1_offset, 27, 1));
      }
    }
    for (const ForcedBits& forced : settings_.forced) {
      text_ += format("\t; {} {}, {:#x}, {:#x}\n", forced_bits_directive, forced.offset, forced.mask, forced.value);
    }
    return text_;
  }

 private:
  [[nodiscard]] std::int64_t bits(std::size_t word, unsigned first, unsigned count) const {
    return load<std::uint32_t>(&bytes_[word]) >> first & ((1U << count) - 1);
  }

  void add(KernelField field) {
    const bool preload = field == user_sgpr_kernarg_preload_length || field == user_sgpr_kernarg_preload_offset;
    const bool always = field == reserve_xnack_mask ||
                        (field == reserve_flat_scratch && has(target_, Feature::scratch_set_up_by_kernel));
    if ((!always && !has_field(target_, field)) || (preload && settings_[field] == 0)) return;
    if (field == uses_dynamic_stack && target_.code_object_version < 5) return;
    text_ += format("\t.amdhsa_{} {}\n", field_name(field), settings_[field]);
  }

  void comment(std::string_view name, unsigned first, unsigned count = 1) {
    text_ += format("\t; {} {}\n", name, bits(rsrc3_offset, first, count));
  }

  void add_third_word() {
    if (has_field(target_, shared_vgpr_count) && descriptor_is_wave32(target_, bytes_)) {
      comment("SHARED_VGPR_COUNT", 0, 4);
    } else {
      add(shared_vgpr_count);
    }
    if (!has_field(target_, inst_pref_size)) return;
    add(inst_pref_size);
    if (has_field(target_, round_robin_scheduling)) {
      comment("GLG_EN", 13);
    } else {
      comment("TRAP_ON_START", 10);
      comment("TRAP_ON_END", 11);
    }
    if (has_field(target_, named_barrier_count)) {
      add(named_barrier_count);
      comment("ENABLE_DYNAMIC_VGPR", 17);
      comment("TCP_SPLIT", 18, 3);
      comment("ENABLE_DIDT_THROTTLE", 21);
    }
    comment("IMAGE_OP", 31);
  }

  const Target& target_;
  Bytes bytes_;
  KernelSettings settings_;
  std::string text_;
};

}  // namespace

std::string dump_descriptor(const Target& target, std::string_view kernel, Bytes descriptor) {
  return format(".amdhsa_kernel {}\n{}.end_amdhsa_kernel\n", kernel, DescriptorDump(target, descriptor).lines());
}

}  // namespace wavesmith::core
