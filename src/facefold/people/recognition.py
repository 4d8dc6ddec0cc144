"""Naming faces from the exemplars of known people."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facefold.errors import InputError
from facefold.records import Box

if TYPE_CHECKING:
    from facefold.people.grouping import Calibration

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]


class Recognition(NamedTuple):
    person: Ints
    """An owner, or -1 for a stranger."""
    distance: Floats
    """To that person; for a stranger, to the nearest person, or infinite if none is known."""


def recognize(
    queries: Floats,
    exemplars: Floats,
    owners: Ints,
    match_distance: float,
    calibration: Calibration | None = None,
    *,
    photo: Ints | None = None,
) -> Recognition:
    """Who each query is. `photo` says which queries share a photo."""
    if not len(queries) or not len(exemplars):
        return Recognition(np.full(len(queries), -1), np.full(len(queries), np.inf, np.float32))
    people = np.unique(owners)
    distances = np.stack(
        [np.sort(1 - queries @ exemplars[owners == one].T)[:, :3].mean(axis=1) for one in people], 1
    )
    cutoff = calibration.cutoff if calibration else 0.85 * match_distance
    least = distances.min(axis=1)
    return Recognition(np.where(least < cutoff, people[distances.argmin(axis=1)], -1), least)


def choose_subject(
    descriptors: Sequence[Floats],
    boxes: Sequence[Sequence[Box]],
    match_distance: float,
    *,
    known: Floats | None = None,
) -> list[int | None]:
    """The index of the enrolled person's face in each example photo, or None where it lacks them."""
    faces = [face for photo in descriptors for face in photo]
    if not faces:
        raise InputError("no face was found in the example photos")

    def support(face: Floats) -> int:
        return sum(
            bool((1 - photo @ face < match_distance).any()) for photo in descriptors if len(photo)
        )

    subject = max(faces, key=support)
    return [
        int((photo @ subject).argmax())
        if len(photo) and (1 - photo @ subject).min() < match_distance
        else None
        for photo in descriptors
    ]
