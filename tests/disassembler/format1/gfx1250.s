// llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx1250 -mattr=+real-true16 -filetype=obj
// wavesmith as --raw

.amdgcn_target "amdgcn-amd-amdhsa--gfx1250"

.text
  v_rcp_bf16_e32 v7.l, 2.0
  v_pk_mul_bf16 v0, v1, 2.0 op_sel_hi:[1,0]
  v_fma_mix_f32 v9, v2, 0x3e00, v6
  v_dot4_i32_iu8 v0, v1, v2, v3
  v_pk_fmac_f16 v0, 1, v1
  s_floor_f16 s0, 0x3fc00000
  v_cvt_f32_fp8_e32 v0, 1.0
  v_ashrrev_i64 v[0:1], v2, 0xffffff9c
  v_fmaak_f64 v[0:1], v[2:3], v[4:5], 0xffffffffffffffff
