; Cases for descriptors and metadata. Each is a source of its own, for the processors that its first line names.

; on gfx803 gfx908 gfx1030
.globl k
.p2align 8
k:
  v_mov_b32 v7, 0
  v_mov_b32 v8, 0  ; error register-count
  s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 8
.end_amdhsa_kernel

; on gfx906 (more than declared, but within the allocation)
.globl k
.p2align 8
k:
  v_mov_b32 v6, 0  ; warning register-count
  s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 5
  .amdhsa_next_free_sgpr 8
.end_amdhsa_kernel

; on gfx906
.globl k
.p2align 8
k:
  s_mov_b32 s40, 0  ; error register-count
  s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 8
.end_amdhsa_kernel

; on gfx1030 (every wave has all SGPRs)
.globl k
.p2align 8
k:
  s_mov_b32 s40, 0
  s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 8
.end_amdhsa_kernel

; on gfx942
.globl k
.p2align 8
k:
  v_accvgpr_write_b32 a3, 0
  v_accvgpr_write_b32 a4, 0  ; error register-count
  s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 8
  .amdhsa_accum_offset 4
.end_amdhsa_kernel

; on gfx942
.globl k
.p2align 8
k:
  v_accvgpr_write_b32 a0, 0
  v_mov_b32 v4, 0  ; error accum-offset
  s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 16
  .amdhsa_next_free_sgpr 8
  .amdhsa_accum_offset 4
.end_amdhsa_kernel

; on gfx1030
.globl k
.p2align 8
k:
  s_and_saveexec_b32 s0, -1  ; error wave-size
  s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 8
  .amdhsa_wavefront_size32 0
.end_amdhsa_kernel

; on gfx906
.globl k
.p2align 8
k:
  s_cbranch_execz 1f
  s_endpgm
  1: s_mov_b32 s0, 0  ; error runs-off-end
.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 8
.end_amdhsa_kernel

; on gfx906
.globl k
.p2align 8
k:
  s_load_dword s2, s[0:1], 8  ; warning kernarg
  s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 8
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
.end_amdhsa_kernel
.amdgpu_metadata  
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {.name: k, .symbol: k.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8, .wavefront_size: 64,
     .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .sgpr_count: 8, .vgpr_count: 8,
     .max_flat_workgroup_size: 64, .args: [{.offset: 0, .size: 8, .value_kind: by_value}]}
.end_amdgpu_metadata

; on gfx906
.globl k
.p2align 8
k:
  s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 8
.end_amdhsa_kernel
.amdgpu_metadata  ; error kernarg
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {.name: k, .symbol: k.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8, .wavefront_size: 64,
     .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .sgpr_count: 8, .vgpr_count: 8,
     .max_flat_workgroup_size: 64, .args: [{.offset: 4, .size: 8, .value_kind: by_value}]}
.end_amdgpu_metadata

; on gfx906
.globl k
.p2align 8
k:
  s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 8
.end_amdhsa_kernel
.amdgpu_metadata  ; error metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {.name: k, .symbol: other.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8, .wavefront_size: 64,
     .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .sgpr_count: 8, .vgpr_count: 8,
     .max_flat_workgroup_size: 64, .args: [{.offset: 0, .size: 8, .value_kind: by_value}]}
.end_amdgpu_metadata

; on gfx906
.globl k
.p2align 8
k:
  s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 8
.end_amdhsa_kernel
.amdgpu_metadata  ; error metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {.name: k, .symbol: k, .kernarg_segment_size: 8, .kernarg_segment_align: 8, .wavefront_size: 64,
     .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .sgpr_count: 8, .vgpr_count: 8,
     .max_flat_workgroup_size: 64, .args: [{.offset: 0, .size: 8, .value_kind: by_value}]}
.end_amdgpu_metadata

; on gfx1030
.globl k
.p2align 8
k:
  s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 8
  .amdhsa_wavefront_size32 1
.end_amdhsa_kernel
.amdgpu_metadata  ; error wave-size
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {.name: k, .symbol: k.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8, .wavefront_size: 64,
     .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .sgpr_count: 8, .vgpr_count: 8,
     .max_flat_workgroup_size: 64, .args: [{.offset: 0, .size: 8, .value_kind: by_value}]}
.end_amdgpu_metadata
