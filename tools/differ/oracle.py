"""Asks a program with llvm-mc's flags about many lines at once, and survives its crashes."""

import os
import re
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

# One encoding on every processor, so it can stand between the cases of a batch.
FENCE_TEXT = "s_nop 0x7ead"
FENCE_BYTES = "ad7e80bf"
PRINTED = re.compile(r"^\t?(.*?) *; encoding: \[(.*)\]$", re.MULTILINE)
MESSAGE = re.compile(r"^<stdin>:(\d+):(\d+): (error|warning): (.*)", re.MULTILINE)
BATCH = 2000
LLVM = "llvm-mc-22"
# The last version that has gfx940 and gfx941.
OLD_LLVM = "llvm-mc-19"


@dataclass(frozen=True)
class Target:
    mcpu: str
    mattr: str = ""

    def __str__(self) -> str:
        return f"{self.mcpu},{self.mattr}" if self.mattr else self.mcpu

    @property
    def disassembles(self) -> bool:
        """LLVM has no disassembler for its oldest processors."""
        return not re.match("gfx[67]", self.mcpu)


@dataclass(frozen=True)
class Answer:
    """A refusal has no text. Its reason, and the column that it blames, take no part in comparisons."""

    text: str = ""
    code: str = ""
    reason: str = ""
    column: int = 0

    def __str__(self) -> str:
        return f"{self.text} [{self.code}]" if self.text else self.reason

    def same(self, other: "Answer") -> bool:
        return (self.text, self.code) == (other.text, other.code)


CRASHED = Answer(reason="crashed")


@dataclass(frozen=True)
class Oracle:
    command: tuple[str, ...]
    target: Target
    _known: dict[str, Answer] = field(default_factory=dict)

    def assemble(self, lines: list[str]) -> list[Answer]:
        return self._remember(lines, disassemble=False)

    def disassemble(self, codes: list[str]) -> list[Answer]:
        """The first instruction of each. Zeros follow it, for any literal that it may want."""
        return self._remember([_byte_group(code + "00" * 12) for code in codes], disassemble=True)

    def _remember(self, lines: list[str], *, disassemble: bool) -> list[Answer]:
        new = [line for line in dict.fromkeys(lines) if line not in self._known]
        self._known.update(zip(new, self._ask(new, disassemble=disassemble), strict=True))
        return [self._known[line] for line in lines]

    def _ask(self, lines: list[str], *, disassemble: bool) -> list[Answer]:
        answers: list[Answer] = []
        size = BATCH
        while len(answers) < len(lines):
            batch = lines[len(answers) : len(answers) + size]
            if (found := self._run(batch, disassemble=disassemble)) is not None:
                answers += found
                size = min(BATCH, size * 2)
                continue
            # Output is lost in a crash, but messages are not, so a message after each case shows how far it got.
            survivors = self._cases_before_crash(batch, disassemble=disassemble)
            answers += self._ask(batch[:survivors], disassemble=disassemble) if survivors else []
            answers.append(CRASHED)
            size = max(50, 2 * survivors)
        return answers

    def _start(self, source: str, *, disassemble: bool) -> subprocess.CompletedProcess[str]:
        flags = ["-triple=amdgcn", f"-mcpu={self.target.mcpu}", f"-mattr={self.target.mattr}", "-show-encoding"]
        return subprocess.run(
            [*self.command, *flags, *(["-disassemble"] if disassemble else [])],
            input=source,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=300,
            check=False,
            env=os.environ | {"LLVM_DISABLE_SYMBOLIZATION": "1"},
        )

    def _cases_before_crash(self, batch: list[str], *, disassemble: bool) -> int:
        marker = "[0xff]" if disassemble else '.error "marker"'
        done = self._start("".join(f"{line}\n{marker}\n" for line in batch), disassemble=disassemble)
        return min(len(batch) - 1, max((int(line) // 2 for line, *_ in MESSAGE.findall(done.stderr)), default=0))

    def _run(self, batch: list[str], *, disassemble: bool) -> list[Answer] | None:
        fence = _byte_group(FENCE_BYTES) if disassemble else FENCE_TEXT
        done = self._start("".join(f"{line}\n{fence}\n" for line in batch), disassemble=disassemble)
        answers: list[Answer] = []
        first = None
        for text, encoding in PRINTED.findall(done.stdout):
            code = encoding.replace("0x", "").replace(",", "")
            if code == FENCE_BYTES:
                answers.append(first or Answer())
                first = None
            else:
                first = first or Answer(text, code)
        if done.returncode not in (0, 1) or len(answers) != len(batch):
            return None
        for line, column, severity, reason in MESSAGE.findall(done.stderr):
            if int(column) <= len("[0") if disassemble else severity == "error":
                answers[(int(line) - 1) // 2] = Answer(reason=reason, column=int(column))
        # LLVM marks what it could not read with a comment, and prints the rest.
        return [Answer(reason="invalid operand") if "/*" in answer.text else answer for answer in answers]


@cache
def processors_of(program: str) -> frozenset[str]:
    done = subprocess.run(
        [program, "-triple=amdgcn", "-mcpu=help"], input="", capture_output=True, text=True, check=True
    )
    return frozenset(re.findall(r"^ +(gfx\S+) +- Select the \1 processor", done.stdout + done.stderr, re.MULTILINE))


def llvm(target: Target) -> Oracle:
    return Oracle((LLVM if target.mcpu in processors_of(LLVM) else OLD_LLVM,), target)


def wavesmith(build: Path, target: Target) -> Oracle:
    return Oracle((str(build / "wavesmith"), "mc"), target)


def unknown_to_llvm(mnemonics: Iterable[str]) -> set[str]:
    """Those that LLVM has on no processor, and so cannot judge."""
    words = list(mnemonics)
    answers = zip(words, llvm(Target("gfx1250")).assemble(words), strict=True)
    return {word for word, answer in answers if answer.reason.startswith("invalid instruction")}


def table(build: Path, *words: str) -> list[list[str]]:
    """What seeds.cpp says."""
    output = subprocess.check_output([build / "tests/differ_seeds", *words], text=True)
    return [row.split("\t") for row in output.splitlines()]


def _byte_group(code: str) -> str:
    return "[0x" + bytes.fromhex(code).hex(",").replace(",", ",0x") + "]"
