#!/usr/bin/env python3
"""Makes each fuzzer's first inputs, and the assembler's dictionary, from the project's own files: seeds.py BUILD OUT"""

import hashlib
import json
import random
import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BINARY_JOBS = 8
STRING = r'"(?:[^"\\\n]|\\.)*"'


@dataclass
class Seeds:
    build: Path
    out: Path
    work: Path
    processors: list[str]

    def add(self, fuzzer: str, data: bytes, *choices: int) -> None:
        data += bytes(choices)
        (self.out / fuzzer).mkdir(parents=True, exist_ok=True)
        (self.out / fuzzer / hashlib.sha1(data).hexdigest()).write_bytes(data)

    def made_by(self, *command: str | Path) -> bytes:
        """What a command writes to the file `out`, or nothing if it refuses."""
        result = self.work / "out"
        result.unlink(missing_ok=True)
        done = subprocess.run(command, cwd=self.work, capture_output=True, check=False)
        return result.read_bytes() if done.returncode == 0 else b""

    def assemble(self, source: str, *flags: str) -> bytes:
        (self.work / "in.s").write_text(source)
        return self.made_by(self.build / "wavesmith", "as", "in.s", "-o", "out", *flags)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, check=True, text=True).stdout


def strings_in(path: Path) -> Iterator[str]:
    text = path.read_text()
    yield from re.findall(r'R"\((.*?)\)"', text, re.DOTALL)
    for run in re.findall(rf"(?:{STRING}\s*)+", text):
        yield (
            "".join(part[1:-1] for part in re.findall(STRING, run))
            .replace("\\n", "\n")
            .replace('\\"', '"')
            .replace("\\\\", "\\")
        )


def sources() -> Iterator[tuple[str, str]]:
    """Each with a processor for it."""
    for path in sorted(ROOT.glob("examples/*.s")):
        yield path.read_text(), path.stem.partition("-")[2] or "gfx942"
    for path in sorted(ROOT.glob("tests/analysis/*.s")):
        for mcpu, case in re.findall(r"^; on (gfx\w+)(.*?)(?=^; on |\Z)", path.read_text(), re.DOTALL | re.MULTILINE):
            yield ";" + case, mcpu
    for path in sorted(ROOT.glob("tests/**/*.?pp")):
        for text in strings_in(path):
            if re.search(r"^\s*(\.[a-z]+ |[sv]_\w+ )", text, re.MULTILINE):
                yield text + "\n", "gfx900"


def add_forms(seeds: Seeds) -> None:
    choose = random.Random(1)
    for number, mcpu in enumerate(seeds.processors):
        forms = [
            line.split("\t") for line in output_of(seeds.build / "tests/differ_seeds", "forms", "1", mcpu).splitlines()
        ]
        for _ in range(12):
            lines, codes = zip(*choose.sample(forms, 8), strict=True)
            seeds.add("assembler", "\n".join(lines).encode(), choose.randrange(8), number)
            seeds.add("decoder", bytes.fromhex("".join(codes)), 0, number)
            seeds.add("emulator", bytes.fromhex("".join(codes[:3])), 0, number)


def message_pack(value: object) -> bytes:
    if isinstance(value, int):
        return struct.pack(">BI", 0xCE, value)
    if isinstance(value, str):
        return bytes([0xD9, len(value)]) + value.encode()
    if isinstance(value, dict):
        return bytes([0x80 + len(value)]) + b"".join(message_pack(part) for pair in value.items() for part in pair)
    assert isinstance(value, list)
    return bytes([0x90 + len(value)]) + b"".join(map(message_pack, value))


def kpacks(code_object: bytes, mcpu: str) -> Iterator[bytes]:
    size = len(code_object)
    toc = {"lib#0": {mcpu: {"type": "hsaco", "ordinal": 0, "original_size": size}}}
    frame = struct.pack("<IBI", 0xFD2FB528, 0xA0, size) + (8 * size + 1).to_bytes(3, "little") + code_object
    frames = struct.pack("<II", 1, len(frame)) + frame
    plain = {"compression_scheme": "none", "blobs": [{"offset": 16, "size": size}], "toc": toc}
    packed = {"compression_scheme": "zstd-per-kernel", "zstd_offset": 16, "zstd_size": len(frames), "toc": toc}
    for body, table in ((code_object, plain), (frames, packed)):
        yield struct.pack("<4sIQ", b"KPAK", 1, 16 + len(body)) + body + message_pack(table)


def other_containers(seeds: Seeds, code_object: bytes, mcpu: str) -> Iterator[bytes]:
    """Follows `containers`, whose files it uses."""
    yield from kpacks(code_object, mcpu)
    image = f"--image=file=a.hsaco,triple=amdgcn-amd-amdhsa,arch={mcpu}"
    binary = seeds.made_by("llvm-offload-binary-22", "-o", "out", image)
    yield binary
    yield binary[:4] + struct.pack("<I", 2) + binary[8:24] + struct.pack("<Q", 1) + binary[32:]
    for flag in ("--format=bsd", "--thin"):
        yield seeds.made_by("llvm-ar-22", "rcs", flag, "out", "bundle", "a.hsaco")
    (seeds.work / "reference").write_bytes(message_pack({"kernel_name": "lib", "kpack_search_paths": ["@GFXARCH@"]}))
    yield seeds.made_by("llvm-objcopy-22", "--add-section=.rocm_kpack_ref=reference", "host.o", "out")
    (seeds.work / "host.s").write_text(
        '.section .hip_fatbin,"a"\nb: .incbin "bundle"\n.section .hipFatBinSegment,"aw"\n.quad 0, b, 0\n'
    )
    for system, link in (
        ("linux", ["ld.lld-22", "-shared", "-o", "out"]),
        ("windows", ["lld-link-22", "/dll", "/noentry", "/out:out"]),
    ):
        host = seeds.made_by("llvm-mc-22", f"-triple=x86_64-{system}", "-filetype=obj", "host.s", "-o", "out")
        (seeds.work / "fat.o").write_bytes(host)
        yield host
        yield seeds.made_by(*link, "fat.o")


def containers(seeds: Seeds, code_object: bytes, mcpu: str) -> Iterator[bytes]:
    (seeds.work / "a.hsaco").write_bytes(code_object)
    (seeds.work / "empty.c").write_text("")
    targets = f"-targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--{mcpu}"
    bundler = ["clang-offload-bundler-22", "-type=o", "-output=out", "-input=/dev/null", "-input=a.hsaco", targets]
    seeds.made_by("clang-22", "-c", "empty.c", "-o", "out")
    (seeds.work / "out").rename(seeds.work / "host.o")
    for bundle in (seeds.made_by(*bundler), seeds.made_by(*bundler, "-compress")):
        (seeds.work / "bundle").write_bytes(bundle)
        yield bundle
        yield seeds.made_by("llvm-objcopy-22", "--add-section=.hip_fatbin=bundle", "host.o", "out")
        yield seeds.made_by("llvm-ar-22", "rc", "out", "bundle", "a.hsaco")


def add_sources(seeds: Seeds) -> None:
    files: list[bytes] = []
    objects: list[bytes] = []
    for index, (source, mcpu) in enumerate(sources()):
        seeds.add("assembler", source.encode(), 16 + index % 16, seeds.processors.index(mcpu))
        for yaml in re.findall(r"^---.*?^\.\.\.", source, re.DOTALL | re.MULTILINE):
            seeds.add("metadata", yaml.encode(), 0)
        if re.search(r"\.(rept|fill|zero|space|skip|org|p2align) +\S{3}", source):
            continue  # Large results make slow seeds.
        is_kernel = any(start in source for start in (".amdhsa_kernel", ".amd_kernel_code_t", ".kernel "))
        if not is_kernel and index % 4:
            continue
        for flags in ([], ["-g"]) if is_kernel else ([],):
            objects.append(seeds.assemble(source, "--mcpu", mcpu, "-c", *flags))
            files.append(seeds.assemble(source, "--mcpu", mcpu, *flags))
        if is_kernel and objects[-1]:
            (seeds.work / "debug.o").write_bytes(objects[-1])
            objects.append(seeds.made_by("llvm-objcopy-22", "--compress-debug-sections=zstd", "debug.o", "out"))
        if files[-1] and ".amdgpu_metadata" in source:
            note = files[-1].index(b"AMDGPU\0\0")
            size = int.from_bytes(files[-1][note - 8 : note - 4], "little")
            seeds.add("metadata", files[-1][note + 8 : note + 8 + size], 0)
            files += [*containers(seeds, files[-1], mcpu), *other_containers(seeds, files[-1], mcpu)]
    objects = [file for file in objects if file]
    for index, file in enumerate(objects):
        seeds.add("linker", file, index % 16)
        seeds.add("linker", file + objects[index - 3], 0)
    for file in filter(None, files + objects):
        if file.startswith(b"\x7fELF"):
            seeds.add("emulator", file, 4, 0)
        for job in range(BINARY_JOBS):
            seeds.add("binary", file, job)


def write_dictionary(path: Path) -> None:
    """The words that the parsers know."""
    files = [file for name in ("assembler", "syntax", "object/metadata") for file in ROOT.glob(f"src/{name}/**/*.?pp")]
    words = {word for file in files for word in re.findall(r'"([.@]?[\w.@]{2,40})"', file.read_text())}
    words |= {
        '.include "self"\n',
        '.incbin "half"',
        "0x7fffffffffffffff",
        "0x8000000000000000",
        "\\()",
        "\\@",
        "&a ",
        "*a",
    }
    path.write_text("".join(json.dumps(word).replace("\\n", "\\x0a") + "\n" for word in sorted(words)))


def main() -> None:
    build, out = (Path(argument).resolve() for argument in sys.argv[1:])
    processors = output_of(build / "tests/differ_seeds", "processors").split()[::2]
    with tempfile.TemporaryDirectory() as work:
        seeds = Seeds(build, out, Path(work), processors)
        add_forms(seeds)
        add_sources(seeds)
    write_dictionary(out / "words.dict")


if __name__ == "__main__":
    main()
