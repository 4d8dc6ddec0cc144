"""What speaks against one person: two faces in one photo, a rejection, and a birth date."""

import numpy as np

from facefold.people.arrays import mean_rows, numbered, pair_products
from facefold.people.faces import NOBODY, FaceSet, Ints, Mask
from facefold.people.groups import Groups

_MIRROR = 0.35
"""Two faces of one photo may be one person if nearer than this share of the match distance."""
COLLAGES = 0.03
"""The share of someone's photos that may show them twice."""


def too_many(conflicts: Ints, size: Ints) -> Mask:
    """Whether groups have more conflicts than collages explain."""
    return (conflicts > 1 + COLLAGES * size) | (conflicts >= size)


def barred(faces: FaceSet, rows: Ints, person: Ints) -> Mask:
    """Whether each face was rejected from that person, or photographed before their birth."""
    refused, someone = faces.rejections.T
    bars = np.isin(rows, refused, kind="table")
    bars[bars] = np.isin(person[bars] * len(faces) + rows[bars], someone * len(faces) + refused)
    if faces.births:
        persons, born = np.array(sorted(faces.births.items())).T
        place = np.searchsorted(persons, person).clip(max=len(persons) - 1)
        bars |= (persons[place] == person) & (faces.taken[rows] < born[place].astype(np.float32))
    return bars & ~faces.pinned[rows]


def conflicts_between(groups: Groups, a: Ints, b: Ints) -> Ints:
    """How many faces of each group `a[i]` cannot be the person of `b[i]`.

    Faces that the user took out of that person do not speak against those that were left in.
    """
    faces, label = groups.faces, groups.label
    members = np.flatnonzero(np.isin(label, a, kind="table"))
    members = members[np.argsort(label[members], kind="stable")]
    sizes = groups.size[a]
    pair = np.repeat(np.arange(len(a)), sizes)
    firsts = np.searchsorted(label[members], a) - (sizes.cumsum() - sizes)
    rows = members[firsts[pair] + np.arange(len(pair))]
    owner = groups.owner[b[pair]]
    left_in = (faces.person[rows] == owner) & (owner != NOBODY)
    bars = np.bincount(pair, np.where(barred(faces, rows, owner), 1, -1 * left_in), len(a))

    others = np.flatnonzero(np.isin(faces.photo, faces.photo[members], kind="table"))
    places = label[others] * len(faces) + faces.photo[others]
    wanted = b[pair] * len(faces) + faces.photo[rows]
    order = np.argsort(places, kind="stable")
    found = order[np.searchsorted(places[order], wanted).clip(max=len(others) - 1)]
    met = np.flatnonzero(places[found] == wanted)
    clashing = met[_unlike(faces, rows[met], others[found[met]], groups.match_distance)]
    conflicts: Ints = np.bincount(pair[clashing], minlength=len(a)) + bars.clip(min=0).astype(int)
    return conflicts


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
    """The faces that must leave their person: the barred, and the doubles."""
    rejected = np.flatnonzero(barred(faces, np.arange(len(faces)), person))
    remaining = person.copy()
    remaining[rejected] = NOBODY
    return np.union1d(rejected, doubles(faces, remaining, stays, match_distance))


def _unlike(faces: FaceSet, a: Ints, b: Ints, match_distance: float) -> Mask:
    return 1 - pair_products(faces.descriptors, a, b) > _MIRROR * match_distance
