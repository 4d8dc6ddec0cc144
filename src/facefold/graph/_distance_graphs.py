"""Graphs of distances, from vectors or points, and the affinities that they give."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from facefold.graph._arguments import check_edge_count, number, one_of
from facefold.graph._graph_input import Graph, both_ways, compressed, read_distances
from facefold.graph._networkx import Weight
from facefold.graph.neighbors.nearest import nearest
from facefold.graph.neighbors.sparse_rows import read_rows, square_blocks
from facefold.graph.neighbors.vectors import (
    Metric,
    as_distances,
    is_long_and_sparse,
    pair_squares,
    read_vectors,
    straight_line,
)

Weighting = Literal["uniform", "inverse-square"]

_CLOSEST = 1e-6


def neighbor_graph(
    vectors: ArrayLike,
    *,
    k: int,
    cutoff: float | None = None,
    metric: Metric = "cosine",
    recall: float = 0.98,
) -> sparse.csr_array:
    """Symmetric sparse distances: two vectors are joined if either is among the other's `nearest`.

    Identical vectors are joined by a stored zero.
    """
    indices, distances = nearest(vectors, k, metric=metric, cutoff=cutoff, recall=recall)
    found = indices >= 0
    starts = np.r_[0, found.sum(axis=1).cumsum()]
    distances, indices = distances[found], indices[found]
    return both_ways(compressed(distances, indices, starts))


def radius_graph(
    points: ArrayLike, radius: float, *, metric: Metric = "euclidean"
) -> sparse.csr_array:
    """Symmetric sparse distances between all points at most `radius` apart.

    Identical points are joined by a stored zero. The search uses a k-d tree, which is fast in few
    dimensions; in many, prefer `neighbor_graph` with a cutoff.
    """
    from scipy.spatial import KDTree

    one_of(metric, "metric", Metric)
    if is_long_and_sparse(points):
        return _sparse_within(points, number(radius, "radius"), metric)
    base, _, unit = read_vectors(points, None, on_sphere=metric == "cosine", name="points")
    radius, count = straight_line(number(radius, "radius"), metric, unit), len(base.values)
    if count == 0:
        return sparse.csr_array((0, 0))
    tree = KDTree(base.scaled())
    sample = tree.data[np.random.default_rng(0).integers(count, size=min(count, 256))]
    degree = tree.query_ball_point(sample, radius, return_length=True).mean() - 1
    check_edge_count(int(degree * count / 2), "give a smaller radius")
    low, high = tree.query_pairs(radius, output_type="ndarray").astype(np.int32).T
    distances = as_distances(pair_squares(base, low, base, high), metric, unit)
    return both_ways(sparse.csr_array((distances, (low, high)), shape=(count, count)))


def _sparse_within(points: Graph, radius: float, metric: Metric) -> sparse.csr_array:
    rows, _, unit = read_rows(points, None, on_sphere=metric == "cosine", name="points")
    weights, targets, degrees = [], [], [np.zeros(1, np.int64)]
    for _, squares in square_blocks(rows, rows):
        near = (squares < np.inf) & (as_distances(squares, metric, unit) <= radius)
        weights.append(as_distances(squares[near], metric, unit))
        targets.append(near.nonzero()[1].astype(np.int32))
        degrees.append(near.sum(axis=1))
        check_edge_count(sum(map(len, targets)) // 2, "give a smaller radius")
    starts = np.concatenate(degrees).cumsum()
    return both_ways(compressed(np.concatenate(weights), np.concatenate(targets), starts))


def affinities(
    distances: Graph, weighting: Weighting = "uniform", *, weight: Weight = "auto"
) -> sparse.csr_array:
    """The edges of `distances`, each of weight 1 or of weight 1 / distance**2.

    Identical points would weigh infinitely much, so a distance counts as at least a millionth of
    the graph's longest. Self-loops and infinite distances are no edges.
    """
    one_of(weighting, "weighting", Weighting)
    graph = read_distances(distances, weight=weight)
    longest = float(graph.data.max(initial=0))
    if weighting == "uniform":
        graph.data[:] = 1
    else:
        shortest = max(_CLOSEST * (longest or 1), 1e-150)
        graph.data = np.maximum(graph.data, shortest, dtype=np.float64) ** -2
    return graph
