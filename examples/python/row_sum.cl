// The sum of each row, with the arguments that Triton gives a kernel: a workgroup for each row, and two scratch
// pointers after the kernel's own.
//
//   clang -x cl -O2 -g -nogpulib -target amdgcn-amd-amdhsa -mcpu=gfx942 row_sum.cl -o row_sum.hsaco
kernel void row_sum(global const float* x, global float* sums, int columns, global char* scratch, global char* profile) {
  local float parts[256];
  const int row = __builtin_amdgcn_workgroup_id_x(), item = __builtin_amdgcn_workitem_id_x();
  float sum = 0;
  for (int column = item; column < columns; column += 256) sum += x[row * columns + column];
  for (int others = 128; others > 0; others /= 2) {
    parts[item] = sum;
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
    __builtin_amdgcn_s_barrier();
    if (item < others) sum += parts[item + others];
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
    __builtin_amdgcn_s_barrier();
  }
  if (item == 0) sums[row] = sum;
}
