"""Telling the user why a first call is slow. Apart from `_compiling`, so that it loads no Numba."""

from collections.abc import Iterator
from contextlib import contextmanager

from facefold.records import Notify

_waiting: dict[object, Notify] = {}


@contextmanager
def announce_compiling(notify: Notify) -> Iterator[None]:
    """Calls `notify` once if, inside the block, a kernel is not in the cache and is compiled."""
    block = object()
    _waiting[block] = notify
    try:
        yield
    finally:
        _waiting.pop(block, None)


def report_compiling() -> None:
    for block in list(_waiting):
        if notify := _waiting.pop(block, None):
            notify("Compiling the graph methods for this computer: a few seconds, this once.")
