; Cases for control flow. Each is a source of its own, for the processors that its first line names.

; on gfx906 (around a loop)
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
  s_setpc_b64 s[4:5]                 ; warning unfollowed
1:
  s_mov_b32 s0, 0                    ; warning unfollowed
  .long 0xffffffff

; on gfx906 gfx1100
.type f, @function
f:
  s_cbranch_scc0 1000                ; error runs-off-end
  s_mov_b32 s0, 0                    ; error runs-off-end
.p2align 8
.type g, @function
g:
  s_endpgm
