"""Small changes to valid instructions: to their operands, their modifiers and their bits."""

import random
import re
import zlib
from dataclasses import dataclass

NAMES = """vcc vcc_lo vcc_hi exec exec_lo exec_hi m0 null off scc vccz execz lds_direct flat_scratch flat_scratch_lo
    xnack_mask xnack_mask_hi tba tma_lo src_shared_base src_private_limit src_pops_exiting_wave_id"""
NUMBERS = """0 1 -1 7 64 65 -16 -17 255 256 4095 0x7fff 0x8000 0xffff 0x10000 -32768 0x3c00 0x3f80 0x3f800000
    0x3e22f983 0x3c003c00 0x7fffffff 0x80000000 0xffffffff 0xfffffff0 0x123456789 0x3ff0000000000000"""
REALS = "0.0 0.5 -0.5 1.0 -4.0 1.5 0.1 0.15915494 0.15915494309189532 65504.0 65536.0 1e-8 3e38 1e39"
WRAPPERS = ("-{}", "|{}|", "-|{}|", "neg({})", "abs({})", "sext({})")
SUFFIXES = ("", "_e32", "_e64", "_dpp", "_sdwa", "_e64_dpp")
SUFFIX = re.compile(r"(_e64_dpp|_e32|_e64|_dpp|_sdwa)?$")
REGISTER = re.compile(r"\b(v|s|a|ttmp)(?:(\d+)(\.[lh])?|\[(\d+):(\d+)\])")
NUMBER = re.compile(r"(?<![\w.])(0x[0-9a-f]+|\d+)\b")
# Each kind of instruction gets its share, however few forms it has.
WEIGHTS = {"v": 1, "exp": 50, "export": 50, "lds": 20, "tensor": 20}
USUAL_WEIGHT = 3
# Outside brackets, operands end at a comma and modifiers at a blank.
ITEM = re.compile(r"(?:\[(?:[^\[\]]|\[[^\]]*\])*\]|\([^)]*\)|[^\s,])+,?")


@dataclass
class Line:
    mnemonic: str
    operands: list[str]
    modifiers: list[str]

    @staticmethod
    def of(text: str) -> "Line":
        mnemonic, *items = ITEM.findall(text)
        count = min(len(items), 1 + max((i + 1 for i, item in enumerate(items) if item.endswith(",")), default=0))
        return Line(mnemonic, [item.rstrip(",") for item in items[:count]], items[count:])

    def __str__(self) -> str:
        return " ".join([self.mnemonic, ", ".join(self.operands), *self.modifiers]).strip()


def mutants(seeds: list[tuple[str, str]], salt: str, rate: float) -> tuple[list[str], list[str]]:
    """Lines and bytes: about `rate` for each seed, times its kind's weight.

    A seed's mutants depend on that seed and one neighbour alone, so a new row in isa/ leaves nearly all as they were.
    """
    kinds: dict[str, list[tuple[str, str]]] = {}
    for seed in sorted(seeds, key=lambda seed: zlib.crc32(seed[0].encode())):
        kinds.setdefault(seed[0].split("_")[0].split()[0], []).append(seed)
    lines, codes = [], []
    for kind, members in kinds.items():
        for index, (text, code) in enumerate(members):
            mutator = Mutator(random.Random(f"{salt} {text}"))
            for _ in range(int(rate * WEIGHTS.get(kind, USUAL_WEIGHT) + mutator.chance.random())):
                if mutator.chance.randrange(3) == 0:
                    codes.append(mutator.bits(code))
                else:
                    lines.append(mutator.text(text, members[index - 1][0]))
    return lines, codes


@dataclass
class Mutator:
    chance: random.Random

    def bits(self, seed: str) -> str:
        code = bytearray.fromhex(seed)
        for _ in range(self.chance.choice((1, 1, 2))):
            code[self.chance.randrange(len(code))] ^= 1 << self.chance.randrange(8)
        return code.hex()

    def text(self, seed: str, neighbour: str) -> str:
        halves = seed.split(" :: ")
        which = self.chance.randrange(len(halves))
        line = Line.of(halves[which])
        other = Line.of(neighbour.split(" :: ")[0])
        self.chance.choices((self._operand, self._modifier, self._mnemonic), (6, 3, 1))[0](line, other)
        halves[which] = str(line)
        return " :: ".join(halves)

    def _register(self, like: str) -> str:
        found = REGISTER.search(like)
        size = int(found[5]) - int(found[4]) + 1 if found and found[4] else 1
        size = max(1, size + self.chance.choice((0, 0, 0, 0, 1, -1)))
        file = self.chance.choice(("v", "v", "s", "s", "a", "ttmp"))
        first = self.chance.choice((0, 1, 2, 4, 8, 12, 100, 102, 104, 127, 128, 252, 255))
        if size > 1:
            return f"{file}[{first}:{first + size - 1}]"
        return f"{file}{first}{self.chance.choice(('', '', '', '.l', '.h')) if file == 'v' else ''}"

    def _number(self, text: str) -> str:
        if not (numbers := list(NUMBER.finditer(text))):
            return text
        found = self.chance.choice(numbers)
        value = int(found[0], 0)
        new = self.chance.choice((0, 1, 2, 3, value + 1, max(0, value - 1), 2 * value))
        return f"{text[: found.start()]}{new}{text[found.end() :]}"

    def _operand(self, line: Line, other: Line) -> None:
        if not line.operands:
            line.operands = other.operands[:1]
            return
        at = self.chance.randrange(len(line.operands))
        old = line.operands[at]
        constant = self.chance.choice(self.chance.choice((NUMBERS, NUMBERS, REALS)).split())
        line.operands[at : at + 1] = self.chance.choice(
            (
                [self._register(old)],
                [self._register(old)],
                [self.chance.choice(NAMES.split())],
                [constant],
                [constant],
                [self.chance.choice((*WRAPPERS, "lit({})")).format(constant)],
                [self.chance.choice(WRAPPERS).format(old)],
                [self._number(old)],
                [self.chance.choice(line.operands + other.operands)],
                self.chance.choice(([], [old, old])),
            )
        )

    def _modifier(self, line: Line, other: Line) -> None:
        own = line.modifiers
        at = self.chance.randrange(len(own) + 1)
        action = self.chance.choice(("add", "add", "drop", "move", "value"))
        if action == "add" or at == len(own):
            own.insert(at, self.chance.choice(other.modifiers or ["clamp", "glc"]))
        elif action == "drop":
            del own[at]
        elif action == "move":
            own.insert(self.chance.randrange(len(own)), own.pop(at))
        else:
            own[at] = self._number(own[at])

    def _mnemonic(self, line: Line, other: Line) -> None:
        suffix = self.chance.choice(SUFFIXES)
        line.mnemonic = self.chance.choice((other.mnemonic, SUFFIX.sub(suffix, line.mnemonic, count=1)))
