"""The frozen records that pass between the layers and out to users."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Progress = Callable[[str, int, int | None], None]
"""Called with a stage's label, the steps done, and the steps in all (None when unknown)."""

Notify = Callable[[str], None]
"""Called with one line that the user should see, such as a first run's download."""

Device = Literal["auto", "cpu", "cuda"]
Precision = Literal["year", "month", "day", "time"]
LinkMode = Literal["copy", "hardlink", "symlink"]


def quiet(*_: object) -> None:
    """The `Progress` and `Notify` of callers who want neither."""


class Box(NamedTuple):
    """A rectangle in pixels of the upright, full-size photo."""

    left: int
    top: int
    width: int
    height: int

    def overlap(self, other: Box) -> float:
        """Intersection over union."""
        across = min(self.left + self.width, other.left + other.width) - max(self.left, other.left)
        down = min(self.top + self.height, other.top + other.height) - max(self.top, other.top)
        if across <= 0 or down <= 0:
            return 0.0
        shared = across * down
        return shared / (self.width * self.height + other.width * other.height - shared)


NOWHERE = Box(0, 0, 0, 0)
"""The place in a photo of someone who is on another page of it, or later in a video."""


@dataclass(frozen=True, slots=True)
class FoundFace:
    """A face as it comes out of a photo. One that no detector saw has no descriptor."""

    box: Box
    score: float
    quality: float
    """From 0 to 1: how far the descriptor can be trusted, given size, blur, pose and score."""
    descriptor: NDArray[np.float32] | None
    """Unit length."""
    thumbnail: bytes
    """A square JPEG, or empty."""
    frame: float = 0
    """Seconds into a video, or the number of a TIFF's pages before this one."""
    scene: int = 0
    """The faces of one scene of a file are different people."""
    track: int | None = None
    """Equal for one face followed through a video. Only a track's first has a descriptor."""

    @classmethod
    def bare(cls, box: Box, frame: float = 0) -> FoundFace:
        return cls(box, 0.0, 0.0, None, b"", frame)


class Mention(NamedTuple):
    """A name that another program gave to a photo, and to no place in it."""

    name: str
    is_person: bool
    """Otherwise it is a keyword, which may be anything."""


class Sketch(NamedTuple):
    """A photo's perceptual fingerprint."""

    jpeg: bytes
    """The whole photo, tiny and grey."""
    outline: bytes
    """A few numbers to search by, the same however the photo is turned."""


@dataclass(frozen=True, slots=True)
class Region:
    """A face tag in XMP."""

    box: Box
    name: str | None


@dataclass(frozen=True, slots=True)
class Tag:
    """A name that a file's tags give to a face in the catalog."""

    face: int
    name: str
    edited: bool
    """The library knew this very file before, so a new name is a deliberate change."""


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file or folder that was left out, and why."""

    path: Path
    reason: str


@dataclass(frozen=True, slots=True)
class GroupSettings:
    """How to group. The defaults need no tuning."""

    method: Literal["whispers", "felzenszwalb"] = "whispers"
    cutoff: float | None = None
    """A cosine distance; None derives it from the pack and the library."""
    weighting: Literal["auto", "uniform", "inverse-square"] = "auto"
    seed: int = 0


@dataclass(frozen=True, slots=True)
class Appearance:
    """One photo, and who is in it: what export and `tags write` work from."""

    hash: str
    """SHA-256 of the file, in hex."""
    path: Path
    size: int
    mtime_ns: int
    online: bool
    """False when the original was not there at the last scan."""
    people: tuple[tuple[int, str | None], ...]
    """Id and name of each listed person in it."""
    seen_once: bool
    """Whether it has a face that is in no group and is not ignored."""


PeopleFilter = Literal["all", "named", "unnamed", "hidden"]
FaceFilter = Literal["all", "ungrouped", "suggested", "ignored"]


@dataclass(frozen=True, slots=True)
class Person:
    id: int
    name: str | None
    faces: int
    photos: int
    rank: float
    """PageRank over who appears with whom."""
    cover: int | None
    """The id of the face that stands for this person."""
    hidden: bool
    suggested: int
    """How many of a named person's faces wait to be confirmed."""
    born: str | None = None
    """A year, a month or a day, as the user gave it: 2023, 2023-08 or 2023-08-14."""


@dataclass(frozen=True, slots=True)
class Face:
    id: int
    photo: int
    path: Path | None
    """None only for a descriptor that was added without a file."""
    box: Box
    person: int | None
    name: str | None
    confirmed: bool
    """The user decided that this face is this person, so no grouping moves it."""
    suggested: bool
    """Grouping gave it the name, and the user has not confirmed it."""
    ignored: bool
    score: float
    quality: float
    taken: datetime | None = None
    """Its photo's date, as in `Photo`."""
    date_precision: Precision | None = None
    time: float | None = None
    """Seconds into a video."""
    page: int = 1
    """Of a TIFF."""

    @property
    def frame(self) -> float:
        """What `Library.picture` takes to show this face."""
        return self.page - 1 if self.time is None else self.time

    @property
    def state(self) -> Literal["ignored", "confirmed", "suggested", ""]:
        if self.ignored:
            return "ignored"
        return "confirmed" if self.confirmed else "suggested" if self.suggested else ""


@dataclass(frozen=True, slots=True)
class Photo:
    id: int
    hash: str
    path: Path | None
    online: bool
    width: int
    height: int
    taken: datetime | None
    """Of a date that is only a year, a month or a day, its first moment."""
    date_precision: Precision | None = None
    date_source: str | None = None
    duration: float | None = None
    """Seconds, of a video."""


@dataclass(frozen=True, slots=True)
class Decision:
    """One step of undo."""

    id: int
    what: str
    at: datetime


@dataclass(frozen=True, slots=True)
class BirthReport:
    """What became of a person's faces in photos that were taken before their birth date."""

    person: Person
    released: tuple[Face, ...]
    kept: tuple[Face, ...]
    """The confirmed ones. Either they are someone else, or a date is wrong."""


@dataclass(frozen=True, slots=True)
class Suggestion:
    """Is `other`, or `other_face` where that is in no group, the same as `person`?"""

    person: Person
    face: int
    other: Person | None
    other_face: int
    distance: float


@dataclass(frozen=True, slots=True)
class NameSuggestion:
    """Other programs give this name to many of the photos that an unnamed person is in."""

    person: Person
    face: int
    name: str
    photos: int
    among: int
    """The person's photos that have any names."""


@dataclass(frozen=True, slots=True)
class OutsidePhoto:
    """A photo whose faces are to be named, and which does not join the library."""

    path: Path
    faces: tuple[FoundFace, ...]
    taken: datetime | None
    """Only a trusted date."""


@dataclass(frozen=True, slots=True)
class Match:
    """A face in a photo outside the library. A stranger has no person and no name."""

    path: Path
    box: Box
    person: int | None
    name: str | None
    distance: float | None
    """To the nearest known person, if there is any."""
    time: float | None = None
    """Seconds into a video, where each face that was followed is one match."""
    page: int = 1


@dataclass(frozen=True, slots=True)
class Recognition:
    matches: tuple[Match, ...]
    faceless: tuple[Path, ...]
    skipped: tuple[Skipped, ...]


@dataclass(frozen=True, slots=True)
class Enrolment:
    person: Person
    used: int
    skipped: tuple[Skipped, ...]


@dataclass(frozen=True, slots=True)
class PackInUse:
    name: str
    fingerprint: str
    match_distance: float


@dataclass(frozen=True, slots=True)
class ScanReport:
    """Each file met is counted once: analysed, known, unchanged, skipped or one of the others."""

    analysed: int
    known: int
    """Files whose content the library already had: moved photos, copies, changed sidecars."""
    unchanged: int
    skipped: tuple[Skipped, ...]
    others: dict[str, int]
    """Videos, sidecars and so on, by kind."""
    faces: int
    """In the analysed photos."""
    tagged: int
    """Faces that took a name from their tags."""
    unread_tags: tuple[Skipped, ...]
    """Sidecars, or photos, whose tags could not be read. The photos were scanned all the same."""
    offline: int
    deleted: int
    versions: int = 0
    """Photos that turned out to be a copy or an edit of another."""
    videos: int = 0
    """How many of the analysed, known and unchanged files are videos."""
    damaged: tuple[Path, ...] = ()
    """Videos that were analysed as far as they could be read."""
    from_picasa: int = 0
    """Those of the tagged faces that took their name from Picasa's lists."""
    mentioned: int = 0
    """Photos that name people without saying where they are."""


@dataclass(frozen=True, slots=True)
class GroupReport:
    """How the last full grouping went."""

    settings: GroupSettings
    cutoff: float
    faces: int
    cluster_counts: tuple[int, ...]
    """The number of labels after each sweep of Chinese Whispers."""


@dataclass(frozen=True, slots=True)
class Status:
    library: Path
    pack: PackInUse | None
    cutoff: float | None
    photos: int
    files: int
    offline: int
    faces: int
    waiting: int
    """Faces that `group` has not placed yet."""
    people: int
    named: int
    seen_once: int
    outdated: int
    """Files that another pack described, and that the next scan of them describes again."""
    skipped: tuple[Skipped, ...]
