"""Bringing the remembered folders and exports up to date, once or for as long as it is wanted."""

import json
import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from facefold.catalog import paths, queries, recipients, remembered, settings
from facefold.catalog.database import Database
from facefold.catalog.remembered import Export, Folder
from facefold.errors import FacefoldError, NotFoundError
from facefold.export import ExportReport
from facefold.export.albums import refresh_album
from facefold.export.deliveries import deliver
from facefold.export.output_folder import holds_nothing
from facefold.export.places import has_vanished
from facefold.photos import PhotoFile, walk
from facefold.records import Person, Progress, ScanReport

_RETRY_SECONDS = 60
_IDLE_SHARE = 10
"""A watch rests this many times as long as it takes to look, since a network share is slow."""

Stamps = dict[Path, object]


@dataclass(frozen=True, slots=True)
class UpdateReport:
    scans: tuple[ScanReport, ...]
    gained: tuple[tuple[Person, int], ...]
    """Who has photos that they did not have, and how many; the most first."""
    exports: dict[Path, ExportReport]
    failures: tuple[str, ...]
    """Why a folder or an export is not up to date. The others are."""


@dataclass
class Updater:
    db: Database
    scan: Callable[..., ScanReport]
    """Takes folders and their remembered options."""
    group: Callable[[], object]
    progress: Progress

    def update(self, unsettled: Sequence[Path] = ()) -> UpdateReport:
        """`unsettled` files are still being written, and are left for the next time."""
        db = self.db
        if not remembered.folders(db) and not remembered.exports(db):
            raise NotFoundError(
                "the library remembers no folder yet. Run `facefold sort` or `facefold scan` once"
            )
        before = recipients.pairs(db)
        failures: list[str] = []
        scans = []
        for roots, options in _alike(list(self._plugged_in(failures))):
            scans.append(self.scan(roots, **options | {"skip": [*options["skip"], *unsettled]}))
        self.group()
        exports = dict(self._refreshed(failures))
        gains = Counter(person for person, _ in recipients.pairs(db) - before)
        people = queries.persons(db, [person for person, _ in gains.most_common()])
        gained = tuple((person, gains[person.id]) for person in people if not person.hidden)
        return UpdateReport(tuple(scans), gained, exports, tuple(failures))

    def watch(self, pause: float) -> Iterator[UpdateReport]:
        """It looks, rather than asking to be told: a share does not tell of others' changes."""
        last, done, retry = self._stamps(), None, math.inf
        rest = min(pause, 1.0)
        while True:
            time.sleep(rest)
            began = time.monotonic()
            now = self._stamps()
            rest = max(pause, _IDLE_SHARE * (time.monotonic() - began))
            settled = {path: stamp for path, stamp in now.items() if last.get(path) == stamp}
            state = settled, self._circumstances()
            last = now
            if state != done or time.monotonic() > retry:
                try:
                    report = self.update([path for path in now if path not in settled])
                except (FacefoldError, OSError) as error:
                    if done is None:
                        raise
                    report = UpdateReport((), (), {}, (str(error),))
                # What failed may be mended in ways that do not show, such as by freeing space.
                retry = time.monotonic() + _RETRY_SECONDS if report.failures else math.inf
                done = state
                yield report

    def _plugged_in(self, failures: list[str]) -> Iterator[Folder]:
        for folder in remembered.folders(self.db):
            root = Path(folder.path)
            if root.is_dir() and not (holds_nothing(root) and paths.photos_under(self.db, root)):
                yield folder
            else:
                failures.append(_away(f"the photos in {root} are"))

    def _refreshed(self, failures: list[str]) -> Iterator[tuple[Path, ExportReport]]:
        for export in remembered.exports(self.db):
            out = Path(export.path)
            if has_vanished(export):
                failures.append(_away(f"the export in {out} is"))
            elif not out.exists():  # a zip that has been sent
                remembered.drop(self.db, out)
            else:
                try:
                    report = self._refresh(export)
                except FacefoldError as error:
                    failures.append(str(error) if str(out) in str(error) else f"{out}: {error}")
                else:
                    failures += [f"{out}: {report.failure}"] if report.failure else []
                    yield out, report

    def _refresh(self, export: Export) -> ExportReport:
        if export.is_album:
            return refresh_album(self.db, export, self.progress)
        return deliver(self.db, export, progress=self.progress)

    def _stamps(self) -> Stamps:
        return {
            found.path: found
            for roots, options in _alike(remembered.folders(self.db))
            for found in walk(
                roots,
                exclude=options["exclude"],
                skip=[self.db.path.parent, *map(Path, options["skip"])],
                videos=options.get("videos", True),
                cloud=options.get("download", False),
            )
            if isinstance(found, PhotoFile)
        }

    def _circumstances(self) -> object:
        exports = {each.path: has_vanished(each) for each in remembered.exports(self.db)}
        return settings.get(self.db, "revision"), exports


def _alike(folders: Sequence[Folder]) -> list[tuple[list[Path], dict[str, Any]]]:
    """Folders with the same options share a scan, and so its workers."""
    roots = defaultdict(list)
    for folder in folders:
        roots[json.dumps(folder.options, sort_keys=True)].append(Path(folder.path))
    return [(some, json.loads(options)) for options, some in roots.items()]


def _away(what: str) -> str:
    return (
        f"{what} not there now; is the drive plugged in? "
        "To stop updating it, give its path to `drop=...`"
    )
