"""Assembling, linking, checking, fixing, analyzing and running."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from . import _arguments, _core
from ._core import CodeObject, Target
from ._options import Reading, SourceOptions
from ._records import (
    Analysis,
    AssemblyError,
    AssemblyWarning,
    CheckReport,
    Diagnostic,
    FixedSource,
    RunError,
    RunReport,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack

Input = str | bytes | bytearray | memoryview | os.PathLike[str] | CodeObject

_OUTPUTS = ("code_object", "object", "raw", "text")


def _rules(names: Iterable[str]) -> list[str]:
    if isinstance(names, str):
        raise TypeError("allowed_rules must be a list of names, not one name")
    return list(names)


def _require_assembled(diagnostics: tuple[Diagnostic, ...]) -> None:
    if any(diagnostic.severity == "error" for diagnostic in diagnostics):
        raise AssemblyError(diagnostics)


def _output(result: bytes | None, diagnostics: tuple[Diagnostic, ...]) -> bytes:
    if result is None:
        raise AssemblyError(diagnostics)
    for diagnostic in diagnostics:
        warnings.warn(AssemblyWarning(diagnostic), stacklevel=3)
    return result


def assemble(
    source: str | bytes | os.PathLike[str],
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
    options = SourceOptions(
        symbols=symbols,
        includes=includes,
        include_directories=include_directories,
        file_access=file_access,
        name=name,
        limits=limits,
        llvm_version=llvm_version,
    )
    reading = Reading(mcpu, options)
    return _output(*_core.assemble(source, reading, _OUTPUTS.index(output), bool(debug_info), bool(insert_waits)))


def link(
    inputs: Sequence[Input],
    mcpu: str | Target | None = None,
    *,
    build_id: str = "none",
    no_undefined: bool = False,
    strip_debug: bool = False,
    strip_all: bool = False,
    **options: Unpack[SourceOptions],
) -> bytes:
    """Links relocatable objects, and sources too, into a loadable code object.

    `build_id` is none, fast, md5, sha1, uuid or 0xHEX. The other arguments and the errors are those of `assemble`.
    """
    flags = bool(no_undefined), bool(strip_debug), bool(strip_all)
    return _output(*_core.link(_arguments.listed("inputs", inputs), Reading(mcpu, options), build_id, *flags))


def check(
    input: Input,
    mcpu: str | Target | None = None,
    *,
    kernel: str | None = None,
    allowed_rules: Iterable[str] = (),
    pedantic: bool = False,
    baseline: Input | None = None,
    threads: int = 0,
    **options: Unpack[SourceOptions],
) -> CheckReport:
    """Checks a source, the bytes of a binary, a Path to either, or a code object for missing waits and other faults.

    `baseline` is an earlier version of the input: what it had too is not reported. The `options` are those of
    `assemble`, and a source that does not assemble raises an AssemblyError in the same way.
    """
    reading = Reading(mcpu, options)
    report = _core.check(input, reading, kernel or "", _rules(allowed_rules), bool(pedantic), baseline, threads)
    _require_assembled(report.diagnostics)
    return report


def fix(
    source: str | bytes | os.PathLike[str],
    mcpu: str | Target | None = None,
    *,
    allowed_rules: Iterable[str] = (),
    **options: Unpack[SourceOptions],
) -> FixedSource:
    """Adds the missing waits and wait states to a source, and leaves its other lines as they are.

    The `options` are those of `assemble`. An error that it cannot mend raises an AssemblyError.
    """
    fixed = _core.fix(source, Reading(mcpu, {"name": "<source>", **options}), _rules(allowed_rules))
    _require_assembled(fixed.diagnostics)
    return fixed


def analyze(
    input: Input,
    mcpu: str | Target | None = None,
    *,
    kernel: str | None = None,
    lds: int = 0,
    baseline: Input | None = None,
    **options: Unpack[SourceOptions],
) -> Analysis:
    """Gives each kernel's control-flow graph, live registers, scratch, spills and occupancy.

    `lds` is what a launch adds to each kernel's own. With a `baseline`, the result has the `changes` since then, and is
    not `ok` if one is a regression. The other arguments are those of `check`.
    """
    analysis = _core.analyze(input, Reading(mcpu, options), kernel or "", baseline, lds)
    _require_assembled(analysis.diagnostics)
    return analysis


def run(
    input: Input,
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
    profile: bool = False,
    trace: bool = False,
    registers_at: int | str | None = None,
    chosen_workgroup: int | Sequence[int] = 0,
    chosen_wave: int = 0,
    **options: Unpack[SourceOptions],
) -> RunReport:
    """Runs a kernel on the CPU. The input is a source, the bytes of a binary, a Path to either, or a code object.

    An argument is a buffer, such as a NumPy array or a bytearray, which is changed in place; None, for a null pointer;
    an int or a float, which takes the argument's size; a NumPy scalar, a ctypes number or structure, or bytes, which
    are passed by value; or a Local. `grid` counts work-items. The kernel sees `buffers[i]` at `buffer_address(i)`,
    which may stand in a struct or in another buffer. The `options` are those of `assemble`.

    `profile` counts each instruction. `trace` records what the chosen wave writes, and `registers_at` all its registers
    at a line, at "FILE:LINE" or at "0xADDRESS".

    Errors among the findings raise a RunError, and the buffers keep what the kernel wrote until then.
    """
    memory = _arguments.Memory()
    report = _core.run(
        input,
        Reading(mcpu, options),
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
        bool(profile),
        bool(trace),
        "" if registers_at is None else str(registers_at),
        _arguments.sizes("chosen_workgroup", chosen_workgroup),
        chosen_wave,
    )
    _require_assembled(report.diagnostics)
    if not report.ok:
        raise RunError(report)
    memory.require_unchanged()
    return report
