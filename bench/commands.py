#!/usr/bin/env python3
"""Times whole commands. A result is the median of several runs.

llvm [FILE...]  beside LLVM 22, in turns: `mc` on each source and `objdump -d` on each binary.
                Without files it makes its own, from examples/ and from random lines of every form.
scale           the assembler on sources of two sizes, ten times apart, for each thing that a source has many of
threads [FILE]  one thread against two: a batch of 1,000 sources, and `dis` on FILE
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TARGET = '.amdgcn_target "amdgcn-amd-amdhsa--{}"\n'
Command = Sequence[str | Path]

KERNEL = """.text
.globl k{0}
.p2align 8
k{0}: s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k{0}
.amdhsa_next_free_vgpr 8
.amdhsa_next_free_sgpr 8
.end_amdhsa_kernel
"""
# For each: a beginning, a piece to repeat, and how often in the smaller source.
DIMENSIONS: dict[str, tuple[str, Callable[[int], str], int]] = {
    "instructions": ("", lambda i: f"v_add_u32 v{i % 200}, {i}, v{i % 199}\n", 400_000),
    "labels": ("", lambda i: f".L{i}: s_nop 0\n", 100_000),
    "forward references": ("", lambda i: f"s_branch .L{i}\n.long .M{i}-.L{i}\n.L{i}: s_nop 0\n.M{i}:\n", 100_000),
    "symbols": ("", lambda i: f".globl f{i}\nf{i}: s_nop 0\n", 100_000),
    "sections": ("", lambda i: f'.section .text.f{i},"ax"\ns_nop 0\n', 20_000),
    "kernels": ("", KERNEL.format, 10_000),
    "macro calls": (".macro m a\nv_mov_b32 v1, \\a\n.endm\n", lambda i: f"m {i}\n", 200_000),
}


@dataclass
class Cost:
    wall: float
    cpu: float
    megabytes: float


def run(command: Command, folder: Path) -> tuple[float, float]:
    """Returns the wall time and the CPU time."""
    shutil.rmtree(folder / "out", ignore_errors=True)  # replacing a batch's old files would time the disk
    with (folder / "stdout").open("wb") as output:
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, stdout=output)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        sys.exit(f"exit {child.returncode}: {' '.join(map(str, command))}")
    return wall, usage.ru_utime + usage.ru_stime


def peak_megabytes(command: Command, folder: Path) -> float:
    """It comes from `time`, since a child of this script would count the script's own. Timed runs do without that."""
    run(["/usr/bin/time", "-f%M", "-opeak", *command], folder)
    return int((folder / "peak").read_text()) / 1024


def in_turns(commands: list[Command], folder: Path, runs: int) -> list[Cost]:
    peaks = [peak_megabytes(command, folder) for command in commands]
    rounds = [[run(command, folder) for command in commands] for _ in range(runs)]
    return [
        Cost(statistics.median(wall for wall, _ in times), statistics.median(cpu for _, cpu in times), peak)
        for peak, *times in zip(peaks, *rounds, strict=True)
    ]


def own_inputs(build: Path, folder: Path) -> list[Path]:
    """Random lines never repeat, so they are the worst case for the caches of lines and of texts."""
    files = sorted(ROOT.glob("examples/*-gfx*.s"))  # The others have kernel blocks, which LLVM cannot read.
    for mcpu in ("gfx942", "gfx1200"):
        rows = (
            subprocess.check_output([build / "tests/differ_seeds", "forms", str(seed), mcpu], text=True)
            for seed in range(40)
        )
        source, binary = folder / f"random-{mcpu}.s", folder / f"random-{mcpu}.o"
        lines = (TARGET.format(mcpu) + re.sub(r"\t.*", "", "".join(rows))).splitlines(keepends=True)
        command = ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={mcpu}", "-filetype=obj", "-o", str(binary)]
        # LLVM refuses a few valid lines: see docs/differences.md.
        errors = subprocess.run(command, input="".join(lines), capture_output=True, text=True, check=False).stderr
        refused = {int(number) for number in re.findall(r"^<stdin>:(\d+):\d+: error", errors, re.MULTILINE)}
        source.write_text("".join(line for number, line in enumerate(lines, 1) if number not in refused))
        subprocess.check_call([*command, source])
        files += [source, binary]
    return files


def beside_llvm(build: Path, files: list[Path], folder: Path, runs: int) -> None:
    print(f"{'input':28} {'LLVM ms':>9} {'ours ms':>9} {'ratio':>7} {'memory':>7}")
    for file in files or own_inputs(build, folder):
        tool, flags = "objdump", ["-d", str(file)]
        if file.suffix == ".s":
            if not (target := re.search(r'\.amdgcn_target "(.*?)--(\w+)', file.read_text(errors="replace"))):
                sys.exit(f"{file}: a source must name its processor with .amdgcn_target")
            tool, flags = "mc", [f"-triple={target[1]}", f"-mcpu={target[2]}", "-filetype=obj", str(file), "-o", "a.o"]
        llvm, ours = in_turns([[f"llvm-{tool}-22", *flags], [build / "wavesmith", tool, *flags]], folder, runs)
        times = f"{llvm.cpu * 1e3:9.1f} {ours.cpu * 1e3:9.1f} {llvm.cpu / ours.cpu:6.1f}x"
        print(f"{file.name:28} {times} {ours.megabytes / llvm.megabytes:7.0%}", flush=True)


def scale(build: Path, _: list[Path], folder: Path, runs: int) -> None:
    print(f"{'ten times as many':20} {'from':>8} {'CPU ms':>8} {'grows':>6} {'MB':>6} {'grows':>6}")
    for name, (start, piece, count) in DIMENSIONS.items():
        for size in (1, 10):
            (folder / f"{size}.s").write_text(
                TARGET.format("gfx900") + start + "".join(map(piece, range(size * count)))
            )
        small, large = in_turns(
            [[build / "wavesmith", "as", "-c", f"{size}.s", "-o", "a.o"] for size in (1, 10)], folder, runs
        )
        memory = f"{small.megabytes:6.0f} {large.megabytes / small.megabytes:5.1f}x"
        print(f"{name:20} {count:8} {small.cpu * 1e3:8.1f} {large.cpu / small.cpu:5.1f}x {memory}", flush=True)


def threads(build: Path, files: list[Path], folder: Path, runs: int) -> None:
    sources = [f"kernel{i}.s" for i in range(1000)]
    for name in sources:
        (folder / name).write_bytes((ROOT / "examples/gemm-gfx942.s").read_bytes())
    jobs: dict[str, Command] = {"1,000 sources": ["as", *sources, "--out-dir", "out"]}
    jobs |= {f"dis {file.name}": ["dis", file, "-o", os.devnull] for file in files}
    for name, words in jobs.items():
        one, two = in_turns([[build / "wavesmith", *words, "-j", count] for count in "12"], folder, runs)
        print(f"{name:32} {one.wall:7.2f} s on one thread, {two.wall / one.wall:4.0%} of that on two", flush=True)


def main() -> None:
    jobs = {"llvm": beside_llvm, "scale": scale, "threads": threads}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        files = [file.resolve() for file in arguments.files]
        jobs[arguments.job](arguments.build.resolve(), files, Path(folder), arguments.runs)


if __name__ == "__main__":
    main()
