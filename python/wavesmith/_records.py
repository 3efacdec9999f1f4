"""Plain data and exceptions. The extension module makes these by position, so keep the order of their fields."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from ._core import CodeObject, Instruction, Register, Target


@dataclass(frozen=True)
class Diagnostic:
    """A message about a source. Lines and columns count from 1; 0 means that there is none."""

    severity: Literal["error", "warning", "note"]
    message: str
    file: str
    line: int
    column: int
    length: int
    notes: tuple[Diagnostic, ...]
    rendered: str = field(repr=False)

    def __str__(self) -> str:
        return self.rendered.rstrip("\n")


@dataclass(frozen=True)
class CodePlace:
    """Where an instruction is. `line` is 0 in a binary, whose DWARF may give a `source_line` instead."""

    file: str
    line: int
    address: int | None
    source_file: str
    source_line: int


@dataclass(frozen=True)
class Finding:
    """One fault. `fix` has the instructions to insert before `fix_place`, one on each line, and may be empty."""

    rule: str
    kernel: str
    place: CodePlace
    cause: CodePlace | None
    fix: str
    fix_place: CodePlace
    pedantic: bool
    diagnostic: Diagnostic

    def __str__(self) -> str:
        return str(self.diagnostic)


@dataclass(frozen=True)
class CheckReport:
    """What `check` found. `pedantic` and `known` count the findings that the options left out."""

    ok: bool
    diagnostics: tuple[Diagnostic, ...]
    findings: tuple[Finding, ...]
    errors: int
    warnings: int
    pedantic: int
    known: int
    functions: int
    instructions: int
    checked: int
    sarif: str = field(repr=False)


@dataclass(frozen=True)
class Insertion:
    """The instructions, one on each line, that go before a line of the input."""

    line: int
    text: str


@dataclass(frozen=True)
class FixedSource:
    """What `fix` made of a source. The diagnostics are the warnings that are left."""

    source: str
    insertions: tuple[Insertion, ...]
    diagnostics: tuple[Diagnostic, ...]


@dataclass(frozen=True)
class RunFinding(Finding):
    """A fault that a run met: first in this workgroup, wave and lane, and `count` times in all."""

    workgroup: tuple[int, int, int]
    wave: int
    lane: int | None
    count: int


@dataclass(frozen=True)
class RunReport:
    """What `run` found. Each instruction counts once for each wave that runs it."""

    ok: bool
    diagnostics: tuple[Diagnostic, ...]
    findings: tuple[RunFinding, ...]
    instructions: int
    trace: tuple[WaveState, ...] = field(repr=False)
    snapshots: tuple[WaveState, ...] = field(repr=False)
    truncated: bool = field(repr=False)
    profile: tuple[InstructionCount, ...] = field(repr=False)


@dataclass(frozen=True)
class RegisterValue:
    """A scalar register has one lane. `unset` has a bit for each lane that holds no set value."""

    name: str
    lanes: tuple[int, ...]
    unset: int


@dataclass(frozen=True)
class WaveState:
    """Some registers of the chosen wave at one instruction, and EXEC before it."""

    place: CodePlace
    text: str
    exec: int
    registers: tuple[RegisterValue, ...]


@dataclass(frozen=True)
class InstructionCount:
    place: CodePlace
    text: str
    executions: int
    bank_conflicts: int


@dataclass(frozen=True)
class RegisterCount:
    vgprs: int
    agprs: int
    sgprs: int


class NamedCount(NamedTuple):
    """A tuple of these is what `dict` takes."""

    name: str
    count: int  # type: ignore[assignment]


@dataclass(frozen=True)
class AnalyzedInstruction:
    """`live_registers` hold a value as it starts, and `free` names those that an inserted line may overwrite."""

    address: int
    line: int
    text: str
    live: RegisterCount
    free: str
    live_registers: tuple[Register, ...]
    source_file: str
    source_line: int


@dataclass(frozen=True)
class BasicBlock:
    """`first` is an index of the kernel's instructions, and `successors` are indices of its blocks."""

    first: int
    size: int
    successors: tuple[int, ...]


@dataclass(frozen=True)
class KernelAnalysis:
    name: str
    target: str
    object: str
    wave_size: int
    complete: bool
    has_calls: bool
    instructions: tuple[AnalyzedInstruction, ...] = field(repr=False)
    blocks: tuple[BasicBlock, ...] = field(repr=False)
    mix: tuple[NamedCount, ...] = field(repr=False)
    used: RegisterCount
    peak: RegisterCount
    peak_at: RegisterCount = field(repr=False)
    lds_size: int
    scratch_size: int
    uses_dynamic_stack: bool
    spilled_sgprs: int
    spilled_vgprs: int
    occupancy: int
    limited_by: str
    limits: tuple[NamedCount, ...] = field(repr=False)


@dataclass(frozen=True)
class KernelChange:
    """One figure of a kernel that is not what it was. `exists` is the figure of a kernel that is new or gone."""

    kernel: str
    target: str
    figure: str
    before: int
    after: int
    is_regression: bool


@dataclass(frozen=True)
class Analysis:
    ok: bool
    diagnostics: tuple[Diagnostic, ...]
    kernels: tuple[KernelAnalysis, ...]
    changes: tuple[KernelChange, ...]


@dataclass(frozen=True)
class Local:
    """An argument of `run` that points to so many bytes of LDS."""

    size: int


class Error(Exception):
    """Bad input, or a file that cannot be read."""


class AssemblyError(Error):
    """A source has errors. `diagnostics` has them all, with any warnings."""

    def __init__(self, diagnostics: tuple[Diagnostic, ...]) -> None:
        super().__init__(diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class RunError(Error):
    """A run found errors in its kernel. `report` has them all."""

    def __init__(self, report: RunReport) -> None:
        super().__init__(report)
        self.report = report

    def __str__(self) -> str:
        return "\n".join(map(str, self.report.findings))


class AssemblyWarning(UserWarning):
    """A source assembles, but something in it is doubtful."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic)
        self.diagnostic = diagnostic


class DisassemblyWarning(UserWarning):
    """A listing or a recovered source lacks something that the binary has."""


@dataclass(frozen=True)
class Operand:
    """A register, a constant, or None for `off`. Encoding ignores the fields from `kind` to `second`."""

    value: Register | str | int | float | None
    neg: bool = False
    abs: bool = False
    sext: bool = False
    literal_size: int = 0
    kind: Literal["off", "register", "integer", "real", "immediate"] | None = None
    name: str = ""
    type: str = ""
    read: bool = False
    written: bool = False
    second: bool = False
    as_inline: bool = False


@dataclass(frozen=True)
class OperandField:
    """A part of an immediate, such as `vmcnt` in a wait. `symbol` is the value's name, if it has one."""

    name: str
    value: int
    symbol: str


@dataclass(frozen=True)
class Access:
    """A partial write keeps some bits of the register, or some active lanes. No operand names an implicit one."""

    register: Register
    read: bool
    written: bool
    partial: bool
    implicit: bool


@dataclass(frozen=True)
class BitField:
    name: str
    position: int
    length: int
    value: int


@dataclass(frozen=True)
class FormOperand:
    name: str
    type: str
    registers: int
    read: bool
    written: bool
    neg: bool
    abs: bool
    sext: bool
    accepts: str


@dataclass(frozen=True)
class Form:
    """One way to encode an instruction."""

    name: str
    encoding: str
    size: int
    opcode: int
    operands: tuple[FormOperand, ...]
    modifiers: tuple[str, ...]
    traits: frozenset[str]
    operation: str


@dataclass(frozen=True)
class KernelArgument:
    name: str
    type: str
    kind: str
    address_space: str
    access: str
    offset: int
    size: int


@dataclass(frozen=True)
class Kernel:
    """Register counts are the metadata's. Without metadata, they are what the descriptor allocates."""

    name: str
    address: int
    code_size: int
    wave_size: int
    sgprs: int
    vgprs: int
    agprs: int
    spilled_sgprs: int
    spilled_vgprs: int
    lds_size: int
    scratch_size: int
    uses_dynamic_stack: bool
    kernarg_size: int
    max_workgroup_size: int
    arguments: tuple[KernelArgument, ...]


@dataclass(frozen=True)
class ObjectSymbol:
    name: str
    section: str
    address: int
    size: int
    type: str
    binding: str
    visibility: str


@dataclass(frozen=True)
class ObjectRelocation:
    section: str
    address: int
    type: str
    symbol: str
    addend: int


@dataclass(frozen=True)
class Function:
    """A run of instructions, for `decode(code, target, address)`."""

    name: str
    is_kernel: bool
    address: int
    code: bytes = field(repr=False)
    target: Target


@dataclass(frozen=True)
class MatrixLayout:
    """Where a matrix lies in registers. Item N of a lane starts at bit `first_bit + N * item_bits` of its registers."""

    matrix: str
    type: str
    blocks: int
    rows: int
    columns: int
    item_bits: int
    first_bit: int
    block: str
    row: str
    column: str
    lanes: tuple[tuple[int, int, int], ...] = field(repr=False)
    items: tuple[tuple[int, int, int], ...] = field(repr=False)

    def at(self, lane: int, item: int) -> tuple[int, int, int]:
        """The block, row and column of the element there."""
        first, more = self.lanes[lane], self.items[item]
        return first[0] + more[0], first[1] + more[1], first[2] + more[2]


# Pickles name these three.


def _restore_target(name: str, wave_size: int, triple: str, attributes: str, version: int, llvm: int) -> Target:
    from ._core import Target

    return Target(
        name, wave_size=wave_size, triple=triple, attributes=attributes, code_object_version=version, llvm_version=llvm
    )


def _restore_instruction(code: bytes, target: Target, address: int) -> Instruction:
    from ._core import decode

    return decode(code, target, address)[0]


def _restore_object(data: bytes, name: str, mcpu: str) -> CodeObject:
    from ._core import Binary

    return Binary.from_bytes(data, name=name).select(mcpu)
