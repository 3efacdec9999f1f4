; Cases for wait states. Each is a source of its own, for the processors that its first line names.

; on gfx803 gfx900 gfx942
  v_readfirstlane_b32 s4, v0
  s_mov_b32 s9, 0
  buffer_load_dword v1, off, s[0:3], s4      ; error valu-sgpr: s_nop 3
  v_readfirstlane_b32 s5, v0
  v_readlane_b32 s6, v2, s5                  ; error valu-sgpr: s_nop 3
  v_cmp_eq_u32 vcc, v0, v2
  s_nop 1
  v_div_fmas_f32 v3, v0, v0, v0              ; error valu-sgpr: s_nop 1
  v_mov_b32 v4, v3 row_shr:1                 ; error dpp: s_nop 1
  v_cmpx_eq_u32 vcc, v0, v2
  v_mov_b32 v5, v0 row_shr:1                 ; error valu-exec: s_nop 4
  s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s0
  s_getreg_b32 s7, hwreg(HW_REG_STATUS)
  s_getreg_b32 s7, hwreg(HW_REG_MODE)        ; error hardware-register: s_nop 0
  s_mov_b32 m0, 0
  s_sendmsg 1                                ; error m0: s_nop 0
  s_endpgm

; on gfx1030 (none of that applies)
  v_readfirstlane_b32 s4, v0
  buffer_load_dword v1, off, s[0:3], s4
  v_mov_b32 v3, 0
  v_mov_b32 v4, v3 row_shr:1
  s_endpgm

; on gfx600
  v_readfirstlane_b32 s0, v0
  s_load_dword s4, s[0:1], 0                 ; error valu-sgpr: s_nop 3
  s_endpgm

; on gfx700 gfx90a (only wide data, and no SGPR offset)
  buffer_store_dwordx2 v[0:1], off, s[0:3], 0
  v_mov_b32 v0, 0
  buffer_store_dwordx4 v[0:3], off, s[0:3], s4
  v_mov_b32 v0, 0
  buffer_store_dwordx4 v[0:3], off, s[0:3], 0
  v_mov_b32 v3, 0                            ; error store-data: s_nop 0
  s_endpgm

; on gfx942 gfx950 (a mask is a constant, and a carry is not)
  v_add_co_u32 v0, vcc, v0, v1
  v_addc_co_u32 v2, vcc, v2, v3, vcc         ; pedantic warning valu-sgpr: s_nop 1
  v_cndmask_b32 v4, v0, v1, vcc              ; pedantic error valu-sgpr: s_nop 1
  v_exp_f32 v5, v0
  v_log_f32 v6, v5
  v_add_f32 v7, v6, v6                       ; error transcendental: s_nop 0
  v_readfirstlane_b32 s0, v7                 ; error lane-access: s_nop 0
  v_mov_b32_sdwa v8, v0 dst_sel:WORD_1
  v_mov_b32 v9, v8                           ; error shifted-result: s_nop 0
  v_pk_mul_f32 v[10:11], v[0:1], v[2:3] op_sel_hi:[0,1]
  v_mov_b32 v9, v10
  s_endpgm

; on gfx908
  v_accvgpr_write_b32 a0, 0
  v_mfma_f32_16x16x4f32 a[0:3], v0, v1, a[0:3]  ; error mfma-source: s_nop 0
  v_mfma_f32_16x16x4f32 a[0:3], v0, v1, a[0:3]
  v_accvgpr_read_b32 v2, a0                     ; error mfma-result: s_nop 9
  s_endpgm

; on gfx90a
  v_mfma_f32_32x32x8f16 a[0:15], v[0:1], v[2:3], a[0:15]
  v_accvgpr_read_b32 v4, a15                    ; error mfma-result: s_nop 15,s_nop 2
  v_dot2_f32_f16 v5, v0, v1, v5
  v_dot2_f32_f16 v5, v0, v1, v5
  v_mov_b32 v6, v5                              ; error dot-result: s_nop 2
  s_endpgm

; on gfx942
  v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[0:15]
  v_mfma_f32_16x16x16_f16 a[4:7], v[0:1], v[2:3], a[4:7]  ; error mfma-addend: s_nop 8
  v_accvgpr_write_b32 a20, 0
  global_store_dword v[0:1], a4, off                      ; error mfma-result: s_nop 5
  s_endpgm

; on gfx942
  v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], v[8:11]
  v_mov_b32 v8, 0                                         ; error mfma-overwrite: s_nop 2
  s_endpgm

; on gfx950 (the format decides the passes)
  v_mfma_f32_16x16x128_f8f6f4 a[0:3], v[0:3], v[8:11], a[0:3] cbsz:4 blgp:4
  v_accvgpr_read_b32 v20, a0                    ; error mfma-result: s_nop 7
  v_mfma_f32_16x16x128_f8f6f4 a[4:7], v[0:7], v[8:11], a[4:7] blgp:4
  v_accvgpr_read_b32 v21, a4                    ; error mfma-result: s_nop 11
  v_permlane32_swap_b32 v21, v22                ; error lane-access: s_nop 1
  s_endpgm

; on gfx1100 (only a vector instruction separates them)
  v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7]
  v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7]
  s_nop 7
  v_wmma_f32_16x16x16_f16 v[24:31], v[0:7], v[16:23], v[24:31]  ; error wmma: v_nop
  v_exp_f32 v40, v41
  v_mov_b32 v42, v40  ; warning transcendental-use: s_waitcnt_depctr depctr_va_vdst(0)
  s_endpgm

; on gfx942 (each MFMA waits for the one before, so only the count of instructions falls short)
  v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]
  v_mfma_f32_16x16x16_f16 a[4:7], v[0:1], v[2:3], a[4:7]
  v_mfma_f32_16x16x16_f16 a[8:11], v[0:1], v[2:3], a[8:11]
  v_accvgpr_read_b32 v4, a0                  ; pedantic error mfma-result: s_nop 4
  v_accvgpr_read_b32 v5, a4                  ; error mfma-result: s_nop 4
  s_endpgm

; on gfx1170 gfx1200 gfx1251 gfx1310
  v_cmpx_le_f32 0, v0
  v_nop
  v_permlane16_b32 v3, v1, s0, s1            ; error cmpx-permlane: v_mov_b32 v1, v1
  s_endpgm

; on gfx942
  v_add_co_u32 v0, vcc, v0, v4
  v_cmp_eq_u32 vcc, v6, v7
  s_nop 1
  v_addc_co_u32 v1, vcc, v1, v5, vcc         ; warning lost-carry
  s_endpgm
