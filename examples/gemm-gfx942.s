// C = A * transpose(B) on CDNA 3's matrix cores. A is M x K and B is N x K, in f16; C is M x N, in f32. Rows are
// contiguous in all three.
//
//   wavesmith as examples/gemm-gfx942.s -o gemm.hsaco
//   wavesmith as examples/gemm-gfx942.s -o gemm.hsaco --defsym unroll=8
//
// Launch N/32 x M/32 workgroups of 64 x 1 x 1: each is one wave, and computes a 32 x 32 tile of C. M and N must be
// multiples of 32, K a positive multiple of 8 * unroll, and each matrix smaller than 4 GiB.
//
// v_mfma_f32_32x32x8_f16 multiplies a 32 x 8 slice by an 8 x 32 one. Lane l supplies, of row l % 32 of each of our
// inputs, the four values from column 4 * (l / 32) on. Its r-th result is in column l % 32 of the tile, and in row
// 8 * (r / 4) + 4 * (l / 32) + r % 4.

.amdgcn_target "amdgcn-amd-amdhsa--gfx942"

.ifndef unroll
  .set unroll, 4                        // slices in one trip through the loop
.endif
.if unroll < 1 || unroll > 16
  .error "unroll must be from 1 to 16"
.endif

// Registers get their numbers in order, so that adding one renumbers the rest.
.set sgprs, 0
.set vgprs, 0
.macro allocate file, name, count=1, align=1
  .set \name, (\file + \align - 1) / \align * \align
  .set \file, \name + \count
.endm

allocate sgprs, s_kernarg, 2            // these three are set up by the hardware
allocate sgprs, s_tile_column
allocate sgprs, s_tile_row
allocate sgprs, s_a, 2, align=4         // the arguments, loaded together
allocate sgprs, s_b, 2
allocate sgprs, s_c, 2
allocate sgprs, s_n
allocate sgprs, s_k

allocate vgprs, v_lane                  // set up by the hardware
allocate vgprs, v_low                   // l % 32
allocate vgprs, v_high                  // 4 * (l / 32)
allocate vgprs, v_a_offset
allocate vgprs, v_b_offset
allocate vgprs, v_c_offset
allocate vgprs, v_a, 2*unroll, align=2
allocate vgprs, v_b, 2*unroll

.set results, 16                        // in a[0:15]
.set first_agpr, (vgprs + 3) / 4 * 4    // AGPRs follow the VGPRs in one register file

// The byte offset of this lane's first value: ((32 * tile + l % 32) * K + 4 * (l / 32)) * 2.
.macro input_offset offset, tile
  v_lshl_or_b32 v[\offset], s[\tile], 5, v[v_low]
  v_mul_lo_u32 v[\offset], v[\offset], s[s_k]
  v_add_lshl_u32 v[\offset], v[\offset], v[v_high], 1
.endm

.macro load_slice i
  global_load_dwordx2 v[v_a+2*\i:v_a+2*\i+1], v[v_a_offset], s[s_a:s_a+1] offset:16*\i
  global_load_dwordx2 v[v_b+2*\i:v_b+2*\i+1], v[v_b_offset], s[s_b:s_b+1] offset:16*\i
.endm

// Loads return in order, so a slice can start while those after it are still on their way.
.macro multiply_slice i
  s_waitcnt vmcnt(2 * (unroll - 1 - \i))
  v_mfma_f32_32x32x8_f16 a[0:15], v[v_a+2*\i:v_a+2*\i+1], v[v_b+2*\i:v_b+2*\i+1], a[0:15]
.endm

.macro clear_result r
  v_accvgpr_write_b32 a[\r], 0
.endm

// After every fourth result, the four rows of the other half of the wave are passed over.
.macro store_result r
  global_store_dword v[v_c_offset], a[\r], s[s_c:s_c+1]
  v_lshl_add_u32 v[v_c_offset], s[s_n], 2, v[v_c_offset]
  .if \r % 4 == 3
    v_lshl_add_u32 v[v_c_offset], s[s_n], 4, v[v_c_offset]
  .endif
.endm

.macro repeat count, body
  .set step, 0
  .rept \count
    \body step
    .set step, step + 1
  .endr
.endm

.text
.globl gemm
.type gemm,@function
.p2align 8
gemm:
  s_load_dwordx8 s[s_a:s_k], s[s_kernarg:s_kernarg+1], 0
  v_and_b32 v[v_low], 31, v[v_lane]
  v_bfe_u32 v[v_high], v[v_lane], 5, 1
  v_lshlrev_b32 v[v_high], 2, v[v_high]
  repeat results, clear_result
  s_waitcnt lgkmcnt(0)

  input_offset v_a_offset, s_tile_row
  input_offset v_b_offset, s_tile_column

  // ((32 * tile_row + 4 * (l / 32)) * N + 32 * tile_column + l % 32) * 4
  v_lshl_or_b32 v[v_c_offset], s[s_tile_row], 5, v[v_high]
  v_mul_lo_u32 v[v_c_offset], v[v_c_offset], s[s_n]
  v_lshl_add_u32 v[v_c_offset], s[s_tile_column], 5, v[v_c_offset]
  v_add_lshl_u32 v[v_c_offset], v[v_c_offset], v[v_low], 2

.Lnext_slices:
  repeat unroll, load_slice
  repeat unroll, multiply_slice
  v_add_u32 v[v_a_offset], 16 * unroll, v[v_a_offset]
  v_add_u32 v[v_b_offset], 16 * unroll, v[v_b_offset]
  s_sub_i32 s[s_k], s[s_k], 8 * unroll
  s_cmp_gt_i32 s[s_k], 0
  s_cbranch_scc1 .Lnext_slices

  s_nop 10                              // nothing stalls a store for a matrix result: it needs 11 wait states
  repeat results, store_result
  s_endpgm
.size gemm, . - gemm

// The hardware fetches instructions ahead, so the code ends with 16 cache lines of s_nop.
.p2alignl 6, 0xbf800000
.fill 256, 4, 0xbf800000

.rodata
.p2align 6
.amdhsa_kernel gemm
  .amdhsa_kernarg_size 32
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_system_sgpr_workgroup_id_x 1
  .amdhsa_system_sgpr_workgroup_id_y 1
  .amdhsa_accum_offset first_agpr
  .amdhsa_next_free_vgpr first_agpr + results
  .amdhsa_next_free_sgpr sgprs
.end_amdhsa_kernel

// YAML has no expressions, so a macro puts the numbers in.
.macro metadata sgpr_total, vgpr_total
.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.target: amdgcn-amd-amdhsa--gfx942
amdhsa.kernels:
  - .name: gemm
    .symbol: gemm.kd
    .args:
      - {.name: A, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: B, .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: C, .offset: 16, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: N, .offset: 24, .size: 4, .value_kind: by_value}
      - {.name: K, .offset: 28, .size: 4, .value_kind: by_value}
    .kernarg_segment_size: 32
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: \sgpr_total
    .vgpr_count: \vgpr_total
    .agpr_count: 16
    .max_flat_workgroup_size: 64
    .reqd_workgroup_size: [64, 1, 1]
...
.end_amdgpu_metadata
.endm

.altmacro                               // lets %(...) pass an expression's value
metadata %(sgprs+6), %(first_agpr+results)  // VCC, the XNACK mask and FLAT_SCRATCH take 6 SGPRs
