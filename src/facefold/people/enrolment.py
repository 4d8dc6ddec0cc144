"""Which face of each example photo is the person being enrolled."""

from collections.abc import Sequence

import numpy as np

from facefold.errors import InputError
from facefold.people.faces import Floats, Ints
from facefold.people.recognition import distances_to_person
from facefold.records import Box

MIRROR = 0.6
"""The share of the match distance under which a second face is the person again, and no rival."""
CROWDING = 0.05
DOMINANT = 2.0
"""A face with this many times the area of the others is what a photo is of."""
KNOWN_VOTES = 1.5
"""Resembling a person's earlier exemplars counts for more than one example photo."""
VOTING = 0.9
"""The share of the match distance under which two example faces support each other."""
MOST_VOTERS = 2000


def choose_subject(
    descriptors: Sequence[Floats],
    boxes: Sequence[Sequence[Box]],
    match_distance: float,
    *,
    known: Floats | None = None,
) -> list[int | None]:
    """Which face of each example photo is the person being enrolled; None where they are absent.

    That is whoever is in most of the photos, with `known` exemplars of them as a further vote.
    Size only settles a tie, and an `InputError` says when nothing does.
    """
    counts = np.array([len(faces) for faces in descriptors], np.int64)
    if not counts.any():
        raise InputError("no face was found in the example photos")
    faces = np.concatenate([some for some in descriptors if len(some)])
    photo = np.repeat(np.arange(len(counts)), counts)
    to_known = np.inf if known is None else distances_to_person(faces, known)
    cutoff = VOTING * match_distance
    votes = _votes(faces, photo, cutoff) + KNOWN_VOTES * (to_known < cutoff)
    size = np.concatenate([_relative_areas(some) for some in boxes])
    first = np.lexsort((size, votes))[-1]

    # The user vouches for these photos, so the limit is generous, but less so in a crowd.
    limits = match_distance * (1 - CROWDING * np.log(counts[photo]))
    chosen = np.array([first])
    while True:
        distances = np.minimum(distances_to_person(faces, faces[chosen]), to_known)
        near = np.flatnonzero((distances < limits) & ~np.isin(photo, photo[chosen]))
        if not len(near):
            break
        near = near[np.argsort(distances[near], kind="stable")]
        chosen = np.r_[chosen, near[np.unique(photo[near], return_index=True)[1]]]

    rivals = (votes == votes[first]) & (size > 1 / DOMINANT)
    rivals &= distances >= MIRROR * match_distance
    rivals[chosen] = False
    if rivals.any():
        raise InputError(
            "it is unclear whom the example photos are of: two people are in equally many. "
            "Add a photo of the person alone, or enroll from one such photo at a time"
        )
    places = chosen - np.searchsorted(photo, photo[chosen])
    place_in = dict(zip(photo[chosen].tolist(), places.tolist(), strict=True))
    return [place_in.get(number) for number in range(len(counts))]


def _votes(faces: Floats, photo: Ints, cutoff: float) -> Floats:
    """In how many photos each face has a match; of very many photos, an even sample votes."""
    rank = np.unique(photo, return_inverse=True)[1]
    voters = np.flatnonzero(rank % (1 + len(faces) // MOST_VOTERS) == 0)
    starts = np.flatnonzero(np.diff(photo[voters], prepend=-1))
    matched = 1 - faces[voters] @ faces[voters].T < cutoff
    votes = np.zeros(len(faces), np.float32)
    votes[voters] = np.logical_or.reduceat(matched, starts, axis=1).sum(axis=1)
    return votes


def _relative_areas(boxes: Sequence[Box]) -> Floats:
    areas = np.array([box.width * box.height for box in boxes], np.float32)
    return areas / float(areas.max(initial=1))
