"""The arguments that say how to read a source, which several functions share."""

import operator
import os
from collections.abc import Callable, Iterable, Mapping
from typing import TypedDict

from ._core import Target


class SourceOptions(TypedDict, total=False):
    """As `assemble` has them."""

    symbols: Mapping[str, int] | None
    includes: Mapping[str, str | bytes] | Callable[[str], str | bytes | None] | None
    include_directories: Iterable[str | os.PathLike[str]]
    file_access: bool
    name: str
    limits: dict[str, int] | None
    llvm_version: int


def _signed(name: str, value: int) -> int:
    value = operator.index(value)
    if not -(1 << 63) <= value < 1 << 64:
        raise ValueError(f"the value of {name!r} does not fit in 64 bits")
    return value - (1 << 64) if value >= 1 << 63 else value


class Reading:
    """Those arguments once they are checked. The extension module reads its attributes."""

    def __init__(self, mcpu: str | Target | None, options: SourceOptions) -> None:
        if unknown := options.keys() - SourceOptions.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        includes, folders = options.get("includes"), options.get("include_directories", ())
        if isinstance(folders, str | bytes):
            raise TypeError("include_directories must be a list of paths, not one path")
        self.mcpu = mcpu
        self.symbols = {name: _signed(name, value) for name, value in (options.get("symbols") or {}).items()}
        self.read_include = includes.get if isinstance(includes, Mapping) else includes
        self.include_directories = [os.fsencode(path) for path in folders]
        self.file_access = bool(options.get("file_access", True))
        self.name = options.get("name", "<input>")
        limits = options.get("limits")
        self.limits = None if limits is None else dict(limits)
        self.llvm_version = operator.index(options.get("llvm_version", 0))
        if not 0 <= self.llvm_version < 1 << 32:
            raise ValueError("llvm_version must be 22 or 24")
