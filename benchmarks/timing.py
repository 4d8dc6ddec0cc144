"""What the benchmarks share: clocks, a table, and where the test data lies."""

import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATA = SHARED / "data"
TEST_PACK = SHARED / "models" / "yunet-mobilefacenet"


def timed(work: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """The least seconds that `work` took, and its last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def print_markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A table for the docs, each row printed as soon as it is measured."""
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|", flush=True)
    for row in rows:
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
