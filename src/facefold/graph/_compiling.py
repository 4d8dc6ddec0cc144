"""How kernels are compiled, and kept on disk."""

import math
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from facefold.graph._announcing import report_compiling
from facefold.graph._arguments import Array

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy"}

_SOURCES = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.rglob("*.py")))))


def kernel(function: F) -> F:
    """Compiles `function` on its first call, and keeps the machine code on disk."""
    # Numba's cache watches only the kernel's own file, but helpers and constants come from others.
    function.__qualname__ += f"_{_SOURCES:08x}"
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        return cast(F, numba.njit(**_OPTIONS)(function))


def helper(function: F, **options: Any) -> F:
    """Compiles a function that only kernels call, into each of them.

    Use its arrays on every path through it. If a branch decides whether one is used again, Numba
    counts references to it on each call, which can cost more than the function does.
    """
    return cast(F, numba.njit(forceinline=True, **_OPTIONS, **options)(function))


def summing_helper(function: F) -> F:
    """A helper that may add in any fixed order, so that its sums can use vector registers."""
    return helper(function, fastmath={"reassoc"})


def aligned(shape: tuple[int, ...], dtype: type) -> Array:
    """Zeros that start on a cache line."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        report_compiling()

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Announcer())
