"""How far apart the faces of one person lie, and those of different people."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facefold.people.arrays import pair_products
from facefold.people.faces import Floats, Ints

DRAWS = 200_000


class PairDistances(NamedTuple):
    same: Floats
    different: Floats


@dataclass(frozen=True, slots=True)
class Spread:
    pairs: int
    p1: float
    p5: float
    median: float
    p95: float
    p99: float

    @classmethod
    def of(cls, distances: Floats) -> "Spread":
        return cls(len(distances), *np.percentile(distances, [1, 5, 50, 95, 99]).tolist())


@dataclass(frozen=True, slots=True)
class Separation:
    same: Spread
    different: Spread
    best_cutoff: float
    """With both kinds of pair weighing the same: an estimate of the pack's `match_distance`."""
    accuracy: float


def pair_distances(descriptors: Floats, person: Ints) -> PairDistances:
    """Distinct pairs: all those of a small set, and otherwise a sample even over the faces."""
    count = len(person)
    if not count:
        return PairDistances(*np.empty((2, 0), np.float32))
    rng = np.random.default_rng(0)
    order, sizes = np.argsort(person, kind="stable"), np.bincount(person)
    first = rng.integers(count, size=DRAWS)
    size = sizes[person[order[first]]]
    start = sizes.cumsum()[person[order[first]]] - size

    def distances(a: Ints, b: Ints) -> Floats:
        pairs = np.unique((np.minimum(a, b) * count + np.maximum(a, b))[a != b])
        return (1 - pair_products(descriptors, order[pairs // count], order[pairs % count])).clip(0)

    others = size < count
    beyond = (start + size)[others] + rng.integers(count - size[others])
    return PairDistances(
        distances(first, start + rng.integers(size)), distances(first[others], beyond % count)
    )


def separation(distances: PairDistances) -> Separation | None:
    """None without pairs of both kinds."""
    same, different = map(np.sort, distances)
    if not len(same) or not len(different):
        return None
    values = np.unique(np.r_[same, different]).astype(np.float64)
    cutoffs = np.append((values[:-1] + values[1:]) / 2, values[-1])
    accepted = np.searchsorted(same, cutoffs) / len(same)
    refused = 1 - np.searchsorted(different, cutoffs) / len(different)
    accuracy = (accepted + refused) / 2
    best = accuracy.argmax()
    spreads = Spread.of(same), Spread.of(different)
    return Separation(*spreads, float(cutoffs[best]), float(accuracy[best]))
