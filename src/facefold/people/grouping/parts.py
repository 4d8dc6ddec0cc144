"""The people whom one mixed person may consist of."""

from dataclasses import replace

import numpy as np

from facefold.people.arrays import numbered
from facefold.people.faces import NOBODY, FaceSet, Ints
from facefold.people.grouping.merging import merge
from facefold.people.grouping.placing import place
from facefold.people.groups import Groups, NearestFaces

_SAMPLE = 1500
_MARGINS = (8.0, 6.0, 4.5, 3.0, 2.0, 1.0, 0.0)
_LEAST_FACES, _LEAST_SHARE, _LEAST_GAP = 3, 0.05, 0.08


def find_parts(faces: FaceSet, match_distance: float) -> list[Ints]:
    """The rows of each part, the largest part first and its most typical faces first.

    The faces are grouped on their own, as if nothing had been decided, with ever less care. The
    parts are the groups there were just before one took the rest in. A face that fits no part is
    in none, and there are no parts if the faces never fall into two.
    """
    if len(faces) < 4:
        return []
    order = np.argsort(faces.key, kind="stable")
    columns = faces.descriptors, faces.quality, numbered(faces.photo), faces.taken
    faces = replace(FaceSet.of(*columns), key=faces.key).take(order)
    sample = np.arange(0, len(faces), 1 + len(faces) // _SAMPLE)
    part = np.full(len(faces), NOBODY)
    part[sample] = _last_parts(faces.take(sample), match_distance)
    numbers = np.unique(part[part != NOBODY])
    if not len(numbers):
        return []
    loose = np.flatnonzero(part == NOBODY)
    faces = replace(faces, next_id=len(faces) + 1)
    if len(loose):
        part = place(faces, part, loose, match_distance, first_into=numbers).person

    parts = sorted((np.flatnonzero(part == number) for number in numbers), key=len, reverse=True)
    likeness = (faces.descriptors[rows] @ faces.descriptors[rows].mean(axis=0) for rows in parts)
    return [order[rows[np.argsort(-like)]] for rows, like in zip(parts, likeness, strict=True)]


def _last_parts(faces: FaceSet, match_distance: float) -> Ints:
    links = NearestFaces.search(faces, match_distance, None).links(faces)
    part = np.full(len(faces), NOBODY)
    groups = Groups.of_people(faces, part, links, match_distance)
    for margin in _MARGINS:
        merge(groups, groups.alive, None, margins=(margin,))
        if len(large := _distinct(groups)) > 1:
            part = np.where(np.isin(groups.label, large), groups.label, NOBODY)
    return part


def _distinct(groups: Groups) -> list[int]:
    """The large groups, without those that are as near to a larger one as its own faces are."""
    least = max(_LEAST_FACES, _LEAST_SHARE * len(groups.faces))
    rows = np.flatnonzero(groups.alive & (groups.size >= least))
    rows = rows[np.argsort(-groups.size[rows], kind="stable")]
    within = groups.spread[rows] * groups.size[rows] / (groups.size[rows] - 1)
    between = (1 - groups.means[rows] @ groups.means[rows].T) / groups.match_distance
    apart = between - (within + within[:, None]) / 2 > _LEAST_GAP
    return [int(row) for place, row in enumerate(rows) if apart[place, :place].all()]
