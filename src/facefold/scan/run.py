"""A scan from its plan to its report, committed in batches so that it resumes where it stopped."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path

from facefold.catalog import paths, photos, sketches, versions
from facefold.catalog.database import Database
from facefold.catalog.photos import StoredPhoto
from facefold.errors import CatalogError, NotFoundError, PhotoError
from facefold.files import is_gone
from facefold.photos import PhotoFile, walk
from facefold.photos.dates import TRUSTED
from facefold.photos.dating import date_around
from facefold.photos.formats import is_video
from facefold.records import OutsidePhoto, PackInUse, Progress, ScanReport, Skipped, Tag
from facefold.scan.examine import Failure, Findings, Task, file_hash
from facefold.scan.plan import ScanPlan, failure_stamp
from facefold.scan.pool import Outcome, Pool, default_workers, in_order
from facefold.scan.store import Store
from facefold.scan.tags import Tagged, on_faces

BATCH_SECONDS = 1.0
_TAGS_BATCH = 500
_UNREAD = "unread"
_MOST_THREADS = 4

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
    unchanged: int = 0
    faces: int = 0
    tagged: int = 0
    from_picasa: int = 0
    mentioned: int = 0
    videos: int = 0
    damaged: list[Path] = field(default_factory=list)
    failed: list[Skipped] = field(default_factory=list)
    unread_tags: list[Skipped] = field(default_factory=list)
    waiting: list[Tagged] = field(default_factory=list)

    def run(self, open_pool: Callable[[], Pool], progress: Progress) -> ScanReport:
        db, plan = self.db, self.plan
        with db.writing():
            paths.set_online(db, plan.back, True)
            paths.set_online(db, plan.offline, False)
            paths.set_touched(db, plan.relinked)
            paths.set_peeks(db, plan.peeks, plan.old_peeks)
            paths.drop_failures(db, plan.old_failures)
            paths.add_failures(db, plan.skipped)
        if plan.read:
            with closing(open_pool()) as pool:
                self._read_photos(pool, progress)
                self._read_videos(pool, progress)
        # After those, so that a photo that only moved is never absent, nor reported as missing.
        with db.writing():
            deleted = {path: photo for path in plan.deleted if (photo := paths.photo_at(db, path))}
            paths.remove(db, deleted)
        away = (paths.photo_at(db, path) for path in plan.offline)
        gone = chain(deleted.values(), filter(None, away))
        joined = link_new(db, self.pack, gone, progress)
        self._import_tags()
        if plan.read or plan.back or plan.offline or deleted or joined:
            with db.writing():
                versions.hand_down_ids(db)
        return ScanReport(
            analysed=self.analysed,
            known=self.known,
            unchanged=plan.unchanged + self.unchanged,
            skipped=tuple(sorted(plan.skipped + self.failed, key=lambda skipped: skipped.path)),
            others=dict(plan.others),
            faces=self.faces,
            tagged=self.tagged,
            unread_tags=tuple(dict.fromkeys(self.unread_tags)),
            offline=sum(bool(paths.photo_at(db, path)) for path in plan.offline),
            deleted=len(deleted),
            versions=joined,
            videos=plan.unchanged_videos + self.videos,
            damaged=tuple(self.damaged),
            from_picasa=self.from_picasa,
            mentioned=self.mentioned,
        )

    def _read_photos(self, pool: Pool, progress: Progress) -> None:
        if files := [file for file in self.plan.read if not is_video(file.path.name)]:
            progress("Finding faces", 0, len(files))
            self._read(pool, files, lambda done: progress("Finding faces", done, len(files)))

    def _read_videos(self, pool: Pool, progress: Progress) -> None:
        """Counted in megabytes, so that the bar moves within a long one."""
        if not (files := [file for file in self.plan.read if is_video(file.path.name)]):
            return
        sizes = {file.path: file.size for file in files}
        total, finished = sum(sizes.values()), 0
        shares: dict[Path, float] = {}

        def show(under_way: Mapping[Path, float]) -> None:
            shares.update({path: share for path, share in under_way.items() if path in sizes})
            done = finished + sum(share * sizes[path] for path, share in shares.items())
            progress("Finding faces in videos, by MB", int(done) // 10**6, -(-total // 10**6))

        def advance(done: int) -> None:
            nonlocal finished
            finished += sizes.pop(files[done - 1].path)
            shares.pop(files[done - 1].path, None)
            show({})

        pool.waiting = show
        show({})
        self._read(pool, files, advance)

    def _read(self, pool: Pool, files: Sequence[PhotoFile], advance: Callable[[int], None]) -> None:
        total = len(files)
        batch: list[tuple[PhotoFile, Outcome]] = []
        due = time.monotonic() + BATCH_SECONDS
        for done, result in enumerate(in_order(pool, self._jobs(files)), 1):
            batch.append(result)
            advance(done)
            if done == total or time.monotonic() >= due:
                with self.db.writing():
                    for file, outcome in batch:
                        self._store(file, outcome)
                batch.clear()
                due = time.monotonic() + BATCH_SECONDS

    def _jobs(self, files: Sequence[PhotoFile]) -> Iterator[tuple[PhotoFile, Task | Outcome]]:
        db = self.db
        for file in files:
            known = self._recognised(file)
            task = Task(file.path, sidecars=file.sidecars)
            if is_video(file.path.name):
                yield file, self._for_video(task, known, len(files))
                continue
            if len(file.sidecars) > 1 and (before := paths.photo_at(db, file.path)):
                task = task._replace(names=frozenset(photos.tag_names(db, before)))
            if known is None:
                yield file, task
                continue
            sketched, was = sketches.has(db, known.id), self.plan.alike.get(file.path)
            if sketched and (not file.sidecars or was) and not (was and not was.touched):
                yield file, Findings(photos.facts_of(db, known), None, [])
            else:
                faces = photos.faces_in(db, known.id)
                boxes = tuple(face.box for face in faces if face.origin != "tagged")
                yield file, task._replace(known=known.hash, boxes=boxes, sketched=sketched)

    def _for_video(self, task: Task, known: StoredPhoto | None, videos: int) -> Task | Outcome:
        db = self.db
        if known:
            facts = photos.facts_of(db, known)
            return task._replace(facts=facts) if task.sidecars else Findings(facts, None, [])
        # Another pack would choose other frames, and so leave the decisions behind.
        before = photos.by_id(db, paths.photo_at(db, task.path))
        is_outdated = before and before.fingerprint != self.pack.fingerprint
        stored = photos.faces_in(db, before.id) if before and is_outdated else []
        needed = set(photos.needed(db, [face.id for face in stored]))
        keep = tuple((face.frame, face.box) for face in stored if face.id in needed)
        threads = min(max(default_workers() // videos, 1), _MOST_THREADS)
        return task._replace(keep=keep, threads=threads)

    def _recognised(self, file: PhotoFile) -> StoredPhoto | None:
        """A photo that moved or was copied costs a hash, which few other files need."""
        if (was := self.plan.alike.get(file.path)) and not was.touched:
            return photos.by_id(self.db, was.photo)  # The worker has to read it, and will see.
        if not photos.any_of_size(self.db, file.size, self.pack.fingerprint):
            return None
        try:
            photo = photos.by_hash(self.db, file_hash(file.path))
        except PhotoError:
            return None  # The worker meets the same error, and reports it.
        if photo and was and photo.id != was.photo:
            del self.plan.alike[file.path]
        return photo if photo and photo.fingerprint == self.pack.fingerprint else None

    @cached_property
    def _stores(self) -> Store:
        return Store(self.db, self.pack)

    def _store(self, file: PhotoFile, outcome: Outcome) -> None:
        if isinstance(outcome, Failure):
            return self._fail(file, outcome)
        db, before = self.db, paths.photo_at(self.db, file.path)
        is_new = (known := photos.by_hash(db, outcome.facts.hash)) is None or (
            known.fingerprint != self.pack.fingerprint
        )
        try:
            with db.attempt():
                # Until its tags are in, the file counts as unread, so that a scan can be resumed.
                recorded = file._replace(sidecar_stamp=_UNREAD) if outcome.tags else file
                photo = self._stores.add(recorded, outcome, before)
        except CatalogError:
            raise
        except Exception as error:  # Whatever one odd file sets off must not end a scan.
            return self._fail(file, Failure(f"could not be stored ({error!r})", lasting=False))
        if photo is None:
            return self._fail(file, Failure("changed during the scan", lasting=False))
        self.videos += is_video(file.path.name)
        self.mentioned += any(mention.is_person for mention in outcome.mentions or ())
        self.damaged += [file.path] * outcome.damaged
        if is_new:
            self.analysed += 1
            self.faces += len(outcome.faces or ())
        elif photo == before and file.path in self.plan.alike:
            self.unchanged += 1
        else:
            self.known += 1
        if outcome.tags or (before not in (None, photo) and file.sidecars):
            last = outcome.tags[len(outcome.tags) - outcome.from_picasa :]
            picasa = frozenset(name for name, _ in last)
            self.waiting.append(Tagged(file, photo, before, outcome.tags, picasa))
        self.unread_tags += outcome.unread_tags
        return None

    def _import_tags(self) -> None:
        for start in range(0, len(self.waiting), _TAGS_BATCH):
            with self.db.writing():
                for tagged in self.waiting[start : start + _TAGS_BATCH]:
                    tags, names = on_faces(self.db, tagged), tagged.from_picasa
                    self.tagged += self.import_tags([t for t in tags if t.name not in names])
                    from_picasa = self.import_tags([t for t in tags if t.name in names])
                    self.tagged += from_picasa
                    self.from_picasa += from_picasa
                    paths.restamp(self.db, tagged.file.path, _UNREAD, tagged.file.sidecar_stamp)

    def _fail(self, file: PhotoFile, failure: Failure) -> None:
        self.failed.append(Skipped(file.path, failure.reason))
        if failure.lasting:
            paths.remove(self.db, [file.path])
        stamp = failure_stamp(file) if failure.lasting else None
        paths.add_failures(self.db, self.failed[-1:], stamp)


def link_new(db: Database, pack: PackInUse, gone: Iterable[int], progress: Progress) -> int:
    """Join the photos that scans have stored to their other versions, and count them.

    `gone` are the photos that have just lost a file.
    """
    if not (new := sketches.uncompared(db)):
        return 0
    from facefold.scan.candidates import candidates  # NumPy, which a rescan does without.

    joined = 0
    if pairs := candidates(db, pack, new, set(gone) | set(filter(None, new.values()))):
        from facefold.scan.linking import Linker  # OpenCV

        likeliest_first = sorted(pairs, key=lambda pair: (-pairs[pair], pair))
        joined = Linker(db, pack, new).link(likeliest_first, progress)
    with db.writing():
        sketches.mark_compared(db)
    return joined


def faces_in_files(
    roots: Sequence[Path], pool: Pool, progress: Progress
) -> tuple[list[OutsidePhoto], list[Skipped]]:
    """Each photo with its faces, and the files that could not be read. Nothing is stored."""
    if missing := next(filter(is_gone, roots), None):
        raise NotFoundError(f"there is no file or folder {missing}")
    sidecars, skipped = {}, []
    for item in walk(roots, videos=True):
        if isinstance(item, PhotoFile):
            sidecars[item.path] = item.sidecars
        elif isinstance(item, Skipped):
            skipped.append(item)
        elif item.path in roots:
            skipped.append(
                Skipped(item.path, "only in the cloud" if item.kind == "cloud" else "not a photo")
            )
    found = []
    jobs = ((path, Task(path, joins=False)) for path in sidecars)
    for done, (path, outcome) in enumerate(in_order(pool, jobs), 1):
        progress("Finding faces", done, len(sidecars))
        if isinstance(outcome, Failure):
            skipped.append(Skipped(path, outcome.reason))
        else:
            inside = outcome.facts.date
            date = date_around(path, sidecars[path], inside) or inside
            taken = date.last if date and date.source in TRUSTED else None
            faces = tuple(face for face in outcome.faces or () if face.descriptor is not None)
            found.append(OutsidePhoto(path, faces, taken))
    return found, skipped
