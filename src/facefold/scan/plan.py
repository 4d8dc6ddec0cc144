"""Comparing the folders with the catalog, to learn what a scan has to read. No photo is read."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from facefold.catalog import paths
from facefold.catalog.database import Database
from facefold.catalog.paths import KnownFile
from facefold.errors import NotFoundError
from facefold.files import is_gone
from facefold.photos import Other, PhotoFile, walk
from facefold.photos.formats import is_video
from facefold.photos.kinds import ONLY_IN_ICLOUD, peek, was_touched
from facefold.photos.sidecars import PICASA_FILES
from facefold.records import Progress, Skipped


@dataclass
class ScanPlan:
    read: list[PhotoFile] = field(default_factory=list)
    unchanged: int = 0
    alike: dict[Path, KnownFile] = field(default_factory=dict)
    """Those to read whose size, date and sidecars are as they were."""
    relinked: dict[Path, str] = field(default_factory=dict)
    """Unchanged files, each with a new value of `touched`."""
    skipped: list[Skipped] = field(default_factory=list)
    others: Counter[str] = field(default_factory=Counter)
    back: list[Path] = field(default_factory=list)
    """Unchanged files that were offline."""
    offline: list[Path] = field(default_factory=list)
    deleted: list[Path] = field(default_factory=list)
    old_failures: list[bytes] = field(default_factory=list)
    unchanged_videos: int = 0
    peeks: dict[bytes, tuple[str, str]] = field(default_factory=dict)
    """The files that had to be opened to learn what they are."""
    old_peeks: dict[bytes, tuple[str, str]] = field(default_factory=dict)
    """What earlier scans learnt so. Once the walk is over, only of files that are gone."""

    def peek(self, path: Path, stamp: str) -> str:
        key = os.fsencode(path)
        was, kind = self.old_peeks.pop(key, ("", ""))
        if was != stamp and (kind := peek(path)):
            self.peeks[key] = (stamp, kind)
        return kind

    def add_alike(self, file: PhotoFile, was: KnownFile) -> None:
        if was.touched != file.touched:
            if was_touched(was.touched, file.touched):
                self.alike[file.path] = was
                self.read.append(file)
                return
            self.relinked[file.path] = file.touched
        self.unchanged += 1
        self.unchanged_videos += is_video(file.path.name)
        if not was.online:
            self.back.append(file.path)


def failure_stamp(file: PhotoFile) -> str:
    """Equal as long as trying a failed file again would be pointless."""
    return f"{file.size} {file.mtime_ns} {_reads_raw()}"


@cache
def _reads_raw() -> bool:
    return find_spec("rawpy") is not None


def plan_scan(
    db: Database,
    roots: Sequence[Path],
    fingerprint: str,
    *,
    exclude: Sequence[str],
    skip: Sequence[Path],
    retry: bool,
    videos: bool,
    download: bool,
    progress: Progress,
) -> ScanPlan:
    plan, known, failed = ScanPlan(), {}, {}
    reachable = []
    for root in roots:
        below = paths.files_under(db, root)
        known.update(below)
        failed.update(paths.failures_under(db, root))
        plan.old_peeks.update(paths.peeks_under(db, root))
        if os.path.exists(root):  # noqa: PTH110
            reachable.append(root)
        elif not below:
            raise NotFoundError(f"there is no file or folder {root}")

    files = walk(
        reachable, exclude=exclude, skip=skip, videos=videos, cloud=download, peek=plan.peek
    )
    for count, found in enumerate(files):
        if count % 256 == 0:
            progress("Looking for photos", count, None)
        if isinstance(found, Other):
            if found.kind != "exported":
                plan.others[found.kind] += 1
            if found.kind == "cloud":  # It keeps its faces, though an older Mac shows no file.
                known.pop(os.fsencode(found.path), None)
        elif isinstance(found, Skipped):
            plan.skipped.append(found)
            if found.reason == ONLY_IN_ICLOUD:
                known.pop(os.fsencode(found.path), None)
        else:
            key = os.fsencode(found.path)
            was = known.pop(key, None)
            state = (found.size, found.mtime_ns, found.sidecar_stamp)
            # Picasa's names may be in a list of contacts that was missing the last time.
            again = retry and any(side.name in PICASA_FILES for side in found.sidecars)
            if was and was[:3] == state and was.fingerprint == fingerprint and not again:
                plan.add_alike(found, was)
            elif key in failed and not retry and failed[key][1] == failure_stamp(found):
                plan.skipped.append(Skipped(found.path, failed.pop(key)[0]))
            else:
                plan.read.append(found)
    plan.old_failures = list(failed)
    _sort_out_missing(plan, list(map(paths.as_path, known)))
    return plan


def _sort_out_missing(plan: ScanPlan, unseen: Sequence[Path]) -> None:
    """A file was deleted if its folder is there without it. Otherwise its drive may be away."""
    has_files = cache(_has_files)
    for path in unseen:
        if os.path.exists(path):  # noqa: PTH110
            continue  # Only excluded from this scan.
        deleted = has_files(path.parent) and is_gone(path)
        (plan.deleted if deleted else plan.offline).append(path)


def _has_files(folder: Path) -> bool:
    try:
        with os.scandir(folder) as entries:
            return any(entries)
    except OSError:
        return False
