"""Reference photos: whom a single one is of, and whether the names given to them can be right."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from facefold.people.faces import Floats
from facefold.records import Box

OFF_CENTRE = 0.25
"""A face this share of the width from the middle counts for 61% of its area."""
CLEARLY = 1.5
"""The dominant face stands out from the next by this factor."""
IN_A_ROW = 0.8
"""With two more whole faces of about its area, it is a group photo, whoever is in the middle."""

# Shares of the match distance.
DIFFERENT = 0.95
"""Over it, two faces with one name are taken for two people."""
SAME, ALIKE = 0.7, 0.8
"""Under the first, two names are taken for one face. Between the limits is worth a look."""
APART_FROM_OTHERS = 0.65 / SAME
"""Small children are all near each other, so a pair must be nearer than either is to others."""
_OTHER = 2
_BLOCK = 512


class Alike(NamedTuple):
    one: int
    other: int
    is_same: bool


def dominant(boxes: Sequence[Box], quality: Sequence[float], width: int, height: int) -> int | None:
    """The face that a photo is of: large, central and clear. None if no one face is."""
    left, top, across, down = np.array(boxes, np.float64).T
    x, y = (left + across / 2) / width - 0.5, (top + down / 2) / height - 0.5
    area = across * down
    weight = area * (1 + np.array(quality)) * np.exp(-(x**2 + y**2 / 2) / (2 * OFF_CENTRE**2))
    first = int(weight.argmax())
    whole = (left > 0) & (left + across < width)
    is_group = (whole & (np.abs(np.log(area / area[first])) < -np.log(IN_A_ROW))).sum() > 2
    return None if is_group or (weight * CLEARLY > weight[first]).sum() > 1 else first


def odd_one_out(sets: Sequence[Floats], limit: float) -> int | None:
    """Of the sets of faces given one name, one that no chain of likeness joins to the first."""
    joined, rest = [0], list(range(1, len(sets)))
    for known in joined:
        near = [i for i in rest if 1 - (sets[i] @ sets[known].T).max() < limit]
        joined += near
        rest = [i for i in rest if i not in near]
    return rest[0] if rest else None


def look_alikes(means: Floats, new: int, match_distance: float) -> Iterator[Alike]:
    """Pairs of people, with a unit row each, of whom at least one is among the first `new`."""
    for start in range(0, new, _BLOCK):
        rows = np.arange(start, min(start + _BLOCK, new))
        distances = (1 - means[rows] @ means.T) / match_distance
        for row, other in np.argwhere(
            (distances < ALIKE) & (rows[:, None] < np.arange(len(means)))
        ):
            pair = int(rows[row]), int(other)
            others = min(_to_others(means, each, match_distance) for each in pair)
            distance = distances[row, other] / min(others * APART_FROM_OTHERS, 1)
            if distance < ALIKE:
                yield Alike(*pair, bool(distance < SAME))


def _to_others(means: Floats, row: int, match_distance: float) -> float:
    """Past the person themselves, and past two more names that the same face may have."""
    distances = np.sort(1 - means @ means[row])[_OTHER + 1 :] / match_distance
    return max(float(distances[0]), 0.1) if len(distances) else np.inf
