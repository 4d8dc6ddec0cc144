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
    """A square JPEG."""


@dataclass(frozen=True, slots=True)
class Region:
    """A face tag in XMP."""

    box: Box
    name: str | None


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
