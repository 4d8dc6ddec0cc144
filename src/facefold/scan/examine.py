"""The work on one file, the same in a local process and on a Dask worker."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from facefold import photos
from facefold.catalog.photos import PhotoFacts
from facefold.errors import ModelError, PhotoError
from facefold.files import reason_for
from facefold.photos.dating import date_inside
from facefold.photos.formats import is_video
from facefold.photos.names_in import picasa_regions, read_mentions
from facefold.photos.overlap import pair_boxes
from facefold.photos.reading import CHANGING, open_regular
from facefold.records import Box, FoundFace, Mention, Sketch, Skipped, quiet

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
    names: frozenset[str] = frozenset()
    """Those that the file's tags have given before."""
    sketched: bool = False
    """The known photo has a sketch."""
    sidecars: tuple[Path, ...] = ()
    facts: PhotoFacts | None = None
    """Those of a known video, which then need not be opened."""
    keep: tuple[tuple[float, Box], ...] = ()
    """The faces of a video that decisions refer to, each with its time."""
    threads: int = 1
    """For decoding a video."""


class Findings(NamedTuple):
    facts: PhotoFacts
    faces: list[FoundFace] | None
    """None for a known photo."""
    tags: list[tuple[str, FoundFace]]
    unread_tags: Sequence[Skipped] = ()
    sketch: Sketch | None = None
    moment: datetime | None = None
    """What the camera's clock showed, which tells the shots of a burst apart."""
    mentions: Sequence[Mention] | None = None
    """None if they were not looked for."""
    from_picasa: int = 0
    """How many of the tags, at their end."""
    damaged: bool = False


class Failure(NamedTuple):
    reason: str
    lasting: bool
    """The same bytes would fail again, so later scans need not try."""


def content_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def file_hash(path: Path) -> str:
    """The same for a file of any length. Raises `PhotoError`."""
    try:
        with open_regular(path) as (file, _):
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise PhotoError(reason_for(error)) from error


def facts_of(data: bytes, picture: photos.Picture) -> PhotoFacts:
    date = date_inside(picture.date, picture.xmp)
    return PhotoFacts(content_hash(data), len(data), picture.width, picture.height, date)


def examine(
    task: Task, networks: Networks, tick: Callable[[float], None] = quiet
) -> Findings | Failure:
    """`tick` is told how much of a long file is done."""
    try:
        data = None if is_video(task.path.name) else photos.read_bytes(task.path)
    except PhotoError as error:
        return Failure(str(error), lasting=False)
    try:
        if data is None:
            return _of_video(task, networks, tick)
        return _findings(task, data, networks, tick)
    except PhotoError as error:
        # A decoder's own errors may be OSErrors too, but carry no number.
        cause = error.__cause__
        passing = isinstance(cause, MemoryError) or (
            isinstance(cause, OSError) and bool(cause.errno)
        )
        return Failure(str(error), lasting=not passing and str(error) != CHANGING)
    except ModelError:
        raise
    except Exception as error:  # Whatever one odd file sets off must not end a scan of 100,000.
        return Failure(f"could not be analysed ({error!r})", lasting=False)


def _of_video(task: Task, networks: Networks, tick: Callable[[float], None]) -> Findings:
    from facefold.scan.frames import watch

    mentions = read_mentions(None, task.path, task.sidecars)
    if task.facts:
        return Findings(task.facts, None, [], mentions=mentions)
    facts, faces, damaged = watch(task.path, networks, task.keep, task.threads, tick)
    return Findings(facts, faces, [], mentions=mentions, damaged=damaged)


def _findings(
    task: Task, data: bytes, networks: Networks, tick: Callable[[float], None]
) -> Findings:
    from facefold.photos.sketches import sketch_of
    from facefold.scan.frames import on_later_pages
    from facefold.vision.faces import face_at, find_faces

    picture = photos.open_photo(data)
    facts = facts_of(data, picture)
    # An earlier release read only the first page, and one page is no sketch of the file.
    is_single = picture.pages == 1
    faces = None if facts.hash == task.known and is_single else find_faces(picture, networks)
    boxes = task.boxes if faces is None else [face.box for face in faces]
    if faces is not None:
        faces += on_later_pages(data, picture.pages, networks, tick)
    if not task.joins:
        return Findings(facts, faces, [])
    sketch = None if (faces is None and task.sketched) or not is_single else sketch_of(picture)
    unread: list[Skipped] = []
    regions = photos.read_regions(
        picture, task.path, faces=boxes, met=task.names, unreadable=unread.append
    )
    named = [(region.name, region.box) for region in regions if region.name]
    picasa = picasa_regions(picture, task.path, task.sidecars, boxes, unread.append)
    taken = pair_boxes([region.box for region in picasa], [box for _, box in named])
    more = [(one.name, one.box) for i, one in enumerate(picasa) if one.name and i not in taken]
    named += more
    detected = pair_boxes([box for _, box in named], boxes)
    # Pixels are read only for a tag on a face that the detector has missed.
    tags = [
        (name, FoundFace.bare(box) if i in detected else face_at(picture, box))
        for i, (name, box) in enumerate(named)
    ]
    is_timed = picture.date and picture.date.source in ("camera", "stated", "unset clock")
    moment = picture.date.taken if picture.date and is_timed else None
    mentions = read_mentions(picture, task.path, task.sidecars)
    return Findings(facts, faces, tags, unread, sketch, moment, mentions, len(more))
