// y[i] += a * x[i] for i < n, on any processor from gfx900 on.
//
//   wavesmith as --insert-waits --mcpu gfx942 examples/saxpy.s -o saxpy.hsaco

.kernel saxpy, workgroup=256
  .arg x, ptr
  .arg y, ptr
  .arg a, f32
  .arg n, u32
  .input s2, workgroup_id_x

  s_load_dwordx4 s[4:7], s[0:1], saxpy.x    // x and y
  s_load_dwordx2 s[8:9], s[0:1], saxpy.a    // a and n
  v_lshl_or_b32 v0, s2, 8, v0               // i
  v_cmpx_gt_u32 s9, v0                      // turns off the lanes past the end
  v_lshlrev_b32 v0, 2, v0
  global_load_dword v1, v0, s[4:5]
  global_load_dword v2, v0, s[6:7]
  v_fma_f32 v2, s8, v1, v2
  global_store_dword v0, v2, s[6:7]
  s_endpgm
.end_kernel
