"""What a scan asks of those who examine its files, and the bounded queue that feeds them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

from facefold.scan.examine import Failure, Findings, Task

T = TypeVar("T")
Outcome = Findings | Failure

PATIENCE = 120.0
"""Seconds after which the work on one file counts as hung."""

TASKS_PER_WORKER = 16

CRASHED = Failure("reading it crashed the decoder", lasting=False)
HUNG = Failure("reading it took too long, and was stopped", lasting=False)


class Pool(Protocol):
    depth: int
    """How many tasks to have under way, so that one slow photo leaves no core idle."""

    def submit(self, task: Task) -> Callable[[], Outcome]:
        """Start a task. Calling the result waits for its outcome."""

    def close(self) -> None:
        """Drop whatever is under way, at once."""


def in_order(pool: Pool, jobs: Iterable[tuple[T, Task | Outcome]]) -> Iterator[tuple[T, Outcome]]:
    """Outcomes in the order of the jobs, so that ids do not depend on which worker was quicker."""
    queue: deque[tuple[T, Callable[[], Outcome] | Outcome]] = deque()

    def oldest() -> tuple[T, Outcome]:
        label, outcome = queue.popleft()
        return label, outcome() if callable(outcome) else outcome

    for label, job in jobs:
        queue.append((label, pool.submit(job) if isinstance(job, Task) else job))
        if len(queue) >= pool.depth:
            yield oldest()
    while queue:
        yield oldest()
