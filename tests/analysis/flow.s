; Cases for control flow. Each is a source of its own, for the processors that its first line names.

; on gfx906:xnack- (around a loop)
1:
  v_mov_b32 v3, v2                   ; error missing-wait: s_waitcnt vmcnt(1)
  global_load_dword v2, v[0:1], off
  global_store_dword v[0:1], v3, off
  s_cbranch_scc0 1b
  s_endpgm

; on gfx906 (the worse of two paths)
  global_load_dword v2, v[0:1], off
  s_cbranch_scc0 1f
  global_load_dword v3, v[0:1], off
1:
  s_waitcnt vmcnt(1)
  v_mov_b32 v4, v2                   ; error missing-wait: s_waitcnt vmcnt(0)
  s_endpgm

; on gfx906 (wait states along the shorter path)
  v_mov_b32 v1, 0
  s_cbranch_scc0 1f
  s_nop 7
1:
  v_mov_b32 v2, v1 row_shr:1         ; error dpp: s_nop 0
  s_endpgm

; on gfx906 (a long jump over data)
  global_load_dword v2, v[0:1], off
  s_getpc_b64 s[4:5]
1:
  s_add_u32 s4, s4, 2f - 1b
  s_addc_u32 s5, s5, 0
  s_setpc_b64 s[4:5]
  .long 0xffffffff
2:
  v_mov_b32 v3, v2                   ; error missing-wait: s_waitcnt vmcnt(0)
  s_endpgm

; on gfx906 (a load returns from a subroutine only to its own call)
  s_call_b64 s[4:5], 1f
  v_mov_b32 v3, v2
  global_load_dword v2, v[0:1], off
  s_call_b64 s[4:5], 1f
  v_mov_b32 v3, v2                   ; error missing-wait: s_waitcnt vmcnt(0)
  s_endpgm
1:
  s_setpc_b64 s[4:5]

; on gfx906 (a callee waits for its caller's loads)
  global_load_dword v2, v[0:1], off
  s_swappc_b64 s[30:31], s[4:5]
  v_mov_b32 v3, v2
  s_endpgm

; on gfx906
.type f, @function
f:
  v_mov_b32 v1, v0                   ; warning calling-convention: s_waitcnt vmcnt(0) lgkmcnt(0) expcnt(0)
  s_setpc_b64 s[30:31]

; on gfx906 (where one function keeps the convention, all must)
.type f, @function
f:
  v_mov_b32 v1, v0                   ; error calling-convention: s_waitcnt vmcnt(0) lgkmcnt(0) expcnt(0)
  ds_write_b32 v0, v1
  s_setpc_b64 s[30:31]               ; warning calling-convention: s_waitcnt lgkmcnt(0)
.type g, @function
g:
  s_waitcnt 0
  global_load_dword v0, v[0:1], off
  s_setpc_b64 s[30:31]               ; error calling-convention: s_waitcnt vmcnt(0)

; on gfx906
  s_cbranch_scc0 1f
  s_endpgm
1:
  s_mov_b32 s0, 0                    ; error unfollowed
  .long 0xffffffff
  ds_read_b32 v1, v0
  v_mov_b32 v2, v1                   ; error missing-wait: s_waitcnt lgkmcnt(0)
  s_endpgm

; on gfx906 (the entry is no instruction)
  .long 0xffffffff                   ; error unfollowed
  ds_read_b32 v1, v0
  v_mov_b32 v2, v1                   ; error missing-wait: s_waitcnt lgkmcnt(0)
  s_setpc_b64 s[30:31]

; on gfx906 (what only an unknown jump reaches starts with nothing outstanding)
  ds_read_b32 v3, v0
  s_setpc_b64 s[4:5]                 ; pedantic warning unfollowed: s_waitcnt lgkmcnt(0)
  ds_read_b32 v1, v3
  v_mov_b32 v2, v1                   ; error missing-wait: s_waitcnt lgkmcnt(0)
  s_endpgm

; on gfx906 (likewise an unknown call)
  s_swappc_b64 s[6:7], s[4:5]
  s_endpgm
  .p2align 6
  v_mov_b32 v1, 0
  v_mov_b32 v2, v1 row_shr:1         ; error dpp: s_nop 1
  s_setpc_b64 s[6:7]

; on gfx906 (data after an unknown jump)
  s_setpc_b64 s[4:5]
  .long 0xffffffff                   ; warning unfollowed

; on gfx906 gfx1200 (branches that agree, though they are not spelled alike)
  s_cmp_eq_u32 s8, 0
  s_cbranch_scc1 1f
  ds_read_b32 v2, v0
1:
  s_cmp_le_u32 1, s8
  s_cbranch_scc1 2f
  v_mov_b32 v2, 0
2:
  s_endpgm

; on gfx906 (a signed test does not agree with an unsigned one)
  s_cmp_eq_u32 s8, 0
  s_cbranch_scc1 1f
  ds_read_b32 v2, v0
1:
  s_cmp_ge_i32 s8, 1
  s_cbranch_scc1 2f
  v_mov_b32 v2, 0                    ; error missing-wait: s_waitcnt lgkmcnt(0)
2:
  s_endpgm

; on gfx906 (the register changes between the tests)
  s_cmp_eq_u32 s8, s9
  s_cbranch_scc1 1f
  ds_read_b32 v2, v0
1:
  s_mov_b32 s9, s10
  s_cmp_eq_u32 s9, s8
  s_cbranch_scc0 2f
  v_mov_b32 v2, 0                    ; error missing-wait: s_waitcnt lgkmcnt(0)
2:
  s_endpgm

; on gfx906 (one SCC decides how many loads there are, and how many to wait for)
  ds_read_b32 v2, v0
  s_cbranch_scc1 1f
  ds_read_b32 v3, v0
1:
  s_waitcnt lgkmcnt(1)
  s_cbranch_scc0 2f
  s_waitcnt lgkmcnt(0)
2:
  v_mov_b32 v4, v2
  s_endpgm

; on gfx906 (a flag that the code sets)
  s_mov_b32 s8, 0
  s_cbranch_vccz 1f
  ds_read_b32 v2, v0
  s_mov_b32 s8, 1
1:
  s_cmpk_eq_u32 s8, 1
  s_cbranch_scc1 2f
  v_mov_b32 v2, 0
2:
  s_endpgm

; on gfx950 (a loop that never waits for its loads into LDS)
  ds_write_b32 v1, v1
  s_waitcnt lgkmcnt(0)
1:
  buffer_load_dword v1, s[4:7], 0 offen lds
  s_barrier                          ; warning lds-load: s_waitcnt vmcnt(0)
  ds_read_b32 v2, v1
  s_waitcnt lgkmcnt(0)
  s_branch 1b

; on gfx1250
  tensor_load_to_lds s[0:3], s[4:11]
  ds_load_b32 v2, v1                 ; warning lds-load: s_wait_tensorcnt 0x0
  s_endpgm

; on gfx1250 gfx1310 (the wait leaves the only load outstanding)
  global_load_async_to_lds_b32 v1, v[4:5], off
  s_wait_asynccnt 1
  ds_load_b32 v2, v1                 ; warning lds-load: s_wait_asynccnt 0x0
  s_endpgm

; on gfx906 gfx1100
.type f, @function
f:
  s_cbranch_scc0 1000                ; error runs-off-end
  s_mov_b32 s0, 0                    ; error runs-off-end
.p2align 8
.type g, @function
g:
  s_endpgm

; on gfx942:xnack- (a counter that starts as a copy of what was tested)
  s_cmp_eq_u32 s8, 1
  s_cbranch_scc1 3f
  global_load_dword v2, v[0:1], off
  s_mov_b32 s5, s8
  s_sub_i32 s5, s5, 1
  s_cmp_eq_i32 s5, 0
  s_cbranch_scc1 2f
  s_add_i32 s5, -1, s5
  s_cmp_eq_i32 s5, 0
  s_cbranch_scc1 1f
  s_waitcnt vmcnt(0)
2:
  v_mov_b32 v3, v2
  s_endpgm
1:
  s_cmp_lg_u32 s8, 2
  s_cbranch_scc1 2b
  v_mov_b32 v3, v2                   ; error missing-wait: s_waitcnt vmcnt(0)
3:
  s_endpgm

; on gfx942:xnack- (a conditional move sets no constant, and a sum may wrap around)
  global_load_dword v2, v[0:1], off
  global_load_dword v3, v[0:1], off
  s_cmov_b32 s5, 1
  s_cmp_eq_u32 s5, 1
  s_cbranch_scc1 1f
  v_mov_b32 v4, v2                   ; error missing-wait: s_waitcnt vmcnt(1)
1:
  s_cmp_gt_u32 s8, 4
  s_cbranch_scc0 2f
  s_add_u32 s8, s8, 1
  s_cmp_gt_u32 s8, 5
  s_cbranch_scc1 2f
  v_mov_b32 v4, v3                   ; error missing-wait: s_waitcnt vmcnt(0)
2:
  s_endpgm

; on gfx942 (code that is written as data has its lines)
  ds_read_b32 v2, v0
  s_nop 0
  .long 0x7e060302                   ; error missing-wait: s_waitcnt lgkmcnt(0)
  s_endpgm
