"""What speaks against one person: two faces in one photo, and the user's rejections."""

import numpy as np

from facefold.people.grouping.arrays import mean_rows, numbered, pair_products
from facefold.people.grouping.faces import NOBODY, FaceSet, Ints, Mask
from facefold.people.grouping.groups import Groups

_MIRROR = 0.35
"""Two faces of one photo may be one person if nearer than this share of the match distance."""
_COLLAGES = 0.03
"""The share of someone's photos that may show them twice."""


def too_many(conflicts: Ints, size: Ints) -> Mask:
    """Whether groups have more conflicts than collages explain."""
    return (conflicts > 1 + _COLLAGES * size) | (conflicts >= size)


def conflicts_on_joining(faces: FaceSet, groups: Groups, a: Ints, b: Ints) -> Ints:
    """How many faces of each group `a[i]` cannot be the person of `b[i]`. No `a` comes twice."""
    pair_of_group = np.full(len(groups), -1)
    pair_of_group[a] = np.arange(len(a))
    pair = pair_of_group[groups.label]
    rows = np.flatnonzero((pair >= 0) & ~faces.pinned)

    involved = np.zeros(len(faces), bool)
    involved[faces.photo[rows]] = True
    others = np.flatnonzero(involved[faces.photo])
    persons = groups.persons()
    places = persons[groups.label[others]] * len(faces) + faces.photo[others]
    wanted = persons[b[pair[rows]]] * len(faces) + faces.photo[rows]
    order = np.argsort(places, kind="stable")
    found = order[np.searchsorted(places[order], wanted).clip(max=len(others) - 1)]
    met = places[found] == wanted
    rows, rivals = rows[met], others[found[met]]
    clashing = rows[_unlike(faces, rows, rivals, groups.match_distance)]

    rows, person = faces.rejections[pair[faces.rejections[:, 0]] >= 0].T
    rejected = rows[groups.owner[b[pair[rows]]] == person]
    return np.bincount(pair[np.union1d(clashing, rejected)], minlength=len(a))


def doubles(faces: FaceSet, label: Ints, stays: Mask, match_distance: float) -> Ints:
    """The faces that share both a label and a photo with a better face, unless it is a mirror's.

    A face that `stays` is better than any that does not, and is never returned.
    """
    rows = np.flatnonzero((label != NOBODY) & (np.bincount(faces.photo)[faces.photo] > 1))
    place = numbered(label[rows] * len(faces) + faces.photo[rows])
    shared = np.bincount(place)[place] > 1
    rows, place = rows[shared], place[shared]
    if stays[rows].all():
        return rows[:0]
    labels = np.unique(label[rows])
    members = np.flatnonzero(np.isin(label, labels))
    weights = np.ones(len(members), np.float32)
    means = mean_rows(faces.descriptors, members, np.searchsorted(labels, label[members]), weights)
    fit = pair_products(faces.descriptors, rows, np.searchsorted(labels, label[rows]), means)
    order = np.lexsort((faces.key[rows], -fit, ~stays[rows], place))
    rows, place = rows[order], place[order]
    best = rows[np.searchsorted(place, place)]
    return rows[~stays[rows] & _unlike(faces, rows, best, match_distance)]


def misplaced(faces: FaceSet, person: Ints, stays: Mask, match_distance: float) -> Ints:
    """The faces that must leave their person: the rejected, and the doubles."""
    rows, refused = faces.rejections.T
    rejected = rows[(person[rows] == refused) & ~faces.pinned[rows]]
    remaining = person.copy()
    remaining[rejected] = NOBODY
    return np.union1d(rejected, doubles(faces, remaining, stays, match_distance))


def _unlike(faces: FaceSet, a: Ints, b: Ints, match_distance: float) -> Mask:
    return 1 - pair_products(faces.descriptors, a, b) > _MIRROR * match_distance
