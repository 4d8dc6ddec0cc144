"""What an older release did not store, filled in from the files without describing a face again."""

from collections.abc import Sequence
from pathlib import Path

from facefold.catalog import paths, photos
from facefold.catalog.database import Database
from facefold.errors import PhotoError
from facefold.photos import open_photo
from facefold.photos.dates import PhotoDate
from facefold.photos.formats import format_of
from facefold.photos.reading import open_regular
from facefold.records import Progress

_BATCH = 500
_HEAD_BYTES = 2**17


def fill_in_date_sources(db: Database, roots: Sequence[Path], progress: Progress) -> None:
    """A file that cannot be read now keeps its untrusted date until a later scan."""
    scanned = set(roots)
    files = [
        file
        for file in paths.without_date_source(db)
        if file.path in scanned or not scanned.isdisjoint(file.path.parents)
    ]
    for start in range(0, len(files), _BATCH):
        progress("Reading dates", start, len(files))
        found = [(file.photo, _date_of(file)) for file in files[start : start + _BATCH]]
        with db.writing():
            for photo, date in found:
                if date:
                    photos.set_date_source(db, photo, date.source)


def _date_of(file: paths.PhotoAt) -> PhotoDate | None:
    try:
        with open_regular(file.path) as (opened, status):
            if (status.st_size, status.st_mtime_ns) != (file.size, file.mtime_ns):
                return None
            head = opened.read(_HEAD_BYTES)
        return _from_head(head) or open_photo(file.path).date
    except (OSError, PhotoError):
        return None


def _from_head(head: bytes) -> PhotoDate | None:
    """A JPEG's metadata comes before its pixels, which need not be read from the disk at all."""
    try:
        return open_photo(head).date if format_of(head) == "JPEG" else None
    except PhotoError:
        return None
