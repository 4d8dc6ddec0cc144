"""An export from end to end: lock, plan, check the room, carry out, tidy, report."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from facefold.catalog.ledger import TOP, Entry
from facefold.catalog.recipients import Outranked
from facefold.errors import ExportError, InputError
from facefold.export.apply import Exporter, sizes_of
from facefold.export.audience import Audience
from facefold.export.drive import Drive, check_parent
from facefold.export.folders import Folders, Person, in_order, title_of
from facefold.export.originals import Originals
from facefold.export.output_folder import mark, opened, respell, tidy
from facefold.export.plan import ExportPlan, Planner
from facefold.export.rendering import Rendering
from facefold.export.report import ExportReport, Tally, report_of
from facefold.export.zips import Zipper
from facefold.files import reason_for
from facefold.records import Appearance, LinkMode, Progress, quiet

_AS_THEY_ARE = Rendering()
_EVERYONE = Audience()


def export_photos(
    appearances: Iterable[Appearance],
    out: Path,
    *,
    library: str = "",
    mode: LinkMode = "copy",
    dry_run: bool = False,
    within: Sequence[Path] | None = None,
    outranked: Mapping[str, Outranked] | None = None,
    audience: Audience = _EVERYONE,
    rendering: Rendering = _AS_THEY_ARE,
    zipped: bool = False,
    starting: Callable[[], None] = quiet,
    progress: Progress = quiet,
) -> ExportReport:
    """Bring `out` up to date: a folder or a zip per person, with each photo that they are in.

    `appearances` is the whole library, and `within` limits this run to the originals under some
    folders. `library` tells this library's files from those that another one put in `out`.
    The `outranked` photos are left to their best versions.
    `starting` is called once nothing stands in the way, before the first photo is written.
    """
    how = _How(library, mode, rendering, zipped, dry_run, starting, progress)
    return _export(_ByPerson(Originals(appearances, outranked), within, audience), out, how)


def export_selection(
    appearances: Iterable[Appearance],
    chosen: Set[str],
    out: Path,
    *,
    library: str = "",
    mode: LinkMode = "copy",
    dry_run: bool = False,
    dropped: Set[str] = frozenset(),
    outranked: Mapping[str, Outranked] | None = None,
    audience: Audience = _EVERYONE,
    rendering: Rendering = _AS_THEY_ARE,
    zipped: bool = False,
    starting: Callable[[], None] = quiet,
    progress: Progress = quiet,
) -> ExportReport:
    """Put the photos with the `chosen` hashes straight into `out`, a folder or else a zip.

    Of what is in a folder already, only the `dropped` photos leave.
    """
    how = _How(library, mode, rendering, zipped, dry_run, starting, progress)
    job = _Selection(Originals(appearances, outranked), chosen, dropped, audience)
    return _export_zip(job, out, how) if zipped else _export(job, out, how)


@dataclass(frozen=True)
class _How:
    library: str
    mode: LinkMode
    rendering: Rendering
    zipped: bool
    dry_run: bool
    starting: Callable[[], None]
    progress: Progress

    def __post_init__(self) -> None:
        if self.mode not in get_args(LinkMode):
            raise InputError(f"mode is {self.mode!r}; it must be copy, hardlink or symlink")
        if self.mode != "copy" and (self.zipped or self.rendering.converts):
            raise InputError("a link is the original itself, so it cannot be zipped or converted")
        if self.mode != "copy" and self.rendering.tags is not None:
            raise InputError("a link is the original itself, so names cannot be put in it")


class _ByPerson:
    def __init__(
        self, originals: Originals, within: Sequence[Path] | None, audience: Audience
    ) -> None:
        self.originals, self.audience = originals, audience
        self._prefixes: tuple[str, ...] = ("",)
        if within is not None:
            spellings = (*map(os.path.abspath, within), *map(os.path.realpath, within))
            self._prefixes = tuple(os.path.join(path, "") for path in spellings)
        self.tally = Tally()
        self._covered: set[str] = set()
        self._people: dict[str, tuple[Person, ...]] = {}
        within_each: Counter[str] = Counter()
        for photo in originals.by_hash:
            within_each[originals.best(photo)] += sum(map(self._is_within, originals.paths(photo)))
        for photo, files in within_each.items():
            if files:
                self._covered.add(photo)
                people = audience.of(originals.by_hash[photo][0])
                if isinstance(people, str):
                    self.tally.left_out[people] += files
                else:
                    self.tally.files[photo], self._people[photo] = files, people
        served = {number for people in self._people.values() for number, _ in people}
        self.tally.got_nothing = tuple(
            sorted(name for number, name in audience.expected.items() if number not in served)
        )

    def covers(self, entry: Entry) -> bool:
        if entry.folder == TOP:
            return False
        if entry.photo in self.audience.withheld or entry.photo in self.audience.references:
            return True
        if (best := self.originals.best(entry.photo)) in self.originals.by_hash:
            return best in self._covered
        return self._is_within(entry.source)

    def wanted(self, folders: Folders, library: str, shared: set[str]) -> dict[str, list[str]]:
        """The folders of each photo that someone is to get."""
        by_hash = self.originals.by_hash
        everyone = {person for copies in by_hash.values() for person in copies[0].people}
        keys = folders.assign(everyone, library, shared)
        return {
            photo: sorted({keys[person] for person in people})
            for photo, people in self._people.items()
        }

    def zips(self) -> list[tuple[str, list[str]]]:
        photos = defaultdict(list)
        for photo, people in self._people.items():
            for person in people:
                photos[person].append(photo)
        return [(title_of(person), photos[person]) for person in in_order(photos)]

    def _is_within(self, path: str) -> bool:
        return (path + os.sep).startswith(self._prefixes)


class _Selection:
    def __init__(
        self, originals: Originals, chosen: Set[str], dropped: Set[str], audience: Audience
    ) -> None:
        self.originals, self.audience = originals, audience
        self._covered = chosen | dropped
        self.tally = Tally()
        for photo in sorted(chosen & originals.by_hash.keys(), key=originals.paths):
            if photo in audience.references:
                self.tally.left_out["references"] += len(originals.by_hash[photo])
            else:
                self.tally.files[photo] = len(originals.by_hash[photo])

    def covers(self, entry: Entry) -> bool:
        versions = {entry.photo, self.originals.best(entry.photo)}
        return entry.folder == TOP and not versions.isdisjoint(self._covered)

    def wanted(self, folders: Folders, library: str, shared: set[str]) -> dict[str, list[str]]:
        return {photo: [TOP] for photo in self.tally.files}


def _export(job: _ByPerson | _Selection, out: Path, how: _How) -> ExportReport:
    out = Path(os.path.realpath(out))
    with _explained(out), opened(out, how.dry_run, how.progress) as ledger:
        claims, entries = ledger.read() if ledger else ({}, [])
        folders = Folders(out, claims, job.originals.lie_under)
        lost = [entry for entry in entries if entry.folder not in folders.spelling]
        entries = [entry for entry in entries if entry.folder in folders.spelling]
        shared = {entry.folder for entry in entries if entry.library != how.library}
        wanted = {} if how.zipped else job.wanted(folders, how.library, shared)
        if not how.dry_run:
            respell(out, folders)
        covered = [entry for entry in entries if entry.library == how.library and job.covers(entry)]
        plan = Planner(
            wanted, job.originals, folders, entries, how.library, how.mode, how.rendering
        ).plan(covered, how.progress)
        zipper = Zipper(out, f"{how.library} people", job.originals, how.rendering, plan)
        if isinstance(job, _ByPerson):
            zipper.plan_all(job.zips() if how.zipped else ())
        drive = Drive(out, dry_run=how.dry_run)
        drive.check_room([*sizes_of(plan, how.mode, how.rendering, drive), *zipper.sizes()])
        if ledger and not how.dry_run:
            ledger.update(drop=[*lost, *plan.drop], put=plan.put, claims=folders.claims)
            mark(out, ledger)
            how.starting()
            plan.steps = Exporter(plan, out, folders, ledger, how.mode, drive).run(how.progress)
            zipper.run(drive, how.progress)
            tidy(out, folders, ledger)
    barred = job.audience.withheld | job.audience.references
    paths = {Path(folders.path(each.folder, each.name)) for each in covered if each.photo in barred}
    leaks = [kept.path for kept in plan.kept if kept.path in paths] + zipper.still_holding(barred)
    return report_of(job.tally, plan, out, folders, zipper.zips, leaks)


def _export_zip(job: _Selection, path: Path, how: _How) -> ExportReport:
    check_parent(path)
    plan = ExportPlan()
    with _explained(path):
        zipper = Zipper(path.parent, f"{how.library} album", job.originals, how.rendering, plan)
        zipper.plan_one(path.name, list(job.tally.files))
        drive = Drive(path.parent)
        drive.check_room(zipper.sizes())
        if not how.dry_run:
            how.starting()
            zipper.run(drive, how.progress)
    return report_of(job.tally, plan, path.parent, None, zipper.zips)


@contextmanager
def _explained(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ExportError(
            f"cannot export to {out}: {reason_for(error)}. "
            "When that is mended, the same command carries on where this one stopped"
        ) from error
