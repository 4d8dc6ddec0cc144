"""Graphs of distances, from vectors, points or strings, and the affinities that they give."""

import math
from collections.abc import Iterable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from facefold.errors import InputError
from facefold.graph._arguments import check_edge_count, number, one_of
from facefold.graph._graph_input import Graph, both_ways, compressed, read_distances
from facefold.graph._threads import thread_count
from facefold.graph.neighbors.nearest import nearest
from facefold.graph.neighbors.vectors import (
    Metric,
    as_distances,
    pair_squares,
    read_vectors,
    straight_line,
)

Weighting = Literal["uniform", "inverse-square"]

_BLOCK_PAIRS = 2**24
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


def string_graph(words: Iterable[str], *, radius: float | None = None) -> sparse.csr_array:
    """Levenshtein distances between all pairs of words, or those at most `radius` edits apart.

    The graph is symmetric, and equal words are joined by a stored zero. Time is quadratic in the
    number of words, and so is memory unless `radius` is given.
    """
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cdist

    if isinstance(words, str | bytes) or not isinstance(words, Iterable):
        raise InputError(f"words must be a list of strings, not one {type(words).__name__}")
    words = list(words)
    for place, word in enumerate(words):
        if not isinstance(word, str):
            raise InputError(f"words must be strings, and word {place} is {word!r}")
    longest = max(map(len, words), default=0)
    edits = math.floor(min(longest, longest if radius is None else number(radius, "radius")))
    remedy = "give a smaller radius"
    if edits == longest:
        check_edge_count(len(words) * (len(words) - 1) // 2, remedy)
    weights, targets, degrees = [np.empty(0)], [np.empty(0, np.int32)], [np.zeros(1, np.int64)]
    step = max(1, _BLOCK_PAIRS // max(1, len(words)))
    for start in range(0, len(words), step):
        block = cdist(
            words[start : start + step],
            words,
            scorer=Levenshtein.distance,
            score_cutoff=edits,
            workers=thread_count(),
        )
        near = block <= edits
        np.fill_diagonal(near[:, start:], False)
        weights.append(block[near])
        targets.append(near.nonzero()[1].astype(np.int32))
        degrees.append(near.sum(axis=1))
        check_edge_count(sum(map(len, targets)) // 2, remedy)
    starts = np.concatenate(degrees).cumsum()
    return compressed(np.concatenate(weights), np.concatenate(targets), starts)


def affinities(distances: Graph, weighting: Weighting = "uniform") -> sparse.csr_array:
    """The edges of `distances`, each of weight 1 or of weight 1 / distance**2.

    Identical points would weigh infinitely much, so a distance counts as at least a millionth of
    the graph's longest. Self-loops and infinite distances are no edges.
    """
    one_of(weighting, "weighting", Weighting)
    graph = read_distances(distances)
    longest = float(graph.data.max(initial=0))
    if weighting == "uniform":
        graph.data[:] = 1
    else:
        shortest = max(_CLOSEST * (longest or 1), 1e-150)
        graph.data = np.maximum(graph.data, shortest, dtype=np.float64) ** -2
    return graph
