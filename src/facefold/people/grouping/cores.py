"""The first step: Chinese Whispers on links so short that its groups are nearly pure."""

import numpy as np
from scipy import sparse

from facefold.graph import affinities, felzenszwalb, nearest, whispers
from facefold.people.grouping.arrays import largest, numbered, set_apart
from facefold.people.grouping.conflicts import doubles, too_many
from facefold.people.grouping.faces import NOBODY, FaceSet, Ints
from facefold.people.grouping.rule import Rule
from facefold.records import GroupSettings

_LINKS = 15
_EXACT_UP_TO = 150_000
_RECALL = 0.9
"""Of the search in larger libraries. The merging step finds the links that it misses."""


def link_faces(faces: FaceSet, rule: Rule) -> sparse.csr_array:
    """Distances from each face to its nearest few in other photos. Weak faces have no links."""
    count = len(faces)
    found, distances = nearest(
        faces.descriptors,
        _LINKS,
        cutoff=rule.link * rule.match_distance,
        recall=1 if count <= _EXACT_UP_TO else _RECALL,
    )
    linked = distances < rule.link_limits(faces.quality[:, None], faces.quality[found])
    linked &= faces.photo[found] != faces.photo[:, None]
    starts = np.r_[0, linked.sum(axis=1).cumsum()].astype(np.int32)
    return sparse.csr_array((distances[linked], found[linked], starts), shape=(count, count))


def find_cores(
    links: sparse.csr_array, rule: Rule, settings: GroupSettings
) -> tuple[Ints, tuple[int, ...]]:
    """A label for each face, and the number of labels at the start and after each sweep."""
    if settings.method == "felzenszwalb":
        return felzenszwalb(links, scale=rule.link * rule.match_distance), ()
    weighting = "uniform" if settings.weighting == "auto" else settings.weighting
    run = whispers(affinities(links, weighting), seed=settings.seed)
    return run.labels, tuple(run.cluster_counts.tolist())


def break_mixed(faces: FaceSet, core: Ints, match_distance: float) -> Ints:
    """Takes apart the cores that hold two people, for the merging step to rebuild with care.

    Such a core has pinned faces of two persons, or too many photos with two of its faces.
    """
    size = np.bincount(core)
    pinned = np.flatnonzero(faces.pinned)
    owner = largest(faces.person[pinned], core[pinned], len(size), NOBODY)
    twice = core[doubles(faces, core, faces.pinned, match_distance)]
    mixed = too_many(np.bincount(twice, minlength=len(size)), size)
    mixed[core[pinned[faces.person[pinned] != owner[core[pinned]]]]] = True

    label = core.copy()
    persons = numbered(faces.person[pinned])
    label[pinned] += np.where(mixed[core[pinned]], (persons + 1) * len(size), 0)
    return set_apart(label, np.flatnonzero(mixed[core] & ~faces.pinned))
