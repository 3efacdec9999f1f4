"""Turns Python's values into the arguments of a kernel."""

import operator
import struct
import sys
from collections.abc import Sequence
from typing import Any

from ._records import Error, Local

# As wavesmith::RunArgument::Kind numbers them.
_BUFFER, _BYTES, _LOCAL, _INTEGER, _REAL = range(5)


def listed(name: str, values: Sequence[object]) -> list[object]:
    if not isinstance(values, list | tuple):
        raise TypeError(f"{name} must be a list or a tuple, not {type(values).__name__}")
    return list(values)


def sizes(name: str, given: int | Sequence[int]) -> list[int]:
    each = [operator.index(size) for size in (given if isinstance(given, Sequence) else [given])]
    if not 1 <= len(each) <= 3 or not all(0 <= size < 1 << 32 for size in each):
        raise ValueError(f"{name} must be one to three numbers below 2**32, not {given!r}")
    return each


def _view(name: str, value: Any) -> memoryview:  # noqa: ANN401 (Python 3.10 has no type for a buffer)
    # NumPy shows a type that Python lacks, such as bfloat16, only as raw items.
    if getattr(getattr(value, "dtype", None), "isbuiltin", 0) == 2:
        value = value.view(f"V{value.itemsize}")
    try:
        view = memoryview(value)
    except TypeError:
        raise TypeError(f"{name} must be a buffer, a number, None or a Local, not {type(value).__name__}") from None
    if not view.c_contiguous:
        raise ValueError(f"{name} is not contiguous in C's order: pass numpy.ascontiguousarray of it")
    if view.format.startswith((">", "!")) or view.format == "O":
        raise ValueError(f"{name} must hold little-endian numbers, but has the format {view.format!r}")
    return view


class Memory:
    """The buffers of one run. The kernel gets a copy of one that is read-only, and must not change that."""

    def __init__(self) -> None:
        self._copies: dict[int, tuple[str, memoryview, bytearray]] = {}

    def buffer(self, name: str, value: object) -> object:
        view = _view(name, value)
        if not view.readonly:
            return view
        return self._copies.setdefault(id(value), (name, view, bytearray(view)))[2]

    def argument(self, name: str, value: object) -> tuple[int, object]:
        numpy = sys.modules.get("numpy")
        if value is None:
            return _BUFFER, None
        if isinstance(value, Local):
            return _LOCAL, operator.index(value.size)
        # NumPy's float64 is a float too, but has a size of its own.
        if numpy is not None and isinstance(value, numpy.generic):
            return _BYTES, value.tobytes()
        if isinstance(value, float):
            return _REAL, struct.pack("d", value)
        if isinstance(value, int):
            if not -(1 << 63) <= value < 1 << 64:
                raise ValueError(f"{name} does not fit in 64 bits")
            return (_INTEGER, struct.pack("q", value)) if value < 1 << 63 else (_BYTES, struct.pack("Q", value))
        is_array = numpy is not None and isinstance(value, numpy.ndarray)
        if isinstance(value, bytes) or (not is_array and _view(name, value).ndim == 0):
            return _BYTES, _view(name, value).tobytes()
        return _BUFFER, self.buffer(name, value)

    def require_unchanged(self) -> None:
        for name, view, copy in self._copies.values():
            if view.tobytes() != copy:
                raise Error(f"the kernel wrote to {name}, which is read-only")
