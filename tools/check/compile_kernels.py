#!/usr/bin/env python3
"""Compile kernels with clang, to hold `check` and `analyze` against the compiler.

`matrix` writes FOLDER/matrix-PROCESSOR.s, where every matrix builtin feeds each kind of consumer.
`occupancy` compares `analyze` with the compiler's comment on kernels of varied register and LDS use.
"""

import argparse
import json
import random
import re
import subprocess
import sys
from pathlib import Path

TYPES = {"f": "float", "h": "_Float16", "s": "short", "i": "int", "l": "long", "d": "double", "b": "__bf16"}

# A builtin, then the types of its accumulator and its two factors.
GFX90A = """
mfma_f32_32x32x1f32 f32 f f;mfma_f32_16x16x1f32 f16 f f;mfma_f32_4x4x1f32 f4 f f
mfma_f32_32x32x2f32 f16 f f;mfma_f32_16x16x4f32 f4 f f;mfma_f32_32x32x4f16 f32 h4 h4
mfma_f32_16x16x4f16 f16 h4 h4;mfma_f32_4x4x4f16 f4 h4 h4;mfma_f32_32x32x8f16 f16 h4 h4
mfma_f32_16x16x16f16 f4 h4 h4;mfma_i32_16x16x4i8 i16 i i;mfma_i32_4x4x4i8 i4 i i
"""
CDNA2 = """
mfma_f32_32x32x8bf16_1k f16 s4 s4;mfma_f32_16x16x16bf16_1k f4 s4 s4
mfma_f64_16x16x4f64 d4 d d;mfma_f64_4x4x4f64 d d d
"""
GFX942 = """
mfma_i32_16x16x32_i8 i4 l l;mfma_i32_32x32x16_i8 i16 l l;mfma_f32_16x16x32_fp8_fp8 f4 l l
mfma_f32_32x32x16_bf8_fp8 f16 l l;smfmac_f32_16x16x32_f16 f4 h4 h8;smfmac_f32_32x32x16_f16 f16 h4 h8
"""
GFX950 = """
mfma_f32_16x16x32_f16 f4 h8 h8;mfma_f32_32x32x16_bf16 f16 b8 b8;mfma_i32_16x16x64_i8 i4 i4 i4
smfmac_f32_16x16x64_f16 f4 h8 h16;smfmac_i32_32x32x64_i8 i16 i4 i8
mfma_scale_f32_16x16x128_f8f6f4 f4 i8 i8;mfma_scale_f32_32x32x64_f8f6f4 f16 i8 i8
"""
BUILTINS = {
    "gfx908": GFX90A,
    "gfx90a": GFX90A + CDNA2,
    "gfx942": GFX90A + CDNA2 + GFX942 + "mfma_f32_16x16x8_xf32 f4 f2 f2;mfma_f32_32x32x4_xf32 f16 f2 f2",
    "gfx950": GFX90A + CDNA2 + GFX942 + GFX950,
    "gfx1100": "wmma_f32_16x16x16_f16_w32 f8 h16 h16",
    "gfx1200": "wmma_f32_16x16x16_f16_w32_gfx12 f8 h8 h8",
    "gfx1250": "wmma_f32_16x16x32_f16 f8 h16 h16;wmma_f32_16x16x64_fp8_fp8 f8 i8 i8;"
    "wmma_f32_16x16x128_fp8_fp8 f8 i16 i16",
}

# M(a, b, c) is the instruction, and AS(T, x) reads an accumulator's first bytes as another type.
BODIES = {
    "store": "c[t] = M(x, y, c[t]);",
    "valu": "c[t] = M(x + x, y, c[t]) * 3;",
    "chain": "c[t] = M(x, y, M(x, b[t + 64], c[t]));",
    "factor": "C r = M(x, y, c[t]); c[t] = M(AS(A, r), y, c[t + 64]);",
    "lds": "local C s[64]; s[t] = M(x, y, c[t]); __builtin_amdgcn_s_barrier(); c[t] = s[t ^ 1];",
    "reuse": "C k = c[t]; c[t] = M(x, y, k); c[t + 64] = k * 5;",
    "loop": "C r = 0, q = 0; for (int i = 0; i < n; ++i) "
    "{ r = M(a[t + i], y, r); q = M(x, b[t + i], q + r); } c[t] = r - q;",
    "branch": "C r = M(x, y, c[t]); if (n > t) r = M(x, b[n], r); c[t] = r;",
}
PRELUDE = """
#define AS(T, x) (union { C from; T to; }){x}.to
#define t __builtin_amdgcn_workitem_id_x()
"""


def c_type(code: str) -> str:
    vector = f" __attribute__((ext_vector_type({code[1:]})))" if code[1:] else ""
    return TYPES[code[0]] + vector


def call(builtin: str, variant: int) -> str:
    arguments = "a, b, c, 0, 0, 0"
    if builtin.startswith("smfmac"):
        arguments = "a, b, c, n, 0, 0"
    elif "scale" in builtin:
        arguments = f"a, b, c, {variant % 5}, {4 - variant % 3}, 0, n, 0, n"
    elif "_w32" in builtin:
        arguments = "a, b, c"
    elif builtin.startswith("wmma"):
        arguments = "a, b, 0, c, 0, 0" if "fp8" in builtin else "0, a, 0, b, 0, c, 0, 0"
    return f"__builtin_amdgcn_{builtin}({arguments})"


def matrix_source(processor: str) -> str:
    text = PRELUDE
    for row in filter(None, re.split(r"[;\n]", BUILTINS[processor])):
        builtin, *codes = row.split()
        types = " ".join(f"typedef {c_type(code)} {name};" for name, code in zip("CAB", codes, strict=True))
        for variant, (name, body) in enumerate(BODIES.items()):
            # A large workgroup leaves no room for AGPRs, so both kinds of accumulator occur.
            size = 1024 if variant % 2 else 64
            text += f"""
#undef M
#define M(a, b, c) {call(builtin, variant)}
__attribute__((amdgpu_flat_work_group_size(1, {size})))
kernel void {builtin}_{name}(global void* p, global void* q0, global void* r0, int n) {{
  {types} global A* a = p; global B* b = q0; global C* c = r0; A x = a[t]; B y = b[t];
  {body}
}}"""
    return text


def occupancy_source(processor: str, count: int) -> str:
    chance = random.Random(processor)
    text = PRELUDE
    for i in range(count):
        clobbers = [f"v{chance.randrange(chance.choice([24, 64, 128, 250]))}", f"s{chance.randrange(96)}"]
        if processor in ("gfx908", "gfx90a", "gfx942", "gfx950") and chance.random() < 0.4:
            clobbers.append(f"a{chance.randrange(200)}")
        size = chance.choice([64, 128, 192, 256])
        attribute = chance.choice(["", f"__attribute__((reqd_work_group_size({size}, 1, 1)))"])
        words = chance.choice([0, chance.randrange(1, 2048), chance.randrange(1, 8192)])
        words += -words % (320 if processor == "gfx950" else 512)  # whole blocks, since clang 22 does not round
        lds = f"volatile local int s[{words}]; s[t] = 1;" if words else ""
        text += f"""
{attribute} kernel void k{i}(global int* p) {{
  {lds} p[t] = 1; __asm volatile("" ::: {", ".join(map(json.dumps, clobbers))});
}}"""
    return text


def compile_source(clang: str, source: str, processor: str, output: Path) -> None:
    name, *flags = processor.split(",")
    command = [clang, "-x", "cl", "-cl-std=CL2.0", "-target", "amdgcn-amd-amdhsa", f"-mcpu={name}", *flags]
    command += ["-nogpulib", "-cl-no-stdinc", "-w", "-O2", "-S", "-o", str(output), "-"]
    subprocess.run(command, input=source, text=True, check=True)


def compare_occupancy(program: str, path: Path) -> int:
    expected = re.findall(r"\.amdhsa_kernel (\w+).*?; Occupancy: (\d+)", path.read_text(), re.DOTALL)
    run = subprocess.run([program, "analyze", "--json", str(path)], stdout=subprocess.PIPE, check=True)
    ours = {kernel["name"]: kernel for kernel in json.loads(run.stdout)["kernels"]}
    wrong = [(name, waves) for name, waves in expected if ours[name]["occupancy"] != int(waves)]
    print(f"{path.name}: {len(expected) - len(wrong)} of {len(expected)} agree")
    for name, waves in wrong:
        print(f"  {name}: the compiler says {waves}, with {ours[name]['lds_size']} {ours[name]['limits']}")
    return len(wrong)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["matrix", "occupancy"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("processors", nargs="+", help="each may have flags: gfx1100,-mwavefrontsize64")
    parser.add_argument("--clang", default="clang-22")
    parser.add_argument("--program", default="build/wavesmith")
    parser.add_argument("--count", type=int, default=60, help="kernels for each occupancy comparison")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    wrong = 0
    for processor in options.processors:
        path = options.folder / f"{options.task}-{processor}.s"
        if options.task == "matrix":
            compile_source(options.clang, matrix_source(processor.split(",")[0]), processor, path)
        else:
            compile_source(options.clang, occupancy_source(processor, options.count), processor, path)
            wrong += compare_occupancy(options.program, path)
    sys.exit(wrong != 0)


if __name__ == "__main__":
    main()
