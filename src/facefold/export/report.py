"""What an export did, or would do."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from facefold.records import Skipped

Action = Literal["write", "move", "remove"]


class Change(NamedTuple):
    """One file in OUT. The paths are strings, since there may be 100,000 changes."""

    action: Action
    path: str
    source: str
    """Its original; for a move, where it was before."""


@dataclass(frozen=True, slots=True)
class ExportReport:
    """`photos` = `exported` + `duplicates` + `without_people` + `not_exported`."""

    photos: int
    """The originals that this export covers."""
    exported: int
    """Those that are now in the folder of everyone in them."""
    duplicates: int
    """Byte-identical copies of another original, which stands for them."""
    without_people: int
    not_exported: int
    """Those missing from a folder. `skipped` says why."""

    written: int
    """Photo files in OUT, like the next three: a photo of two people counts twice."""
    moved: int
    unchanged: int
    removed: int
    sidecars: int
    """Sidecars written, moved or removed."""

    folders: dict[str, int]
    """The name of each folder, with the number of these photos in it."""
    changes: tuple[Change, ...]
    skipped: tuple[Skipped, ...]
    """Originals and sidecars that could not be exported."""
    kept: tuple[Skipped, ...]
    """Files in OUT that were edited, or are out of date but may not be removed."""
