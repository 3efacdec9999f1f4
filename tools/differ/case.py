"""An input on which LLVM and Wavesmith disagree, and the questions that a listed difference asks about it."""

import re
from dataclasses import dataclass

from oracle import Answer, Oracle


@dataclass(frozen=True)
class Case:
    llvm: Oracle
    source: str
    theirs: Answer
    ours: Answer
    decoded: bool = False
    """The source is bytes, in hexadecimal."""

    def __str__(self) -> str:
        return f"  {self.llvm.target}: {self.source}\n    LLVM  {self.theirs}\n    ours  {self.ours}"

    @property
    def kind(self) -> str:
        """A heading under which like failures are counted."""
        theirs, ours = self.theirs, self.ours
        what = "accepted" if not theirs.text else "refused" if not ours.text else "answered otherwise"
        mnemonic = (theirs.text or ours.text or self.source).split()[0]
        family = re.sub(r"_.*?(_e32|_e64|_dpp|_sdwa|)$", r"_*\1", mnemonic, count=1)
        reason = re.sub(r"'.*?'|\d+|;.*", "", theirs.reason or ours.reason)[:50]
        return f"{'bytes' if self.decoded else 'line'} {what} {family} {reason}"

    def on(self, processors: str) -> bool:
        return bool(re.match(processors, self.llvm.target.mcpu))

    def has(self, pattern: str) -> bool:
        """Whether the line has it, or for bytes the line that LLVM reads, or else the one that we read."""
        return bool(re.search(pattern, self.theirs.text or self.ours.text if self.decoded else self.source))

    def only_llvm_assembles(self, our_reason: str = "") -> bool:
        refused = not self.decoded and bool(self.theirs.text) and not self.ours.text
        return refused and bool(re.search(our_reason, self.ours.reason))

    def only_we_assemble(self) -> bool:
        return not self.decoded and not self.theirs.text and bool(self.ours.text)

    def only_llvm_decodes(self) -> bool:
        return self.decoded and bool(self.theirs.text) and not self.ours.text

    def only_we_decode(self) -> bool:
        return self.decoded and not self.theirs.text and bool(self.ours.text)

    def both_answer(self) -> bool:
        return bool(self.theirs.text and self.ours.text)

    @property
    def culprit(self) -> str:
        """The line from the place that our error marks."""
        return self.source[self.ours.column - 1 :]

    def with_culprit(self, pattern: str, replacement: str) -> str:
        return self.source[: self.ours.column - 1] + re.sub(pattern, replacement, self.culprit, count=1)

    def assembled(self, line: str) -> Answer:
        return self.llvm.assemble([line])[0]

    def read_back(self) -> Answer:
        """What LLVM's disassembler makes of the bytes of LLVM's assembler."""
        return self.llvm.disassemble([self.theirs.code.replace("A", "00")])[0]

    def llvm_treats_as(self, line: str) -> bool:
        """Whether LLVM gives another line the same bytes, which shows that it lost what tells the two apart."""
        return line != self.source and self.assembled(line).code == self.theirs.code

    def texts_agree_without(self, pattern: str) -> bool:
        return self.both_answer() and re.sub(pattern, "", self.theirs.text) == re.sub(pattern, "", self.ours.text)

    def our_bytes_fit(self, *others: str) -> bool:
        """Whether each bit that we show is the input's, or that of one of the other encodings."""
        size = len(self.ours.code)
        ours, *allowed = (
            int(code.ljust(size, "0")[:size], 16) for code in (self.ours.code, self.source, *others) if code
        )
        stray = -1
        for bits in allowed:
            stray &= ours ^ bits
        return stray == 0

    def llvm_confirms_our_text(self) -> bool:
        """Whether LLVM assembles our reading to the input, but for bits that mean nothing."""
        again = self.assembled(self.ours.text)
        return (
            self.decoded and bool(again.text) and again.code == self.ours.code and self.our_bytes_fit(self.theirs.code)
        )
