"""How faces get into a library: by running a pack's networks, or as the user's own descriptors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from facefold.catalog import paths, photos, settings, social
from facefold.errors import InputError, ModelError
from facefold.library.core import OWN_PACK, PathLike, Paths, all_located
from facefold.library.grouping import Grouping
from facefold.people import dump, names
from facefold.people.tags import import_tags
from facefold.records import (
    Enrolment,
    PackInUse,
    Recognition,
    ScanReport,
)
from facefold.scan.plan import plan_scan
from facefold.scan.run import Scan

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from facefold.scan.descriptors import PhotoKey
    from facefold.scan.pool import Pool
    from facefold.vision.packs import Pack


class Scanning(Grouping):
    def scan(
        self,
        photos: Paths,
        *,
        exclude: Sequence[str] = (),
        skip: Paths = (),
        retry: bool = False,
        workers: int | None = None,
        scheduler: str | None = None,
        recognize: bool = True,
    ) -> ScanReport:
        """Find the faces in new or changed files under these folders or files.

        `exclude` holds globs and `skip` folders. `retry` reads files that failed before again.
        `scheduler` is the address of a Dask cluster to use in place of `workers` local processes.
        Once anyone has a name, new faces are grouped at once, unless `recognize` is off.
        """
        db = self._db
        with self._job():
            pack = self._pack()
            plan = plan_scan(
                db,
                all_located(photos),
                pack.fingerprint,
                exclude=[exclude] if isinstance(exclude, str) else exclude,
                skip=[self.folder, *all_located(skip)],
                retry=retry,
                progress=self.progress,
            )
            scan = Scan(db, plan, self._pack_in_use(), partial(import_tags, db))
            report = scan.run(partial(self._pool, pack, workers, scheduler), self.progress)
            if recognize and social.any_identity(db):
                self._group_as_before()
            dump.keep_spare(db)
        return report

    def use_model(
        self, model: PathLike, *, workers: int | None = None, scheduler: str | None = None
    ) -> ScanReport:
        """Describe every face again with another pack. Decisions stay, and a rerun resumes."""
        from facefold.vision.packs import find_pack

        pack = find_pack(model, self.notify)
        with self._job():
            # Prove that the pack runs before the library depends on it.
            pack.load(self.device)
            self._adopt(pack)
            self._model = model
            outdated = paths.embedded_by_others(self._db, pack.fingerprint)
            report = self.scan(outdated, workers=workers, scheduler=scheduler, recognize=False)
            self._group_as_before()
        return report

    def enroll(self, name: str, photos: Paths) -> Enrolment:
        """Teach a person from example photos, which join the library, and look for them in it."""
        from facefold.people import known

        db, name, roots = self._db, names.clean(name), all_located(photos)
        with self._job():
            report = self.scan(roots, recognize=False)
            examples = {p: path for root in roots for p, path in paths.photos_under(db, root)}
            if report.skipped and not examples:
                raise InputError(f"{report.skipped[0].path}: {report.skipped[0].reason}")
            with db.writing():
                person, used, left_out = known.enroll(db, self._pack_in_use(), name, examples)
            self._group_as_before()
        return Enrolment(self._person(person), used, (*report.skipped, *left_out))

    def who(self, photos: Paths) -> Recognition:
        """Name each face in these photos, which are not added to the library."""
        from facefold.people import known
        from facefold.scan.run import faces_in_files

        with closing(self._pool(self._pack(), None, None)) as pool:
            found, skipped = faces_in_files(all_located(photos), pool, self.progress)
        matches = known.identify(self._db, self._pack_in_use(), found)
        faceless = tuple(path for path, faces in found if not faces)
        return Recognition(tuple(matches), faceless, tuple(skipped))

    def add_descriptors(
        self,
        descriptors: ArrayLike,
        *,
        match_distance: float,
        photos: Sequence[PhotoKey] | None = None,
        boxes: Sequence[Sequence[int]] | None = None,
        quality: ArrayLike | None = None,
    ) -> list[int]:
        """Add (n, d) descriptors from a model of your own, and return the ids of their faces.

        `match_distance` is the cosine distance that best tells same from different for that
        model. `photos` says which photo each row is from: a file, which export then copies, or any
        other key. By default each has a photo of its own. `quality` runs from 0 to 1.
        """
        from facefold.people.grouping import FaceSet
        from facefold.scan.descriptors import store_descriptors

        if not (math.isfinite(match_distance) and 0 < match_distance < 2):
            raise InputError(f"match_distance must lie between 0 and 2, not {match_distance}")
        faces = FaceSet.of(descriptors, quality)
        size = faces.descriptors.shape[1]
        pack = PackInUse(OWN_PACK, f"own, {size} numbers", float(match_distance))
        with self._job(), self._db.writing():
            self._adopt_own(pack)
            return store_descriptors(
                self._db, pack.fingerprint, faces.descriptors, faces.quality, photos, boxes
            )

    def _adopt_own(self, pack: PackInUse) -> None:
        used = settings.pack(self._db)
        if used and used.fingerprint != pack.fingerprint and photos.any_at_all(self._db):
            raise ModelError(
                f"this library holds another kind of descriptor ({used.name}: {used.fingerprint}), "
                "and two kinds cannot be compared; use a new library"
            )
        settings.set_pack(self._db, pack)

    def _pool(self, pack: Pack, workers: int | None, scheduler: str | None) -> Pool:
        if scheduler:
            from facefold.scan.dask_pool import DaskPool

            return DaskPool(pack, self.device, scheduler)
        from facefold.scan.processes import ProcessPool

        if workers is not None and workers < 1:
            raise InputError("the number of workers must be 1 or more")
        return ProcessPool(pack, self.device, workers)
