#!/usr/bin/env python3
"""Measure how many deleted waits `wavesmith check` notices.

Each round deletes one wait from every function of a clean source, and counts it as found if that
function gets a finding that it did not have before. Functions are checked apart, so one run serves
for all of them. Every miss counts, even that of a wait which no register needs, such as a fence.
"""

import argparse
import collections
import json
import random
import re
import subprocess
import sys
from pathlib import Path

WAIT = re.compile(r"\s*(s_waitcnt\w*|s_wait_\w+|s_nop|v_nop)\b")
FUNCTION = re.compile(r"\s*\.type\s+(\S+),\s*@function")
INSTRUCTION = re.compile(r"\s+[a-z]\w+")


def findings(program: str, lines: list[str], flags: list[str]) -> dict[tuple[str, int, str], str]:
    """The severity of each finding, by function, line and rule."""
    command = [program, "check", "--json", "--pedantic", *flags, "-"]
    run = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True, check=False)
    if not run.stdout:
        sys.exit(run.stderr)
    found = json.loads(run.stdout)["findings"]
    return {(f["kernel"], f.get("line", 0), f["rule"]): f["severity"] for f in found}


def waits_by_function(lines: list[str], kinds: str) -> dict[str, list[int]]:
    waits: dict[str, list[int]] = collections.defaultdict(list)
    function = ""
    for number, line in enumerate(lines):
        if start := FUNCTION.match(line):
            function = start[1]
        elif WAIT.match(line) and re.search(kinds, line):
            waits[function].append(number)
    return waits


def kind_of(line: str) -> str:
    mnemonic = line.split()[0]
    if mnemonic in ("s_wait_alu", "s_waitcnt_depctr", "s_wait_xcnt", "s_nop", "v_nop"):
        return mnemonic
    return "counter"


def weakened(line: str) -> str:
    """One wait state fewer, or nothing in place of any other wait."""
    words = line.split()
    return f"\ts_nop {int(words[1], 0) - 1}" if words[0] == "s_nop" and int(words[1], 0) > 0 else ""


def context(lines: list[str], number: int) -> str:
    before = [line for line in lines[max(number - 12, 0) : number] if INSTRUCTION.match(line)][-5:]
    after = [line for line in lines[number + 1 : number + 12] if INSTRUCTION.match(line)][:5]
    return " | ".join(line.strip() for line in [*before, f"[{lines[number].strip()}]", *after])


def measure(path: Path, options: argparse.Namespace) -> dict[str, collections.Counter[str]]:
    lines = path.read_text().split("\n")
    known = findings(options.program, lines, options.flag)
    waits = waits_by_function(lines, options.only)
    chance = random.Random(options.seed)
    for numbers in waits.values():
        chance.shuffle(numbers)
    results: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for _ in range(options.rounds):
        # A wait outside any function is in a macro, which any of them may call.
        active = [""] if waits[""] else [function for function in waits if waits[function]]
        chosen = {function: waits[function].pop() for function in active}
        if not chosen:
            break
        changed = list(lines)
        for number in chosen.values():
            changed[number] = weakened(lines[number]) if options.shorten else ""
        outcomes: dict[str, str] = {}
        for key, severity in findings(options.program, changed, options.flag).items():
            function = "" if "" in chosen else key[0]
            if key not in known and outcomes.get(function) != "error":
                outcomes[function] = severity
        for function, number in chosen.items():
            outcome = outcomes.get(function, "missed")
            results[kind_of(lines[number])][outcome] += 1
            if options.missed and outcome == "missed":
                print(f"{path.name}:{number + 1}: {context(lines, number)}")
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=Path)
    parser.add_argument("--program", default="build/wavesmith")
    parser.add_argument("--flag", action="append", default=[], help="for check: --flag=--mcpu=gfx90a")
    parser.add_argument("--rounds", type=int, default=10, help="deletions from each function")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", metavar="REGEX", help="delete only the waits that match")
    parser.add_argument("--shorten", action="store_true", help="take one wait state from an s_nop")
    parser.add_argument("--missed", action="store_true", help="print each deletion that is not found")
    parser.add_argument("--need", type=float, default=0, metavar="PERCENT", help="fail if fewer are found")
    options = parser.parse_args()
    totals: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for path in options.sources:
        for kind, counts in measure(path, options).items():
            totals[kind] += counts
    for kind, counts in sorted(totals.items()):
        found, deleted = counts["error"] + counts["warning"], counts.total()
        print(f"{kind:17} {found:6} of {deleted:6} found ({found / deleted:6.1%}), {counts['error']} as errors")
    overall = sum(totals.values(), collections.Counter[str]())
    return 0 if overall and 100 * (1 - overall["missed"] / overall.total()) >= options.need else 1


if __name__ == "__main__":
    sys.exit(main())
