#!/usr/bin/env python3
"""Holds `wavesmith mc` against llvm-mc on lines that nobody wrote down.

    forms        a random valid line of every form, assembled, and its bytes disassembled
    mutants      those lines and bytes, each slightly changed
    mnemonics    whether each processor knows each mnemonic
    differences  whether each listed difference still exists, has its entry in the docs, and rejects a wrong answer

Two answers agree if they have the same text and bytes, or if both refuse. Any other pair of answers is a failure,
unless a difference in differences.py predicts both of them.
"""

import argparse
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from case import Case
from differences import DIFFERENCES, Difference
from mutate import SUFFIX, mutants
from oracle import CRASHED, LLVM, OLD_LLVM, Answer, Target, llvm, processors_of, table, unknown_to_llvm, wavesmith

DOCS = Path(__file__).parents[2] / "docs/differences.md"
TRUE16 = ("+real-true16", "-real-true16")
WAVES = ("+wavefrontsize32", "+wavefrontsize64")
RDNA_MODES = [f"{wave},{spelling}" for wave in WAVES for spelling in TRUE16]
TARGETS = [
    *map(Target, ("gfx600", "gfx700", "gfx803", "gfx810", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950")),
    *map(Target, ("gfx1010", "gfx1013", "gfx1030", "gfx1030"), WAVES * 2),
    *map(Target, ("gfx1100", "gfx1150", "gfx1150", "gfx1100"), RDNA_MODES),
    *(Target("gfx1200", mode) for mode in RDNA_MODES),
    *(Target(name, mode) for name in ("gfx1250", "gfx1251") for mode in TRUE16),
]
UNKNOWN_MNEMONIC = re.compile(
    r"invalid instruction|instruction not supported|unknown instruction|\S+ has no instruction"
    r"|.* can only be the second half|.* only with -mattr"
)


class Tester:
    def __init__(self, build: Path) -> None:
        self.build = build
        self.mnemonics = [word for (word,) in table(build, "mnemonics")]
        self.newer = unknown_to_llvm(self.mnemonics)
        self.total = 0
        self.unjudged = 0
        self.listed: Counter[str] = Counter()
        self.failures: dict[str, list[Case]] = defaultdict(list)

    def compare(self, target: Target, lines: list[str], codes: list[str]) -> None:
        codes = codes if target.disassembles else []
        self.total += len(lines) + len(codes)
        for case in disagreements(self.build, target, lines, codes):
            if not case.theirs.text and SUFFIX.sub("", case.ours.text.split(" ")[0], count=1) in self.newer:
                self.unjudged += 1
            elif name := next((each.name for each in DIFFERENCES if excuses(each, case)), None):
                self.listed[name] += 1
            else:
                self.failures[case.kind].append(case)

    def compare_mnemonics(self, target: Target) -> None:
        judge, ours = llvm(target), wavesmith(self.build, target)
        words = [word for word in self.mnemonics if word not in self.newer]
        self.total += len(words)
        for word, want, got in zip(words, judge.assemble(words), ours.assemble(words), strict=True):
            if got == CRASHED or bool(UNKNOWN_MNEMONIC.match(want.reason)) != bool(UNKNOWN_MNEMONIC.match(got.reason)):
                self.failures[word].append(Case(judge, word, want, got))

    def report(self, show: int) -> int:
        for kind, cases in sorted(self.failures.items(), key=lambda item: -len(item[1]))[:show]:
            print(f"{len(cases):6} x {kind}\n{cases[0]}")
        for name, count in self.listed.most_common():
            print(f"{count:6} {name}")
        failed = sum(map(len, self.failures.values()))
        print(
            f"Of {self.total} cases, {failed} fail, {self.listed.total()} are listed differences,"
            f" and {self.unjudged} have a mnemonic that LLVM lacks."
        )
        return int(failed != 0 or self.total == 0)


def disagreements(build: Path, target: Target, lines: list[str], codes: list[str]) -> list[Case]:
    judge, ours = llvm(target), wavesmith(build, target)
    answers = (judge.assemble(lines) + judge.disassemble(codes), ours.assemble(lines) + ours.disassemble(codes))
    cases = [
        Case(judge, source, want, got, decoded=index >= len(lines))
        for index, (source, want, got) in enumerate(zip(lines + codes, *answers, strict=True))
        if not want.same(got) or CRASHED in (want, got)
    ]
    # The differences ask LLVM about many of these texts, and it is quicker to ask about all at once.
    judge.assemble([each.text for case in cases if case.decoded for each in (case.theirs, case.ours) if each.text])
    return cases


def excuses(difference: Difference, case: Case) -> bool:
    return case.ours != CRASHED and bool(difference.predicts(case))


def wrong_answers(right: Answer) -> Iterator[Answer]:
    yield Answer("s_nop 77", "4d0080bf")
    if right.text:
        yield replace(right, code=f"{right.code[:6]}{int(right.code[6:8], 16) ^ 0x40:02x}{right.code[8:]}")
        yield replace(right, text=f"x{right.text}")


def stale_differences(build: Path) -> Iterator[str]:
    documented = set(re.findall(r"^\| `([a-z0-9-]+)` \|", DOCS.read_text(), re.MULTILINE))
    for name in sorted(documented ^ {each.name for each in DIFFERENCES}):
        yield f"{name} must be in both {DOCS.name} and differences.py"
    for difference in DIFFERENCES:
        for example in difference.examples:
            target, source = example.split(": ", 1)
            sources = ([], [source]) if re.fullmatch("[0-9a-f]+", source) else ([source], [])
            cases = disagreements(build, Target(*target.split(",", 1)), *sources)
            if not cases:
                yield f"{difference.name} is stale: both agree on {example}"
            elif not excuses(difference, cases[0]):
                yield f"{difference.name} does not predict its example\n{cases[0]}"
            for wrong in (replace(case, ours=answer) for case in cases for answer in wrong_answers(case.ours)):
                yield from (
                    f"{each.name} excuses a wrong answer\n{wrong}" for each in DIFFERENCES if excuses(each, wrong)
                )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=["forms", "mutants", "mnemonics", "differences"])
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--only", default="", help="regular expression over the processors' names")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rate", type=float, default=6, help="mutants of each form; rare kinds get several times more")
    parser.add_argument("--show", type=int, default=20, help="kinds of failure to print")
    arguments = parser.parse_args()

    if arguments.job == "differences":
        problems = list(stale_differences(arguments.build))
        print(*problems, f"{len(DIFFERENCES)} differences, and {len(problems)} problems", sep="\n")
        return int(bool(problems))

    tester = Tester(arguments.build)
    if arguments.job == "mnemonics":
        known = processors_of(LLVM) | processors_of(OLD_LLVM)
        for name, _ in table(arguments.build, "processors"):
            if name in known and re.search(arguments.only, name):
                tester.compare_mnemonics(Target(name))
        return tester.report(arguments.show)

    for target in (each for each in TARGETS if re.search(arguments.only, each.mcpu)):
        rows = table(arguments.build, "forms", str(arguments.seed), target.mcpu, target.mattr)
        seeds = [(text, code) for text, code in rows]
        if arguments.job == "forms":
            tester.compare(target, [text for text, _ in seeds], [code for _, code in seeds])
        else:
            tester.compare(target, *mutants(seeds, f"{arguments.seed} {target}", arguments.rate))
    return tester.report(arguments.show)


if __name__ == "__main__":
    sys.exit(main())
