"""Checks a compiled kernel, runs it against NumPy, and prints its hottest loop: `hot_loop.py row_sum.hsaco [LDS]`."""

import sys
from pathlib import Path

import numpy as np
import wavesmith

code = wavesmith.Binary.open(sys.argv[1]).select()
checked = wavesmith.check(code)
if not checked.ok:
    sys.exit("\n".join(map(str, checked.findings)))

x = np.random.default_rng(0).integers(-9, 9, (8, 5000)).astype(np.float32)
sums = np.zeros(len(x), np.float32)
lds = int(sys.argv[2]) if len(sys.argv) > 2 else 0  # Triton's `shared`
arguments = [x, sums, x.shape[1], None, None]
report = wavesmith.run(code, arguments, grid=256 * len(x), workgroup=256, lds=lds, profile=True)
np.testing.assert_array_equal(sums, x.sum(axis=1))

(kernel,) = wavesmith.analyze(code, lds=lds).kernels
counts = {each.place.address: each.executions for each in report.profile}
loops = [
    kernel.instructions[kernel.blocks[start].first : block.first + block.size]
    for number, block in enumerate(kernel.blocks)
    for start in block.successors
    if start <= number
]
hottest = max(loops, key=lambda loop: sum(counts.get(each.address, 0) for each in loop))
print(f"{kernel.name} matches NumPy, with {kernel.occupancy} waves on a SIMD. Its hottest loop:")
for each in hottest:
    print(f"{counts.get(each.address, 0):6}  {Path(each.source_file).name}:{each.source_line:<3} {each.text}")
