"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from facefold.cli.output import note
from facefold.records import Notify, Progress

LOG_SECONDS = 10.0


class _Log:
    def __init__(self) -> None:
        self._stage = ""
        self._began = self._shown = time.monotonic()

    def update(self, stage: str, done: int, total: int | None) -> None:
        now = time.monotonic()
        if stage != self._stage:
            self._stage, self._began = stage, now
        self._show(stage, done, total, _pace(done, total, now - self._began))

    def _show(self, stage: str, done: int, total: int | None, pace: str) -> None:
        if time.monotonic() - self._shown >= LOG_SECONDS:
            self._shown = time.monotonic()
            note(f"{stage} {pace}")

    def close(self) -> None:
        pass


class _Bar(_Log):
    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        super().__init__()
        self._bar = progress.Progress(
            progress.TextColumn("{task.description}"),
            progress.BarColumn(bar_width=24),
            progress.TextColumn("{task.fields[pace]}"),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            refresh_per_second=5,
        )
        self._drawn = ""

    def _show(self, stage: str, done: int, total: int | None, pace: str) -> None:
        if stage != self._drawn:
            for task in self._bar.task_ids:
                self._bar.remove_task(task)
            self._task = self._bar.add_task(stage, total=total, pace=pace)
            self._drawn = stage
            self._bar.start()
        self._bar.update(self._task, completed=done, pace=pace)

    def close(self) -> None:
        if self._drawn:
            self._bar.stop()


def _pace(done: int, total: int | None, seconds: float) -> str:
    if total is None:
        return f"{done:,}" if done else ""
    if not done or seconds < 0.5:
        return f"{done:,} of {total:,}"
    left = timedelta(seconds=round((total - done) * seconds / done))
    return f"{done:,} of {total:,}, {done / seconds:,.1f} a second, {left} left"


@contextmanager
def progress_bar() -> Iterator[tuple[Progress, Notify]]:
    display: _Log | None = None

    def progress(stage: str, done: int, total: int | None) -> None:
        """A stage without a label takes the bar away, so that a command can print and go on."""
        nonlocal display
        if not stage:
            if display:
                display.close()
            display = None
            return
        display = display or (_Bar() if sys.stderr.isatty() else _Log())
        display.update(stage, done, total)

    try:
        yield progress, note
    finally:
        if display:
            display.close()
