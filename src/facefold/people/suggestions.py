"""Which two groups are probably one person."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from facefold.people.grouping import Calibration, FaceSet

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]


class Suggestions(NamedTuple):
    """Pairs of faces, the most useful question first."""

    row_a: Ints
    """The cover face of a group."""
    row_b: Ints
    """The cover face of another group, or a face in no group."""
    distance: Floats
    gain: Floats
    """The number of faces that an answer is expected to put right."""


def suggest(
    faces: FaceSet, match_distance: float, calibration: Calibration, *, rows: Ints | None = None
) -> Suggestions:
    """Rank pairs. `faces.person` and `faces.centrality` are those after grouping."""
    order = np.argsort(-faces.centrality, kind="stable")
    ids, first = np.unique(faces.person[order], return_index=True)
    covers = order[first[ids >= 0]]
    others = np.concatenate([covers, np.flatnonzero(faces.person < 0)])
    distances = 1 - faces.descriptors[covers] @ faces.descriptors[others].T
    a, b = np.nonzero(np.triu(distances < match_distance, 1))
    best = np.argsort(distances[a, b], kind="stable")
    a, b = a[best], b[best]
    return Suggestions(covers[a], others[b], distances[a, b], 1 - distances[a, b])
