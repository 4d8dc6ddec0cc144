"""What all of a library's methods share: its folder, its catalog, its pack and its lock."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from facefold.catalog import listings, paths, photos, settings
from facefold.catalog.schema import open_catalog
from facefold.errors import CatalogError, ModelError, NotFoundError
from facefold.files import located
from facefold.people import dump
from facefold.records import (
    Device,
    GroupReport,
    GroupSettings,
    Notify,
    PackInUse,
    Person,
    Photo,
    Progress,
    quiet,
)

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from facefold.vision.packs import Pack

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]

OWN_PACK = "own descriptors"


def all_located(given: Paths) -> list[Path]:
    several = [given] if isinstance(given, str | os.PathLike) else given
    return list(dict.fromkeys(map(located, several)))


class Core:
    def __init__(
        self,
        folder: PathLike | None = None,
        *,
        model: PathLike | None = None,
        device: Device = "auto",
        progress: Progress = quiet,
        notify: Notify = quiet,
    ) -> None:
        """Open the library in `folder`, or create it.

        The folder defaults to `FACEFOLD_LIBRARY`, then to the platform's user data folder. A new
        library takes the pack `model`, else `FACEFOLD_MODEL`, else the default, and remembers it.
        """
        if not (folder := folder or os.environ.get("FACEFOLD_LIBRARY")):
            from platformdirs import user_data_path

            folder = user_data_path("facefold", appauthor=False)
        self.folder = located(folder)
        self.device = device
        self.progress = progress
        self.notify = notify
        self._model = model
        self._db = open_catalog(self.folder)

    def close(self) -> None:
        # The decisions are safe in the catalog already, so a spare that fails is no failure.
        with closing(self._db), suppress(OSError, CatalogError):
            if dump.spare_is_due(self._db):
                self.keep_spare()

    def keep_spare(self) -> None:
        """Update the copy of the decisions that the library keeps beside its catalog.

        This does nothing while a job runs, rather than wait for it.
        """
        with suppress(TimeoutError), self._lock.acquire(blocking=False):
            dump.keep_spare(self._db)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def pack_name(self) -> str | None:
        used = settings.pack(self._db)
        return used.name if used else None

    def last_grouping(self) -> GroupReport | None:
        if not (last := settings.get(self._db, "grouping")):
            return None
        how, cutoff = GroupSettings(**last["settings"]), last["calibration"]["cutoff"]
        return GroupReport(how, cutoff, last["faces"], tuple(last["cluster_counts"]))

    def device_in_use(self) -> str:
        """Where the networks run: "cpu" or "cuda"."""
        from facefold.vision.runtime import resolve_device

        return resolve_device(self.device)

    @cached_property
    def _lock(self) -> BaseFileLock:
        from filelock import FileLock

        return FileLock(self.folder / "jobs.lock", mode=0o600)

    @contextmanager
    def _job(self) -> Iterator[None]:
        """Scans and groupings take turns. Decisions and listings never wait for them."""
        try:
            self._lock.acquire(blocking=False)
        except TimeoutError:
            self.notify("Waiting for another scan or grouping of this library to end.")
            self._lock.acquire()
        try:
            yield
        finally:
            self._lock.release()

    def _pack(self) -> Pack:
        """The pack to run, which is the one that described the faces so far."""
        from facefold.vision.packs import find_pack

        used = settings.pack(self._db) if photos.any_at_all(self._db) else None
        if used and used.name == OWN_PACK:
            raise ModelError("this library holds your own descriptors, so it cannot read photos")
        chosen = None if used else os.environ.get("FACEFOLD_MODEL")
        pack = find_pack(self._model or chosen or self.pack_name(), self.notify)
        if used and used.fingerprint != pack.fingerprint:
            what = "its files have changed" if used.name == pack.name else f"not {pack.name}"
            raise ModelError(
                f"this library uses the pack {used.name}, {what}. To switch and keep every "
                f"decision, run: facefold models use {pack.name}"
            )
        self._adopt(pack)
        return pack

    def _adopt(self, pack: Pack) -> None:
        new = PackInUse(pack.name, pack.fingerprint, pack.match_distance)
        if new != settings.pack(self._db):
            settings.set_pack(self._db, new)

    def _pack_in_use(self) -> PackInUse:
        if used := settings.pack(self._db):
            return used
        raise NotFoundError(f"the library {self.folder} is empty: run `facefold scan PHOTOS` first")

    def _person(self, person: int) -> Person:
        return listings.persons(self._db, [person])[0]

    def _photo(self, photo: int | PathLike) -> Photo:
        number = photo if isinstance(photo, int) else paths.photo_at(self._db, located(photo))
        if number is None or (found := listings.photo(self._db, number)) is None:
            raise NotFoundError(f"the library has no photo {photo}")
        return found
