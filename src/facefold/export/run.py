"""An export from end to end: lock, plan, carry out, tidy, report."""

import os
from collections.abc import Iterable, Sequence, Set
from pathlib import Path
from typing import get_args

from facefold.catalog.ledger import TOP, Entry
from facefold.errors import ExportError, InputError
from facefold.export.apply import Exporter
from facefold.export.folders import SEEN_ONCE, Folders
from facefold.export.originals import Originals
from facefold.export.output_folder import mark, opened, respell, tidy
from facefold.export.plan import Planner
from facefold.export.report import ExportReport, report_of
from facefold.files import reason_for
from facefold.records import Appearance, LinkMode, Progress, quiet


def export_photos(
    appearances: Iterable[Appearance],
    out: Path,
    *,
    library: str = "",
    mode: LinkMode = "copy",
    dry_run: bool = False,
    within: Sequence[Path] | None = None,
    progress: Progress = quiet,
) -> ExportReport:
    """Bring `out` up to date: a folder per person, with each photo that they are in.

    `appearances` is the whole library, and `within` limits this run to the originals under some
    folders. `library` tells this library's files from those that another one put in `out`.
    """
    originals = Originals(appearances)
    return _export(_ByPerson(originals, library, within), out, mode, dry_run, progress)


def export_selection(
    appearances: Iterable[Appearance],
    chosen: Set[str],
    out: Path,
    *,
    library: str = "",
    mode: LinkMode = "copy",
    dry_run: bool = False,
    progress: Progress = quiet,
) -> ExportReport:
    """Put the photos with the `chosen` hashes straight into `out`. This only ever adds."""
    originals = Originals(appearances)
    return _export(_Selection(originals, library, chosen), out, mode, dry_run, progress)


class _ByPerson:
    removes = True

    def __init__(self, originals: Originals, library: str, within: Sequence[Path] | None) -> None:
        self.originals, self.library = originals, library
        self._prefixes: tuple[str, ...] = ("",)
        if within is not None:
            spellings = (*map(os.path.abspath, within), *map(os.path.realpath, within))
            self._prefixes = tuple(os.path.join(path, "") for path in spellings)
        counts = {
            photo: sum(map(self._is_within, originals.paths(photo))) for photo in originals.by_hash
        }
        self.photos = {photo: count for photo, count in counts.items() if count}
        """The photos that this run covers, and the number of files that each is."""

    def covers(self, entry: Entry) -> bool:
        if entry.folder == TOP:
            return False
        if entry.photo in self.originals.by_hash:
            return entry.photo in self.photos
        return self._is_within(entry.source)

    def wanted(self, folders: Folders, entries: list[Entry]) -> dict[str, list[str]]:
        """The folders of each photo that has someone in it."""
        by_hash = self.originals.by_hash
        people = {person for copies in by_hash.values() for person in copies[0].people}
        shared = {entry.folder for entry in entries if entry.library != self.library}
        keys = folders.assign(people, self.library, shared)
        wanted = {}
        for photo in self.photos:
            first = by_hash[photo][0]
            if present := (*first.people, SEEN_ONCE) if first.seen_once else first.people:
                wanted[photo] = sorted({keys[person] for person in present})
        return wanted

    def _is_within(self, path: str) -> bool:
        return (path + os.sep).startswith(self._prefixes)


class _Selection:
    removes = False

    def __init__(self, originals: Originals, library: str, chosen: Set[str]) -> None:
        self.originals, self.library = originals, library
        self.photos = {
            photo: len(copies) for photo, copies in originals.by_hash.items() if photo in chosen
        }

    def covers(self, entry: Entry) -> bool:
        return entry.folder == TOP and entry.photo in self.photos

    def wanted(self, folders: Folders, entries: list[Entry]) -> dict[str, list[str]]:
        return {photo: [TOP] for photo in self.photos}


def _export(
    job: _ByPerson | _Selection, out: Path, mode: LinkMode, dry_run: bool, progress: Progress
) -> ExportReport:
    if mode not in get_args(LinkMode):
        raise InputError(f"mode is {mode!r}; it must be copy, hardlink or symlink")
    out = Path(os.path.realpath(out))
    try:
        with opened(out, dry_run, progress) as ledger:
            claims, entries = ledger.read() if ledger else ({}, [])
            folders = Folders(out, claims, job.originals.lie_under)
            lost = [entry for entry in entries if entry.folder not in folders.spelling]
            entries = [entry for entry in entries if entry.folder in folders.spelling]
            wanted = job.wanted(folders, entries)
            if not dry_run:
                respell(out, folders)
            covered = [
                entry for entry in entries if entry.library == job.library and job.covers(entry)
            ]
            planner = Planner(wanted, job.originals, folders, entries, job.library, mode)
            plan = planner.plan(covered, progress)
            plan.steps = [step for step in plan.steps if job.removes or step.action != "remove"]
            if ledger and not dry_run:
                ledger.update(drop=[*lost, *plan.drop], put=plan.put, claims=folders.claims)
                mark(out, ledger)
                plan.steps = Exporter(plan, out, folders, ledger, mode).run(progress)
                tidy(out, folders, ledger)
    except OSError as error:
        raise ExportError(
            f"cannot export to {out}: {reason_for(error)}. "
            "When that is mended, the same command carries on where this one stopped"
        ) from error
    return report_of(job.photos, wanted, plan, folders)
