"""How work is spread over threads.

Kernels release the GIL and run on ordinary Python threads. Numba's own `parallel=True` takes
several times as long to compile, and its default thread pool aborts the process when two Python
threads enter it at once.
"""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, TypeVar

from facefold.graph._arguments import whole

T = TypeVar("T")
R = TypeVar("R")


def thread_count() -> int:
    """The usable cores, or `NUMBA_NUM_THREADS`."""
    # Numba would say the same, but takes a quarter of a second to import.
    if wanted := os.environ.get("NUMBA_NUM_THREADS", "").strip():
        return whole(int(wanted) if wanted.isdecimal() else wanted, "NUMBA_NUM_THREADS", least=1)
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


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
