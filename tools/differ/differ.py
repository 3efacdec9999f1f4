#!/usr/bin/env python3
"""Holds `wavesmith mc` against llvm-mc on lines that nobody wrote down.

    forms      a random valid line of every form, assembled, and its bytes disassembled
    mutants    those lines and bytes, each slightly changed
    mnemonics  whether each processor knows each mnemonic

Two answers agree if they have the same text and bytes, or if both refuse. Where they do not, LLVM is asked to take
its own answer back the other way. If it cannot, the case counts as LLVM's fault, and is reported apart.
"""

import argparse
import random
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from mutate import Mutator
from oracle import CRASHED, Answer, Oracle, Target

TRUE16 = ("+real-true16", "-real-true16")
WAVES = ("+wavefrontsize32", "+wavefrontsize64")
RDNA_MODES = [f"{wave},{spelling}" for wave in WAVES for spelling in TRUE16]
GENERATIONS = {
    "gfx6/7": [Target("gfx600"), Target("gfx700")],
    "gfx8": [Target("gfx803"), Target("gfx810")],
    "gfx9": [Target("gfx900"), Target("gfx906")],
    "cdna": [Target(name) for name in ("gfx908", "gfx90a", "gfx942", "gfx950")],
    "gfx10": [Target("gfx1010", WAVES[0]), Target("gfx1013", WAVES[1]), *(Target("gfx1030", wave) for wave in WAVES)],
    "gfx11": [
        Target(name, mode) for name, mode in zip(("gfx1100", "gfx1150", "gfx1150", "gfx1100"), RDNA_MODES, strict=True)
    ],
    "gfx12": [Target("gfx1200", mode) for mode in RDNA_MODES],
    "gfx125x": [Target(name, mode) for name in ("gfx1250", "gfx1251") for mode in TRUE16],
}
DROPPED_BY_LLVM_22 = ("gfx940", "gfx941")
UNKNOWN_MNEMONIC = re.compile(
    r"invalid instruction|instruction not supported|unknown instruction|\S+ has no instruction"
    r"|.* can only be the second half|.* only with -mattr"
)


@dataclass
class Cases:
    kinds: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def __len__(self) -> int:
        return sum(map(len, self.kinds.values()))

    def add(self, target: Target, source: str, want: Answer, got: Answer) -> None:
        what = (
            "accepted" if not want.text else "refused" if not got.text else "text" if want.text != got.text else "bytes"
        )
        family = re.sub(r"_.*?(_e32|_e64|_dpp|_sdwa|)$", r"_*\1", (want.text or got.text or source).split()[0], count=1)
        reason = re.sub(r"'.*?'|\d+|;.*", "", want.reason or got.reason)[:50]
        shown = (f"{answer.text} [{answer.code}]" if answer.text else answer.reason for answer in (want, got))
        self.kinds[f"{what} {family} {reason}"].append(
            "{}: {}\n      LLVM  {}\n      ours  {}".format(target, source, *shown)
        )


@dataclass
class Tally:
    total: int = 0
    disagreements: Cases = field(default_factory=Cases)
    llvm_faults: Cases = field(default_factory=Cases)


class Tester:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.build: Path = arguments.build
        self.seed: int = arguments.seed
        self.lines: int = arguments.lines

    def _table(self, *words: str) -> list[list[str]]:
        output = subprocess.check_output([self.build / "tests/differ_seeds", *words], text=True)
        return [row.split("\t") for row in output.splitlines()]

    def _oracles(self, target: Target) -> tuple[Oracle, Oracle]:
        llvm = "llvm-mc-19" if target.mcpu in DROPPED_BY_LLVM_22 else "llvm-mc-22"
        return Oracle((llvm,), target), Oracle((str(self.build / "wavesmith"), "mc"), target)

    def _seeds(self, target: Target) -> list[tuple[str, str]]:
        return [(text, code) for text, code in self._table("forms", str(self.seed), target.mcpu, target.mattr)]

    def _compare(self, tally: Tally, target: Target, texts: list[str], codes: list[str]) -> None:
        llvm, ours = self._oracles(target)
        for sources, disassemble in ((texts, False), (codes, True)):
            ask = Oracle.disassemble if disassemble else Oracle.assemble
            cases = zip(sources, ask(llvm, sources), ask(ours, sources), strict=True)
            differing = [(source, want, got) for source, want, got in cases if not want.same(got) or got == CRASHED]
            tally.total += len(sources)
            for (source, want, got), fault in zip(
                differing, contradictions(llvm, differing, disassemble=disassemble), strict=True
            ):
                (tally.llvm_faults if fault and got != CRASHED else tally.disagreements).add(target, source, want, got)

    def forms(self, tally: Tally, generation: str) -> None:
        for target in GENERATIONS[generation]:
            seeds = self._seeds(target)
            self._compare(
                tally, target, [text for text, _ in seeds], [code for _, code in seeds if can_disassemble(target)]
            )

    def mutants(self, tally: Tally, generation: str) -> None:
        count = self.lines // len(GENERATIONS[generation])
        for target in GENERATIONS[generation]:
            mutator = Mutator(self._seeds(target), random.Random(f"{self.seed} {target}"))
            codes = [mutator.bits() for _ in range(count // 3 if can_disassemble(target) else 0)]
            self._compare(tally, target, [mutator.text() for _ in range(count - len(codes))], codes)

    def mnemonics(self, tally: Tally, generation: str) -> None:
        words = [word for (word,) in self._table("mnemonics")]
        for target in (
            Target(name)
            for name, _ in self._table("processors")
            if generation_of(name) == generation and name.startswith("gfx")
        ):
            llvm, ours = self._oracles(target)
            tally.total += len(words)
            for word, want, got in zip(words, llvm.assemble(words), ours.assemble(words), strict=True):
                if bool(UNKNOWN_MNEMONIC.match(want.reason)) != bool(UNKNOWN_MNEMONIC.match(got.reason)):
                    tally.disagreements.add(target, word, want, got)


def can_disassemble(target: Target) -> bool:
    return generation_of(target.mcpu) != "gfx6/7"


def generation_of(mcpu: str) -> str:
    patterns = {"gfx6/7": "gfx[67]|generic", "cdna": "gfx9(08|0a|4|5|-4)", "gfx125x": "gfx125"}
    return next(name for name in (*patterns, *GENERATIONS) if re.match(patterns.get(name, name), mcpu))


def contradictions(llvm: Oracle, cases: list[tuple[str, Answer, Answer]], *, disassemble: bool) -> Iterator[bool]:
    """Whether LLVM crashed on each case, or its assembler and its disassembler disagree about it."""
    texts = [want.text or "s_endpgm" for _, want, _ in cases]
    if disassemble:
        ours = llvm.assemble([got.text or "s_endpgm" for _, _, got in cases])
        for (source, want, got), again, from_ours in zip(cases, llvm.assemble(texts), ours, strict=True):
            ours_is_exact = bool(got.text) and from_ours.code == got.code and (source + "00" * 8).startswith(got.code)
            yield (
                want == CRASHED
                or (bool(want.text) and again.code != want.code)
                or (ours_is_exact and want.code != got.code)
            )
        return
    codes = [want.code if re.fullmatch("[0-9a-f]+", want.code) else "" for _, want, _ in cases]
    # LLVM cannot disassemble its oldest processors, so there its printed text must give the bytes again.
    readings = llvm.disassemble(codes) if can_disassemble(llvm.target) else llvm.assemble(texts)
    for (source, want, _), code, again in zip(cases, codes, readings, strict=True):
        yield want == CRASHED or (bool(code) and not again.same(want)) or drops_an_export(source, want)


def drops_an_export(source: str, answer: Answer) -> bool:
    """Whether LLVM put other operands in a compressed export than the line has."""
    written, printed = (re.findall(r"\b(?:v\d+|off)\b", text) for text in (source, answer.text))
    return "compr" in answer.text.split() and written != printed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=["forms", "mutants", "mnemonics"])
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--only", default="", help="regular expression over the generations' names")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--lines", type=int, default=100_000, help="mutants for each generation")
    parser.add_argument("--show", type=int, default=10, help="kinds of disagreement to print for each generation")
    parser.add_argument("--need", type=float, default=99.9, help="percent that must agree or be LLVM's fault")
    parser.add_argument("--faults", action="store_true", help="print the kinds of LLVM's faults instead")
    arguments = parser.parse_args()
    generations = [name for name in GENERATIONS if re.search(arguments.only, name)]
    if not generations:
        parser.error("no generation matches")

    passed = True
    for generation in generations:
        tally = Tally()
        getattr(Tester(arguments), arguments.job)(tally, generation)
        shown = tally.llvm_faults if arguments.faults else tally.disagreements
        for kind, cases in sorted(shown.kinds.items(), key=lambda item: -len(item[1]))[: arguments.show]:
            print(f"{len(cases):4} x {kind}\n      {cases[0]}")
        percent = 100 * (1 - len(tally.disagreements) / tally.total)
        counts = f"{len(tally.disagreements)} disagree, and {len(tally.llvm_faults)} are LLVM's fault"
        print(f"{generation:8} {percent:8.3f}%  of {tally.total}: {counts}", flush=True)
        passed = passed and percent >= arguments.need
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
