"""Choosing an album's few photos: sharp and large faces, spread over time, one from a burst."""

from collections.abc import Iterable, Sequence, Set
from datetime import datetime, time

import numpy as np
import simplejpeg
from numpy.typing import NDArray

from facefold.catalog.recipients import Shot
from facefold.photos.dates import TRUSTED
from facefold.records import Photo

BURST_SECONDS = 5
"""The longest pause within a burst."""
SITTING_SECONDS = 3600
SAME_POSE = 0.15
"""The share of the match distance under which two faces are of one moment, or of one shot."""
LARGE_SHARE, LARGE_PIXELS = 0.25, 200
"""A face gains nothing by being larger, as a share of the photo's shorter side and in itself."""
CROWDED = 0.25
"""What a photo is still worth when it was taken right beside a chosen one."""
UNDATED = 0.7

Floats = NDArray[np.float64]


def best_of(
    photos: Sequence[Photo],
    shots: Iterable[list[Shot]],
    everyone: Set[int],
    number: int,
    match_distance: float,
) -> list[Photo]:
    """At most `number` of the photos, in their order.

    `shots` are the faces that were searched for, and `everyone` the people who must be in each.
    """
    row = {photo.id: index for index, photo in enumerate(photos)}
    merits: list[dict[int, float]] = [{} for _ in photos]
    vectors: dict[int, tuple[int, bytes]] = {}
    seconds = np.array([_seconds(photo.taken) for photo in photos])
    timed = np.zeros(len(photos), bool)
    for chunk in shots:
        for shot in chunk:
            index = row[shot.photo]
            photo, found = photos[index], merits[index]
            found[shot.person] = max(found.get(shot.person, 0), _merit(shot, photo))
            if shot.descriptor:
                face = shot.person, shot.descriptor
                vectors[index] = min(vectors.get(index, face), face)
            has_time = photo.taken is not None and photo.taken.time() != time()
            timed[index] = has_time and shot.date_source in TRUSTED
    worth = np.array([_worth(found, everyone) for found in merits])
    length = max((len(vector) for _, vector in vectors.values()), default=4)
    joined = b"".join(
        vectors.get(index, (0, b""))[1].ljust(length, b"\0") for index in range(len(photos))
    )
    faces = np.frombuffer(joined, "<f4").reshape(len(photos), length // 4)
    chosen = _choose(worth, seconds, _bursts(seconds, timed), faces, number, match_distance)
    return [photos[index] for index in sorted(chosen)]


def _choose(
    worth: Floats,
    seconds: Floats,
    bursts: NDArray[np.intp],
    faces: NDArray[np.float32],
    number: int,
    match_distance: float,
) -> list[int]:
    """Each turn takes the best that is left, and lowers the worth of those taken around then."""
    dated = seconds[~np.isnan(seconds)]
    # One wrong date must not make everything else seem to be of one moment.
    span = float(np.ptp(np.percentile(dated, [2, 98]))) if len(dated) else 0.0
    stride = max(span / number, 1.0)
    novelty = np.where(np.isnan(seconds), UNDATED, 1.0)
    left = np.ones(len(worth), bool)
    chosen: list[int] = []
    while left.any() and len(chosen) < number:
        chosen.append(one := int(np.argmax(np.where(left, worth * novelty, -1))))
        apart = np.abs(seconds - seconds[one])
        novelty = np.fmin(novelty, CROWDED + (1 - CROWDED) * apart / stride)
        same_pose = 1 - faces @ faces[one] < SAME_POSE * match_distance
        left &= (bursts != bursts[one]) & ~(same_pose & ~(apart > SITTING_SECONDS))
    return chosen


def _bursts(seconds: Floats, timed: NDArray[np.bool_]) -> NDArray[np.intp]:
    """A number for each run of shots. A photo with no time of day is a run of its own."""
    order = np.argsort(np.where(timed, seconds, np.inf), kind="stable")
    follows = (np.diff(seconds[order], prepend=-np.inf) <= BURST_SECONDS) & timed[order]
    bursts = np.empty(len(seconds), np.intp)
    bursts[order] = np.cumsum(~follows)
    return bursts


def _worth(merits: dict[int, float], everyone: Set[int]) -> float:
    """A photo is as good as its worst face, of those that must be in it."""
    optional = [merit for person, merit in merits.items() if person not in everyone]
    required = [merit for person, merit in merits.items() if person in everyone]
    return min([*required, *([max(optional)] if optional else [])], default=0.0)


def _merit(shot: Shot, photo: Photo) -> float:
    share = shot.side / max(min(photo.width, photo.height), 1) / LARGE_SHARE
    size = np.sqrt(min(share, 1) * min(shot.side / LARGE_PIXELS, 1))
    return float((0.05 + shot.quality) * (0.05 + size) * _sharpness(shot.thumbnail))


def _sharpness(thumbnail: bytes | None) -> float:
    """A face's quality stops rising once it can be recognised, long before it is fit to print."""
    if not thumbnail:
        return 0.1
    grey = simplejpeg.decode_jpeg(thumbnail, "GRAY")[..., 0].astype(np.float32)
    middle = grey[len(grey) // 5 : -len(grey) // 5, len(grey) // 5 : -len(grey) // 5]
    fine, coarse = (_detail(middle, step) for step in (2, 6))
    return min(fine / (coarse + 1), 0.65)


def _detail(grey: NDArray[np.float32], step: int) -> float:
    across = grey[:, 2 * step :] - 2 * grey[:, step:-step] + grey[:, : -2 * step]
    down = grey[2 * step :] - 2 * grey[step:-step] + grey[: -2 * step]
    # A shaken camera blurs one way only.
    return float(min(across.std(), down.std()))


def _seconds(taken: datetime | None) -> float:
    return (taken.replace(tzinfo=None) - datetime.min).total_seconds() if taken else np.nan
