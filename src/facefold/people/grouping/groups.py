"""Groups in the making, each summed up by its mean descriptor."""

import numpy as np

from facefold.people.grouping.arrays import largest, mean_rows, numbered, top_columns
from facefold.people.grouping.faces import NOBODY, WEAK, FaceSet, Floats, Ints, Mask

_BURST_SPREAD = 0.06
"""Faces this close to each other, as a share of the match distance, say no more than two do."""
_NEGLIGIBLE = 1e-4
_NUMPY_PAIRS, _NUMPY_GROUPS = 20_000_000, 1000


class Groups:
    """A table with a row per group. A group that joins another keeps its row, but not `alive`.

    Distances are shares of the match distance. One minus the product of two means is the mean
    cosine distance between the faces of the two groups.
    """

    def __init__(self, faces: FaceSet, label: Ints, owner: Ints, match_distance: float) -> None:
        """`label` counts from 0 without gaps. `owner` is the person a face must keep, or -1."""
        self.match_distance = match_distance
        self.label = label
        self.size = np.bincount(label)
        count = len(self.size)
        self.alive = np.ones(count, bool)
        self.owner: Ints = largest(owner, label, count, NOBODY)
        self.pinned: Mask = np.isin(self.owner, faces.person[faces.pinned])
        self.quality: Floats = largest(faces.quality, label, count, 0)
        # A weak face must not draw its group towards other weak faces.
        weights = np.where(faces.quality < WEAK, _NEGLIGIBLE, faces.quality).astype(np.float32)
        self.means = mean_rows(faces.descriptors, np.arange(len(faces)), label, weights)
        self.evidence = np.bincount(label, weights).astype(np.float32)
        """How many good, independent faces the group is worth."""
        self.spread = np.zeros(count, np.float32)
        """The mean distance between its faces."""
        self.level = np.full(count, np.nan, np.float32)
        """The distance of its nearest strangers, once somebody has looked."""
        self._measure(slice(None))

    def __len__(self) -> int:
        return len(self.size)

    def persons(self) -> Ints:
        """For each group, one group that stands for all those with its owner."""
        owned = np.flatnonzero(self.owner != NOBODY)
        _, first, which = np.unique(self.owner[owned], return_index=True, return_inverse=True)
        persons = np.arange(len(self))
        persons[owned] = owned[first][which]
        return persons

    def neighbors(self, asking: Ints, k: int) -> tuple[Ints, Floats]:
        """Up to `k` groups near each of `asking`, and their distances; its own is infinite.

        A weak face is nobody's neighbour unless it has an owner.
        """
        known = np.flatnonzero(self.alive & ((self.quality >= WEAK) | (self.owner != NOBODY)))
        if not len(known) or not len(asking):
            return np.empty((len(asking), 0), np.int64), np.empty((len(asking), 0), np.float32)
        if len(asking) <= _NUMPY_GROUPS and len(known) * len(asking) <= _NUMPY_PAIRS:
            found, products = self._search_few(asking, known, k)
        else:
            found, products = self._search_many(asking, known, k)
        distances = (1 - products) / np.float32(self.match_distance)
        distances[found == asking[:, None]] = np.inf
        return found, distances

    def join(self, movers: Ints, targets: Ints) -> Ints:
        """Puts each mover into its target, which does not move. Returns where every row went."""
        destination = np.arange(len(self))
        destination[movers] = targets
        grown = np.unique(targets)
        parts = np.r_[movers, grown]
        whole, weights = numbered(destination[parts]), self.evidence[parts]
        self.means[grown] = mean_rows(self.means, parts, whole, weights)
        self.evidence[grown] = np.bincount(whole, weights)
        self.level[grown] = np.bincount(whole, weights * self.level[parts]) / self.evidence[grown]
        np.add.at(self.size, targets, self.size[movers])
        np.maximum.at(self.quality, targets, self.quality[movers])
        self._measure(grown)
        self.alive[movers] = False
        self.label = destination[self.label]
        return destination

    def _measure(self, rows: Ints | slice) -> None:
        means = self.means[rows]
        spread = (1 - np.einsum("ij,ij->i", means, means)).clip(min=0) / self.match_distance
        self.spread[rows] = spread
        self.evidence[rows] = np.minimum(self.evidence[rows], 1 + (spread / _BURST_SPREAD) ** 3)

    def _lengths(self, rows: Ints) -> Floats:
        squares = 1 - self.spread[rows] * np.float32(self.match_distance)
        lengths: Floats = np.sqrt(squares.clip(min=1e-6))
        return lengths

    def _search_few(self, asking: Ints, known: Ints, k: int) -> tuple[Ints, Floats]:
        """A matrix product is over before the compiled search has loaded."""
        lengths = self._lengths(known)
        nearness = self.means[asking] @ (self.means[known] / lengths[:, None]).T
        best = top_columns(nearness, k)
        return known[best], np.take_along_axis(nearness, best, axis=1) * lengths[best]

    def _search_many(self, asking: Ints, known: Ints, k: int) -> tuple[Ints, Floats]:
        from facefold.graph import nearest

        best, angles = nearest(self.means[known], k, queries=self.means[asking])
        return known[best], (1 - angles) * self._lengths(known)[best] * self._lengths(asking)[
            :, None
        ]
