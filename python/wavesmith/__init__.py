"""Assemble, decode, inspect and run AMD GPU machine code.

>>> import wavesmith
>>> code = wavesmith.assemble("v_add_f32 v0, 1.0, v1", mcpu="gfx942", output="raw")
>>> wavesmith.decode(code, "gfx942")[0].writes
[Register('v0')]
"""

import operator
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal

from . import _arguments, _core
from ._core import (
    Binary,
    CodeObject,
    Instruction,
    Register,
    Target,
    __version__,
    agpr,
    buffer_address,
    check_rules,
    decode,
    demangle,
    pack,
    processors,
    sgpr,
    vgpr,
)
from ._records import (
    Access,
    AssemblyError,
    AssemblyWarning,
    BitField,
    CheckReport,
    CodePlace,
    Diagnostic,
    DisassemblyWarning,
    Error,
    Finding,
    FixedSource,
    Form,
    FormOperand,
    Function,
    Insertion,
    Kernel,
    KernelArgument,
    Local,
    MatrixLayout,
    Operand,
    RunError,
    RunFinding,
    RunReport,
)

__all__ = [
    "Access",
    "AssemblyError",
    "AssemblyWarning",
    "Binary",
    "BitField",
    "CheckReport",
    "CodeObject",
    "CodePlace",
    "Diagnostic",
    "DisassemblyWarning",
    "Error",
    "Finding",
    "FixedSource",
    "Form",
    "FormOperand",
    "Function",
    "Insertion",
    "Instruction",
    "Kernel",
    "KernelArgument",
    "Local",
    "MatrixLayout",
    "Operand",
    "Register",
    "RunError",
    "RunFinding",
    "RunReport",
    "Target",
    "__version__",
    "agpr",
    "assemble",
    "buffer_address",
    "check",
    "check_rules",
    "decode",
    "demangle",
    "fix",
    "pack",
    "processors",
    "run",
    "sgpr",
    "vgpr",
]

_OUTPUTS = ("code_object", "object", "raw", "text")


def _signed(name: str, value: int) -> int:
    value = operator.index(value)
    if not -(1 << 63) <= value < 1 << 64:
        raise ValueError(f"the value of {name!r} does not fit in 64 bits")
    return value - (1 << 64) if value >= 1 << 63 else value


def _directories(paths: Iterable[str | os.PathLike[str]]) -> list[bytes]:
    if isinstance(paths, str | bytes):
        raise TypeError("include_directories must be a list of paths, not one path")
    return [os.fsencode(path) for path in paths]


def _rules(names: Iterable[str]) -> list[str]:
    if isinstance(names, str):
        raise TypeError("allowed_rules must be a list of names, not one name")
    return list(names)


def assemble(
    source: str | bytes,
    mcpu: str | Target | None = None,
    output: Literal["code_object", "object", "raw", "text"] = "code_object",
    *,
    symbols: Mapping[str, int] | None = None,
    includes: Mapping[str, str | bytes] | Callable[[str], str | bytes | None] | None = None,
    include_directories: Iterable[str | os.PathLike[str]] = (),
    file_access: bool = True,
    name: str = "<source>",
    debug_info: bool = False,
    limits: dict[str, int] | None = None,
    llvm_version: int = 0,
    insert_waits: bool = False,
) -> bytes:
    """Assembles a source to a loadable code object, a relocatable object, raw code or plain source.

    Without `mcpu`, the source names its own target. `symbols` are defined before the first line. `includes` is asked
    first for each included file, and then, unless `file_access` is off, the `include_directories` are searched. The
    source reaches no other file, not even in the current folder. `name` is for messages. `llvm_version`, 22 or 24,
    chooses whose bytes to write, where the target is not to decide. `insert_waits` puts the waits and wait states that
    the source lacks into its code.

    Errors raise an AssemblyError, and each warning is an AssemblyWarning.
    """
    if output not in _OUTPUTS:
        raise ValueError(f"output must be 'code_object', 'object', 'raw' or 'text', not {output!r}")
    result, diagnostics = _core.assemble(
        source,
        name,
        mcpu,
        _OUTPUTS.index(output),
        {symbol: _signed(symbol, value) for symbol, value in (symbols or {}).items()},
        includes.get if isinstance(includes, Mapping) else includes,
        _directories(include_directories),
        bool(file_access),
        bool(debug_info),
        limits,
        llvm_version,
        bool(insert_waits),
    )
    if result is None:
        raise AssemblyError(diagnostics)
    for diagnostic in diagnostics:
        warnings.warn(AssemblyWarning(diagnostic), stacklevel=2)
    return result


def check(
    input: str | bytes | CodeObject,
    mcpu: str | Target | None = None,
    *,
    kernel: str | None = None,
    allowed_rules: Iterable[str] = (),
    pedantic: bool = False,
    baseline: str | bytes | None = None,
    threads: int = 0,
    symbols: Mapping[str, int] | None = None,
    includes: Mapping[str, str | bytes] | Callable[[str], str | bytes | None] | None = None,
    include_directories: Iterable[str | os.PathLike[str]] = (),
    file_access: bool = True,
    name: str = "<input>",
    limits: dict[str, int] | None = None,
    llvm_version: int = 0,
) -> CheckReport:
    """Checks a source, the bytes of a binary, or a code object for missing waits, hazards and wrong declarations.

    `baseline` is an earlier version of the input: what it had too is not reported. The arguments from `symbols` on are
    those of `assemble`, and a source that does not assemble raises an AssemblyError in the same way.
    """
    report = _core.check(
        input,
        name,
        mcpu,
        {symbol: _signed(symbol, value) for symbol, value in (symbols or {}).items()},
        includes.get if isinstance(includes, Mapping) else includes,
        _directories(include_directories),
        bool(file_access),
        limits,
        llvm_version,
        kernel or "",
        _rules(allowed_rules),
        bool(pedantic),
        baseline,
        threads,
    )
    if any(diagnostic.severity == "error" for diagnostic in report.diagnostics):
        raise AssemblyError(report.diagnostics)
    return report


def fix(
    source: str | bytes,
    mcpu: str | Target | None = None,
    *,
    allowed_rules: Iterable[str] = (),
    symbols: Mapping[str, int] | None = None,
    includes: Mapping[str, str | bytes] | Callable[[str], str | bytes | None] | None = None,
    include_directories: Iterable[str | os.PathLike[str]] = (),
    file_access: bool = True,
    name: str = "<source>",
    limits: dict[str, int] | None = None,
    llvm_version: int = 0,
) -> FixedSource:
    """Adds the missing waits and wait states to a source, and leaves its other lines as they are.

    The arguments from `symbols` on are those of `assemble`. An error that it cannot mend raises an AssemblyError.
    """
    values = {symbol: _signed(symbol, value) for symbol, value in (symbols or {}).items()}
    read = includes.get if isinstance(includes, Mapping) else includes
    folders, rules = _directories(include_directories), _rules(allowed_rules)
    fixed = _core.fix(source, name, mcpu, values, read, folders, bool(file_access), limits, llvm_version, rules)
    if any(diagnostic.severity == "error" for diagnostic in fixed.diagnostics):
        raise AssemblyError(fixed.diagnostics)
    return fixed


def run(
    input: str | bytes | os.PathLike[str] | CodeObject,
    arguments: Sequence[object] = (),
    *,
    grid: int | Sequence[int],
    workgroup: int | Sequence[int],
    kernel: str | None = None,
    mcpu: str | Target | None = None,
    lds: int = 0,
    stack: int | None = None,
    buffers: Sequence[object] = (),
    unchecked: bool = False,
    threads: int = 0,
    progress: Callable[[int, int], object] | None = None,
    symbols: Mapping[str, int] | None = None,
    includes: Mapping[str, str | bytes] | Callable[[str], str | bytes | None] | None = None,
    include_directories: Iterable[str | os.PathLike[str]] = (),
    file_access: bool = True,
    name: str = "<input>",
    limits: dict[str, int] | None = None,
    llvm_version: int = 0,
) -> RunReport:
    """Runs a kernel on the CPU. The input is a source, the bytes of a binary, a Path to either, or a code object.

    An argument is a buffer, such as a NumPy array or a bytearray, which is changed in place; None, for a null pointer;
    an int or a float, which takes the argument's size; a NumPy scalar, a ctypes number or structure, or bytes, which
    are passed by value; or a Local. `grid` counts work-items. The kernel sees `buffers[i]` at `buffer_address(i)`,
    which may stand in a struct or in another buffer. The arguments from `symbols` on are those of `assemble`.

    Errors among the findings raise a RunError, and the buffers keep what the kernel wrote until then.
    """
    memory = _arguments.Memory()
    report = _core.run(
        None if isinstance(input, os.PathLike) else input,
        os.fsdecode(input) if isinstance(input, os.PathLike) else name,
        mcpu,
        {symbol: _signed(symbol, value) for symbol, value in (symbols or {}).items()},
        includes.get if isinstance(includes, Mapping) else includes,
        _directories(include_directories),
        bool(file_access),
        limits,
        llvm_version,
        kernel or "",
        [memory.argument(f"argument {i}", each) for i, each in enumerate(_arguments.listed("arguments", arguments))],
        [memory.buffer(f"buffers[{i}]", each) for i, each in enumerate(_arguments.listed("buffers", buffers))],
        _arguments.sizes("grid", grid),
        _arguments.sizes("workgroup", workgroup),
        lds,
        stack,
        bool(unchecked),
        threads,
        progress,
    )
    if any(diagnostic.severity == "error" for diagnostic in report.diagnostics):
        raise AssemblyError(report.diagnostics)
    if not report.ok:
        raise RunError(report)
    memory.require_unchanged()
    return report
