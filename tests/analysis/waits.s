; Cases for the counters. Each is a source of its own, for the processors that its first line names.

; on gfx900:xnack- gfx942:xnack- gfx1030 (the weakest wait)
  global_load_dword v2, v[0:1], off
  global_load_dword v3, v[0:1], off
  global_load_dword v4, v[0:1], off
  v_mov_b32 v9, v2                   ; error missing-wait: s_waitcnt vmcnt(2)
  v_mov_b32 v9, v2
  s_waitcnt vmcnt(1)
  v_mov_b32 v9, v3
  v_mov_b32 v4, 0                    ; error missing-wait: s_waitcnt vmcnt(0)
  s_endpgm

; on gfx906:xnack- (stores share the counter)
  global_load_dword v2, v[0:1], off
  global_store_dword v[0:1], v3, off
  v_mov_b32 v3, v2                   ; error missing-wait: s_waitcnt vmcnt(1)
  s_endpgm

; on gfx1030 gfx1100 (stores have their own)
  global_load_dword v2, v[0:1], off
  global_store_dword v[0:1], v3, off
  s_waitcnt vmcnt(1)
  v_mov_b32 v3, v2                   ; error missing-wait: s_waitcnt vmcnt(0)
  s_endpgm

; on gfx906 gfx1100 (loads of one queue reach a register in order)
  global_load_dword v2, v[0:1], off
  global_load_dword v2, v[0:1], off
  ds_read_b32 v3, v0
  ds_read_b32 v3, v0
  ds_read_b32 v2, v0                 ; error missing-wait: s_waitcnt vmcnt(0)
  s_endpgm

; on gfx1200 (but here only the counter is in order)
  global_load_b32 v2, v[0:1], off
  global_load_b32 v2, v[0:1], off    ; warning missing-wait: s_wait_loadcnt 0x0
  s_endpgm

; on gfx700 gfx803 gfx1030 (scalar loads return in any order, and LDS in order among them)
  s_load_dword s4, s[0:1], 0
  s_load_dword s5, s[0:1], 4
  ds_read_b32 v1, v0
  ds_read_b32 v2, v0
  s_waitcnt lgkmcnt(1)
  v_mov_b32 v3, v1
  v_mov_b32 v3, s4                   ; error missing-wait: s_waitcnt lgkmcnt(0)
  s_endpgm

; on gfx906 (two counters at once)
  global_load_dword v2, v[0:1], off
  ds_read_b32 v3, v0
  ds_read_b32 v4, v0
  v_add_f32 v5, v2, v3               ; error missing-wait: s_waitcnt vmcnt(0) lgkmcnt(1)
  s_endpgm

; on gfx1200 (split counters)
  global_load_b32 v2, v[0:1], off
  image_sample v5, v0, s[0:7], s[8:11] dmask:1 dim:1D
  ds_load_b32 v3, v0
  s_load_b32 s20, s[0:1], 0
  v_add_f32 v6, s20, v2              ; error missing-wait: s_wait_loadcnt 0x0,s_wait_kmcnt 0x0
  s_wait_loadcnt_dscnt 0
  v_add_f32 v6, v3, v5               ; error missing-wait: s_wait_samplecnt 0x0
  s_endpgm

; on gfx906 (a flat address may be in LDS)
  flat_load_dword v2, v[0:1]
  s_waitcnt vmcnt(0)
  v_mov_b32 v3, v2                   ; warning missing-wait: s_waitcnt lgkmcnt(0)
  s_endpgm

; on gfx803 (a full counter has lost its oldest member)
  flat_load_dword v2, v[0:1]
  .rept 15
  flat_load_dword v3, v[0:1]
  .endr
  v_mov_b32 v4, v2
  s_endpgm

; on gfx1100 (halves of a register)
  global_load_d16_hi_b16 v2, v[0:1], off
  v_mov_b16 v3.l, v2.l
  v_mov_b16 v3.l, v2.h               ; error missing-wait: s_waitcnt vmcnt(0)
  s_endpgm

; on gfx900 gfx1030 (an export reads its sources late)
  exp mrt0 v0, v1, v2, v3
  v_mov_b32 v4, v1
  v_mov_b32 v1, 0                    ; error missing-wait: s_waitcnt expcnt(0)
  s_endpgm

; on gfx600 (and so does a store)
  buffer_store_dword v1, off, s[0:3], 0
  v_mov_b32 v1, 0                    ; error missing-wait: s_waitcnt expcnt(0)
  s_endpgm

; on gfx1100 (interpolation has a wait of its own)
  lds_param_load v1, attr0.x
  lds_param_load v2, attr0.y
  v_interp_p10_f32 v3, v1, v0, v1 wait_exp:1
  v_interp_p10_f32 v4, v2, v0, v2 wait_exp:7  ; error missing-wait: s_waitcnt expcnt(0)
  s_endpgm

; on gfx90a gfx1030 (barriers)
  ds_write_b32 v0, v1
  ds_read_b32 v2, v0
  s_barrier                          ; warning barrier: s_waitcnt lgkmcnt(1)
  s_endpgm

; on gfx90a:xnack+ (a clause is replayed whole)
  s_load_dword s4, s[0:1], 0
  s_load_dwordx2 s[0:1], s[0:1], 8   ; error replay: s_nop 0
  s_endpgm

; on gfx90a:xnack-
  s_load_dword s4, s[0:1], 0
  s_load_dwordx2 s[0:1], s[0:1], 8
  s_endpgm

; on gfx1250 (translation, and VGPRs past 255)
  s_set_vgpr_msb 0x40
  global_load_b32 v2, v[0:1], off
  s_set_vgpr_msb 0
  v_mov_b32 v0, v2                   ; warning replay: s_wait_xcnt 0x0
  s_set_vgpr_msb 1
  v_mov_b32 v5, v2                   ; error missing-wait: s_wait_loadcnt 0x0
  s_endpgm

; on gfx1200 (SGPRs that the VALU has read)
  s_mov_b32 s0, 1
  v_mov_b32 v0, s0
  s_mov_b32 s1, 2
  s_mov_b32 s2, s1                   ; error sgpr-read: s_wait_alu depctr_sa_sdst(0)
  v_readfirstlane_b32 s0, v0
  v_mov_b32 v1, s0                   ; error sgpr-read: s_wait_alu depctr_va_sdst(0)
  s_endpgm

; on gfx1200 gfx1250:xnack- (the expert mode; a result that the VALU has taken is there)
  s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2
  v_add_nc_u32 v1, 1, v0
  v_add_nc_u32 v2, 1, v1
  ds_store_b32 v0, v1
  ds_store_b32 v0, v2                ; error expert-mode: s_wait_alu depctr_va_vdst(0)
  s_endpgm

; on gfx1200 gfx1250:xnack- gfx1251:xnack- gfx1310 (the expert mode; a transcendental finishes out of turn)
  s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2
  v_mov_b32 v1, 0
  v_mov_b32 v2, 0
  v_exp_f32 v3, v0
  ds_store_b32 v0, v1                ; error expert-mode: s_wait_alu depctr_va_vdst(1)
  v_mov_b32 v1, 1                    ; error expert-mode: s_wait_alu depctr_vm_vsrc(0)
  s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 0
  v_mov_b32 v5, 0
  ds_store_b32 v0, v5
  s_endpgm
