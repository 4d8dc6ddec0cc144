"""Groups in the making: what the score needs to know of each, and who lies near whom."""

from typing import NamedTuple

import numpy as np

from facefold.graph import nearest
from facefold.people.arrays import largest, mean_rows, numbered, pair_products, set_apart
from facefold.people.faces import NOBODY, WEAK, FaceSet, Floats, Ints, Mask

NEIGHBORS = 12
FAR = 1.3
"""Distances count as this at most. It stands in for the neighbours that a small library lacks."""

_CANDIDATES = 5
"""A group is compared with this many of its neighbours, and with all that it has a link to."""
_LONGEST_LINK = 0.9
_EXACT_UP_TO = 150_000
_RECALL, _REACH_PAST_EXACT = 0.9, 0.65
"""Of the search for faces in larger libraries. Comparing groups finds what it misses."""
_OUTLYING, _NEARER = 0.85, 0.35
_FARTHEST_CANDIDATE = 1.2
_WEAK_WEIGHT = 0.1
_CROWD = 8


class Pairs(NamedTuple):
    """Two faces, or two groups, on each row."""

    a: Ints
    b: Ints
    nearest: Floats
    """The distance of their nearest two faces, if those are linked, and else infinite."""

    def take(self, which: Ints | Mask | slice) -> "Pairs":
        return Pairs(self.a[which], self.b[which], self.nearest[which])


NO_LINKS = Pairs(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.float32))


class NearestFaces(NamedTuple):
    """For each face in `rows`, the nearest others and their distances."""

    rows: Ints
    found: Ints
    distances: Floats

    @classmethod
    def search(cls, faces: FaceSet, match_distance: float, rows: Ints | None) -> "NearestFaces":
        """`rows` of None is all faces."""
        exact = rows is not None or len(faces) <= _EXACT_UP_TO
        reach = FAR if exact else _REACH_PAST_EXACT
        found, distances = nearest(
            faces.descriptors,
            NEIGHBORS + (rows is not None),  # A query finds itself.
            queries=None if rows is None else faces.descriptors[rows],
            cutoff=reach * match_distance,
            recall=1 if exact else _RECALL,
        )
        shares = (distances / np.float32(match_distance)).clip(max=reach)
        return cls(np.arange(len(faces)) if rows is None else rows, found, shares)

    def links(self, faces: FaceSet) -> Pairs:
        """The near pairs from different photos, but for two weak faces, which are always alike."""
        rows, found, distances = self
        weak = faces.quality < WEAK
        linked = (found >= 0) & (distances < _LONGEST_LINK)
        linked &= faces.photo[found] != faces.photo[rows, None]
        linked &= ~(weak[found] & weak[rows, None])
        ends = rows.repeat(linked.sum(axis=1)), found[linked].astype(np.int64)
        return Pairs(*ends, distances[linked])


class Groups:
    """A table with a row per group. A group that joins another keeps its row, but not `alive`.

    Distances are shares of the pack's match distance. One minus the product of two means is the
    mean cosine distance between the faces of the two groups.
    """

    def __init__(
        self, faces: FaceSet, label: Ints, owner: Ints, links: Pairs, match_distance: float
    ) -> None:
        """`label` counts from 0 without gaps. `owner` is the person a face must keep, or -1."""
        self.faces, self.label, self.match_distance = faces, label, match_distance
        self._links = links.take(label[links.a] != label[links.b])
        self.size = np.bincount(label)
        count = len(self.size)
        self.alive = np.ones(count, bool)
        self.owner: Ints = largest(owner, label, count, NOBODY)
        self.pinned: Mask = np.isin(self.owner, faces.person[faces.pinned])
        self.good: Mask = largest(faces.quality, label, count, 0) >= WEAK
        # A weak face must not draw its group towards other weak faces.
        weights = np.where(faces.quality < WEAK, _WEAK_WEIGHT * faces.quality + 1e-3, faces.quality)
        self.means = mean_rows(faces.descriptors, np.arange(len(faces)), label, weights)
        in_crowd = ((np.bincount(faces.photo)[faces.photo] - 2) / (_CROWD - 2)).clip(0, 1)
        factors = 1, weights, faces.quality, in_crowd
        self._sums = np.array([np.bincount(label, weights * factor) for factor in factors], "f4")
        dated = ~np.isnan(faces.taken)
        self.last: Floats = largest(faces.taken[dated], label[dated], count, -np.inf)
        self.first: Floats = -largest(-faces.taken[dated], label[dated], count, -np.inf)
        self.spread = self._spread(self.means)
        """The mean distance between a group's own faces."""

        self.neighbors = np.full((count, NEIGHBORS), -1, np.int32)
        """The nearest groups, as of the last time that a group looked."""
        self.distances = np.full((count, NEIGHBORS), FAR, np.float32)
        self.outdated = np.ones(count, bool)
        """It has not looked since it, or one of its neighbours, changed."""

    @classmethod
    def of_people(
        cls,
        faces: FaceSet,
        owner: Ints,
        links: Pairs,
        match_distance: float,
        cores: Ints | None = None,
    ) -> "Groups":
        """A group for each owner, and for each of the `cores`, or else each face, of nobody's.

        One mean does not stand for a person at every age. So if a face of nobody's is far from an
        owner's mean, but near one of their faces, that one starts a second group for the owner.
        """
        loose = owner == NOBODY
        if cores is None:
            cores = np.zeros(len(faces), np.int64)
            cores[np.flatnonzero(loose)[np.argsort(faces.key[loose])]] = np.arange(loose.sum())
        label = numbered(np.where(loose, owner.max() + 1 + cores, owner))
        groups = cls(faces, label, owner, links, match_distance)

        across = links.take(loose[links.a] != loose[links.b])
        new, rows = np.where(loose[across.a], (across.a, across.b), (across.b, across.a))
        products = pair_products(faces.descriptors, new, label[rows], groups.means)
        far = (1 - products) / match_distance > np.maximum(_OUTLYING, across.nearest + _NEARER)
        rows = np.unique(rows[far & (faces.quality[rows] >= WEAK)])
        if not len(rows):
            return groups
        del groups
        label = set_apart(label, rows[np.argsort(faces.key[rows])])
        return cls(faces, label, owner, links, match_distance)

    def __len__(self) -> int:
        return len(self.size)

    def evidence(self, rows: Ints) -> Floats:
        """How many faces of equal worth the means are as sure as."""
        evidence: Floats = self._sums[0, rows] ** 2 / self._sums[1, rows]
        return evidence

    def quality(self, rows: Ints) -> Floats:
        quality: Floats = self._sums[2, rows] / self._sums[0, rows]
        return quality

    def in_crowds(self, rows: Ints) -> Floats:
        """From 0, for faces from photos of one or two, to 1, for those from photos of a crowd."""
        shares: Floats = self._sums[3, rows] / self._sums[0, rows]
        return shares

    def mean_distance(self, pairs: Pairs) -> Floats:
        products = pair_products(self.means, pairs.a, pairs.b)
        return ((1 - products) / np.float32(self.match_distance)).clip(min=0)

    def known(self) -> Ints:
        """The groups that may take others in."""
        return np.flatnonzero(self.alive & (self.good | (self.owner != NOBODY)))

    def holding(self, rows: Ints) -> Mask:
        """Which groups have any of these faces."""
        return np.bincount(self.label[rows], minlength=len(self)) > 0

    def candidates(self, asking: Mask, *, widely: bool = False) -> Pairs:
        """The pairs worth scoring for the groups `asking`: `widely`, with all their neighbours."""
        rows = np.flatnonzero(asking)
        self.look(rows)
        neighbors = self.neighbors[rows, : None if widely else _CANDIDATES]
        near = neighbors >= 0
        near &= widely or self.distances[rows, :_CANDIDATES] < _FARTHEST_CANDIDATE
        a, b = self.label[self._links.a], self.label[self._links.b]
        links = Pairs(a, b, self._links.nearest).take(asking[a] | asking[b])
        pairs = self.ordered(
            Pairs(
                np.r_[links.a, rows.repeat(near.sum(axis=1))],
                np.r_[links.b, neighbors[near]],
                np.r_[links.nearest, np.full(near.sum(), np.inf, np.float32)],
            )
        )
        return pairs.take(self.good[pairs.b] | (self.owner[pairs.b] != NOBODY))

    def ordered(self, pairs: Pairs) -> Pairs:
        """Each pair once. `b` is the side that has an owner, or else more or better faces."""
        standing = np.log(self._sums[0]) + 100 * (self.owner != NOBODY) + 50 * self.good
        low, high = np.minimum(pairs.a, pairs.b), np.maximum(pairs.a, pairs.b)
        key = low * len(self) + high
        order = np.argsort(key)
        starts = np.flatnonzero(np.diff(key[order], prepend=-1))
        low, high = low[order[starts]], high[order[starts]]
        swap = standing[low] > standing[high]
        shortest = np.minimum.reduceat(pairs.nearest[order], starts)
        return Pairs(np.where(swap, high, low), np.where(swap, low, high), shortest)

    def look(self, rows: Ints) -> None:
        """Brings the neighbours of these distinct groups up to date."""
        rows, known = rows[self.outdated[rows]], self.known()
        if not len(rows) or not len(known):
            return
        found, angles = nearest(self.means[known], NEIGHBORS + 1, queries=self.means[rows])
        found = known[found]
        lengths = np.sqrt((1 - self.spread * np.float32(self.match_distance)).clip(min=0))
        distances = (1 - (1 - angles) * lengths[found] * lengths[rows, None]) / self.match_distance
        itself = found == rows[:, None]
        found[itself], distances[itself] = -1, np.inf
        order = np.argsort(distances, axis=1, kind="stable")[:, :NEIGHBORS]
        self.saw(rows, np.take_along_axis(found, order, 1), np.take_along_axis(distances, order, 1))

    def saw(self, rows: Ints, found: Ints, distances: Floats) -> None:
        self.neighbors[rows], self.distances[rows] = -1, FAR
        self.neighbors[rows, : found.shape[1]] = found
        self.distances[rows, : found.shape[1]] = distances.clip(0, FAR)
        self.outdated[rows] = False

    def join(self, movers: Ints, targets: Ints) -> None:
        """Puts each mover into its target, which does not move."""
        destination = np.arange(len(self))
        destination[movers] = targets
        grown = np.unique(targets)
        parts = np.r_[movers, grown]
        whole = numbered(destination[parts])
        self.means[grown] = mean_rows(self.means, parts, whole, self._sums[0, parts])
        self.spread[grown] = self._spread(self.means[grown])
        for column in (self.size, *self._sums):
            np.add.at(column, targets, column[movers])
        for column in (self.good, self.last):
            np.maximum.at(column, targets, column[movers])
        np.minimum.at(self.first, targets, self.first[movers])
        self.alive[movers] = False
        self.label = destination[self.label]
        self._links = self._links.take(self.label[self._links.a] != self.label[self._links.b])

        changed = np.zeros(len(self) + 1, bool)  # The last is for the neighbours that are -1.
        changed[parts] = True
        self.outdated |= changed[:-1] | changed[self.neighbors].any(axis=1)

    def _spread(self, means: Floats) -> Floats:
        squares = np.einsum("ij,ij->i", means, means)
        spread: Floats = (1 - squares).clip(min=0) / np.float32(self.match_distance)
        return spread
