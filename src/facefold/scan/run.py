"""A scan from its plan to its report, committed in batches so that it resumes where it stopped."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from facefold.catalog import paths, photos
from facefold.catalog.database import Database
from facefold.catalog.photos import PhotoFacts
from facefold.errors import NotFoundError, PhotoError
from facefold.files import is_gone
from facefold.photos import PhotoFile, read_bytes, walk
from facefold.photos.dates import TRUSTED
from facefold.records import OutsidePhoto, PackInUse, Progress, ScanReport, Skipped, Tag
from facefold.scan.examine import Failure, Findings, Task, content_hash
from facefold.scan.plan import ScanPlan, failure_stamp
from facefold.scan.pool import Outcome, Pool, in_order

if TYPE_CHECKING:
    from facefold.scan.store import Store

BATCH_SECONDS = 1.0

ImportTags = Callable[[Sequence[Tag]], int]


@dataclass
class Scan:
    db: Database
    plan: ScanPlan
    pack: PackInUse
    import_tags: ImportTags
    """Turns tags into decisions, in the transaction of their photos, and counts them."""
    analysed: int = 0
    known: int = 0
    faces: int = 0
    tagged: int = 0
    failed: list[Skipped] = field(default_factory=list)
    unread_tags: list[Skipped] = field(default_factory=list)

    def run(self, open_pool: Callable[[], Pool], progress: Progress) -> ScanReport:
        db, plan = self.db, self.plan
        with db.writing():
            paths.set_online(db, plan.back, True)
            paths.set_online(db, plan.offline, False)
            paths.drop_failures(db, plan.old_failures)
            paths.add_failures(db, plan.skipped)
        if plan.read:
            with closing(open_pool()) as pool:
                self._read(pool, progress)
        # Last, so that a photo that only moved is never absent, and is not reported as missing.
        with db.writing():
            deleted = [path for path in plan.deleted if paths.photo_at(db, path)]
            offline = [path for path in plan.offline if paths.photo_at(db, path)]
            paths.remove(db, deleted)
        return ScanReport(
            analysed=self.analysed,
            known=self.known,
            unchanged=plan.unchanged,
            skipped=tuple(sorted(plan.skipped + self.failed, key=lambda skipped: skipped.path)),
            others=dict(plan.others),
            faces=self.faces,
            tagged=self.tagged,
            unread_tags=tuple(self.unread_tags),
            offline=len(offline),
            deleted=len(deleted),
        )

    def _read(self, pool: Pool, progress: Progress) -> None:
        total = len(self.plan.read)
        progress("Finding faces", 0, total)
        batch: list[tuple[PhotoFile, Outcome]] = []
        due = time.monotonic() + BATCH_SECONDS
        for done, result in enumerate(in_order(pool, self._jobs()), 1):
            batch.append(result)
            progress("Finding faces", done, total)
            if done == total or time.monotonic() >= due:
                with self.db.writing():
                    for file, outcome in batch:
                        self._store(file, outcome)
                batch.clear()
                due = time.monotonic() + BATCH_SECONDS

    def _jobs(self) -> Iterator[tuple[PhotoFile, Task | Outcome]]:
        for file in self.plan.read:
            known = self._recognised(file)
            if known and not file.sidecars:
                yield file, Findings(known, None, [])
            else:
                yield file, Task(file.path, known.hash if known else None)

    def _recognised(self, file: PhotoFile) -> PhotoFacts | None:
        """A photo that moved or was copied costs a hash, which few other files need."""
        if not photos.any_of_size(self.db, file.size, self.pack.fingerprint):
            return None
        try:
            photo = photos.by_hash(self.db, content_hash(read_bytes(file.path)))
        except PhotoError:
            return None  # The worker meets the same error, and reports it.
        if photo is None or photo.fingerprint != self.pack.fingerprint:
            return None
        return PhotoFacts(photo.hash, file.size, photo.width, photo.height)

    @cached_property
    def _stores(self) -> Store:
        from facefold.scan.store import Store  # It loads NumPy, which a rescan does without.

        return Store(self.db, self.pack, self.plan)

    def _store(self, file: PhotoFile, outcome: Outcome) -> None:
        if isinstance(outcome, Failure):
            return self._fail(file, outcome)
        stored = self._stores.add(file, outcome)
        if stored is None:
            return self._fail(file, Failure("changed during the scan", lasting=False))
        if stored.faces is None:
            self.known += 1
        else:
            self.analysed += 1
            self.faces += stored.faces
        if stored.tags:
            self.tagged += self.import_tags(stored.tags)
        self.unread_tags += outcome.unread_tags
        return None

    def _fail(self, file: PhotoFile, failure: Failure) -> None:
        self.failed.append(Skipped(file.path, failure.reason))
        if failure.lasting:
            paths.remove(self.db, [file.path])
        stamp = failure_stamp(file) if failure.lasting else None
        paths.add_failures(self.db, self.failed[-1:], stamp)


def faces_in_files(
    roots: Sequence[Path], pool: Pool, progress: Progress
) -> tuple[list[OutsidePhoto], list[Skipped]]:
    """Each photo with its faces, and the files that could not be read. Nothing is stored."""
    if missing := next(filter(is_gone, roots), None):
        raise NotFoundError(f"there is no file or folder {missing}")
    files, skipped = [], []
    for item in walk(roots):
        if isinstance(item, PhotoFile):
            files.append(item.path)
        elif isinstance(item, Skipped):
            skipped.append(item)
        elif item.path in roots:
            skipped.append(Skipped(item.path, "not a photo"))
    found = []
    jobs = ((path, Task(path, tags=False)) for path in files)
    for done, (path, outcome) in enumerate(in_order(pool, jobs), 1):
        progress("Finding faces", done, len(files))
        if isinstance(outcome, Failure):
            skipped.append(Skipped(path, outcome.reason))
        else:
            taken = outcome.facts.taken if outcome.facts.date_source in TRUSTED else None
            found.append(OutsidePhoto(path, tuple(outcome.faces or ()), taken))
    return found, skipped
