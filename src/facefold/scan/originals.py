"""Going back to a catalogued file, whose boxes mean nothing if its content has changed."""

from collections.abc import Sequence
from pathlib import Path

from facefold.catalog.casts import NamedFile
from facefold.errors import PhotoError
from facefold.photos import PhotoFile, Picture, open_photo, read_bytes, walk
from facefold.photos.reading import reason_for
from facefold.records import Skipped
from facefold.scan.examine import content_hash


def reopen(digest: str, places: Sequence[Path]) -> Picture:
    """From the first file that still holds the photo."""
    problem = "the photo has no file"
    for path in places:
        try:
            data = read_bytes(path)
        except PhotoError as error:
            problem = f"{path}: {error}"
            continue
        if content_hash(data) == digest:
            return open_photo(data)
        problem = f"{path} has changed since it was scanned; scan it again"
    raise PhotoError(problem)


def unchanged(files: Sequence[NamedFile]) -> tuple[list[NamedFile], list[Skipped]]:
    """The files that are as they were scanned, and what is wrong with the rest."""
    current, stale = [], []
    for file in files:
        try:
            status = file.path.stat()
        except OSError as error:
            stale.append(Skipped(file.path, reason_for(error)))
            continue
        if (status.st_size, status.st_mtime_ns) == (file.size, file.mtime_ns):
            current.append(file)
        else:
            stale.append(Skipped(file.path, "changed since it was scanned; scan it again"))
    return current, stale


def sidecar_stamps(photos: Sequence[Path]) -> dict[Path, str]:
    return {one.path: one.sidecar_stamp for one in walk(photos) if isinstance(one, PhotoFile)}
