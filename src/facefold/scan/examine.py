"""The work on one file, the same in a local process and on a Dask worker."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from facefold import photos
from facefold.catalog.photos import PhotoFacts
from facefold.errors import ModelError, PhotoError
from facefold.records import FoundFace

if TYPE_CHECKING:
    from facefold.vision.parts import Networks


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
    tag_problem: str | None = None


class Failure(NamedTuple):
    reason: str
    lasting: bool
    """The same bytes would fail again, so later scans need not try."""


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def examine(task: Task, networks: Networks) -> Findings | Failure:
    try:
        data = photos.read_bytes(task.path)
    except PhotoError as error:
        return Failure(str(error), lasting=False)
    try:
        return _findings(task, data, networks)
    except PhotoError as error:
        return Failure(str(error), lasting=True)
    except ModelError:
        raise
    except Exception as error:  # Whatever one odd file sets off must not end a scan of 100,000.
        return Failure(f"could not be analysed ({error!r})", lasting=False)


def _findings(task: Task, data: bytes, networks: Networks) -> Findings:
    from facefold.scan.analyze import face_at, find_faces

    picture = photos.open_photo(data)
    facts = PhotoFacts(content_hash(data), len(data), picture.width, picture.height, picture.taken)
    faces = None if facts.hash == task.known else find_faces(picture, networks)
    try:
        regions = photos.read_regions(picture, task.path) if task.tags else []
    except PhotoError as error:
        return Findings(facts, faces, [], str(error))
    tags = [(region.name, face_at(picture, region.box)) for region in regions if region.name]
    return Findings(facts, faces, tags)
