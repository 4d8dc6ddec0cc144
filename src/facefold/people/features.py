"""What the score knows about a pair of groups: numbers that mean the same with every pack.

Distances are shares of the pack's match distance. `a` is the smaller group and `b` the larger.
docs/grouping.md says why each feature is there.
"""

import math
from collections.abc import Iterator

import numpy as np
from threadpoolctl import ThreadpoolController

from facefold.people.arrays import pair_products
from facefold.people.faces import Floats, Ints
from facefold.people.groups import Groups, Pairs

Features = dict[str, Floats | float]

_THREADS = ThreadpoolController()
_BLOCK = 16384
_SAMPLE = 4096
_SHARED_AMONG = 8
_MOST_GROUPS, _MOST_FACES, _MOST_YEARS = 5000, 150, 60
"""The fit has seen no more, so more counts as no more."""


def describe(groups: Groups, pairs: Pairs) -> Iterator[Features]:
    """The features of the pairs, a block at a time."""
    involved = np.zeros(len(groups), bool)
    involved[pairs.a] = involved[pairs.b] = True
    rows, place = np.flatnonzero(involved), involved.cumsum() - 1
    groups.look(rows)
    sides, backdrop = _Sides(groups, rows), _Backdrop(groups, rows)
    for start in range(0, len(pairs.a), _BLOCK):
        block = pairs.take(slice(start, start + _BLOCK))
        a, b, distance = place[block.a], place[block.b], groups.mean_distance(block)
        yield {
            "distance": distance.clip(max=1.5),
            "nearest faces": np.minimum(distance, block.nearest).clip(max=1.5),
            **sides.own(a, b),
            **sides.neighborhood(a, b),
            **sides.dates(a, b),
            **backdrop.features(a, b, 1 - distance * np.float32(groups.match_distance)),
        }


class _Sides:
    """What is known of each group in `rows` on its own. Methods take places in `rows`."""

    def __init__(self, groups: Groups, rows: Ints) -> None:
        self.rows, self.spread = rows, groups.spread[rows]
        self.evidence, self.quality = groups.evidence(rows), groups.quality(rows)
        self.pinned = groups.pinned[rows].astype(np.float32)
        distances, neighbors = groups.distances[rows], groups.neighbors[rows]
        self.neighbors, self.closest = neighbors[:, :_SHARED_AMONG].copy(), distances[:, :2].copy()
        self.near, self.far = distances[:, 1:4].mean(axis=1), distances[:, 4:].mean(axis=1)
        present = self.neighbors >= 0
        self.lone = np.where(present, 1 / groups.size[self.neighbors], 0.5).mean(axis=1)

        dated = np.isfinite(groups.first)
        first, last = np.where(dated, groups.first, 0), np.where(dated, groups.last, 0)
        middle = (first + last) / 2
        self.dated, self.first, self.last = dated[rows], first[rows], last[rows]
        self.usual_gap = np.zeros(len(rows), np.float32)
        some = np.flatnonzero(self.dated)
        others = neighbors[some]
        counted = dated[others] & (others >= 0)
        gaps = _years(abs(middle[rows[some], None] - middle[others])) * counted
        self.usual_gap[some] = gaps.sum(axis=1) / counted.sum(axis=1).clip(min=1)

    def own(self, a: Ints, b: Ints) -> Features:
        return {
            "spread of a": self.spread[a],
            "spread of b": self.spread[b],
            "1 / faces of a": 1 / self.evidence[a],
            "1 / faces of b": 1 / self.evidence[b],
            "log faces of a": np.log(self.evidence[a].clip(max=_MOST_FACES)),
            "quality of a": self.quality[a],
            "quality of b": self.quality[b],
            "b is confirmed": self.pinned[b],
        }

    def neighborhood(self, a: Ints, b: Ints) -> Features:
        ours, theirs = self.neighbors[a].T.copy(), self.neighbors[b].T.copy()
        ours[ours < 0] = -2
        shared = (ours[:, None] == theirs).sum(axis=(0, 1), dtype=np.uint8)
        return {
            "rival of a": self.closest[a, (ours[0] == self.rows[b]).astype(int)],
            "rival of b": self.closest[b, (theirs[0] == self.rows[a]).astype(int)],
            "near neighbours": (self.near[a] + self.near[b]) / 2,
            "far neighbours of a": self.far[a],
            "far neighbours of b": self.far[b],
            "shared neighbours": shared / np.float32(_SHARED_AMONG),
            "lone neighbours": (self.lone[a] + self.lone[b]) / 2,
        }

    def dates(self, a: Ints, b: Ints) -> Features:
        """All 0 unless both have a date."""
        dated = (self.dated[a] & self.dated[b]).astype(np.float32)
        after, before = self.first[a] - self.last[b], self.first[b] - self.last[a]
        # People grow more distinct as they grow up, so their later faces have farther neighbours.
        growing = np.tanh((after - before) / 8) * (self.far[a] - self.far[b])
        return {
            "dated": dated,
            "years between": dated * _years(np.maximum(after, before)),
            "years to neighbours": dated * (self.usual_gap[a] + self.usual_gap[b]) / 2,
            "later is more distinct": dated * growing,
        }


class _Backdrop:
    """What the library's groups have in common, each counting once however many faces it has.

    Small children resemble each other along a few directions, and so do profiles and blurred
    faces. A likeness that the rest of the library can explain says little about identity. So a
    ridge regression on the other groups is taken off both sides. It leaves the pair itself out,
    or in a small album the people would explain themselves away.
    """

    def __init__(self, groups: Groups, rows: Ints) -> None:
        known = groups.known()
        self.count, self.lone = len(known), float((groups.size[known] == 1).mean())
        self.ridge, unit = 1 + self.count / 100, groups.match_distance
        sample = groups.means[known[:: 1 + self.count // _SAMPLE]]
        centre = sample.mean(axis=0)
        sample -= centre
        scatter = (sample.T @ sample).astype(np.float64) * (self.count / len(sample))
        self.variance = float(scatter.trace() + unit) / (self.count + 1)
        scatter[np.diag_indices_from(scatter)] += self.ridge * unit
        # On a busy machine, LAPACK's threads wait for each other a hundred times as long as this.
        with _THREADS.limit(limits=1):
            whitening = np.linalg.inv(np.linalg.cholesky(scatter)).T.astype(np.float32)

        self.whitened = np.empty((len(rows), len(centre)), np.float32)
        self.squares, self.along = np.empty((2, len(rows)), np.float32)
        for start in range(0, len(rows), _BLOCK):
            block = slice(start, start + _BLOCK)
            offsets = groups.means[rows[block]] - centre
            np.matmul(offsets, whitening, out=self.whitened[block])
            self.squares[block] = np.einsum("ij,ij->i", offsets, offsets) + 1e-9
            self.along[block] = offsets @ centre + centre @ centre / 2
        self.leverage = np.einsum("ij,ij->i", self.whitened, self.whitened) + 1 / self.count
        self.counted = np.isin(rows, known, kind="table").astype(np.float32)

    def features(self, a: Ints, b: Ints, products: Floats) -> Features:
        """`products` are those of the pairs' means."""
        # The pair's block of the hat matrix. Woodbury's identity takes their own rows out of it.
        aa, bb = self.leverage[a], self.leverage[b]
        ab = pair_products(self.whitened, a, b) + 1 / self.count
        in_a, in_b = self.counted[a], self.counted[b]
        scale = self.ridge / ((1 - in_a * aa) * (1 - in_b * bb) - in_a * in_b * ab**2).clip(1e-4)
        own_a = ((aa - in_b * (aa * bb - ab**2)) * scale).clip(1e-3, 3)
        own_b = ((bb - in_a * (aa * bb - ab**2)) * scale).clip(1e-3, 3)

        centred = products - self.along[a] - self.along[b]
        return {
            "unexplained likeness": (ab * scale / np.sqrt(own_a * own_b)).clip(-1, 1),
            "unexplained in a": own_a,
            "unexplained in b": own_b,
            "centred likeness": (centred / np.sqrt(self.squares[a] * self.squares[b])).clip(-1, 1),
            "a from the centre": np.sqrt(self.squares[a] / self.variance).clip(max=2),
            "b from the centre": np.sqrt(self.squares[b] / self.variance).clip(max=2),
            "log groups": math.log(min(self.count, _MOST_GROUPS)),
            "lone groups": self.lone,
        }


def _years(gap: Floats) -> Floats:
    years: Floats = np.log1p(gap.clip(0, _MOST_YEARS))
    return years
