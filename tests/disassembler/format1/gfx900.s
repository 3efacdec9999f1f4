// llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj
// wavesmith as --raw

.amdgcn_target "amdgcn-amd-amdhsa--gfx900"

.text
  v_cmp_lt_i64_e32 vcc, 0xffffff9c, v[0:1]
  v_add_u16_e32 v0, 0.5, v1
  v_mad_u16 v0, 5, v1, v2 op_sel:[1,0,0,0]
  v_add_f16_sdwa v0, 1.0, v1 dst_sel:DWORD dst_unused:UNUSED_PRESERVE src0_sel:WORD_1 src1_sel:DWORD
  v_rcp_f64_e32 v[0:1], 0x3fd80000
  s_movk_i32 s0, 0xfffe
  v_mad_u16_e64 v0, 1.0, v1, v2
