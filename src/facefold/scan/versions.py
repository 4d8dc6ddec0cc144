"""Whether a file is still the photo that was scanned."""

import os
from collections.abc import Sequence
from pathlib import Path

from facefold.catalog.photos import PhotoFacts
from facefold.catalog.queries import NamedFile
from facefold.errors import PhotoError
from facefold.files import is_in_cloud, mtime_of, reason_for
from facefold.photos import PhotoFile, Picture, open_photo, read_bytes, walk
from facefold.photos.kinds import touched_of, was_touched
from facefold.records import Skipped
from facefold.scan.examine import content_hash, file_hash

CHANGED = "changed since it was scanned; scan it again"


def reopen(digest: str, places: Sequence[Path], page: int = 0) -> Picture:
    """From the first file that still holds the photo."""
    problem = "the photo has no file"
    for path in places:
        try:
            data = read_bytes(path)
        except PhotoError as error:
            problem = f"{path}: {error}"
            continue
        if content_hash(data) == digest:
            return open_photo(data, page)
        problem = f"{path} has {CHANGED}"
    raise PhotoError(problem)


def frame_of(video: PhotoFacts, places: Sequence[Path], time: float) -> Picture:
    """From the first file of the video's size. Hashing it would take too long."""
    from facefold.photos.video import frame_at

    problem = "the video has no file"
    for path in places:
        try:
            if path.stat().st_size == video.size:
                return frame_at(path, time, video.duration)
            problem = f"{path} has {CHANGED}"
        except OSError as error:
            problem = f"{path}: {reason_for(error)}"
    raise PhotoError(problem)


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


def sidecar_stamps(photos: Sequence[Path]) -> dict[Path, str]:
    return {
        one.path: one.sidecar_stamp
        for one in walk(photos, videos=True)
        if isinstance(one, PhotoFile)
    }
