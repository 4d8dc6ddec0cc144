"""The work on one file, the same in a local process and on a Dask worker."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from facefold import photos
from facefold.catalog.photos import PhotoFacts
from facefold.errors import ModelError, PhotoError
from facefold.photos.dating import date_inside
from facefold.photos.overlap import pair_boxes
from facefold.records import Box, FoundFace, Sketch, Skipped

if TYPE_CHECKING:
    from facefold.vision.networks import Networks


class Task(NamedTuple):
    path: Path
    known: str | None = None
    """If the file has this hash, its faces are stored already and only its tags are wanted."""
    joins: bool = True
    """It joins the library, which wants its tags and its sketch too."""
    boxes: tuple[Box, ...] = ()
    """The faces of the known photo, to check its tags against."""
    sketched: bool = False
    """The known photo has a sketch."""


class Findings(NamedTuple):
    facts: PhotoFacts
    faces: list[FoundFace] | None
    """None for a known photo."""
    tags: list[tuple[str, FoundFace]]
    unread_tags: Sequence[Skipped] = ()
    sketch: Sketch | None = None
    moment: datetime | None = None
    """What the camera's clock showed, which tells the shots of a burst apart."""


class Failure(NamedTuple):
    reason: str
    lasting: bool
    """The same bytes would fail again, so later scans need not try."""


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def facts_of(data: bytes, picture: photos.Picture) -> PhotoFacts:
    date = date_inside(picture.date, picture.xmp)
    return PhotoFacts(content_hash(data), len(data), picture.width, picture.height, date)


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
    from facefold.photos.sketches import sketch_of
    from facefold.vision.faces import face_at, find_faces

    picture = photos.open_photo(data)
    facts = facts_of(data, picture)
    faces = None if facts.hash == task.known else find_faces(picture, networks)
    if not task.joins:
        return Findings(facts, faces, [])
    sketch = None if faces is None and task.sketched else sketch_of(picture)
    boxes = task.boxes if faces is None else [face.box for face in faces]
    unread: list[Skipped] = []
    regions = photos.read_regions(picture, task.path, unreadable=unread.append)
    named = [(region.name, region.box) for region in regions if region.name]
    detected = pair_boxes([box for _, box in named], boxes)
    # Pixels are read only for a tag on a face that the detector has missed.
    tags = [
        (name, FoundFace.bare(box) if i in detected else face_at(picture, box))
        for i, (name, box) in enumerate(named)
    ]
    is_timed = picture.date and picture.date.source in ("camera", "stated", "unset clock")
    moment = picture.date.taken if picture.date and is_timed else None
    return Findings(facts, faces, tags, unread, sketch, moment)
