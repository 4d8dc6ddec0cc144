"""Each vector's nearest others, as arrays or as a graph."""

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from facefold.graph._checks import check_edge_count, number, one_of, whole
from facefold.graph._graphs import both_ways, compressed
from facefold.graph._runtime import Array, Threads, thread_count
from facefold.graph._vectors import Vectors, pair_squares, read_vectors

Metric = Literal["cosine", "euclidean"]

_TREE_DIMENSIONS = 6
_ALWAYS_EXACT = 50_000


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

    The search is exact for queries, for up to 50,000 vectors, for up to 6 dimensions, and for
    `recall=1`. Otherwise it goes on until a random sample, searched exactly, shows that a vector
    has on average that share of its true neighbours. Far neighbours are the hardest to find, so a
    cutoff saves much time. Distances are never approximate, but those that agree to seven digits
    count as equal. Memory: a byte for each number in `vectors`, and about 20 for each neighbour.

    >>> nearest([[0.0], [1.0], [3.0]], 1, metric="euclidean")[0].ravel().tolist()
    [1, 0, 1]
    """
    one_of(metric, "metric", Metric)
    k, recall = whole(k, "k", least=1), number(recall, "recall", most=1)
    cutoff = math.inf if cutoff is None else number(cutoff, "cutoff")
    base, asked, unit = read_vectors(vectors, queries, on_sphere=metric == "cosine")
    k = max(0, min(k, len(base.values) - (asked is base)))
    shape = (len(asked.values), k)
    check_edge_count(math.prod(shape), "give a smaller k")
    if 0 in shape:
        return np.empty(shape, np.int32), np.empty(shape, base.values.dtype)
    radius = _straight(cutoff, metric, unit)
    if base.values.shape[1] <= _TREE_DIMENSIONS:
        indices, squares = _search_tree(asked, base, k)
    else:
        indices, squares = _search_codes(asked, base, k, radius, recall)
    distances = _measured(squares, metric, unit)
    if cutoff < math.inf:
        beyond = distances >= min(cutoff, float(np.finfo(distances.dtype).max))
        indices[beyond], distances[beyond] = -1, np.inf
    return indices, distances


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
    radius, count = _straight(number(radius, "radius"), metric, unit), len(base.values)
    if count == 0:
        return sparse.csr_array((0, 0))
    tree = KDTree(base.scaled())
    sample = tree.data[np.random.default_rng(0).integers(count, size=min(count, 256))]
    degree = tree.query_ball_point(sample, radius, return_length=True).mean() - 1
    check_edge_count(int(degree * count / 2), "give a smaller radius")
    low, high = tree.query_pairs(radius, output_type="ndarray").astype(np.int32).T
    distances = _measured(pair_squares(base, low, base, high), metric, unit)
    return both_ways(sparse.csr_array((distances, (low, high)), shape=(count, count)))


def _straight(distance: float, metric: Metric, unit: float) -> float:
    """A distance as the straight line between scaled vectors, which is what searches measure."""
    return math.sqrt(2 * distance) if metric == "cosine" else distance / unit


def _measured(squares: Array, metric: Metric, unit: float) -> Array:
    """The squares of such lines as distances."""
    return np.minimum(squares / 2, 2) if metric == "cosine" else np.sqrt(squares) * unit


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
    from facefold.graph.search.cells import search_cells
    from facefold.graph.search.exact import all_pairs, answer_queries
    from facefold.graph.search.points import centre_of, encode, unpack

    count = len(base.values)
    with Threads(worthwhile=(len(asked.values) + 100) * count > 500_000) as threads:
        centre = centre_of(base)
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
