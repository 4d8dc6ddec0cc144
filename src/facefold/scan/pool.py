"""A worker process for each core, so that a decoder that crashes or hangs costs one file.

These are plain subprocesses, because each ready-made pool lacks something. `multiprocessing`, and
Pebble on top of it, run the caller's script again in each worker. One crash fails every task of a
`ProcessPoolExecutor` or of loky's. loky's workers also import from the working folder, and outlive
a parent that is killed.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, TypeVar

from facefold.errors import FacefoldError, ModelError
from facefold.records import Device, quiet
from facefold.scan.examine import Failure, Findings, Task, examine
from facefold.vision.packs import Pack

T = TypeVar("T")
Outcome = Findings | Failure

PATIENCE = 120.0
"""Seconds with no sign of life after which the work on a file, or on a pack, counts as hung."""

TASKS_PER_WORKER = 16

MAX_DEFAULT_WORKERS = 12
"""Each worker holds the networks and a decoded photo; past this, disks are the limit anyway."""

_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
# glibc would hand each photo's buffers back to the system, and fault them in again for the next.
_KEEP_BUFFERS = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(64 << 20)}

CRASHED = Failure("reading it crashed the decoder", lasting=False)
HUNG = Failure("reading it took too long, and was stopped", lasting=False)


class Pool(Protocol):
    depth: int
    """How many tasks to have under way, so that one slow photo leaves no core idle."""
    waiting: Callable[[Mapping[Path, float]], None]
    """Set by the caller. While an outcome is awaited, it is told how far each long file is."""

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


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_DEFAULT_WORKERS)


class _Worker:
    def __init__(self) -> None:
        self.deadline: float | None = None
        self.hung = False
        self.busy_with: dict[Path, float] = {}
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        search_path = os.pathsep.join(filter(None, sys.path))
        tuning = dict.fromkeys(_ONE_THREAD, "1") | _KEEP_BUFFERS
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | tuning | {"PYTHONPATH": search_path},
        )

    def ask(self, question: object, patience: float) -> Any:
        """None if the process died."""
        assert self.process.stdin and self.process.stdout
        self.deadline = time.monotonic() + patience
        try:
            pickle.dump(question, self.process.stdin)
            self.process.stdin.flush()
            while isinstance(answer := pickle.load(self.process.stdout), float):
                assert isinstance(question, Task)
                self.deadline, self.busy_with = time.monotonic() + patience, {question.path: answer}
        except (OSError, EOFError, pickle.UnpicklingError):
            return None
        finally:
            self.deadline = None
        if isinstance(answer, FacefoldError):
            raise answer
        return answer

    def end(self) -> str:
        """The last thing that the process said."""
        self.process.kill()
        with suppress(OSError, subprocess.TimeoutExpired):
            self.process.communicate(timeout=1)
        with self._log:
            self._log.seek(0)
            lines = self._log.read().decode(errors="replace").strip().splitlines()
        return lines[-1] if lines else f"exit status {self.process.returncode}"


class ProcessPool:
    """Each thread tends one worker, which starts with the thread's first task."""

    def __init__(
        self, pack: Pack, device: Device, workers: int | None = None, patience: float = PATIENCE
    ) -> None:
        count = workers or default_workers()
        self.depth = TASKS_PER_WORKER * count
        self.waiting: Callable[[Mapping[Path, float]], None] = quiet
        self._setup = (pack, device)
        self._patience = patience
        self._threads = ThreadPoolExecutor(count, "facefold-scan")
        self._workers: dict[int, _Worker] = {}
        self._starting = threading.Lock()
        self._closed = False

    def submit(self, task: Task) -> Callable[[], Outcome]:
        future = self._threads.submit(self._run, task)
        return lambda: self._outcome(future)

    def close(self) -> None:
        with self._starting:
            self._closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in list(self._workers.values()):
            worker.process.kill()
        self._threads.shutdown()
        while self._workers:
            self._workers.popitem()[1].end()

    def _outcome(self, future: Future[Outcome]) -> Outcome:
        while not wait([future], timeout=0.25).done:
            workers = list(self._workers.values())
            self.waiting({path: share for one in workers for path, share in one.busy_with.items()})
            for worker in workers:
                deadline = worker.deadline
                if deadline is not None and time.monotonic() > deadline:
                    worker.hung = True
                    worker.process.kill()
        return future.result()

    def _run(self, task: Task) -> Outcome:
        # A worker may die through no fault of the file, so a crash gets a second try.
        for _ in range(2):
            worker = self._workers.get(threading.get_ident()) or self._start()
            outcome: Outcome | None = worker.ask(task, self._patience)
            if outcome is not None:
                return outcome
            self._workers.pop(threading.get_ident()).end()
            if worker.hung:
                return HUNG
        return CRASHED

    def _start(self) -> _Worker:
        with self._starting:
            if self._closed:
                raise ModelError("the scan has ended")
            worker = self._workers[threading.get_ident()] = _Worker()
        if worker.ask(self._setup, PATIENCE) is None:
            last_words = self._workers.pop(threading.get_ident()).end()
            if worker.hung:
                raise ModelError(f"a worker process did not load the pack within {PATIENCE:g} s")
            raise ModelError(f"a worker process stopped while it loaded the pack: {last_words}")
        return worker


def serve() -> None:
    """A worker's life: pickled tasks on standard input, pickled answers on standard output."""
    # Ctrl-C reaches the whole process group, and the parent decides what stops.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Decoders written in C may print, and must not print into the answers.
    tasks, answers = sys.stdin.buffer, os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def answer(value: object) -> None:
        pickle.dump(value, answers)
        answers.flush()

    try:
        pack, device = pickle.load(tasks)
        networks = pack.load(device)
        answer("ready")
        while True:
            answer(examine(pickle.load(tasks), networks, lambda share: answer(float(share))))
    except FacefoldError as error:
        answer(error)
    except EOFError:  # The parent has ended, however it did.
        return
