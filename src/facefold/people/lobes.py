"""A person as a few mean descriptors: what recognition and suggestions compare.

A mean cancels the noise of single photos, and strangers come no nearer to it as photos are added,
which is untrue of the nearest exemplar. But one mean fits nobody whose photos span ages or poses,
so each lobe of a person, a set of faces that resemble each other, gets a mean of its own.
"""

from typing import NamedTuple

import numpy as np

from facefold.people.grouping.arrays import mean_rows, pair_products
from facefold.people.grouping.faces import Floats, Ints

# These three are shares of the pack's match distance.
STRANGERS = 1.35
"""The usual distance between strangers. Results change little with it."""
FALLOFF = 0.05
"""The step in distance that makes a stranger e times less likely."""
RADIUS = 0.8
"""How far a lobe reaches from its first face."""

MOST_ROUNDS = 32


class Lobes(NamedTuple):
    """Sorted by owner."""

    owner: Ints
    means: Floats
    """Not scaled to unit length: the product of two is the mean product of their faces."""
    sharpness: Floats
    """What makes up for the shrinking of a mean; 1 for a single face."""
    handicap: Floats
    """Added to distances, so that many lobes do not give a stranger many chances."""

    @classmethod
    def single(cls, descriptors: Floats) -> "Lobes":
        """Each face on its own."""
        ones = np.ones(len(descriptors), np.float32)
        return cls(np.arange(len(descriptors)), descriptors, ones, 0 * ones)

    def of_owners(self, owners: Ints) -> "Lobes":
        return self.take(np.flatnonzero(np.isin(self.owner, owners)))

    def take(self, rows: Ints) -> "Lobes":
        return Lobes._make(column[rows] for column in self)


def find_lobes(descriptors: Floats, rows: Ints, owner: Ints, match_distance: float) -> Lobes:
    """The lobes of the faces in `rows`, whose owners are numbered from 0 without gaps.

    Earlier rows start lobes first. Each owner has the mean of all their faces, and one more for
    each lobe if there are several.
    """
    first = _first_of_lobe(descriptors, rows, owner, RADIUS * match_distance)
    starts, lobe, sizes = np.unique(first, return_inverse=True, return_counts=True)
    lobe_owner = owner[starts]
    parts = mean_rows(descriptors, rows, lobe, np.ones(len(rows), np.float32))
    wholes = mean_rows(parts, np.arange(len(parts)), lobe_owner, sizes.astype(np.float32))

    several = np.bincount(lobe_owner)[lobe_owner] > 1
    weights = np.log1p(sizes)
    shares = weights / np.bincount(lobe_owner, weights)[lobe_owner]
    handicap = np.r_[np.zeros(len(wholes)), -FALLOFF * match_distance * np.log(shares[several])]
    means = np.concatenate([wholes, parts[several]])
    scatter = (1 - np.einsum("ij,ij->i", means, means)) / (STRANGERS * match_distance)
    sharpness = (1 - scatter.clip(0, 0.7)) ** -0.5
    owners = np.r_[np.arange(len(wholes)), lobe_owner[several]]
    lobes = Lobes(owners, means, sharpness, handicap.astype(np.float32))
    return lobes.take(np.argsort(owners, kind="stable"))


def owner_distances(asking: Lobes, known: Lobes, match_distance: float) -> Floats:
    """From each owner in `asking` to each owner in `known`, by their nearest two lobes.

    For two single faces this is their cosine distance. A mean distance is surer, so it is moved
    away from the match distance by the lobes' sharpness: one cutoff serves any number of faces.
    """
    pivot = np.float32(match_distance)
    distances = known.means @ asking.means.T
    np.subtract(1 - pivot, distances, out=distances)
    distances *= known.sharpness[:, None]
    distances *= asking.sharpness
    distances += (pivot + known.handicap)[:, None]
    least = _least_by_owner(distances, known.owner)
    least += asking.handicap
    return _least_by_owner(least.T, asking.owner).clip(min=0)


def distances_to_person(faces: Floats, exemplars: Floats, match_distance: float) -> Floats:
    rows = np.arange(len(exemplars))
    person = find_lobes(exemplars, rows, np.zeros_like(rows), match_distance)
    return owner_distances(Lobes.single(faces), person, match_distance)[:, 0]


def _least_by_owner(distances: Floats, owner: Ints) -> Floats:
    """As `np.minimum.reduceat` over rows, which is several times slower on such short runs."""
    starts = np.flatnonzero(np.diff(owner, prepend=-1))
    if len(starts) == len(owner):
        return distances
    least = distances[starts]
    counts = np.diff(starts, append=len(owner))
    for depth in range(1, counts.max()):
        deep = np.flatnonzero(counts > depth)
        least[deep] = np.minimum(least[deep], distances[starts[deep] + depth])
    return least


def _first_of_lobe(descriptors: Floats, rows: Ints, owner: Ints, radius: float) -> Ints:
    """In each round, every owner's first free face gathers the free faces within `radius`."""
    first = np.arange(len(rows))
    free = first.copy()
    for _ in range(MOST_ROUNDS):
        if not len(free):
            break
        leaders = np.full(owner.max() + 1, len(rows))
        np.minimum.at(leaders, owner[free], free)
        leader = leaders[owner[free]]
        near = (leader == free) | (
            1 - pair_products(descriptors, rows[free], rows[leader]) < radius
        )
        first[free[near]] = leader[near]
        free = free[~near]
    return first
