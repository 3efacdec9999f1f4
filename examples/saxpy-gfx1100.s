// y[i] += a * x[i] for i < n, on RDNA 3.
//
//   wavesmith as examples/saxpy-gfx1100.s -o saxpy.hsaco
//
// Launch it with workgroups of 256 x 1 x 1, enough of them to cover n, which must be below 2^30.

.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"

.set workgroup_size_log2, 8

// What the hardware sets up, as the descriptor below asks.
.set s_kernarg, 0                       // a pair
.set s_group, 15
.set v_lane, 0                          // the work-item's number in its group

// The arguments, in the order in which they are loaded.
.set s_x, 4                             // a pair
.set s_y, 6                             // a pair
.set s_a, 8
.set s_n, 9

.set v_index, 1
.set v_offset, 2
.set v_x, 3
.set v_y, 4

.text
.globl saxpy
.type saxpy,@function
.p2align 8
saxpy:
  s_load_b128 s[s_x:s_y+1], s[s_kernarg:s_kernarg+1], 0
  s_load_b64 s[s_a:s_n], s[s_kernarg:s_kernarg+1], 16
  v_lshl_or_b32 v[v_index], s[s_group], workgroup_size_log2, v[v_lane]
  v_lshlrev_b32 v[v_offset], 2, v[v_index]
  s_waitcnt lgkmcnt(0)                  // scalar loads return in any order, so wait for both

  v_cmpx_gt_u32 s[s_n], v[v_index]      // turns off the lanes past the end
  s_cbranch_execz .Ldone

  global_load_b32 v[v_x], v[v_offset], s[s_x:s_x+1]
  global_load_b32 v[v_y], v[v_offset], s[s_y:s_y+1]
  s_waitcnt vmcnt(0)
  v_fmac_f32 v[v_y], s[s_a], v[v_x]
  global_store_b32 v[v_offset], v[v_y], s[s_y:s_y+1]
.Ldone:
  s_endpgm
.size saxpy, . - saxpy

// The hardware fetches instructions ahead, so the code ends with three cache lines of s_code_end.
.p2alignl 7, 0xbf9f0000
.fill 96, 4, 0xbf9f0000

.rodata
.p2align 6
.amdhsa_kernel saxpy
  .amdhsa_kernarg_size 24
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_user_sgpr_count s_group       // the group's number follows; like compilers for gfx1100, we pad to 16 in all
  .amdhsa_system_sgpr_workgroup_id_x 1
  .amdhsa_wavefront_size32 1
  .amdhsa_float_denorm_mode_32 3        // keep denormals
  .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
  .amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
.end_amdhsa_kernel

.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.target: amdgcn-amd-amdhsa--gfx1100
amdhsa.kernels:
  - .name: saxpy
    .symbol: saxpy.kd
    .args:
      - {.name: x, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: y, .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: a, .offset: 16, .size: 4, .value_kind: by_value}
      - {.name: n, .offset: 20, .size: 4, .value_kind: by_value}
    .kernarg_segment_size: 24
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 32
    .sgpr_count: 16
    .vgpr_count: 5
    .max_flat_workgroup_size: 256
    .reqd_workgroup_size: [256, 1, 1]
...
.end_amdgpu_metadata
