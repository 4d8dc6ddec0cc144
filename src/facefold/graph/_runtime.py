"""How kernels are compiled and spread over threads.

Kernels release the GIL and run on ordinary Python threads. Numba's own `parallel=True` takes
several times as long to compile, and its default thread pool aborts the process when two Python
threads enter it at once.
"""

import math
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

from facefold.records import Notify

Array = NDArray[Any]
F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")
R = TypeVar("R")

# Kernels allocate nothing, so they need no reference counts (`_nrt`), which cost more to compile
# and to run than some of the loops themselves.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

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
    """Compiles a function that only kernels call, into each of them."""
    jit = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS, **options)
    return cast(F, jit(function))


def summing_helper(function: F) -> F:
    """A helper that may add in any fixed order, so that its sums can use vector registers."""
    return helper(function, fastmath={"reassoc"})


class _FirstCompilation(event.Listener):  # type: ignore[misc]
    def __init__(self, notify: Notify) -> None:
        self._notify: Notify | None = notify

    def on_start(self, _: object) -> None:
        notify, self._notify = self._notify, None
        if notify:
            notify("Compiling the graph methods for this computer: a few seconds, this once.")

    def on_end(self, _: object) -> None:
        pass


@contextmanager
def announce_compiling(notify: Notify) -> Iterator[None]:
    """Calls `notify` once if, inside the block, a kernel is not in the cache and is compiled."""
    with event.install_listener("numba:compile", _FirstCompilation(notify)):
        yield


def frozen(array: Array, dtype: Any = None) -> Array:
    """A contiguous read-only view: no kernel can alter it, and one compiled version serves all."""
    view: Array = np.require(array, dtype, ["C", "A", "E"]).view()
    view.flags.writeable = False
    return view


def aligned(shape: tuple[int, ...], dtype: type) -> Array:
    """Zeros that start on a cache line."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


def thread_count() -> int:
    """The usable cores, or `NUMBA_NUM_THREADS`."""
    return int(numba.config.NUMBA_NUM_THREADS)


def spans(size: int, parts: int) -> list[tuple[int, int]]:
    """`range(size)` as `parts` nearly equal (start, stop) pairs."""
    return list(pairwise(size * part // parts for part in range(parts + 1)))


class Threads:
    """The threads of one call. A job too small to repay starting them runs on the caller's."""

    def __init__(self, *, worthwhile: bool) -> None:
        self.count = thread_count() if worthwhile else 1
        self._pool = ThreadPoolExecutor(self.count - 1) if self.count > 1 else None

    def __enter__(self) -> "Threads":
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown()

    def map(self, work: Callable[[T], R], jobs: Iterable[T]) -> list[R]:
        """The results in the order of `jobs`. The caller's thread works too."""
        if self._pool is None:
            return [work(job) for job in jobs]
        waiting, results = deque(enumerate(jobs)), {}

        def drain() -> None:
            try:
                while waiting:
                    try:
                        place, job = waiting.popleft()
                    except IndexError:  # Another thread took the last.
                        return
                    results[place] = work(job)
            finally:
                waiting.clear()  # After an error or Ctrl-C, the other threads stop too.

        others = [self._pool.submit(drain) for _ in range(min(self.count, len(waiting)) - 1)]
        drain()
        for other in others:
            other.result()
        return [results[place] for place in range(len(results))]

    def over(self, parts: Iterable[tuple[Any, ...]], work: Callable[..., R], *args: Any) -> list[R]:
        """Calls `work(*part, *args)` for each part."""
        return self.map(lambda part: work(*part, *args), parts)
