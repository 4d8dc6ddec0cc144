"""Nearest neighbours."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from facefold.graph._checks import float_array
from facefold.graph._runtime import Array

Metric = Literal["cosine", "euclidean"]


def nearest(
    vectors: ArrayLike,
    k: int,
    *,
    queries: ArrayLike | None = None,
    metric: Metric = "cosine",
    cutoff: float | None = None,
    recall: float = 0.98,
) -> tuple[Array, Array]:
    base = float_array(vectors, "vectors")
    asked = base if queries is None else float_array(queries, "queries")
    if metric == "cosine":
        base, asked = (x / np.linalg.norm(x, axis=1, keepdims=True) for x in (base, asked))
    k = max(0, min(k, len(base) - (queries is None)))
    indices, distances = np.empty((len(asked), k), np.int32), np.empty((len(asked), k), base.dtype)
    norms = (base**2).sum(1)
    for start in range(0, len(asked) if k else 0, 512):
        rows = slice(start, start + 512)
        block = np.maximum((asked[rows] ** 2).sum(1)[:, None] + norms - 2 * asked[rows] @ base.T, 0)
        if queries is None:
            np.fill_diagonal(block[:, start:], np.inf)
        top = np.argpartition(block, k - 1, axis=1)[:, :k]
        indices[rows] = np.take_along_axis(top, np.take_along_axis(block, top, 1).argsort(1), 1)
        distances[rows] = np.take_along_axis(block, indices[rows], 1)
    distances = distances / 2 if metric == "cosine" else np.sqrt(distances)
    if cutoff is not None:
        indices[distances >= cutoff], distances[distances >= cutoff] = -1, np.inf
    return indices, distances


def neighbor_graph(
    vectors: ArrayLike,
    *,
    k: int,
    cutoff: float | None = None,
    metric: Metric = "cosine",
    recall: float = 0.98,
) -> sparse.csr_array:
    indices, distances = nearest(vectors, k, metric=metric, cutoff=cutoff, recall=recall)
    found = indices >= 0
    return _symmetric(len(indices), found.nonzero()[0], indices[found], distances[found])


def radius_graph(points: ArrayLike, radius: float) -> sparse.csr_array:
    from scipy.spatial import KDTree

    points = float_array(points, "points")
    a, b = KDTree(points).query_pairs(radius, output_type="ndarray").T
    return _symmetric(len(points), a, b, np.linalg.norm(points[a] - points[b], axis=1))


def _symmetric(n: int, a: Array, b: Array, weights: Array) -> sparse.csr_array:
    keys, first = np.unique(np.r_[a * n + b, b.astype(np.int64) * n + a], return_index=True)
    return sparse.csr_array((np.r_[weights, weights][first], divmod(keys, n or 1)), shape=(n, n))
