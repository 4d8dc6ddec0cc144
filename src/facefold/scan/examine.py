"""The work on one file, the same in a local process and on a Dask worker."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from facefold import photos
from facefold.catalog.photos import PhotoFacts
from facefold.errors import ModelError, PhotoError
from facefold.photos.overlap import pair_boxes
from facefold.records import FoundFace, Skipped

if TYPE_CHECKING:
    from facefold.vision.networks import Networks


class Task(NamedTuple):
    path: Path
    known: str | None = None
    """If the file has this hash, its faces are stored already and only its tags are wanted."""
    tags: bool = True


class Findings(NamedTuple):
    facts: PhotoFacts
    faces: list[FoundFace] | None
    """None for a known photo."""
    tags: list[tuple[str, FoundFace]]
    unread_tags: Sequence[Skipped] = ()


class Failure(NamedTuple):
    reason: str
    lasting: bool
    """The same bytes would fail again, so later scans need not try."""


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def facts_of(data: bytes, picture: photos.Picture) -> PhotoFacts:
    taken, source = picture.date or (None, None)
    return PhotoFacts(content_hash(data), len(data), picture.width, picture.height, taken, source)


def examine(task: Task, networks: Networks) -> Findings | Failure:
    try:
        data = photos.read_bytes(task.path)
    except PhotoError as error:
        return Failure(str(error), lasting=False)
    try:
        return _findings(task, data, networks)
    except PhotoError as error:
        return Failure(str(error), lasting=not isinstance(error.__cause__, MemoryError))
    except ModelError:
        raise
    except Exception as error:  # Whatever one odd file sets off must not end a scan of 100,000.
        return Failure(f"could not be analysed ({error!r})", lasting=False)


def _findings(task: Task, data: bytes, networks: Networks) -> Findings:
    from facefold.vision.faces import face_at, find_faces

    picture = photos.open_photo(data)
    facts = facts_of(data, picture)
    faces = None if facts.hash == task.known else find_faces(picture, networks)
    unread: list[Skipped] = []
    regions = photos.read_regions(picture, task.path, unreadable=unread.append) if task.tags else []
    named = [(region.name, region.box) for region in regions if region.name]
    detected = pair_boxes([box for _, box in named], [face.box for face in faces or ()])
    # Pixels are read only for a tag on a face that the detector has just missed.
    tags = [
        (name, FoundFace.bare(box) if faces is None or i in detected else face_at(picture, box))
        for i, (name, box) in enumerate(named)
    ]
    return Findings(facts, faces, tags, unread)
