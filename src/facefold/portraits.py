"""A folder of portraits as the grey images of one size that eigenfaces take."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from facefold.eigenfaces import fit_eigenfaces, grey, mask_backdrop
from facefold.errors import InputError, PhotoError, photo_as_input
from facefold.photos import PhotoFile, open_photo, walk
from facefold.records import Notify, Skipped, quiet

MOST_PORTRAITS = 10_000
MOST_VALUES = 400_000_000

Colour = Sequence[int]


@dataclass(frozen=True, eq=False)
class Portraits:
    paths: list[Path]
    people: list[str]
    """The subfolder that each lies in, or "" for none."""
    images: NDArray[np.float32]
    """(n, height, width), from 0 to 255."""


class NamingScore(NamedTuple):
    correct: int
    tested: int
    components: int

    @property
    def accuracy(self) -> float:
        return self.correct / self.tested


def read_portraits(
    folder: Path, *, side: int = 128, backdrop: Colour | None = None, notify: Notify = quiet
) -> Portraits:
    """Every photo under `folder`, at the commonest size once none is longer than `side`."""
    folder = folder.absolute()
    paths = []
    for found in walk([folder]):
        if isinstance(found, PhotoFile):
            paths.append(found.path)
        elif isinstance(found, Skipped):
            notify(f"skipped {found.path}: {found.reason}")
    if len(paths) > MOST_PORTRAITS or len(paths) * side**2 > MOST_VALUES:
        raise InputError(
            f"{len(paths):,} photos of up to {side} px are too many: the limits are "
            f"{MOST_PORTRAITS:,} photos and {MOST_VALUES:,} pixels in all"
        )
    read = {}
    for path in sorted(paths, key=natural_order):
        try:
            read[path] = _read_grey(path, side, backdrop)
        except PhotoError as error:
            notify(f"skipped {path}: {error}")
    if len(read) < 2:
        raise InputError(f"eigenfaces take 2 photos or more, and {folder} has {len(read)}")
    size, alike = Counter(image.size for image in read.values()).most_common(1)[0]
    if alike < len(read):
        notify(f"{len(read) - alike:,} photos were cropped and scaled to {size[0]} x {size[1]}")
    people = ["/".join(path.relative_to(folder).parts[:-1]) for path in read]
    return Portraits(list(read), people, np.stack([_fit(image, size) for image in read.values()]))


def read_like(path: Path, portraits: Portraits, backdrop: Colour | None = None) -> NDArray[Any]:
    """One more photo, prepared as `portraits` were."""
    height, width = portraits.images.shape[1:]
    with photo_as_input(path):
        return _fit(_read_grey(path, max(height, width), backdrop), (width, height))


def half_and_half(
    portraits: Portraits, *, components: int | None = None, **choice: Any
) -> NamingScore | None:
    """Learns the first half of each person's photos, and names the rest by the nearest of those.

    The keywords are those of `fit_eigenfaces`. None unless two people have two photos each.
    """
    people = np.array(portraits.people)
    rows = [np.flatnonzero(people == person) for person in sorted(set(portraits.people) - {""})]
    halves = [np.array_split(own, 2) for own in rows if len(own) > 1]
    if len(halves) < 2:
        return None
    learnt, tested = (np.concatenate(half) for half in zip(*halves, strict=True))
    components = components and min(components, len(learnt) - 1)
    space = fit_eigenfaces(portraits.images[learnt], components=components, **choice)
    nearest, _ = space.recognize(portraits.images[tested], portraits.images[learnt])
    correct = int((people[learnt][nearest] == people[tested]).sum())
    return NamingScore(correct, len(tested), len(space.components))


def natural_order(path: Path) -> list[Any]:
    """2.jpg before 10.jpg."""
    parts = re.split("([0-9]+)", path.as_posix())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def _read_grey(path: Path, side: int, backdrop: Colour | None) -> Image.Image:
    picture = open_photo(path)
    scale = min(1.0, side / max(picture.width, picture.height))
    pixels = picture.pixels(scale)
    image = Image.fromarray(grey(pixels if backdrop is None else mask_backdrop(pixels, backdrop)))
    return image.resize((round(picture.width * scale) or 1, round(picture.height * scale) or 1))


def _fit(image: Image.Image, size: tuple[int, int]) -> NDArray[np.float32]:
    return np.asarray(image if image.size == size else ImageOps.fit(image, size))
