"""Each vector's nearest others: the checks, and the choice of a search."""

import math

import numpy as np
from numpy.typing import ArrayLike

from facefold.graph._arguments import Array, check_edge_count, number, one_of, whole
from facefold.graph._threads import Threads, thread_count
from facefold.graph.neighbors.blas import search_by_blas
from facefold.graph.neighbors.vectors import (
    Metric,
    Vectors,
    as_distances,
    is_long_and_sparse,
    pair_squares,
    read_vectors,
    straight_line,
)

_TREE_DIMENSIONS = 6
_ALWAYS_EXACT = 50_000
# Matrix products finish this many pairs before Numba has loaded, and this many queries before the
# vectors have been rounded to codes.
_FEW_PAIRS, _FEW_QUERIES = 40_000_000, 300
_FEWER = "give a smaller k"


def nearest(
    vectors: ArrayLike,
    k: int,
    *,
    queries: ArrayLike | None = None,
    metric: Metric = "cosine",
    cutoff: float | None = None,
    recall: float = 0.98,
) -> tuple[Array, Array]:
    """Indices and distances of each vector's `k` nearest others, nearest first, one row each.

    With `queries`, each of those gets a row instead, and no vector is left out. If there are fewer
    than `k` to find, there are fewer columns. With `cutoff`, only distances under it count, and
    places left over hold index -1 and distance infinity. Cosine distance is 1 - cos(angle).

    Vectors may be the rows of a sparse array. The search is exact for queries, for up to 50,000
    vectors, for up to 6 dimensions, for sparse rows of over 256 numbers, and for `recall=1`.
    Otherwise it goes on until a random sample, searched exactly, shows that a vector
    has on average that share of its true neighbours. Far neighbours are the hardest to find, so a
    cutoff saves much time. Distances are never approximate, but those that agree to seven digits
    count as equal. Memory: a byte for each number in `vectors`, and about 20 for each neighbour.

    >>> nearest([[0.0], [1.0], [3.0]], 1, metric="euclidean")[0].ravel().tolist()
    [1, 0, 1]
    """
    one_of(metric, "metric", Metric)
    k, recall = whole(k, "k", least=1), number(recall, "recall", most=1)
    cutoff = math.inf if cutoff is None else number(cutoff, "cutoff")
    if is_long_and_sparse(vectors):
        from facefold.graph.neighbors.sparse_rows import search_sparse

        count = np.shape(vectors)[0]
        k = min(k, count - (queries is None))
        check_edge_count(k * (count if queries is None else np.shape(queries)[0]), _FEWER)
        indices, squares, unit = search_sparse(vectors, queries, k, on_sphere=metric == "cosine")
    else:
        base, asked, unit = read_vectors(vectors, queries, on_sphere=metric == "cosine")
        indices, squares = _search(asked, base, k, straight_line(cutoff, metric, unit), recall)
    distances = as_distances(squares, metric, unit)
    if cutoff < math.inf:
        beyond = distances >= min(cutoff, float(np.finfo(distances.dtype).max))
        indices[beyond], distances[beyond] = -1, np.inf
    return indices, distances


def _search(
    asked: Vectors, base: Vectors, k: int, radius: float, recall: float
) -> tuple[Array, Array]:
    """Indices and squared distances."""
    k = max(0, min(k, len(base.values) - (asked is base)))
    shape = (len(asked.values), k)
    check_edge_count(math.prod(shape), _FEWER)
    if 0 in shape:
        return np.empty(shape, np.int32), np.empty(shape, base.values.dtype)
    if base.values.shape[1] <= _TREE_DIMENSIONS:
        return _search_tree(asked, base, k)
    if shape[0] <= _FEW_QUERIES or shape[0] * len(base.values) <= _FEW_PAIRS:
        return search_by_blas(asked, base, k, radius)
    return _search_codes(asked, base, k, radius, recall)


def _search_tree(asked: Vectors, base: Vectors, k: int) -> tuple[Array, Array]:
    from scipy.spatial import KDTree

    places = range(1, k + 1 + (asked is base))
    lengths, indices = KDTree(base.scaled()).query(asked.scaled(), places, workers=thread_count())
    if asked is base:
        own = indices == np.arange(len(indices))[:, None]
        own[:, -1] |= ~own.any(axis=1)  # Its duplicates can crowd a point out of its own list.
        lengths, indices = lengths[~own].reshape(-1, k), indices[~own].reshape(-1, k)
    return indices.astype(np.int32), np.square(lengths).astype(base.values.dtype)


def _search_codes(
    asked: Vectors, base: Vectors, k: int, radius: float, recall: float
) -> tuple[Array, Array]:
    from facefold.graph.neighbors.all_pairs import all_pairs, answer_queries
    from facefold.graph.neighbors.cells import search_cells
    from facefold.graph.neighbors.codes import encode, unpack

    count = len(base.values)
    with Threads(worthwhile=(len(asked.values) + 100) * count > 500_000) as threads:
        centre = base.centre()
        seekers = encode(asked, centre, threads).seeking(k, radius)
        if asked is not base:
            answer_queries(seekers, encode(base, centre, threads), threads)
        elif count <= _ALWAYS_EXACT or recall == 1:
            all_pairs(seekers, threads)
        else:
            search_cells(seekers, recall, threads)
    indices, squares = unpack(seekers.heaps)
    if base.values.dtype == np.float32:
        return indices, squares
    # The heaps hold single precision, so measure the winners again.
    found = indices >= 0
    squares = np.full(indices.shape, np.inf)
    squares[found] = pair_squares(asked, found.nonzero()[0], base, indices[found])
    order = squares.argsort(axis=1, kind="stable")
    return np.take_along_axis(indices, order, 1), np.take_along_axis(squares, order, 1)
