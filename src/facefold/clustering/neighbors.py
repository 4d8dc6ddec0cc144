"""Who is whose neighbour, whether the input is points or distances that are measured already."""

import math
from numbers import Integral
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from facefold import graph
from facefold.errors import InputError
from facefold.graph import Metric

Measure = Metric | Literal["precomputed", "affinity"]
"""How rows of numbers are compared, or else that the input is a graph of distances or weights."""

_MOST_NEIGHBORS = 100


class Neighbors(NamedTuple):
    """A row for each item, nearest first. Places left over hold -1 and infinity."""

    targets: NDArray[Any]
    distances: NDArray[Any]

    def first(self, count: int) -> "Neighbors":
        return Neighbors(self.targets[:, :count], self.distances[:, :count])

    def without(self, dropped: NDArray[np.bool_]) -> "Neighbors":
        return Neighbors(
            np.where(dropped, -1, self.targets), np.where(dropped, np.inf, self.distances)
        )

    def as_graph(self) -> sparse.csr_array:
        kept = self.targets >= 0
        edges = self.distances[kept], self.targets[kept], np.append(0, kept.sum(axis=1).cumsum())
        return sparse.csr_array(edges, shape=(len(kept),) * 2)


def usual_neighbors(count: int) -> int:
    """Enough to tell the density round a point, and few enough to stay inside its cluster."""
    return max(1, min(int(1.25 * math.sqrt(count)), count // 4, _MOST_NEIGHBORS))


def nearest_neighbors(source: Any, measure: Measure, neighbors: int) -> Neighbors:
    """A precomputed `source` is as `graph.read_distances` gives it, as everywhere here."""
    if not isinstance(neighbors, Integral) or neighbors < 1:
        raise InputError(f"the number of neighbours must be 1 or more, not {neighbors!r}")
    if measure in ("euclidean", "cosine"):
        return Neighbors(*graph.nearest(_rows(source, measure), neighbors, metric=measure))
    edges = source.tocoo()
    order = np.lexsort((edges.data, edges.row))
    places = np.arange(edges.nnz) - source.indptr[edges.row]
    kept = places < neighbors
    shape = (source.shape[0], places[kept].max(initial=-1) + 1)
    found = Neighbors(np.full(shape, -1, np.int32), np.full(shape, np.inf))
    found.targets[edges.row[kept], places[kept]] = edges.col[order[kept]]
    found.distances[edges.row[kept], places[kept]] = edges.data[order[kept]]
    return found


def distance_graph(
    source: Any, measure: Measure, neighbors: int | None, radius: float | None
) -> sparse.csr_array:
    """Edges to each item's `neighbors` nearest, to all within `radius`, or to those in both.

    With neither, a precomputed graph keeps all its edges.
    """
    if measure in ("euclidean", "cosine"):
        if neighbors is not None:
            rows = _rows(source, measure)
            return graph.neighbor_graph(rows, k=neighbors, cutoff=radius, metric=measure)
        assert radius is not None
        return graph.radius_graph(_rows(source, measure), radius, metric=measure)
    if neighbors is not None:
        source = nearest_neighbors(source, measure, neighbors).as_graph()
    if radius is None:
        return source
    within = source.copy()
    within.data[within.data > radius] = np.inf
    return graph.read_distances(within)


def _rows(points: Any, metric: Metric) -> Any:
    """TF-IDF gives a text without known words a row of zeros, which has no direction, and in a
    straight line is nearer to each text than other texts are. Such rows get a word of their own.
    """
    if not sparse.issparse(points):
        return points
    lengths = np.asarray(points.multiply(points).sum(axis=1)).ravel()
    empty = lengths == 0
    if empty.any() and (metric == "cosine" or np.allclose(lengths[~empty], 1)):
        return sparse.hstack([points, sparse.csr_array(empty[:, None])], format="csr")
    return points
