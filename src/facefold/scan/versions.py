"""Whether a file is still the photo that was scanned."""

import os
from collections.abc import Sequence
from pathlib import Path

from facefold.catalog import paths, photos
from facefold.catalog.database import Database
from facefold.catalog.queries import NamedFile
from facefold.errors import InputError, PhotoError
from facefold.files import is_in_cloud, mtime_of, reason_for
from facefold.photos import PhotoFile, Picture, open_photo, read_bytes, walk
from facefold.photos.formats import MAX_PAGES, is_video
from facefold.photos.kinds import touched_of, was_touched
from facefold.records import Skipped
from facefold.scan.examine import content_hash, file_hash

CHANGED = "changed since it was scanned; scan it again"


def reopen(db: Database, photo: int, frame: float = 0) -> Picture:
    """From the first file that still holds it. A video is too long to hash, so its size must do."""
    stored = photos.by_id(db, photo)
    assert stored is not None
    duration = photos.facts_of(db, stored).duration
    if not 0 <= frame <= (MAX_PAGES if duration is None else duration):
        raise InputError(f"it has no frame at {frame:g}")
    problem = "the photo has no file"
    for path in paths.paths_of(db, photo):
        try:
            if duration is not None:
                if path.stat().st_size == stored.size:
                    return open_frame(path, frame, duration)
            elif content_hash(data := read_bytes(path)) == stored.hash:
                return open_photo(data, int(frame))
            problem = f"{path} has {CHANGED}"
        except (OSError, PhotoError) as error:
            problem = f"{path}: {reason_for(error) if isinstance(error, OSError) else error}"
    raise PhotoError(problem)


def open_frame(path: Path, frame: float, duration: float | None = None) -> Picture:
    if not is_video(path.name):
        return open_photo(path, int(frame))
    from facefold.photos.video import frame_at

    return frame_at(path, frame, duration)


def unchanged(files: Sequence[NamedFile]) -> tuple[list[NamedFile], list[Skipped]]:
    """The files that are as they were scanned, and what is wrong with the rest."""
    current, stale = [], []
    for file in files:
        try:
            status = file.path.stat()
            is_same = (status.st_size, mtime_of(status)) == (file.size, file.mtime_ns)
            # Some programs keep the size and the date, and on Windows may leave no trace at all.
            now = touched_of(status, status.st_ino)
            if is_in_cloud(status):
                raise PhotoError("only in the cloud; download it first")
            if is_same and (os.name == "nt" or was_touched(file.touched, now)):
                is_same = file_hash(file.path) == file.hash
        except (OSError, PhotoError) as error:
            reason = reason_for(error) if isinstance(error, OSError) else str(error)
            stale.append(Skipped(file.path, reason))
            continue
        if is_same:
            current.append(file)
        else:
            stale.append(Skipped(file.path, CHANGED))
    return current, stale


def sidecar_stamps(files: Sequence[Path]) -> dict[Path, str]:
    return {
        one.path: one.sidecar_stamp
        for one in walk(files, videos=True)
        if isinstance(one, PhotoFile)
    }
