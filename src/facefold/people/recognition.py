"""Naming faces from the exemplars of known people."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from facefold.errors import InputError
from facefold.people.grouping.faces import NOBODY, Calibration, Floats, Ints
from facefold.people.lobes import FALLOFF, Lobes, distances_to_person, find_lobes, owner_distances
from facefold.records import Box

FALSE_NAMES = 0.002
"""The share of strangers that may be given a name."""
LEAST_STRANGERS = 1.3
UNKNOWN_STRANGERS = 1.5
"""Strangers' median over the match distance, midway between packs, until a library tells."""
OVERWHELMING = 0.6
"""The share of the cutoff under which a person may be named twice in a photo, as in a collage."""
DOMINANT = 2.0
"""A face with this many times the area of the others is what a photo is of."""
KNOWN_VOTES = 1.5
"""Resembling a person's earlier exemplars counts for more than one example photo."""
VOTING = 0.9
"""The share of the match distance under which two example faces support each other."""
MOST_VOTERS = 2000
BLOCK = 1024


class Named(NamedTuple):
    person: Ints
    """An owner, or -1 for a stranger."""
    distance: Floats
    """To that person; for a stranger, to the nearest person, or infinite if none is known."""
    nearest: Ints
    """The nearest person, however far."""


def recognize(
    queries: Floats,
    exemplars: Floats,
    owners: Ints,
    match_distance: float,
    calibration: Calibration | None = None,
    *,
    photo: Ints | None = None,
) -> Named:
    """Who each query is, among the owners of the exemplars. Descriptors have unit length.

    `photo` is equal for queries from one photo, which are taken for different people.
    """
    nobody = np.full(len(queries), NOBODY)
    named = Named(nobody, np.full(len(queries), np.inf, np.float32), nobody.copy())
    if not len(queries) or not len(exemplars):
        return named
    people, owner = np.unique(owners, return_inverse=True)
    known = find_lobes(exemplars, np.arange(len(exemplars)), owner, match_distance)
    cutoff = naming_cutoff(len(people), match_distance, calibration)
    photos = np.arange(len(queries)) if photo is None else photo

    matches: list[tuple[float, int, int]] = []
    for start in range(0, len(queries), BLOCK):
        asking = Lobes.single(queries[start : start + BLOCK])
        distances = owner_distances(asking, known, match_distance)
        named.distance[start : start + BLOCK] = distances.min(axis=1)
        named.nearest[start : start + BLOCK] = people[distances.argmin(axis=1)]
        rows, columns = np.nonzero(distances < cutoff)
        found = distances[rows, columns], start + rows, people[columns]
        matches += zip(*(column.tolist() for column in found), strict=True)

    present = set()
    for distance, row, person in sorted(matches):
        again = (photos[row], person) in present
        if named.person[row] == NOBODY and (not again or distance < OVERWHELMING * cutoff):
            named.person[row], named.distance[row] = person, distance
            present.add((photos[row], person))
    return named


def outbid(
    queries: Floats, named: Named, others: Floats, owners: Ints, match_distance: float
) -> Named:
    """Take a name back from each face that is nearer to someone unnamed, such as a sibling.

    `others` are the faces of those people. The rival is whoever has the nearest one.
    """
    person = named.person.copy()
    for row in np.flatnonzero(person != NOBODY) if len(others) else ():
        rival = others[owners == owners[(others @ queries[row]).argmax()]]
        if distances_to_person(queries[row, None], rival, match_distance)[0] < named.distance[row]:
            person[row] = NOBODY
    return named._replace(person=person)


def naming_cutoff(people: int, match_distance: float, calibration: Calibration | None) -> float:
    """The distance under which a face gets the name of one of so many known people.

    Two quantiles of strangers' distances are known: the median, which grouping measures, and the
    match distance, under which about one pair in a hundred falls. A normal tail carries these on
    to the share that may pass for each person, flattening as it nears 0.
    """
    strangers = calibration.strangers / match_distance if calibration else UNKNOWN_STRANGERS
    quantile = NormalDist().inv_cdf
    beyond = quantile(FALSE_NAMES / people) / quantile(0.01) - 1
    return match_distance * math.exp(-beyond * (max(strangers, LEAST_STRANGERS) - 1))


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
    earlier = faces[:0] if known is None else known
    votes = _votes(faces, photo, earlier, match_distance)
    size = np.concatenate([_relative_areas(some) for some in boxes])
    first = np.lexsort((size, votes))[-1]

    # The user vouches for these photos, so the limit is generous, but less so in a crowd.
    limits = match_distance * (1 - FALLOFF * np.log(counts[photo]))
    chosen = np.array([first])
    while True:
        exemplars = np.concatenate([faces[chosen], earlier])
        distances = distances_to_person(faces, exemplars, match_distance)
        near = np.flatnonzero((distances < limits) & ~np.isin(photo, photo[chosen]))
        if not len(near):
            break
        near = near[np.argsort(distances[near], kind="stable")]
        chosen = np.r_[chosen, near[np.unique(photo[near], return_index=True)[1]]]

    rivals = (votes == votes[first]) & (size > 1 / DOMINANT)
    rivals &= distances >= OVERWHELMING * match_distance
    rivals[chosen] = False
    if rivals.any():
        raise InputError(
            "it is unclear whom the example photos are of: two people are in equally many. "
            "Add a photo of the person alone, or enroll from one such photo at a time"
        )
    places = chosen - np.searchsorted(photo, photo[chosen])
    place_in = dict(zip(photo[chosen].tolist(), places.tolist(), strict=True))
    return [place_in.get(number) for number in range(len(counts))]


def _votes(faces: Floats, photo: Ints, earlier: Floats, match_distance: float) -> Floats:
    """In how many photos each face has a match; of very many photos, an even sample votes."""
    cutoff = VOTING * match_distance
    rank = np.unique(photo, return_inverse=True)[1]
    voters = np.flatnonzero(rank % (1 + len(faces) // MOST_VOTERS) == 0)
    starts = np.flatnonzero(np.diff(photo[voters], prepend=-1))
    matched = 1 - faces[voters] @ faces[voters].T < cutoff
    votes = np.zeros(len(faces), np.float32)
    votes[voters] = np.logical_or.reduceat(matched, starts, axis=1).sum(axis=1)
    if len(earlier):
        votes += KNOWN_VOTES * (distances_to_person(faces, earlier, match_distance) < cutoff)
    return votes


def _relative_areas(boxes: Sequence[Box]) -> Floats:
    areas = np.array([box.width * box.height for box in boxes], np.float32)
    return areas / float(areas.max(initial=1))
