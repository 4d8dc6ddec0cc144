"""Names to XMP sidecars, for a whole library."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from facefold.errors import ExportError, PhotoError
from facefold.files import NO_ROOM, is_in_cloud, remove_partials
from facefold.photos import write_regions
from facefold.photos.companions import companions_by_photo
from facefold.photos.face_tags import IN_A_BUNDLE
from facefold.photos.formats import RAW_SUFFIXES
from facefold.photos.other_libraries import bundle_around
from facefold.photos.sidecars import suffix_of
from facefold.records import Progress, Region, Skipped, quiet
from facefold.wording import count


@dataclass(frozen=True, slots=True)
class TagReport:
    """Each photo is in one of the three."""

    written: tuple[Path, ...]
    """The photos whose sidecar changed, or would."""
    unchanged: int
    skipped: tuple[Skipped, ...]
    unconfirmed: int = 0
    """Faces that show a name and were not written, since they wait to be confirmed."""

    def problems(self) -> list[Skipped]:
        """`skipped`, with one entry for all of an unplugged drive, or of an Apple library."""
        places: Counter[Skipped] = Counter()
        missing, bundle = cache(_missing_above), cache(bundle_around)
        alone = []
        for one in self.skipped:
            if top := missing(one.path.parent):
                places[Skipped(top, "not there now; is its drive plugged in?")] += 1
            elif one.reason == IN_A_BUNDLE and (top := bundle(one.path.parent)):
                places[Skipped(top, one.reason)] += 1
            else:
                alone.append(one)
        whole = (Skipped(p.path, f"{count(n, 'photo')} {p.reason}") for p, n in places.items())
        return [*whole, *alone]


def _missing_above(folder: Path) -> Path | None:
    """The highest folder that is gone, or the empty one that a drive is mounted on."""
    gone = None
    for each in (folder, *folder.parents):
        if each.is_dir():
            return gone if _listing(each) else each
        gone = each
    return gone


def _listing(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _raw_halves(folder: Path) -> dict[str, Path]:
    """By the name of their photo. One that is only in the cloud is left alone."""
    halves = {}
    for photo, parts in companions_by_photo(_listing(folder)).items():
        for path in (folder / part for part in parts if suffix_of(part) in RAW_SUFFIXES):
            with suppress(OSError):
                halves.update({} if is_in_cloud(path.stat()) else {photo: path})
    return halves


def write_tags(
    items: Iterable[tuple[Path, Sequence[Region]]],
    *,
    dry_run: bool = False,
    progress: Progress = quiet,
) -> TagReport:
    """Bring each photo's sidecar up to date. No regions means: withdraw what we wrote before."""
    photos = list(items)
    if not dry_run:
        for folder in {path.parent for path, _ in photos}:
            if not bundle_around(folder):
                remove_partials(folder)
    halves = lru_cache(maxsize=64)(_raw_halves)
    written, skipped = [], []
    for done, (path, regions) in enumerate(photos):
        progress("Writing tags", done, len(photos))
        try:
            if write_regions(
                path, regions, dry_run=dry_run, raw=halves(path.parent).get(path.name)
            ):
                written.append(path)
        except PhotoError as error:
            if getattr(error.__cause__, "errno", None) in NO_ROOM:
                raise ExportError(
                    f"{path.parent}: {error}. Free some space and run the command again"
                ) from error
            skipped.append(Skipped(path, str(error)))
    progress("Writing tags", len(photos), len(photos))
    return TagReport(tuple(written), len(photos) - len(written) - len(skipped), tuple(skipped))
