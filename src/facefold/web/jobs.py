"""Work that outlasts a request: an export, or another grouping."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from facefold.errors import DecisionError, FacefoldError
from facefold.library import Library
from facefold.records import GroupReport, LinkMode
from facefold.web.render import FAULT, sentence

if TYPE_CHECKING:
    from facefold.export import ExportReport

Report = TypeVar("Report")


class _Stopped(BaseException):
    """Unwinds a job the way Ctrl-C unwinds a command."""


class Job(Generic[Report]):
    """One piece of work in a thread of its own, with a `Library` that reports to it alone."""

    def __init__(self, folder: Path, work: Callable[[Library], Report]) -> None:
        self.progress: tuple[str, int, int | None] = ("Getting ready", 0, None)
        self.report: Report | None = None
        self.error: str | None = None
        self._stopping = False
        # Every job survives being killed, so none may keep the command from ending.
        self._thread = threading.Thread(target=self._run, args=[folder, work], daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def stop(self) -> None:
        """At its next step, which is waited for only briefly."""
        self._stopping = True
        self._thread.join(0.3)

    def _run(self, folder: Path, work: Callable[[Library], Report]) -> None:
        try:
            with Library(
                folder, progress=self._advance, notify=self._advance, create=False
            ) as library:
                self.report = work(library)
        except _Stopped:
            pass
        except (FacefoldError, OSError) as error:
            self.error = sentence(str(error))
        except Exception:
            self.error = sentence(FAULT)
            raise

    def _advance(self, stage: str, done: int = 0, total: int | None = None) -> None:
        if self._stopping:
            raise _Stopped
        self.progress = (stage, done, total)


@dataclass(frozen=True)
class ExportRequest:
    out: Path
    mode: LinkMode
    question: str | None = None
    """What to ask before anything is written."""
    anew: bool = False

    def run(self, library: Library) -> ExportReport:
        """The page has no fields for the options that a command gave, so they stay."""
        known = library.proposed_export(self.out)
        return library.export(
            self.out,
            mode=self.mode,
            within=known.within,
            only=known.only,
            all_copies=known.all_copies,
            embed_names=known.embed_names and self.mode == "copy",
            zip=known.zip,
            anew=self.anew,
        )


class Jobs:
    """The latest job of each kind."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._starting = threading.Lock()
        self.grouping: Job[GroupReport] | None = None
        self.export: Job[ExportReport] | None = None
        self.asked: ExportRequest | None = None

    def start_grouping(self) -> None:
        with self._starting:
            if not (self.grouping and self.grouping.running):
                self.grouping = Job(self._folder, lambda library: library.regroup(full=True))

    def start_export(self, asked: ExportRequest) -> None:
        """One with a question waits for the answer."""
        with self._starting:
            if self.export and self.export.running:
                raise DecisionError("an export is running. Wait for it to end, or stop it")
            self.asked = asked
            self.export = None if asked.question else Job(self._folder, asked.run)

    def stop(self) -> None:
        for job in (self.export, self.grouping):
            if job:
                job.stop()
